#include "families/platform/plan/noted_values.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"

namespace trimtab::platform {
namespace {

/// A name may stand some lines above its password.
constexpr std::size_t lines_before = 4;

/// The noted value that a wanted one is: by text that is around those two alone, or else by all its text and its place.
std::optional<std::size_t> counterpart(const std::vector<Strings>& wanted, std::size_t place,
                                       const std::vector<Strings>& noted) {
  if (wanted.size() == 1 && noted.size() == 1) return 0;
  for (std::size_t rank = 0; rank < wanted[place].size(); ++rank) {
    const auto is_alike = [&](const Strings& each) { return rank < each.size() && each[rank] == wanted[place][rank]; };
    if (std::ranges::count_if(wanted, is_alike) == 1 && std::ranges::count_if(noted, is_alike) == 1)
      return std::ranges::find_if(noted, is_alike) - noted.begin();
  }
  return place < noted.size() && noted[place] == wanted[place] ? std::optional(place) : std::nullopt;
}

}  // namespace

Strings surroundings_of(const MadeUpField& field, std::size_t place) {
  const auto digest = [](std::string_view text) { return sha256_hex(text).substr(0, 6); };
  const Strings lines = split(field.literals[place], '\n');
  Strings digests;
  std::string before;
  for (std::size_t count = 1; count <= lines_before; ++count) {
    if (count <= lines.size()) before += lines[lines.size() - count];
    digests.push_back(digest(before));
  }
  const std::string& after = field.literals[place + 1];
  digests.push_back(digest(after.substr(0, after.find('\n'))));
  return digests;
}

LiveValues find_live_values(const MadeUpField& field, const std::string& text, const Json& note) {
  const Json& notes = at(note, "values");
  const bool is_as_written = notes.is_array() && std::cmp_equal(text.size(), integer_at(note, "size"));
  std::vector<Strings> wanted;
  std::vector<std::size_t> sizes;
  for (const MadeUpValue& value : field.values) {
    wanted.push_back(surroundings_of(field, wanted.size()));
    sizes.push_back(value.draw.size());
  }
  std::vector<Strings> noted;
  for (const Json& each : notes) noted.push_back(strings_of(at(each, "around")));

  // A value that has no note is in the text only if someone has put it there.
  const auto parts = parts_between(text, field.literals, sizes);
  const auto text_by = [&](const Json& each) {
    return text.substr(std::min(static_cast<std::size_t>(integer_at(each, "at")), text.size()),
                       static_cast<std::size_t>(integer_at(each, "length")));
  };
  LiveValues found;
  std::vector<bool> taken(noted.size());
  for (std::size_t place = 0; place < wanted.size(); ++place) {
    LiveValue& value = found.values.emplace_back(parts ? parts->at(place) : "");
    const auto index = notes.is_array() ? counterpart(wanted, place, noted) : std::nullopt;
    if (!index || taken[*index]) continue;
    taken[*index] = true;
    value.note = notes[*index];
    if (is_as_written) value.text = text_by(value.note);
  }
  for (std::size_t index = 0; notes.is_array() && index < noted.size(); ++index) {
    if (taken[index] || !true_at(notes[index], "lasts")) continue;
    const bool is_given = is_as_written ? join(field.literals, "").contains(text_by(notes[index])) : parts.has_value();
    found.has_others |= !is_given;
  }
  return found;
}

}  // namespace trimtab::platform
