#include "inspect/tree/health.hpp"

#include <algorithm>
#include <array>

#include "kube/builtin.hpp"
#include "runtime/kinds/health.hpp"

namespace trimtab::inspect {
namespace {

using State = Health::State;

State state_by_conditions(const Json& object, const Kind& kind) {
  const Json& status = at(object, "status");
  if (kube::condition_holds(status, "Ready")) return State::Ready;
  if (kube::condition_holds(status, "Stalled")) return State::Failed;
  if (!kube::condition_holds(status, "Reconciling")) return State::Idle;
  if (kube::Condition::of(kube::find_condition(status, "Reconciling")).is(runtime::reasons::progressing_with_retry))
    return State::Failed;
  return kind.takes_its_time && kind.takes_its_time(object) ? State::Working : State::Waiting;
}

Health as_told_by(State state, const Json& report) {
  return {state, text_at(report, "reason"), text_at(report, "message")};
}

Health own_health(const Json& object, const Kind& kind) {
  const Json& ready = kube::find_condition(at(object, "status"), "Ready");
  const std::int64_t seen = integer_at(ready, "observedGeneration");
  if (seen < kube::generation_of(object)) {
    return {State::Unseen, "NotSeen",
            seen == 0 ? "trimtab has never reported on it"
                      : fmt::format("its status is of generation {}, and its spec of generation {}", seen,
                                    kube::generation_of(object))};
  }
  return as_told_by(state_by_conditions(object, kind), ready);
}

Health pod_health(const Json& pod) {
  const Json& status = at(pod, "status");
  const std::string phase = text_at(status, "phase");
  if (phase == "Succeeded") return {State::Ready, "Succeeded"};
  if (phase != "Failed" && kube::condition_holds(status, "Ready")) return {State::Ready, "Running"};
  if (const auto trouble = runtime::trouble_of(pod))
    return {trouble->state == runtime::Health::State::Failed ? State::Failed : State::Waiting, trouble->reason,
            trouble->message};
  if (phase == "Failed") return {State::Failed, status.value("reason", "Failed"), text_at(status, "message")};
  return {State::Waiting, phase == "Running" ? "NotReady" : "Pending",
          phase == "Running" ? text_at(kube::find_condition(status, "Ready"), "message") : "it has not started"};
}

Health job_health(const Json& job) {
  const Json& status = at(job, "status");
  if (kube::condition_holds(status, "Complete")) return {State::Ready, "Complete"};
  if (kube::condition_holds(status, "Failed")) return as_told_by(State::Failed, kube::find_condition(status, "Failed"));
  if (true_at(job, "spec", "suspend")) return {State::Working, "Suspended"};
  if (integer_at(status, "active") > 0) return {State::Working, "Running"};
  return {State::Waiting, "Pending", "it has no pod"};
}

/// By the rule that the runtime has for its kind, with these reasons for ready and for not yet.
Health by_runtime(const Object& object, std::string ready, std::string waiting) {
  auto [state, reason, message] = runtime::health_of(*object.json, runtime::Kinds().of(object.resource));
  if (state == runtime::Health::State::Unknown) return {};
  if (state == runtime::Health::State::Current) return {State::Ready, std::move(ready)};
  if (state == runtime::Health::State::Failed) return {State::Failed, std::move(reason), std::move(message)};
  return {State::Waiting, std::move(waiting), std::move(message)};
}

Health workload_health(const Object& workload) {
  const Json& refusal = kube::find_condition(at(*workload.json, "status"), "ReplicaFailure");
  if (text_at(refusal, "status") == "True") return as_told_by(State::Failed, refusal);
  return by_runtime(workload, "Available", "Unavailable");
}

Health foreign_health(const Object& object) {
  using namespace kube::builtin;
  const Json& status = at(*object.json, "status");
  if (object.resource == pods) return pod_health(*object.json);
  if (object.resource == jobs) return job_health(*object.json);
  if (std::ranges::contains(std::array{deployments, replica_sets, stateful_sets, daemon_sets}, object.resource))
    return workload_health(object);
  if (object.resource.full_name() == "persistentvolumeclaims") {
    // Pending is normal until a pod uses it.
    const std::string phase = text_at(status, "phase");
    if (phase == "Lost") return {State::Failed, phase, "its volume is gone"};
    return {phase == "Bound" ? State::Ready : State::Working, phase};
  }
  const std::string reason = text_at(kube::find_condition(status, "Ready"), "reason");
  if (runtime::Kinds().of(object.resource).built_in && reason.empty()) return {};
  return by_runtime(object, reason.empty() ? "Healthy" : reason, reason.empty() ? "NotReady" : reason);
}

Timestamp last_change(const Json& object) {
  // These times are all in UTC and of one length, so they sort as text.
  std::string latest = text_at(object, "metadata", "creationTimestamp");
  for (const Json& entry : at(object, "metadata", "managedFields")) {
    if (at(entry, "fieldsV1").contains("f:spec")) latest = std::max(latest, text_at(entry, "time"));
  }
  for (const Json& condition : at(object, "status", "conditions"))
    latest = std::max({latest, text_at(condition, "lastTransitionTime"), text_at(condition, "lastUpdateTime")});
  return parse_time(latest).value_or(Timestamp());
}

}  // namespace

Health health_of(const Object& object, const Kind* kind) {
  const Json& json = *object.json;
  Health health;
  if (kind == nullptr) health = foreign_health(object);
  if (kind != nullptr && kind->reconciled) health = own_health(json, *kind);
  health.since = last_change(json);
  if (!kube::is_deleting(json)) return health;

  const Timestamp due = parse_time(text_at(json, "metadata", "deletionTimestamp")).value_or(health.since);
  const Strings finalizers = strings_of(at(json, "metadata", "finalizers"));
  // A deletion is a new generation, so a condition of that generation is the cleanup's.
  if (kind != nullptr && kube::has_finalizer(json, kind->finalizer) && health.state != State::Unseen &&
      !health.is_settled())
    return {State::Deleting, health.reason, health.message, due};
  return {State::Deleting, "Deleting", finalizers.empty() ? "" : "it is held by " + join(finalizers, ", "), due};
}

bool has_ended_in_failure(const Object& object, const Kind* kind) {
  return kind != nullptr && kind->runs_once && kube::condition_holds(at(*object.json, "status"), "Failed");
}

}  // namespace trimtab::inspect
