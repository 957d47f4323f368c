#pragma once

#include "families/platform/helm/chart_object.hpp"

namespace trimtab::platform {

/// The objects of a chart's sketch, each with the fields in which the real render differs. `rotation` is that of the
/// certificates. A made-up name is left as the sketch has it, since an object is found by its name.
Result<ChartObjects> compare_renders(std::vector<Json> sketched, std::vector<Json> drawn, const std::string& rotation);

}  // namespace trimtab::platform
