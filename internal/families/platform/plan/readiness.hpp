#pragma once

#include <optional>
#include <string>
#include <vector>

#include "families/platform/api/graph.hpp"
#include "runtime/kinds/health.hpp"

namespace trimtab::platform {

/// What a live object still lacks, if anything.
using Unmet = std::optional<std::string>;

/// Whether any of the checks asks for the object's health.
bool asks_for_health(const std::vector<ReadyWhen>& checks);

/// Nothing once every check holds, and then the node's dependents may go ahead. An error if the object has given up.
/// A status that speaks of an earlier generation counts for nothing.
Result<Unmet> unmet_check(const std::vector<ReadyWhen>& checks, const Json& live, const runtime::Health& health);

/// What keeps the graph from being Ready whatever the node's checks: an object that has failed for good is an error,
/// and a nested instance must be Ready itself.
Result<Unmet> unmet_regardless(const runtime::Health& health, bool is_instance);

}  // namespace trimtab::platform
