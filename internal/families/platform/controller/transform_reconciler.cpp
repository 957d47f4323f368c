#include "families/platform/controller/transform_reconciler.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/controller/admission/registration.hpp"
#include "families/platform/controller/fleet.hpp"
#include "families/platform/controller/generated_crd.hpp"
#include "families/platform/controller/rights.hpp"
#include "families/platform/controller/role_protection.hpp"
#include "families/platform/controller/transform_cleanup.hpp"
#include "families/platform/controller/version_removal.hpp"
#include "families/platform/plan/rollout.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

/// Present, and False, only while a revision is held.
constexpr const char* compatible_condition = "SchemaCompatible";

runtime::Series series_of(const kube::Key& transform, const runtime::Series& unlabelled) {
  runtime::Series series;
  for (const auto& [given, value] : unlabelled) {
    TextMap labels = given;
    labels.insert({{"transform", transform.name}, {"transform_namespace", transform.ns}});
    series[labels] = value;
  }
  return series;
}

/// One reconcile of a valid Transform that is not paused.
class TransformReconcile {
 public:
  TransformReconcile(Context& context, Shared& shared, const Transform& transform, const LiveCrd& crd, bool& restoring)
      : context_(context),
        shared_(shared),
        transform_(crd.as_served(transform)),
        crd_(crd),
        restoring_(restoring),
        has_past_(restoring),
        consent_(RevisionConsent::of(context.object(), context.status())),
        history_(History::of(context.status())) {}

  Result<Outcome> run() {
    has_past_ |= !history_.entries.empty();
    set_status("spentAcceptance", consent_.spent);
    set_status("history", history_.json());
    TRY(in_use_, revision_in_use(context_, shared_.settings));
    TRY_VOID(observe_fleet());
    const Result<std::optional<Resolved>> wanted = admitted_revision();
    const bool resolved = wanted && *wanted;
    const std::optional<Resolved>& serving = resolved ? *wanted : in_use_;
    if (!transform_.rollout) context_.status().erase("rollout");

    const Result<Json> crd = serving ? publish(*serving) : Json();
    const bool published = crd && !crd->is_null();
    const Result<> granted = published ? check_rights() : Result<>();
    Result<std::optional<Outcome>> rolling;
    if (transform_.rollout && published && fleet_) rolling = advance_rollout(*transform_.rollout);
    if (fleet_) rest(fleet_->census);
    if (fleet_) TRY_VOID(collect());
    if (published) TRY_VOID(register_checks(context_, shared_.settings, transform_, *crd));

    if (!wanted || !source_) {
      Error error = naming_what_serves(wanted ? source_.error() : wanted.error());
      if (!rolling) error.message += ". Its rollout is halted too: " + rolling.error().message;
      return error;
    }
    if (!crd) return crd.error();
    if (!granted) return granted.error();
    if (!narrowing_) return note_step(context_, compatible_condition, "", narrowing_).error();
    if (auto reading = resolved ? std::nullopt : while_reading()) return *reading;
    context_.status()["phase"] = published ? "Ready" : "Generating";
    if (!published) return Outcome::waiting("Progressing", "the CRD is not yet established");
    if (!fleet_) return fleet_.error();
    if (!rolling) return rolling.error();
    if (!versions_) return versions_.error();
    return rolling->value_or(versions_->value_or(Outcome::ready("Serving", what_is_served())));
  }

 private:
  std::string what_is_served() const {
    std::string message = transform_.instances.full_name() + " is served";
    if (Undo::of(context_.status()).is_active())
      message += fmt::format(" at revision {}, by {}, until the source changes", abbreviated(recorded("digest")),
                             undo_annotation);
    if (restoring_) message += ", and an instance of the backup is still expected. " + how_to_end_restore();
    return message;
  }

  void show_census(const Census& census) {
    context_.status()["instances"] = {{"total", census.total}, {"ready", census.ready}, {"failing", census.failing}};
    context_.set_gauge("trimtab_platform_instances", "The instances of each Transform, by their Ready condition.",
                       series_of(transform_.key, census.by_reason));
  }

  /// Each reconcile goes through all instances, so their changes are taken together. The fewer a step still waits for,
  /// the sooner the next may be due.
  void rest(const Census& census) {
    const Duration pause = 1ms * census.total;
    context_.rest_for(awaited_ ? std::clamp<Duration>(5ms * *awaited_, pause / 20, pause) : pause);
  }

  std::string recorded(const char* field) const { return text_at(context_.status(), "resolvedCueRef", field); }

  Digests instance_revisions() const {
    return std::ranges::to<Digests>(strings_of(at(context_.status(), "instanceRevisions")) |
                                    std::views::filter(is_digest));
  }

  std::size_t expected() const { return static_cast<std::size_t>(integer_at(context_.status(), "expectedInstances")); }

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
    show_census(fleet_->census);
    if (restoring_ && crd_.is_served() &&
        awaited_by(Rollout::of(at(status, "rollout"), {}), staged, expected()).empty())
      restoring_ = fleet_->census.total == 0;

    Digests used = restoring_ ? instance_revisions() : Digests();
    used.insert_range(fleet_->rendered);
    used.insert_range(fleet_->named |
                      std::views::filter([&](const std::string& digest) { return has_used(status, digest); }));
    set_status("instanceRevisions", used);
    const auto lags = [&](const InstanceReport& instance) {
      return !instance.pin.empty() || (!instance.reached.empty() && instance.reached != recorded("digest"));
    };
    const bool is_staged = std::ranges::any_of(staged, lags) || history_.is_unfinished(recorded("digest"));
    if (!restoring_) set_status("expectedInstances", is_staged ? staged.size() : 0);
    return {};
  }

  Result<std::optional<Outcome>> advance_rollout(const RolloutPolicy& policy) {
    using Decision = RolloutDecision;
    const Timestamp now = shared_.settings.clock();
    const std::string target = recorded("digest");
    const auto approved = approved_waves(kube::annotation_of(context_.object(), promote_annotation), policy, target);
    const auto [rollout, state] =
        decide_rollout(policy, Rollout::of(at(context_.status(), "rollout"), now),
                       {target, history_, fleet_->staged, approved.value_or(std::set<std::string>()),
                        restoring_ ? std::optional(expected()) : std::nullopt, now});
    const Json& stored = context_.status()["rollout"] = rollout.json();
    const std::string progress =
        fmt::format("{} of {} instances are updated", integer_at(stored, "updated"), integer_at(stored, "total"));
    if (const auto* halted = std::get_if<Decision::Halted>(&state)) {
      context_.conceal(halted->instance_message);  // it may quote the instance's values
      return terminal_error(reasons::rollout_halted,
                            halted->why + (halted->instance_message.empty() ? "" : ": ") + halted->instance_message);
    }
    std::optional<Outcome> outcome;
    if (const auto* moving = std::get_if<Decision::Moving>(&state)) {
      context_.requeue_after(moving->time_left);
      awaited_ = moving->awaited;
      outcome = Outcome::waiting(reasons::rolling_out, progress);
    } else if (const auto* soaking = std::get_if<Decision::Soaking>(&state)) {
      context_.requeue_after(std::chrono::ceil<Duration>(soaking->until - now));
      outcome = Outcome::waiting(reasons::rolling_out, fmt::format("{}, and the wave {} soaks until {}", progress,
                                                                   soaking->wave, format_time(soaking->until)));
    } else if (const auto* awaiting = std::get_if<Decision::AwaitingApproval>(&state)) {
      outcome = Outcome::idle(
          reasons::awaiting_approval,
          fmt::format("{0}, and the wave {1} waits for `trimtab rollout promote -n {2} transform/{3}`, or for {1}={4} "
                      "in the annotation {5}",
                      progress, awaiting->wave, transform_.key.ns, transform_.key.name, abbreviated(target),
                      promote_annotation));
    } else if (rollout.has_finished()) {
      note_finished();
    }
    if (!approved) return approved.error();
    return outcome;
  }

  void note_finished() {
    if (history_.entries.empty()) return;
    history_.entries.back().unfinished = false;
    set_status("history", history_.json());
  }

  /// What the source holds now or an undo asks for, unless that is held back; nothing while it is being read.
  Result<std::optional<Resolved>> admitted_revision() {
    auto wanted = resolve(context_, shared_, transform_, in_use_);
    if (wanted && *wanted) {
      latest_digest_ = (*wanted)->digest;
      show_warnings(join((*wanted)->warnings, "; "));
    }
    const Undo undo = decide_undo(Undo::of(context_.status()), kube::annotation_of(context_.object(), undo_annotation),
                                  latest_digest_, recorded("digest"));
    set_status("undo", undo.json());
    if (undo.is_active()) {
      if (!wanted) source_ = wanted.error();
      wanted = revision_to_undo_to(undo);
    }
    if (!wanted || !*wanted) return wanted;
    // With no instances a change is neither held nor staged, so a watch that lags must not be the one to say so.
    if ((*wanted)->digest != recorded("digest") && crd_.is_served() && fleet_ && fleet_->census.total == 0) {
      TRY(const bool watch_lags, has_live_instance(context_, transform_));
      if (watch_lags) return std::nullopt;
    }
    if (Result<> admitted = admit(**wanted); !admitted)
      return note_step(context_, compatible_condition, "", std::move(admitted)).error();
    kube::remove_condition(context_.status(), compatible_condition);
    return wanted;
  }

  Result<std::optional<Resolved>> revision_to_undo_to(const Undo& undo) {
    const History::Entry* entry = history_.find(undo.revision());
    TRY(auto stored, stored_revision(context_, shared_.settings, entry != nullptr ? entry->revision : ""));
    if (entry == nullptr || !stored) {
      return terminal_error(
          "RevisionMissing",
          fmt::format("the annotation {} must name a stored revision of `trimtab rollout history`", undo_annotation));
    }
    stored->origin = entry->origin;
    stored->tag = entry->tag;
    return stored;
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
    ValuesAtStake values{with_renames(schema, crd_.object)};
    values.earlier.push_back(crd_.schema_of("spec"));
    for (const History::Entry& entry : history_.entries) {
      TRY(const auto revision, stored_revision(context_, shared_.settings, entry.revision));
      if (revision) values.earlier.push_back(revision->schema);
    }
    return values_at_stake(context_, transform_, std::move(values));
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

  /// Makes the CRD follow a revision, puts that in use, and gives the CRD. Null until the API server serves it.
  Result<Json> publish(const Resolved& revision) {
    TRY(const Resolved widened, accepting_all(revision));
    VersionPlan plan = plan_versions(transform_.versions, crd_.object,
                                     kube::annotation_of(context_.object(), accept_version_removal_annotation));
    versions_ = remove_versions(context_, transform_.instances, crd_, plan, shared_.settings.clock());
    Transform planned = transform_;
    planned.versions = std::move(plan.versions);
    planned.instances.version = planned.versions.front().name;
    auto crd = apply_crd(context_, shared_.settings, planned, crd_, widened);
    if (crd && !kube::condition_holds(at(*crd, "status"), "Established")) return Json();
    TRY_VOID(note_step(context_, "CRDGenerated", "Established", crd ? Result<>() : crd.error()));
    if (!crd_.is_served() || planned.instances != transform_.instances)
      context_.checkpoint();  // to watch the instances

    const kube::Resource& kind = planned.instances;
    context_.status()["generatedCRD"] = {{"apiVersion", kind.api_version()},
                                         {"kind", kind.kind},
                                         {"name", kind.full_name()},
                                         {"plural", kind.plural},
                                         {"uid", kube::uid_of(*crd)}};
    if (recorded("digest") != revision.digest) put_in_use(revision);
    if (!transform_.rollout) note_finished();
    context_.status()["resolvedCueRef"].update(
        {{"origin", revision.origin},
         {"sourceHash", revision.source_hash},
         {"takesPlatformRef", at(revision.schema, "properties").contains("platformRef")}});
    return crd;
  }

  void put_in_use(const Resolved& revision) {
    const std::string before = recorded("digest");
    const Timestamp now = shared_.settings.clock();
    const bool has_finished = has_used(context_.status(), revision.digest) && !history_.is_unfinished(revision.digest);
    // With no rollout to judge it, a revision is no place to go back to if it has left no instance working.
    if (!transform_.rollout && !history_.entries.empty() && fleet_ && fleet_->census.all_fail())
      history_.entries.back().unfinished = true;
    history_.put_in_use({revision.digest, now, revision.origin, revision.tag, has_past_ && !has_finished});
    set_status("history", history_.json());
    Json& resolved = context_.status()["resolvedCueRef"];
    resolved["digest"] = revision.digest;
    resolved["fetchedAt"] = format_time(now);
    if (!before.empty()) resolved["previousDigest"] = before;
    if (!before.empty() && consent_.accepts(before)) set_status("spentAcceptance", consent_.value);
    context_.event("NewRevision", fmt::format("revision {} is in use{}", abbreviated(revision.digest),
                                              before.empty() ? "" : ", after " + abbreviated(before)));
  }

  Result<> check_rights() {
    TRY_VOID(note_step(context_, "RBACConfigured", "Granted", ensure_rights(context_, shared_, transform_)));
    return protect_roles(context_, shared_, transform_);
  }

  Result<> collect() {
    // While the source is being read, a revision that is held cannot be told from one that is not needed.
    if (restoring_ || latest_digest_.empty()) return {};
    Digests needed = instance_revisions();
    needed.insert({recorded("digest"), latest_digest_, history_.last_finished(recorded("digest"))});
    for (const Json& wave : at(context_.status(), "rollout", "waves")) needed.insert(text_at(wave, "revision"));
    return collect_revisions(context_, shared_.settings.own_namespace, needed, shared_.settings.clock());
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
  const Transform transform_;
  const LiveCrd& crd_;
  bool& restoring_;  ///< Instances are yet to arrive, so their absence proves nothing.
  bool has_past_;    ///< Instances may be at an earlier revision.
  RevisionConsent consent_;
  History history_;
  std::optional<Resolved> in_use_;
  Result<Fleet> fleet_;
  std::optional<std::size_t> awaited_;  ///< By the step of a rollout.
  std::string latest_digest_;
  Result<> source_;  ///< Fails if an undo is in force, and the source cannot be read.
  Result<std::optional<Outcome>> versions_;
  Result<> narrowing_;  ///< Fails while the CRD keeps fields that the revisions have not, for their stored values.
};

Result<Outcome> reconcile_transform(Context& context, Shared& shared) {
  // A Transform that is paused or wrong still takes its kind back after a restore, so that the instances are served.
  const Transform transform = transform_as_far_as_valid(context.object());
  const Result<Transform> valid = transform_of(context.object());
  const Result<LiveCrd> crd = read_crd(context, transform);
  if (!crd) return valid ? crd.error() : valid.error();
  TRY(const bool inherits, inherit_record(context, *crd));
  if (inherits) {
    context.checkpoint();
    return Outcome::waiting("Progressing", "it takes over from an earlier Transform of its name");
  }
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

Result<Outcome> serve_transform(Context& context, Shared& shared) {
  context.status().emplace("phase", "Pending");
  auto result = reconcile_transform(context, shared);
  if (!result) context.status()["phase"] = "Failed";
  const TextMap labels{{"ready", result && result->is_ready() ? "true" : "false"},
                       {"reason", result ? result->reason : result.error().reason}};
  context.set_gauge("trimtab_platform_transforms", "1 for each Transform, by its Ready condition.",
                    series_of(context.self().key, {{labels, 1}}));
  return result;
}

}  // namespace

runtime::Controller transform_controller(Shared& shared) {
  const auto serve = [&shared](Context& context) { return serve_transform(context, shared); };
  return {.name = "transform",
          .resource = transforms,
          .reconcile = serve,
          .finalizer = transform_finalizer,
          .cleanup = [&shared, serve](Context& context) { return clean_up_transform(context, shared, serve); },
          .watches = {generated_crds()},
          .record = transform_record()};
}

}  // namespace trimtab::platform
