#pragma once

#include "base/json.hpp"

namespace trimtab::platform {

/// A JSON Schema for what may be given as a chart's values: by values.schema.json, or else by values.yaml with its
/// comments. Every field is optional and has no default. It leaves out what can be judged only together with the
/// chart's defaults, which helm does in each render.
Result<Json> schema_of_values(const TextMap& chart);

}  // namespace trimtab::platform
