#pragma once

#include <map>
#include <optional>
#include <string>

#include "families/spawner/api/task_spawner.hpp"
#include "families/spawner/sources/work.hpp"
#include "kube/client.hpp"

namespace trimtab::spawner {

/// A Task without its spec and results, which can be large and which no spawner reads.
Json outline_of(Json task);

/// What a TaskSpawner says while GitHub will not tell who has write access.
inline constexpr const char* permissions_unknown =
    "GitHub will not say who has write access, so only owners, public members and collaborators are trusted; give a "
    "token that has write access itself";

/// A TaskSpawner's Tasks and limits, and the part of its status that `spawn` and `receive` write.
///
/// Making a Task and counting it are two writes. So each Task carries its number, and the total follows from the Tasks
/// whenever the second write is missed or repeated.
class Ledger {
 public:
  /// Reads its Tasks from the API server. `unrecorded` is a total that is not yet in the status, or 0; it outlives the
  /// ledger, so that a failed write loses nothing even if the Tasks go.
  static Result<Ledger> open(const kube::Client& client, const Json& object, const TaskSpawner& spawner,
                             std::int64_t& unrecorded);

  /// Outlines, by name.
  const std::map<std::string, Json>& tasks() const { return tasks_; }
  std::int64_t active() const;
  /// Whether the limits allow one more Task.
  bool has_room() const;

  /// False if there is a Task of that name. If the name is from a template, that Task must be this spawner's.
  Result<bool> create(const std::string& name, const Work& work);
  /// Deletes a Task. False while a finalizer holds it.
  Result<bool> remove(const std::string& name);

  /// Writes `fields`, of which a null one is removed, the count of Tasks, and the conditions `SourceReady`,
  /// `TaskBudgetExhausted` and, if that is `known`, `PermissionsKnown`.
  Result<> record(const Result<>& outcome, const Json& fields = Json::object(), std::optional<bool> known = {});

 private:
  Ledger(const kube::Client& client, const Json& object, const TaskSpawner& spawner, std::int64_t& unrecorded)
      : client_(client), object_(object), spawner_(spawner), unrecorded_(unrecorded) {}

  /// One that has its label counts, even with an owner from before a restore, unless it is on its way out.
  bool is_own(const Json& task) const;
  /// How many Tasks there have been.
  std::int64_t total() const;
  bool is_spent(std::int64_t total) const { return spawner_.max_total_tasks > 0 && total >= spawner_.max_total_tasks; }

  const kube::Client& client_;
  const Json& object_;
  const TaskSpawner& spawner_;
  std::int64_t& unrecorded_;
  std::map<std::string, Json> tasks_;
};

}  // namespace trimtab::spawner
