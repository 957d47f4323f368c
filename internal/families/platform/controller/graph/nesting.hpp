#pragma once

#include <optional>

#include "families/platform/plan/gate.hpp"
#include "runtime/engine/context.hpp"

// Instances within instances. Graphs under one outermost graph are relatives, and pass objects on in place.
namespace trimtab::platform {

/// Whether the kind is one that a Transform has generated.
Result<bool> is_instance_kind(runtime::Context& context, const kube::Resource& resource);

/// The instance that a graph says it was rendered for.
Result<kube::Ref> source_of(kube::Discovery& discovery, const Json& graph);

/// The object's entry, if it belongs to a relative of this graph that no longer wants it or is itself about to be
/// pruned.
Result<std::optional<Entry>> given_up_by_relative(runtime::Context& context, const kube::Ref& ref, const Json& live);

/// The graph around this one that now has a node for that object, if any has.
Result<std::optional<Json>> outer_graph_wanting(runtime::Context& context, const kube::Ref& ref);

/// `spec.nesting` for an instance's graph with those nodes; null if none is an instance. Fails past the limits of depth
/// and of number.
Result<Json> place_in_nesting(runtime::Context& context, const kube::Key& graph, const std::vector<Node>& nodes);

/// For the first graph of an instance that makes others. Fails if its kind nests itself and is being removed from the
/// outside, since that removal would otherwise have to overtake the growth.
Result<> require_recursion_wanted(runtime::Context& context, const Json& graph);

/// The instance's own consent and, if it is nested, that on which the graph around it is deleting it.
Result<Consent> consent_to_deletion(runtime::Context& context, const kube::Ref& ref, const Json& instance);

}  // namespace trimtab::platform
