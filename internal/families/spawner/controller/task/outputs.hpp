#pragma once

#include "families/spawner/api/restore.hpp"
#include "families/spawner/api/task.hpp"
#include "runtime/engine/context.hpp"

// What an agent reports at the end of its log.
namespace trimtab::spawner {

struct Outputs {
  Strings lines;
  TextMap results;  ///< From the lines of the form "key: value".
};

Outputs parse_outputs(std::string_view log);

/// The log could not be read yet, and will be tried again. Dependants and the TTL wait for that.
bool outputs_pending(const Json& status);

/// Reads the log of the Job's agent into the Task's status; while that gives nothing, again every 5 s until 30 s after
/// completion. False until the first attempt has ended.
bool capture_outputs(runtime::Context& context, const Json& job);

}  // namespace trimtab::spawner
