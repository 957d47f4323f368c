#include <catch2/generators/catch_generators_range.hpp>
#include <random>

#include "families/platform/cue/batch.hpp"
#include "families/platform/cue/reads.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// `value` is what the module makes of `observed`.
struct Reading {
  const char* declarations;
  const char* value;
  const char* reads;
};

const std::vector<Reading> readings{
    {"", "observed.a.x", "a: {x: true}"},
    {"", R"(observed["a"]."x")", "a: {x: true}"},
    {"", R"cue("\("\(observed.a.x)") observed.b")cue", "a: {x: true}"},
    {"", R"cue(#"\#(observed.a.x) \(observed.b)"#)cue", "a: {x: true}"},
    {"", "observed[input.metadata.name].x", "'*': {x: true}"},
    {"", "observed.a.list[0].x", "a: {list: {'*': {x: true}}}"},
    {"", "observed.b != _|_", "b: {}"},
    {"", "len(observed.a)", "a: {'*': {}}"},
    {"", "[for k, v in observed {k}]", "'*': {}"},
    {"", "[for item in observed.a.list if item.x != _|_ {item.x}]", "a: {list: {'*': {x: true}}}"},
    {"", "(observed.a & {}).x", "a: true"},
    {"let A = observed.a\nlet L = A.list", "L[0].x", "a: {list: {'*': {x: true}}}"},
    {"_a: observed.a", "_a.x", "a: {x: true}"},
    {"_a: observed.a\n_a: {x: _, z: x}", "_a.z", "a: true"},
    {"copy: observed.a", "copy.x", "a: true"},
    {"observed: a?: {x?: string, ...}", "observed.a.x", "a: {x: true}"},
    {"observed: a: {x: _, z: x}", "observed.a.z", "true"},
    {"O=observed: _", "O.a.x", "true"}};

TEST_CASE("a module gives the same for the parts of the live values that it reads as for all of them") {
  const Reading reading = GENERATE(from_range(readings));
  CAPTURE(reading.declarations, reading.value);
  const TextMap files{
      {"m.cue",
       fmt::format(
           "#Input: {{}}\n#Render: {{\ninput: _\nobserved: [string]: _\n{}\noutput: {{nodes: [], status: value: {}}}}}",
           reading.declarations, reading.value)}};
  Cue cue({.deadline = patience});
  const Module module = must(cue.load(must(snapshot_of(files)), {}));
  CHECK(module.reads == yaml(reading.reads));

  std::mt19937 random(GENERATE(1U));
  std::vector<Json> inputs;
  for (int sample = 0; sample < 8; ++sample) {
    Json observed = Json::object();
    for (const char* place : {"/a/x", "/a/y", "/a/list/0/x", "/a/list/0/y", "/b/x"}) {
      if (sample == 0 || random() % 4 != 0) observed[Json::json_pointer(place)] = std::to_string(random() % 100);
    }
    for (const Json& given : {observed, parts_read(observed, module.reads)})
      inputs.push_back(
          {{"metadata", {{"name", "a"}, {"namespace", "b"}}}, {"spec", Json::object()}, {"observed", given}});
  }
  const std::vector<Rendered> rendered = must(render_batch(cue, module, inputs, {}));
  CHECK(at(must(rendered.front().output), "status").contains("value"));
  for (std::size_t index = 0; index < rendered.size(); index += 2)
    CHECK(must(rendered[index].output) == must(rendered[index + 1].output));
}

}  // namespace
}  // namespace trimtab::platform
