#pragma once

#include <optional>

#include "families/spawner/api/task_spawner.hpp"
#include "runtime/engine/context.hpp"

namespace trimtab::spawner {

/// Counts a TaskSpawner's Tasks. After a restore it gives them their owner again, and says what it waits for while
/// fewer are there than were counted.
Result<std::optional<runtime::Outcome>> keep_tally(runtime::Context& context, const TaskSpawner& spawner);

}  // namespace trimtab::spawner
