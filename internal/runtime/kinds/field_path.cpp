#include "runtime/kinds/field_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>

namespace trimtab::runtime {
namespace {

using Step = FieldPath::Step;

constexpr std::size_t max_path_length = 512;

/// What stands between brackets. Nothing if it is none of the four forms.
std::optional<Step> bracketed_step(std::string_view inner) {
  const auto unquoted = [](std::string_view text) {
    const bool is_quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return is_quoted ? text.substr(1, text.size() - 2) : text;
  };
  if (inner == "*") return Step{Step::Type::Any};
  if (unquoted(inner) != inner) return Step{Step::Type::Key, std::string(unquoted(inner))};
  if (const auto index = parse_integer(inner); index >= 0) return Step{Step::Type::Index, std::to_string(*index)};
  const std::size_t equals = inner.find('=');
  if (equals == 0 || equals == std::string_view::npos || inner.starts_with('?')) return std::nullopt;
  return Step{Step::Type::Match, std::string(inner.substr(0, equals)), std::string(unquoted(inner.substr(equals + 1)))};
}

void find_below(const Json& value, std::span<const Step> steps, const Json::json_pointer& place,
                std::vector<Json::json_pointer>& found) {
  if (steps.empty()) {
    if (!value.is_null()) found.push_back(place);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.items()) {
      if (steps.front().takes_key(key)) find_below(member, steps.subspan(1), place / key, found);
    }
  } else if (value.is_array()) {
    for (std::size_t index = 0; index < value.size(); ++index) {
      if (steps.front().takes_item(value[index], index))
        find_below(value[index], steps.subspan(1), place / index, found);
    }
  }
}

}  // namespace

bool Step::takes_item(const Json& item, std::size_t index) const {
  if (type != Type::Match) return type == Type::Any || (type == Type::Index && text == std::to_string(index));
  const Json& held = at(item, text);
  return (held.is_string() ? text_of(held) : to_text(held)) == value;
}

Result<FieldPath> FieldPath::parse(std::string_view text) {
  if (text.size() > max_path_length) return invalid(fmt::format("must be at most {} characters", max_path_length));
  const Error malformed = invalid(
      R"(must be a path such as spec.replicas, spec.containers[name=app].image or metadata.labels["example.com/a"])");
  FieldPath path;
  path.text_ = text;
  std::string_view rest = text.substr(text.starts_with('.') ? 1 : 0);
  for (bool wants_key = true; wants_key || !rest.empty();) {
    if (wants_key) {
      const std::string key(rest.substr(0, rest.find_first_of(".[")));
      if (key.empty() || key.find_first_of("/]\\$ \"'") != std::string::npos) return malformed;
      path.steps_.push_back(key == "*" ? Step{Step::Type::Any} : Step{Step::Type::Key, key});
      rest.remove_prefix(key.size());
    } else {
      const std::size_t end = rest.find(']');
      const auto step = rest.starts_with('[') && end != std::string_view::npos ? bracketed_step(rest.substr(1, end - 1))
                                                                               : std::nullopt;
      if (!step) return malformed;
      path.steps_.push_back(*step);
      rest.remove_prefix(end + 1);
    }
    wants_key = rest.starts_with('.');
    if (wants_key) rest.remove_prefix(1);
  }
  return path;
}

std::vector<Json::json_pointer> FieldPath::find(const Json& object) const {
  std::vector<Json::json_pointer> found;
  if (!steps_.empty()) find_below(object, steps_, Json::json_pointer(), found);
  return found;
}

Json FieldPath::values(const Json& object) const {
  Json found = Json::array();
  for (const Json::json_pointer& place : find(object)) found.push_back(object.at(place));
  return found;
}

const Json& FieldPath::in(const Json& object) const {
  static const Json none;
  const auto found = find(object);
  return found.empty() ? none : object.at(found.front());
}

void FieldPath::erase(Json& object) const {
  for (const Json::json_pointer& place : find(object) | std::views::reverse) {  // so that no index moves too soon
    Json& holder = object[place.parent_pointer()];
    if (holder.is_array()) {
      holder.erase(std::stoul(place.back()));
    } else {
      holder.erase(place.back());
    }
  }
}

}  // namespace trimtab::runtime
