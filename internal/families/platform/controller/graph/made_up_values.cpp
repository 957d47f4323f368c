#include "families/platform/controller/graph/made_up_values.hpp"

#include <ranges>

#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/controller/graph/moving_in.hpp"

namespace trimtab::platform {
namespace {

/// Beside those with made-up values, a Secret that may be Helm's: it is not taken over before its values are compared.
bool is_completed(const Node& node, const GraphOptions& options) {
  return !node.made_up.empty() || (options.adopt_from == AdoptFrom::Helm && node.secret_values.empty());
}

/// Values are never read from an object that the graph may not take, since they are copied into others.
Result<Json> own_object(GraphState& state, const GraphOptions& options, const Node& node, const Entry& entry) {
  runtime::Context& context = state.context;
  TRY(auto live, context.get(children_like(entry.ref, entry.local), entry.ref.key));
  if (!live && is_completed(node, options)) {
    TRY(live, context.get_live(entry.ref));
  }
  if (!live) return Json();
  if (context.ownership_of(*live) == runtime::Ownership::Inherited || belongs_to(state.owner, entry, *live) ||
      ((node.mode == Mode::Adopt || node.force) && !is_held_by_other(*live, state.owner.uid)))
    return *std::move(live);
  const auto moves_in = may_move_in(context.api_reader(), options.adopt_from, options.user, entry.ref, *live);
  if (!moves_in && !moves_in.error().is(runtime::reasons::name_clash)) return moves_in.error();
  return moves_in.value_or(false) ? *std::move(live) : Json();
}

}  // namespace

Result<MadeUpValues> complete_made_up(GraphState& state, const Graph& graph, const GraphOptions& options) {
  MadeUpValues result;
  if (!at(state.context.object(), "spec").contains("charts")) return result;
  std::map<std::string, const Entry*> entries;
  for (const Entry& entry : state.inventory | std::views::values) entries[entry.node_id] = &entry;
  std::vector<Holder> holders;
  for (const Node& node : graph.nodes) {
    if ((node.made_up.empty() && !is_secret(node.object)) || node.only_reads() || !entries.contains(node.id)) continue;
    const Entry& entry = *entries.at(node.id);
    TRY(Json live, own_object(state, options, node, entry));
    holders.push_back({&node, std::move(live), entry.accepted});
  }

  Strings accepted;
  for (auto&& [holder, kept] : std::views::zip(holders, keep_made_up(holders))) {
    const std::string& id = holder.node->id;
    Entry entry = *entries.at(id);
    if (holder.accepted && !holder.node->made_up.empty()) accepted.push_back(id);
    if (is_completed(*holder.node, options))
      result.completed[id] = {std::move(kept.object), holder.live, std::move(kept.values)};
    const bool is_missing = holder.live.is_null() && entry.guarded && entry.has_existed();  // it is held for that
    if (is_missing || (kept.lost.empty() && kept.disputed.empty())) continue;
    if (!holder.live.is_null()) entry.uid = kube::uid_of(holder.live);
    const auto verdict =
        kept.lost.empty() ? judge_renewal(entry, Hold::Why::Renewal, ", in " + kept.disputed, state.consent)
                          : judge_renewal(entry, Hold::Why::LosesValue, ", under the key " + kept.lost, state.consent);
    if (const auto* hold = std::get_if<Hold>(&verdict)) {
      result.stopped[id] = *hold;
    } else {
      state.accept(entry, std::get<Acceptance>(verdict));
      result.stopped[id] = Waiting{"the consent is being recorded"};
    }
  }
  for (const std::string& id : result.stopped.empty() ? Strings() : accepted)
    result.stopped[id] =
        Waiting{.message = "its values are made anew together with those that are held", .for_others = true};
  return result;
}

}  // namespace trimtab::platform
