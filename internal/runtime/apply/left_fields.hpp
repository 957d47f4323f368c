#pragma once

#include <string_view>
#include <vector>

#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// The paths that the last apply has sent with others' values, as a JSON list. It holds them, so nothing else would
/// tell that they are not as desired, once they are no longer others'.
inline constexpr const char* left_fields_annotation = "trimtab.dev/left-to-others";

/// A desired object, once the fields that are others' have their live values. So an apply neither changes nor drops
/// them.
struct Yielded {
  Json object;
  Strings paths;       ///< Of what is no drift for that reason, as `drifted_paths` writes them.
  Strings overridden;  ///< Those of them that were desired otherwise.

  bool excuses(const std::string& drifted_path) const;
};

/// Those fields are the `ignored` ones, the placeholders that others have filled, and sizes that others have raised.
Yielded yield_to_others(Json desired, const Json& live, std::string_view manager, const Kind& kind,
                        const std::vector<FieldPath>& ignored);

}  // namespace trimtab::runtime
