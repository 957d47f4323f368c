#include "base/system.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/cue/batch.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// A loaded module, which renders one input at a time.
struct OneByOne {
  explicit OneByOne(const std::string& text)
      : module(must(cue.load(must(snapshot_of(TextMap{{"module.cue", text}})), {}))) {}

  /// `members` is YAML for what the input has beside its metadata.
  Result<Json> render(const std::string& members) {
    const std::vector inputs(1, yaml("{metadata: {name: a, namespace: b}, " + members + "}"));
    return must(render_batch(cue, module, inputs, {})).front().output;
  }

  Cue cue{{.deadline = patience}};
  Module module;
};

TEST_CASE("bad input names its field and the rule in plain words") {
  OneByOne trial(R"cue(import ("list", "strings")
#Input: {
  title: string & strings.MaxRunes(5)
  tier: *"dev" | "prod"
  replicas: *1 | int & >0
  if tier == "prod" {replicas: 3}
  size: *"1Gi" | =~"^[0-9]+Mi$"
  ratio: *1.0 | float & <2
  cache: *null | {size: *1 | int}
  ports: [...{"the-name": string & !=""}] & list.MaxItems(2)
  note?: string
  backup?: {kind: "disk", keep?: int} | {kind: "s3", bucket: string}
}
#Render: {input: {metadata: _, spec: #Input & {note?: !="no"}}, output: nodes: [{id: "a", object: name: "\(input.spec.title)"}]}
)cue");
  const TextMap cases{
      {"title: too long", R"(spec.title: must have at most 5 characters, but is "too long")"},
      {"", "spec.title: is required"},
      {"title: 1", "spec.title: must be a string, but is 1"},
      {"title: a, tier: test", R"(spec.tier: must be "dev" or "prod", but is "test")"},
      {"title: a, replicas: 0", "spec.replicas: must be 1 or greater than 0, but is 0"},
      {"title: a, tier: prod, replicas: 2", "spec.replicas: must be 3, but is 2"},
      {"title: a, size: big", R"(spec.size: must be "1Gi" or match "^[0-9]+Mi$", but is "big")"},
      {"title: a, ratio: 3", "spec.ratio: must be less than 2, but is 3"},
      {"title: a, cache: {size: a}", R"(spec.cache.size: must be a whole number, but is "a")"},
      {"title: a, ports: [{the-name: ''}]", R"(spec.ports[0].the-name: must not be empty, but is "")"},
      {"title: a, ports: [{the-name: a}, {the-name: b}, {the-name: c}]", "spec.ports: must have at most 2 items"},
      {"title: a, backup: {kind: s3, bucket: b, keep: 1}",
       "spec.backup.keep: does not go with the other values that are given"},
      {"title: a, colour: red", "spec.colour: is not a field here"},
      {"title: a, note: 'no'", R"(spec.note: must not be "no", but is "no")"},
  };
  for (const auto& [spec, words] : cases) {
    const Error error = error_of(trial.render("spec: {" + spec + "}"));
    CHECK(error.reason == "InvalidInput");
    CHECK(error.message == words);
    CHECK(attributed(error, "ns/app").message == words);
  }
}

TEST_CASE("a module's bug names the Transform, the node and the line") {
  OneByOne trial(R"cue(#Input: {fault: string, unset?: string}
#Render: {input: _, output: nodes: [{id: "first", object: {}}, {id: "second", object: {
  if input.spec.fault == "conflict" {x: input.spec.fault & 1}
  if input.spec.fault == "unset" {x: input.spec.unset}
  if input.spec.fault == "hidden" {x: _helper}
}}]
  _helper: "\(input.spec.unset)"
}
)cue" + std::string(GENERATE("", "#Render: observed: [string]: _")));
  for (const auto& [fault, line] : {std::pair("conflict", 3), {"unset", 4}, {"hidden", 7}}) {
    const Error error = attributed(error_of(trial.render(fmt::format("spec: {{fault: {}}}", fault))), "ns/app");
    CHECK(error.reason == "CueError");
    CHECK_THAT(error.message, ContainsSubstring("Transform ns/app: node second: ") &&
                                  ContainsSubstring(fmt::format("module.cue:{}:", line)));
  }
}

TEST_CASE("a module's slip within a choice is told without the choices of other types") {
  OneByOne trial(R"cue(#Input: key: string
#Part: string | [...string] | {length?: int}
#Render: {input: _, output: nodes: [{id: "a", object: part: #Part & {(input.spec.key): 1}}]})cue");
  CHECK_THAT(error_of(trial.render("spec: {key: lenght}")).message,
             ContainsSubstring("part.lenght: field not allowed") && !ContainsSubstring("mismatched"));
}

TEST_CASE("a module gets of the instance only what it declares") {
  const auto [declared, seen] = GENERATE(table<std::string, std::string>({
      {"instance: {labels: [string]: string, annotations: [string]: string, uid: string}",
       "{labels: {a: b}, annotations: {}, uid: u}"},
      {"instance: uid: string", "{uid: u}"},
      {"instance: _", "{labels: {a: b}, annotations: {}, uid: u}"},
      {"instance: input.metadata.name", "a"},
      {"instance: labels: app: input.metadata.name", "{labels: {app: a}}"},
  }));
  OneByOne trial("#Input: {}\n#Render: {input: _, output: nodes: [instance], " + declared + "}");
  CHECK(must(trial.render("spec: {}, instance: {labels: {a: b}, uid: u}"))["nodes"][0] == yaml(seen));
  CHECK(trial.module.warnings.size() == (declared.contains("app:") ? 1 : 0));
}

TEST_CASE("a node whose readiness is still open is made, and is not ready") {
  OneByOne trial(R"cue(#Input: fault: *"" | string
#Render: {input: _, observed: [string]: _, output: nodes: [{id: "a", object: kind: "A", readyWhen: [{type: "Exists"}, {
  type: "Expression"
  if input.spec.fault == "" {holds: observed.a.status.ready > 1}
  if input.spec.fault == "id" {holds: observed.b.status.ready}
}]}]}
)cue");
  const auto node = [&](const std::string& observed) {
    return must(trial.render("spec: {}, observed: " + observed))["nodes"][0];
  };
  const Json unready = yaml("{id: a, object: {kind: A}, readyWhen: [{type: Exists}, {type: Expression}]}");
  CHECK(node("{}") == unready);
  CHECK(node("{a: {status: {}}}") == unready);
  CHECK(node("{a: {status: {ready: 2}}}")["readyWhen"][1]["holds"] == true);
  CHECK_THAT(error_of(trial.render("spec: {}, observed: {a: {status: {ready: text}}}")).message,
             ContainsSubstring("node a: ") && ContainsSubstring("module.cue:4:"));
  CHECK_THAT(error_of(trial.render("spec: {fault: id}")).message, ContainsSubstring("there is no node b"));
}

TEST_CASE("a module for a newer language is evaluated at cue's own version if it compiles there") {
  const auto load = [](const std::string& more) {
    const TextMap files{{"cue.mod/module.cue", "module: \"a.example/a\"\nlanguage: {\n\tversion: \"v0.99.0\"\n}\n"},
                        {"a.cue", "package a\n#Input: a: int\n#Render: {}\n" + more}};
    return Cue({.deadline = patience}).load(must(snapshot_of(files)), {});
  };
  const std::string own = must(Cue({}).version({}));
  CHECK_THAT(join(must(load("")).warnings, "\n"),
             ContainsSubstring("v0.99.0") && ContainsSubstring("--cue") && ContainsSubstring(own));
  CHECK_THAT(error_of(load("b: later(1)")).message, ContainsSubstring("v0.99.0") && ContainsSubstring("--cue") &&
                                                        ContainsSubstring(own) && ContainsSubstring("a.cue:4"));
}

TEST_CASE("a cue that is missing, too old or starved is no fault of the module") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const auto failure = [&](const std::string& script) {
    const Path program = folder.path() / "cue";
    if (!script.empty()) {
      must(write_file(program, "#!/bin/sh\n" + script));
      std::filesystem::permissions(program, std::filesystem::perms::owner_all);
    }
    const Error error = error_of(Cue({.program = program}).load(must(snapshot_of(TextMap{{"a.cue", ""}})), {}));
    CHECK(!error.terminal);
    return error.reason + ": " + error.message;
  };
  CHECK_THAT(failure(""), ContainsSubstring("StartFailed") && ContainsSubstring("--cue"));
  CHECK_THAT(failure("echo CUE language version v0.9.2"),
             ContainsSubstring("CueTooOld") && ContainsSubstring("v0.9.2"));
  CHECK_THAT(failure("[ $1 = version ] && echo CUE language version v0.16.1 && exit\n"
                     "echo 'runtime: failed to create new OS thread (have 2 already; errno=11)' >&2; exit 2"),
             ContainsSubstring("StartFailed") && ContainsSubstring("threads"));
}

}  // namespace
}  // namespace trimtab::platform
