#include "families/platform/controller/graph/state.hpp"

#include <ranges>

#include "families/platform/api/locate.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

const runtime::Index children_by_owner_name{[](const Json& child) -> std::optional<runtime::Index::Entry> {
  return runtime::Index::Entry{.value = kube::annotation_of(child, runtime::owner_annotation)};
}};

bool is_generated(const Json& graph) { return at(graph, "spec").contains("sourceRef"); }

/// Nothing if the object is missing or cannot be read, for a reason that will not pass.
Result<std::optional<Json>> labelled_object(GraphState& state, const Result<kube::Ref>& ref) {
  auto live = ref ? state.context.get_live(*ref) : ref.error();
  if (!live && !live.error().terminal && !kube::is_blocked(live.error()) && !live.error().is(kube::reasons::not_served))
    return live.error();
  if (!live || !*live || kube::label_of(**live, runtime::owner_uid_label) != state.owner.uid) return std::nullopt;
  return live;
}

/// Format 2 has no UIDs in its inventory, and has given guarded objects an owner reference.
Result<> convert_entry(GraphState& state, const Settings& settings, Entry& entry) {
  const Json& node = at(state.context.status(), "nodeStates", entry.node_id);
  if (text_at(node, "resourceRef", "name") == entry.ref.key.name) entry.uid = text_at(node, "uid");
  TRY(auto live, labelled_object(state, entry.ref));
  if (!live) return {};
  TRY(const bool has_data, holds_data(state.reader, entry.ref.resource, *live));
  entry.uid = kube::uid_of(*live);
  entry.guarded = is_guarded(entry.policy, has_data);
  if (entry.node_id == "(restored)") entry.origin = Entry::Origin::Inherited;
  if (!entry.guarded) return {};
  TRY(const std::string seal, entry.origin == Entry::Origin::Made ? seal_for(state, settings, entry.ref) : "");
  const auto marked = complete_marks(state, entry, *std::move(live), seal);
  // Without the right to it, the graph must still be able to end.
  if (!marked && !(kube::is_deleting(state.context.object()) && kube::is_blocked(marked.error())))
    return marked.error();
  return {};
}

}  // namespace

Result<GraphState> GraphState::load(runtime::Context& context, const Settings& settings) {
  const Json& status = context.status();
  GraphState state{context,     Reader::of(context, settings), owner_for(context.object()), read_inventory(status), {},
                   Runs(status)};
  if (status.contains("userUID")) return state;
  for (Entry& entry : state.inventory | std::views::values) {
    if (!entry.has_existed()) TRY_VOID(convert_entry(state, settings, entry));
  }
  return state;
}

Result<> recover_first_inventory(GraphState& state) {
  if (state.context.status().contains("inventory")) return {};
  const Json& stored = state.context.object();
  Problems overlooked;
  const Graph graph =
      is_generated(stored) ? decode_graph(Field(at(stored, "spec"), overlooked), state.owner.ref.key.ns) : Graph();
  for (const Node& node : graph.nodes) {
    if (!node.waiting_for.empty() || node.only_reads()) continue;
    const auto ref = locate(state.context.discovery(), node.object);
    TRY(const auto live, labelled_object(state, ref));
    if (!live) continue;
    Entry& entry = state.inventory[identity(*ref)] = {
        .node_id = node.id,
        .ref = *ref,
        .wave = node.wave,
        .policy = node.deletion,
        .guarded = is_guarded(node.deletion, may_hold_data(state.reader.kinds, *live)),
        .uid = kube::uid_of(*live),
        .origin = Entry::Origin::Inherited};
    TRY(const bool proven, is_proven(state.reader, state.owner.ref.key, entry, *live));
    if (proven) entry.origin = Entry::Origin::Made;
  }
  write_inventory(state.context.status(), state.inventory);
  return {};
}

void GraphState::tell(const char* reason, std::string message) const {
  if (user) context.record_act(*user, reason, std::move(message));
}

void GraphState::seed(const GraphOptions& options) {
  user = {options.user.ref, kube::uid_of(options.user.object)};
  Json& status = context.status();
  const Json& user = options.user.object;
  Strings spent = strings_of(at(status, "spentConsents"));
  if (!is_seeded(context.object(), user)) {
    const Json recorded = is_generated(context.object()) ? runtime::recalled_status(user, instance_record()) : status;
    spent.append_range(strings_of(at(recorded, "spentConsents")));
    // A name that a new instance is created with was meant for an object of its predecessor.
    if (!recorded.contains("guardedObjects") &&
        std::ranges::none_of(inventory | std::views::values, &Entry::has_existed))
      spent.append_range(Consent::of(user, {}).tokens);
    if (!status.contains("jobRuns")) runs = Runs(recorded);
    for (auto& [name, entry] : read_guarded(recorded)) {
      if (!options.permit(entry.ref, {})) continue;
      entry.local = options.watch_locally;
      Entry& known = inventory.try_emplace(name, entry).first->second;
      if (!known.has_existed()) known = entry;
      known.guarded |= known.policy != Deletion::Delete;
      if (known.origin == Entry::Origin::Recorded) status["restored"] = true;
    }
    status["userUID"] = kube::uid_of(user);
  }
  consent = Consent::of(user, spent);
  status["spentConsents"] = consent.spent;
  if (consent.spent.empty()) status.erase("spentConsents");
}

Result<> GraphState::enter_unlisted(const GraphOptions& options) {
  std::map<std::string, kube::Ref> samples;
  for (const Entry& entry : inventory | std::views::values) {
    if (entry.origin != Entry::Origin::Recorded) samples.emplace(entry.ref.resource.full_name(), entry.ref);
  }
  for (const kube::Ref& sample : samples | std::views::values) {
    const kube::Selection children = children_like(sample, options.watch_locally);
    TRY(const auto marked, context.lookup(children, children_by_owner_name, runtime::owner_name(owner.ref)));
    for (const runtime::Indexed& each : marked) {
      const kube::Ref ref{sample.resource, each.key};
      if (inventory.contains(identity(ref)) || !options.permit(ref, {})) continue;
      TRY(const auto live, context.get(children, ref.key));
      if (!live) continue;
      TRY(const bool has_data, holds_data(reader, ref.resource, *live));
      inventory[identity(ref)] = {.node_id = "(restored)",
                                  .ref = ref,
                                  .guarded = is_guarded(marked_deletion(*live), has_data),
                                  .local = options.watch_locally,
                                  .uid = kube::uid_of(*live),
                                  .origin = Entry::Origin::Inherited};
    }
  }
  return {};
}

void GraphState::accept(const Entry& entry, const Acceptance& acceptance) {
  Entry& stored = inventory.at(identity(entry.ref));
  if (stored.uid != entry.uid) stored.origin = Entry::Origin::Inherited;
  stored.uid = entry.uid;
  stored.accepted = true;
  consent.spent.insert_range(acceptance.tokens);
  if (!acceptance.tokens.empty()) context.status()["spentConsents"] = consent.spent;
  context.checkpoint();
}

std::optional<kube::Key> GraphState::account() const {
  const std::string name = text_at(context.status(), "serviceAccountName");
  if (name.empty()) return std::nullopt;
  return kube::Key{owner.ref.key.ns, name};
}

void GraphState::store() const {
  write_inventory(context.status(), inventory);
  runs.store(context.status());
  if (is_generated(context.object()) || !context.status().contains("userUID")) return;
  write_guarded(context.status(), inventory);
  // It is what gives a graph a record, which a generated one leaves to its instance.
  if (context.status().contains("jobRuns")) context.status().emplace("guardedObjects", Json::array());
}

Result<Json> complete_marks(GraphState& state, const Entry& entry, Json live, const std::string& seal) {
  Json metadata;
  const bool unlinked = entry.guarded || entry.policy == Deletion::Orphan || is_protected(live);
  if (unlinked && runtime::refers_to_parent(live, state.owner.ref))
    metadata["ownerReferences"] = runtime::other_owner_references(live, state.owner.ref);
  TextMap marks = entry.guarded ? guard_marks(live) : TextMap();
  if (!seal.empty()) marks[seal_annotation] = seal;
  if (!entry.claimed) {
    const bool is_marked = entry.policy == Deletion::Orphan || entry.policy == Deletion::Confirm;
    marks[deletion_policy_annotation] = is_marked ? name_of(entry.policy) : "";
  }
  for (const auto& [name, value] : marks) {
    if (kube::annotation_of(live, name) != value) metadata["annotations"][name] = value.empty() ? Json() : Json(value);
  }
  if (metadata.is_null()) return live;
  return state.context.patch(entry.ref, live, {{"metadata", std::move(metadata)}}, "marking how it is deleted",
                             state.account());
}

Result<std::string> seal_for(GraphState& state, const Settings& settings, const kube::Ref& ref) {
  if (!state.reader.kinds.of(ref.resource).holds_data) return "";
  TRY(const std::string key, installation_key(state.context, settings, IfAbsent::Create));
  return seal_of(key, state.owner.ref.key, ref);
}

}  // namespace trimtab::platform
