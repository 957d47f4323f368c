#include <future>

#include "fixture.hpp"

// `trimtab task run`, `logs` and `cancel`. The tests play the operator, and the proxy plays the kubelet's logs.
namespace trimtab::spawner {
namespace {

struct Terminal : Sandbox {
  Terminal() {
    user("person",
         "[{apiGroups: [kelos.dev, ''], resources: [tasks, taskspawners, pods], verbs: [create, get, list, patch, "
         "watch]}]");
    EVENTUALLY(cluster().allows({ns(), "person"}, "create", tasks, ns()));
    proxy.emplace(client().config(), cluster().token({ns(), "person"}));
    must(
        write_file(folder.path() / "config",
                   fmt::format("{{current-context: c, contexts: [{{name: c, context: {{cluster: c, namespace: {}}}}}], "
                               "clusters: [{{name: c, cluster: {{server: '{}'}}}}]}}",
                               ns(), proxy->url())));
  }

  std::future<Result<Finished>> start(Strings arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), {built("trimtab"), "task"});
    const Command command{.arguments = arguments, .environment = {{"KUBECONFIG", folder.path() / "config"}}};
    return std::async(std::launch::async, [=] { return run_process(command, {.deadline = patience, .input = input}); });
  }
  Finished task(Strings arguments, const std::string& input = "") const {
    return must(start(std::move(arguments), input).get());
  }

  /// Gives the Task `t` a pod with this status.
  void give_pod(const std::string& pod, const std::string& status) const {
    await(builtin::service_accounts, "person");
    apply("{apiVersion: v1, kind: Pod, metadata: {name: " + pod +
          "}, spec: {serviceAccountName: person, "
          "initContainers: [{name: git-clone, image: i}], containers: [{name: kelos-agent, image: i}]}}");
    patch(builtin::pods, pod, "{status: " + status + "}", "status");
    patch(tasks, "t", "{status: {phase: Running, podName: " + pod + "}}", "status");
  }

  TemporaryFolder folder = must(TemporaryFolder::make());
  std::optional<FaultProxy> proxy;
};

TEST_CASE("task run makes a Task from flags, or says which flag is missing") {
  const Terminal terminal;
  const Finished made =
      terminal.task({"run", "--prompt-file=-", "-t", "codex", "--secret=model", "--workspace=shop",
                     "--agent-config=a,b", "--env=A=b=2", "--env", "B=[1,2],C=3,", "--timeout=90s", "--effort=high"},
                    "\xEF\xBB\xBFOne\r\nTwo");
  const Json task = terminal.list(tasks).at(0);
  CHECK(output_of(made) == "task/" + kube::key_of(task).name + " created\n");
  CHECK(at(task, "spec") ==
        yaml(R"({type: codex, prompt: "One\nTwo", effort: high, credentials: {type: api-key, secretRef: {name: model}},
    workspaceRef: {name: shop}, agentConfigRefs: [{name: a}, {name: b}], podOverrides: {activeDeadlineSeconds: 90, env: [{name: A, value: "b=2"}, {name: B, value: "[1,2],C=3,"}]}})"));
  CHECK_THAT(terminal.task({"run", "-p", "p"}).errors, ContainsSubstring("--secret"));
  CHECK_THAT(terminal.task({"run", "-p", "p", "--secret=s", "--env=A"}).errors, ContainsSubstring("NAME=VALUE"));
  CHECK(terminal.task({"run", "--secret=s"}).exit_code == 2);
  CHECK(text_at(yaml(output_of(terminal.task({"run", "-p", "p", "--credential-type=none", "--dry-run"}))), "kind") ==
        "Task");
  CHECK(terminal.list(tasks).size() == 1);
}

TEST_CASE("task run --from renders a TaskSpawner's template into a Task that the spawner does not count") {
  const Terminal terminal;
  terminal.apply(spawner_manifest(
      "s", "githubIssues: {}", "",
      R"(model: old, podOverrides: {env: [{name: A, value: old}, {name: B, value: $(A)}]}, promptTemplate: '{{.Title}}{{.Body}} {{if eq .ID "7"}}seven{{end}}')"));
  output_of(terminal.task({"run", "--from=taskspawner/s", "-f", "-", "--model=new", "--env=A=new", "--name=t"},
                          "{Title: Fix, ID: 7}"));
  const Json task = terminal.get(tasks, "t");
  CHECK(text_at(task, "spec", "prompt") + " " + text_at(task, "spec", "model") == "Fix seven new");
  CHECK(at(task, "spec", "podOverrides", "env") == yaml("[{name: A, value: new}, {name: B, value: $(A)}]"));
  CHECK((kube::label_of(task, spawner_label).empty() && kube::controller_of(task).is_null()));
  CHECK_THAT(terminal.task({"run", "--from=taskspawner/s", "-f", "-"}, "title: x").errors,
             ContainsSubstring("no variable title"));
  CHECK_THAT(terminal.task({"run", "--from=taskspawner/none"}).errors, ContainsSubstring("no TaskSpawner none"));
}

TEST_CASE("task run --watch prints each line of the log once, and exits as the Task does, even if that goes at once") {
  Terminal terminal;
  const std::string phase = GENERATE("Succeeded", "Failed");
  const std::string line = R"({"type":"item.completed","item":{"type":"agent_message","text":"Hello"}})"
                           "\n";
  terminal.proxy->inject("GET", "/log", {.reply = HttpResponse{200, {}, line}});
  auto watching = terminal.start({"run", "-p", "p", "-t", "codex", "--secret=model", "--name=t", "-w"});
  terminal.await(tasks, "t");
  terminal.give_pod("t-1", "{phase: Running}");
  EVENTUALLY(!terminal.proxy->requests("GET", "/log").empty());
  terminal.proxy->inject("GET", "/log", {.reply = HttpResponse{200, {}, line + "pr: 12\n"}});
  terminal.patch(tasks, "t", "{status: {phase: " + phase + "}}", "status");
  terminal.remove(tasks, "t");
  const Finished finished = must(watching.get());
  CHECK(finished.output == "task/t created\nHello\npr: 12\n");
  CHECK(finished.exit_code == (phase == "Succeeded" ? 0 : 1));
}

TEST_CASE("task cancel marks a Task that has not finished, and no other") {
  const Terminal terminal;
  CHECK(terminal.task({"cancel", "t"}).exit_code == 2);
  for (const char* name : {"t", "done"}) terminal.apply(task_manifest(name, "prompt: p"));
  terminal.patch(tasks, "done", "{status: {phase: Succeeded}}", "status");
  CHECK(output_of(terminal.task({"cancel", "task/t"})) == "task/t cancelled\n");
  CHECK(output_of(terminal.task({"cancel", "done"})) == "task/done has finished already\n");
  CHECK(is_cancelled(terminal.get(tasks, "t")));
  CHECK(!is_cancelled(terminal.get(tasks, "done")));
}

TEST_CASE("task logs waits for the pod, and shows the step that failed before the agent") {
  Terminal terminal;
  CHECK(terminal.task({"logs", "t"}).exit_code == 2);
  terminal.apply(task_manifest("t", "prompt: p"));
  terminal.proxy->inject("GET", "/log?container=git-clone", {.reply = HttpResponse{200, {}, "fatal: not found\n"}});
  auto logs = terminal.start({"logs", "t"});
  EVENTUALLY(!terminal.proxy->requests("WATCH").empty());
  terminal.give_pod("t-1",
                    "{phase: Failed, initContainerStatuses: [{name: git-clone, image: i, imageID: i, ready: false, "
                    "restartCount: 0, state: {terminated: {exitCode: 128}}}]}");
  CHECK(output_of(must(logs.get())) == "fatal: not found\n");

  terminal.patch(tasks, "t", "{status: {phase: Failed, podName: null, message: no Workspace}}", "status");
  const Finished none = terminal.task({"logs", "-f", "t"});
  CHECK(none.exit_code == 2);
  CHECK_THAT(none.errors, ContainsSubstring("no Workspace"));
}

}  // namespace
}  // namespace trimtab::spawner
