// Objects that trimtab finds already there: from a backup, from Kelos, or from an earlier release.

#include "families/spawner/api/restore.hpp"

#include "runs.hpp"
#include "support/backup.hpp"

namespace trimtab::spawner {
namespace {

std::vector<Json> listed(const Runs& world, const std::vector<kube::Resource>& resources) {
  std::vector<Json> objects;
  for (const kube::Resource& resource : resources) objects.append_range(world.list(resource));
  return objects;
}

std::string controller_uid(const Json& child) { return text_at(kube::controller_of(child), "uid"); }

std::string owned_by(const Json& owner) {
  return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: {}, controller: true}}]",
                     text_at(owner, "apiVersion"), text_at(owner, "kind"), kube::key_of(owner).name,
                     kube::uid_of(owner));
}

void poll_once(const Runs& world) {
  Command command = world.spawner_command("s");
  command.arguments.emplace_back("--one-shot");
  output_of(must(run_process(command, {.deadline = patience})));
}

TEST_CASE("restored in either order, a finished Task stays finished and a running one gets its children back") {
  const bool tasks_first = GENERATE(true, false);
  Runs world(log_with_outputs("pr: 7\ncost-usd: 1"));
  world.use_app();
  world.patch(workspaces, "shop", "spec: {files: [{path: a, content: a}]}");
  world.add_task("done");
  world.add_task("broken");
  world.add_task("running", "prompt: p, workspaceRef: {name: shop}");
  world.end_agent("done");
  world.end_agent("broken", 3);
  const Json done = at(world.await_phase("done", "Succeeded"), "status");
  const std::string failure = world.await_failure(tasks, "broken", "TaskFailed");
  world.await_phase("running", "Running");
  EVENTUALLY(true_at(world.get(builtin::jobs, "done"), "spec", "suspend"));
  REQUIRE(world.trimtab.stop() == 0);

  std::vector<Json> children = world.list(builtin::jobs);
  children.push_back(world.get(builtin::config_maps, "running-files"));
  children.push_back(world.get(builtin::secrets, "running-github-token"));
  children = save_and_wipe(world.cluster(), children);
  const std::vector<Json> parents = save_and_wipe(world.cluster(), world.list(tasks));
  world.trimtab.start();
  restore(world.cluster(), tasks_first ? parents : children);
  if (tasks_first) {
    CHECK_THAT(world.await_failure(tasks, "running", "AwaitingRestore"), ContainsSubstring(runtime::record_annotation));
    world.await_phase("done", "Succeeded");
    CHECK(world.list(builtin::jobs).empty());
  }
  restore(world.cluster(), tasks_first ? children : parents);

  const std::string uid = kube::uid_of(world.await_phase("running", "Running"));
  EVENTUALLY(controller_uid(world.get(builtin::jobs, "running")) == uid);
  EVENTUALLY(controller_uid(world.get(builtin::config_maps, "running-files")) == uid);
  EVENTUALLY(controller_uid(world.get(builtin::secrets, "running-github-token")) == uid);
  const Json again = world.await_phase("done", "Succeeded");
  for (const char* member : {"results", "usage", "completionTime"})
    CHECK(at(again, "status", member) == at(done, member));
  CHECK(world.await_failure(tasks, "broken", "TaskFailed") == failure);
  for (const char* name : {"done", "broken"}) {
    EVENTUALLY(controller_uid(world.get(builtin::jobs, name)) == kube::uid_of(world.get(tasks, name)));
    EVENTUALLY(kube::condition_holds(at(world.get(builtin::jobs, name), "status"), "Suspended"));
    CHECK(!at(world.get(builtin::jobs, name), "status").contains("startTime"));
  }
  CHECK(world.list(task_records).size() == 2);
}

TEST_CASE("a running Task that is restored with its pod, as by Velero, has one agent") {
  Runs world;
  world.add_task("t");
  const Json task = world.await(tasks, "t", [](const Json& found) { return at(found, "status").contains("podName"); });
  const Json pod = world.get(builtin::pods, text_at(task, "status", "podName"));
  CHECK(kube::label_of(pod, "velero.io/exclude-from-backup") == "true");
  REQUIRE(world.trimtab.stop() == 0);
  std::vector<Json> backup = save_and_wipe(world.cluster(), {task, world.get(builtin::jobs, "t"), pod});
  std::ranges::reverse(backup);  // pods come first, and other kinds by their names
  world.trimtab.start();
  world.apply(
      "{apiVersion: v1, kind: Pod, metadata: {name: own, labels: {kelos.dev/task: t}}, spec: {containers: [{name: c, "
      "image: i}]}}");
  restore(world.cluster(), backup);

  world.await_gone(builtin::pods, kube::key_of(pod).name);
  world.end_agent("t");
  world.await_phase("t", "Succeeded");
  CHECK(world.list(builtin::pods).size() == 2);
  CHECK(!world.get(builtin::pods, "own").is_null());
}

TEST_CASE(
    "a restored Task with no record waits to be told, and a copy under another name or in another namespace runs") {
  const Runs world;
  world.add_task("old, finalizers: [kelos.dev/finalizer]");
  world.await_failure(tasks, "old", "AwaitingRestore");
  world.trimtab.expect_quiet();
  CHECK(world.list(builtin::jobs).empty());
  world.patch(tasks, "old", "metadata: {annotations: {trimtab.dev/record: null}}");
  world.end_agent("old");

  Json copy = as_saved(world.await_phase("old", "Succeeded"));
  copy["metadata"]["name"] = "copy";
  restore(world.cluster(), {copy});
  world.await_phase("copy", "Running");

  // No operator watches there, so it shows as its record would have it.
  copy["metadata"].update({{"name", "old"}, {"namespace", "elsewhere"}});
  CHECK(runtime::recalled_status(copy, task_record()).empty());
}

TEST_CASE("a restored TaskSpawner spawns nothing until its Tasks are back, and keeps its count") {
  Runs world;
  for (const char* title : {"title: one", "title: two"}) world.github.add("/repos/acme/shop/issues", yaml(title));
  world.add_spawner("s", "githubIssues: {}");
  poll_once(world);
  world.end_agent("s-1");
  world.await_phase("s-1", "Succeeded");
  world.patch(task_spawners, "s", "status: {totalTasksCreated: 9}", "status");
  EVENTUALLY(kube::annotation_of(world.get(task_spawners, "s"), runtime::record_annotation).contains(":9"));
  REQUIRE(world.trimtab.stop() == 0);

  const auto spawner = save_and_wipe(world.cluster(), listed(world, {builtin::deployments, task_spawners}));
  const auto spawned = save_and_wipe(world.cluster(), listed(world, {builtin::jobs, tasks}));
  restore(world.cluster(), spawner);
  poll_once(world);
  world.trimtab.start();
  EVENTUALLY(world.await_failure(task_spawners, "s", "AwaitingRestore").contains("2 more"));
  poll_once(world);
  CHECK(world.list(tasks).empty());

  restore(world.cluster(), spawned);
  const Json restored = world.await(task_spawners, "s", std::not_fn(awaits_restore));
  poll_once(world);
  CHECK(integer_at(world.get(task_spawners, "s"), "status", "totalTasksCreated") == 9);
  world.await_phase("s-1", "Succeeded");
  for (const Json& child : listed(world, {builtin::deployments, tasks}))
    CHECK(controller_uid(child) == kube::uid_of(restored));
}

TEST_CASE("an item that waits for another attempt still waits after a restore") {
  Runs world;
  world.github.add("/repos/acme/shop/issues", yaml("title: one"));
  world.add_spawner("s", "githubIssues: {pollInterval: 1h}", "", "ttlSecondsAfterFinished: 0");
  poll_once(world);
  world.end_agent("s-1", 3);
  world.await_gone(tasks, "s-1");
  poll_once(world);
  const Json attempts = at(world.get(task_spawners, "s"), "status", "attempts");
  REQUIRE(at(attempts, "s-1").contains("gone"));
  EVENTUALLY(kube::annotation_of(world.get(task_spawners, "s"), runtime::record_annotation).contains("gone"));
  REQUIRE(world.trimtab.stop() == 0);

  restore(world.cluster(), save_and_wipe(world.cluster(), listed(world, {builtin::deployments, task_spawners})));
  world.trimtab.start();
  world.await(task_spawners, "s", std::not_fn(awaits_restore));
  poll_once(world);
  CHECK(world.list(tasks).empty());
  CHECK(at(world.get(task_spawners, "s"), "status", "attempts") == attempts);
}

TEST_CASE("a restored Task that had not started waits for its Secrets, and a cancelled one is not counted again") {
  Runs world;
  world.add_budget("maxTasks: 1");
  world.add_task("cancelled");
  world.await_phase("cancelled", "Running");
  world.add(agent_configs, "c", "mcpServers: [{name: m, type: http, url: u, headersFrom: {secretRef: {name: mcp}}}]");
  world.add_task("waiting", "prompt: p, workspaceRef: {name: shop}, agentConfigRef: {name: c}");
  world.add_task("cancelling");
  for (const char* name : {"waiting", "cancelling"}) world.await_failure(tasks, name, "BudgetBlocked");
  const char* cancel = "metadata: {annotations: {trimtab.dev/cancel: 'true'}}";
  world.patch(tasks, "cancelled", cancel);
  world.await_failure(tasks, "cancelled", "TaskCancelled");
  world.trimtab.await_idle();
  CHECK(world.trimtab.metric("kelos_task_completed_total", R"(phase="Failed")") == 1);
  REQUIRE(world.trimtab.stop() == 0);
  world.patch(tasks, "cancelling", cancel);

  const auto secret = save_and_wipe(world.cluster(), std::vector<Json>(1, world.get(builtin::secrets, "github")));
  const auto backup = save_and_wipe(world.cluster(), listed(world, {builtin::jobs, tasks}));
  world.remove(task_budgets, "b");
  world.trimtab.start();
  restore(world.cluster(), backup);
  CHECK_THAT(world.await_failure(tasks, "waiting", "AwaitingRestore"), ContainsSubstring("a moment"));
  for (const char* name : {"cancelled", "cancelling"}) world.await_failure(tasks, name, "TaskCancelled");
  EVENTUALLY(world.await_failure(tasks, "waiting", "AwaitingRestore").contains("Secret github"));
  restore(world.cluster(), secret);
  EVENTUALLY(world.await_failure(tasks, "waiting", "AwaitingRestore").contains("Secret mcp"));
  world.apply("{apiVersion: v1, kind: Secret, metadata: {name: mcp}, stringData: {A: b}}");
  world.await_phase("waiting", "Running");
  CHECK(world.trimtab.metric("kelos_task_completed_total", R"(phase="Failed")") == 0);
}

TEST_CASE("one who restores a Task with its old owner reference is warned that it will be deleted") {
  const Agents world({.webhook = true});
  Json spawner = world.add_spawner("s", "githubIssues: {}");
  const auto warnings = [&] {
    const Finished tried = world.cluster().kubectl({"create", "-n", world.ns(), "--dry-run=server", "-f", "-"},
                                                   "---\n" + task_manifest("s-1, " + owned_by(spawner), "prompt: p"));
    output_of(tried);
    return tried.errors;
  };
  CHECK(warnings().empty());
  spawner["metadata"]["uid"] = "of-the-old-cluster";
  CHECK_THAT(warnings(), ContainsSubstring("will delete Task s-1"));
  spawner["metadata"]["name"] = "yet-to-come";
  CHECK_THAT(warnings(), ContainsSubstring("will delete Task s-1"));
}

TEST_CASE("what Kelos or an earlier release has left running is followed, and nothing runs twice") {
  Runs world(log_with_outputs("pr: 7"), {.started = false});
  const auto leave = [&](const std::string& name, const std::string& status) {
    const Json task = world.add_task(name + ", finalizers: [kelos.dev/finalizer]", "prompt: p, branch: b");
    world.patch(tasks, name, "status: {" + status + "}", "status");
    return task;
  };
  leave("failed", "phase: Failed, message: it broke, jobName: failed");
  leave("paid", "phase: Succeeded, results: {cost-usd: '1'}, usage: {costUSD: 1}");
  leave("queued", "phase: Waiting");
  const Json job = world.apply(fmt::format(
      "{{apiVersion: batch/v1, kind: Job, metadata: {{name: running, {}}}, spec: {{template: {{metadata: {{labels: "
      "{{kelos.dev/task: running}}}}, spec: {{restartPolicy: Never, containers: [{{name: codex, image: i}}]}}}}}}}}",
      owned_by(leave("running", "phase: Running, jobName: running"))));
  world.trimtab.start();

  CHECK(world.await_failure(tasks, "failed", "TaskFailed") == "it broke");
  world.await_ready(tasks, "paid");
  world.await_failure(tasks, "queued", "BranchLocked");
  world.await_failure(tasks, "running", "Running");
  REQUIRE(world.list(builtin::jobs).size() == 1);
  CHECK(at(world.get(builtin::jobs, "running"), "spec") == at(job, "spec"));
  CHECK(world.list(task_records).empty());

  world.end_agent("running");
  CHECK(text_at(world.await_phase("running", "Succeeded"), "status", "results", "pr") == "7");
  CHECK(!world.trimtab.proxy().requests("GET", "container=codex").empty());
  world.await_phase("queued", "Running");
}

TEST_CASE("the workload that Kelos has made for a TaskSpawner is kept, and its Tasks are not spawned again") {
  Runs world("", {.started = false});
  for (const char* title : {"title: one", "title: two"}) world.github.add("/repos/acme/shop/issues", yaml(title));
  const std::string owner = owned_by(world.add_spawner("s", "githubIssues: {}"));
  world.patch(task_spawners, "s", "status: {totalTasksCreated: 1, deploymentName: s}", "status");
  const Json task = world.add_task("s-1, labels: {kelos.dev/taskspawner: s}, " + owner);
  world.patch(tasks, "s-1", "status: {phase: Succeeded}", "status");
  const Json theirs =
      must(world.client()
               .with({.field_manager = "kelos-controller"})
               .create(builtin::deployments,
                       yaml(fmt::format("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: s, namespace: {0}, "
                                        "{1}}}, spec: {{selector: {{matchLabels: {2}}}, "
                                        "template: {{metadata: {{labels: {2}}}, spec: {{containers: [{{name: spawner, "
                                        "image: kelos, args: [--gh-proxy-url=u]}}]}}}}}}}}",
                                        world.ns(), owner,
                                        to_text(component_labels(spawner_component, spawner_label, "s"))))));
  world.trimtab.start();
  const Json ours = world.await(builtin::deployments, "s",
                                [](const Json& found) { return !to_text(at(found, "spec")).contains("gh-proxy"); });
  CHECK(kube::uid_of(ours) == kube::uid_of(theirs));

  poll_once(world);
  CHECK(kube::uid_of(world.get(tasks, "s-1")) == kube::uid_of(task));
  CHECK(integer_at(world.get(task_spawners, "s"), "status", "totalTasksCreated") == 2);
  world.await_phase("s-2", "Running");
  CHECK(world.list(builtin::jobs).size() == 1);
}

}  // namespace
}  // namespace trimtab::spawner
