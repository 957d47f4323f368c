#pragma once

#include <string_view>
#include <vector>

#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// A desired object, once the fields that are others' have their live values. So an apply neither changes nor drops
/// them.
struct Yielded {
  Json object;
  Strings paths;  ///< Of what is no drift for that reason, as `drifted_paths` writes them.

  bool excuses(const std::string& drifted_path) const;
};

/// Those fields are the `ignored` ones, the placeholders that others have filled, and sizes that others have raised.
Yielded yield_to_others(Json desired, const Json& live, std::string_view manager, const Kind& kind,
                        const std::vector<FieldPath>& ignored);

}  // namespace trimtab::runtime
