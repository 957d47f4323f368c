#pragma once

#include "kube/client.hpp"

namespace trimtab::spawner {

/// Asks the operator to stop a Task, and to keep it. False if it had finished already.
Result<bool> cancel_task(const kube::Client& client, const Json& task);

}  // namespace trimtab::spawner
