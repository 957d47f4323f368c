#include "runtime/engine/concealment.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace trimtab::runtime {
namespace {

constexpr std::string_view hidden_value = "(hidden)";
/// Shorter text is hidden only where it is quoted, since it may be any word.
constexpr std::size_t shortest_bare_value = 4;
/// A message may have cut a value short, so a long one is known by its start.
constexpr std::size_t telling_length = 24;

void gather_spellings(const Json& value, std::set<std::string>& spellings) {
  if (value.is_structured()) {
    for (const Json& member : value) gather_spellings(member, spellings);
    return;
  }
  if (!value.is_string() && !value.is_number()) return;
  const std::string written = to_text(value);
  if (value.is_string()) spellings.insert(written);
  const Strings bare =
      value.is_string() ? Strings{text_of(value), written.substr(1, written.size() - 2)} : Strings{written};
  for (const std::string& each : bare) {
    if (each.size() >= shortest_bare_value) spellings.insert(each);
  }
}

bool is_word_at(std::string_view text, std::size_t index) {
  return index < text.size() && std::isalnum(static_cast<unsigned char>(text[index])) != 0;
}

/// Of the string in quotes, or else the word, that the text begins with.
std::size_t length_of_token(std::string_view text) {
  if (!text.starts_with('"')) return std::min(text.find_first_of(" :;,{["), text.size());
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2U : 1U;
  return std::min(end + 1, text.size());
}

}  // namespace

std::string without_values(std::string message, const std::vector<Json>& values, const Strings& shown) {
  if (values.empty()) return message;
  std::vector<bool> hides(message.size());
  const auto hide = [&](std::size_t start, std::size_t length) {
    std::fill_n(hides.begin() + static_cast<std::ptrdiff_t>(start), length, true);
  };
  const std::string_view text = message;
  for (const std::string_view lead :
       {", but is ", "nvalid value: ", "Unsupported value: ", "Duplicate value: ", "invalid value "}) {
    for (auto found = text.find(lead); found != std::string::npos; found = text.find(lead, found + 1))
      hide(found + lead.size(), length_of_token(text.substr(found + lead.size())));
  }
  std::set<std::string> spellings;
  for (const Json& value : values) gather_spellings(value, spellings);
  for (const std::string& word : shown) {
    spellings.erase(word);
    spellings.erase(to_text(word));
  }
  for (const std::string& spelling : spellings) {
    const std::string_view start = std::string_view(spelling).substr(0, telling_length);
    for (auto found = text.find(start); found != std::string::npos; found = text.find(start, found + 1)) {
      const auto length =
          static_cast<std::size_t>(std::ranges::mismatch(spelling, text.substr(found)).in1 - spelling.begin());
      // A short value within a longer word is chance, as "data" is in "metadata".
      const bool is_within_word = (found > 0 && is_word_at(text, found - 1) && is_word_at(text, found)) ||
                                  (is_word_at(text, found + length) && is_word_at(text, found + length - 1));
      if (length >= 2 * shortest_bare_value || !is_within_word) hide(found, length);
    }
  }
  std::string result;
  for (std::size_t index = 0; index < message.size(); ++index) {
    if (!hides[index]) {
      result += message[index];
    } else if (index == 0 || !hides[index - 1]) {
      result += hidden_value;
    }
  }
  return result;
}

}  // namespace trimtab::runtime
