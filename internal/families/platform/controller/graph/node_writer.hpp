#pragma once

#include <set>
#include <variant>

#include "families/platform/controller/graph/made_up_values.hpp"
#include "families/platform/controller/graph/state.hpp"
#include "families/platform/plan/secret_filling.hpp"

namespace trimtab::platform {

struct Written {
  runtime::Applied applied;
  bool replaced = false;
  bool from_backup = false;
  std::string autoscaler;
  std::set<std::string> earlier_managers;  ///< If it was adopted.
};

/// What a node's object is completed with.
struct Values {
  const LiveSecrets& secrets;
  const Completed* completed = nullptr;  ///< Null unless the node has made-up values.
};

using WriteResult = Result<std::variant<Written, Hold, Acceptance, Waiting>>;

/// Makes a node's object be as the node says, by its policies, and brings its entry up to date. `known` is the object
/// as it was last seen, or null. With `step` a `Keep`, only marks are written.
WriteResult write_node(GraphState& state, const GraphOptions& options, const Values& values, const Graph& graph,
                       const Node& node, Entry& entry, const Json& known, const NodeStep& step);

}  // namespace trimtab::platform
