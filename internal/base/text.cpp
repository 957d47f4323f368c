#include "base/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ranges>

namespace trimtab {
namespace {

/// The offset of code point number `index`, or the size if there are fewer.
std::size_t offset_of_code_point(std::string_view text, std::size_t index) {
  for (std::size_t offset = 0; offset < text.size(); ++offset) {
    const bool continuation = (static_cast<unsigned char>(text[offset]) & 0xC0U) == 0x80U;
    if (!continuation && index-- == 0) return offset;
  }
  return text.size();
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings pieces;
  for (const auto piece : std::views::split(text, separator)) pieces.emplace_back(std::string_view(piece));
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t found = 0; !from.empty() && (found = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, found)).append(to);
    text.remove_prefix(found + from.size());
  }
  return result.append(text);
}

std::string join(const Strings& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return lower;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

std::string truncate(std::string_view text, std::size_t limit) {
  constexpr std::string_view mark = "… (truncated)";
  constexpr std::size_t mark_length = 13;
  if (offset_of_code_point(text, limit) == text.size()) return std::string(text);
  if (limit < mark_length) return std::string(text.substr(0, offset_of_code_point(text, limit)));
  return std::string(text.substr(0, offset_of_code_point(text, limit - mark_length))).append(mark);
}

}  // namespace trimtab
