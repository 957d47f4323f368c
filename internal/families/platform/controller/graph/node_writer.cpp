#include "families/platform/controller/graph/node_writer.hpp"

#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/controller/graph/moving_in.hpp"
#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/removal.hpp"
#include "families/platform/controller/graph/scaling.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

class NodeWriter {
 public:
  NodeWriter(GraphState& state, const GraphOptions& options, const Values& values, const Graph& graph, const Node& node,
             Entry& entry, Json known, const NodeStep& step)
      : state_(state),
        context_(state.context),
        options_(options),
        secrets_(values.secrets),
        completed_(values.completed),
        graph_(graph),
        node_(node),
        entry_(entry),
        known_(std::move(known)),
        kind_(context_.kinds().of(entry.ref.resource)),
        keeps_(std::holds_alternative<Keep>(step)),
        anew_(!keeps_ && std::get<Apply>(step).anew),
        policy_{.may_adopt = [this](const Json& existing) { return may_adopt(existing); },
                .adopt_by_force = node.force,
                .must_exist = keeps_ || std::get<Apply>(step).must_exist,
                .field_manager = node.field_manager,
                .create_only = node.mode == Mode::Create || keeps_,
                .ignore = node.ignore,
                .watch = options.watch_locally ? runtime::Watch::InNamespace : runtime::Watch::Everywhere,
                .confidential = !node.secret_values.empty() || completed_ != nullptr,
                .write_as = options.account} {}

  WriteResult write() && {
    if (completed_ != nullptr) values_ = completed_->values;
    if (completed_ != nullptr && !completed_->live.is_null()) known_ = completed_->live;
    TRY_VOID(prepare());
    TRY_VOID(leave_size());
    // Until its end is recorded, nothing may take it away.
    kind_.time_to_live.erase(object_);
    if (anew_ && !kube::is_deleting(known_)) return replace();
    if (is_secret(object_) && (!policy_.create_only || known_.is_null())) {
      TRY(const std::string lost_key, fill());
      const auto loss = lost_key.empty()
                            ? std::nullopt
                            : judge_loss(entry_, Hold::Why::LosesValue, ", under the key " + lost_key, state_.consent);
      if (loss) return std::visit([](auto step) -> WriteResult { return step; }, *loss);
    }
    auto applied = apply();
    if (applied) return finish(*std::move(applied));
    if (!applied.error().is(runtime::reasons::immutable_field)) return applied.error();
    if (node_.replace_if_immutable) return replace();
    applied.error().message += advice();
    return applied.error();
  }

 private:
  /// Decides on the marks, by what the object is going to be.
  Result<> prepare() {
    // Only the live object of a nested instance tells what it holds.
    const bool by_live_object =
        !known_.is_null() && (policy_.create_only || node_.mode == Mode::Claim || !kind_.built_in);
    TRY(const bool has_data, holds_data(state_.reader, entry_.ref.resource, by_live_object ? known_ : node_.object));
    guarded_ = is_guarded(node_.deletion, has_data || generates(node_.secret_values));
    object_ = completed_ != nullptr ? completed_->object : node_.object;
    if (guarded_ && node_.mode != Mode::Claim) object_ = with_guard_marks(std::move(object_));
    if (guarded_ || outlives_graph(node_) || is_protected(known_)) policy_.link = runtime::Link::None;

    TRY(proven_,
        known_.is_null() ? Result<bool>(true) : is_proven(state_.reader, state_.owner.ref.key, entry_, known_));
    // A seal that does not fit may be of a key that a restore is yet to bring.
    TRY(const std::string seal,
        proven_ ? seal_for(state_, options_.settings, entry_.ref) : kube::annotation_of(known_, seal_annotation));
    if (!seal.empty()) policy_.annotations[seal_annotation] = seal;
    return {};
  }

  const char* advice() const {
    if (kind_.readopts_pods())
      return "; set applyPolicy.replacePolicy: IfImmutable to have it made again around its pods";
    return entry_.guarded ? "; keep its value"
                          : "; set applyPolicy.replacePolicy: IfImmutable to have it deleted and made again";
  }

  Result<> leave_size() {
    if (known_.is_null() && entry_.replicas) object_["spec"]["replicas"] = *entry_.replicas;
    if (policy_.create_only) return {};
    TRY(const Scaling scaling, observe_scaling(context_, graph_, node_, entry_.ref, known_));
    static const runtime::FieldPath replicas = runtime::FieldPath::parse("spec.replicas").value();
    if (scaling.is_left) policy_.ignore.push_back(replicas);
    keeps_size_ = std::ranges::contains(policy_.ignore, replicas.text(), &runtime::FieldPath::text);
    written_.autoscaler = scaling.autoscaler;
    return {};
  }

  /// Puts a Secret's values in, and gives the key whose generated value that would lose, if any.
  Result<std::string> fill() {
    const bool had_values = entry_.guarded && entry_.has_existed();
    Node marked = node_;
    marked.object = object_;
    auto filled = fill_secret(marked, known_, secrets_, had_values);
    // A value is made only on the API server's word that there is none.
    if (!node_.secret_values.empty() && (known_.is_null() || (filled && filled->has_new_values))) {
      TRY(auto live, context_.get_live(entry_.ref));
      known_ = live.value_or(Json());
      if (!live && entry_.has_existed()) {
        TRY(live, context_.get_live(interim_copy()));
        if (live && context_.ownership_of(*live) != runtime::Ownership::Ours) live.reset();
      }
      filled = fill_secret(marked, live.value_or(Json()), secrets_, had_values);
    }
    if (!filled) return filled.error();
    object_ = std::move(filled->object);
    values_.append_range(filled->values);
    return filled->lost_key;
  }

  /// Holds the generated values while their Secret is being replaced, so that a crash loses none.
  kube::Ref interim_copy() const {
    return {entry_.ref.resource, {entry_.ref.key.ns, kube::shortened(entry_.ref.key.name + "-trimtab-interim")}};
  }

  Result<> make_interim_copy() {
    Json copy = kube::new_object(entry_.ref.resource, interim_copy().key);
    copy["data"] = at(object_, "data");
    for (const char* name : {generated_annotation, checksum_key_annotation})
      copy["metadata"]["annotations"][name] = kube::annotation_of(object_, name);
    TRY_VOID(context_.apply(entry_.ref.resource, std::move(copy),
                            {.watch = policy_.watch, .confidential = true, .write_as = options_.account}));
    return {};
  }

  Result<runtime::Applied> apply() {
    auto applied = context_.apply(entry_.ref.resource, object_, policy_);
    return applied ? std::move(applied) : redacted(applied.error(), values_);
  }

  WriteResult replace() {
    if (adopts_by_right_ && kind_.runs_once()) {  // an earlier run of someone else's is taken as it is, to be deleted
      runtime::ChildPolicy as_it_is = policy_;
      as_it_is.create_only = true;
      TRY_VOID(context_.apply(entry_.ref.resource, object_, as_it_is));
    }
    TRY(Candidate candidate, observe_candidate(state_.reader, state_.owner, entry_));
    if (candidate.presence != Candidate::Presence::Live)
      return Error{kube::reasons::conflict, entry_.ref.text() + " needs replacing, and is not this graph's to delete"};
    if (known_.is_null()) {
      TRY(const auto live, context_.get_live(entry_.ref));
      known_ = live.value_or(Json());
    }
    note_replacement(candidate, kind_, object_, known_);
    Verdict verdict = judge(candidate, Cause::Replacement, state_.consent);
    if (std::holds_alternative<Release>(verdict))
      return terminal_error("Protected",
                            entry_.ref.text() + " needs replacing, which pequod.io/prune-protection forbids");
    if (auto* hold = std::get_if<Hold>(&verdict)) return std::move(*hold);
    note_uid(candidate.uid, proven_);
    if (keeps_size_ && at(known_, "spec").contains("replicas"))
      entry_.replicas = integer_at(known_, "spec", "replicas");
    if (auto* acceptance = std::get_if<Acceptance>(&verdict)) return std::move(*acceptance);

    if (generates(node_.secret_values)) TRY_VOID(make_interim_copy());
    TRY(const runtime::Removal removal, delete_object(state_, entry_, std::get<Permit>(verdict)));
    if (removal != runtime::Removal::Gone) return Waiting{entry_.ref.text() + " is being deleted"};
    known_ = Json();
    policy_.must_exist = false;
    written_.replaced = true;
    if (entry_.replicas) object_["spec"]["replicas"] = *entry_.replicas;
    TRY(runtime::Applied applied, apply());
    return finish(std::move(applied));
  }

  void note_uid(const std::string& uid, bool proven) {
    entry_.uid = uid;
    entry_.origin = proven ? Entry::Origin::Made : Entry::Origin::Inherited;
  }

  /// Empty unless the write has undone what someone else did.
  std::string undone_by(const runtime::Applied& applied) const {
    if (applied.effect == runtime::Effect::Repaired) return applied.undone;
    if (!entry_.has_existed() || entry_.origin == Entry::Origin::Recorded || entry_.accepted || written_.replaced)
      return "";
    if (applied.effect == runtime::Effect::Created) return "it was missing";
    if (applied.effect != runtime::Effect::Adopted || kube::uid_of(applied.object) != entry_.uid) return "";
    return fmt::format("one of {} had taken trimtab's marks off",
                       join(std::ranges::to<Strings>(written_.earlier_managers), ", "));
  }

  WriteResult finish(runtime::Applied applied) {
    if (const std::string undone = undone_by(applied); !undone.empty())
      state_.tell("Repaired", fmt::format("{} is put back as rendered: {}", entry_.ref.text(), undone));
    Json& live = applied.object;
    const bool is_as_seen = kube::uid_of(live) == kube::uid_of(known_);
    const bool proven = applied.effect == runtime::Effect::Created || adopts_by_right_ || (is_as_seen && proven_);
    note_uid(kube::uid_of(live), proven);
    entry_.guarded = guarded_;
    entry_.accepted = false;
    entry_.replicas.reset();
    TRY(const std::string seal, proven ? seal_for(state_, options_.settings, entry_.ref) : "");
    TRY(live, complete_marks(state_, entry_, std::move(live), seal));
    TRY(live, keep_from_helm(context_, options_, entry_.ref, std::move(live)));
    if (generates(node_.secret_values)) {
      TRY(const auto copy, context_.get(children_like(entry_.ref, entry_.local), interim_copy().key));
      if (copy) TRY_VOID(context_.delete_child(interim_copy(), {.watch = policy_.watch, .write_as = options_.account}));
    }
    written_.applied = std::move(applied);
    return std::move(written_);
  }

  /// An object's values must be read before it is taken, and its marks decided on.
  Result<bool> may_adopt(const Json& existing) {
    const auto is_unseen = [&](const Json& seen) { return kube::uid_of(existing) != kube::uid_of(seen); };
    const Error appeared{kube::reasons::already_exists, entry_.ref.text() + " has just appeared"};
    if ((!node_.secret_values.empty() || kind_.holds_data) && is_unseen(known_)) return appeared;
    TRY(const bool may, has_right_to(existing));
    if (may && completed_ != nullptr && is_unseen(completed_->live)) return appeared;
    return may;
  }

  Result<bool> has_right_to(const Json& existing) {
    for (const Json& entry : at(existing, "metadata", "managedFields"))
      written_.earlier_managers.insert(text_at(entry, "manager"));
    written_.from_backup = is_from_backup(state_.owner, existing);
    const bool may_take = (node_.mode == Mode::Adopt || node_.force) && !is_held_by_other(existing, state_.owner.uid);
    if (context_.ownership_of(existing) == runtime::Ownership::Inherited ||
        belongs_to(state_.owner, entry_, existing)) {
      adopts_by_right_ = node_.mode == Mode::Adopt || node_.force;
      return policy_.adopt_by_force = true;
    }
    if (may_take) return adopts_by_right_ = true;

    policy_.adopt_by_force = true;  // its fields come with it
    TRY(const auto given_up, given_up_by_relative(context_, entry_.ref, existing));
    if (given_up) {
      adopts_by_right_ = given_up->origin == Entry::Origin::Made && given_up->uid == kube::uid_of(existing);
      return true;
    }
    if (options_.adopt_from == AdoptFrom::Nothing) return false;
    // It lacks trimtab's label, so nothing else would show at once that its owner has annotated it.
    const kube::Ref& ref = entry_.ref;
    TRY_VOID(context_.get({ref.resource, ref.key.ns, ref.key.name, {}, /*metadata_only=*/true}, ref.key));
    TRY(adopts_by_right_, may_move_in(context_.api_reader(), options_.adopt_from, options_.user, ref, existing));
    return adopts_by_right_;
  }

  GraphState& state_;
  runtime::Context& context_;
  const GraphOptions& options_;
  const LiveSecrets& secrets_;
  const Completed* completed_;
  const Graph& graph_;
  const Node& node_;
  Entry& entry_;
  Json known_;
  const runtime::Kind& kind_;
  bool keeps_;
  bool anew_;
  runtime::ChildPolicy policy_;
  Json object_;
  Strings values_;  ///< What a refusal must not quote.
  bool guarded_ = false;
  bool keeps_size_ = false;
  bool proven_ = false;           ///< Of `known_`.
  bool adopts_by_right_ = false;  ///< More than its marks allows the adoption.
  Written written_;
};

}  // namespace

WriteResult write_node(GraphState& state, const GraphOptions& options, const Values& values, const Graph& graph,
                       const Node& node, Entry& entry, const Json& known, const NodeStep& step) {
  return NodeWriter(state, options, values, graph, node, entry, known, step).write();
}

}  // namespace trimtab::platform
