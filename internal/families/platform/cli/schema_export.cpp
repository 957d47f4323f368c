#include "families/platform/cli/schema_export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "families/platform/api/schema_notes.hpp"

namespace trimtab::platform {
namespace {

const Json& default_of(const Json& schema) {
  return at(schema, schema.contains("default") ? "default" : notes::fallback);
}

bool is_required(const Json& parent, const std::string& name) {
  return name != "platformRef" && std::ranges::contains(at(parent, "required"), Json(name));  // trimtab fills that in
}

/// From the OpenAPI dialect of a CRD.
Json as_json_schema(const Json& schema) {
  Json converted = schema;
  for_each_inner(converted, [](Json& inner) { inner = as_json_schema(inner); });
  for (const char* list : {"anyOf", "allOf"}) {
    if (converted.contains(list)) std::ranges::transform(converted[list], converted[list].begin(), as_json_schema);
  }
  if (schema.contains("not")) converted["not"] = as_json_schema(at(schema, "not"));
  for (const auto& [flag, bound] : {std::pair("exclusiveMinimum", "minimum"), {"exclusiveMaximum", "maximum"}}) {
    converted.erase(flag);
    if (true_at(schema, flag)) converted[flag] = at(schema, bound);
  }
  Strings types = true_at(schema, int_or_string) ? Strings{"integer", "string"} : split(text_at(schema, "type"), ',');
  if (true_at(schema, "nullable") && !types.empty()) types.emplace_back("null");
  if (types.size() > 1) converted["type"] = types;
  if (types == Strings{"object"} && !true_at(schema, keeps_unknown)) converted.emplace("additionalProperties", false);
  if (!default_of(schema).is_null()) converted["default"] = default_of(schema);
  if (schema.contains(notes::deprecated) || schema.contains(notes::alias)) converted["deprecated"] = true;
  std::erase_if(converted.get_ref<Json::object_t&>(),
                [](const auto& entry) { return entry.first.starts_with("x-") || entry.first == "nullable"; });
  return converted;
}

std::string table_cell(const std::string& text) {
  std::string cell;
  for (const char each : text) {
    if (each == '|') cell += '\\';
    cell += each == '\n' ? ' ' : each;
  }
  return cell;
}

std::string type_in_words(const Json& schema) {
  if (true_at(schema, int_or_string)) return "integer or string";
  if (schema.contains("items")) return "list of " + type_in_words(at(schema, "items"));
  if (schema.contains("additionalProperties")) return "map of " + type_in_words(at(schema, "additionalProperties"));
  return schema.value("type", "any");
}

std::string rules_in_words(const Json& schema) {
  Strings rules;
  for (const char* key : {"enum", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "minLength",
                          "maxLength", "pattern", "format", "minItems", "maxItems"}) {
    if (schema.contains(key)) rules.push_back(fmt::format("{} `{}`", key, to_text(at(schema, key))));
  }
  if (schema.contains(notes::immutable)) rules.emplace_back("cannot change");
  for (const Json& rule : at(schema, notes::rules))
    rules.push_back(rule.value("message", "`" + text_at(rule, "rule") + "`"));
  return join(rules, "; ");
}

std::string field_rows(const Json& schema, const std::string& path) {
  std::string rows;
  if (schema.contains("items")) rows += field_rows(at(schema, "items"), path + "[]");
  if (schema.contains("additionalProperties")) rows += field_rows(at(schema, "additionalProperties"), path + ".*");
  for (const auto& [name, member] : at(schema, "properties").items()) {
    const std::string field = fmt::format("{}.{}", path, name);
    std::string fallback = default_of(member).is_null() ? "" : fmt::format("`{}`", to_text(default_of(member)));
    if (is_required(schema, name)) fallback = "required";
    rows +=
        fmt::format("| `{}` | {} | {} | {} | {} |\n", table_cell(field), type_in_words(member), table_cell(fallback),
                    table_cell(rules_in_words(member)), table_cell(text_at(member, "description")));
    rows += field_rows(member, field);
  }
  return rows;
}

}  // namespace

Json json_schema_of(const Draft& draft) {
  Json spec = as_json_schema(draft.module.schema);
  Strings required = strings_of(at(spec, "required"));
  std::erase_if(required, [&](const std::string& name) { return !is_required(spec, name); });
  spec["required"] = required;
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"},
                 {"title", draft.transform.instances.kind},
                 {"type", "object"},
                 {"additionalProperties", false},
                 {"required", Strings{"apiVersion", "kind", "metadata"}}};
  if (!required.empty()) schema["required"].push_back("spec");
  Json& properties = schema["properties"];
  properties["apiVersion"]["enum"] = draft.transform.api_versions();
  properties["kind"]["enum"] = Strings{draft.transform.instances.kind};
  properties["metadata"]["type"] = properties["status"]["type"] = "object";
  properties["spec"] = std::move(spec);
  return schema;
}

std::string markdown_of(const Draft& draft) {
  const char* heading = "| Field | Type | Default | Rules | Meaning |\n|---|---|---|---|---|\n";
  const std::string about = text_at(draft.module.schema, "description");
  std::string page = fmt::format("# {}\n\n{}API version: `{}`\n\n## Spec\n\n{}{}", draft.transform.instances.kind,
                                 about.empty() ? "" : about + "\n\n", join(draft.transform.api_versions(), "`, `"),
                                 heading, field_rows(draft.module.schema, "spec"));
  if (const std::string rows = field_rows(draft.module.status_schema, "status"); !rows.empty())
    page += fmt::format("\n## Status\n\n{}{}", heading, rows);
  return page;
}

}  // namespace trimtab::platform
