#pragma once

#include "families/platform/controller/shared.hpp"

namespace trimtab::platform {

/// `#Render.observed` for the instance that is being reconciled, within its Transform's limits. All that it reads is
/// watched. `graph` is null if the instance has none.
Result<Json> observe_live(runtime::Context& context, const Settings& settings, const Transform& transform,
                          const Json& graph);

}  // namespace trimtab::platform
