#pragma once

#include "families/platform/cli/draft.hpp"

// What `trimtab schema` prints, for editors and portals.
namespace trimtab::platform {

/// A JSON Schema (draft 7) for the manifest of an instance. It refuses unknown fields, as kubectl does.
Json json_schema_of(const Draft& draft);

/// A page with a table of the spec's fields, and one of the status fields that the module adds.
std::string markdown_of(const Draft& draft);

}  // namespace trimtab::platform
