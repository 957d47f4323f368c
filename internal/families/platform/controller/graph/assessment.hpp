#pragma once

#include "families/platform/controller/graph/state.hpp"
#include "families/platform/plan/readiness.hpp"

namespace trimtab::platform {

/// How a node's object is doing.
struct Assessment {
  Unmet unmet;
  std::optional<Error> failure;
  bool lets_dependents_start = true;
  bool is_healthy = false;
};

/// Judges the object by the node's checks, and looks at what else may tell why it waits: its pods, or a claim's class.
Result<Assessment> assess_object(runtime::Context& context, const Node& node, const kube::Resource& resource,
                                 const Json& live);

}  // namespace trimtab::platform
