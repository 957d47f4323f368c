#pragma once

#include "base/json.hpp"

// A module's schema is an OpenAPI schema with notes for trimtab itself, which never reach the API server.
namespace trimtab::platform {

inline constexpr const char* keeps_unknown = "x-kubernetes-preserve-unknown-fields";
inline constexpr const char* int_or_string = "x-kubernetes-int-or-string";
inline constexpr const char* validations_key = "x-kubernetes-validations";

namespace notes {
inline constexpr std::string_view prefix = "x-trimtab-";
/// True if a whole number here, or in what the schema leaves open here, may have to be a float.
inline constexpr const char* floats = "x-trimtab-floats";
/// True if the module has a value for this field when an instance gives none.
inline constexpr const char* filled = "x-trimtab-filled";
/// That value, if it is known and the CRD does not store it.
inline constexpr const char* fallback = "x-trimtab-fallback";
/// The position of the field's `@immutable()`, such as "module.cue:3".
inline constexpr const char* immutable = "x-trimtab-immutable";
/// A list of `{rule, message, position}`, from `@validate(...)`.
inline constexpr const char* rules = "x-trimtab-rules";
/// At the top, a list of `{from, to, feeds}`. The last names the end that the other is an alias of, if either is.
inline constexpr const char* renames = "x-trimtab-renames";
/// The advice of the field's `@deprecated(...)`, which may be empty.
inline constexpr const char* deprecated = "x-trimtab-deprecated";
/// True if the module does not have this field, and the CRD has it only for a rename.
inline constexpr const char* alias = "x-trimtab-alias";
}  // namespace notes

/// The schema of an object's member; null if it has none.
inline const Json& member_schema(const Json& schema, std::string_view name) {
  const Json& listed = at(schema, "properties", name);
  return listed.is_null() ? at(schema, "additionalProperties") : listed;
}

/// Calls `visit(schema)` for each schema directly within this one.
template <class Schema, class Visit>
void for_each_inner(Schema& schema, const Visit& visit) {
  for (const char* key : {"items", "additionalProperties"}) {
    if (schema.contains(key)) visit(schema[key]);
  }
  if (!schema.contains("properties")) return;
  for (auto& member : schema["properties"]) visit(member);
}

}  // namespace trimtab::platform
