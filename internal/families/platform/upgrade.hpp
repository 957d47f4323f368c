#pragma once

#include "daemon/kind_traits.hpp"

// What release 0.3.0 changes for the objects that an earlier one serves, as CHANGELOG.md has it.
namespace trimtab::platform {

std::vector<daemon::Impact> transform_in_0_3(const daemon::Case& each);
std::vector<daemon::Impact> graph_in_0_3(const daemon::Case& each);

}  // namespace trimtab::platform
