#pragma once

#include "runtime/kinds/health.hpp"

namespace trimtab::runtime {

/// For a kind that has no rule of its own. It is current if something in its status says so, and nothing says
/// otherwise.
Health conventional_health(const Json& live, const Kind& kind);

}  // namespace trimtab::runtime
