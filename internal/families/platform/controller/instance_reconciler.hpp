#pragma once

#include "families/platform/controller/shared.hpp"

namespace trimtab::platform {

/// Keeps one graph for each instance of a generated kind, and shows the graph's state on the instance.
runtime::ControllerFactory instance_controllers(Shared& shared);

}  // namespace trimtab::platform
