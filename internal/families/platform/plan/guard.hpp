#pragma once

#include <string>

#include "families/platform/api/graph.hpp"
#include "runtime/kinds/kinds.hpp"

// Which objects are guarded, and the marks that they carry.
namespace trimtab::platform {

/// On an object of a kind that holds data: proof, which outlasts a restore, that trimtab has made it for its graph.
inline constexpr const char* seal_annotation = "trimtab.dev/seal";

/// `key` is the installation's.
std::string seal_of(std::string_view key, const kube::Key& graph, const kube::Ref& object);

/// Of a live Secret: by `secretValues`, or by a chart.
bool has_generated_value(const Json& secret);

/// By its kind, or as a Secret with a generated value. It does not know that a kind is a Transform's: such an instance
/// holds data only if something in it does.
bool may_hold_data(const runtime::Kinds& kinds, const Json& object);
bool may_hold_data(const runtime::Kinds& kinds, const Node& node);

inline bool is_guarded(Deletion policy, bool holds_data) {
  return policy == Deletion::Confirm || (policy != Deletion::Delete && holds_data);
}

bool is_protected(const Json& object);
inline bool outlives_graph(const Node& node) { return node.deletion == Deletion::Orphan || is_protected(node.object); }

/// What the object itself says. Anyone who may patch it can write that, so it never says `Delete`.
Deletion marked_deletion(const Json& object);

/// The annotations that keep Argo CD from pruning the object or showing it as extraneous, with the options it has.
TextMap guard_marks(const Json& object);
Json with_guard_marks(Json object);

}  // namespace trimtab::platform
