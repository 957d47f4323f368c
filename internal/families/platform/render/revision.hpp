#pragma once

#include "families/platform/cue/cue.hpp"
#include "kube/selection.hpp"

// A revision is a module kept as an immutable ConfigMap in the operator's namespace. A Transform has several at once.
namespace trimtab::platform {

inline constexpr const char* revision_label = "trimtab.dev/revision";

/// Each Transform has its own copy of a digest, so that none can remove what another needs.
kube::Key revision_key(const std::string& own_namespace, const std::string& transform_uid, const std::string& digest);

/// The metadata of all revisions.
kube::Selection revision_index(const std::string& own_namespace);

/// Fails if it would not fit into a ConfigMap.
Result<Json> build_revision(const kube::Key& key, const Module& module);

/// Fails unless the content has that digest. Its charts are left without their files.
Result<Module> read_revision(const Json& config_map, const std::string& digest);
Result<Chart> read_chart(const Json& config_map, const std::string& name, const Chart& outline);

/// The module without its files, which needs no unpacking.
Result<Module> revision_outline(const Json& config_map);

}  // namespace trimtab::platform
