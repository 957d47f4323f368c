#pragma once

#include "families/spawner/controller/task/shared.hpp"

namespace trimtab::spawner {

/// Deletes a Task's children. If it had not finished, its run is recorded first, while the log is still there.
Result<runtime::Outcome> clean_up_task(runtime::Context& context, TaskShared& shared);

}  // namespace trimtab::spawner
