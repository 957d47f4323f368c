#pragma once

#include "base/field.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// Lays the keys that an entry of the table sets over what is known so far. It refuses any key that it does not know.
void add_entry(const Field& entry, Kind& kind);

}  // namespace trimtab::runtime
