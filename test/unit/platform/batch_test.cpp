#include <atomic>
#include <future>

#include "families/platform/cli/preview.hpp"
#include "families/platform/render/renderer.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// Goes wrong in the way that an instance asks for.
Module fallible_module(bool observes) {
  const std::string text = R"cue(import "encoding/yaml"
#Input: {n: int & <1000, fault: *"" | string, note: *"" | string, unset?: string}
_registry: string
_prefix: "\(_registry)/"
#Render: {input: _, output: nodes: [{id: "a", object: {
  apiVersion: "v1", kind: "ConfigMap", metadata: name: "a"
  data: {
    n: "\(input.spec.n)"
    if input.spec.fault == "conflict" {x: input.spec.n & -1}
    if input.spec.fault == "unset" {x: input.spec.unset}
    if input.spec.fault == "shared" {x: "\(_prefix)image"}
    if input.spec.fault == "argument" {x: yaml.Marshal({port: input.spec["port\(input.spec.n)"]})}
    if input.spec.fault == "own" {x: error(input.spec.note)}
    if input.spec.fault == "interpolation" {x: "a\(input.spec.n & <0)"}
  }}}]}
)cue";
  const TextMap files{{"module.cue", text + (observes ? "#Render: observed: [string]: _" : "")}};
  return must(Cue({.deadline = patience}).load(must(snapshot_of(files)), {}));
}

Json numbered_input(int n, const std::string& fault, const std::string& note = "") {
  return {{"metadata", {{"name", "a"}, {"namespace", "b"}}}, {"spec", {{"n", n}, {"fault", fault}, {"note", note}}}};
}

/// What the operator's renderer answers when all of them wait at once, and after how many runs.
struct Answers {
  Answers(const Module& module, const std::vector<Json>& inputs, std::size_t batch_size = 100) {
    Cue cue({.deadline = patience});
    runtime::Metrics metrics;
    Lanes lanes(2, patience);
    Renderer renderer(cue, lanes, batch_size);
    std::atomic<std::size_t> finished = 0;
    const auto ask = [&](std::size_t index) {
      return renderer.render({std::to_string(index), "revision", inputs[index], [&] { ++finished; }},
                             [&] { return Result<Module>(module); });
    };
    for (std::size_t index = 0; index < inputs.size(); ++index) REQUIRE(!ask(index));
    renderer.start(metrics);
    EVENTUALLY(finished == inputs.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) outputs.push_back(ask(index).value().output);
    renderer.stop();
    const std::string text = metrics.render();
    constexpr std::string_view series = "trimtab_platform_render_seconds_count ";
    batches = std::stoi(text.substr(text.find(series) + series.size()));
  }

  std::string error(std::size_t index) const { return error_of(outputs.at(index)).message; }
  std::string number(std::size_t index) const {
    return text_at(at(must(outputs.at(index)), "nodes").at(0), "object", "data", "n");
  }

  std::vector<Result<Json>> outputs;
  int batches = 0;
};

TEST_CASE("a backlog is rendered in batches of a bounded size") {
  std::vector<Json> inputs;
  inputs.reserve(7);
  for (int n = 0; n < 7; ++n) inputs.push_back(numbered_input(n, ""));
  const Answers answers(fallible_module(false), inputs, 3);
  CHECK(answers.batches == 3);
  for (std::size_t n = 0; n < inputs.size(); ++n) CHECK(answers.number(n) == std::to_string(n));
}

TEST_CASE("an order waits for company if more are to come, and is rendered even if none does") {
  const Module module = fallible_module(false);
  Cue cue({.deadline = patience});
  runtime::Metrics metrics;
  Lanes lanes(2, patience);
  Renderer renderer(cue, lanes);
  renderer.start(metrics);
  std::promise<Instant> finished;
  const Instant ordered = now();
  REQUIRE(!renderer.render({"a", "revision", numbered_input(1, ""), [&] { finished.set_value(now()); }, true},
                           [&] { return Result<Module>(module); }));
  CHECK(finished.get_future().get() - ordered >= 400ms);
  renderer.stop();
}

TEST_CASE("a batch full of bad instances takes a few runs, and each gets the error that it would get alone") {
  const Module module = fallible_module(GENERATE(false, true));
  std::vector<Json> inputs;
  for (int n = 0; n < 100; n += 4) {
    inputs.append_range(std::vector<Json>{numbered_input(n, ""), numbered_input(1001 + n, ""),
                                          numbered_input(n + 2, "conflict"), numbered_input(n + 3, "unset")});
  }
  const Answers together(module, inputs);
  CHECK(together.batches <= 3);
  for (std::size_t n = 0; n < 100; n += 4) {
    CHECK(together.number(n) == std::to_string(n));
    CHECK(together.error(n + 1) == fmt::format("spec.n: must be less than 1000, but is {}", 1001 + n));
    CHECK_THAT(together.error(n + 2),
               ContainsSubstring(fmt::format(" {}", n + 2)) && ContainsSubstring("module.cue:9:"));
    CHECK_THAT(together.error(n + 3), ContainsSubstring("optional field: unset"));
  }
  for (const std::size_t index : {97U, 98U, 99U})
    CHECK(together.error(index) == Answers(module, {inputs[index]}).error(0));
}

TEST_CASE("an error that cue pins on no instance reaches only its own, and no instance can blame another") {
  const Module module = fallible_module(GENERATE(false, true));
  const Answers unpinned(module, {numbered_input(0, ""), numbered_input(1, "argument"), numbered_input(2, "argument"),
                                  numbered_input(3, "shared")});
  CHECK(unpinned.number(0) == "0");
  CHECK_THAT(unpinned.error(1), ContainsSubstring("port1") && !ContainsSubstring("port2"));
  CHECK_THAT(unpinned.error(2), ContainsSubstring("port2") && !ContainsSubstring("port1"));
  CHECK_THAT(unpinned.error(3), ContainsSubstring("_prefix") && !ContainsSubstring("port"));

  const Answers forged(module, {numbered_input(0, ""), numbered_input(1, "own", "first\n0.spec: second")});
  CHECK(forged.number(0) == "0");
  CHECK_THAT(forged.error(1), ContainsSubstring("first; 0.spec: second"));
}

TEST_CASE("errors that cue pins on no instance take no more batches, and name nothing of trimtab's") {
  const Module module = fallible_module(GENERATE(false, true));
  std::vector<Json> inputs;
  for (int n = 0; n < 40; n += 2)
    inputs.append_range(std::vector<Json>{numbered_input(n, "interpolation"), numbered_input(n + 1, "argument")});
  const Answers answers(module, inputs);
  CHECK(answers.batches <= 2);
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    CHECK_THAT(answers.error(n),
               ContainsSubstring(n % 2 == 0 ? fmt::format("invalid value {} ", n) : fmt::format("port{}", n)) &&
                   !ContainsSubstring("trimtab"));
  }
}

TEST_CASE("an answer is given although the live values have changed again, and then one for the latest") {
  const Module module = fallible_module(true);
  Cue cue({.deadline = patience});
  runtime::Metrics metrics;
  Lanes lanes(2, patience);
  Renderer renderer(cue, lanes);
  renderer.start(metrics);
  int asked = 0;
  const auto ask = [&](int n) {
    Json input = numbered_input(n, "");
    input["observed"]["a"] = asked;
    return renderer.render({.instance = "a", .revision = "r", .input = input, .finished = [] {}, .context = asked},
                           [&] { return Result<Module>(module); });
  };
  std::optional<Renderer::Answer> answer;
  EVENTUALLY((++asked, answer = ask(1)).has_value());
  CHECK(answer.value().context < asked);
  EVENTUALLY((answer = ask(1)).has_value());
  CHECK(answer.value().context == asked);
  CHECK(!ask(2));
  renderer.stop();
}

TEST_CASE("a preview tells exactly which instances fail, also where they share one report") {
  const Module module = fallible_module(GENERATE(false, true));
  const auto [fault, named] = GENERATE(table<std::string, std::string>({{"shared", "_prefix"}, {"argument", "port"}}));
  std::vector<Json> inputs(30);
  for (int n = 0; Json& input : inputs) {
    input = numbered_input(n, n % 3 == 0 ? "" : fault);
    ++n;
  }
  Cue cue({.deadline = patience});
  for (std::size_t n = 0; const Result<Graph>& graph : render_all(cue, module, inputs)) {
    if (n % 3 == 0) {
      CHECK(text_at(must(graph).nodes.at(0).object, "data", "n") == std::to_string(n));
    } else {
      CHECK_THAT(error_of(graph).message, ContainsSubstring(named));
    }
    ++n;
  }
}

TEST_CASE("behind a hidden field, a live value that has yet to appear is told from a mistake") {
  const TextMap files{{"module.cue", R"cue(
#Input: suffix?: string
#Render: {input: _, observed: [string]: _, _host: "\(observed.db.status.host)\(input.spec.suffix)", output: nodes: [
  {id: "db", object: {apiVersion: "v1", kind: "Service", metadata: name: "db"}},
  {id: "use", dependsOn: ["db"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "use", data: url: "//\(_host)"}},
]})cue"}};
  const auto input = [](const std::string& rest) { return yaml("{metadata: {name: a, namespace: b}, " + rest + "}"); };
  const Answers answers(must(Cue({.deadline = patience}).load(must(snapshot_of(files)), {})),
                        {input("spec: {suffix: s}, observed: {}"), input("spec: {suffix: s}, observed: {db: {}}"),
                         input("spec: {suffix: s}, observed: {db: {status: {host: h}}}"),
                         input("spec: {}, observed: {db: {status: {host: h}}}")});
  const auto user = [&](std::size_t index) { return at(must(answers.outputs.at(index)), "nodes").at(1); };
  CHECK(text_at(user(0), "waitingFor") == "_host");
  CHECK(text_at(user(1), "waitingFor") == "_host");
  CHECK(text_at(user(2), "object", "data", "url") == "//hs");
  CHECK_THAT(answers.error(3), ContainsSubstring("optional field: suffix"));
}

}  // namespace
}  // namespace trimtab::platform
