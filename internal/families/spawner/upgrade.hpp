#pragma once

#include "daemon/kind_traits.hpp"

// What release 0.3.0 changes for the objects that an earlier one serves, as CHANGELOG.md has it.
namespace trimtab::spawner {

std::vector<daemon::Impact> spawner_in_0_3(const daemon::Case& each);
std::vector<daemon::Impact> task_in_0_3(const daemon::Case& each);
std::vector<daemon::Impact> budget_in_0_3(const daemon::Case& each);
std::vector<daemon::Impact> workspace_in_0_3(const daemon::Case& each);
std::vector<daemon::Impact> agent_config_in_0_3(const daemon::Case& each);

}  // namespace trimtab::spawner
