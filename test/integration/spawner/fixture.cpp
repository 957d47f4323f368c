#include "fixture.hpp"

#include <fcntl.h>

namespace trimtab::spawner {
namespace {

OperatorOptions for_spawners(OperatorOptions options, const GitHub& github) {
  options.families = "spawner";
  options.family_flags.push_back("--github-apis=github.example=" + github.url() + ",github.com=" + github.url());
  return options;
}

}  // namespace

std::string task_manifest(const std::string& name, const std::string& more) {
  return fmt::format(
      "{{apiVersion: kelos.dev/v1alpha1, kind: Task, metadata: {{name: {}}}, spec: {{type: codex, "
      "credentials: {{type: api-key, secretRef: {{name: model}}}}, {}}}}}",
      name, more);
}

std::string spawner_manifest(const std::string& name, const std::string& when, const std::string& more,
                             const std::string& pattern) {
  return fmt::format(
      "{{apiVersion: kelos.dev/v1alpha1, kind: TaskSpawner, metadata: {{name: {}}}, spec: {{when: {{{}}}, "
      "taskTemplate: {{type: codex, credentials: {{type: api-key, secretRef: {{name: model}}}}, "
      "workspaceRef: {{name: shop}}, {}}}, {}}}}}",
      name, when, pattern, more);
}

Json named(const Json& list, const std::string& name) {
  for (const Json& entry : list) {
    if (text_at(entry, "name") == name) return entry;
  }
  return {};
}

std::string as_received(const Json& text) {
  std::string received = text_of(text);
  for (auto i = received.find('$'); i != std::string::npos; i = received.find('$', i + 1)) {
    if (received[i + 1] == '(') FAIL("the kubelet would expand " << received);
    if (received[i + 1] == '$') received.erase(i, 1);
  }
  return received;
}

Agents::Agents(OperatorOptions options) : trimtab(*this, for_spawners(std::move(options), github)) {
  github.set("/repos/acme/shop/issues", Json::array());
  apply(R"(
{apiVersion: v1, kind: Secret, metadata: {name: github}, stringData: {GITHUB_TOKEN: "ghp_stand_in\n"}}
---
apiVersion: kelos.dev/v1alpha1
kind: Workspace
metadata: {name: shop}
spec: {repo: "https://github.example/acme/shop.git", secretRef: {name: github}})");
}

void Agents::use_app() {
  const TextMap app{
      {"appID", GitHub::app_id}, {"installationID", GitHub::installation_id}, {"privateKey", github.app_key()}};
  patch(builtin::secrets, "github", to_text({{"stringData", app}}));
}

Json Agents::add_spawner(const std::string& name, const std::string& when, const std::string& more,
                         const std::string& pattern) const {
  return apply(spawner_manifest(name, when, more, pattern));
}

Json Agents::add_task(const std::string& name, const std::string& more) const {
  return apply(task_manifest(name, more));
}

Strings Agents::events_of(const std::string& name, const std::string& reason) const {
  Strings messages;
  for (const Json& event : events(name)) {
    if (text_at(event, "reason") == reason) messages.push_back(text_at(event, "message"));
  }
  return messages;
}

Json Agents::await_phase(const std::string& task, const std::string& phase) const {
  return await(tasks, task, [&](const Json& found) { return phase_of(found) == phase; });
}

void Agents::end_agent(const std::string& task, int exit_code) const {
  const Json running = await(tasks, task, [](const Json& found) {
    return phase_of(found) == "Running" && at(found, "status").contains("podName");
  });
  patch(
      builtin::pods, text_at(running, "status", "podName"),
      fmt::format("{{status: {{phase: {}, containerStatuses: [{{name: kelos-agent, image: i, imageID: i, ready: false, "
                  "restartCount: 0, state: {{terminated: {{exitCode: {}}}}}}}]}}}}",
                  exit_code == 0 ? "Succeeded" : "Failed", exit_code),
      "status");
}

Command Agents::as_spawner(Strings arguments) const {
  const kube::Key account{ns(), "kelos-spawner"};
  EVENTUALLY(cluster().allows(account, "create", tasks, ns()));
  const Path kubeconfig = folder.path() / "kubeconfig";
  must(write_file(kubeconfig, fmt::format(R"(
current-context: c
contexts: [{{name: c, context: {{cluster: c, user: c}}}}]
clusters: [{{name: c, cluster: {{server: "{}", certificate-authority: "{}"}}}}]
users: [{{name: c, user: {{token: "{}"}}}}])",
                                          client().config().server.origin(), client().config().ca.file.string(),
                                          cluster().token(account))));
  arguments.insert(arguments.begin(), built("trimtab"));
  return {.arguments = std::move(arguments), .environment = {{"KUBECONFIG", kubeconfig}}};
}

Command Agents::spawner_command(const std::string& name, const kube::Resource& workload) const {
  const Json found = await(workload, name);
  const Json& spec = workload == builtin::deployments ? at(found, "spec") : at(found, "spec", "jobTemplate", "spec");
  const Json container = named(at(spec, "template", "spec", "containers"), "spawner");
  Command command = as_spawner({});
  for (const Json& argument : at(container, "args")) command.arguments.push_back(as_received(argument));
  command.arguments.emplace_back("--metrics-bind-address=127.0.0.1:0");
  for (const Json& variable : at(container, "env")) {
    const Json& source = at(variable, "valueFrom", "secretKeyRef");
    if (const auto value = kube::secret_value(get(builtin::secrets, text_at(source, "name")), text_at(source, "key")))
      command.environment[text_at(variable, "name")] = *value;
  }
  return command;
}

void Agents::route_spawner_through(const FaultProxy& proxy) const {
  const Path kubeconfig = folder.path() / "kubeconfig";
  Json config = yaml(must(read_file(kubeconfig)));
  config["clusters"][0]["cluster"]["server"] = proxy.url();
  must(write_file(kubeconfig, to_text(config)));
}

Process Agents::launch(const std::string& name, Command command) const {
  must(write_file(folder.path() / name, ""));
  const Descriptor output(open((folder.path() / name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  command.ends_with_thread = true;
  return must(Process::start(command, -1, output.get(), output.get()));
}

std::string Agents::log_of(const std::string& name) const { return must(read_file(folder.path() / name)); }

}  // namespace trimtab::spawner
