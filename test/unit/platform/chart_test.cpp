#include <catch2/generators/catch_generators_range.hpp>
#include <random>
#include <ranges>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/cli/values_schema.hpp"
#include "families/platform/helm/sketch.hpp"
#include "families/platform/plan/keeping.hpp"
#include "families/platform/render/charts.hpp"
#include "families/platform/source/chart_fetch.hpp"
#include "families/platform/source/source.hpp"
#include "kube/object.hpp"
#include "support/cluster.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Chart chart_with(TextMap files) {
  files.emplace(chart_file, "{apiVersion: v2, name: small, version: 1.0.0}");
  return must(chart_of(std::move(files)));
}

/// A release of a chart, in a cluster that is a map.
struct PlayedRelease {
  Result<Graph> render(const std::string& settings, const Past& past = {}, const std::string& beside = "") {
    const Json output = yaml(fmt::format("nodes: [{{id: c, chart: {{name: it, {}}}}}, {}]", settings, beside));
    const HelmRelease release{{"home", release_name}, at(output["nodes"][0], "chart", "values")};
    return graph_with_charts(output, {{"it", chart}}, release.key, "home", past, {},
                             [&](const ChartNode& node) { return render_chart(cue, chart, node, release, {}, {}); });
  }

  /// Gives what is held, and then changes nothing.
  std::string change(const Json& values, bool accepted = false, const std::string& more = "") {
    const Graph graph = must(render(fmt::format("values: {}, {}", to_text(values), more)));
    std::vector<Holder> holders;
    holders.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) holders.push_back({&node, live[name_in_chart(node.object)], accepted});
    const std::vector<Kept> all = keep_made_up(holders);
    Strings held;
    for (const Kept& kept : all) {
      if (!(kept.lost + kept.disputed).empty())
        held.push_back(name_in_chart(kept.object) + " " + kept.lost + kept.disputed);
    }
    if (!held.empty()) return join(held, ", ");
    live = {};
    for (const Kept& kept : all) live[name_in_chart(kept.object)] = kept.object;
    return "";
  }

  std::string secret(const std::string& object, const std::string& key) const {
    return kube::secret_value(at(live, "Secret/" + object), key).value_or("");
  }
  const Json& pods_of(const std::string& workload) const { return at(live, workload, "spec", "template"); }

  /// By openssl.
  bool is_signed_by_ca(const std::string& name) const {
    const TemporaryFolder folder = must(TemporaryFolder::make());
    must(write_file(folder.path() / "ca",
                    must(base64_decode(text_at(live, "ConfigMap/one-trust", "data", "caBundle")))));
    return run({"openssl", "verify", "-CAfile", folder.path() / "ca"}, secret(name, "tls.crt")).exit_code == 0;
  }

  Cue cue{{.deadline = patience}};
  Chart chart = must(chart_in_folder("test/charts/traps"));
  std::string release_name = "one";
  Json live;
};

Strings ids_of(const Graph& graph) { return std::ranges::to<Strings>(graph.nodes | std::views::transform(&Node::id)); }

TEST_CASE_METHOD(PlayedRelease,
                 "through seeded edits a made-up value stays, and what is made of it follows only real changes") {
  const unsigned seed = GENERATE(1U, 2U);
  std::mt19937 random(seed);
  Json values = yaml(
      "{greeting: hello, replicas: 1, exporter: false, tls: {enabled: false}, database: {port: 1, length: 16}, admin: "
      "{password: a}}");
  REQUIRE(change(values).empty());
  const std::string password = secret("one", "password");
  const std::string session = secret("one", "session");
  const auto id = [&] { return split(text_at(live, "ConfigMap/one", "data", "app.conf"), '\n').at(2); };
  const std::string first_id = id();
  CHECK(password.size() == 16);

  Strings edits{"/greeting",        "/replicas",       "/exporter", "/database/port",
                "/database/length", "/admin/password", "/exporter", "/replicas"};
  std::ranges::shuffle(edits, random);
  for (const std::string& edit : edits) {
    CAPTURE(seed, edit);
    const Json before = live;
    Json& value = values[Json::json_pointer(edit)];
    if (value.is_number()) value = value.get<int>() + static_cast<int>(1 + (random() % 200));
    if (value.is_string()) value = text_of(value) + "x";
    if (value.is_boolean()) value = !value.get<bool>();
    REQUIRE(change(values, edit == "/exporter").empty());

    CHECK(secret("one", "password") == password);
    CHECK(secret("one", "session") == session);
    CHECK(id() == first_id);
    CHECK(secret("one", "url") ==
          fmt::format("postgres://app:{}@db:{}/app", password, integer_at(values, "database", "port")));
    CHECK_THAT(to_text(pods_of("Deployment/one")), ContainsSubstring(password));
    CHECK_THAT(text_at(live, "ConfigMap/one", "data", "app.conf"),
               ContainsSubstring(text_at(values, "greeting") + "\n"));
    CHECK(secret("one-exporter", "login") == (true_at(values, "exporter") ? "exporter:" + password : ""));
    CHECK(secret("one-exporter", "digest") == (true_at(values, "exporter") ? sha256_hex(password) : ""));
    const auto has_changed = [&](const char* object, auto... keys) {
      return at(live, object, keys...) != at(before, object, keys...);
    };
    CHECK(has_changed("Secret/one", "data", "admins") == (edit == "/admin/password"));
    CHECK(has_changed("Deployment/one", "spec", "template") == (edit == "/greeting"));
    CHECK(has_changed("StatefulSet/one-db", "spec", "template") ==
          (edit == "/database/port" || edit == "/admin/password"));
  }
}

TEST_CASE_METHOD(PlayedRelease, "a new version of a chart rolls no pod for a label of its Secret") {
  REQUIRE(change(Json::object()).empty());
  const Json before = live;
  TextMap files = *chart.files;
  files[chart_file] = "{apiVersion: v2, name: traps, version: 2.0.0}";
  chart = must(chart_of(files));
  REQUIRE(change(Json::object()).empty());
  CHECK(kube::label_of(live["Secret/one"], "helm.sh/chart") == "traps-2.0.0");
  for (const auto& [name, object] : before.items()) {
    CAPTURE(name);
    CHECK(at(live, name, "data") == at(object, "data"));
    CHECK(at(live, name, "spec") == at(object, "spec"));
  }
}

TEST_CASE_METHOD(PlayedRelease, "certificates are held when they must change, and are then renewed together") {
  REQUIRE(change(Json::object()).empty());
  const std::string first = secret("one-tls", "tls.crt");
  const Json edit = yaml(GENERATE("tls: {host: other.example.com}", "tls: {client: true}"));
  CHECK_THAT(change(edit),
             ContainsSubstring(R"(Secret/one-tls data["ca.crt"] and data["tls.crt"] and data["tls.key"])"));
  REQUIRE(change(edit, /*accepted=*/true).empty());
  const std::string second = secret("one-tls", "tls.crt");
  CHECK(second != first);
  CHECK(is_signed_by_ca("one-tls"));
  CHECK(is_signed_by_ca(true_at(edit, "tls", "client") ? "one-client" : "one-tls"));

  REQUIRE(change(edit).empty());
  CHECK(secret("one-tls", "tls.crt") == second);
  const std::string password = secret("one", "password");
  REQUIRE(change(edit, false, "certificateRotation: again").empty());
  CHECK(secret("one-tls", "tls.crt") != second);
  CHECK(is_signed_by_ca("one-tls"));
  CHECK(secret("one", "password") == password);
}

TEST_CASE_METHOD(PlayedRelease, "a second authority of the same name leaves the first alone") {
  const auto with_ca = [](const char* name) {
    return fmt::format(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, data: {{ca: {{{{ (genCA \"ca\" 1).Cert | b64enc }}}} "
        "}}}}",
        name);
  };
  chart = chart_with({{"templates/a.yaml", with_ca("a")}});
  REQUIRE(change(Json::object()).empty());
  const std::string first = secret("a", "ca");
  chart = chart_with({{"templates/renamed.yaml", with_ca("a")}, {"templates/b.yaml", with_ca("b")}});
  REQUIRE(change(Json::object()).empty());
  CHECK(secret("a", "ca") == first);
}

TEST_CASE_METHOD(PlayedRelease, "a password that is given, changed by hand or renamed is followed, copied or held") {
  const auto with = [](const std::string& database) {
    return yaml("{tls: {enabled: false}, database: {" + database + "}}");
  };
  REQUIRE(change(with("")).empty());
  CHECK(change(with("keyName: secret")) == "Secret/one password");

  live["Secret/one"]["data"]["password"] = base64_encode("by-hand");
  REQUIRE(change(with("")).empty());
  CHECK(secret("one", "url") == "postgres://app:by-hand@db:5432/app");

  const Json pods = pods_of("StatefulSet/one-db");
  REQUIRE(change(with("password: given-one")).empty());
  CHECK(secret("one", "url") == "postgres://app:given-one@db:5432/app");
  CHECK(pods_of("StatefulSet/one-db") != pods);
  REQUIRE(change(with("port: 1")).empty());
  CHECK(secret("one", "url") == "postgres://app:given-one@db:1/app");
}

TEST_CASE_METHOD(PlayedRelease, "a hash of a made-up value and of a real one is held when the real one changes") {
  chart = chart_with({{"templates/s.yaml", R"(
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData:
  token: {{ print .Values.realm (randAlphaNum 20) | sha1sum | quote }}
  inValues: {{ tpl .Values.text . | quote }}
)"},
                      {"values.yaml", "{realm: a, text: \"{{ randAlpha 8 }}\"}"}});
  REQUIRE(change(Json::object()).empty());
  const Json first = live;
  REQUIRE(change({{"unused", 1}}).empty());
  CHECK(live == first);
  CHECK(change({{"realm", "b"}}) == "Secret/s data.token");
}

Chart chart_of_secret(const std::string& data) {
  return chart_with(
      {{"templates/s.yaml",
        "{{ $p := randAlphaNum 16 }}\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n" + data}});
}

TEST_CASE_METHOD(PlayedRelease, "base64 of a user and a password follows the user, and has the password that is kept") {
  chart = chart_of_secret(R"(
  password: {{ $p | quote }}
  config: '{"host": "{{ .Values.user }}", "auth": "{{ printf "%s:%s" .Values.user $p | b64enc }}"}'
  reversed: {{ printf "%s@%s" $p .Values.user | b64enc | quote }})");
  REQUIRE(change({{"user", "first"}}).empty());
  const std::string password = secret("s", "password");
  for (const std::string user : {"a", "ab", "abc"}) {
    REQUIRE(change({{"user", user}}).empty());
    CHECK(secret("s", "password") == password);
    CHECK(text_at(must(parse_json(secret("s", "config"))), "auth") == base64_encode(join({user, password}, ":")));
    CHECK(secret("s", "reversed") == base64_encode(join({password, user}, "@")));
  }
}

TEST_CASE_METHOD(PlayedRelease, "a salted hash of a made-up password is renewed only together with that password") {
  chart = chart_of_secret("  password: {{ $p | quote }}\n  users: {{ htpasswd .Values.user $p | quote }}");
  REQUIRE(change({{"user", "a"}}).empty());
  const std::string password = secret("s", "password");
  CHECK(change({{"user", "b"}}) == "Secret/s data.password and data.users");
  REQUIRE(change({{"user", "b"}}, /*accepted=*/true).empty());
  CHECK(secret("s", "password") != password);
  const Json renewed = live;
  REQUIRE(change({{"user", "b"}}).empty());
  CHECK(live == renewed);
}

TEST_CASE_METHOD(PlayedRelease,
                 "in a file of passwords each stays with its user, and none is lost or passed on unasked") {
  const std::string between = GENERATE(" >", "\n      password: >");
  chart = chart_of_secret("  acl: |{{ range .Values.users }}\n    - {{ . }}" + between +
                          "{{ randAlphaNum 16 }}{{ end }}\n");
  const auto password_of = [&](const std::string& user) {
    const std::string text = secret("s", "acl");
    return text.substr(text.find('>', text.find("- " + user)), 17);
  };
  REQUIRE(change(yaml("users: [ann]")).empty());
  const std::string ann = password_of("ann");
  REQUIRE(change(yaml("users: [bob, ann]")).empty());
  const std::string bob = password_of("bob");
  REQUIRE(change(yaml("users: [ann, cyd, bob]")).empty());
  CHECK(Strings{password_of("ann"), password_of("bob")} == Strings{ann, bob});
  CHECK(change(yaml("users: [ann, cyd]")) == "Secret/s acl");
  CHECK(change(yaml("users: [ann, cyd, dee]")) == "Secret/s data.acl");
  REQUIRE(change(yaml("users: [ann, cyd, dee]"), /*accepted=*/true).empty());
  CHECK(password_of("ann") == ann);
  CHECK(password_of("dee") != bob);
}

TEST_CASE_METHOD(PlayedRelease,
                 "a made-up name lasts, is that of its release alone, and is the same wherever it is used") {
  chart = chart_with({{"templates/a.yaml", R"({{ $s := randAlphaNum 6 | lower }}
apiVersion: v1
kind: Secret
metadata: {name: cfg-{{ $s }}}
stringData: {self: cfg-{{ $s }}, bucket: data-{{ $s }}})"}});
  REQUIRE(change(Json::object()).empty());
  const Json first = live;
  const std::string name = kube::key_of(live.front()).name;
  CHECK(secret(name, "self") == name);
  CHECK(secret(name, "bucket") == "data-" + name.substr(4));
  REQUIRE(change({{"other", 1}}).empty());
  CHECK(live == first);
  release_name = "two";
  REQUIRE(change(Json::object()).empty());
  CHECK(kube::key_of(live.front()).name != name);
}

TEST_CASE_METHOD(PlayedRelease, "a takeover that would overwrite a value of a Secret is held") {
  chart = chart_of_secret("  token: changeme");
  live["Secret/s"] = yaml("{metadata: {annotations: {meta.helm.sh/release-name: one}}, data: {token: cmVhbA==}}");
  CHECK(change(Json::object()) == "Secret/s token");
  CHECK(change(Json::object(), /*accepted=*/true).empty());
}

TEST_CASE_METHOD(PlayedRelease, "in a file with a hook, only the hook is told of an upgrade") {
  chart = chart_of_secret(R"(
  password: {{ if .Release.IsInstall }}{{ $p }}{{ else }}{{ fail "it looks the old one up" }}{{ end }}
{{- if .Release.IsUpgrade }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {helm.sh/hook: post-upgrade}}}
{{- end }})");
  CHECK(ids_of(must(render("", {.releases = {{"c", "earlier"}}}))) == Strings{"c/Secret/s", "c/Job/j"});
}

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
