#pragma once

#include <vector>

#include "families/platform/api/made_up.hpp"

namespace trimtab::platform {

/// What a live field has for one of its made-up values.
struct LiveValue {
  std::string text;  ///< Empty if it is not found.
  Json note;         ///< Null for one that trimtab has not made.
};

struct LiveValues {
  std::vector<LiveValue> values;  ///< One for each of the field's.
  bool has_others = false;        ///< It has a value that lasts, and for which the field has no place any more.
};

/// Finds them by their notes while the field is as it was written, since the text around them may be about to change.
LiveValues find_live_values(const MadeUpField& field, const std::string& text, const Json& note);

/// Digests of the text around a value, by which it is known when the values beside it come, go or move.
Strings surroundings_of(const MadeUpField& field, std::size_t place);

}  // namespace trimtab::platform
