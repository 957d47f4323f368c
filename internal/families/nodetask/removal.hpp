#pragma once

#include "families/nodetask/task.hpp"

namespace trimtab::nodetask {

/// Why the task must wait for its window; nothing while that is open. A task that waits lets others have their turn.
std::optional<runtime::Outcome> await_window(runtime::Context& context, const Task& task);

/// Asks the operation for its next step, and removes the pods that it names, as far as `spec.suspend`, the window,
/// the turn and the disruption budgets allow.
Result<Progress> take_step(runtime::Context& context, const Task& task);

}  // namespace trimtab::nodetask
