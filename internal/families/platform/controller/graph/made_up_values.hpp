#pragma once

#include <map>

#include "families/platform/controller/graph/state.hpp"
#include "families/platform/plan/keeping.hpp"
#include "families/platform/plan/planner.hpp"

namespace trimtab::platform {

/// What a node with made-up values applies.
struct Completed {
  Json object;
  Json live;       ///< What it has been completed from. Nothing else may be overwritten with it.
  Strings values;  ///< What a refusal must not quote.
};

/// By node id. While one node is `stopped` by a value that cannot be kept, so are the others that have such a value:
/// certificates fit only if they are renewed together.
struct MadeUpValues {
  std::map<std::string, Completed> completed;
  std::map<std::string, NodeState> stopped;
};

/// For the nodes that are in the inventory. It records the consent that it uses.
Result<MadeUpValues> complete_made_up(GraphState& state, const Graph& graph, const GraphOptions& options);

}  // namespace trimtab::platform
