#pragma once

#include "families/platform/controller/render_request.hpp"
#include "families/platform/render/charts.hpp"

namespace trimtab::platform {

/// `expand_charts` for an instance, with helm run off the worker. It makes the CRDs that are absent, if the Transform
/// may, and otherwise adds a warning to the output. `graph` is the instance's own, or null.
Result<std::optional<Expanded>> expand_live(runtime::Context& context, Shared& shared, const RenderRequest& request,
                                            const Json& graph, Json output);

}  // namespace trimtab::platform
