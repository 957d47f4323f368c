#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trimtab {

using Strings = std::vector<std::string>;

/// The pieces between separators, empty ones included; none for empty text.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);
/// An empty `from` is found nowhere.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

/// The whole text as a decimal number.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// At most `limit` code points of UTF-8. Longer text ends in "… (truncated)", within the limit.
std::string truncate(std::string_view text, std::size_t limit);

}  // namespace trimtab
