#include <algorithm>

#include "kube/conditions.hpp"
#include "runtime/apply/drift.hpp"
#include "runtime/apply/left_fields.hpp"
#include "runtime/apply/managed_fields.hpp"
#include "runtime/apply/parent.hpp"
#include "runtime/apply/refusal.hpp"

namespace trimtab::runtime {
namespace {

/// Brings one child to its desired state. Each write is conditional on the state that it was decided on.
class Applier {
 public:
  Applier(Parent& parent, const kube::Resource& resource, Json desired, const ChildPolicy& policy)
      : parent_(parent),
        owner_(parent.owner()),
        child_{resource, kube::key_of(desired)},
        kind_(parent.kinds().of(resource)),
        policy_(policy),
        desired_(with_ownership(owner_, std::move(desired), policy)) {}

  Result<Applied> apply() {
    TRY(auto existing, policy_.watch == Watch::Never ? parent_.get_live(child_)
                                                     : parent_.get(selection_of(child_, policy_), child_.key));
    if (!existing && policy_.watch != Watch::Never && must_confirm_absence()) {
      TRY(existing, read_live());
    }
    // A busy child's status may move a few times.
    for (int attempt = 1;; ++attempt) {
      auto applied = existing ? update(*std::move(existing)) : create();
      if (applied || !kube::is_conflict(applied.error()) || parent_.is_stale() || attempt == 4) return applied;
      TRY(existing, read_live());
    }
  }

  Result<Json> take_back(const Json& live) {
    if (is_claimed_by(live, owner_, policy_)) return live;
    TRY(Applied claimed, adopt(live, true));
    return std::move(claimed.object);
  }

 private:
  /// The cache selects by label, so it cannot show an object of that name which lacks it. A create finds that out by a
  /// conflict, which suits a new child, but must not be repeated where nothing has changed.
  bool must_confirm_absence() const {
    if (policy_.must_exist) return true;
    if (policy_.owner_annotation) return false;
    const ChildState* state = known();
    return (state != nullptr && state->clashed) || was_ready() ||
           (has_seen_generation() && !parent_.began_generation());
  }

  const Json& parents_readiness() const { return kube::find_condition(at(parent_.object(), "status"), "Ready"); }
  bool has_seen_generation() const {
    return integer_at(parents_readiness(), "observedGeneration") == kube::generation_of(parent_.object());
  }
  bool was_ready() const { return has_seen_generation() && text_at(parents_readiness(), "status") == "True"; }
  bool is_linked() const { return kube::has_owner(desired_, owner_.uid); }

  Result<std::optional<Json>> read_live() {
    TRY(auto live, parent_.get_live(child_));
    if (live) parent_.observe(child_.resource, *live);
    return live;
  }

  /// The whole of an object that has come from the cache.
  Result<Json> read_whole(const Json& existing) {
    TRY(auto live, read_live());
    if (live && kube::version_of(*live) == kube::version_of(existing)) return *std::move(live);
    return Error{.reason = kube::reasons::conflict, .message = child_.text() + " has changed", .http_status = 409};
  }

  Result<Applied> create() {
    if (policy_.must_exist) return Error{reasons::child_missing, child_.text() + " has just gone"};
    // It may have gone by the parent's own cleanup, under another leader, and nothing would remove a new one.
    if (was_ready() || !is_linked()) TRY_VOID(parent_.require_current());
    const bool may_be_repair = has_seen_generation();
    if (may_be_repair) TRY_VOID(take_turn([&] { return "someone keeps deleting " + child_.text(); }));
    TRY(Applied created, send(as_new(), Effect::Created, "missing"));
    if (may_be_repair) remembered().fight.note_repair(now());
    return created;
  }

  /// An apply creates whatever version it names, and no object has version 1: so this creates, or it conflicts.
  Json as_new() const {
    Json body = desired_;
    body["metadata"]["resourceVersion"] = "1";
    return body;
  }

  Result<Applied> update(Json existing) {
    const Ownership ownership = ownership_of(existing, owner_, policy_);
    if (ownership != Ownership::Ours) {
      TRY(const bool adopts, policy_.may_adopt ? policy_.may_adopt(existing) : ownership == Ownership::Inherited);
      if (!adopts) return clash(existing);
    }
    if (known() != nullptr) remembered().clashed = false;
    if (kube::is_deleting(existing)) return terminating(existing);
    if (ownership != Ownership::Ours) return adopt(std::move(existing), ownership == Ownership::Inherited);
    if (policy_.create_only) {
      if (is_claimed_by(existing, owner_, policy_)) return Applied{Effect::Unchanged, std::move(existing)};
      return adopt(std::move(existing), true);
    }

    const Yielded yielded = yielded_to(existing);
    Strings drift = drifted_paths(yielded.object, existing, policy_.field_manager, kind_);
    std::erase_if(drift, [&](const std::string& path) { return yielded.excuses(path); });
    const std::string hash_path = fmt::format(".metadata.annotations.{}", hash_annotation);
    const bool same_hash =
        kube::annotation_of(existing, hash_annotation) == kube::annotation_of(desired_, hash_annotation);
    if (!same_hash && !std::ranges::contains(drift, hash_path)) return change(std::move(existing));
    if (const ChildState* state = known())
      std::erase_if(drift, [&](const std::string& path) { return std::ranges::contains(state->never_covered, path); });
    // What someone has changed matters more than the hash that went with it.
    if (drift.size() > 1) std::erase(drift, hash_path);
    if (!drift.empty()) return repair(std::move(existing), drift);
    if (has_fields_to_take_back(existing, yielded)) return change(std::move(existing));
    if (policy_.confidential && !has_values_of(yielded.object, existing)) return change(std::move(existing));
    return Applied{Effect::Unchanged, std::move(existing)};
  }

  bool has_fields_to_take_back(const Json& existing, const Yielded& yielded) const {
    const FieldSet annotations = applied_fields(existing, policy_.field_manager).field("metadata").field("annotations");
    if (!annotations.field(left_fields_annotation).is_held()) return false;
    const Json left = parse_json(kube::annotation_of(existing, left_fields_annotation)).value_or(Json());
    return !std::ranges::all_of(strings_of(left), [&](const std::string& path) { return yielded.excuses(path); });
  }

  static bool has_values_of(const Json& desired, const Json& secret) {
    return std::ranges::all_of(text_map_of(at(desired, "data")),
                               [&](const auto& entry) { return text_at(secret, "data", entry.first) == entry.second; });
  }

  Result<Applied> change(Json existing) { return write(std::move(existing), Effect::Changed, "desired state changed"); }

  Result<Applied> repair(Json existing, const Strings& paths) {
    // The garbage collector takes the reference off for an orphaning delete, which may not have reached our cache yet.
    if (is_linked() && !kube::has_owner(existing, owner_.uid)) TRY_VOID(parent_.require_current());
    const std::string& path = paths.front();
    const auto rival = [&] {
      const Json live = parent_.get_live(child_).value_or(std::nullopt).value_or(Json());
      return rival_for(desired_, live, path, policy_.field_manager);
    };
    TRY_VOID(take_turn([&] { return fmt::format("{} keeps changing {} of {}", rival(), path, child_.text()); }));
    std::string undone = fmt::format("{} had changed {}", rival(), join(paths, ", "));
    TRY(Applied applied, write(std::move(existing), Effect::Repaired, "drift in " + path));
    remembered().fight.note_repair(now());
    applied.undone = std::move(undone);
    return applied;
  }

  Result<Applied> adopt(Json existing, bool inherited) {
    // An earlier parent of this name, still in the cache, must not take the child from its successor.
    if (inherited) TRY_VOID(parent_.require_current());
    TRY_VOID(take_turn([&] { return "someone keeps removing the mark of ownership from " + child_.text(); }));
    // Also for a child that is only claimed now: once it is ours, nothing tells that it was restored.
    if (inherited && !applied_fields(existing, policy_.field_manager).is_held()) {
      TRY(const Json live, read_whole(existing));
      const Json entries = without_restorer(live, policy_.field_manager);
      TRY(existing, patch(live, {{"metadata", {{"managedFields", entries}}}}, "restored from a backup"));
    }
    TRY(Applied applied, policy_.create_only ? claim(existing) : take_over(std::move(existing), inherited));
    remembered().fight.note_repair(now());
    return applied;
  }

  Result<Applied> claim(const Json& existing) {
    Json metadata = claim_of(owner_, policy_);
    metadata["ownerReferences"] = owner_references_once_adopted(existing, desired_, owner_);
    TRY(Json claimed, patch(existing, {{"metadata", std::move(metadata)}}, "adopted"));
    return Applied{Effect::Adopted, std::move(claimed)};
  }

  Result<Applied> take_over(Json existing, bool inherited) {
    force_ = inherited || policy_.adopt_by_force;
    const Strings appliers = other_appliers(existing, policy_.field_manager);
    if (!appliers.empty()) desired_["metadata"]["annotations"][earlier_managers_annotation] = to_text(appliers);
    if (has_outgoing_owner(existing, owner_)) {
      if (!force_) {
        Json trial = body_for(existing);
        trial["metadata"].erase("ownerReferences");
        const auto tried = client().apply(child_, trial, {policy_.field_manager, /*force=*/false, /*dry_run=*/true});
        if (!tried && !is_refusal(tried.error())) return tried.error();
      }
      const Json references = owner_references_once_adopted(existing, desired_, owner_);
      TRY(existing, patch(existing, {{"metadata", {{"ownerReferences", references}}}}, "changing its owner"));
    }
    return write(std::move(existing), Effect::Adopted, "adopted");
  }

  /// Applies over an existing object, with all that a server-side apply alone would leave undone.
  Result<Applied> write(Json existing, Effect effect, std::string_view why) {
    std::optional<Error> refusal = unspoken_refusal(body_for(existing), existing, policy_.field_manager, kind_);
    if (!refusal) {
      TRY_VOID(release_dropped_fields(existing));
      auto applied =
          send(with_stale_defaults_cleared(body_for(existing), existing, policy_.field_manager, kind_), effect, why);
      if (applied && has_lost_empty_value(desired_, existing, applied->object))
        return send(body_for(applied->object), effect, why);
      if (applied || !is_refusal(applied.error())) return applied;
      refusal = applied.error();
    }
    TRY(existing, read_whole(existing));
    const Json body = with_stale_defaults_cleared(body_for(existing), existing, policy_.field_manager, kind_);
    auto cleared = diagnose_refusal(client(), child_, body, existing, policy_.field_manager, kind_, *refusal);
    if (!cleared && cleared.error().is(reasons::immutable_field))
      cleared.error().terminal = policy_.watch != Watch::Never;
    if (!cleared) return cleared.error();
    const std::string obstacles = cleared->removed.empty() ? "what was dropped" : join(cleared->removed, ", ");
    TRY(existing, patch(existing, patch_towards(existing, cleared->object), obstacles + " stood in the way"));
    force_ = true;  // over that patch
    return send(body_for(existing), effect, why);
  }

  Result<> release_dropped_fields(Json& existing) {
    const Json recorded = parse_json(kube::annotation_of(existing, earlier_managers_annotation)).value_or(Json());
    const auto released = [&](const Json& object) {
      return without_dropped_fields(object, body_for(object), policy_.field_manager, strings_of(recorded));
    };
    if (released(existing) == at(existing, "metadata", "managedFields")) return {};
    TRY(const Json live, read_whole(existing));
    TRY(existing, patch(live, {{"metadata", {{"managedFields", released(live)}}}}, "taking over dropped fields"));
    return {};
  }

  Yielded yielded_to(const Json& existing) const {
    return yield_to_others(desired_, existing, policy_.field_manager, kind_, policy_.ignore);
  }

  Json body_for(const Json& existing) const {
    auto [body, paths, overridden] = yielded_to(existing);
    Json& metadata = body["metadata"];
    if (!overridden.empty()) metadata["annotations"][left_fields_annotation] = to_text(overridden);
    metadata["uid"] = kube::uid_of(existing);
    metadata["resourceVersion"] = kube::version_of(existing);
    if (const Json& earlier = at(existing, "metadata", "annotations", earlier_managers_annotation); earlier.is_string())
      metadata["annotations"].emplace(earlier_managers_annotation, earlier);
    return body;
  }

  kube::Client client() const { return parent_.client(policy_.write_as); }

  Result<Json> patch(const Json& existing, Json change, std::string_view why) {
    TRY_VOID(parent_.ensure_finalizer({}));
    change["metadata"]["resourceVersion"] = kube::version_of(existing);
    TRY(Json reply, client().patch(child_, change));
    Json whole = reply;
    parent_.wrote("patch", child_, reply, why);
    return whole;
  }

  Result<Applied> send(const Json& body, Effect effect, std::string_view why) {
    TRY_VOID(parent_.ensure_finalizer({}));
    auto reply = client().apply(child_, body, {.field_manager = policy_.field_manager, .force = force_});
    if (!reply) {
      if (reply.error().is(kube::reasons::namespace_terminating)) reply.error().retry_after = 30s;
      return reply.error();
    }
    parent_.wrote("apply", child_, *reply, why);
    Strings uncovered = drifted_paths(body, *reply, policy_.field_manager, kind_);
    if (!uncovered.empty() || known() != nullptr) {
      remembered().never_covered = std::move(uncovered);
      remembered().clashed = false;
    }
    return Applied{effect, *std::move(reply)};
  }

  /// Fails if a repair must wait.
  Result<> take_turn(const std::function<std::string()>& describe) {
    Fight& fight = remembered().fight;
    if (!fight.is_on(now())) {
      fight.description.clear();
      return {};
    }
    if (fight.description.empty()) fight.description = describe() + "; repairs are slowed";
    if (now() >= fight.next_repair()) return {};
    parent_.requeue_after(time_until(fight.next_repair()));
    return terminal_error(reasons::write_fight, fight.description);
  }

  /// Whether a change to this object brings a reconcile. If not, an error about it must be retried.
  bool is_watched(const Json& existing) const {
    return policy_.watch != Watch::Never && selection_of(child_, policy_).contains(existing);
  }

  Error terminating(const Json& existing) const {
    return {reasons::child_terminating, child_.text() + " is being deleted", is_watched(existing)};
  }

  Error clash(const Json& existing) {
    remembered().clashed = true;
    const std::string owner =
        kube::annotation_of(existing, policy_.owner_annotation ? policy_.owner_annotation->name : owner_annotation);
    return {reasons::name_clash,
            owner.empty() ? fmt::format("{} already exists and was not made for this object", child_.text())
                          : fmt::format("{} already exists and belongs to {}", child_.text(), owner),
            is_watched(existing)};
  }

  const ChildState* known() const {
    const auto& children = parent_.children();
    const auto found = children.empty() ? children.end() : children.find(child_.text());
    return found == children.end() ? nullptr : &found->second;
  }
  ChildState& remembered() { return parent_.children()[child_.text()]; }

  Parent& parent_;
  Owner owner_;
  kube::Ref child_;
  const Kind& kind_;
  const ChildPolicy& policy_;
  Json desired_;
  bool force_ = true;
};

}  // namespace

kube::Selection selection_of(const kube::Ref& child, const ChildPolicy& policy) {
  kube::Selection selection = policy.owner_annotation ? kube::Selection{child.resource} : owned(child.resource);
  if (policy.watch == Watch::InNamespace) selection.ns = child.key.ns;
  return selection;
}

Result<Json> claim_child(Parent& parent, const kube::Resource& resource, const Json& live, const ChildPolicy& policy) {
  ChildPolicy marks_only = policy;
  marks_only.create_only = true;
  return Applier(parent, resource, kube::new_object(resource, kube::key_of(live)), marks_only).take_back(live);
}

Result<Applied> apply_child(Parent& parent, const kube::Resource& resource, Json desired, const ChildPolicy& policy) {
  if (!resource.namespaced) desired["metadata"].erase("namespace");
  return Applier(parent, resource, std::move(desired), policy).apply();
}

}  // namespace trimtab::runtime
