#pragma once

#include "base/json.hpp"

namespace trimtab::platform {

/// Each way in which a spec that `before` accepts could be refused or cut under `after`, as "<field> <what happens>".
Strings breaking_changes(const Json& before, const Json& after);

/// The paths of the values in `spec` that the API server would drop under `schema`. A value that one of the `earlier`
/// schemas has as its default does not count, since no one has chosen it.
Strings dropped_values(const Json& spec, const Json& schema, const std::vector<const Json*>& earlier,
                       const std::string& path = "spec");

/// A structural schema that accepts and keeps whatever either does. It has no defaults, since theirs may differ.
/// Its immutable fields and its renames are those of the first.
Json accepting_both(const Json& first, const Json& second);

}  // namespace trimtab::platform
