#pragma once

#include "families/platform/api/runs.hpp"
#include "families/platform/controller/graph/observation.hpp"
#include "families/platform/controller/graph/options.hpp"

namespace trimtab::platform {

/// What a graph remembers in its status, and how one of its reconciles reads the cluster.
struct GraphState {
  runtime::Context& context;
  Reader reader;
  runtime::Owner owner;
  Inventory inventory;
  Consent consent;
  Runs runs;
  std::optional<runtime::Owner> user;  ///< Whom events are about. There are none in a teardown.

  /// Converts an inventory of format 2, and takes the owner references off its guarded objects.
  static Result<GraphState> load(runtime::Context& context, const Settings& settings);

  /// Reads the user's consent. Once for each instance it also takes in the guarded objects of its record, which are all
  /// that a graph knows after a restore, or after its predecessor was deleted.
  void seed(const GraphOptions& options);

  /// Enters the objects that an earlier self of this graph had yet to prune. They are found by their marks, among the
  /// kinds of the inventory.
  Result<> enter_unlisted(const GraphOptions& options);

  /// Asks for the next reconcile, which acts on it.
  void accept(const Entry& entry, const Acceptance& acceptance);

  /// A Normal event, for what has just been done.
  void tell(const char* reason, std::string message) const;

  /// The account that has written the objects, if trimtab has not.
  std::optional<kube::Key> account() const;

  void store() const;
};

/// A new generated graph that has nothing to guard makes its objects before it has stored an inventory, since its spec
/// names them and stays as it is until then. If that first reconcile may have been cut short, this enters them.
Result<> recover_first_inventory(GraphState& state);

/// Brings the marks of an object in line with its entry, where an apply has not: a guarded object has no owner
/// reference, and has Argo CD's marks and its seal. `seal` is empty for one that gets none.
Result<Json> complete_marks(GraphState& state, const Entry& entry, Json live, const std::string& seal);

/// Empty unless the kind holds data.
Result<std::string> seal_for(GraphState& state, const Settings& settings, const kube::Ref& ref);

}  // namespace trimtab::platform
