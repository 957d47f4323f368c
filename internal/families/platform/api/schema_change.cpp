#include "families/platform/api/schema_change.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <tuple>

#include "families/platform/api/defaults.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_notes.hpp"

namespace trimtab::platform {
namespace {

bool takes_type_of(const Json& before, const Json& after) {
  const std::string was = text_at(before, "type");
  const std::string now = text_at(after, "type");
  if (true_at(after, int_or_string)) return true_at(before, int_or_string) || was == "integer" || was == "string";
  return now.empty() || now == was || (was == "integer" && now == "number");
}

bool is_narrower(const Json& before, const Json& after);

/// Whether something that was accepted fits none of the choices that there are now.
bool loses_a_choice(const Json& before, const Json& after) {
  if (!after.contains("anyOf")) return false;
  const auto is_lost = [&](const Json& was) {
    return std::ranges::all_of(at(after, "anyOf"), [&](const Json& now) { return is_narrower(was, now); });
  };
  return before.contains("anyOf") ? std::ranges::any_of(at(before, "anyOf"), is_lost) : is_lost(before);
}

bool is_narrower(const Json& before, const Json& after) {
  const auto tightens = [&](const char* bound, const char* exclusive, bool lower) {
    const Json& was = at(before, bound);
    const Json& now = at(after, bound);
    if (now.is_null() || was.is_null()) return !now.is_null();
    if (was == now) return true_at(after, exclusive) && !true_at(before, exclusive);
    return lower == (now > was);
  };
  const auto raised = [&](const char* bound) { return integer_at(after, bound) > integer_at(before, bound); };
  const auto lowered = [&](const char* bound) { return tightens(bound, "", false); };
  const auto is_new = [&](const char* rule) { return after.contains(rule) && at(after, rule) != at(before, rule); };
  const auto stays = [&](const Json& choice) { return std::ranges::contains(at(after, "enum"), choice); };
  return tightens("minimum", "exclusiveMinimum", true) || tightens("maximum", "exclusiveMaximum", false) ||
         std::ranges::any_of(std::array{"minLength", "minItems", "minProperties"}, raised) ||
         std::ranges::any_of(std::array{"maxLength", "maxItems", "maxProperties"}, lowered) ||
         std::ranges::any_of(std::array{"pattern", "format", "multipleOf", "not", "allOf"}, is_new) ||
         loses_a_choice(before, after) ||
         (after.contains("enum") && (!before.contains("enum") || !std::ranges::all_of(at(before, "enum"), stays)));
}

/// The rule with each renamed field under its new name.
std::string with_new_names(std::string rule, const std::vector<Rename>& renames) {
  for (const auto& [from, to] : renames) {
    const auto [old_part, new_part] = std::mismatch(from.begin(), from.end() - 1, to.begin(), to.end() - 1);
    const std::string was = "." + join({old_part, from.end()}, ".");
    const std::string now = "." + join({new_part, to.end()}, ".");
    for (std::size_t found = 0; (found = rule.find(was, found)) != std::string::npos;) {
      const bool whole = std::isalnum(static_cast<unsigned char>(rule[found + was.size()])) == 0;
      if (whole) rule.replace(found, was.size(), now);
      found += whole ? now.size() : was.size();
    }
  }
  return rule;
}

bool has_rule(const Json& schema, const Json& rule, const std::vector<Rename>& renames) {
  const auto text = [&](const Json& each) { return with_new_names(text_at(each, "rule"), renames); };
  return std::ranges::contains(at(schema, notes::rules), text(rule), text);
}

Json merge_schemas(const Json& first, const Json& second);

/// Adds the fields of both, and requires only what both do.
void merge_fields(const Json& first, const Json& second, Json& merged) {
  for (const auto& [one, other] : {std::tie(first, second), std::tie(second, first)}) {
    const bool other_is_open = true_at(other, keeps_unknown) || other.contains("additionalProperties");
    if (other_is_open) merged[keeps_unknown] = true;
    for (const auto& [name, member] : at(one, "properties").items()) {
      if (at(merged, "properties").contains(name)) continue;
      if (at(other, "properties").contains(name)) {
        merged["properties"][name] = merge_schemas(member, at(other, "properties", name));
      } else if (!other_is_open) {
        merged["properties"][name] = member;
      }
    }
  }
  for (const Json& name : at(first, "required")) {
    if (std::ranges::contains(at(second, "required"), name)) merged["required"].push_back(name);
  }
}

Strings narrowings(const Json& before, const Json& after, const std::string& path, const std::vector<Rename>& renames) {
  if (!takes_type_of(before, after)) return {path + " has another type"};
  Strings found;
  if (is_narrower(before, after) || (true_at(before, "nullable") && !true_at(after, "nullable")))
    found.push_back(path + " accepts less");
  const auto is_new = [&](const Json& rule) { return !has_rule(before, rule, renames); };
  if (std::ranges::any_of(at(after, notes::rules), is_new)) found.push_back(path + " has a new rule");
  if (after.contains("items"))
    found.append_range(narrowings(at(before, "items"), at(after, "items"), path + "[]", renames));
  if (text_at(after, "type") != "object") return found;

  const Json& others = at(after, "additionalProperties");
  for (const auto& [name, member] : at(before, "properties").items()) {
    const std::string field = fmt::format("{}.{}", path, name);
    const Json& successor = at(after, "properties").contains(name) ? at(after, "properties", name) : others;
    if (!successor.is_null()) {
      found.append_range(narrowings(member, successor, field, renames));
    } else if (!true_at(after, keeps_unknown)) {
      found.push_back(field + " is removed");
    }
  }
  const bool was_open = before.contains("additionalProperties") || true_at(before, keeps_unknown);
  if (was_open && !true_at(after, keeps_unknown)) {
    found.append_range(others.is_null() ? Strings{path + ".* is removed"}
                                        : narrowings(at(before, "additionalProperties"), others, path + ".*", renames));
  }
  // A stored value may already have a name that is only now given a schema.
  for (const auto& [name, member] : at(after, "properties").items()) {
    if (was_open && !at(before, "properties").contains(name))
      found.append_range(
          narrowings(at(before, "additionalProperties"), member, fmt::format("{}.{}", path, name), renames));
  }
  for (const Json& name : at(after, "required")) {
    const std::string field = fmt::format("{}.{}", path, text_of(name));
    if (field != "spec.platformRef" && !std::ranges::contains(at(before, "required"), name))
      found.push_back(field + " is newly required");
  }
  return found;
}

/// Without notes of its own.
Json merge_types(const Json& first, const Json& second) {
  Json merged = Json::object();
  const std::string type = text_at(first, "type");
  if (type.empty() || type != text_at(second, "type")) {
    merged[keeps_unknown] = true;
    return merged;
  }
  merged["type"] = type;
  if (type == "array") {
    merged["items"] = merge_schemas(at(first, "items"), at(second, "items"));
  } else if (first.contains("additionalProperties") && second.contains("additionalProperties")) {
    merged["additionalProperties"] =
        merge_schemas(at(first, "additionalProperties"), at(second, "additionalProperties"));
  } else if (type == "object") {
    merge_fields(first, second, merged);
  } else if (!is_narrower(first, second)) {
    merged = without_notes(second);
  } else if (!is_narrower(second, first)) {
    merged = without_notes(first);
  }
  return merged;
}

/// Neither has defaults.
Json merge_schemas(const Json& first, const Json& second) {
  if (first == second) return first;
  Json merged = merge_types(first, second);
  if (true_at(first, "nullable") || true_at(second, "nullable")) {
    merged["nullable"] = true;
    merged.erase("enum");  // which would refuse null
  }
  const bool typed = merged.contains("type");
  for (const auto& [key, value] : first.items()) {
    const bool is_rule = key == notes::rules || (key == notes::immutable && !typed);
    if (key == "description" || (key.starts_with(notes::prefix) && !is_rule)) merged[key] = value;
  }
  for (const Json& rule : at(first, notes::rules)) {
    if (typed && has_rule(second, rule, {})) merged[notes::rules].push_back(rule);
  }
  return merged;
}

}  // namespace

Strings breaking_changes(const Json& before, const Json& after) {
  const Json served = with_later_names(after, renames_in(before));
  return narrowings(before, served, "spec", renames_in(served));
}

Strings dropped_values(const Json& spec, const Json& schema, const std::vector<const Json*>& earlier,
                       const std::string& path) {
  const auto is_default = [&](const Json* was) {
    return spec == at(*was, "default") || spec == at(*was, notes::fallback);
  };
  if (spec.is_null() || std::ranges::any_of(earlier, is_default)) return {};
  if (schema.is_null() && (!spec.is_object() || spec.empty())) return {path};
  Strings dropped;
  if (!spec.is_structured()) return dropped;
  for (const auto& [name, member] : spec.items()) {
    const auto inner = [&](const Json* outer) {
      return spec.is_array() ? &at(*outer, "items") : &member_schema(*outer, name);
    };
    if (inner(&schema)->is_null() && true_at(schema, keeps_unknown)) continue;
    // A key of a map is the user's text, and is not shown.
    const bool is_field =
        std::ranges::any_of(earlier, [&](const Json* was) { return at(*was, "properties").contains(name); });
    const std::string step = is_field ? "." + name : ".*";
    dropped.append_range(dropped_values(member, *inner(&schema),
                                        std::ranges::to<std::vector>(earlier | std::views::transform(inner)),
                                        path + (spec.is_array() ? "[]" : step)));
  }
  return dropped;
}

Json accepting_both(const Json& first, const Json& second) {
  if (first.is_null() || second.is_null()) return {};
  return merge_schemas(without_defaults(with_later_names(first, renames_in(second))),
                       without_defaults(with_later_names(second, renames_in(first))));
}

}  // namespace trimtab::platform
