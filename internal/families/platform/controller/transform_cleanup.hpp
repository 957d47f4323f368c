#pragma once

#include "families/platform/controller/generated_crd.hpp"

namespace trimtab::platform {

/// Waits for the instances, and meanwhile goes on with `serve`. If it is abandoned, or its namespace goes, it leaves
/// them, the CRD and the revisions to a Transform of its name.
Result<runtime::Outcome> clean_up_transform(runtime::Context& context, Shared& shared,
                                            const runtime::Reconciler& serve);

/// Fills the status of a new Transform with what its predecessor has left on the CRD. True if it has.
Result<bool> inherit_record(runtime::Context& context, const LiveCrd& crd);

}  // namespace trimtab::platform
