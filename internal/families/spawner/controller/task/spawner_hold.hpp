#pragma once

#include <optional>

#include "runtime/engine/context.hpp"

// A Task that a TaskSpawner has made starts only while that is there, and is neither suspended nor being deleted. So
// deleting a spawner starts nothing, whether its Tasks are collected or orphaned.
namespace trimtab::spawner {

/// Why the Task must wait. `spawner` is the one whose name it bears, or null if there is none.
std::optional<runtime::Outcome> spawner_hold(const Json& task, const Json& spawner);

/// The same for the Task that is being reconciled.
Result<std::optional<runtime::Outcome>> wait_for_spawner(runtime::Context& context);

}  // namespace trimtab::spawner
