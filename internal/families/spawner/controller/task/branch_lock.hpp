#pragma once

#include <optional>

#include "families/spawner/api/task.hpp"
#include "runtime/engine/controller.hpp"
#include "runtime/engine/turns.hpp"

// One Task at a time has a branch of a Workspace. A Task that waits for anything else is not in the line, so no line
// can deadlock with dependencies.
namespace trimtab::spawner {

/// Why the Task must wait, if another is ahead on its branch. The cost does not grow with the queue.
Result<std::optional<runtime::Outcome>> wait_for_branch(runtime::Context& context, const Task& task);

/// Takes one step towards the branch; nothing once the stored status has it, or if the Task names none.
Result<std::optional<runtime::Outcome>> take_branch(runtime::Context& context, const Task& task);

}  // namespace trimtab::spawner
