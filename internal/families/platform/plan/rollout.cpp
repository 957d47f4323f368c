#include "families/platform/plan/rollout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/conditions.hpp"

namespace trimtab::platform {
namespace {

/// These keep the Transform's status and record small, whatever percentage is asked for.
constexpr std::size_t max_step = 1000;
constexpr std::size_t max_step_bytes = std::size_t{96} << 10U;

using Instances = std::vector<const InstanceReport*>;

Strings names_of(const Instances& instances) {
  return std::ranges::to<Strings>(instances | std::views::transform(&InstanceReport::name));
}

Strings next_step(Instances behind, const RolloutPolicy& policy, std::size_t total) {
  // One that is broken already would halt the rollout, and say nothing about the revision.
  std::ranges::stable_partition(behind, &InstanceReport::ready);
  const std::size_t size = policy.percent ? total * policy.max_in_flight / 100 : policy.max_in_flight;
  Strings step;
  for (std::size_t bytes = 0;
       const InstanceReport* instance : behind | std::views::take(std::clamp<std::size_t>(size, 1, max_step))) {
    bytes += instance->name.size();
    if (bytes < max_step_bytes) step.push_back(instance->name);
  }
  return step;
}

Error breaking_change(std::string_view danger, const Strings& fields, const std::string& digest,
                      const RevisionConsent& consent) {
  return terminal_error("BreakingChange", fmt::format("the new schema {}: {}. To go on, annotate with {}={}{}", danger,
                                                      truncate(join(fields, "; "), 8000), accept_annotation, digest,
                                                      consent.spent == digest ? "/again" : ""));
}

Json lasting_of_transform(const Json& status) {
  return runtime::status_fields(
      status, {"resolvedCueRef", "usedRevisions", "instanceRevisions", "expectedInstances", "spentAcceptance",
               "rollout.revision", "rollout.step", "rollout.stepStartedAt"});
}

/// Format 2 has the same annotation, in another shape.
Result<std::optional<runtime::Record>> convert_transform_record(const Json& transform) {
  const Json stored = parse_json(kube::annotation_of(transform, runtime::record_annotation)).value_or(Json());
  const Strings key = split(text_at(stored, "transform"), '/');
  if (key.size() != 2) return std::nullopt;
  Json status = stored;
  if (!at(stored, "revisions").empty()) status["instanceRevisions"] = at(stored, "revisions");
  if (integer_at(stored, "instances") > 0) status["expectedInstances"] = at(stored, "instances");
  return runtime::Record{{key[0], key[1]}, text_at(stored, "uid"), std::move(status)};
}

}  // namespace

bool is_digest(std::string_view text) {
  constexpr std::string_view prefix = "sha256:";
  return text.starts_with(prefix) && text.size() == prefix.size() + 64 &&
         text.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos;
}

const runtime::RecordSpec& transform_record() {
  static const runtime::RecordSpec spec{
      .lasting = lasting_of_transform, .convert = convert_transform_record, .awaits_others = true};
  return spec;
}

bool has_used(const Json& status, const std::string& digest) {
  const auto lists = [&](const char* field) { return std::ranges::contains(at(status, field), Json(digest)); };
  return is_digest(digest) && (digest == text_at(status, "resolvedCueRef", "digest") ||
                               digest == text_at(status, "resolvedCueRef", "previousDigest") ||
                               lists("usedRevisions") || lists("instanceRevisions"));
}

Result<> decide_revision(const RevisionChange& change, const RevisionConsent& consent) {
  if (change.is_way_back && !change.restoring) return decide_narrowing(change.digest, change.dropped, consent);
  if (change.breaking.empty() || !(change.has_instances || change.restoring) || consent.accepts(change.digest))
    return {};
  return breaking_change("could break stored instances", change.breaking, change.digest, consent);
}

Result<> decide_narrowing(const std::string& digest, const Strings& dropped, const RevisionConsent& consent) {
  if (dropped.empty() || consent.accepts(digest)) return {};
  return breaking_change("would drop stored values", dropped, digest, consent);
}

InstanceReport InstanceReport::of(const Json& instance) {
  const Json status = runtime::recalled_status(instance, instance_record());
  const Json& ready = kube::find_condition(status, "Ready");
  const bool fresh = integer_at(ready, "observedGeneration") == kube::generation_of(instance);
  const std::string pin = kube::annotation_of(instance, pin_annotation);
  return {.name = kube::key_of(instance).text(),
          .uid = kube::uid_of(instance),
          .pin = pin,
          .movable = pin.empty() && !is_paused(instance) && !kube::is_deleting(instance),
          .reached = text_at(status, "revision"),
          .revision = fresh ? text_at(status, "revision") : "",
          .ready = fresh && text_at(ready, "status") == "True",
          .failed = fresh && text_at(status, "phase") == "Failed",
          .message = truncate(text_at(ready, "message"), 2000)};
}

Rollout Rollout::of(const Json& stored, Timestamp now) {
  return {text_at(stored, "revision"), strings_of(at(stored, "step")),
          parse_time(text_at(stored, "stepStartedAt")).value_or(now)};
}

Json Rollout::json() const {
  Json stored = {{"revision", revision}, {"updated", updated}, {"ready", ready}, {"total", total}};
  if (!step.empty()) stored.update({{"step", step}, {"stepStartedAt", format_time(step_started)}});
  return stored;
}

Strings Rollout::absent_among(const std::vector<InstanceReport>& instances) const {
  auto absent = std::ranges::to<std::set>(step);
  for (const InstanceReport& instance : instances) absent.erase(instance.name);
  return {absent.begin(), absent.end()};
}

RolloutDecision decide_rollout(const RolloutPolicy& policy, Rollout rollout, const std::string& target,
                               const std::vector<InstanceReport>& instances, bool restoring, Timestamp now) {
  using Halted = RolloutDecision::Halted;
  const auto is_updated = [&](const InstanceReport& each) {
    return !is_digest(each.reached) || each.reached == target;
  };
  const bool redirected = rollout.revision != target;
  // Without a record of the step, any instance that has moved may be the one that halted it.
  const bool unrecorded = rollout.revision.empty() && !std::ranges::all_of(instances, is_updated);
  const auto named = std::ranges::to<std::set>(rollout.step);
  Instances behind;
  Instances in_flight;
  for (const InstanceReport& instance : instances | std::views::filter(&InstanceReport::movable)) {
    if (!is_updated(instance)) behind.push_back(&instance);
    const bool has_arrived = is_updated(instance) && instance.ready && instance.revision == target;
    if (!has_arrived && (named.contains(instance.name) || (unrecorded && instance.reached == target)))
      in_flight.push_back(&instance);
  }
  rollout.revision = target;
  rollout.updated = static_cast<std::size_t>(std::ranges::count_if(instances, is_updated));
  rollout.ready = static_cast<std::size_t>(std::ranges::count_if(instances, &InstanceReport::ready));
  rollout.total = instances.size();

  if (const Strings absent = rollout.absent_among(instances); restoring && !redirected && !absent.empty())
    return {rollout, Halted{fmt::format("instance {} of this step has not been restored. {}", absent.front(),
                                        how_to_end_restore())}};
  if (redirected || in_flight.empty()) {
    // Those that the last target left in trouble go first, so that a second mistake reaches no others.
    rollout.step = in_flight.empty() ? next_step(behind, policy, instances.size()) : names_of(in_flight);
    rollout.step_started = now;
  }
  if (rollout.step.empty()) return {rollout, RolloutDecision::Done()};
  for (const InstanceReport* instance : in_flight) {
    if (instance->failed && instance->revision == target)
      return {rollout, Halted{fmt::format("instance {} has failed", instance->name), instance->message}};
  }
  // The start is stored to the second.
  const auto left = std::chrono::ceil<Duration>(rollout.step_started + policy.progress_deadline + 1s - now);
  if (left > 0ms || in_flight.empty()) return {rollout, RolloutDecision::Moving{left}};
  return {rollout, Halted{fmt::format("instance {} is not Ready after {}", in_flight.front()->name,
                                      format_duration(policy.progress_deadline)),
                          in_flight.front()->message}};
}

Result<std::string> revision_for(const Json& transform, const Json& instance, const std::string& graph_revision) {
  const Json& status = at(transform, "status");
  std::string latest = text_at(status, "resolvedCueRef", "digest");
  std::string wanted = kube::annotation_of(instance, pin_annotation);
  const bool pinned = !wanted.empty();
  if (pinned && !is_digest(wanted))
    return invalid(
        fmt::format("the annotation {} must be a whole digest, as in a graph's spec.revision", pin_annotation));
  if (!pinned) {
    if (at(transform, "spec", "rollout").is_null()) return latest;
    wanted = graph_revision.empty() ? text_at(instance, "status", "revision") : graph_revision;
    const bool its_turn = text_at(status, "rollout", "revision") == latest &&
                          std::ranges::contains(at(status, "rollout", "step"), Json(kube::key_of(instance).text()));
    if (!is_digest(wanted) || its_turn) return latest;
  }
  if (wanted == graph_revision || has_used(status, wanted)) return wanted;
  return terminal_error(
      "RevisionNotInUse",
      fmt::format("Transform {} has not put the revision {} in use; {}", kube::key_of(transform).text(), wanted,
                  pinned ? "pin one of its status.usedRevisions" : "the instance waits for its step of the rollout"));
}

std::string how_to_end_restore() {
  return fmt::format("If the backup does not have it, remove the annotation {}", restoring_annotation);
}

}  // namespace trimtab::platform
