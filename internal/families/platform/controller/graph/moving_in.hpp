#pragma once

#include "families/platform/api/made_up.hpp"
#include "families/platform/controller/graph/options.hpp"

// `spec.adoptFrom`: the objects of the tool that trimtab takes the place of.
namespace trimtab::platform {

/// On an object of Helm's: the instance that may take it, as "<Kind>.<group>/<namespace>/<name>".
inline constexpr const char* adopted_by_annotation = "trimtab.dev/adopted-by";

/// Whether the instance may take that object from Pequod or Helm. An object of Helm's that lacks only the annotation is
/// a `NameClash` that says how to set it.
Result<bool> may_move_in(const kube::Client& reader, AdoptFrom from, const UserObject& instance, const kube::Ref& ref,
                         const Json& live);

/// Annotates an object that was Helm's so that `helm upgrade` leaves it when the chart drops it. `helm uninstall` goes
/// by the chart's stored manifest alone, so an event says how to retire the release.
Result<Json> keep_from_helm(runtime::Context& context, const GraphOptions& options, const kube::Ref& ref, Json live);

}  // namespace trimtab::platform
