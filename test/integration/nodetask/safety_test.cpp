#include "fixture.hpp"

namespace trimtab::nodetask {
namespace {

using kube::builtin::deployments;

TEST_CASE_METHOD(Restarts, "a StatefulSet whose pods all fail loses one, the only one that it would make again") {
  workload("StatefulSet", "db", 3);
  run_pods(3);
  for (const char* pod : {"db-0", "db-1", "db-2"}) set_ready(pod, false);
  apply(rolling_manifest("t", "name: db", "rollingRestart: {maxUnavailable: 2}"));
  EVENTUALLY(text_at(get(pods, "db-0"), "status", "phase") == "Pending");
  await_saying("t", "Recovering", "0 of 3 pods restarted");
  trimtab.expect_quiet([] {}, 300ms);
  CHECK((removed() == Strings{"db-0"} && list(pods).size() == 3));
  run_until_complete("t");
  CHECK(removed() == Strings{"db-0", "db-1", "db-2"});
}

TEST_CASE_METHOD(Restarts, "a Deployment that allows no gap is refused, unless the task accepts it") {
  workload("Deployment", "web", 1);
  patch(deployments, "web", "spec: {strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}}");
  const std::string uid = run_pods(1).front();
  await(deployments, "web", [](const Json& found) { return integer_at(found, "status", "observedGeneration") == 2; });
  CHECK_THAT(restart({"deploy/web"}).errors, ContainsSubstring("kubectl rollout restart deployment/web"));
  CHECK(list(node_tasks).empty());
  apply(rolling_manifest("all", "name: web, kind: Deployment"));
  apply(task_manifest("one", "nodeRef: {name: web, kind: Deployment}", "podUID: " + uid));
  for (const char* name : {"all", "one"}) await_condition(node_tasks, name, "Failed", "True", "GapNotAccepted");
  CHECK(removals() == 0);
  apply(rolling_manifest("t", "name: web, kind: Deployment", "acceptGap: true"));
  run_until_complete("t");
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a dead node is named, and the pods of a DaemonSet's other nodes are restarted") {
  workload("DaemonSet", "agent", 3);
  run_pods(3);
  // No kubelet ends a pod that is bound to a node.
  const Json lost = list(pods).front();
  const Json& terms = at(lost, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution");
  const std::string its_node = text_of(terms["nodeSelectorTerms"][0]["matchFields"][0]["values"][0]);
  Json binding = kube::new_object({"", "v1", "Binding"}, kube::key_of(lost));
  binding["target"] = {{"kind", "Node"}, {"name", its_node}};
  must(client().post({pods, kube::key_of(lost), "binding"}, binding));
  set_ready(kube::key_of(lost).name, false);

  const Process kubelet = kubelet_stand_in();
  apply(rolling_manifest("t", "name: agent, kind: DaemonSet"));
  await_saying("t", "Recovering", "2 of 3 pods restarted");
  await_saying("t", "Recovering",
               fmt::format("a dead node or a finalizer: pod {} on node {}", kube::key_of(lost).name, its_node));
  CHECK(removals() == 3);
  output_of(cluster().kubectl({"delete", "pod", "-n", ns(), kube::key_of(lost).name, "--force"}));
  await_saying("t", "Complete", "3 of 3 pods restarted");
}

TEST_CASE_METHOD(Restarts, "a template that has changed stops a restart, with the difference, until that is accepted") {
  const std::string kind = GENERATE("StatefulSet", "DaemonSet");
  const kube::Resource resource = must(cluster().discovery().resolve("apps/v1", kind));
  workload(kind, "db", 2);
  patch(resource, "db", "spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}");
  run_pods(2);
  const auto change_template = [&](const std::string& change) {
    const std::int64_t generation = kube::generation_of(patch(resource, "db", "spec: {template: " + change + "}"));
    await(resource, "db",
          [&](const Json& found) { return integer_at(found, "status", "observedGeneration") == generation; });
  };
  change_template("{metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}");
  apply(rolling_manifest("t", "name: db, kind: " + kind));
  await_failure(node_tasks, "t", "Recovering");

  change_template("{spec: {containers: [{name: c, image: 'postgres:17'}]}}");
  CHECK_THAT(await_failure(node_tasks, "t", "TemplateChanged"), ContainsSubstring("c.image from i to postgres:17"));
  apply(rolling_manifest("second", "name: db, kind: " + kind));
  await_condition(node_tasks, "second", "Failed", "True", "TemplateChanged");
  CHECK_THAT(restart({"pod", kube::key_of(list(pods).front()).name}).errors,
             ContainsSubstring("--accept-template-change"));
  CHECK_THAT(restart({kind, "db"}).errors, ContainsSubstring("the task has stopped"));
  CHECK(removals() == 1);
  CHECK_THAT(output_of(restart({kind, "db", "--accept-template-change", "--no-wait"})),
             ContainsSubstring("nodetask/t is under way already; it goes on with these options"));
  run_until_complete("t");
  CHECK(removals() == 2);
}

TEST_CASE_METHOD(Restarts, "trimtab restart follows the task that is under way, which can be suspended and cancelled") {
  workload("StatefulSet", "db", 3);
  run_pods(3);
  output_of(restart({"pod/db-0", "--no-wait"}));
  EVENTUALLY(text_at(get(pods, "db-0"), "status", "phase") == "Pending");
  CHECK_THAT(output_of(restart({"pod/db-0", "--no-wait"})), ContainsSubstring("no second restart"));
  REQUIRE(list(node_tasks).size() == 1);
  const std::string single = kube::key_of(list(node_tasks).front()).name;
  run_until_complete(single);
  remove(node_tasks, single);

  output_of(restart({"sts/db", "--no-wait"}));
  const std::string name = kube::key_of(list(node_tasks).front()).name;
  await_failure(node_tasks, name, "Recovering");
  patch(node_tasks, name, "spec: {suspend: true, timeoutSeconds: 1}");
  await_failure(node_tasks, name, "Suspended");
  run_pods(3);
  await_saying(name, "Suspended", "1 of 3 pods restarted");
  trimtab.expect_quiet([] {}, 2s);
  CHECK(!kube::condition_holds(status(name), "Reconciling"));
  patch(node_tasks, name, "spec: {suspend: null, timeoutSeconds: 0}");
  await_saying(name, "Recovering", "1 of 3 pods restarted");

  const TemporaryFolder folder = must(TemporaryFolder::make());
  const std::string script = R"("$@" >"$0" 2>&1 &
until grep -q '1 of 3' "$0"; do sleep 0.1; done
kubectl --kubeconfig "$4" -n "$6" delete nodetasks --all
wait $!)";
  Strings command{"bash", "-c", script, folder.path() / "said"};
  command.append_range(restart_command({"sts/db"}));
  CHECK(run(command).exit_code == 1);
  CHECK_THAT(must(read_file(folder.path() / "said")), ContainsSubstring(name + " is under way already") &&
                                                          ContainsSubstring("deleted, with 1 of 3 pods restarted"));
  CHECK(removed() == Strings{"db-0", "db-2", "db-1"});
  CHECK(std::ranges::contains(events(name), "Removed pod db-1, with 1 of 3 pods restarted",
                              [](const Json& event) { return text_at(event, "message"); }));
}

TEST_CASE_METHOD(Restarts,
                 "trimtab restart gives its options to the task under way, or names the one that waits for a window") {
  workload("StatefulSet", "db", 2);
  run_pods(2);
  output_of(restart({"sts/db", "--no-wait", "--pause=1h", "--timeout=1h"}));
  output_of(
      restart({"sts/db", "--no-wait", "--pause=0s", "--timeout=0s", "--window=0 2 * * sat", "--window-duration=1h"}));
  REQUIRE(list(node_tasks).size() == 1);
  const Json task = list(node_tasks).front();
  CHECK(text_at(task, "spec", "window", "schedule") == "0 2 * * sat");
  CHECK(integer_at(task, "spec", "timeoutSeconds") + integer_at(task, "spec", "rollingRestart", "pauseSeconds") == 0);
  CHECK_THAT(restart({"sts/db", "--no-wait"}).errors, ContainsSubstring(kube::key_of(task).name));
  CHECK(list(node_tasks).size() == 2);
}

TEST_CASE_METHOD(Restarts, "the time to live spares a task that a tool or a graph would make again") {
  workload("StatefulSet", "db", 0);
  const TextMap marks{{"flux", "kustomize.toolkit.fluxcd.io/name"}, {"graph", runtime::owner_uid_label}};
  for (const auto& [name, label] : marks) {
    Json task = yaml(rolling_manifest(name, "name: db", "ttlSecondsAfterFinished: 0"));
    task["metadata"]["labels"][label] = "any";
    apply(to_text(task));
    await_saying(name, "Complete", "stays past its time to live");
  }
  trimtab.expect_quiet([&] { trimtab.restart(); }, 300ms);
  CHECK(list(node_tasks).size() == 2);
  patch(node_tasks, "flux", "metadata: {labels: null}");
  await_gone(node_tasks, "flux");
}

}  // namespace
}  // namespace trimtab::nodetask
