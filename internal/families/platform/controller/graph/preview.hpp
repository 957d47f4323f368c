#pragma once

#include "families/platform/controller/graph/observation.hpp"
#include "families/platform/plan/changes.hpp"

// For the plan at admission and `trimtab diff`, which ask the gate that the reconciler asks.
namespace trimtab::platform {

/// What would become of a node's object if the graph were to delete it now.
enum class Fate : std::uint8_t { Deleted, Held, Left };

/// `graph` is the stored one, or null. For a replacement `node` is the new one, and for a prune the old.
Result<Fate> fate_of(const Reader& reader, const Json& graph, const Json& instance, const Node& node, Cause cause);

/// The nodes of a stored graph. Without the installation's key, its Secrets come without their values.
Graph stored_nodes(const Json& graph, const std::string& home, const std::string& key);

/// Whether the API server would take the node's object only as a new one. `rendered` is that object as it is sent.
Result<bool> needs_replacing(const kube::Client& dry_run, const runtime::Kinds& kinds, const kube::Ref& ref,
                             const Node& node, const Json& rendered, const Json& live);

}  // namespace trimtab::platform
