#include "graph_fixture.hpp"

namespace trimtab::platform {
namespace {

std::string stateful_node(const std::string& image) {
  return fmt::format(R"({{id: db, readyWhen: [{{type: Healthy}}], object: {{
    apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: db}}, spec: {{replicas: 2, serviceName: db,
      selector: {{matchLabels: {{app: db}}}},
      template: {{metadata: {{labels: {{app: db}}}}, spec: {{containers: [{{name: db, image: "{}"}}]}}}}}}}}}})",
                     image);
}

TEST_CASE_METHOD(GraphPlatform,
                 "a half-rolled StatefulSet is not Healthy, and its state names who holds its replicas") {
  serve();
  std::optional<Process> kubelet(kubelet_stand_in());
  want({stateful_node("db:1")});
  await_ready(apps, "one");
  kubelet.reset();
  want({stateful_node("db:2"), config_node("after", "dependsOn: [db]")});
  await_saying("1 of 2 replicas are updated");
  CHECK(get(config_maps, "after").is_null());
  CHECK(!node_state("db").contains("replicasHeldBy"));

  apply(autoscaler_for("StatefulSet", "db"));
  EVENTUALLY(text_at(node_state("db"), "replicasHeldBy") == "scaler");
  must(client()
           .with({.field_manager = "autoscaler"})
           .patch(ref(stateful_sets, "db").sub("scale"), yaml("spec: {replicas: 1}")));
  kubelet.emplace(kubelet_stand_in());
  await_ready(apps, "one");
  CHECK(integer_at(get(stateful_sets, "db"), "spec", "replicas") == 1);
}

TEST_CASE_METHOD(GraphPlatform, "a failed Job fails its instance and the one around it, which also waits for it") {
  serve();
  const std::string after = config_node("after", "dependsOn: [inner]");
  want({nested_node("inner", {job_node("migrate:1", "readyWhen: [{type: Healthy}]")}), after});
  await_saying("the Job is suspended");
  CHECK(text_at(get(apps, "one"), "status", "phase") == "Executing");
  CHECK(!get(config_maps, "after").is_null());

  want({nested_node("inner", {job_node("migrate:1", "", "suspend: false, activeDeadlineSeconds: 1")}), after});
  for (const char* name : {"inner", "one"}) {
    await_saying("DeadlineExceeded", name);
    await_condition(apps, name, "Stalled", "True", "NodeFailed");
    CHECK(text_at(get(apps, name), "status", "phase") == "Failed");
  }
}

TEST_CASE_METHOD(GraphPlatform, "an Expression holds only for the object that it has judged, which is made meanwhile") {
  serve(R"cue(
#Input: {step: string}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "job", readyWhen: [{type: "Expression", holds: observed.job.metadata.annotations.state == "ACTIVE"}]
   applyPolicy: replacePolicy: "IfImmutable"
   object: {apiVersion: "batch/v1", kind: "Job", metadata: name: "job", spec: {suspend: true, template: spec: {
     restartPolicy: "Never", containers: [{name: "main", image: input.spec.step}]}}}},
  {id: "after", dependsOn: ["job"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "after"
   data: step: input.spec.step}},
]})cue");
  for (const std::string step : {"first", "second"}) {
    instance("one", "step: " + step);
    await_saying("expression does not hold");
    CHECK(text_at(get(config_maps, "after"), "data", "step") != step);
    patch(jobs, "job", "metadata: {annotations: {state: ACTIVE}}");
    await_ready(apps, "one");
    CHECK(text_at(get(config_maps, "after"), "data", "step") == step);
  }
}

TEST_CASE_METHOD(GraphPlatform, "a module sees what a selector matches, and is warned of a missing dependsOn") {
  serve(R"cue(import "strings"
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "peers", applyPolicy: mode: "Observe", selector: matchLabels: role: "peer"
   object: {apiVersion: "v1", kind: "ConfigMap"}},
  {id: "base", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "base"}},
  {id: "list", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "list", data: {
    base: observed.base.metadata.uid
    peers: strings.Join([for peer in observed.peers.items {peer.metadata.name}], ",")}}},
]})cue");
  instance("one", "");
  await_ready(apps, "one");
  CHECK(at(get(config_maps, "list"), "data", "peers") == Json(""));
  const std::string other = add_namespace("other");
  for (const std::string& metadata : Strings{"name: b", "name: a", "name: far, namespace: " + other})
    apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{{}, labels: {{role: peer}}}}}}", metadata));
  EVENTUALLY(text_at(get(config_maps, "list"), "data", "peers") == "a,b");
  patch(config_maps, "a", "metadata: {labels: {role: gone}}");
  EVENTUALLY(text_at(get(config_maps, "list"), "data", "peers") == "b");
  await_ready(apps, "one");
  trimtab.expect_quiet([&] { trimtab.restart(); });

  const Json warnings = at(get(apps, "one"), "status", "violations");
  REQUIRE(warnings.size() == 1);
  CHECK(text_at(warnings[0], "path") == "output.nodes[list].dependsOn");
  CHECK_THAT(text_at(warnings[0], "message"), ContainsSubstring("\"base\""));
}

TEST_CASE_METHOD(AdmittingPlatform, "a graph past its size is refused, and one of 500 nodes misses no drift") {
  const std::string ballast = "annotations: {a: " + std::string(200'000, 'x') + "}";
  Strings nodes;
  for (int index = 0; index < 6; ++index) nodes.push_back(config_node(fmt::format("n{}", index), "", ballast));
  CHECK_THAT(error_of(try_apply(graph_text("big", fmt::format("nodes: [{}]", join(nodes, ", "))))).message,
             ContainsSubstring("at most 1024"));

  nodes.clear();
  for (int index = 0; index < 500; ++index)
    nodes.push_back(config_node(fmt::format("n{}", index), "", "labels: {app: wide}"));
  apply(graph_text("wide", fmt::format("nodes: [{}], adopt: {{mode: LabelSelector, labelSelector: {{matchLabels: "
                                       "{{app: wide}}}}}}",
                                       join(nodes, ", "))));
  // While the first pass is still making the others, whose events then bury this one's.
  await(config_maps, "n0");
  patch(config_maps, "n0", "data: {key: edited}");
  await_ready(graphs, "wide");
  EVENTUALLY(text_at(get(config_maps, "n0"), "data", "key") == "rendered");
}

}  // namespace
}  // namespace trimtab::platform
