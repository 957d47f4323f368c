#pragma once

#include "base/json.hpp"

namespace trimtab::platform {

/// The parts of `observed` that a module's files could read, as a tree: `true` for a whole value, and otherwise the
/// keys that are read below it, with "*" for all. What it cannot follow counts as read whole.
Json reads_of(const TextMap& files);

/// Only those parts. The module gives the same output for them as for the whole.
Json parts_read(const Json& value, const Json& reads);

}  // namespace trimtab::platform
