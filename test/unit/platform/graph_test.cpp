#include <random>

#include "base/hash.hpp"
#include "families/platform/plan/secret_filling.hpp"
#include "families/platform/render/rendering.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

Result<Graph> output_with(const std::string& nodes, const std::string& beside = "") {
  return decode_output(yaml(fmt::format("{{nodes: [{}], {}}}", nodes, beside)), "home");
}

std::string node_of_kind(const std::string& id, const std::string& kind, const std::string& more = "") {
  return fmt::format("{{id: {0}, object: {{apiVersion: v1, kind: {1}, metadata: {{name: {0}}}}}, {2}}}", id, kind,
                     more);
}

Node secret_with(const std::string& values) {
  return must(output_with(node_of_kind("s", "Secret", "secretValues: {" + values + "}"))).nodes.front();
}

TEST_CASE("a key that looks like a slip is a mistake that names the nearest key") {
  const auto mistake = [](const std::string& in_node, const std::string& in_output = "") {
    return error_of(output_with(node_of_kind("a", "ConfigMap", in_node), in_output)).message;
  };
  CHECK_THAT(mistake("", "violation: []"), ContainsSubstring("did you mean violations?"));
  for (const auto& [written, remedy] : TextMap{{"deletionPolicy: Orphan", "belongs under applyPolicy"},
                                               {"mode: Create", "belongs under applyPolicy"},
                                               {"depends_on: []", "dependsOn?"},
                                               {"dependOn: []", "dependsOn?"},
                                               {"ReadyWhen: []", "readyWhen?"},
                                               {"violations: []", "belongs in the output"},
                                               {"applyPolicy: {deletePolicy: Orphan}", "deletionPolicy?"},
                                               {"applyPolicy: {dependsOn: []}", "belongs in a node"},
                                               {"applyPolicy: {mdoe: Create}", "mode?"},
                                               {"readyWhen: [{type: Exists, conditionStatis: x}]", "conditionStatus?"}})
    CHECK_THAT(mistake(written), ContainsSubstring(remedy));
}

TEST_CASE("any other unknown key is only a warning") {
  const Graph graph = must(output_with(
      node_of_kind("a", "ConfigMap", "description: x, name: x, type: x, ids: [], applyPolicy: {retries: 1}"),
      "notes: x, version: x"));
  CHECK(graph.violations.size() == 7);
  must(require_compliance(graph.violations));
}

TEST_CASE("waiting for a Secret's data says to use from") {
  CHECK_THAT(
      error_of(output_with(node_of_kind("db", "Secret") + ", {id: b, waitingFor: observed.db.data.password}")).message,
      ContainsSubstring(R"({from: {node: "db")"));
}

TEST_CASE("a bad use of secretValues, selector or replacePolicy is refused with the field and the remedy") {
  const auto refusal = [](const std::string& kind, const std::string& more) {
    return error_of(output_with(node_of_kind("a", kind, more) + ", " + node_of_kind("plain", "ConfigMap"))).message;
  };
  CHECK_THAT(refusal("ConfigMap", "secretValues: {k: x}"), ContainsSubstring("only for a Secret"));
  for (const auto& [written, remedy] :
       TextMap{{"secretValues: {k: {generate: {length: 0}}}", "k.generate.length"},
               {"secretValues: {k: {generate: {lenght: 8}}}", "length and rotation"},
               {"secretValues: {k: 5}", "must be a string"},
               {"secretValues: {'a b': x}", "not a key of a Secret"},
               {"secretValues: {k: {from: {node: plain, key: k}}}", "must be one Secret"},
               {"secretValues: {k: {from: {node: nowhere, key: k}}}", "no node"},
               {"secretValues: {k: {from: {node: a, key: j}}}", "second Secret"},
               {"selector: {matchLabels: {a: b}}", "needs applyPolicy.mode Observe"},
               {"selector: {a: b}, applyPolicy: {mode: Observe}", "belongs under matchLabels"},
               {"applyPolicy: {mode: Create, replacePolicy: IfImmutable}", "needs mode Apply"}})
    CHECK_THAT(refusal("Secret", written), ContainsSubstring(remedy));
}

TEST_CASE("generated parts survive any change of the text around them") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  Json live;
  Strings generated;
  for (int round = 0; round < 30; ++round) {
    const auto text = [&] { return to_text(std::string(random() % 6, "a=:"[random() % 3])); };
    const Node node = secret_with(
        fmt::format("k: [{}, {{generate: {{length: {}}}}}, {}, {{generate: {{}}}}]", text(), 8 + round, text()));
    const FilledSecret filled = must(fill_secret(node, live, {}, false));
    CHECK(filled.has_new_values == (round == 0));
    if (round == 0) generated = {filled.values.at(0), filled.values.at(1)};
    live = filled.object;
    CHECK_THAT(kube::secret_value(live, "k").value_or(""),
               ContainsSubstring(generated[0]) && ContainsSubstring(generated[1]));
  }
}

TEST_CASE("a password that was there before is kept, and one that was lost is not made again") {
  const Node node = secret_with("password: {generate: {}}");
  Json live = must(fill_secret(node, {{"data", {{"password", base64_encode("from-helm")}}}}, {}, false)).object;
  CHECK(kube::secret_value(live, "password") == "from-helm");
  live.erase("data");
  CHECK(error_of(fill_secret(node, live, {}, false)).reason == "GeneratedValueLost");
  CHECK(must(fill_secret(secret_with("password: {generate: {rotation: b}}"), live, {}, false)).has_new_values);
}

TEST_CASE("a refusal that quotes a value is not shown") {
  const Error refusal{.reason = "Forbidden", .message = "policy: hunter22 is weak", .http_status = 403};
  CHECK_THAT(redacted(refusal, {"hunter22"}).message, !ContainsSubstring("hunter22"));
  CHECK(redacted(refusal, {"another"}).message == refusal.message);
}

TEST_CASE("a module sees an instance's labels, annotations and UID, without trimtab's marks") {
  CHECK(instance_input(yaml(R"(
metadata:
  uid: u
  labels: {team: a, trimtab.dev/owner-uid: x, pequod.io/paused: ''}
  annotations: {trimtab.dev/served: x, kubectl.kubernetes.io/last-applied-configuration: x})")) ==
        yaml("{uid: u, labels: {team: a}, annotations: {}}"));
}

}  // namespace
}  // namespace trimtab::platform
