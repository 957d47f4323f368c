#pragma once

#include "families/spawner/controller/budgets.hpp"
#include "families/spawner/controller/settings.hpp"
#include "families/spawner/controller/task/metrics.hpp"

namespace trimtab::spawner {

/// What the reconciles of all Tasks share.
struct TaskShared {
  Settings settings;
  StartingTasks starting;
  TaskMetrics metrics;
};

}  // namespace trimtab::spawner
