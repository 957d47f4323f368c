#pragma once

#include "families/platform/controller/graph/state.hpp"

// Carries out what `plan_removals` has decided: for a prune, for making way and for the teardown alike.
namespace trimtab::platform {

/// The platform's only way to delete a graph's object.
Result<runtime::Removal> delete_object(GraphState& state, const Entry& entry, const Permit& permit);

/// Carries the steps out, each wave only once the one before is gone. Finished entries leave the inventory. Gives the
/// objects that it waits for.
Result<Strings> remove_objects(GraphState& state, const std::vector<Removal>& steps);

/// Passes the object in place to the graph around this one, if that now has a node for it. False if none has.
Result<bool> hand_over(GraphState& state, const Entry& entry);

}  // namespace trimtab::platform
