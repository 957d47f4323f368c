#include "families/nodetask/workload.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "kube/builtin.hpp"
#include "kube/conditions.hpp"
#include "kube/object.hpp"

namespace trimtab::nodetask {
namespace {

/// Each kind rounds as its controller does. `OnDelete` and `Recreate` set no limit.
std::optional<std::int64_t> own_limit(const kube::Resource& resource, const Json& spec, std::int64_t desired) {
  const Json& strategy = at(spec, resource == kube::builtin::deployments ? "strategy" : "updateStrategy");
  const auto unavailable = Amount::of(at(strategy, "rollingUpdate", "maxUnavailable"));
  if (text_at(strategy, "type") != "RollingUpdate" || !unavailable) return std::nullopt;
  const std::int64_t limit =
      resource == kube::builtin::daemon_sets ? unavailable->rounded_up(desired) : unavailable->rounded_down(desired);
  const bool surges = Amount::of(at(strategy, "rollingUpdate", "maxSurge")).value_or(Amount()).value > 0;
  return surges ? limit : std::max<std::int64_t>(limit, 1);
}

}  // namespace

std::optional<Amount> Amount::of(const Json& value) {
  if (value.is_number_integer()) return Amount{value.get<std::int64_t>()};
  const std::string text = text_of(value);
  const auto share = text.ends_with('%') ? parse_integer(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!share || *share < 0 || *share > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return Amount{*share, true};
}

Pod Pod::of(const Json& object) {
  constexpr Duration teardown = 10s;
  const auto due = parse_time(text_at(object, "metadata", "deletionTimestamp"));
  return {.key = kube::key_of(object),
          .uid = kube::uid_of(object),
          .version = kube::version_of(object),
          .node = text_at(object, "spec", "nodeName"),
          .phase = text_at(object, "status", "phase"),
          .ready = !due && kube::condition_holds(at(object, "status"), "Ready"),
          .deadline = due.transform([&](Timestamp time) { return Timestamp(time + teardown); }),
          .labels = kube::FlatLabels(object),
          .controller = kube::controller_of(object)};
}

std::int64_t Pod::ordinal() const { return parse_integer(key.name.substr(key.name.rfind('-') + 1)).value_or(0); }

std::string Pod::text() const { return fmt::format("pod {}{}{}", key.name, node.empty() ? "" : " on node ", node); }

Workload Workload::of(const kube::Resource& resource, const Json& object) {
  const Json& spec = at(object, "spec");
  const Json& status = at(object, "status");
  // A DaemonSet keeps its pod on a node that has died, but counts it as misscheduled.
  const std::int64_t desired = resource == kube::builtin::daemon_sets ? integer_at(status, "desiredNumberScheduled") +
                                                                            integer_at(status, "numberMisscheduled")
                                                                      : integer_at(spec, "replicas");
  Workload workload{.ref = {resource, kube::key_of(object)},
                    .uid = kube::uid_of(object),
                    .observed = integer_at(status, "observedGeneration") >= kube::generation_of(object),
                    .desired_pods = desired,
                    .min_ready = integer_at(spec, "minReadySeconds") * 1s,
                    .max_unavailable = own_limit(resource, spec, desired),
                    .replica_failure = text_at(kube::find_condition(status, "ReplicaFailure"), "message")};
  if (text_at(spec, "podManagementPolicy") == "OrderedReady")
    workload.first_ordinal = integer_at(spec, "ordinals", "start");
  return workload;
}

bool Workload::replaces_at_once() const { return ref.resource == kube::builtin::deployments; }

std::int64_t Workload::last_replaceable_ordinal() const {
  if (!first_ordinal) return std::numeric_limits<std::int64_t>::max();
  const auto ready =
      std::ranges::to<std::set>(pods | std::views::filter(&Pod::ready) | std::views::transform(&Pod::ordinal));
  std::int64_t ordinal = *first_ordinal;
  while (ready.contains(ordinal)) ++ordinal;
  return ordinal;
}

const Pod* Workload::find_pod(const std::string& pod_uid) const {
  const auto found = std::ranges::find(pods, pod_uid, &Pod::uid);
  return found == pods.end() ? nullptr : &*found;
}

std::int64_t Workload::unavailable() const {
  return std::max<std::int64_t>(desired_pods - std::ranges::count_if(pods, &Pod::ready), 0);
}

std::string Workload::shortfall() const {
  if (!observed) return fmt::format("the controller of {} has not seen its latest spec", ref.text());
  if (const auto leaving = std::ranges::find_if(pods, &Pod::is_leaving); leaving != pods.end())
    return leaving->text() + " is terminating";
  const auto unready = std::ranges::find_if(pods, &Pod::is_awaited);
  if (unavailable() == 0) return unready == pods.end() ? "" : unready->text() + " is not Ready";
  std::string text = fmt::format("{} has {} of {} pods Ready", ref.text(), desired_pods - unavailable(), desired_pods);
  if (unready != pods.end()) text += fmt::format(", and {} is not", unready->text());
  if (const std::string stuck = stuck_pods(); !stuck.empty()) text += "; " + stuck;
  if (!replica_failure.empty()) text += "; " + replica_failure;
  return text;
}

std::string Workload::stuck_pods() const {
  constexpr std::size_t most_named = 3;
  Strings names;
  for (const Pod& pod : pods) {
    if (pod.stuck) names.push_back(pod.text());
  }
  const std::size_t count = names.size();
  if (count == 0) return "";
  names.resize(std::min(count, most_named));
  return fmt::format("stuck past the grace period, by a dead node or a finalizer: {}{}", join(names, ", "),
                     count > most_named ? fmt::format(" and {} more", count - most_named) : "");
}

const std::vector<kube::Resource>& workload_resources() {
  static const std::vector resources{kube::builtin::stateful_sets, kube::builtin::deployments,
                                     kube::builtin::daemon_sets};
  return resources;
}

}  // namespace trimtab::nodetask
