#pragma once

#include "families/platform/helm/chart_object.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {

/// The objects of a chart's sketch, each with the fields in which the real render differs. `rotation` is that of the
/// certificates. A made-up name is the same in each render of a release.
Result<ChartObjects> compare_renders(std::vector<Json> sketched, std::vector<Json> drawn, const kube::Key& release,
                                     const std::string& rotation);

}  // namespace trimtab::platform
