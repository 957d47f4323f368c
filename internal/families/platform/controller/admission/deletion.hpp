#pragma once

#include "admission/check.hpp"
#include "families/platform/controller/shared.hpp"

namespace trimtab::platform {

/// Stands for every generated kind.
inline const kube::Resource any_deletion{.plural = "deletions"};

/// Refuses the delete of an instance that holds guarded objects, unless its annotations allow that. A delete cannot be
/// taken back, so this is kinder than the hold that follows one; but it fails open, and the hold is what protects.
admission::Check deletion_check(const Settings& settings);

}  // namespace trimtab::platform
