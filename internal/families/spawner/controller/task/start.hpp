#pragma once

#include <variant>

#include "families/spawner/api/task.hpp"
#include "families/spawner/controller/task/shared.hpp"

namespace trimtab::spawner {

/// Takes a Task that has no Job past its dependencies, its spawner, its budgets and its branch. Gives its new Job, or
/// what it waits for.
Result<std::variant<Json, runtime::Outcome>> start_task(runtime::Context& context, const Task& task,
                                                        TaskShared& shared);

}  // namespace trimtab::spawner
