#include "families/spawner/controller/pod_refusal.hpp"

#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

constexpr Duration usual_wait_for_pod = 2s;

constexpr runtime::Index events_by_object{[](const Json& event) {
  return std::optional(runtime::Index::Entry{text_at(event, "involvedObject", "uid"), text_at(event, "lastTimestamp")});
}};

/// Without the pod's name, which is new at each attempt and would change the status each time.
Error pod_refused(const Json& workload, std::string_view message) {
  if (const auto name = message.find(" \"" + kube::key_of(workload).name); name != std::string::npos) {
    if (const auto after = message.find("\" is ", name); after != std::string::npos) message.remove_prefix(after + 5);
  }
  return terminal_error("PodRefused", fmt::format("the pod of {} {} is refused: {}", text_at(workload, "kind"),
                                                  kube::key_of(workload).name, message));
}

}  // namespace

Result<> check_job_gets_pod(runtime::Context& context, const Json& job) {
  if (integer_at(job, "status", "active") > 0 || integer_at(job, "status", "terminating") > 0) return {};
  const Duration age = -time_until(parse_time(text_at(job, "metadata", "creationTimestamp")).value_or(wall_clock()));
  if (age < usual_wait_for_pod) {
    context.requeue_after(usual_wait_for_pod - age);
    return {};
  }
  const kube::Selection failures{.resource = kube::builtin::events, .fields = {{"reason", "FailedCreate"}}};
  TRY(const auto found, context.lookup(failures, events_by_object, kube::uid_of(job)));
  if (found.empty()) return {};
  TRY(const auto newest, context.get(failures, found.back().key));
  if (!newest) return {};
  return pod_refused(job, text_at(*newest, "message"));
}

Result<> check_deployment_gets_pod(const Json& deployment) {
  const kube::Condition failure = kube::Condition::of(kube::find_condition(at(deployment, "status"), "ReplicaFailure"));
  if (failure.status == kube::Truth::True) return pod_refused(deployment, failure.message);
  return {};
}

Result<std::optional<runtime::Outcome>> check_pod_starts(runtime::Context& context, const kube::Key& pod) {
  TRY(const auto live, context.get_live({kube::builtin::pods, pod}));
  if (!live) return std::nullopt;
  const Json& status = at(*live, "status");
  const kube::Condition scheduled = kube::Condition::of(kube::find_condition(status, "PodScheduled"));
  if (scheduled.status == kube::Truth::False)
    return runtime::Outcome::waiting("PodNotScheduled",
                                     fmt::format("pod {} has no node: {}", pod.name, scheduled.message));
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : at(status, list)) {
      const Json& waiting = at(container, "state", "waiting");
      const std::string reason = text_at(waiting, "reason");
      if (reason.empty() || reason == "ContainerCreating" || reason == "PodInitializing") continue;
      return terminal_error("PodCannotStart",
                            fmt::format("pod {} cannot start ({}): container {}: {}", pod.name, reason,
                                        text_at(container, "name"), text_at(waiting, "message")));
    }
  }
  return std::nullopt;
}

}  // namespace trimtab::spawner
