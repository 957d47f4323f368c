#include "families/spawner/cli/cancel.hpp"
#include "families/spawner/programs/new_task.hpp"
#include "runs.hpp"

namespace trimtab::spawner {
namespace {

TEST_CASE("a Task's outputs reach its dependant's prompt, and the issue text in that prompt is not rendered") {
  const Runs world("---KELOS_OUTPUTS_START---\npr: 12\n---KELOS_OUTPUTS_END---\n");
  const Json spawner = world.add_spawner(
      "s", "githubWebhook: {events: [issues]}", "",
      R"(dependsOn: [first], promptTemplate: '{{.Title}} for {{`{{index .Deps "first" "Results" "pr"}}`}}')");
  must(world.client().create(tasks, must(build_task(must(decode(spawner, "Invalid", decode_task_spawner)), "second",
                                                    {.variables = {{"Title", "{{.Deps}}"}}}))));
  world.await_phase("second", "Waiting");
  world.add_task("first");
  world.end_agent("first");
  const Json first = world.await_phase("first", "Succeeded");
  CHECK(at(first, "status", "results") == yaml("{pr: '12'}"));
  CHECK((at(first, "status").contains("startTime") && at(first, "status").contains("completionTime")));
  CHECK(as_received(world.agent_of("second")["args"][0]) == "{{.Deps}} for 12");
}

TEST_CASE("a finished Task never runs again, and one whose Job is deleted fails") {
  Runs world;
  world.add_task("done");
  world.add_task("cut");
  world.end_agent("done");
  world.await_ready(tasks, "done");
  world.await_phase("cut", "Running");
  world.remove(builtin::jobs, "done");
  world.remove(builtin::jobs, "cut");
  world.await_failure(tasks, "cut", "JobDeleted");
  world.trimtab.restart();
  world.trimtab.expect_quiet();
  CHECK(world.list(builtin::jobs).empty());
  CHECK(phase_of(world.get(tasks, "done")) == "Succeeded");
}

TEST_CASE("a failure spreads to dependants, a cycle fails, and the TTL deletes Tasks with or without a Job") {
  const Runs world;
  world.add_task("a", "prompt: p, dependsOn: [b]");
  world.add_task("b", "prompt: p, dependsOn: [a]");
  world.await_failure(tasks, "a", "DependencyFailed");
  world.await_failure(tasks, "b", "DependencyFailed");
  world.add_task("jobless", "prompt: p, dependsOn: [a], ttlSecondsAfterFinished: 1");
  world.add_task("broken", "prompt: p, ttlSecondsAfterFinished: 0");
  world.end_agent("broken", 3);
  world.await_gone(tasks, "broken");
  world.await_gone(tasks, "jobless");
  CHECK(world.list(builtin::jobs).empty());
  EVENTUALLY(to_text(world.events("broken")).contains("TaskExpired"));
  CHECK_THAT(to_text(world.events("broken")), ContainsSubstring("exit code 3"));
}

TEST_CASE("the TTL of a Task that Git or a graph keeps takes its children, and spares the Task") {
  Runs world(log_with_outputs("pr: 7"));
  world.patch(workspaces, "shop", "spec: {files: [{path: a, content: a}]}");
  const TextMap marks{{"flux", "labels: {kustomize.toolkit.fluxcd.io/name: apps}"},
                      {"argo", "annotations: {argocd.argoproj.io/tracking-id: apps}"},
                      {"graph", "labels: {trimtab.dev/owner-uid: u}"}};
  for (const auto& [name, mark] : marks) {
    world.add_task(fmt::format("{}, {}", name, mark),
                   "prompt: p, workspaceRef: {name: shop}, ttlSecondsAfterFinished: 0");
    world.end_agent(name);
    world.await_gone(builtin::jobs, name);
    world.await_gone(builtin::config_maps, name + "-files");
    world.await(tasks, name, [](const Json& task) { return true_at(task, "status", "expired"); });
  }
  world.trimtab.restart();
  world.trimtab.expect_quiet();
  for (const auto& [name, mark] : marks)
    CHECK(text_at(world.await_phase(name, "Succeeded"), "status", "results", "pr") == "7");
  CHECK(world.jobs_made() == 3);
}

TEST_CASE("a cancelled Task is stopped, counted and kept, whatever its TTL") {
  const Runs world(R"({"type":"turn.completed","usage":{"input_tokens":5}})");
  world.add_task("running", "prompt: p, branch: b");
  world.await(tasks, "running", [](const Json& task) { return at(task, "status").contains("podName"); });
  world.add_task("queued", "prompt: p, branch: b, ttlSecondsAfterFinished: 0");
  world.await_failure(tasks, "queued", "BranchLocked");
  for (const char* name : {"queued", "running"}) {
    CHECK(must(cancel_task(world.client(), world.get(tasks, name))));
    world.await_failure(tasks, name, "TaskCancelled");
  }
  EVENTUALLY(world.list(builtin::pods).empty());
  world.await(tasks, "queued", [](const Json& task) { return true_at(task, "status", "expired"); });
  CHECK(!must(cancel_task(world.client(), world.get(tasks, "running"))));
  CHECK(world.jobs_made() == 1);
  REQUIRE(world.list(task_records).size() == 1);
  CHECK(integer_at(world.list(task_records).front(), "spec", "usage", "inputTokens") == 5);
}

TEST_CASE("a password in a URL stays out of the Job, and what the agent prints of its Secrets out of the status") {
  const Runs world(log_with_outputs("key: model-key-1, password-1\npr: 7"));
  world.apply("{apiVersion: v1, kind: Secret, metadata: {name: model}, stringData: {CODEX_API_KEY: model-key-1}}");
  world.add(workspaces, "w", R"(repo: "https://ann:password-1@git.example/acme/shop",
    remotes: [{name: upstream, url: "https://password-2@git.example/acme/up"}])");
  world.add(agent_configs, "c", R"(skills: [{source: "https://ann:password-3@git.example/acme/skills"}],
    mcpServers: [{name: m, type: http, url: "https://ann:password-4@m.example"}])");
  world.add_task("t", "prompt: p, workspaceRef: {name: w}, agentConfigRef: {name: c}");
  CHECK(!to_text(world.pod_of("t")).contains("password-"));

  const Json logins = world.get(builtin::secrets, "t-git-logins");
  const Json agent = world.agent_of("t");
  TextMap environment;
  for (const Json& variable : at(agent, "env")) {
    environment[text_at(variable, "name")] =
        kube::secret_value(logins, text_at(variable, "valueFrom", "secretKeyRef", "key"))
            .value_or(text_at(variable, "value"));
  }
  CHECK(output_of(run({"git", "ls-remote", "--get-url", "https://git.example/acme/shop"}, "", environment)) ==
        "https://ann:password-1@git.example/acme/shop\n");

  world.end_agent("t");
  CHECK(at(world.await_phase("t", "Succeeded"), "status", "results") == yaml("{key: '(hidden), (hidden)', pr: '7'}"));
}

TEST_CASE("one Task at a time has a branch, with late watches and across a restart") {
  Runs world;
  world.add_task("waits-for-newer", "prompt: p, branch: b, dependsOn: [t3]");
  world.await_phase("waits-for-newer", "Waiting");
  REQUIRE(world.trimtab.stop() == 0);
  for (const char* name : {"t0", "t1", "t2", "t3"}) world.add_task(name, "prompt: p, branch: b");
  world.trimtab.proxy().delay_watches("jobs", 1h);
  world.trimtab.start();
  EVENTUALLY(std::ranges::none_of(world.list(tasks), [](const Json& task) { return phase_of(task).empty(); }));
  EVENTUALLY(!world.list(builtin::jobs).empty());  // a Task has its phase before its Job
  world.trimtab.await_idle();
  CHECK(world.list(builtin::jobs).size() == 1);
  world.trimtab.proxy().heal();
  world.trimtab.proxy().inject("GET", "/log?", {.reply = HttpResponse()});
  world.trimtab.restart();

  std::set<std::string> ended;
  while (ended.size() < 5) {
    EVENTUALLY(world.list(builtin::jobs).size() > ended.size());
    const auto jobs = world.list(builtin::jobs);
    REQUIRE(jobs.size() == ended.size() + 1);
    for (const Json& job : jobs) {
      if (ended.insert(kube::key_of(job).name).second) world.end_agent(kube::key_of(job).name);
    }
  }
}

TEST_CASE("a Task gets its own App token, which is renewed before it expires") {
  Runs world;
  world.use_app();
  world.github.set_token_life(5min + 3s);
  world.add_task("t", "prompt: p, workspaceRef: {name: shop}");
  const Json variables = at(world.agent_of("t"), "env");
  world.github.set_token_life(1h);
  CHECK(text_at(named(variables, "GH_ENTERPRISE_TOKEN"), "valueFrom", "secretKeyRef", "name") == "t-github-token");
  CHECK(text_at(named(variables, "KELOS_GITHUB_TOKEN_FILE"), "value") == "/kelos/github-token/GITHUB_TOKEN");
  world.await(builtin::secrets, "t-github-token",
              [](const Json& secret) { return kube::secret_value(secret, "GITHUB_TOKEN") != "ghs_1"; });
  CHECK(!world.trimtab.log().contains("ghs_"));
  for (const Passing& watch : world.trimtab.proxy().requests("WATCH", "/secrets"))
    CHECK_THAT(watch.target, ContainsSubstring("metadata.name"));

  world.patch(builtin::secrets, "github", "{stringData: {appID: '9'}}");
  world.add_task("refused", "prompt: p, workspaceRef: {name: shop}");
  CHECK_THAT(world.await_failure(tasks, "refused", "GitHubTokenFailed"), ContainsSubstring("401"));
  CHECK(phase_of(world.get(tasks, "refused")) == "Failed");
  world.remove(tasks, "t");
  world.await_gone(tasks, "t");
  CHECK(world.get(builtin::secrets, "t-github-token").is_null());
}

TEST_CASE("the agent gets its configuration, and no Secret's value shows in the Job") {
  const Runs world;
  world.add_task("t",
                 "prompt: p, model: m, agentConfigRef: {name: c}, podOverrides: {activeDeadlineSeconds: 600, "
                 "env: [{name: KELOS_MODEL, value: lost}, {name: EXTRA, value: kept}]}");
  world.await_failure(tasks, "t", "AgentConfigNotFound");
  world.apply(R"(
apiVersion: kelos.dev/v1alpha1
kind: AgentConfig
metadata: {name: c}
spec:
  agentsMD: Be $(brief)
  skills: [{source: acme/skills}]
  mcpServers: [{name: m, type: http, url: "https://m.example", headers: {GITHUB_TOKEN: inline, A: b}, headersFrom: {secretRef: {name: github}}}])");
  const Json agent = world.agent_of("t");
  Strings names;
  for (const Json& variable : at(agent, "env")) names.push_back(text_at(variable, "name"));
  CHECK(join(names, " ") ==
        "KELOS_MODEL KELOS_AGENT_TYPE CODEX_API_KEY KELOS_AGENTS_MD KELOS_PLUGIN_DIR KELOS_MCP_SERVERS EXTRA");
  CHECK(as_received(at(named(at(agent, "env"), "KELOS_AGENTS_MD"), "value")) == "Be $(brief)");
  CHECK(text_at(agent, "image") == "ghcr.io/kelos-dev/codex:latest");
  CHECK(!to_text(world.pod_of("t")).contains("ghp_"));
  CHECK(
      must(parse_json(*kube::secret_value(world.get(builtin::secrets, "t-mcp"), "KELOS_MCP_SERVERS"))) ==
      yaml(
          R"({mcpServers: {m: {type: http, url: "https://m.example", headers: {GITHUB_TOKEN: "ghp_stand_in\n", A: b}}}})"));
}

}  // namespace
}  // namespace trimtab::spawner
