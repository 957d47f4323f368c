#include <atomic>
#include <random>

#include "families/platform/render/renderer.hpp"
#include "families/platform/render/revision.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Result<Module> loaded(const std::string& text) {
  return Cue({.deadline = patience}).load(must(snapshot_of(TextMap{{"module.cue", text}})), {});
}

Json input_with(const Json& spec) { return {{"metadata", {{"name", "a"}, {"namespace", "b"}}}, {"spec", spec}}; }

constexpr const char* moody_module = R"(import ("list"
"strings")
#Spec: {n: int & <100, mood: *"calm" | string}
#Render: {input: _, output: nodes: [
  if input.spec.mood == "calm" {input.spec.n},
  if input.spec.mood == "greedy" {[for i in list.Range(0, 1000, 1) {strings.Repeat("x", 999999 - i)}]},
  if input.spec.mood == "chatty" {[for i in list.Range(0, 10, 1) {strings.Repeat("x", 999999)}]},
  if input.spec.mood == "endless" {[for a in _r for b in _r for c in _r if c < 0 {a}]},
]}
_r: list.Range(0, 999, 1))";

TEST_CASE("a module's mistakes are told with file and line, and it cannot reach a registry") {
  CHECK_THAT(error_of(loaded("#Render: {}\n#Input: a: nowhere")).message,
             ContainsSubstring("#Input.a") && ContainsSubstring("module.cue:2:"));
  CHECK_THAT(error_of(loaded("#Render: {}")).message, ContainsSubstring("neither #Input nor #Spec"));
  CHECK_THAT(error_of(loaded("#Input: {}")).message, ContainsSubstring("does not define #Render"));
  CHECK_THAT(error_of(loaded("#Input: int, #Render: {}")).message, ContainsSubstring("must be a struct"));
  const TextMap files{
      {"cue.mod/module.cue",
       "module: \"a.example/a\"\nlanguage: version: \"v0.14.0\"\ndeps: \"b.example/b@v0\": v: \"v0.1.0\""},
      {"a.cue", "package a\nimport \"b.example/b\"\n#Input: b.#B"}};
  CHECK_THAT(error_of(Cue({.deadline = patience}).load(must(snapshot_of(files)), {})).message,
             ContainsSubstring("b.example/b"));
}

TEST_CASE("a module that loops, explodes or floods is stopped") {
  const Module module = must(loaded(moody_module));
  const auto failure = [&](const char* mood, Duration deadline) {
    Cue cue({.deadline = deadline});
    return error_of(render_batch(cue, module, {input_with({{"n", 1}, {"mood", mood}})}, {})).reason;
  };
  CHECK(failure("endless", 300ms) == "CueTimeout");
  CHECK(failure("greedy", patience) == "CueOutOfMemory");
  CHECK(failure("chatty", patience) == "OutputTooLarge");
}

TEST_CASE("a batch that an instance floods is halved until that one fails alone") {
  const Module module = must(loaded(moody_module));
  Cue cue({.deadline = patience});
  runtime::Metrics metrics;
  Lanes lanes(2, patience);
  Renderer renderer(cue, lanes);
  std::atomic<int> finished = 0;
  const auto ask = [&](int n) {
    const Json input = input_with({{"n", n}, {"mood", n == 1 ? "chatty" : "calm"}});
    return renderer.render({std::to_string(n), "revision", input, [&] { ++finished; }},
                           [&] { return Result<Module>(module); });
  };
  for (int n = 0; n < 4; ++n) CHECK(!ask(n));
  renderer.start(metrics);
  EVENTUALLY(finished == 4);
  for (const int n : {0, 2, 3}) CHECK(must(ask(n).value().output)["nodes"] == Json::array({n}));
  CHECK(error_of(ask(1).value().output).reason == "OutputTooLarge");
  CHECK_THAT(metrics.render(), ContainsSubstring("trimtab_platform_render_seconds_count 5\n"));
  renderer.stop();
}

TEST_CASE("the cue processes together stay under the container's memory") {
  for (const std::size_t limit : {128U, 256U, 512U, 4096U}) {
    const CueLimits fitted = CueLimits{.processes = 4}.within(limit * mebibyte);
    CHECK(fitted.processes >= 1);
    CHECK(static_cast<std::size_t>(fitted.processes * fitted.memory_mib) + 64 <= limit);
  }
  CHECK(CueLimits().within(512 * mebibyte).processes == 2);
}

TEST_CASE("a revision gives back its module, unless it is damaged or too large") {
  Module module{.snapshot = {.files = {{"app/a.cue", "a: 1"}, {"b.bin", std::string("\0\xff", 2)}}, .folder = "app"},
                .definition = "#Spec",
                .schema = {{"type", "object"}}};
  Json stored = must(build_revision({"home", "r"}, module));
  CHECK(must(read_revision(stored, module.snapshot.digest())).snapshot.files == module.snapshot.files);
  stored["data"]["folder"] = "other";
  CHECK(error_of(read_revision(stored, module.snapshot.digest())).reason == "RevisionDamaged");

  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  std::generate_n(std::back_inserter(module.snapshot.files["noise"]), mebibyte,
                  [&] { return static_cast<char>(random()); });
  CHECK(error_of(build_revision({"home", "r"}, module)).reason == "ModuleTooLarge");
}

}  // namespace
}  // namespace trimtab::platform
