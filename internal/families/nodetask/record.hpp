#pragma once

#include "runtime/engine/record.hpp"

namespace trimtab::nodetask {

/// What keeps a restored task from running again.
const runtime::RecordSpec& task_record();

}  // namespace trimtab::nodetask
