#include "base/yaml.hpp"
#include "fixture.hpp"

namespace trimtab::spawner {
namespace {

/// The TaskSpawner `s`, with an App's Secret, as a Deployment or a CronJob.
struct Workload : Agents {
  explicit Workload(bool scheduled) : kind(scheduled ? builtin::cron_jobs : builtin::deployments) {
    use_app();
    add_spawner("s", scheduled ? "cron: {schedule: '0 0 1 1 *'}" : "githubIssues: {}");
    await(kind, "s");
  }

  Json pod() const {
    const Json spec = at(get(kind, "s"), "spec");
    return at(kind == builtin::cron_jobs ? at(spec, "jobTemplate", "spec") : spec, "template", "spec");
  }
  Json sidecar() const { return named(at(pod(), "initContainers"), "token-refresher"); }

  /// Those that took effect: one may lose a race with the workload's own controller, and be sent again.
  std::int64_t writes(const Operator& writer) const {
    writer.await_idle();
    return std::ranges::count_if(
        writer.writes(), [&](const Write& write) { return write.resource == kind.plural && write.status < 300; });
  }

  void expect_one_write(const std::function<void()>& change, const std::function<bool()>& applied) const {
    const std::int64_t before = writes(trimtab);
    change();
    EVENTUALLY(applied());
    CHECK(writes(trimtab) == before + 1);
  }

  kube::Resource kind;
};

TEST_CASE("a converged workload is written neither for Task events nor after a restart") {
  Workload world(GENERATE(false, true));
  CHECK(text_at(world.sidecar(), "restartPolicy") == "Always");
  CHECK(text_at(world.sidecar(), "imagePullPolicy") == "IfNotPresent");  // the server's default, like the next
  CHECK(integer_at(named(at(world.pod(), "volumes"), "github-app-secret"), "secret", "defaultMode") == 420);

  for (const std::string name : {"s-1", "s-2"}) {
    world.add_task(name + ", labels: {kelos.dev/taskspawner: s}");
    world.end_agent(name);
    world.await_phase(name, "Succeeded");
    world.patch(task_spawners, "s", "{status: {totalTasksCreated: " + name.substr(2) + "}}", "status");
    world.remove(tasks, name);
    world.await_gone(tasks, name);
  }
  world.trimtab.await_idle();
  const auto before = world.trimtab.writes();
  world.trimtab.restart();
  world.trimtab.expect_quiet();
  CHECK(world.trimtab.writes() == before);
  CHECK(std::ranges::count(before, world.kind.plural, &Write::resource) == 1);
  CHECK(kube::generation_of(world.get(world.kind, "s")) == 1);
}

TEST_CASE("each real change to a workload is applied once, and each hand edit is undone once") {
  Workload world(GENERATE(false, true));
  world.apply("{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {GITHUB_TOKEN: t}}");
  const auto edit_workspace = [&](const char* change) {
    return [&world, change] { world.patch(workspaces, "shop", change); };
  };
  world.expect_one_write(edit_workspace("{spec: {repo: 'https://github.example/acme/other'}}"),
                         [&] { return to_text(world.pod()).contains("--github-repo=other"); });
  world.expect_one_write(edit_workspace("{spec: {secretRef: {name: plain}}}"),
                         [&] { return !world.pod().contains("volumes") && world.sidecar().is_null(); });
  world.expect_one_write([&] { world.patch(builtin::secrets, "plain", "{stringData: {GITHUB_TOKEN: rotated}}"); },
                         [&, before = kube::generation_of(world.get(world.kind, "s"))] {
                           return kube::generation_of(world.get(world.kind, "s")) == before + 1;
                         });
  world.expect_one_write(edit_workspace("{spec: {secretRef: {name: github}}}"),
                         [&] { return at(world.pod(), "volumes").size() == 2; });

  const Json steady = world.pod();
  const std::string pod =
      world.kind == builtin::cron_jobs ? "/spec/jobTemplate/spec/template/spec" : "/spec/template/spec";
  for (const char* path : {"/initContainers/0/image", "/volumes/1/secret/secretName", "/containers/0/args/1"}) {
    const std::string edit = fmt::format(R"([{{"op": "replace", "path": "{}{}", "value": "edited"}}])", pod, path);
    world.expect_one_write(
        [&] {
          output_of(
              world.cluster().kubectl({"patch", world.kind.plural, "s", "-n", world.ns(), "--type=json", "-p", edit}));
        },
        [&] { return world.pod() == steady; });
  }

  const std::int64_t before = world.writes(world.trimtab);
  REQUIRE(world.trimtab.stop() == 0);
  const Operator upgraded(world,
                          {.families = "spawner",
                           .family_flags = {"--spawner-image=trimtab:next", "--token-refresher-image-pull-policy=Never",
                                            "--spawner-resource-requests=cpu=1000m,memory=2048Mi"}});
  EVENTUALLY(text_at(world.sidecar(), "image") + " " + text_at(world.sidecar(), "imagePullPolicy") ==
             "trimtab:next Never");
  upgraded.expect_quiet();
  CHECK(world.writes(upgraded) == before + 1);
}

TEST_CASE("a spawner's pod is admitted under the restricted profile") {
  Agents world;
  world.patch(builtin::namespaces, world.ns(),
              "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}");
  world.use_app();
  world.add_spawner("s", "githubIssues: {}");
  EVENTUALLY(world.list(builtin::pods).size() == 1);
  CHECK(!world.cluster().allows({world.ns(), "kelos-spawner"}, "get", builtin::secrets, world.ns()));
}

TEST_CASE("a CronJob runs in the time zone in which ticks are counted, whatever the control plane's is") {
  const Agents world;
  world.add_spawner("s", "cron: {schedule: '0 9 1 1 *'}");
  world.await_ready(task_spawners, "s");
  CHECK(text_at(world.get(builtin::cron_jobs, "s"), "spec", "timeZone") == "UTC");
}

TEST_CASE("a TaskSpawner says that the login which Kelos would renew is not renewed") {
  const Agents world;
  world.add_spawner("s", "cron: {schedule: '@yearly'}");
  world.patch(task_spawners, "s", "spec: {taskTemplate: {credentials: {type: oauth}}}");
  world.apply(
      "{apiVersion: v1, kind: Secret, metadata: {name: model, labels: {kelos.dev/codex-oauth-refresh: 'true'}}}");
  world.await_condition(task_spawners, "s", "CredentialsRefreshed", "False", "NotSupported");
  CHECK_THAT(text_at(world.get(task_spawners, "s"), "status", "message"), ContainsSubstring("codex-oauth-refresh"));
  world.patch(builtin::secrets, "model", "metadata: {labels: null}");
  EVENTUALLY(!to_text(at(world.get(task_spawners, "s"), "status")).contains("codex-oauth-refresh"));
}

TEST_CASE("a scheduled run that hangs, or fails without a word, shows in Ready") {
  const Agents world;
  world.add_spawner("s", "cron: {schedule: '0 9 1 1 *'}");
  world.await_ready(task_spawners, "s");
  // The Job controller leaves these alone, so that they can be given a past.
  const auto run = [&](const std::string& name, Duration age, Json status = Json::object()) {
    Json job = at(world.get(builtin::cron_jobs, "s"), "spec", "jobTemplate");
    job.merge_patch(kube::new_object(builtin::jobs, {world.ns(), name}));
    job["spec"]["managedBy"] = "example.com/test";
    world.apply(to_text(job));
    status["startTime"] = format_time(wall_clock() - age);
    world.patch(builtin::jobs, name, to_text({{"status", status}}), "status");
  };
  const auto ended = [](const char* foreseen, const char* type) {
    Json status;
    for (const char* each : {foreseen, type})
      status["conditions"].push_back(TextMap{{"type", each}, {"status", "True"}, {"message", "as it was bound to"}});
    return status;
  };

  run("hanging", 10min - 2s);
  CHECK_THAT(world.await_failure(task_spawners, "s", "RunStuck"), ContainsSubstring("Job hanging"));
  world.remove(builtin::jobs, "hanging");
  world.await_ready(task_spawners, "s");

  run("killed", 2h, ended("FailureTarget", "Failed"));
  CHECK(world.await_failure(task_spawners, "s", "RunFailed") == "Job killed has failed: as it was bound to");
  Json success = ended("SuccessCriteriaMet", "Complete");
  success["completionTime"] = format_time(wall_clock());
  run("later", 1h, success);
  world.await_ready(task_spawners, "s");
  world.trimtab.expect_quiet();
}

TEST_CASE("the workload follows suspension, the source and deletion") {
  const Agents world;
  const auto status = [&](const char* member) { return text_at(world.get(task_spawners, "s"), "status", member); };
  world.add_spawner("s", "githubIssues: {}", "suspend: true");
  EVENTUALLY(status("phase") == "Suspended");
  CHECK(at(world.get(builtin::deployments, "s"), "spec", "replicas") == 0);

  world.add_spawner("s", "cron: {schedule: '@yearly'}");
  world.await_ready(task_spawners, "s");
  CHECK(status("phase") + status("cronJobName") + status("deploymentName") == "Runnings");
  world.await_gone(builtin::deployments, "s");

  world.add_spawner("s", "githubIssues: {repo: 'https://elsewhere.example/a/b'}");
  CHECK_THAT(world.await_failure(task_spawners, "s", "InvalidGitHubRepoOverride"),
             ContainsSubstring("githubIssues.repo"));
  CHECK(status("phase") == "Failed");
  world.await_gone(builtin::cron_jobs, "s");

  world.remove(workspaces, "shop");
  world.await_failure(task_spawners, "s", "WorkspaceNotFound");
  world.apply(
      "{apiVersion: kelos.dev/v1alpha1, kind: Workspace, metadata: {name: shop}, spec: {repo: "
      "'git@elsewhere.example:c/d'}}");
  world.await(builtin::deployments, "s");
  world.remove(task_spawners, "s");
  world.await_gone(task_spawners, "s");
  CHECK(world.list(builtin::deployments).empty());
}

TEST_CASE("admission refuses a wrong manifest by its field, and takes the examples") {
  const Agents world({.webhook = true});
  const auto refused = [&](const std::string& manifest, const std::string& cause) {
    CHECK_THAT(error_of(world.try_apply(manifest)).message, ContainsSubstring(cause));
  };
  refused(spawner_manifest("s", ""), "spec.when: must hold exactly one");
  refused(spawner_manifest("s", "githubIssues: {}, cron: {schedule: '@daily'}"), "holds githubIssues and cron");
  refused(spawner_manifest("s", "cron: {schedule: '61 * * * *'}"), "spec.when.cron.schedule: the minute");
  refused(spawner_manifest("s", "githubIssues: {pollInterval: soon}"), "spec.when.githubIssues.pollInterval");
  refused(spawner_manifest("s", "githubIssues: {repo: shop}"), "spec.when.githubIssues.repo");
  refused(spawner_manifest("s", "githubIssues: {}", "", "promptTemplate: '{{if .Title}}'"),
          "spec.taskTemplate.promptTemplate: line 1");
  refused(spawner_manifest("s", "githubIssues: {}", "", "branch: '{{.Numbr}}'"),
          "spec.taskTemplate.branch: line 1: there is no variable .Numbr");
  refused(task_manifest("t", "prompt: p, branch: --force"), "spec.branch");
  refused(
      "{apiVersion: kelos.dev/v1alpha1, kind: Workspace, metadata: {name: w}, spec: {repo: 'https://h/a/b', files: "
      "[{path: a/../../b, content: c}]}}",
      "spec.files[0].path");
  refused("{apiVersion: kelos.dev/v1alpha1, kind: AgentConfig, metadata: {name: c}, spec: {plugins: [{name: ..}]}}",
          "spec.plugins[0].name");
  const Finished proxied = world.cluster().kubectl({"patch", "workspace/shop", "-n", world.ns(), "--dry-run=server",
                                                    "--type=merge", "-p", R"({"spec": {"ghproxy": {}}})"});
  CHECK_THAT(proxied.errors, ContainsSubstring("spec.ghproxy: has no effect"));
  for (const auto& example : std::filesystem::directory_iterator("config/examples/spawner")) {
    INFO(example.path());
    output_of(world.cluster().kubectl(
        {"apply", "-n", world.ns(), "--dry-run=server", "--warnings-as-errors", "-f", example.path()}));
  }
}

TEST_CASE("no one gains a pod or a Secret through a Task, a TaskSpawner or a Workspace") {
  const Agents world({.webhook = true});
  const std::string own =
      "{apiGroups: [kelos.dev], resources: [tasks, taskspawners, workspaces], verbs: [create, patch]}";
  const kube::Client tenant = world.user("tenant", "[" + own + "]");
  const kube::Client developer =
      world.user("developer", "[" + own + ", {apiGroups: [''], resources: [pods], verbs: [create]}]");
  const kube::Client spawning = world.user(
      "spawning", "[" + own + ", {apiGroups: [kelos.dev], resources: [taskspawners/status], verbs: [patch]}]");
  const auto refusal = [&](const std::string& manifest, const kube::Client& author) {
    return error_of(world.try_apply(manifest, &author)).message;
  };

  const std::string spawner = spawner_manifest("s", "cron: {schedule: '@yearly'}");
  CHECK_THAT(refusal(spawner, tenant), ContainsSubstring("pods"));
  CHECK_THAT(refusal(task_manifest("t", "prompt: p"), tenant), ContainsSubstring("pods"));
  CHECK_THAT(refusal("{apiVersion: kelos.dev/v1alpha1, kind: Workspace, metadata: {name: w}, spec: {repo: "
                     "'https://h/a/b', secretRef: {name: github}}}",
                     tenant),
             ContainsSubstring("spec.secretRef"));
  must(world.try_apply(task_manifest("t", "prompt: p"), &developer));

  const std::string owned = fmt::format(
      "s-1, ownerReferences: [{{apiVersion: kelos.dev/v1alpha1, kind: TaskSpawner, name: s, uid: {}, controller: "
      "true}}]",
      kube::uid_of(must(world.try_apply(spawner, &developer))));
  const std::string faithful = "prompt: p, workspaceRef: {name: shop}";
  CHECK_THAT(refusal(task_manifest(owned, faithful), tenant), ContainsSubstring("pods"));
  CHECK_THAT(refusal(task_manifest(owned, faithful + ", image: other"), spawning), ContainsSubstring("spec.image"));
  CHECK_THAT(refusal(task_manifest(owned, faithful + ", podOverrides: {serviceAccountName: admin}"), spawning),
             ContainsSubstring("spec.podOverrides"));
  CHECK_THAT(refusal(task_manifest(owned, "prompt: p, workspaceRef: {name: other}"), spawning),
             ContainsSubstring("spec.workspaceRef"));
  must(world.try_apply(task_manifest(owned, faithful), &spawning));
}

TEST_CASE("the chart binds the receiver to the spawner's role alone, in the listed namespaces alone") {
  const Strings helm{
      "helm",       "template",
      "t",          "charts/trimtab",
      "--set-json", R"(controllers.spawner.receiver={"enabled": true, "namespaces": ["a", "b"], "secretName": "s"})"};
  Strings grants;
  Json rules;
  for (const Json& object : must(parse_yaml_documents(output_of(run(helm))))) {
    if (kube::key_of(object).name == "kelos-spawner-role") rules = at(object, "rules");
    if (to_text(at(object, "subjects")).contains("receiver"))
      grants.push_back(fmt::format("{} {} {}", text_at(object, "kind"), kube::key_of(object).ns,
                                   text_at(object, "roleRef", "name")));
  }
  CHECK(grants == Strings{"RoleBinding a kelos-spawner-role", "RoleBinding b kelos-spawner-role"});
  CHECK(rules == at(yaml(must(read_file("config/rbac/spawner-role.yaml"))), "rules"));
}

}  // namespace
}  // namespace trimtab::spawner
