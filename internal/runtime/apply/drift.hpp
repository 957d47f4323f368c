#pragma once

#include <string>
#include <string_view>

#include "runtime/kinds/kinds.hpp"

// Whoever changes or removes a field takes it out of the entry of the manager that applied it. So drift is found with
// no value compared, which defaults, quantity forms and mutating webhooks would make wrong for ever.
namespace trimtab::runtime {

/// The paths of `desired` that are not as `manager` applied them, such as ".spec.containers[0].image":
/// - a value that it no longer holds;
/// - an empty list or map that someone has filled, where the server merges it as one value, or has removed;
/// - a list whose items stand in another order.
Strings drifted_paths(const Json& desired, const Json& live, std::string_view manager, const Kind& kind);

/// Null, an empty list, or a map of nothing else.
bool is_blank(const Json& value);

/// Who took `path` of `desired` from `manager`: the latest writer that holds it or, if it was removed, the latest of
/// all. `live` must come from the API server, since the cache keeps no times.
std::string rival_for(const Json& desired, const Json& live, const std::string& path, std::string_view manager);

}  // namespace trimtab::runtime
