#pragma once

#include <vector>

#include "families/platform/controller/graph/state.hpp"

namespace trimtab::platform {

/// A prune waits until all nodes are ready, which never happens if what is to be pruned is in a node's way. Gives those
/// of the leaving entries that the refusal of `node` points at: a Service that holds the port or address, an object of
/// the same kind that it names, or one that fills a quota's count. Gives none if the node has another fault too.
Result<std::vector<Entry>> obstacles_to(GraphState& state, const GraphOptions& options, const Node& node,
                                        const kube::Ref& ref, const Error& refusal, const std::vector<Entry>& leaving);

}  // namespace trimtab::platform
