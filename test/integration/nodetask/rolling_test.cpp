#include <csignal>

#include "fixture.hpp"

namespace trimtab::nodetask {
namespace {

TEST_CASE_METHOD(Restarts, "a rolling restart takes each pod once: the unready, then by ordinal, then the leader") {
  workload("StatefulSet", "db", 11);
  run_pods(11);
  patch(pods, "db-9", "metadata: {labels: {role: leader}}");
  set_ready("db-2", false);
  apply(rolling_manifest("t", "name: db", "rollingRestart: {last: {matchLabels: {role: leader}}}"));
  await_saying("t", "Recovering", "0 of 11 pods restarted");
  CHECK(text_at(status(), "progress") == "0 of 11");
  CHECK(run_until_complete("t") == 1);
  CHECK(removed() == Strings{"db-2", "db-10", "db-8", "db-7", "db-6", "db-5", "db-4", "db-3", "db-1", "db-0", "db-9"});
  CHECK(text_at(status(), "progress") == "11 of 11");
  trimtab.expect_quiet([&] { trimtab.restart(); }, 300ms);
}

TEST_CASE_METHOD(Restarts, "a rolling restart warns when no pod is to go last, also without the webhook") {
  workload("StatefulSet", "db", 1);
  run_pods(1);
  apply(rolling_manifest("t", "name: db", "rollingRestart: {last: {matchLabels: {role: laeder}}}"));
  const auto has_warned = [&] {
    return std::ranges::contains(list({"", "v1", "Event", "events"}), "NoPodGoesLast",
                                 [](const Json& event) { return text_at(event, "reason"); });
  };
  EVENTUALLY(has_warned());
}

TEST_CASE_METHOD(Restarts, "a rolling restart goes in waves, and stops at a pod that does not come back") {
  workload("Deployment", "web", 5);
  run_pods(5);
  apply(rolling_manifest("t", "name: web, kind: Deployment", "rollingRestart: {maxUnavailable: 50%}"));
  Strings newcomers;
  const auto find_newcomers = [&] {
    newcomers.clear();
    for (const Json& pod : list(pods)) {
      if (text_at(pod, "status", "phase") == "Pending") newcomers.push_back(kube::key_of(pod).name);
    }
    return newcomers.size();
  };
  EVENTUALLY(find_newcomers() == 2);
  set_ready(newcomers[0], true);
  await_saying("t", "Recovering", "4 of 5 pods Ready, and pod " + newcomers[1] + " is not");
  trimtab.expect_quiet([] {}, 300ms);
  CHECK(removals() == 2);
  CHECK(run_until_complete("t") <= 2);
  CHECK(removals() == 5);
}

TEST_CASE_METHOD(Restarts, "a rolling restart keeps to its selector, its budget and its pause") {
  workload("StatefulSet", "db", 3);
  run_pods(3);
  for (const char* pod : {"db-0", "db-2"}) patch(pods, pod, "metadata: {labels: {zone: a}}");
  protect("db", 3);
  apply(rolling_manifest("none", "name: db", "rollingRestart: {selector: {matchLabels: {zone: b}}}"));
  await_failure(node_tasks, "none", "NoPodsSelected");
  apply(rolling_manifest("t", "name: db", "rollingRestart: {pauseSeconds: 3600, selector: {matchLabels: {zone: a}}}"));
  await_saying("t", "DisruptionBudget", "0 of 2 pods restarted");
  CHECK(removals() == 0);
  protect("db", 2);
  await_saying("t", "Recovering", "0 of 2");
  run_pods(3);
  await_saying("t", "Pausing", "1h");
  CHECK(removals() == 1);
  patch(node_tasks, "t", "spec: {rollingRestart: {pauseSeconds: 1}}");
  run_until_complete("t");
  CHECK(removed() == Strings{"db-2", "db-0"});
}

TEST_CASE_METHOD(Restarts,
                 "a rolling restart resumes after a crash and a restore, and once finished never runs again") {
  workload("StatefulSet", "db", 3);
  run_pods(3);
  trimtab.proxy().inject("POST", "/eviction", {.after = [id = trimtab.process().id()] { kill(id, SIGKILL); }}, 1);
  apply(rolling_manifest("t", "name: db"));
  REQUIRE(trimtab.process().wait(patience));
  trimtab.start();
  await_saying("t", "Recovering", "0 of 3 pods restarted");
  restore("t");
  await_saying("t", "Recovering", "0 of 3 pods restarted");
  run_until_complete("t");

  const Json finished = status();
  restore("t");
  await_ready(node_tasks, "t");
  for (const char* field : {"phase", "phaseTransitionTime", "progress", "task"})
    CHECK(at(status(), field) == at(finished, field));
  CHECK(removed() == Strings{"db-2", "db-1", "db-0"});
}

TEST_CASE_METHOD(Restarts, "a rolling restart takes no pod on the word of a cache that is behind") {
  workload("StatefulSet", "db", 2);
  run_pods(2);
  protect("db", 2);
  apply(rolling_manifest("t", "name: db"));
  await_failure(node_tasks, "t", "DisruptionBudget");
  trimtab.proxy().delay_watches("/pods", 1h);
  set_ready("db-0", false);
  protect("db", 0);
  patch(node_tasks, "t", "spec: {timeoutSeconds: 3600}");
  EVENTUALLY(removals() == 1);
  patch(node_tasks, "t", "spec: {timeoutSeconds: 3601}");
  await_failure(node_tasks, "t", "Recovering");
  CHECK(removed() == Strings{"db-0"});
}

TEST_CASE_METHOD(Restarts, "tasks on one target take turns, so that one pod is away at a time") {
  workload("Deployment", "web", 8);
  const Strings uids = run_pods(8);
  const bool all_at_once = GENERATE(false, true);
  if (all_at_once) REQUIRE(trimtab.stop() == 0);
  for (std::size_t index = uids.size(); index-- > 0;)
    apply(task_manifest(fmt::format("t{}", index), "nodeRef: {name: web, kind: Deployment}", "podUID: " + uids[index]));
  if (all_at_once) trimtab.start();

  const auto waiting = [&] {
    return std::ranges::count(list(node_tasks), "Waiting",
                              [](const Json& task) { return text_at(task, "status", "turn"); });
  };
  EVENTUALLY(waiting() == 7);
  EVENTUALLY(removals() == 1);
  for (std::size_t index = 0; index < uids.size(); ++index) CHECK(run_until_complete(fmt::format("t{}", index)) <= 1);
  CHECK(removals() == 8);
}

TEST_CASE_METHOD(Restarts, "no pod is removed outside the window, and a task that waits for it lets others by") {
  const auto hour = std::chrono::floor<std::chrono::hours>(wall_clock()).time_since_epoch().count();
  const std::string closed =
      fmt::format("window: {{schedule: '0 {} * * *', duration: 1h, timeZone: UTC}}", (hour + 12) % 24);
  workload("StatefulSet", "db", 2);
  run_pods(2);
  apply(rolling_manifest("t", "name: db", closed));
  CHECK_THAT(await_failure(node_tasks, "t", "OutsideWindow"), ContainsSubstring("next opens at"));
  CHECK(text_at(status(), "phase") == "Pending");

  patch(node_tasks, "t", "spec: {window: {schedule: '* * * * *', timeZone: Asia/Tokyo}}");
  await_saying("t", "Recovering", "0 of 2 pods restarted");
  patch(node_tasks, "t", "spec: {" + closed + "}");
  await_failure(node_tasks, "t", "Recovering");
  const Strings uids = run_pods(2);
  await_failure(node_tasks, "t", "OutsideWindow");
  CHECK(removed() == Strings{"db-1"});

  apply(task_manifest("urgent", "nodeRef: {name: db}", "podUID: " + uids[1]));
  run_until_complete("urgent");
  patch(node_tasks, "t", "spec: {window: null}");
  run_until_complete("t");
  CHECK(removed() == Strings{"db-1", "db-1", "db-0"});
}

TEST_CASE_METHOD(Restarts, "trimtab restart makes the task for a workload or a pod, and follows it to its end") {
  workload("StatefulSet", "db", 2);
  const Strings uids = run_pods(2);
  CHECK(at(yaml(output_of(restart({"pod/db-1", "--dry-run", "--ttl=0s"}))), "spec") ==
        yaml(fmt::format("{{kind: RestartPod, restartPod: {{podUID: {}}}, target: {{"
                         "nodeRef: {{kind: StatefulSet, name: db}}}}}}",
                         uids[1])));
  CHECK(at(yaml(output_of(restart({"sts", "db", "--dry-run", "--max-unavailable=2", "--last=role==leader,!spare"}))),
           "spec", "rollingRestart") == yaml(R"({maxUnavailable: 2, last: {matchExpressions: [
    {key: role, operator: In, values: [leader]}, {key: spare, operator: DoesNotExist}]}})"));
  for (const auto& [arguments, cause] :
       std::map<Strings, std::string>{{{"statefulset/absent"}, "does not exist"},
                                      {{"service/db"}, "only a statefulset"},
                                      {{"pod/db-1", "--pause=1m"}, "only to a whole workload"},
                                      {{"sts/db", "--window=@daily"}, "spec.window.duration"},
                                      {{"sts/db", "-l", "a in (b)"}, "--selector"}}) {
    const Finished refused = restart(arguments);
    CHECK(refused.exit_code == 1);
    CHECK_THAT(refused.errors, ContainsSubstring(cause));
  }
  CHECK_THAT(restart({"sts/db", "--dry-run", "--last=role=laeder"}).errors,
             ContainsSubstring("warning: spec.rollingRestart.last: matches no pod"));
  CHECK(restart({"sts/db", "--dry-run", "--last=app=db"}).errors.empty());
  CHECK(list(node_tasks).empty());

  const Process kubelet = kubelet_stand_in();
  CHECK_THAT(output_of(restart({"pod/db-0"})), ContainsSubstring("pod db-0 was removed"));
  CHECK_THAT(output_of(restart({"statefulset/db"})), ContainsSubstring("2 of 2 pods restarted"));
  CHECK(removed() == Strings{"db-0", "db-1", "db-0"});
  const Finished failed = restart({"statefulset/db", "-l", "zone=none"});
  CHECK(failed.exit_code == 1);
  CHECK_THAT(failed.errors, ContainsSubstring("matches no pod"));
}

}  // namespace
}  // namespace trimtab::nodetask
