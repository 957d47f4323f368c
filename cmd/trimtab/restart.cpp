#include "families/nodetask/cli/restart.hpp"

#include <iostream>

#include "base/yaml.hpp"
#include "families/nodetask/task.hpp"
#include "inspect/tree/text.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

void tell_user(const std::string& line) { std::cout << inspect::printable(line) << '\n' << std::flush; }

/// Creates the task, or gives the one that is under way its new options.
Result<Json> submit_task(const kube::Client& client, const nodetask::RestartRequest& request) {
  const kube::Ref ref{nodetask::node_tasks, kube::key_of(request.task)};
  if (request.underway.is_null()) {
    TRY(Json task, client.create(ref.resource, request.task));
    tell_user(fmt::format("nodetask/{} created; it goes on without this command, until you delete it", ref.key.name));
    return task;
  }
  const std::string underway = fmt::format("nodetask/{} is under way already", ref.key.name);
  if (request.task == request.underway) {
    tell_user(underway + "; no second restart is started");
    return request.task;
  }
  TRY(Json task, client.patch(ref, merge_patch_between(request.underway, request.task))
                     .during(underway + ", and must be deleted to start another"));
  tell_user(underway + "; it goes on with these options");
  return task;
}

Result<int> restart_and_follow(const nodetask::RestartOptions& options) {
  TRY(const kube::Client client, kube::Client::open(options.cluster));
  TRY(const nodetask::RestartRequest request, nodetask::prepare_restart(client, options));
  for (const std::string& warning : request.warnings) std::cerr << "warning: " << inspect::printable(warning) << '\n';
  if (options.dry_run) {
    Json shown = kube::new_object(nodetask::node_tasks, kube::key_of(request.task));
    shown["spec"] = at(request.task, "spec");
    if (!request.underway.is_null()) std::cerr << "note: this task is under way already, and would be followed\n";
    std::cout << to_yaml(shown);
    return 0;
  }
  TRY(const Json task, submit_task(client, request));
  if (!options.no_wait) TRY_VOID(nodetask::follow_task(client, task, tell_user));
  return 0;
}

}  // namespace

daemon::Subcommand restart() {
  const auto options = std::make_shared<nodetask::RestartOptions>();
  return {"restart", "Restart a workload's pods, or one pod, through a NodeTask, and follow it", options->flags(),
          [options] { return restart_and_follow(*options); }};
}

}  // namespace trimtab::cmd
