#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// A module of one node, whose object is named after the instance. `more` goes into the node.
std::string module_of_one(const std::string& kind, const std::string& content, const std::string& more = "") {
  return fmt::format(R"(#Input: {{}}
#Render: {{input: _, output: nodes: [{{id: "a", object: {{apiVersion: "v1", kind: "{}", metadata: name: input.metadata.name, {}}}, {}}}]}})",
                     kind, content, more);
}

Finished diff_of_files(const Platform& platform, const std::string& documents, const Strings& flags = {}) {
  Strings arguments{
      built("trimtab"), "diff", "-n", platform.ns(), "-f", "-", "--kubeconfig", platform.cluster().kubeconfig()};
  arguments.append_range(flags);
  return run(arguments, documents);
}

TEST_CASE_METHOD(Platform,
                 "diff --server finds a bad field, an immutable one and a missing right, and stores nothing") {
  const std::string fixed = R"(immutable: true, data: a: "1")";
  define(module_of_one("ConfigMap", fixed));
  instance("a", "");
  await_ready(apps, "a");
  const Json before = get(config_maps, "a");
  const auto judged = [&](const std::string& module) {
    const Finished finished = diff(module, {"--server"});
    INFO(finished.errors);
    CHECK(finished.exit_code == (finished.output.contains("would be refused") ? 2 : 1));
    return finished.output;
  };
  CHECK(output_of(diff(module_of_one("ConfigMap", fixed), {"--server"})) == "1 of 1 instances unchanged\n");
  CHECK_THAT(judged(module_of_one("ConfigMap", fixed + R"(, metadata: labels: a: "b")")),
             !ContainsSubstring("refused"));
  CHECK_THAT(judged(module_of_one("ConfigMap", fixed + ", dta: {}")),
             ContainsSubstring("would be refused") && ContainsSubstring(".dta"));
  CHECK_THAT(judged(module_of_one("Service", "spec: ports: [{port: 70000}]")),
             ContainsSubstring("between 1 and 65535"));

  const std::string changed = R"(immutable: true, data: a: "2")";
  CHECK_THAT(diff(module_of_one("ConfigMap", changed)).output, !ContainsSubstring("refused"));
  CHECK_THAT(judged(module_of_one("ConfigMap", changed)),
             ContainsSubstring("is immutable") && ContainsSubstring("IfImmutable"));
  CHECK_THAT(
      judged(module_of_one("ConfigMap", changed,
                           R"(applyPolicy: {replacePolicy: "IfImmutable", deletionPolicy: "Confirm"})")),
      ContainsSubstring("replace ConfigMap <name> (node a), once you accept it") && !ContainsSubstring("refused"));

  CHECK_THAT(judged(module_of_one("ServiceAccount", "")),
             ContainsSubstring("forbidden") && ContainsSubstring("-system:trimtab"));
  user("deployer", "[{apiGroups: [''], resources: [services], verbs: ['*']}]");
  const std::string as_deployer = transform_text("serviceAccountName: deployer, " +
                                                 inline_source(module_of_one("Service", "spec: ports: [{port: 80}]")));
  CHECK_THAT(diff_of_files(*this, as_deployer, {"--server"}).output,
             ContainsSubstring("cannot delete") && ContainsSubstring("deployer"));

  CHECK(get(config_maps, "a") == before);
  CHECK(get(services, "a").is_null());
}

TEST_CASE_METHOD(Platform, "diff says which prune waits to be accepted, and hides what secretValues holds") {
  define(module_of_one("ConfigMap", "", R"(applyPolicy: deletionPolicy: "Confirm")"));
  instance("a", "");
  await_ready(apps, "a");
  const std::string next =
      module_of_one("Secret", "", R"(secretValues: {a: "plain-word", b: ["joined-word", {generate: length: 12}]})");
  for (const Strings& flags : {Strings{}, {"-o", "json"}, {"--server"}})
    CHECK_THAT(diff(next, flags).output, ContainsSubstring("12") && !ContainsSubstring("-word"));
  CHECK_THAT(diff(next).output, ContainsSubstring("prune ConfigMap <name> (node a), once you accept it"));
}

TEST_CASE_METHOD(Platform, "diff previews the move from Helm of an instance that does not exist yet") {
  apply(R"({apiVersion: v1, kind: ConfigMap, data: {says: old, other: x},
            metadata: {name: a, annotations: {meta.helm.sh/release-name: shop}}})");
  const std::string files =
      transform_text("adoptFrom: Helm, " + inline_source(module_saying("new"))) +
      fmt::format("\n---\n{{apiVersion: {}, kind: App, metadata: {{name: a}}}}", apps.api_version());
  CHECK_THAT(diff_of_files(*this, files).output,
             ContainsSubstring("would be refused") && ContainsSubstring("kubectl annotate"));
  patch(config_maps, "a",
        fmt::format("metadata: {{annotations: {{trimtab.dev/adopted-by: 'App.{}/{}/a'}}}}", apps.group, ns()));
  CHECK(diff_of_files(*this, files).output == fmt::format(R"(1 instance: this change ({}/a)
  adopt ConfigMap <name> (node a)
    - data.says: "old"
    + data.says: "new"

0 of 1 instances unchanged
)",
                                                          ns()));
}

TEST_CASE_METHOD(Platform, "diff shows that a renamed field keeps its value") {
  const auto module = [](const std::string& field, const std::string& attribute) {
    return module_saying(fmt::format("\\(input.spec.{})", field)) +
           fmt::format("#Input: {}: string {}\n", field, attribute);
  };
  define(module("word", ""));
  instance("a", "word: kept");
  await_ready(apps, "a");
  CHECK_THAT(output_of(diff(module("text", "@formerly(word)"))),
             ContainsSubstring("spec.word is renamed to spec.text"));
  CHECK_THAT(diff(module("text", "")).output, ContainsSubstring("would stop rendering"));
}

TEST_CASE_METHOD(Platform, "diff warns of a changed default, which no stored instance shows") {
  const auto module = [](const std::string& input) {
    return "#Input: " + input + "\n#Render: {input: _, output: nodes: []}";
  };
  const std::string first = module(R"({metal: *"iron" | string, ports: [...{number: *80 | int}], size: *1 | int})");
  define(first);
  CHECK(!diff(first).output.contains("default"));
  const Finished changed = diff(module(R"({metal: *"tin" | string, ports: [...{number?: int}], size: *1 | int})"));
  CHECK_THAT(changed.output, ContainsSubstring(R"(spec.metal changes from "iron" to "tin")"));
  CHECK_THAT(changed.output, ContainsSubstring("spec.ports[*].number changes from 80 to none"));
  CHECK(!changed.output.contains("spec.size"));
}

TEST_CASE_METHOD(Platform, "diff compares an instance of scope Cluster that uses its labels and a selector") {
  const auto transform = [&](const std::string& word) {
    return transform_text("scope: Cluster, " + usual_resources + ", " +
                          inline_source(fmt::format(R"cue(#Input: {{}}
#Render: {{input: _, instance: labels: [string]: string, observed: [string]: _, output: nodes: [
  {{id: "peers", applyPolicy: mode: "Observe", selector: matchLabels: team: instance.labels.team
    object: {{apiVersion: "v1", kind: "ConfigMap", metadata: namespace: "{0}"}}}},
  {{id: "first", dependsOn: ["peers"], object: {{apiVersion: "v1", kind: "ConfigMap", metadata: {{name: "first", namespace: "{0}"}},
    data: says: "{1} \(observed.peers.items[0].metadata.name)"}}}}]}})cue",
                                                    ns(), word)));
  };
  apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: peer, labels: {team: blue}}}");
  grant(transform("old"));
  apply(transform("old"));
  await_ready(transforms, "app");
  apply(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: wide, labels: {{team: blue}}}}}}",
                    apps.api_version()));
  await(config_maps, "first");
  CHECK(output_of(diff_of_files(*this, transform("old"))) == "1 of 1 instances unchanged\n");
  CHECK_THAT(diff_of_files(*this, transform("new"), {"--server"}).output,
             ContainsSubstring(R"(+ data.says: "new peer")") && !ContainsSubstring("refused"));
  CHECK_THAT(diff_of_files(*this, transform("new"), {"--instances-in", ns()}).errors,
             ContainsSubstring("leave it out"));
}

}  // namespace
}  // namespace trimtab::platform
