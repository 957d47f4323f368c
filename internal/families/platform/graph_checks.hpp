#pragma once

#include "daemon/kind_traits.hpp"

// What `doctor` looks for among a graph's objects, beyond their health.
namespace trimtab::platform {

/// The fields that people have added to the graph's objects. trimtab leaves them, and no module or backup of Git has
/// them.
std::vector<daemon::Symptom> check_additions(const daemon::Case& each);

/// A volume that has come out of a backup, beside a password that has not.
std::vector<daemon::Symptom> check_restored_volumes(const daemon::Case& each);

}  // namespace trimtab::platform
