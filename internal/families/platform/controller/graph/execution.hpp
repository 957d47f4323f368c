#pragma once

#include "families/platform/controller/graph/state.hpp"

namespace trimtab::platform {

/// One reconcile of a graph: it records the inventory, takes each node in turn and, once all are ready, prunes. At each
/// step it reads, has the planner decide, and writes. It never waits: what it reads is watched.
Result<runtime::Outcome> execute(GraphState& state, const Graph& graph, const GraphOptions& options);

}  // namespace trimtab::platform
