#include "families/platform/plan/instance_report.hpp"

#include "base/hash.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/conditions.hpp"
#include "runtime/engine/controller.hpp"

namespace trimtab::platform {
namespace {

/// Unlike the generation, it outlasts a restore.
std::string spec_hash(const Json& instance) { return sha256_hex(to_text(at(instance, "spec"))).substr(0, 16); }

bool has_seen_spec(const Json& instance) {
  const Json& ready = kube::find_condition(at(instance, "status"), "Ready");
  return integer_at(ready, "observedGeneration") == kube::generation_of(instance);
}

bool works(const Standing& standing) { return standing.ready || standing.reason == field_not_in_effect_reason.name(); }

InstanceReport::Move last_move(const Json& instance, const Json& status) {
  using enum InstanceReport::Move;
  const Json& move = at(status, "lastMove");
  if (move.is_null()) return Unknown;
  if (!true_at(move, "wasReady")) return WasNotReady;
  return text_at(move, "spec") == spec_hash(instance) ? WasReady : EditedSince;
}

}  // namespace

Standing Standing::of(const Json& instance) {
  if (!has_seen_spec(instance)) return {.reason = runtime::reasons::progressing};
  const Json& status = at(instance, "status");
  const auto ready = kube::Condition::of(kube::find_condition(status, "Ready"));
  return {ready.status == kube::Truth::True, text_at(status, "phase") == "Failed" && !ready.is(paused_reason),
          ready.reason};
}

InstanceReport InstanceReport::of(const Json& instance) {
  const Json status = runtime::recalled_status(instance, instance_record());
  const Json& ready = kube::find_condition(status, "Ready");
  const Standing standing = Standing::of(instance);
  const auto says = [&](Reason reason) { return standing.reason == reason.name(); };
  const std::string pin = kube::annotation_of(instance, pin_annotation);
  const std::string since =
      ready.is_null() ? text_at(instance, "metadata", "creationTimestamp") : text_at(ready, "lastTransitionTime");
  const bool settled = !says(runtime::reasons::progressing) && !says(paused_reason) && !says(transform_gone_reason);
  return {.name = kube::key_of(instance).text(),
          .uid = kube::uid_of(instance),
          .pin = pin,
          .labels = kube::FlatLabels(instance),
          .movable = pin.empty() && !is_paused(instance) && !kube::is_deleting(instance),
          .reached = text_at(status, "revision"),
          .revision = text_at(status, "revision"),
          .move = last_move(instance, status),
          .settled = settled,
          .ready = works(standing),
          .failed = settled && standing.failing,
          .since = parse_time(since).value_or(Timestamp()),
          .message = standing.ready ? "" : truncate(text_at(ready, "message"), 2000)};
}

Json note_move(const Json& instance, const std::string& from, const std::string& to, const History& history) {
  const Json& status = at(instance, "status");
  const bool is_restored = kube::find_condition(status, "Ready").is_null();
  // What one attempt has broken, the next must mend.
  const bool is_owed = last_move(instance, status) == InstanceReport::Move::WasReady && history.is_unfinished(from) &&
                       history.is_unfinished(to);
  return {{"wasReady", works(Standing::of(instance)) || is_restored || is_owed}, {"spec", spec_hash(instance)}};
}

}  // namespace trimtab::platform
