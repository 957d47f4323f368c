#include "families/platform/api/names.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "support/cluster.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Finished render_greeting(const std::string& spec, const Strings& flags = {}) {
  Strings arguments{built("trimtab"), "render", "-f", "config/examples/platform/greeting.yaml", "-f", "-"};
  arguments.append_range(flags);
  return run(arguments, "{apiVersion: example.com/v1alpha1, kind: Greeting, metadata: {name: hi}, spec: " + spec + "}");
}

/// With a module from a folder, whose second node has that data.
Finished render_data(const std::string& data, const std::string& more = "") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "module.cue", fmt::format(R"(
#Input: {{n: int, optional?: string}}
#Render: {{input: _, observed: [string]: _, _db: observed.db, output: {{
  nodes: [
    {{id: "db", object: {{apiVersion: "v1", kind: "Service", metadata: name: "db"}}}},
    {{id: "use", dependsOn: ["db"], object: {{apiVersion: "v1", kind: "ConfigMap", metadata: name: "use", data: {}}}}},
  ]
  {}
}}}})",
                                                            data, more)));
  return render_greeting("{'n': 1}", {"--module", folder.path()});
}

TEST_CASE("render prints objects with defaults, the graph and the CRD, without a cluster") {
  Json expected =
      yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: hi, namespace: default}, data: {text: 'Hello, you'}}");
  expected["metadata"]["annotations"]["trimtab.dev/owner"] =
      "ResourceGraph.platform.pequod.io/default/" +
      graph_name({{"example.com", "v1alpha1", "Greeting", "greetings"}, {"default", "hi"}});
  CHECK(yaml(output_of(render_greeting("{who: you}"))) == expected);
  CHECK(at(must(parse_json(output_of(render_greeting("{who: you}", {"-o", "json"})))), "items")[0] == expected);
  CHECK_THAT(output_of(render_greeting("{who: you}", {"-o", "mermaid"})), ContainsSubstring("text<br>ConfigMap hi"));
  CHECK(text_at(yaml(output_of(render_greeting("{}", {"--crd"}))), "metadata", "name") == "greetings.example.com");
}

TEST_CASE("render names the file and the field of bad input") {
  const auto [spec, field] = GENERATE(table<std::string, std::string>(
      {{"{who: 3}", "who"}, {"{}", "who"}, {"{who: you, wrod: Hello}", "spec.wrod"}, {"[]", "spec"}}));
  const Finished finished = render_greeting(spec);
  CHECK(finished.exit_code == 1);
  CHECK_THAT(finished.errors, ContainsSubstring("standard input") && ContainsSubstring(field));
}

TEST_CASE("render refuses an instance that the API server would, by its name, namespace or version") {
  const auto [head, field] = GENERATE(table<std::string, std::string>(
      {{"apiVersion: example.com/v1alpha1, metadata: {name: Not_A_Name}", "metadata.name"},
       {"apiVersion: example.com/v1alpha1, metadata: {name: \"\\e[31m\"}", R"(\u001b[31m": metadata.name)"},
       {"apiVersion: example.com/v1alpha1, metadata: {}", "metadata.name"},
       {"apiVersion: example.com/v1alpha1, metadata: {name: a, namespace: a.b}", "metadata.namespace"},
       {"apiVersion: example.com/v2, metadata: {name: a}", "apiVersion"}}));
  const Finished finished = run({built("trimtab"), "render", "-f", "config/examples/platform/greeting.yaml", "-f", "-"},
                                "{kind: Greeting, spec: {who: you}, " + head + "}");
  CHECK(finished.exit_code == 1);
  CHECK_THAT(finished.errors, ContainsSubstring("standard input") && ContainsSubstring(field + ": "));
}

TEST_CASE("a Transform with an unknown field, or whose module writes a read-only kind, is refused without a cluster") {
  const auto [command, resource, words] = GENERATE(table<std::string, std::string, std::string>(
      {{"render", "readonly: true", "has no field spec.managedResources[0].readonly"},
       {"rbac", "readonly: true", "has no field spec.managedResources[0].readonly"},
       {"render", "readOnly: true", "lists configmaps as readOnly"}}));
  std::string files = must(read_file("config/examples/platform/greeting.yaml"));
  files.insert(files.find("resources: [configmaps]"), resource + "\n      ");
  files += "---\n{apiVersion: example.com/v1alpha1, kind: Greeting, metadata: {name: hi}, spec: {who: you}}";
  const Finished finished = run({built("trimtab"), command, "-f", "-"}, files);
  CHECK(finished.exit_code == 1);
  CHECK_THAT(finished.errors, ContainsSubstring(words));
}

TEST_CASE("a number in a Secret's stringData is refused, and never becomes an empty value") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "module.cue", R"(#Input: {}, #Render: {input: _, output: nodes: [
    {id: "a", object: {apiVersion: "v1", kind: "Secret", metadata: name: "a", stringData: pin: 4711}}]})"));
  const Finished finished = render_greeting("{}", {"--module", folder.path()});
  CHECK(finished.exit_code == 1);
  CHECK_THAT(finished.errors, ContainsSubstring("stringData.pin") && !ContainsSubstring("4711"));
}

TEST_CASE("a node waits only for a live value, and never for a mistake") {
  CHECK_THAT(render_data(R"cue({url: "http://\(observed.db.spec.clusterIP)"})cue").errors,
             ContainsSubstring("node use waits for observed.db.spec.clusterIP\n"));
  CHECK_THAT(render_data("{ip: _db.spec.clusterIP}").errors, ContainsSubstring("node use waits for"));
  for (const Finished& finished :
       {render_data("{ip: observed.db.spec.clusterIP, n: input.spec.n & 2}"), render_data("{ip: string}"),
        render_data("{ip: input.spec.optional}"), render_data("{ip: observed.bd.spec.clusterIP}"),
        render_data("{}", "status: n: input.spec.n & 2"), render_data("{}", "status: phase: 1"),
        render_data("{}", R"(violations: [{path: "spec.n", message: "no"}])")}) {
    INFO(finished.errors);
    CHECK(finished.exit_code == 1);
    CHECK(finished.output.empty());
  }
}

}  // namespace
}  // namespace trimtab::platform
