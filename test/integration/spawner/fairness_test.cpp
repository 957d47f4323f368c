// Slow requests, lost replies and long queues.

#include <atomic>
#include <future>

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

/// Holds back each request that makes a Job with `part` in its target, until it is destroyed or `release`d.
class SlowJobs {
 public:
  SlowJobs(FaultProxy& proxy, const std::string& part) {
    proxy.inject("PATCH", "/jobs/" + part, {.before = [held = held_, open = open_.get_future().share()] {
                   ++*held;
                   open.wait();
                 }});
  }
  int held() const { return *held_; }
  void release() { open_ = {}; }

 private:
  std::shared_ptr<std::atomic<int>> held_ = std::make_shared<std::atomic<int>>();
  std::promise<void> open_;
};

TEST_CASE("while one Job is slow to be made, Tasks on other branches start and those on its own wait") {
  Runs world;
  SlowJobs slow(world.trimtab.proxy(), "slow");
  world.add_task("slow", "prompt: p, branch: a");
  EVENTUALLY(slow.held() == 1);
  world.add_task("behind", "prompt: p, branch: a");
  world.add_task("beside", "prompt: p, branch: b");
  world.await_phase("beside", "Running");
  CHECK_THAT(world.await_failure(tasks, "behind", "BranchLocked"), ContainsSubstring("Task slow"));
  CHECK(slow.held() == 1);  // it has not timed out meanwhile
  slow.release();
  world.await_phase("slow", "Running");
}

TEST_CASE("24 slow Tasks in one namespace do not delay a network") {
  const Sandbox world;
  Operator trimtab(world, {.families = "spawner,sriov", .behind_proxy = true});
  SlowJobs slow(trimtab.proxy(), "slow");
  for (int n = 0; n < 24; ++n)
    world.apply(task_manifest(fmt::format("slow-{}", n), fmt::format("prompt: p, branch: b{}", n)));
  EVENTUALLY(slow.held() > 0);
  const kube::Resource networks{"sriovnetwork.openshift.io", "v1", "SriovNetwork", "sriovnetworks"};
  world.apply(manifest_of(networks, "net", "resourceName: vfs"));
  world.await_ready(networks, "net");
  // No request has ended meanwhile, with a Job or in a timeout.
  for (const Json& task : world.list(tasks)) {
    CHECK(!at(task, "status").contains("jobName"));
    CHECK(!true_at(task, "status", "started"));
  }
}

TEST_CASE("a branch has one Job when a reply is lost and the watches are late") {
  Runs world;
  const std::string lost = GENERATE("/jobs/first", "/tasks/first");
  FaultProxy& proxy = world.trimtab.proxy();
  proxy.delay_watches("jobs", 1h);
  proxy.inject("PATCH", lost, {.lose_reply = true});
  world.add_task("first", "prompt: p, branch: b");
  EVENTUALLY(!proxy.requests("PATCH", lost).empty());
  world.add_task("second", "prompt: p, branch: b");
  EVENTUALLY(!phase_of(world.get(tasks, "second")).empty());
  proxy.heal();
  EVENTUALLY(std::ranges::count(world.list(tasks), "Running", phase_of) == 1);
  world.trimtab.await_idle();
  CHECK(world.list(builtin::jobs).size() == 1);
}

TEST_CASE("among 300 Tasks on a branch, an edit costs one reconcile and a change of hands a few, and a few writes") {
  Runs world;
  world.add_task("holder", "prompt: p, branch: b");
  world.await_phase("holder", "Running");
  for (int n = 100; n < 400; ++n) world.add_task(fmt::format("t{}", n), "prompt: p, branch: b");
  world.await_phase("t399", "Waiting");
  world.trimtab.await_idle();

  const auto reconciles = [&] {
    return world.trimtab.metric("controller_runtime_reconcile_total", R"(controller="task")");
  };
  const double before = reconciles();
  world.patch(tasks, "t250", "metadata: {annotations: {note: x}}");
  EVENTUALLY(reconciles() > before);
  world.trimtab.await_idle();
  CHECK(reconciles() - before < 5);

  const std::size_t written = world.trimtab.proxy().requests("PATCH").size();
  const double before_change = reconciles();
  world.end_agent("holder");
  world.await_phase("t100", "Running");
  world.trimtab.await_idle();
  CHECK(reconciles() - before_change < 50);
  CHECK(world.trimtab.proxy().requests("PATCH").size() - written < 40);
  CHECK(world.list(builtin::jobs).size() == 2);
}

TEST_CASE("300 TaskSpawners with a Secret each cost few more threads than 30") {
  const Agents world;
  // Without their pods, which are not what is measured.
  world.apply(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {count/deployments.apps: '0'}}}");
  const auto threads_with = [&](int from, int to) {
    for (int n = from; n < to; ++n) {
      world.add_spawner(
          fmt::format("s{}", n),
          fmt::format("jira: {{baseUrl: 'https://jira.example', project: P, secretRef: {{name: s{}}}}}", n));
    }
    EVENTUALLY(
        std::ranges::none_of(world.list(task_spawners), [](const Json& each) { return phase_of(each).empty(); }));
    const Path own = fmt::format("/proc/{}/task", world.trimtab.process().id());
    return std::distance(std::filesystem::directory_iterator(own), {});
  };
  const auto few = threads_with(0, 30);
  CHECK(threads_with(30, 300) <= few + 10);
}

}  // namespace
}  // namespace trimtab::spawner
