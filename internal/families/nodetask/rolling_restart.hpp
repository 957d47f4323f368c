#pragma once

#include "families/nodetask/operation.hpp"

namespace trimtab::nodetask {

/// Restarts each pod that the target has when the task begins, in waves, and waits after each until it is
/// back. The UIDs are stored first, and a replacement has another, so no repetition can restart a pod twice.
Operation rolling_restart(const Field& payload, const Consent& consent);

}  // namespace trimtab::nodetask
