#include "families/platform/controller/graph/teardown.hpp"

#include <ranges>

#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/removal.hpp"
#include "families/platform/controller/identity.hpp"
#include "kube/builtin.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

/// Nothing if the graph's instance is gone, or cannot be read any more.
Result<std::optional<UserObject>> user_at_teardown(Context& context) {
  const Json& graph = context.object();
  if (!at(graph, "spec").contains("sourceRef")) return UserObject{context.self(), graph};
  const auto ref = source_of(context.discovery(), graph);
  auto instance = ref ? context.get({ref->resource}, ref->key) : ref.error();
  // A cache that lags, or whose watch has just been refused, must not pass for the instance's end.
  if (ref && !instance.value_or(std::nullopt)) instance = context.get_live(*ref);
  if (!instance && !instance.error().terminal && !kube::is_blocked(instance.error()) &&
      !instance.error().is(kube::reasons::not_served))
    return instance.error();
  if (!instance || !*instance || kube::uid_of(**instance) != text_at(graph, "spec", "sourceRef", "uid"))
    return std::nullopt;
  return UserObject{*ref, **std::move(instance)};
}

/// The objects keep their marks, as those of a backup do.
Result<Outcome> make_room_for_next_graph(GraphState& state, const UserObject& instance) {
  if (!Outcome::of(at(instance.object, "status")).is(graph_deleted_reason))
    return Outcome::waiting("Deleting", fmt::format("waiting until {} can make the next graph", instance.ref.text()));
  for (const Entry& entry : state.inventory | std::views::values) {
    if (entry.origin == Entry::Origin::Recorded) continue;
    TRY(const auto live, state.reader.get(entry));
    if (!live || !kube::has_owner(*live, state.owner.uid)) continue;
    TRY_VOID(state.context.patch(
        entry.ref, *live,
        {{"metadata", {{"ownerReferences", runtime::other_owner_references(*live, state.owner.ref)}}}},
        "it outlives this graph", state.account()));
  }
  return Outcome::cleaned_up();
}

/// Fails if the account is gone and anything remains for it to do. False if nothing does.
Result<bool> can_act_as(Context& context, const kube::Key& account, const RemovalPlan& plan, const kube::Ref& user) {
  TRY(const auto existing,
      context.get({.resource = kube::builtin::service_accounts, .name = account.name, .metadata_only = true}, account));
  if (existing) return true;
  for (const Removal& step : plan.steps) {
    if (std::holds_alternative<Forget>(step.action) || std::holds_alternative<Release>(step.action) ||
        context.orphaning())
      continue;
    TRY(const bool going, is_namespace_going(context, step.entry.ref.key.ns));
    if (going) continue;
    return terminal_error(reasons::account_missing,
                          fmt::format("ServiceAccount {} is gone, and only it may delete {}; create it again, or leave "
                                      "what remains to the garbage collector with: {}",
                                      account.text(), step.entry.ref.text(),
                                      annotate_command(user, std::string(abandon_annotation) + "=true")));
  }
  return false;
}

Result<Outcome> remove_all(GraphState& state, const kube::Ref& user) {
  TRY(auto candidates, observe_candidates(state.reader, state.owner,
                                          std::ranges::to<std::vector>(state.inventory | std::views::values)));
  for (const Candidate& each : candidates) {
    // Whoever deletes it by hand ends its hold.
    if (each.entry.may_be_held())
      std::ignore = state.context.get(children_like(each.entry.ref, each.entry.local), each.entry.ref.key);
  }
  const RemovalPlan plan = plan_removals(std::move(candidates), Cause::Teardown, state.consent);
  if (!plan.holds.empty()) return terminal_error(reasons::deletion_held, describe(plan.holds, user, state.consent));
  if (const auto account = state.account()) {
    TRY(const bool able, can_act_as(state.context, *account, plan, user));
    if (!able) return Outcome::cleaned_up();
  }
  TRY(const Strings lingering, remove_objects(state, plan.steps));
  if (lingering.empty()) return Outcome::cleaned_up();
  return Outcome::waiting("Deleting", "waiting for " + join(lingering, ", ") + " to go");
}

}  // namespace

Result<Outcome> tear_down(Context& context, const Settings& settings) {
  TRY(GraphState state, GraphState::load(context, settings));
  TRY_VOID(recover_first_inventory(state));
  TRY(const auto user, user_at_teardown(context));
  TRY(const bool namespace_goes, is_namespace_going(context, context.self().key.ns));
  if (user && !kube::is_deleting(user->object)) {
    if (!namespace_goes) return make_room_for_next_graph(state, *user);
    if (user->ref.key.ns.empty()) return Outcome::cleaned_up();  // a cluster-scoped instance lives on
  }
  if (user) {
    TRY(state.consent, consent_to_deletion(context, user->ref, user->object));
  }
  // No one is left to ask, and a namespace's deletion must finish.
  state.consent.abandons |= !user || namespace_goes || context.orphaning();

  auto outcome = remove_all(state, user ? user->ref : context.self());
  state.store();
  const bool ends_regardless = namespace_goes || (user && Consent::of(user->object, {}).abandons);
  if (outcome || !ends_regardless ||
      !(kube::is_blocked(outcome.error()) || outcome.error().is(reasons::account_missing)))
    return outcome;
  context.warning_event("ObjectsLeft", outcome.error().message);
  return Outcome::cleaned_up();
}

}  // namespace trimtab::platform
