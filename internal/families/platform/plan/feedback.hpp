#pragma once

#include "base/json.hpp"

namespace trimtab::platform {

/// How often in a row an object may change for no other cause than that it has been written.
inline constexpr std::int64_t max_self_fed_changes = 10;

/// Of live values, by node id.
Json hashes_of(const Json& given);

/// `spec.feedback` for the graph that a module has rendered from live values with those hashes. It
/// counts how often each node has changed while only nodes that had just changed gave new values. Fails, naming the
/// field, for one change too many. `stored` is the graph that it replaces, and `desired` has its `renderedAt`.
Result<Json> follow_feedback(const Json& stored, const Json& desired, const Json& hashes);

}  // namespace trimtab::platform
