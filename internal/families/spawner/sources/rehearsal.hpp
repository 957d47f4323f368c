#pragma once

#include "families/spawner/api/task_spawner.hpp"

namespace trimtab::spawner {

/// The variables of a run by hand, but for `Context`. Those of the source are empty text, 0, an empty list or null.
Json blank_variables(const TaskSpawner& spawner);

/// Decodes a TaskSpawner, and finds what would otherwise show only with its first item: a misspelt variable in any
/// template, or an unreadable poll interval.
void check_spawner_spec(const Field& object);

}  // namespace trimtab::spawner
