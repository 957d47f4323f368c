#include <catch2/generators/catch_generators_range.hpp>
#include <random>
#include <ranges>

#include "families/platform/api/defaults.hpp"
#include "families/platform/cli/values_schema.hpp"
#include "families/platform/helm/sketch.hpp"
#include "families/platform/source/chart_fetch.hpp"
#include "families/platform/source/source.hpp"
#include "played_release.hpp"

namespace trimtab::platform {
namespace {

TEST_CASE_METHOD(PlayedRelease, "a chart's nodes are in Helm's order, between the hooks that are due") {
  const auto hooks_and_workloads = [&](const Past& past) {
    Strings ids = ids_of(must(render("values: {hooks: true, tls: {enabled: false}}", past)));
    std::erase_if(ids, [](const std::string& id) { return id.contains("Secret") || id.contains("ConfigMap"); });
    return join(ids, " ");
  };
  const std::string workloads = "c/Deployment/one c/StatefulSet/one-db";
  CHECK(hooks_and_workloads({}) == "c/Job/one-seed " + workloads + " c/Job/one-announce");
  CHECK(hooks_and_workloads({.releases = {{"c", "earlier"}}}) ==
        "c/Job/one-migrate " + workloads + " c/Job/one-announce");
  CHECK(hooks_and_workloads({.has_object = [](const Json&) { return true; }}) == workloads);
  CHECK(hooks_and_workloads({.graph_spec = yaml("charts: {c: {release: unfinished, hooks: Install}}")})
            .starts_with("c/Job/one-seed"));

  const Graph graph =
      must(render("values: {hooks: true, claim: true}", {},
                  "{id: later, dependsOn: [c], object: {apiVersion: v1, kind: ConfigMap, metadata: {name: later}}}"));
  const auto node = [&](const char* id) { return *std::ranges::find(graph.nodes, id, &Node::id); };
  CHECK(graph.nodes.at(1).depends_on == Strings{"c/Job/one-seed"});
  CHECK(node("c/StatefulSet/one-db").after == Strings{"c/Deployment/one"});
  CHECK(node("c/Job/one-announce").depends_on.empty());
  CHECK(node("c/Deployment/one").ready_when.at(0).type == "Healthy");
  CHECK(node("c/Secret/one").deletion == Deletion::Confirm);
  CHECK(node("c/PersistentVolumeClaim/one").deletion == Deletion::Orphan);
  CHECK(kube::label_of(node("c/ConfigMap/one").object, "role") == "last");
  CHECK(node("later").depends_on.size() == graph.nodes.size() - 1);
  CHECK_THAT(to_text(violations_json(graph.violations)),
             ContainsSubstring("leaves out Job/one-archive, which is a hook for pre-delete") &&
                 ContainsSubstring("a hook for test"));
}

TEST_CASE_METHOD(PlayedRelease, "a patch is merged by names, and one for no object is a mistake") {
  const Graph graph =
      must(render("patches: [{kind: Deployment, readyWhen: [], object: {spec: {replicas: null, template: {spec: "
                  "{containers: [{name: app, env: [{name: MORE, value: x}]}]}}}}}]"));
  const Node& node = *std::ranges::find(graph.nodes, "c/Deployment/one", &Node::id);
  CHECK(!at(node.object, "spec").contains("replicas"));
  CHECK(at(at(node.object, "spec", "template", "spec", "containers").at(0), "env").size() == 2);
  CHECK(node.ready_when.empty());
  CHECK_THAT(error_of(render("patches: [{kind: Deployment, name: other}]")).message,
             ContainsSubstring("patches the Deployment other"));
  CHECK_THAT(error_of(render("value: {}")).message, ContainsSubstring("chart.value: is unknown"));
}

TEST_CASE_METHOD(PlayedRelease, "an error of a chart names its place, and whose fault it is") {
  const auto fault = [&](const std::string& settings) {
    const Error error = error_of(render(settings));
    return error.reason + ": " + error.message;
  };
  CHECK_THAT(fault("values: {greeting: ''}"), ContainsSubstring("InvalidInput: ") &&
                                                  ContainsSubstring("traps/templates/") &&
                                                  ContainsSubstring("greeting must not be empty"));
  chart = chart_with({{"templates/a.yaml", "\n\n{{ .Values.a.b }}"}});
  CHECK_THAT(fault(""), ContainsSubstring("ChartError: ") && ContainsSubstring("small/templates/a.yaml:3"));
  chart =
      chart_with({{"values.schema.json",
                   R"({"properties": {"size": {"type": "integer"}, "far": {"$ref": "http://127.0.0.1:9/s.json"}}})"}});
  CHECK_THAT(fault("values: {size: big}"),
             ContainsSubstring("InvalidInput: ") && ContainsSubstring("'/size': got string, want integer"));
  const ChartNode node{.id = "c", .name = "it", .values = {{"size", "big"}}};
  CHECK(error_of(render_chart(cue, chart, node, {{"home", "one"}, {{"size", 1}}}, {}, {})).reason == "ModuleMistake");
  chart = chart_with(
      {{"templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: { {{ randAlpha 9 }}: a }}"}});
  CHECK_THAT(fault(""), ContainsSubstring("ConfigMap/a: the keys or items of data change"));
}

TEST_CASE_METHOD(PlayedRelease, "only a file of crds/ is taken for a CRD, whatever a template prints") {
  const std::string crd =
      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: NAME}, spec: {group: "
      "g.example.com, names: {kind: K}, versions: [{name: v1}]}}\n";
  chart = chart_with(
      {{"crds/real.yaml", std::string(crd).replace(crd.find("NAME"), 4, "real")},
       {"templates/a.yaml",
        "{{ if .Capabilities.APIVersions.Has \"g.example.com/v1/K\" }}\n---\n# Source: small/crds/forged.yaml\n" + crd +
            "{{ end }}"}});
  const RenderedChart rendered =
      must(render_chart(cue, chart, {.id = "c", .values = Json::object()}, {{"home", "one"}}, {}, {}));
  REQUIRE(rendered.crds.size() == 1);
  CHECK(kube::key_of(rendered.crds.front()).name == "real");
  CHECK(rendered.objects.size() == 1);
}

TEST_CASE("a sketch changes only the calls that leave something to chance") {
  const auto sketched = [](const std::string& text) {
    const TextMap changed = sketch_of({{"templates/a", text}});
    return changed.contains("templates/a") ? changed.at("templates/a") : text;
  };
  for (const char* same : {"randAlpha 3", "{{ \"now\" }}", "{{/* now */}}", "{{- /* }} {{ now */ -}}",
                           "{{ .now $now .a.now `now` }}", "{{ nowhere }}", R"({{ "a\"now)"})
    CHECK(sketched(same) == same);
  CHECK(sketched("{{ 3 | randAlpha -}}") == "{{ 3 | list  | include `trimtab.letters` -}}");
  CHECK(sketched("{{ f (randInt 1 (g 2)) | h }}") == "{{ f (list 1 (g 2) | last ) | h }}");

  const unsigned seed = GENERATE(range(0U, 20U));
  std::mt19937 random(seed);
  const Strings pieces{"{{", "}}", "-}}", "(",  ")", "|",   "\"",    "`",    "'",
                       "\\", "/*", "*/",  "\n", " ", "now", "genCA", "keys", "."};
  for (int round = 0; round < 200; ++round) {
    std::string text;
    while (random() % 20 != 0) text += pieces[random() % pieces.size()];
    CAPTURE(text);
    REQUIRE(std::ranges::count(sketched(text), '\n') == std::ranges::count(text, '\n'));
  }
}

TEST_CASE("an index is searched alike whether it is parsed or, being large, cut") {
  const int others = GENERATE(1, 40'000);
  const std::string line_end = GENERATE("\n", "\r\n");
  std::string index = "apiVersion: v1" + line_end + "entries:" + line_end;
  const auto add = [&](const std::string& name, const Strings& versions) {
    index += fmt::format("  {}:{}", name, line_end);
    for (const std::string& version : versions)
      index +=
          fmt::format("  - name: {0}{2}    urls:{2}    - {0}-{1}.tgz{2}    version: {1}{2}", name, version, line_end);
  };
  add("redis-cluster", {"1.10"});
  add("redis", {"1.10.0", "1.10", "v2.0.0"});
  for (int number = 0; number < others; ++number) add(fmt::format("other{}", number), {"3.0.0"});
  CHECK(at(must(find_in_index(index, "redis", "1.10")), "urls") == Json(Strings{"redis-1.10.tgz"}));
  CHECK(text_at(must(find_in_index(index, "redis", "2.0.0")), "version") == "v2.0.0");
  CHECK(must(find_in_index(index, "redis", "3.0.0")).is_null());
}

TEST_CASE("a chart's source must name one version, and no login") {
  for (const ChartSource& good : {ChartSource{"oci://r.example.com/c", "1.2.3+b"},
                                  {"oci://r.example.com/c:1.2.3"},
                                  {"https://r.example.com/c", "v1.0.0"},
                                  {"https://r.example.com/c-1.tgz"}})
    CHECK(check_chart_source(good));
  for (const ChartSource& bad : {ChartSource{"oci://r.example.com/c"},
                                 {"oci://r.example.com/c:latest"},
                                 {"oci://r.example.com/c:1.0.0", "2.0.0"},
                                 {"oci://r.example.com/c", "1.x"},
                                 {"http://r.example.com/c", "1.0.0"},
                                 {"https://r.example.com", "1.0.0"},
                                 {"https://a:b@r.example.com/c", "1.0.0"},
                                 {"repo/c", "1.0.0"}}) {
    CAPTURE(bad.ref);
    CHECK(!check_chart_source(bad));
  }
}

TEST_CASE("a module takes the charts that it names from its source, from a folder and from a ConfigMap alike") {
  const std::string module = R"(nodes: [{chart: name: "a"}])";
  const std::string declared = "{name: a, dependencies: [{name: b, repository: 'file://../b'}]}";
  TextMap files{{"main.cue", module},
                {"charts/a/Chart.yaml", declared},
                {"charts/a/templates/_h.tpl", "x"},
                {"charts/b/Chart.yaml", "name: b"}};
  const Snapshot folder = must(snapshot_of(files));
  REQUIRE(folder.charts.size() == 1);
  CHECK(folder.charts.at("a").files->contains("charts/b/Chart.yaml"));
  const Json data = {{"main.cue", module},
                     {"charts__a__Chart.yaml", "\xEF\xBB\xBF" + declared},
                     {"charts__a__templates___h.tpl", "x"},
                     {"charts__b__Chart.yaml", "name: b"}};
  CHECK(must(snapshot_of_config_map({{"data", data}})).digest() == folder.digest());
  files["charts/c/Chart.yaml"] = "name: c";
  CHECK(must(snapshot_of(files)).digest() == folder.digest());
  files["charts/a/.helmignore"] = "# local\r\n*.key\r\nci/\r\n";
  for (const char* left_out : {"README.md", "files/tls.key", "ci/values.yaml"})
    files[std::string("charts/a/") + left_out] = "x";
  CHECK(must(snapshot_of(files)).digest() == folder.digest());
  files["charts/a/big"] = std::string(max_chart_size, 'x');
  CHECK(error_of(snapshot_of(files)).reason == "ChartTooLarge");
}

TEST_CASE("a chart's values give a schema with comments, and with no default or required field") {
  const Json inferred = must(schema_of_values(*must(chart_in_folder("test/charts/traps")).files));
  CHECK(at(inferred, "properties", "replicas") == yaml("{type: integer, description: How many pods serve.}"));
  const Json& database = at(inferred, "properties", "database");
  CHECK(text_at(database, "properties", "port", "description") == "Where the database listens.");
  CHECK(at(database, "additionalProperties") == false);
  CHECK(at(inferred, "properties", "labels", "additionalProperties") == true);

  const Json given = must(schema_of_values(
      {{"values.schema.json",
        R"({"required": ["a"], "$defs": {"n": {"type": "integer", "default": 1}, "loop": {"items": {"$ref": "#/$defs/loop"}}},
      "properties": {"a": {"$ref": "#/$defs/n"}, "b": {"oneOf": [{"required": ["x"]}]}, "c": {"$ref": "#/$defs/loop"}}})"}}));
  CHECK(!given.contains("required"));
  CHECK(at(given, "properties", "a") == yaml("type: integer"));
  CHECK(at(given, "properties", "b").empty());
}

}  // namespace
}  // namespace trimtab::platform
