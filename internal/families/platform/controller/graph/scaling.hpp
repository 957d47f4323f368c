#pragma once

#include "families/platform/controller/graph/state.hpp"

namespace trimtab::platform {

/// Whose `spec.replicas` is.
struct Scaling {
  bool is_left = false;    ///< It keeps its live value.
  std::string autoscaler;  ///< The one that it is left to, if the cluster or the graph has one.
};

/// It is an autoscaler's for as long as there is one. A node that drops it keeps its size, since one may be on its way.
Result<Scaling> observe_scaling(runtime::Context& context, const Graph& graph, const Node& node, const kube::Ref& ref,
                                const Json& live);

/// Raises the claims of a StatefulSet to the size of their template, which Kubernetes applies only to new ones.
/// Gives what is still under way, if anything.
Result<std::string> expand_claims(GraphState& state, const GraphOptions& options, const Json& live);

}  // namespace trimtab::platform
