#include "families/platform/controller/graph/execution.hpp"

#include <ranges>

#include "families/platform/api/locate.hpp"
#include "families/platform/controller/graph/assessment.hpp"
#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/node_status.hpp"
#include "families/platform/controller/graph/node_writer.hpp"
#include "families/platform/controller/graph/obstacles.hpp"
#include "families/platform/controller/graph/removal.hpp"
#include "families/platform/controller/graph/scaling.hpp"
#include "families/platform/controller/identity.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

using runtime::Outcome;

class Execution {
 public:
  Execution(GraphState& state, const Graph& graph, const GraphOptions& options)
      : state_(state), context_(state.context), graph_(graph), options_(options) {}

  Result<Outcome> run() {
    const bool is_first = !context_.status().contains("inventory") && kube::generation_of(context_.object()) == 1;
    state_.seed(options_);
    std::vector<Result<kube::Ref>> places;
    places.reserve(graph_.nodes.size());
    for (const Node& node : graph_.nodes) {
      places.push_back(enter(node));
      if (!places.back() || !node.waiting_for.empty()) undecided_.insert(node.id);
    }
    // See `recover_first_inventory`. With an account, the status must also name it before anything is made.
    const bool spec_stands_in = is_first && !options_.account && options_.user.ref.resource != graphs &&
                                std::ranges::none_of(state_.inventory | std::views::values, &Entry::guarded);
    if (inventory_grew_ && !spec_stands_in) {
      context_.checkpoint();
      return Outcome::waiting(starting_reason, "the inventory is recorded");
    }

    if (take_rerun_requests()) {
      context_.checkpoint();
      return Outcome::waiting("NodeWaiting", "a request to run a Job again is being recorded");
    }
    TRY_VOID(plan_holds());
    TRY(made_up_, complete_made_up(state_, graph_, options_));
    Json states = Json::object();
    for (const auto& [node, place] : std::views::zip(graph_.nodes, places)) {
      NodeStatus status(context_, node, options_.settings.clock());
      const Result<NodeState> advanced = advance(node, place, status);
      if (!advanced && runtime::is_interruption(advanced.error())) return advanced.error();
      const NodeState state = advanced ? *advanced : state_after(advanced.error());
      progress_.add(node.id, place ? place->text() : "", state);
      states[node.id] = std::move(status).with(state);
    }
    context_.status()["nodeStates"] = std::move(states);
    note_dependents();
    return conclude();
  }

 private:
  /// Finds where a node's object goes, and enters it into the inventory.
  Result<kube::Ref> enter(const Node& node) {
    if (!node.waiting_for.empty()) return kube::Ref();
    TRY(kube::Ref ref, locate(context_.discovery(), node.object));
    if (ref.resource.namespaced && ref.key.ns.empty())
      return invalid("object.metadata.namespace is required, since a cluster-scoped instance has none to give");
    const std::string name = identity(ref);
    if (const auto [first, fresh] = makers_.emplace(name, &node); !fresh && node.selector.is_null())
      return terminal_error("InvalidGraph", fmt::format("{} is also node {}", ref.text(), first->second->id));
    TRY_VOID(options_.permit(ref, node));
    if (node.only_reads()) return ref;

    if (!state_.inventory.contains(name)) {
      // An entry for something that trimtab may not even read would block the teardown.
      TRY_VOID(context_.get(children_like(ref, options_.watch_locally), ref.key));
      inventory_grew_ = true;
    }
    Entry& entry = state_.inventory[name];
    const bool has_data =
        entry.has_existed() && entry.policy == node.deletion ? entry.guarded : may_hold_data(context_.kinds(), node);
    entry.node_id = node.id;
    entry.ref = ref;
    entry.wave = node.wave;
    entry.policy = node.deletion;
    entry.guarded = is_guarded(node.deletion, has_data);
    entry.claimed = node.mode == Mode::Claim;
    entry.local = options_.watch_locally;
    return ref;
  }

  /// False unless that node is a Job's.
  bool run_again(const std::string& node_id) {
    const auto is_it = [&](const Entry& entry) {
      return entry.node_id == node_id && context_.kinds().of(entry.ref.resource).runs_once();
    };
    const auto entries = state_.inventory | std::views::values;
    const auto entry = std::ranges::find_if(entries, is_it);
    if (entry != entries.end()) state_.runs.run_again(node_id, (*entry).uid);
    return entry != entries.end();
  }

  bool take_rerun_requests() {
    const Strings requested = state_.runs.take_requests(options_.user.object);
    for (const std::string& node_id : requested) {
      if (!run_again(node_id) && !undecided_.contains(node_id))
        context_.warning_event("NoSuchJob",
                               fmt::format("{} names {}, which is no node of a Job", rerun_annotation, node_id));
    }
    return !requested.empty();
  }

  /// The entries that no node writes any more, and those of which that is not yet known.
  struct Unwritten {
    std::vector<Entry> leaving;
    std::vector<Entry> undecided;
  };

  Unwritten unwritten() const {
    const bool awaits_full_render = graph_.incomplete && true_at(context_.status(), "restored");
    Unwritten entries;
    for (auto [name, entry] : state_.inventory) {
      const auto maker = makers_.find(name);
      const bool is_read = maker != makers_.end() && maker->second->only_reads();
      if (maker != makers_.end() && !is_read) continue;
      if (entry.claimed || is_read) entry.policy = Deletion::Orphan;
      (awaits_full_render || undecided_.contains(entry.node_id) ? entries.undecided : entries.leaving)
          .push_back(std::move(entry));
    }
    return entries;
  }

  Result<RemovalPlan> plan_prune(std::vector<Entry> entries) {
    std::vector<Entry> staying;
    for (Entry& entry : entries) {
      TRY(const bool handed_over, hand_over(state_, entry).during("node " + entry.node_id));
      if (!handed_over) staying.push_back(std::move(entry));
    }
    TRY(auto candidates, observe_candidates(state_.reader, state_.owner, staying));
    for (const Candidate& each : candidates) {
      Entry& entry = state_.inventory.at(identity(each.entry.ref));
      // Its coming or going may end a hold.
      std::ignore = context_.get(children_like(entry.ref, entry.local), entry.ref.key);
      if (each.uid.empty() || (entry.origin != Entry::Origin::Recorded && entry.uid == each.uid)) continue;
      entry.uid = each.uid;
      entry.origin = Entry::Origin::Inherited;
    }
    return plan_removals(std::move(candidates), Cause::Prune, state_.consent);
  }

  /// Before any node is written, since what depended on a held object must not change.
  Result<> plan_holds() {
    TRY_VOID(enter_unlisted());
    Unwritten entries = unwritten();
    std::erase_if(entries.leaving, std::not_fn(&Entry::may_be_held));
    TRY(held_, plan_prune(std::move(entries.leaving)));
    for (const Entry& entry : entries.undecided) keep_dependents(held_, entry, state_.consent);
    return {};
  }

  Result<> enter_unlisted() {
    if (!true_at(context_.status(), "restored") || graph_.incomplete) return {};
    return state_.enter_unlisted(options_);
  }

  void note_dependents() {
    std::map<std::string, Entry*> guarded;
    for (const auto& [name, node] : makers_) {
      const auto entry = state_.inventory.find(name);
      if (entry == state_.inventory.end() || node->only_reads()) continue;
      if (entry->second.guarded) guarded[node->id] = &entry->second;
      if (!entry->second.guarded) entry->second.needed_by.clear();
    }
    for (auto& [id, dependents] : dependents_of(graph_.nodes, std::ranges::to<std::set>(guarded | std::views::keys))) {
      Strings& needed_by = guarded.at(id)->needed_by;
      // A node whose new form is not applied yet still needs what it needed.
      for (const std::string& earlier : needed_by) {
        if (outdated_.contains(earlier) && !std::ranges::contains(dependents, earlier)) dependents.push_back(earlier);
      }
      needed_by = std::move(dependents);
    }
  }

  Result<Outcome> conclude() {
    if (progress_.all_ready()) {
      TRY_VOID(enter_unlisted());
      const Unwritten entries = unwritten();
      TRY(held_, plan_prune(entries.leaving));
      TRY(const Strings lingering, prune(held_));
      if (!lingering.empty() && held_.holds.empty())
        return Outcome::waiting("Pruning", "waiting for " + summary_of(lingering) + " to go");
      if (!entries.undecided.empty())
        return Outcome::waiting("NodeWaiting", "waiting for the module to see all objects");
      if (!graph_.incomplete || !true_at(context_.status(), "restored"))
        state_.runs.keep_only(std::ranges::to<Strings>(graph_.nodes | std::views::transform(&Node::id)),
                              options_.user.object);
    }
    if (auto outcome = progress_.outcome(held_.holds, options_.user.ref, state_.consent)) return *std::move(outcome);
    return Outcome::ready("Completed", fmt::format("{0} of {0} nodes are ready", graph_.nodes.size()));
  }

  Result<Strings> prune(const RemovalPlan& plan) {
    const std::size_t before = state_.inventory.size();
    auto lingering = remove_objects(state_, plan.steps);
    if (before > state_.inventory.size()) count_nodes(context_, "pruned", before - state_.inventory.size());
    return lingering;
  }

  NodeState state_after(const Error& error) {
    // One that is not terminal is about an object that no watch covers, and must be retried.
    if (error.is(reasons::awaiting_secret_value) || (error.is(runtime::reasons::child_terminating) && error.terminal))
      return Waiting{error.message};
    if (!error.is(runtime::reasons::child_missing)) return error;
    context_.checkpoint();  // to plan again
    return Waiting{error.message};
  }

  bool leads_to_hold(const Node& node) const {
    if (made_up_.stopped.empty() && held_.kept.empty()) return false;
    const auto is_held = [&](const Node& other) {
      return made_up_.stopped.contains(other.id) || held_.keeps(other.id);
    };
    std::set<std::string> later{node.id};
    const auto follows = [&](const std::string& id) { return later.contains(id); };
    for (const Node& other : graph_.nodes) {
      if (std::ranges::none_of(other.depends_on, follows) && std::ranges::none_of(other.after, follows)) continue;
      if (is_held(other)) return true;
      later.insert(other.id);
    }
    return false;
  }

  /// No dependent may put data into a guarded object before the status knows that it has existed.
  bool needs_unrecorded(const Node& node) const {
    const auto is_unrecorded = [&](const std::string& id) { return unrecorded_.contains(id); };
    return std::ranges::any_of(node.depends_on, is_unrecorded) || std::ranges::any_of(node.after, is_unrecorded);
  }

  Result<NodeState> advance(const Node& node, const Result<kube::Ref>& place, NodeStatus& status) {
    NodeFacts facts{.awaited = node.depends_on, .applied = status.is_applied(), .kept = held_.keeps(node.id)};
    std::erase_if(facts.awaited, [&](const std::string& id) { return settled_.contains(id); });
    std::ranges::copy_if(node.after, std::back_inserter(facts.awaited),
                         [&](const std::string& id) { return !applied_.contains(id); });
    if (!facts.applied) outdated_.insert(node.id);
    if (const auto stopped = made_up_.stopped.find(node.id); stopped != made_up_.stopped.end()) return stopped->second;
    const bool has_its_turn = node.waiting_for.empty() && (facts.awaited.empty() || facts.applied);
    if (has_its_turn && !place) return place.error();
    if (has_its_turn && facts.awaited.empty() && needs_unrecorded(node)) {
      context_.checkpoint();
      return Waiting{"an object that it needs is being recorded"};
    }

    Entry* entry = has_its_turn && !node.only_reads() ? &state_.inventory.at(identity(*place)) : nullptr;
    Json known;
    if (entry != nullptr) {
      TRY(known, observe_object(node, *entry));
      facts.exists = !known.is_null();
      facts.unseen =
          graph_.incomplete && facts.exists && (is_from_backup(state_.owner, known) || status.was_taken_back());
      status.note_taken_back(facts.unseen);
      facts.runs_once = context_.kinds().of(entry->ref.resource).runs_once();
      facts.completed = facts.runs_once && state_.runs.has_completed(node.object);
      facts.outdated = state_.runs.is_outdated(node.id, kube::uid_of(known));
    }
    facts.prepares_for_held = facts.runs_once && !facts.applied && leads_to_hold(node);
    const NodeStep step = plan_node(node, entry, facts, state_.consent);
    if (std::holds_alternative<Ready>(step)) {
      state_.runs.note_completed(node.id, node.object);
      if (facts.awaited.empty()) settled_.insert(node.id);
      if (facts.awaited.empty()) applied_.insert(node.id);
      outdated_.erase(node.id);
      return Ready();
    }
    if (const auto* waiting = std::get_if<Waiting>(&step)) return *waiting;
    if (const auto* hold = std::get_if<Hold>(&step)) return *hold;
    if (const auto* acceptance = std::get_if<Acceptance>(&step)) return accept(*entry, *acceptance);
    if (entry == nullptr) return read(node, *place, facts, status);

    auto written = write(node, *entry, known, step, facts, status);
    if (written || runtime::is_interruption(written.error())) return written;
    TRY(const auto obstacles, obstacles_to(state_, options_, node, *place, written.error(), unwritten().leaving));
    if (obstacles.empty()) return written;
    TRY(const RemovalPlan plan, plan_prune(obstacles));
    if (!plan.holds.empty()) return Waiting{plan.holds.front().ref.text() + " is in its way"};
    TRY(const Strings lingering, prune(plan));
    if (!lingering.empty()) return Waiting{.message = summary_of(lingering) + " is making way", .has_object = true};
    return write(node, *entry, known, step, facts, status);
  }

  /// Null if there is none. Where that matters, it is on the API server's word: the cache has only labelled objects.
  Result<Json> observe_object(const Node& node, const Entry& entry) {
    const kube::Ref& ref = entry.ref;
    TRY(auto known, context_.get(children_like(ref, entry.local), ref.key));
    if (!known && node.mode == Mode::Claim) {
      TRY(known, context_.get({ref.resource, ref.key.ns, ref.key.name}, ref.key));
    } else if (!known && (entry.guarded || context_.kinds().of(ref.resource).holds_data || held_.keeps(node.id))) {
      TRY(known, context_.get_live(ref));
    }
    return std::move(known).value_or(Json());
  }

  NodeState accept(const Entry& entry, const Acceptance& acceptance) {
    state_.accept(entry, acceptance);
    return Waiting{"the consent is being recorded"};
  }

  Result<NodeState> write(const Node& node, Entry& entry, const Json& known, const NodeStep& step,
                          const NodeFacts& facts, NodeStatus& status) {
    const std::string uid = entry.uid;
    const bool loses_data = entry.guarded && entry.accepted && !context_.kinds().of(entry.ref.resource).readopts_pods();
    const auto completed = made_up_.completed.find(node.id);
    const Values values{secrets_, completed == made_up_.completed.end() ? nullptr : &completed->second};
    TRY(const auto result, write_node(state_, options_, values, graph_, node, entry, known, step));
    if (const auto* waiting = std::get_if<Waiting>(&result)) return *waiting;
    if (const auto* hold = std::get_if<Hold>(&result)) return *hold;
    if (const auto* acceptance = std::get_if<Acceptance>(&result)) return accept(entry, *acceptance);

    const auto& written = std::get<Written>(result);
    if (written.from_backup) context_.status()["restored"] = true;
    const auto* keep = std::get_if<Keep>(&step);
    status.note_written(entry.ref, written, /*in_this_form=*/keep == nullptr);
    if (keep == nullptr) outdated_.erase(node.id);
    if (entry.guarded && uid.empty()) unrecorded_.insert(node.id);
    const bool is_empty = uid.empty() ? entry.guarded && written.applied.effect != runtime::Effect::Adopted
                                      : loses_data && uid != entry.uid;
    bool reruns = false;
    if (is_empty) {
      const auto dependents = dependents_of(graph_.nodes, {node.id}, max_nodes + 1);
      for (const std::string& id : dependents.at(node.id)) reruns |= run_again(id);
    }
    if (reruns) {
      context_.checkpoint();
      return Waiting{.message = "it is being recorded", .has_object = true};
    }
    if (keep == nullptr && facts.awaited.empty()) applied_.insert(node.id);
    TRY(NodeState state, assess(node, entry.ref, {written.applied.object}, facts));
    if (keep != nullptr) return Waiting{keep->why};
    TRY_VOID(record_run(node, entry, written.applied.object, facts));
    TRY(const std::string under_way,
        node.mode == Mode::Claim ? "" : expand_claims(state_, options_, written.applied.object));
    if (under_way.empty() || node.ready_when.empty() || !std::holds_alternative<Ready>(state)) return state;
    return Waiting{.message = under_way, .has_object = true};
  }

  /// A Job is given its time to live only once it is known to have completed.
  Result<> record_run(const Node& node, const Entry& entry, const Json& live, const NodeFacts& facts) {
    const runtime::Kind& kind = context_.kinds().of(entry.ref.resource);
    if (!kind.runs_once() || node.mode == Mode::Claim ||
        runtime::health_of(live, kind).state != runtime::Health::State::Current)
      return {};
    state_.runs.note_completed(node.id, node.object);
    const auto places = kind.time_to_live.find(node.object);
    if (places.empty() || kind.time_to_live.in(live) == node.object.at(places.front())) return {};
    if (!facts.completed) {
      context_.checkpoint();
      return {};
    }
    Json change;
    change[places.front()] = node.object.at(places.front());
    TRY_VOID(context_.patch(entry.ref, live, std::move(change), "it has completed", options_.account));
    return {};
  }

  /// `resourceRef` is what lets the module see an object, so it is set only once the right to it has been shown.
  Result<NodeState> read(const Node& node, const kube::Ref& ref, const NodeFacts& facts, NodeStatus& status) {
    if (options_.account) {
      const Result<> readable = require_readable(context_.api_reader(), *options_.account, ref);
      if (!readable && kube::is_blocked(readable.error())) status.note_unreadable();
      TRY_VOID(readable);
    }
    status.note_readable(ref);
    std::vector<Json> objects;
    if (node.selector.is_null()) {
      TRY(auto live, context_.get({ref.resource, ref.key.ns, ref.key.name}, ref.key));
      if (!live) return Waiting{.message = "it does not exist", .has_object = true};
      objects.push_back(*std::move(live));
    } else {
      TRY(const auto selector, kube::LabelSelector::from_json(node.selector));
      auto selected = context_.list_within(max_observed_bytes, {ref.resource, ref.key.ns}, selector);
      if (!selected && selected.error().is(trimtab::reasons::output_too_large)) return too_much_observed(node.id);
      TRY(objects, std::move(selected));
      if (objects.size() > max_selected)
        return invalid(fmt::format("its selector matches more than {} objects; narrow it", max_selected));
    }
    status.note_read();
    if (facts.awaited.empty()) applied_.insert(node.id);
    return assess(node, ref, objects, facts);
  }

  Result<NodeState> assess(const Node& node, const kube::Ref& ref, const std::vector<Json>& objects,
                           const NodeFacts& facts) {
    if (is_secret(node.object) && node.selector.is_null()) secrets_[node.id] = objects.front();
    Assessment assessment;
    for (const Json& live : objects) {
      TRY(assessment, assess_object(context_, node, ref.resource, live));
      if (assessment.unmet) break;
    }
    if (assessment.lets_dependents_start && facts.awaited.empty()) settled_.insert(node.id);
    if (assessment.failure) return *assessment.failure;
    if (assessment.unmet) return Waiting{.message = *assessment.unmet, .has_object = true};
    return Ready();
  }

  GraphState& state_;
  runtime::Context& context_;
  const Graph& graph_;
  const GraphOptions& options_;
  bool inventory_grew_ = false;
  std::map<std::string, const Node*> makers_;  ///< By the identity of their object.
  std::set<std::string> undecided_;            ///< Nodes whose object is not known in this reconcile.
  std::set<std::string> settled_;              ///< Nodes whose checks hold, as do those of all that they depend on.
  std::set<std::string> applied_;     ///< Nodes that have had their turn, and are applied in their present form.
  std::set<std::string> outdated_;    ///< Nodes that have not been applied in their present form.
  std::set<std::string> unrecorded_;  ///< Nodes whose guarded object the stored status has no UID of.
  RemovalPlan held_;
  LiveSecrets secrets_;
  MadeUpValues made_up_;
  Progress progress_;
};

}  // namespace

Result<Outcome> execute(GraphState& state, const Graph& graph, const GraphOptions& options) {
  auto outcome = Execution(state, graph, options).run();
  state.store();
  return outcome;
}

}  // namespace trimtab::platform
