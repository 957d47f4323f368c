#pragma once

#include "families/platform/controller/generated_crd.hpp"
#include "families/platform/plan/versions.hpp"

namespace trimtab::platform {

/// Does what the next stage of each leaving version needs, and corrects `plan.versions` by how that has gone. Nothing
/// once none is leaving. `stored` is the kind in the version that the CRD stores.
Result<std::optional<runtime::Outcome>> remove_versions(runtime::Context& context, const kube::Resource& stored,
                                                        const LiveCrd& crd, VersionPlan& plan, Timestamp now);

}  // namespace trimtab::platform
