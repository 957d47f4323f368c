#include <iostream>

#include "base/yaml.hpp"
#include "families/spawner/api/kinds.hpp"
#include "families/spawner/cli/cancel.hpp"
#include "families/spawner/cli/logs.hpp"
#include "families/spawner/cli/run.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

constexpr const char* task_manager = "trimtab-task";

/// Where the Task is.
struct TaskPlace {
  kube::ConfigChoice cluster;
  std::string ns;

  std::vector<Flag> flags() {
    return {{"--kubeconfig", &cluster.kubeconfig, "Default: as kubectl finds it"},
            {"--context", &cluster.context, "Of the kubeconfig"},
            {"-n,--namespace", &ns, "Default: the context's"}};
  }

  std::string namespace_for(const kube::Client& client) const {
    if (!ns.empty()) return ns;
    return client.config().ns.empty() ? "default" : client.config().ns;
  }
};

struct TaskRunOptions : TaskPlace {
  spawner::TaskFlags task;
  bool watch = false;
  bool dry_run = false;
};

struct NamedTask : TaskPlace {
  std::string name;  ///< With or without "task/".

  Result<Json> read(const kube::Client& client) const {
    const kube::Key key{namespace_for(client), name.substr(name.starts_with("task/") ? name.find('/') + 1 : 0)};
    if (key.name.empty()) return invalid("name a Task");
    TRY(auto task, client.get_served({spawner::tasks, key}));
    if (!task) return Error{"NotFound", fmt::format("there is no Task {} in {}", key.name, key.ns)};
    return *std::move(task);
  }
};

struct TaskLogsOptions : NamedTask {
  spawner::LogOptions log;
};

int print_task(Json task) {
  if (kube::key_of(task).ns.empty()) task["metadata"].erase("namespace");
  std::cout << to_yaml(task);
  return 0;
}

Result<int> run_task(const TaskRunOptions& options) {
  const spawner::TaskFlags& flags = options.task;
  if (options.dry_run && flags.from.empty()) {
    TRY(Json task, spawner::task_from_flags(flags, options.ns));
    return print_task(std::move(task));
  }
  TRY(const kube::Client opened, kube::Client::open(options.cluster));
  const kube::Client client = opened.with({.field_manager = task_manager});
  const std::string ns = options.namespace_for(client);
  TRY(Json task,
      flags.from.empty() ? spawner::task_from_flags(flags, ns) : spawner::task_from_spawner(client, flags, ns));
  if (options.dry_run) return print_task(std::move(task));
  TRY(const Json created, client.create(spawner::tasks, task));
  std::cout << "task/" << kube::key_of(created).name << " created\n" << std::flush;
  if (!options.watch) return 0;
  TRY(const bool succeeded, spawner::await_end(client, created, {std::cout, std::cerr}));
  return succeeded ? 0 : 1;
}

Result<int> print_task_log(const TaskLogsOptions& options) {
  TRY(const kube::Client client, kube::Client::open(options.cluster));
  TRY(const Json task, options.read(client));
  TRY_VOID(spawner::print_log(client, task, options.log, {std::cout, std::cerr}));
  return 0;
}

Result<int> cancel_named_task(const NamedTask& options) {
  TRY(const kube::Client client, kube::Client::open(options.cluster));
  TRY(const Json task, options.read(client));
  TRY(const bool cancelled, spawner::cancel_task(client.with({.field_manager = task_manager}), task));
  std::cout << "task/" << kube::key_of(task).name << (cancelled ? " cancelled\n" : " has finished already\n");
  return 0;
}

}  // namespace

daemon::Subcommand task_run() {
  const auto options = std::make_shared<TaskRunOptions>();
  spawner::TaskFlags& task = options->task;
  std::vector<Flag> flags{
      {"-p,--prompt", &task.prompt, "What the agent is to do"},
      {"--prompt-file", &task.prompt_file, "The same from a file; - is standard input"},
      {"-t,--type", &task.type, "claude-code (the default), codex, gemini, opencode or cursor"},
      {"--secret", &task.secret, "The Secret with the agent's credentials"},
      {"--credential-type", &task.credential_type, "api-key (the default), oauth or none"},
      {"--model", &task.model, "Default: the agent's own"},
      {"--effort", &task.effort, "How hard the model is to think"},
      {"--image", &task.image, "Default: the operator's image for the type"},
      {"--workspace", &task.workspace, "The Workspace to check out"},
      {"--branch", &task.branch, "The branch to work on"},
      {"--agent-config", &task.agent_configs, "AgentConfigs, merged in this order"},
      {"--depends-on", &task.depends_on, "Tasks that must succeed first"},
      {"--env", &task.variables, "NAME=VALUE for the agent. A comma is part of the value; for more, repeat the flag"},
      {"--timeout", &task.timeout, "The Task fails if its Job takes longer. Default: six hours"},
      {"--name", &task.name, "Default: a random one"},
      {"--from", &task.from, "taskspawner/NAME: start from its template, which the other flags override"},
      {"-f,--values", &task.values_file, "With --from: the template's variables, as YAML; - is standard input"},
      {"--context-hosts", &task.context_hosts, "With --from: what its contextSources may ask from this machine"},
      {"-w,--watch", &options->watch, "Print its log, and exit with 0 if it succeeds and 1 if it fails"},
      {"--dry-run", &options->dry_run, "Print the Task, and do not create it"}};
  flags.append_range(options->flags());
  return {"task run", "Run a coding agent once", flags, [options] { return run_task(*options); }, 2, {"--env"}};
}

daemon::Subcommand task_logs() {
  const auto options = std::make_shared<TaskLogsOptions>();
  std::vector<Flag> flags{{"name", &options->name, "The Task"},
                          {"-f,--follow", &options->log.follow, "Go on until the Task ends"},
                          {"--raw", &options->log.raw, "Print the log as the agent wrote it"}};
  flags.append_range(options->flags());
  return {"task logs", "Wait for a Task's pod, and print what its agent says and does", flags,
          [options] { return print_task_log(*options); }, 2};
}

daemon::Subcommand task_cancel() {
  const auto options = std::make_shared<NamedTask>();
  std::vector<Flag> flags{{"name", &options->name, "The Task"}};
  flags.append_range(options->flags());
  return {"task cancel", "Stop a Task and keep it, so that its item is not spawned again", flags,
          [options] { return cancel_named_task(*options); }, 2};
}

}  // namespace trimtab::cmd
