#pragma once

#include "families/nodetask/operation.hpp"

namespace trimtab::nodetask {

/// Removes the pod with one UID, if the target owns it, and waits for the target to recover.
/// A replacement has another UID, so no repetition can restart a second pod.
Operation restart_pod(const Field& payload, const Consent& consent);

}  // namespace trimtab::nodetask
