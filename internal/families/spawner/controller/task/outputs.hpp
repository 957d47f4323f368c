#pragma once

#include "families/spawner/api/restore.hpp"
#include "families/spawner/api/task.hpp"
#include "families/spawner/controller/task/agent_log.hpp"
#include "runtime/engine/context.hpp"

// Reading the logs of a Task's pods, off the worker.
namespace trimtab::spawner {

struct AgentReport {
  Outputs outputs;  ///< Of the newest pod, without credentials.
  Usage usage;      ///< Of all that are still there.
  bool has_too_many_outputs = false;
};

/// Nothing until it has been read. It is read once for each `round`.
std::optional<Result<AgentReport>> read_report(runtime::Context& context, const Json& job, const std::string& round);

/// The log could not be read yet, and will be tried again. Dependants and the TTL wait for that.
bool outputs_pending(const Json& status);

/// Reads the outputs and the usage into the Task's status; while there are no outputs, again every 5 s until 30 s after
/// completion. False until the first attempt has ended.
bool capture_outputs(runtime::Context& context, const Json& job);

/// A Job deletes its pod at the deadline, and the log with it. This reads the usage so far just before.
void capture_usage_before_deadline(runtime::Context& context, const Json& job);

}  // namespace trimtab::spawner
