#include "families/platform/controller/transform_reconciler.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/controller/admission/registration.hpp"
#include "families/platform/controller/generated_crd.hpp"
#include "families/platform/controller/rights.hpp"
#include "families/platform/plan/rollout.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

constexpr std::size_t instances_named = 10;
constexpr std::size_t used_revisions_kept = 50;
/// Present, and False, only while a revision is held.
constexpr const char* compatible_condition = "SchemaCompatible";

std::string abbreviated(const std::string& digest) { return digest.substr(0, 19); }

/// One reconcile of a valid Transform that is not paused.
class TransformReconcile {
 public:
  TransformReconcile(Context& context, Shared& shared, const Transform& transform, const LiveCrd& crd, bool& restoring)
      : context_(context), shared_(shared), transform_(transform), crd_(crd), restoring_(restoring) {}

  Result<Outcome> run() {
    TRY(in_use_, revision_in_use(context_, shared_.settings));
    TRY_VOID(observe_fleet());
    read_consent();
    const Result<std::optional<Resolved>> latest = admitted_latest();
    const bool resolved = latest && *latest;
    const std::optional<Resolved>& serving = resolved ? *latest : in_use_;
    if (!transform_.rollout) context_.status().erase("rollout");

    const Result<bool> published = serving ? publish(*serving) : false;
    const Result<> granted = published.value_or(false) ? check_rights() : Result<>();
    Result<std::optional<Outcome>> rolling;
    if (transform_.rollout && published.value_or(false) && fleet_) rolling = advance_rollout();
    if (fleet_) TRY_VOID(collect());
    if (published.value_or(false)) TRY_VOID(register_checks(context_, shared_.settings, transform_));

    if (!latest) {
      Error error = naming_what_serves(latest.error());
      if (!rolling) error.message += ". Its rollout is halted too: " + rolling.error().message;
      return error;
    }
    if (!published) return published.error();
    if (!granted) return granted.error();
    if (!narrowing_) return note_step(context_, compatible_condition, "", narrowing_).error();
    if (auto reading = resolved ? std::nullopt : while_reading()) return *reading;
    context_.status()["phase"] = *published ? "Ready" : "Generating";
    if (!*published) return Outcome::waiting("Progressing", "the CRD is not yet established");
    if (!fleet_) return fleet_.error();
    if (!rolling) return rolling.error();
    std::string message = transform_.instances.full_name() + " is served";
    if (restoring_) message += ", and an instance of the backup is still expected. " + how_to_end_restore();
    return rolling->value_or(Outcome::ready("Serving", std::move(message)));
  }

 private:
  std::string recorded(const char* field) const { return text_at(context_.status(), "resolvedCueRef", field); }

  Digests instance_revisions() const {
    return std::ranges::to<Digests>(strings_of(at(context_.status(), "instanceRevisions")) |
                                    std::views::filter(is_digest));
  }

  void set_status(const char* field, Json value) {
    context_.status().erase(field);
    if (!value.empty() && value != 0 && value != Json("")) context_.status()[field] = std::move(value);
  }

  /// Notes which revisions the instances are at, and how many a restore must bring. While trimtab may not read them,
  /// that stands.
  Result<> observe_fleet() {
    const Json& status = context_.status();
    fleet_ = list_fleet(context_, transform_, crd_.is_served());
    if (!fleet_) return fleet_.error().terminal || kube::is_blocked(fleet_.error()) ? Result<>() : fleet_.error();
    const std::vector<InstanceReport>& staged = fleet_->staged;
    if (restoring_ && crd_.is_served() &&
        std::cmp_greater_equal(staged.size(), integer_at(status, "expectedInstances")) &&
        Rollout::of(at(status, "rollout"), {}).absent_among(staged).empty())
      restoring_ = count_instances(context_, transform_).value_or(0) == 0;

    Digests used = restoring_ ? instance_revisions() : Digests();
    used.insert_range(fleet_->rendered);
    used.insert_range(fleet_->named |
                      std::views::filter([&](const std::string& digest) { return has_used(status, digest); }));
    set_status("instanceRevisions", used);
    const auto lags = [&](const InstanceReport& instance) {
      return !instance.pin.empty() || (!instance.reached.empty() && instance.reached != recorded("digest"));
    };
    if (!restoring_) set_status("expectedInstances", std::ranges::any_of(staged, lags) ? staged.size() : 0);
    return {};
  }

  void read_consent() {
    const Json& status = context_.status();
    consent_ = {kube::annotation_of(context_.object(), accept_annotation), text_at(status, "spentAcceptance")};
    // Format 2 has not kept track, so whatever it has left is spent unless it names the revision in use.
    const bool is_format_2 = !status.contains("usedRevisions") && !recorded("digest").empty();
    if (is_format_2 && !consent_.accepts(recorded("digest"))) consent_.spent = consent_.value;
    if (consent_.spent != consent_.value) consent_.spent.clear();
    set_status("spentAcceptance", consent_.spent);
  }

  Result<std::optional<Outcome>> advance_rollout() {
    const Timestamp now = shared_.settings.clock();
    const auto [rollout, state] =
        decide_rollout(*transform_.rollout, Rollout::of(at(context_.status(), "rollout"), now), recorded("digest"),
                       fleet_->staged, restoring_, now);
    context_.status()["rollout"] = rollout.json();
    if (const auto* halted = std::get_if<RolloutDecision::Halted>(&state)) {
      context_.conceal(halted->instance_message);  // it may quote the instance's values
      return terminal_error("RolloutHalted",
                            halted->why + (halted->instance_message.empty() ? "" : ": ") + halted->instance_message);
    }
    const auto* moving = std::get_if<RolloutDecision::Moving>(&state);
    if (moving == nullptr) return std::nullopt;
    context_.requeue_after(moving->time_left);
    return Outcome::waiting("RollingOut",
                            fmt::format("{} of {} instances are updated", rollout.updated, rollout.total));
  }

  /// What the source holds now, unless that is held back; nothing while it is being read.
  Result<std::optional<Resolved>> admitted_latest() {
    TRY(auto latest, resolve(context_, shared_, transform_, in_use_));
    if (!latest) return latest;
    latest_digest_ = latest->digest;
    show_warnings(join(latest->warnings, "; "));
    if (Result<> admitted = admit(*latest); !admitted)
      return note_step(context_, compatible_condition, "", std::move(admitted)).error();
    kube::remove_condition(context_.status(), compatible_condition);
    return latest;
  }

  void show_warnings(const std::string& warnings) {
    const Json& shown = kube::find_condition(at(context_.object(), "status"), "SchemaExtracted");
    if (!warnings.empty() && text_at(shown, "message") != warnings) context_.warning_event("ModuleWarning", warnings);
    context_.set_condition({"SchemaExtracted", kube::Truth::True, "Extracted", warnings});
  }

  Result<> admit(const Resolved& next) {
    if (next.digest == recorded("digest") || consent_.accepts(next.digest)) return {};
    if (!in_use_ && !crd_.exists())
      return restoring_ && !recorded("digest").empty() ? awaiting(recorded("digest")) : Result<>();
    RevisionChange change{
        .digest = next.digest,
        .is_way_back = has_used(context_.status(), next.digest),
        .breaking = in_use_ ? breaking_changes(in_use_->schema, next.schema) : breaking_changes_to(crd_, next.schema),
        .restoring = restoring_};
    if (change.is_way_back) {
      TRY(change.dropped, dropped_by(next.schema));
    } else if (!change.breaking.empty()) {
      change.has_instances = count_instances(context_, transform_).value_or(1) > 0;
    }
    return decide_revision(change, consent_);
  }

  /// The stored values that the CRD would drop if it had that schema.
  Result<Strings> dropped_by(const Json& schema) {
    if (!crd_.is_served() || breaking_changes_to(crd_, schema).empty()) return Strings();
    std::vector<Json> earlier{crd_.schema_of("spec")};
    for (const std::string& digest : strings_of(at(context_.status(), "usedRevisions"))) {
      TRY(const auto revision, stored_revision(context_, shared_.settings, digest));
      if (revision) earlier.push_back(revision->schema);
    }
    return values_at_stake(context_, transform_, with_renames(schema, crd_.object), earlier);
  }

  static Error awaiting(const std::string& digest) {
    return terminal_error("AwaitingRestore",
                          fmt::format("instances are at revision {}: restore its ConfigMap, or the CRD. {}",
                                      abbreviated(digest), how_to_end_restore()));
  }

  /// A revision's schemas, widened so that no instance at another revision loses a field.
  Result<Resolved> accepting_all(Resolved widened) {
    for (const std::string& digest : instance_revisions()) {
      if (digest == widened.digest) continue;
      TRY(const auto other, stored_revision(context_, shared_.settings, digest));
      if (other) {
        widened.schema = accepting_both(widened.schema, other->schema);
        widened.status_schema = accepting_both(widened.status_schema, other->status_schema);
      } else if (crd_.exists()) {
        widened.schema = accepting_both(widened.schema, crd_.schema_of("spec"));
        widened.status_schema = Json();
      } else if (restoring_) {
        return awaiting(digest);
      }
    }
    // However it comes to be narrowed: by the end of a rollout, by a pin that goes, or by a race with a new value.
    if (consent_.accepts(widened.digest)) return widened;
    const auto dropped = dropped_by(widened.schema);
    narrowing_ = dropped ? decide_narrowing(widened.digest, *dropped, consent_) : dropped.error();
    if (!narrowing_) widened.schema = accepting_both(widened.schema, crd_.schema_of("spec"));
    return widened;
  }

  /// Makes the CRD follow a revision, and puts that in use. False until the API server serves the CRD.
  Result<bool> publish(const Resolved& revision) {
    TRY(const Resolved widened, accepting_all(revision));
    const auto crd = apply_crd(context_, shared_.settings, transform_, crd_, widened);
    if (crd && !kube::condition_holds(at(*crd, "status"), "Established")) return false;
    TRY_VOID(note_step(context_, "CRDGenerated", "Established", crd ? Result<>() : crd.error()));
    if (!crd_.is_served()) context_.checkpoint();  // to watch the instances

    const kube::Resource& kind = transform_.instances;
    context_.status()["generatedCRD"] = {{"apiVersion", kind.api_version()},
                                         {"kind", kind.kind},
                                         {"name", kind.full_name()},
                                         {"plural", kind.plural},
                                         {"uid", kube::uid_of(*crd)}};

    note_in_use(revision.digest);
    Json& resolved = context_.status()["resolvedCueRef"];
    if (text_at(resolved, "digest") != revision.digest) {
      resolved["fetchedAt"] = format_time(shared_.settings.clock());
      if (resolved.contains("digest")) resolved["previousDigest"] = text_at(resolved, "digest");
    }
    resolved.update({{"digest", revision.digest},
                     {"origin", revision.origin},
                     {"sourceHash", revision.source_hash},
                     {"takesPlatformRef", at(revision.schema, "properties").contains("platformRef")}});
    return true;
  }

  void note_in_use(const std::string& digest) {
    const std::string before = recorded("digest");
    if (before != digest && !before.empty() && consent_.accepts(before)) set_status("spentAcceptance", consent_.value);
    Strings used = strings_of(at(context_.status(), "usedRevisions"));
    if (!used.empty() && used.back() == digest) return;
    for (const std::string& each : {recorded("previousDigest"), before, digest}) {
      std::erase(used, each);
      if (!each.empty()) used.push_back(each);
    }
    if (used.size() > used_revisions_kept) used.erase(used.begin(), used.end() - used_revisions_kept);
    set_status("usedRevisions", used);
  }

  Result<> check_rights() {
    return note_step(context_, "RBACConfigured", "Granted", ensure_rights(context_, shared_, transform_));
  }

  Result<> collect() {
    if (restoring_) return {};
    Digests spared = instance_revisions();
    spared.insert({recorded("digest"), latest_digest_, in_use_ ? in_use_->digest : ""});
    // While the source is being read, a revision that is held cannot be told from one that is not needed.
    const bool needed_only = transform_.rollout && !latest_digest_.empty();
    return collect_revisions(context_, shared_.settings.own_namespace, spared, needed_only);
  }

  Error naming_what_serves(Error error) const {
    if (in_use_) {
      error.message += fmt::format(" (revision {} stays in use)", abbreviated(in_use_->digest));
    } else if (crd_.exists() && !recorded("digest").empty()) {
      error.message += fmt::format(" (revision {} is no longer stored, so no instance can change until then)",
                                   abbreviated(recorded("digest")));
    }
    return error;
  }

  /// What to say while the source is being read, if anything: reading an unchanged one again is no news.
  std::optional<Outcome> while_reading() {
    const Json& stored = at(context_.object(), "status");
    const bool was_sound = kube::condition_holds(stored, "CueFetched") &&
                           kube::condition_holds(stored, "SchemaExtracted") &&
                           kube::find_condition(stored, compatible_condition).is_null();
    if (auto failure = standing_failure(context_); failure && !was_sound) return failure;
    if (!was_sound || !in_use_ || !transform_.source.is_remote() || in_use_->source_hash != hash_of(transform_.source))
      return Outcome::waiting("Progressing", "the module is being read");
    return std::nullopt;
  }

  Context& context_;
  Shared& shared_;
  const Transform& transform_;
  const LiveCrd& crd_;
  bool& restoring_;  ///< Instances are yet to arrive, so their absence proves nothing.
  std::optional<Resolved> in_use_;
  Result<Fleet> fleet_;
  std::string latest_digest_;
  RevisionConsent consent_;
  Result<> narrowing_;  ///< Fails while the CRD keeps fields that the revisions have not, for their stored values.
};

Result<Outcome> reconcile_transform(Context& context, Shared& shared) {
  // A Transform that is paused or wrong still takes its kind back after a restore, so that the instances are served.
  const Transform transform = transform_as_far_as_valid(context.object());
  const Result<Transform> valid = transform_of(context.object());
  const Result<LiveCrd> crd = read_crd(context, transform);
  if (!crd) return valid ? crd.error() : valid.error();
  // An inherited CRD is the only sign of a restore from a backup that has no record.
  const bool has_record = !kube::annotation_of(context.object(), runtime::record_annotation).empty();
  bool restoring = context.restored() || !kube::annotation_of(context.object(), restoring_annotation).empty() ||
                   (!has_record && crd->maker == LiveCrd::Maker::Predecessor);
  context.end_restore();  // the annotation takes over
  if (restoring) TRY_VOID(context.ensure_finalizer({{restoring_annotation, "true"}}));
  TRY_VOID(claim_crd(context, *crd));

  if (auto paused = pause(context, is_paused(context.object()))) return *paused;
  if (!valid) return valid.error();
  auto result = TransformReconcile(context, shared, transform, *crd, restoring).run();
  if (!restoring && context.status().contains("resolvedCueRef"))
    TRY_VOID(context.ensure_finalizer({{restoring_annotation, ""}}));
  return result;
}

/// The first page of the instances, from the API server: the cache may not cover every namespace.
Result<std::vector<kube::Key>> remaining_instances(Context& context, const Transform& transform) {
  std::ignore = count_instances(context, transform);  // so that their going brings a reconcile
  const auto page = context.api_reader().list_page({.resource = transform.instances, .metadata_only = true});
  if (!page && kube::is_not_found(page.error())) return std::vector<kube::Key>();
  if (!page) {
    return page.error().during(fmt::format("cannot tell whether instances remain; grant that, or delete the CRD {}",
                                           transform.instances.full_name()));
  }
  return std::ranges::to<std::vector>(page->items | std::views::transform(kube::key_of));
}

Outcome waiting_for_instances(const std::vector<kube::Key>& remaining) {
  auto names =
      std::ranges::to<Strings>(remaining | std::views::take(instances_named) | std::views::transform(&kube::Key::text));
  if (remaining.size() > names.size()) names.emplace_back("and more");
  return Outcome::waiting("InstancesRemain", "waiting for these instances to be deleted: " + join(names, ", "));
}

Result<Outcome> clean_up_transform(Context& context, Shared& shared) {
  const Transform transform = transform_as_far_as_valid(context.object());
  const kube::Ref crd_ref{kube::builtin::crds, {.name = transform.instances.full_name()}};
  TRY_VOID(context.get(generated_crds(), crd_ref.key));
  TRY(const auto crd, context.get_live(crd_ref));
  const runtime::Ownership ownership = crd ? context.ownership_of(*crd) : runtime::Ownership::Foreign;
  if (ownership == runtime::Ownership::Ours || ownership == runtime::Ownership::Inherited ||
      (ownership == runtime::Ownership::Unowned &&
       kube::uid_of(*crd) == text_at(context.status(), "generatedCRD", "uid"))) {
    TRY_VOID(context.claim_child(kube::builtin::crds, *crd));  // its instances are served until they have gone
    const auto remaining = remaining_instances(context, transform);
    if (!remaining || !remaining->empty()) {
      // A namespace's deletion must finish. The CRD, the roles and the revisions stay for a Transform of this name.
      TRY(const bool namespace_goes, is_namespace_going(context, transform.key.ns));
      const auto lives_on = [&](const kube::Key& instance) { return instance.ns != transform.key.ns; };
      if (namespace_goes && (!remaining || std::ranges::any_of(*remaining, lives_on))) return Outcome::cleaned_up();
      context.requeue_after(30s);  // nothing tells that its namespace is being deleted
      return remaining ? Result<Outcome>(waiting_for_instances(*remaining)) : remaining.error();
    }
    TRY(const runtime::Removal removal, context.delete_child(crd_ref));
    if (removal == runtime::Removal::Terminating) return Outcome::waiting("Deleting", "waiting for the CRD to go");
  }
  TRY_VOID(unregister_checks(context, shared.settings, transform));
  TRY_VOID(remove_roles(context, shared.settings));
  TRY_VOID(remove_revisions(context, shared.settings.own_namespace));
  return Outcome::cleaned_up();
}

}  // namespace

runtime::Controller transform_controller(Shared& shared) {
  return {.name = "transform",
          .resource = transforms,
          .reconcile =
              [&shared](Context& context) {
                context.status().emplace("phase", "Pending");
                auto result = reconcile_transform(context, shared);
                if (!result) context.status()["phase"] = "Failed";
                return result;
              },
          .finalizer = transform_finalizer,
          .cleanup = [&shared](Context& context) { return clean_up_transform(context, shared); },
          .watches = {generated_crds()},
          .record = transform_record()};
}

}  // namespace trimtab::platform
