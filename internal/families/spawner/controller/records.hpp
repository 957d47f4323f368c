#pragma once

#include <functional>

#include "families/spawner/api/task.hpp"
#include "families/spawner/api/usage.hpp"
#include "runtime/engine/context.hpp"

// A Task whose agent has run leaves a TaskRecord, named after its UID, with what is known of its usage.
namespace trimtab::spawner {

/// What a budget needs to know of a TaskRecord.
struct RecordedRun {
  std::string task_uid;
  kube::FlatLabels labels;
  std::string agent_type;
  Usage usage;
  Timestamp completed;

  bool operator==(const RecordedRun&) const = default;
};

/// Makes the record of the Task that is being reconciled, or adds the usage that it lacks. `ending` is a Task's status.
Result<> record_run(runtime::Context& context, const Task& task, const Json& ending);
Result<bool> is_recorded(runtime::Context& context);

/// Visits this namespace's records of Tasks that were completed from one moment until before another.
Result<> for_each_record(runtime::Context& context, Timestamp from, Timestamp until,
                         const std::function<void(const RecordedRun&)>& visit);

/// Deletes it once its time has passed.
Result<runtime::Outcome> reconcile_record(runtime::Context& context);

}  // namespace trimtab::spawner
