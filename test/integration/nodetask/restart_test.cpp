#include <csignal>

#include "base/hash.hpp"
#include "fixture.hpp"

namespace trimtab::nodetask {
namespace {

TEST_CASE_METHOD(Restarts,
                 "a task restarts the one pod of any workload, and completes when the workload has recovered") {
  const std::string kind = GENERATE("StatefulSet", "Deployment", "DaemonSet");
  workload(kind, "db", 2);
  const Strings before = run_pods(2);
  await(must(cluster().discovery().resolve("apps/v1", kind)), "db", [](const Json& found) {
    return integer_at(found, "status", "readyReplicas") + integer_at(found, "status", "numberReady") == 2;
  });
  const Json task = apply(task_manifest("t", "nodeRef: {name: db, kind: " + kind + "}", "podUID: " + before[1]));
  CHECK_THAT(await_failure(node_tasks, "t", "Recovering"), ContainsSubstring("1 of 2 pods Ready"));
  CHECK(text_at(status(), "phase") == "Running");
  CHECK(trimtab.writes().front().resource == "nodetasks/status");

  const Strings after = run_pods(2);
  await_ready(node_tasks, "t");
  CHECK((std::ranges::contains(after, before[0]) && !std::ranges::contains(after, before[1])));
  CHECK(text_at(status(), "phase") == "Complete");
  CHECK(text_at(status(), "task", "result").starts_with("pod " + removed().at(0) + " was removed"));
  CHECK(text_at(status(), "task", "id") == uuid_v5(kube::uid_of(task), "RestartPod"));
  CHECK(text_at(kube::find_condition(status(), "TargetReady"), "reason") == "PhaseMet");
  trimtab.expect_quiet([&] { trimtab.restart(); }, 300ms);
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a task waits while the old pod is terminating, and evicts it once") {
  workload("Deployment", "web", 1);
  const std::string uid = run_pods(1).front();
  const std::string name = kube::key_of(list(pods).front()).name;
  patch(pods, name, "metadata: {finalizers: [test.trimtab.dev/pin]}");
  apply(task_manifest("t", "nodeRef: {name: web, kind: Deployment}", "podUID: " + uid));
  run_pods(2);
  trimtab.await_idle();
  CHECK_THAT(await_failure(node_tasks, "t", "Restarting"), ContainsSubstring(name));
  patch(pods, name, "metadata: {finalizers: null}");
  await_ready(node_tasks, "t");
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a pod of another owner fails the task for good, even with the same labels") {
  workload("StatefulSet", "db", 1);
  workload("Deployment", "other", 1, GENERATE("db", "other"));
  const Strings uids = run_pods(2);
  for (int number = 0; number < 100; ++number) {  // so that it is on the second page of a list
    apply(fmt::format(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a{}}}, spec: {{containers: [{{name: c, image: i}}]}}}}",
        number));
  }
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: " + uids[1]));
  CHECK_THAT(await_failure(node_tasks, "t", "PodNotOwned"), ContainsSubstring("does not own"));
  CHECK((text_at(status(), "phase") == "Failed" && kube::condition_holds(status(), "Failed")));
  CHECK(events("t").size() == 1);
  trimtab.expect_quiet([&] { trimtab.restart(); }, 300ms);
  CHECK(removals() == 0);
}

TEST_CASE_METHOD(Restarts,
                 "a UID that matches no pod removes nothing, and the finished task goes after its time to live") {
  workload("StatefulSet", "db", 1);
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: nothing"));
  await_failure(node_tasks, "t", "Recovering");
  run_pods(1);
  CHECK_THAT(text_at(await_condition(node_tasks, "t", "Ready", "True"), "message"),
             ContainsSubstring("no pod was removed"));
  patch(node_tasks, "t", "spec: {ttlSecondsAfterFinished: 1}");
  await_gone(node_tasks, "t");
  CHECK(removals() == 0);
}

TEST_CASE_METHOD(Restarts, "a disruption budget holds a task, which says so, until it allows") {
  workload("StatefulSet", "db", 2);
  const Strings uids = run_pods(2);
  protect("db", 2);
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: " + uids[1]));
  CHECK_THAT(await_failure(node_tasks, "t", "DisruptionBudget"), ContainsSubstring("keep"));
  CHECK(removals() == 0);
  protect("db", 1);
  await_failure(node_tasks, "t", "Recovering");
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a budget that can never allow it times a task out, unless the task ignores it") {
  workload("StatefulSet", "db", 1);
  const std::string uid = run_pods(1).front();
  protect("db", 1);
  apply(task_manifest("polite", "nodeRef: {name: db}", "podUID: " + uid, "timeoutSeconds: 2"));
  CHECK_THAT(await_failure(node_tasks, "polite", "Timeout"), ContainsSubstring("not complete after 2s"));
  CHECK(removals() == 0);

  apply(task_manifest("t", "nodeRef: {name: db}", "ignoreDisruptionBudget: true, podUID: " + uid));
  await_failure(node_tasks, "t", "Recovering");
  CHECK(run_pods(1).front() != uid);
  await_ready(node_tasks, "t");
  CHECK(text_at(status("polite"), "phase") == "Failed");
}

TEST_CASE_METHOD(Restarts, "a task waits for its target to exist and to run, up to a limit") {
  apply(task_manifest("late", "nodeRef: {name: db}", "podUID: nothing"));
  apply(task_manifest("never", "nodeRef: {name: absent}, requirePhaseTimeout: 1s", "podUID: nothing"));
  await_condition(node_tasks, "late", "TargetReady", "False", "Resolving");
  CHECK(text_at(status("late"), "phase") == "Pending");
  await_condition(node_tasks, "never", "TargetReady", "False", "ResolveTimeout");
  CHECK_THAT(text_at(status("never"), "task", "err"), ContainsSubstring("does not exist"));

  workload("StatefulSet", "db", 1);
  await_condition(node_tasks, "late", "TargetReady", "True");
  const std::string pending = kube::uid_of(await(pods, "db-0"));
  apply(task_manifest("strict", "nodeRef: {name: db}", "podUID: " + pending));
  await_condition(node_tasks, "strict", "TargetReady", "False", "PhaseNotMet");
  CHECK(removals() == 0);
  apply(task_manifest("any", "nodeRef: {name: db}, requirePhase: Any", "podUID: " + pending));
  await_failure(node_tasks, "any", "Recovering");
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a crash after any write never restarts a second pod") {
  workload("StatefulSet", "db", 1);
  const std::string uid = run_pods(1).front();
  const int fatal_write = GENERATE(1, 2, 3, 4, 5);
  trimtab.proxy().inject([left = fatal_write, id = trimtab.process().id()](const Passing& request) mutable {
    return request.method != "GET" && --left == 0 ? std::optional(Fault{.after = [id] { kill(id, SIGKILL); }})
                                                  : std::nullopt;
  });
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: " + uid));
  REQUIRE(trimtab.process().wait(patience));
  trimtab.start();
  await_failure(node_tasks, "t", "Recovering");
  const Strings replacement = run_pods(1);
  await_ready(node_tasks, "t");
  CHECK(run_pods(1) == replacement);
  CHECK(removals() == 1);
}

TEST_CASE_METHOD(Restarts, "a task stored with restartedPodUID in its status still completes, from its spec") {
  REQUIRE(trimtab.stop() == 0);
  workload("StatefulSet", "db", 2);
  const Strings uids = run_pods(2);
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: " + uids[1]));
  // The CRD prunes the field on a write, so it is put back where the operator would meet it: in the list.
  Json stored = patch(node_tasks, "t", "status: {phase: Running}", "status");
  stored["status"]["task"]["restartedPodUID"] = uids[0];
  const Json page = {{"metadata", {{"resourceVersion", kube::version_of(stored)}}}, {"items", Json::array({stored})}};
  trimtab.proxy().inject("GET", "/nodetasks?", {.reply = HttpResponse{.body = to_text(page)}}, 1);
  trimtab.start();
  await_failure(node_tasks, "t", "Recovering");
  CHECK(run_pods(2).front() == uids[0]);
  await_ready(node_tasks, "t");
}

TEST_CASE_METHOD(Restarts, "a task takes no pod from a set that lacks one, unless it accepts the gap") {
  workload("StatefulSet", "db", 2);
  const Strings uids = run_pods(2);
  protect("db", 2);
  apply(task_manifest("t", "nodeRef: {name: db}, requirePhase: Healthy", "podUID: " + uids[1]));
  await_failure(node_tasks, "t", "DisruptionBudget");
  set_ready("db-0", false);
  patch(node_tasks, "t", "spec: {acceptGap: true}");
  await_saying("t", "Degraded", "pod db-0 is not, so pod db-1 stays for now: under OrderedReady");
  remove(node_tasks, "t");

  set_ready("db-0", true);
  apply(task_manifest("t", "nodeRef: {name: db}, requirePhase: Healthy", "podUID: " + uids[0], "acceptGap: true"));
  await_failure(node_tasks, "t", "DisruptionBudget");
  set_ready("db-1", false);
  await_saying("t", "PhaseNotMet", "pod db-1 is not");
  remove(node_tasks, "t");
  set_ready("db-0", false);
  set_ready("db-1", true);
  protect("db", 0);

  apply(task_manifest("t", "nodeRef: {name: db}, requirePhase: Healthy", "podUID: " + uids[1]));
  await_condition(node_tasks, "t", "TargetReady", "False", "PhaseNotMet");
  CHECK(removals() == 0);
  set_ready("db-0", true);
  run_until_complete("t");
  CHECK(removed() == Strings{"db-1"});

  const std::string first = run_pods(2).front();
  set_ready("db-1", false);
  apply(task_manifest("plain", "nodeRef: {name: db}", "podUID: " + first));
  await_saying("plain", "Degraded", "so pod db-0 stays for now");
  CHECK(removals() == 1);
  patch(node_tasks, "plain", "spec: {acceptGap: true}");
  EVENTUALLY(removed() == Strings{"db-1", "db-0"});
}

TEST_CASE("admission warns of a restart that must wait or names no pod, and refuses one that would fail") {
  const Restarts test(true, true);
  test.workload("StatefulSet", "db", 2);
  const Strings uids = test.run_pods(2);
  test.await(kube::builtin::stateful_sets, "db",
             [](const Json& set) { return integer_at(set, "status", "readyReplicas") == 2; });
  const auto warnings = [&](const std::string& manifest) {
    const Finished tried =
        test.cluster().kubectl({"-n", test.ns(), "create", "--dry-run=server", "-f", "-"}, "---\n" + manifest);
    output_of(tried);
    return tried.errors;
  };
  const std::string db = "nodeRef: {name: db}";
  CHECK(warnings(task_manifest("t", db, "podUID: " + uids[1])).empty());
  test.set_ready("db-0", false);
  CHECK_THAT(warnings(task_manifest("t", db, "podUID: " + uids[1])),
             ContainsSubstring("1 of 2 pods Ready") && ContainsSubstring("stays for now"));
  CHECK_THAT(warnings(task_manifest("t", db, "podUID: " + uids[1], "acceptGap: true")),
             ContainsSubstring("OrderedReady"));
  CHECK(warnings(task_manifest("t", db, "podUID: " + uids[0])).empty());
  test.set_ready("db-0", true);
  test.set_ready("db-1", false);
  CHECK(warnings(task_manifest("t", db, "podUID: " + uids[0], "acceptGap: true")).empty());
  CHECK_THAT(warnings(task_manifest("t", db, "podUID: 00000000-0000-0000-0000-000000000000")),
             ContainsSubstring("has no pod with this metadata.uid"));
  CHECK_THAT(warnings(rolling_manifest("t", "name: db", "rollingRestart: {last: {matchLabels: {role: leeder}}}")),
             ContainsSubstring("rollingRestart.last: matches no pod"));
  CHECK_THAT(error_of(test.try_apply(rolling_manifest(
                          "t", "name: db", "window: {schedule: '@daily', duration: 1h, timeZone: Mars/Olympus}")))
                 .message,
             ContainsSubstring("spec.window.timeZone"));

  test.workload("Deployment", "web", 3);
  test.run_pods(5);
  const std::string web = "name: web, kind: Deployment";
  CHECK_THAT(warnings(rolling_manifest("t", web, "rollingRestart: {maxUnavailable: 3}")),
             ContainsSubstring("allows only 2"));
  test.patch(kube::builtin::deployments, "web", "spec: {strategy: {rollingUpdate: {maxUnavailable: 25%}}}");
  test.await(kube::builtin::deployments, "web",
             [](const Json& found) { return integer_at(found, "status", "observedGeneration") == 2; });
  CHECK_THAT(error_of(test.try_apply(rolling_manifest("t", web))).message,
             ContainsSubstring("kubectl rollout restart"));
}

TEST_CASE_METHOD(Restarts,
                 "a task fails when its workload is deleted, but waits for one that a restore has yet to bring") {
  const bool is_restored = GENERATE(false, true);
  workload("StatefulSet", "db", 2);
  run_pods(2);
  apply(rolling_manifest("t", "name: db"));
  await_failure(node_tasks, "t", "Recovering");
  EVENTUALLY(format_time(wall_clock()) > text_at(status(), "startedAt"));
  if (is_restored) restore("t");
  remove(kube::builtin::stateful_sets, "db");
  await_failure(node_tasks, "t", is_restored ? "Resolving" : "TargetGone");
  if (!is_restored) return;
  workload("StatefulSet", "db", 2);
  run_until_complete("t");
}

TEST_CASE_METHOD(Restarts, "a failed task that is restored without its status stays failed, and removes nothing") {
  workload("StatefulSet", "db", 1);
  const std::string uid = run_pods(1).front();
  protect("db", 1);
  apply(task_manifest("t", "nodeRef: {name: db}", "podUID: " + uid, "timeoutSeconds: 1"));
  const std::string why = await_failure(node_tasks, "t", "Timeout");
  protect("db", 0);
  restore("t");
  CHECK(await_failure(node_tasks, "t", "Timeout") == why);
  CHECK(text_at(status(), "phase") == "Failed");

  patch(node_tasks, "t", "metadata: {annotations: {trimtab.dev/record: '{'}}");
  await(node_tasks, "t", [](const Json& task) { return kube::annotation_of(task, "trimtab.dev/record") != "{"; });
  REQUIRE(trimtab.stop() == 0);
  patch(node_tasks, "t", "metadata: {annotations: {trimtab.dev/record: '{'}}");
  patch(node_tasks, "t", "status: null", "status");
  trimtab.start();
  await_failure(node_tasks, "t", "RecordLost");
  CHECK(removals() == 0);
}

TEST_CASE_METHOD(Sandbox, "the CRD alone refuses a task without its payload, and any change to what it does") {
  const auto refusal = [&](const std::string& manifest) { return error_of(try_apply(manifest)).message; };
  CHECK_THAT(refusal("{apiVersion: ops.trimtab.dev/v1alpha1, kind: NodeTask, metadata: {name: t}, spec: {kind: "
                     "RestartPod, target: {nodeRef: {name: a}}}}"),
             ContainsSubstring("exactly one payload"));
  CHECK_THAT(refusal(task_manifest("t", "nodeRef: {name: a}", "podUID: ''")), ContainsSubstring("podUID"));
  CHECK_THAT(refusal(task_manifest("t", "nodeRef: {name: a}, requirePhaseTimeout: soon", "podUID: u")),
             ContainsSubstring("requirePhaseTimeout"));
  apply(task_manifest("t", "nodeRef: {name: a}", "podUID: u"));
  CHECK_THAT(refusal(task_manifest("t", "nodeRef: {name: b}", "podUID: u")),
             ContainsSubstring("spec.target is immutable"));
  CHECK_THAT(refusal(task_manifest("t", "nodeRef: {name: a}", "podUID: v")), ContainsSubstring("podUID is immutable"));
  CHECK_THAT(refusal(task_manifest("t", "nodeRef: {name: a}", "podUID: u, ignoreDisruptionBudget: true")),
             ContainsSubstring("ignoreDisruptionBudget is immutable"));

  CHECK_THAT(refusal(task_manifest("r", "nodeRef: {name: a}", "podUID: u", "rollingRestart: {}")),
             ContainsSubstring("only kind RollingRestart"));
  for (const char* limit : {"0", "'0%'", "'101%'", "many"}) {
    CHECK_THAT(refusal(rolling_manifest("r", "name: a", fmt::format("rollingRestart: {{maxUnavailable: {}}}", limit))),
               ContainsSubstring("maxUnavailable"));
  }
  apply(rolling_manifest("r", "name: a"));
  apply(rolling_manifest("r", "name: a", "rollingRestart: {maxUnavailable: 10%}"));
  CHECK_THAT(refusal(rolling_manifest("r", "name: a", "rollingRestart: {selector: {matchLabels: {a: b}}}")),
             ContainsSubstring("selector is immutable"));
}

}  // namespace
}  // namespace trimtab::nodetask
