#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace trimtab {

/// `Spelled` keeps every scalar but null as the text that was written, for a consumer that reads `0644` as a string.
enum class Scalars : std::uint8_t { Typed, Spelled };

/// Helm and kubectl take the last value of a key, and many charts count on that.
enum class RepeatedKeys : std::uint8_t { Refused, LastWins };

/// The non-empty documents of a YAML or JSON text, typed as kubectl types them, with aliases and `<<` resolved.
/// Refuses a repeated key, nesting past `max_nesting`, and aliases that expand past 100 times the text or 64 MiB.
Result<std::vector<Json>> parse_yaml_documents(std::string_view text, Scalars scalars = Scalars::Typed,
                                               RepeatedKeys repeated = RepeatedKeys::Refused);

/// The one document of the text; null if it has none.
Result<Json> parse_yaml(std::string_view text, Scalars scalars = Scalars::Typed,
                        RepeatedKeys repeated = RepeatedKeys::Refused);

/// One document, ending in a newline. A string that a reader could take for another type is quoted.
std::string to_yaml(const Json& value);

}  // namespace trimtab
