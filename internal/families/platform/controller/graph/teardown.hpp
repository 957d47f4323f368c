#pragma once

#include "families/platform/controller/shared.hpp"

namespace trimtab::platform {

/// Removes a deleted graph's objects, as far as its user has consented. It needs neither the Transform nor the
/// instance. The graph of a living instance removes nothing: the instance makes another, which takes the objects back.
Result<runtime::Outcome> tear_down(runtime::Context& context, const Settings& settings);

}  // namespace trimtab::platform
