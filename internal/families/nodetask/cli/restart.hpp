#pragma once

#include <functional>

#include "base/flag.hpp"
#include "kube/client.hpp"

// `trimtab restart`.
namespace trimtab::nodetask {

struct RestartOptions {
  Strings arguments;  ///< KIND/NAME, or KIND NAME.
  std::string ns;
  kube::ConfigChoice cluster;

  std::string max_unavailable;
  std::optional<Duration> pause;
  std::string selector;
  std::string last;
  bool ignore_budget = false;
  bool accept_gap = false;
  bool accept_template_change = false;
  std::string require_phase;
  std::string window;
  Duration window_duration{};
  std::string time_zone;
  std::optional<Duration> timeout;
  Duration time_to_live = 24h;
  bool dry_run = false;
  bool no_wait = false;

  std::vector<Flag> flags();
};

/// What the command is to do.
struct RestartRequest {
  /// A new task or, if `underway` is set, that one with the options that were given.
  Json task;
  /// An unfinished task that restarts the same pods, and no later than asked; null if there is none.
  Json underway;
  Strings warnings;
};

/// Looks up the workload or the pod, and the tasks. It refuses and warns as the webhook does, which may not run.
Result<RestartRequest> prepare_restart(const kube::Client& client, const RestartOptions& options);

/// Tells of each step of a task until it has finished. It is an error if it fails, is refused or is deleted.
Result<> follow_task(const kube::Client& client, const Json& task, const std::function<void(const std::string&)>& tell);

}  // namespace trimtab::nodetask
