#pragma once

#include "families/spawner/controller/task/shared.hpp"

namespace trimtab::spawner {

/// Takes a Task through its phases. `Ready` is true once it has succeeded.
///
///     (Waiting) --Job created--> Pending --> Running --> Succeeded or Failed --TTL--> deleted
Result<runtime::Outcome> reconcile_task(runtime::Context& context, TaskShared& shared);

}  // namespace trimtab::spawner
