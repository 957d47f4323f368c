#pragma once

#include "base/json.hpp"

namespace trimtab::platform {

/// On a generated CRD: what `deprecations_in` gives for its schema.
inline constexpr const char* deprecations_annotation = "trimtab.dev/deprecated-fields";

/// The fields that have `@deprecated`, and the old names of those that have `@formerly`, as `{path, warning, default}`.
Json deprecations_in(const Json& schema);

/// The warning for each of them that the spec sets to something other than its default.
Strings deprecated_uses(const Json& spec, const Json& deprecations);

}  // namespace trimtab::platform
