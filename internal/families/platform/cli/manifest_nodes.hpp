#pragma once

#include "families/platform/cue/cue.hpp"

namespace trimtab::platform {

struct ManifestNodes {
  std::vector<Json> objects;
  std::string nodes;  ///< A list in CUE, which takes each workload's replicas and images from `Spec` if that has them.
  Json schema;        ///< A JSON Schema of `Spec`.
  Strings warnings;
};

/// Of the YAML and JSON files below a folder. They are made in an order like Helm's, and in the instance's namespace
/// unless they name several.
Result<ManifestNodes> nodes_of_manifests(Cue& cue, const std::string& folder);

}  // namespace trimtab::platform
