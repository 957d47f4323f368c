#include "families/platform/controller/graph/removal.hpp"

#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/plan/guard.hpp"

namespace trimtab::platform {
namespace {

runtime::ChildPolicy removal_policy(const GraphState& state, const Entry& entry, const Json& live) {
  // One that has lost its owner reference to an orphaning delete stays; others have never had one.
  const bool was_linked = !entry.guarded && entry.policy != Deletion::Orphan && entry.origin == Entry::Origin::Made &&
                          state.context.ownership_of(live) == runtime::Ownership::Ours;
  return {.link = was_linked ? runtime::Link::Controller : runtime::Link::None,
          .watch = entry.local ? runtime::Watch::InNamespace : runtime::Watch::Everywhere,
          .write_as = state.account()};
}

/// As `release_child` leaves it. The cause, such as an orphaning delete, may no longer be known after a restart.
bool is_let_go(const GraphState& state, const Json& live) {
  return kube::is_deleting(state.context.object()) && kube::label_of(live, runtime::owner_uid_label).empty() &&
         state.context.ownership_of(live) == runtime::Ownership::Inherited;
}

/// Deletes or lets go an object that may be from a backup, or have lost its marks.
Result<runtime::Removal> give_up(GraphState& state, const Entry& entry, const Permit* permit, Cause cause) {
  runtime::Context& context = state.context;
  TRY(const auto live, state.reader.get(entry));
  if (!live || kube::uid_of(*live) != entry.uid) return runtime::Removal::Gone;
  if (!belongs_to(state.owner, entry, *live) || is_let_go(state, *live)) return runtime::Removal::Left;
  runtime::ChildPolicy policy = removal_policy(state, entry, *live);
  if (permit != nullptr && permit->orphans()) policy.dependents = kube::Dependents::Orphan;
  TRY_VOID(context.claim_child(entry.ref.resource, *live, policy));
  if (permit == nullptr || context.orphaning()) return context.release_child(entry.ref, policy);
  TRY(const runtime::Removal removal, context.delete_child(permit->ref(), policy, permit->uid()));
  if (removal == runtime::Removal::Left || kube::is_deleting(*live)) return removal;
  if (cause == Cause::Replacement) {
    state.tell("Replaced", entry.ref.text() + " is deleted, to be made anew");
  } else {
    state.tell("Pruned", entry.ref.text() + " is deleted, since no node has it any more");
  }
  return removal;
}

/// Whether the entry is done with.
Result<bool> take_step(GraphState& state, const Removal& step) {
  if (std::holds_alternative<Forget>(step.action)) return true;
  if (const auto* acceptance = std::get_if<Acceptance>(&step.action)) {
    state.accept(step.entry, *acceptance);
    return false;
  }
  TRY(const runtime::Removal removal, give_up(state, step.entry, std::get_if<Permit>(&step.action), Cause::Prune));
  return removal != runtime::Removal::Terminating;
}

}  // namespace

Result<runtime::Removal> delete_object(GraphState& state, const Entry& entry, const Permit& permit) {
  return give_up(state, entry, &permit, Cause::Replacement);
}

Result<Strings> remove_objects(GraphState& state, const std::vector<Removal>& steps) {
  // The cause may be gone by the time of its wave, as when a nested instance has let its orphans go.
  for (const Removal& step : steps) {
    const auto* release = std::get_if<Release>(&step.action);
    if (release == nullptr || release->why.empty()) continue;
    state.inventory.at(identity(step.entry.ref)).policy = Deletion::Orphan;
    state.context.event("LeftInPlace", fmt::format("{} is left in place: {}", step.entry.ref.text(), release->why));
  }
  Strings lingering;
  for (int wave = 0; const Removal& step : steps) {
    if (std::exchange(wave, step.entry.wave) != step.entry.wave && !lingering.empty()) break;
    TRY(const bool done, take_step(state, step).during("node " + step.entry.node_id));
    if (done) {
      state.inventory.erase(identity(step.entry.ref));
    } else {
      lingering.push_back(step.entry.ref.text());
    }
  }
  return lingering;
}

Result<bool> hand_over(GraphState& state, const Entry& entry) {
  TRY(const auto outer, outer_graph_wanting(state.context, entry.ref));
  if (!outer) return false;
  TRY(const auto live, state.reader.get(entry));
  if (!live || !belongs_to(state.owner, entry, *live)) return false;
  const runtime::Owner owner = owner_for(*outer);
  Json metadata = runtime::claim_of(owner, {});
  metadata["ownerReferences"] = runtime::other_owner_references(*live, state.owner.ref);
  TRY(const bool proven, is_proven(state.reader, state.owner.ref.key, entry, *live));
  if (proven && !kube::annotation_of(*live, seal_annotation).empty()) {
    TRY(const std::string key, state.reader.key());
    metadata["annotations"][seal_annotation] = seal_of(key, owner.ref.key, entry.ref);
  }
  TRY_VOID(state.context.patch(entry.ref, *live, {{"metadata", std::move(metadata)}}, "handed over", state.account()));
  state.inventory.erase(identity(entry.ref));
  return true;
}

}  // namespace trimtab::platform
