#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "families/spawner/api/context_source.hpp"
#include "families/spawner/api/source.hpp"
#include "families/spawner/api/task.hpp"

namespace trimtab::spawner {

/// On a TaskSpawner, as "true": its Tasks may check out anyone's pull request.
inline constexpr const char* allow_forks_annotation = "trimtab.dev/allow-forks";

/// How often a receiver renews `status.receiverTime` of the TaskSpawners that it serves.
inline constexpr Duration receiver_heartbeat = 5min;

struct TaskSpawner {
  /// One of the accounts that its Tasks are spread over.
  struct Credential {
    std::string name;
    Json value;  ///< As a Task's `credentials`.
  };

  kube::Key key;
  std::string uid;
  Source source;
  Duration poll_interval{};
  std::int64_t max_concurrency = 0;  ///< 0 for no limit.
  std::int64_t max_total_tasks = 0;  ///< 0 for no limit.
  bool suspended = false;
  bool allows_forks = false;
  std::vector<Credential> credentials;

  Agent agent;
  Json copied;  ///< The fields of the template that a Task takes as they are.
  std::optional<Template> name;
  Template prompt;
  Template branch;
  std::map<std::string, Template> labels;
  std::map<std::string, Template> annotations;
  std::vector<ContextSource> context_sources;

  /// Whether its work arrives as deliveries, so that it needs no pod of its own.
  bool is_served_by_receiver() const;
  /// Sorted, each once.
  Strings context_secrets() const;
};

/// Go's notation or whole seconds; at least a second.
Result<Duration> parse_poll_interval(std::string_view text);

/// An unreadable poll interval counts as five minutes here; admission refuses it.
TaskSpawner decode_task_spawner(const Field& object);

}  // namespace trimtab::spawner
