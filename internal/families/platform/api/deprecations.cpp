#include "families/platform/api/deprecations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_notes.hpp"

namespace trimtab::platform {
namespace {

void gather_deprecations(const Json& schema, const Strings& path, Json& found) {
  if (schema.contains(notes::deprecated)) {
    const std::string advice = text_at(schema, notes::deprecated);
    Json& entry = found.emplace_back(
        Json{{"path", path}, {"warning", field_path(path) + " is deprecated" + (advice.empty() ? "" : ": " + advice)}});
    if (schema.contains("default")) entry["default"] = at(schema, "default");
  }
  const auto descend = [&](const std::string& step, const Json& inner) {
    Strings longer = path;
    longer.push_back(step);
    if (inner.is_object()) gather_deprecations(inner, longer, found);
  };
  descend(list_items, at(schema, "items"));
  descend(map_values, at(schema, "additionalProperties"));
  for (const auto& [name, member] : at(schema, "properties").items()) descend(name, member);
}

bool is_set_at(const Json& value, std::span<const std::string> path, const Json& unset) {
  if (path.empty() || !value.is_structured()) return path.empty() && !value.is_null() && value != unset;
  const auto is_set = [&](const Json& inner) { return is_set_at(inner, path.subspan(1), unset); };
  return is_collection_step(path.front()) ? std::ranges::any_of(value, is_set) : is_set(at(value, path.front()));
}

}  // namespace

Json deprecations_in(const Json& schema) {
  Json found = Json::array();
  gather_deprecations(schema, {}, found);
  for (const Json& rename : at(schema, notes::renames)) {
    if (text_at(rename, "feeds") != "to") continue;
    const Strings from = strings_of(at(rename, "from"));
    found.push_back({{"path", from},
                     {"warning", fmt::format("{} is renamed to {}, and its value carries over", field_path(from),
                                             field_path(strings_of(at(rename, "to"))))}});
  }
  return found;
}

Strings deprecated_uses(const Json& spec, const Json& deprecations) {
  Strings warnings;
  for (const Json& each : deprecations) {
    if (is_set_at(spec, strings_of(at(each, "path")), at(each, "default")))
      warnings.push_back(text_at(each, "warning"));
  }
  return warnings;
}

}  // namespace trimtab::platform
