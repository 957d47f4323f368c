#include "runtime/kinds/health.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "kube/conditions.hpp"
#include "kube/object.hpp"
#include "kube/quantity.hpp"
#include "runtime/kinds/conventions.hpp"

namespace trimtab::runtime {
namespace {

std::string cause_in(const Json& condition) {
  const std::string message = text_at(condition, "message");
  return message.empty() ? text_at(condition, "reason") : message;
}

/// Null unless the condition has that status.
const Json& condition_with(const Json& live, std::string_view type, std::string_view status = "True") {
  static const Json none;
  const Json& condition = kube::find_condition(at(live, "status"), type);
  return text_at(condition, "status") == status ? condition : none;
}

/// For kinds whose controller always reports a generation.
bool is_observed(const Json& live) {
  return integer_at(live, "status", "observedGeneration") >= kube::generation_of(live);
}

/// Each count in the status, with the word for it, must have reached `wanted`.
Health counted(const Json& live, std::int64_t wanted, std::string_view things,
               std::initializer_list<std::pair<const char*, const char*>> counts) {
  for (const auto& [field, word] : counts) {
    if (const auto count = integer_at(live, "status", field); count < wanted)
      return Health::in_progress(fmt::format("{} of {} {} are {}", count, wanted, things, word));
  }
  return {};
}

Health deployment_health(const Json& live) {
  if (!is_observed(live)) return Health::not_yet_observed();
  const Json& progress = condition_with(live, "Progressing", "False");
  if (kube::Condition::of(progress).is(Reason("ProgressDeadlineExceeded"))) return Health::failed(progress);
  if (const Json& refusal = condition_with(live, "ReplicaFailure"); !refusal.is_null())
    return Health::in_progress(cause_in(refusal));
  const std::int64_t wanted = integer_at(live, "spec", "replicas");
  const std::int64_t updated = integer_at(live, "status", "updatedReplicas");
  if (updated >= wanted && integer_at(live, "status", "replicas") > updated)
    return Health::in_progress("old replicas are still running");
  return counted(live, wanted, "replicas", {{"updatedReplicas", "updated"}, {"availableReplicas", "available"}});
}

Health replica_set_health(const Json& live) {
  if (!is_observed(live)) return Health::not_yet_observed();
  if (const Json& refusal = condition_with(live, "ReplicaFailure"); !refusal.is_null())
    return Health::in_progress(cause_in(refusal));
  const std::int64_t wanted = integer_at(live, "spec", "replicas");
  if (integer_at(live, "status", "replicas") > wanted) return Health::in_progress("surplus replicas are still running");
  return counted(live, wanted, "replicas", {{"availableReplicas", "available"}});
}

bool updates_on_delete(const Json& live) { return text_at(live, "spec", "updateStrategy", "type") == "OnDelete"; }

Health stateful_set_health(const Json& live) {
  if (!is_observed(live)) return Health::not_yet_observed();
  const std::int64_t wanted = integer_at(live, "spec", "replicas");
  if (integer_at(live, "status", "replicas") > wanted) return Health::in_progress("surplus replicas are still running");
  const std::int64_t held_back =
      updates_on_delete(live) ? wanted : integer_at(live, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (Health rolled = counted(live, wanted - held_back, "replicas", {{"updatedReplicas", "updated"}});
      rolled.state != Health::State::Current)
    return rolled;
  return counted(live, wanted, "replicas", {{"readyReplicas", "ready"}, {"availableReplicas", "available"}});
}

Health daemon_set_health(const Json& live) {
  if (!is_observed(live)) return Health::not_yet_observed();
  const std::int64_t wanted = integer_at(live, "status", "desiredNumberScheduled");
  if (updates_on_delete(live)) return counted(live, wanted, "pods", {{"numberAvailable", "available"}});
  return counted(live, wanted, "pods", {{"updatedNumberScheduled", "updated"}, {"numberAvailable", "available"}});
}

Health job_health(const Json& live) {
  if (const Json& failure = condition_with(live, "Failed"); !failure.is_null()) return Health::failed(failure);
  if (!condition_with(live, "Complete").is_null()) return {};
  return Health::in_progress(true_at(live, "spec", "suspend") ? "the Job is suspended" : "the Job has not finished");
}

Health pod_health(const Json& live) {
  const Json& status = at(live, "status");
  const std::string phase = text_at(status, "phase");
  if (phase == "Succeeded" || !condition_with(live, "Ready").is_null()) return {};
  const auto trouble = trouble_of(live);
  if (phase != "Failed")
    return Health::in_progress(trouble ? trouble->reason + ": " + trouble->message : "the pod is not ready");
  Health failure = Health::failed(status);
  if (failure.message.empty()) failure.message = trouble ? trouble->message : "the pod has failed";
  return failure;
}

Health claim_health(const Json& live) {
  const std::string phase = text_at(live, "status", "phase");
  if (phase == "Lost") return {Health::State::Failed, "ClaimLost", "the claim has lost its volume"};
  if (phase != "Bound") return Health::in_progress("the claim is not bound");
  const Json& capacity = at(live, "status", "capacity", "storage");
  const Json& request = at(live, "spec", "resources", "requests", "storage");
  if (!kube::is_less(capacity, request)) return {};
  return Health::in_progress(
      fmt::format("its volume is being expanded from {} to {}", text_of(capacity), text_of(request)));
}

Health service_health(const Json& live) {
  if (text_at(live, "spec", "type") != "LoadBalancer" || !at(live, "status", "loadBalancer", "ingress").empty())
    return {};
  return Health::in_progress("the load balancer has no address yet");
}

Health observed_health(const Json& live) { return is_observed(live) ? Health() : Health::not_yet_observed(); }

Health crd_health(const Json& live) {
  if (const Json& clash = condition_with(live, "NamesAccepted", "False"); !clash.is_null())
    return Health::failed(clash);
  return condition_with(live, "Established").is_null() ? Health::in_progress("the CRD is not established") : Health();
}

Health ready_condition_health(const Json& live) {
  const Json& ready = kube::find_condition(at(live, "status"), "Ready");
  if (ready.is_null()) return Health::in_progress("it has no status yet");
  if (lags(ready, live)) return Health::not_yet_observed();
  if (const Json& stalled = condition_with(live, "Stalled"); !stalled.is_null()) return Health::failed(stalled);
  if (const Json& working = condition_with(live, "Reconciling"); !working.is_null())
    return Health::in_progress(cause_in(working));
  return text_at(ready, "status") == "True" ? Health() : Health::unmet(ready);
}

/// Null for the conventions.
using Rule = Health (*)(const Json& live);

const std::map<std::string, Rule>& rules() {
  static const std::map<std::string, Rule> by_name{{"Conventions", nullptr},
                                                   {"Exists", [](const Json& /*live*/) { return Health(); }},
                                                   {"ReadyCondition", ready_condition_health},
                                                   {"Observed", observed_health},
                                                   {"Deployment", deployment_health},
                                                   {"ReplicaSet", replica_set_health},
                                                   {"StatefulSet", stateful_set_health},
                                                   {"DaemonSet", daemon_set_health},
                                                   {"Job", job_health},
                                                   {"Pod", pod_health},
                                                   {"Claim", claim_health},
                                                   {"Service", service_health},
                                                   {"Definition", crd_health}};
  return by_name;
}

const Json& condition_of(const Test& test, const Json& live) {
  return kube::find_condition(at(live, "status"), test.condition);
}

std::string field_as_text(const Test& test, const Json& live) {
  const Json& value = test.path.in(live);
  return fmt::format("{} is {}", test.path.text(), value.is_null() ? "not set" : truncate(to_text(value), 256));
}

Health tested_health(const Json& live, const Tests& tests) {
  for (const Test& test : tests) {
    const Json& condition = condition_of(test, live);
    if (lags(condition, live)) return Health::not_yet_observed();
    if (test.passes(live)) continue;
    if (test.condition.empty()) return Health::in_progress(field_as_text(test, live));
    return condition.is_null() ? Health::in_progress(fmt::format("it has no condition {} yet", test.condition))
                               : Health::unmet(condition);
  }
  return {};
}

}  // namespace

Health Health::failed(const Json& condition) {
  const std::string reason = text_at(condition, "reason");
  return {State::Failed, reason.empty() ? "Failed" : reason, cause_in(condition)};
}

Health Health::unmet(const Json& condition) {
  const std::string cause = cause_in(condition);
  const Json& status = at(condition, "status");
  return Health::in_progress(fmt::format("{} is {}{}{}", text_at(condition, "type"),
                                         status.is_string() ? text_of(status) : to_text(status),
                                         cause.empty() ? "" : ": ", cause));
}

Health health_of(const Json& live, const Kind& kind) {
  if (kube::is_deleting(live)) return Health::in_progress("it is being deleted");
  if (passes_all(kind.no_status_when, live)) return {};
  if (kind.health != "Exists" && lags(at(live, "status"), live)) {
    // Some controllers raise it only once they have succeeded.
    const Json& unready = condition_with(live, "Ready", "False");
    return unready.contains("observedGeneration") && !lags(unready, live) ? Health::unmet(unready)
                                                                          : Health::not_yet_observed();
  }
  for (const Test& test : kind.failed_when) {
    if (!test.passes(live) || lags(condition_of(test, live), live)) continue;
    if (!test.condition.empty()) return Health::failed(condition_of(test, live));
    return {Health::State::Failed, "Failed", field_as_text(test, live)};
  }
  if (!kind.healthy_when.empty()) return tested_health(live, kind.healthy_when);
  const auto rule = rules().find(kind.health);
  return rule != rules().end() && rule->second != nullptr ? rule->second(live) : conventional_health(live, kind);
}

Strings health_rule_names() { return std::ranges::to<Strings>(rules() | std::views::keys); }

bool lags(const Json& report, const Json& live) {
  const Json& observed = at(report, "observedGeneration");
  const auto generation =
      observed.is_number_integer() ? observed.get<std::int64_t>() : parse_integer(text_of(observed));
  return generation && *generation < kube::generation_of(live);
}

std::optional<Health> trouble_of(const Json& pod) {
  using enum Health::State;
  const Json& status = at(pod, "status");
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : at(status, list)) {
      const std::string name = "container " + text_at(container, "name");
      const auto ended = [&](const Json& end) {
        const std::string why = end.contains("reason") ? " (" + text_at(end, "reason") + ")" : "";
        return fmt::format("{} exited with {}{}", name, integer_at(end, "exitCode"), why);
      };
      const Json& waiting = at(container, "state", "waiting");
      const std::string reason = text_at(waiting, "reason");
      // Between two back-offs it runs for a moment, and is in the same trouble.
      const Json& last_end = at(container, "lastState", "terminated");
      const bool is_between =
          waiting.is_null() && !true_at(container, "ready") && integer_at(last_end, "exitCode") != 0;
      if (reason == "CrashLoopBackOff" || is_between)
        return Health{Failed, "CrashLoopBackOff", last_end.is_null() ? name + " keeps exiting" : ended(last_end)};
      if (!reason.empty() && reason != "ContainerCreating" && reason != "PodInitializing")
        return Health{Failed, reason, name + ": " + text_at(waiting, "message")};
      if (const Json& end = at(container, "state", "terminated");
          integer_at(end, "exitCode") != 0 && !status.contains("reason"))
        return Health{Failed, "ContainerFailed", ended(end)};
    }
  }
  // An autoscaler may be adding a node.
  if (const Json& unscheduled = condition_with(pod, "PodScheduled", "False"); !unscheduled.is_null())
    return Health{InProgress, text_at(unscheduled, "reason"), text_at(unscheduled, "message")};
  return std::nullopt;
}

bool has_status(const Json& crd, std::string_view version) {
  return std::ranges::none_of(at(crd, "spec", "versions"), [&](const Json& each) {
    const Json& schema = at(each, "schema", "openAPIV3Schema");
    const Json& status = at(schema, "properties", "status");
    const auto is_open = [](const Json& part) { return true_at(part, "x-kubernetes-preserve-unknown-fields"); };
    // Code generators leave an empty one.
    const bool is_void = at(status, "properties").empty() && !status.contains("additionalProperties") &&
                         text_at(status, "type") != "string" && !is_open(status.is_null() ? schema : status);
    return text_at(each, "name") == version && is_void;
  });
}

}  // namespace trimtab::runtime
