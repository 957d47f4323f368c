#pragma once

#include "families/platform/controller/shared.hpp"

// A Transform's entries in the second webhook configuration, which send its instances to `plan_check` and
// `deletion_check`.
namespace trimtab::platform {

/// Plans are as `spec.admission` asks, and deletes are always checked. What only an administrator can mend shows in the
/// condition `AdmissionConfigured`, and is no error: the instances are served without the checks.
Result<> register_checks(runtime::Context& context, const Settings& settings, const Transform& transform,
                         const Json& crd);

Result<> unregister_checks(runtime::Context& context, const Settings& settings, const Transform& transform);

}  // namespace trimtab::platform
