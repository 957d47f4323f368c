#pragma once

#include <cstdint>
#include <vector>

#include "families/platform/api/graph.hpp"

// What going from one render to another does to the objects: the same for `trimtab diff` and for a plan at admission.
namespace trimtab::platform {

/// It points into the two graphs, which must outlive it.
struct NodeChange {
  enum class Action : std::uint8_t {
    Create,
    Observe,  ///< The object is read from now on.
    Change,
    Wait,  ///< The node lacks a live value, so what becomes of its object is unknown.
    Prune,
    Release,  ///< The object leaves the graph and stays in place.
  };

  Action action = Action::Change;
  const Node* before = nullptr;  ///< For `Change`, `Prune` and `Release`.
  const Node* after = nullptr;   ///< For all but `Prune` and `Release`.

  const Node& node() const { return after != nullptr ? *after : *before; }
};

/// An object is known by its kind and name, whichever node makes it. Those that stay as they are, are left out.
std::vector<NodeChange> changes_between(const Graph& before, const Graph& after);

/// The object as it is sent, and under the key "(node)" how its node treats it. With `settings_only`, just that key.
Json comparable(const Node& node, bool settings_only = false);

/// Both sides of a change. If the values of the stored Secret could not be decrypted, neither has any.
std::pair<Json, Json> comparable_pair(const Node& before, Node after);

/// Whether the node leaves an object that exists as it is.
inline bool leaves_alone(const Node& node) { return node.mode == Mode::Create || node.only_reads(); }

/// An object as it is sent, but for the marks of ownership.
Json unmarked(Json object);

/// Whether its kind is known, without a cluster to ask, to have no namespace.
bool is_cluster_kind(const Json& object);

}  // namespace trimtab::platform
