#pragma once

#include <set>
#include <string>

#include "admission/check.hpp"
#include "families/platform/controller/shared.hpp"

// Admission: no one gains a right by way of a Transform or a graph.
namespace trimtab::platform {

/// The API groups of trimtab's other families. Their own checks would take trimtab for the author of a graph's objects,
/// so only a cluster administrator may name them.
using GuardedGroups = std::set<std::string>;

admission::Check transform_check(Shared& shared, const GuardedGroups& guarded);
admission::Check graph_check(const Settings& settings, const GuardedGroups& guarded);

}  // namespace trimtab::platform
