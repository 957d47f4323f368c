#include "families/nodetask/wave.hpp"

#include <algorithm>
#include <ranges>

#include "kube/builtin.hpp"

namespace trimtab::nodetask {
namespace {

std::int64_t at_least_zero(std::int64_t count) { return std::max<std::int64_t>(count, 0); }

/// How far a task has come, as the workload's pods show it.
struct Census {
  std::vector<Pod> waiting;  ///< The originals that have not been removed.
  std::int64_t removed = 0;
  std::int64_t back = 0;      ///< Ready pods, beyond those that were there at the start and are not to be restarted.
  std::int64_t starting = 0;  ///< Pods other than the originals that are not Ready yet.
  std::int64_t leaving = 0;   ///< Of any pod.
  std::int64_t stuck = 0;     ///< Those that stand in the way of their successors.
};

Census take_census(const Workload& workload, const Start& start) {
  Census census{.removed = std::ssize(start.originals), .back = std::ssize(start.originals) - start.pods};
  for (const Pod& pod : workload.pods) {
    const bool is_original = start.originals.contains(pod.uid);
    if (pod.is_leaving()) ++census.leaving;
    if (pod.stuck && !workload.replaces_at_once()) ++census.stuck;
    if (!is_original && pod.ready) ++census.back;
    if (!is_original && pod.is_awaited()) ++census.starting;
    if (!is_original || pod.has_ended() || pod.stuck) continue;
    --census.removed;
    if (!pod.is_terminating()) census.waiting.push_back(pod);
  }
  return census;
}

/// Up to `count` of the pods that are `ready`, or are not, and would get a successor. The highest ordinals go first.
std::vector<Pod> pick(std::vector<Pod> pods, const Workload& workload, bool ready, std::int64_t count) {
  const std::int64_t last = workload.last_replaceable_ordinal();
  std::erase_if(pods, [&](const Pod& pod) { return pod.ready != ready || pod.ordinal() > last; });
  // Names differ only in their ends, so the longer one has the higher ordinal.
  std::ranges::sort(pods, std::ranges::greater(),
                    [](const Pod& pod) { return std::pair(pod.key.name.size(), std::string_view(pod.key.name)); });
  pods.resize(std::min(pods.size(), static_cast<std::size_t>(at_least_zero(count))));
  return pods;
}

/// Without those that go last, as long as there are others.
std::vector<Pod> whose_turn_it_is(const std::vector<Pod>& waiting, const Pace& pace) {
  std::vector<Pod> others = waiting;
  if (pace.last) std::erase_if(others, [&](const Pod& pod) { return pace.last->matches(pod.labels); });
  return others.empty() ? waiting : others;
}

std::optional<Wave> find_refusal(const Workload& workload, const std::vector<Pod>& waiting, const Consent& consent) {
  const auto changing = std::ranges::find_if(waiting, [](const Pod& pod) { return !pod.template_change.empty(); });
  if (!consent.template_change && changing != waiting.end()) {
    return Wave{Wave::State::Refused, "TemplateChanged",
                fmt::format("the template of {} has changed, so a restart of pod {} would also change {}. To accept "
                            "that, set spec.acceptTemplateChange, or give --accept-template-change",
                            workload.ref.text(), changing->key.name, changing->template_change)};
  }
  if (!consent.gap && workload.max_unavailable == 0 && workload.desired_pods > 0 &&
      std::ranges::any_of(waiting, &Pod::ready)) {
    return Wave{
        Wave::State::Refused, "GapNotAccepted",
        fmt::format("the update strategy of {} lets none of its {} pods be unavailable, and an evicted pod goes "
                    "before its successor is Ready. Use kubectl rollout restart {}/{} -n {}, which starts the "
                    "new pod first. To accept the gap, set spec.acceptGap, or give --accept-gap",
                    workload.ref.text(), workload.desired_pods, lowercase(workload.ref.resource.kind),
                    workload.ref.key.name, workload.ref.key.ns)};
  }
  return std::nullopt;
}

Wave waiting_for(const Workload& workload, std::string_view why = "") {
  return {.message = why.empty() ? workload.shortfall() : fmt::format("{}; {}", workload.shortfall(), why)};
}

Wave choose_wave(const Workload& workload, const Start& start, const Census& census, const Pace& pace,
                 const Consent& consent) {
  using enum Wave::State;
  if (!workload.observed) return waiting_for(workload);
  if (auto refusal = find_refusal(workload, census.waiting, consent)) return *std::move(refusal);
  if (census.leaving > 0) return waiting_for(workload);
  const std::int64_t unavailable = workload.unavailable();
  if (census.waiting.empty()) return workload.shortfall().empty() ? Wave{Done} : waiting_for(workload);

  // A DaemonSet's pod serves its own node, so no other stands in for one that is lost with its node.
  const std::int64_t lost =
      workload.ref.resource == kube::builtin::daemon_sets ? std::min(census.stuck, start.unavailable) : 0;
  // In a rollout that surges, a successor can be starting although no pod is lacking.
  const std::int64_t vacant =
      std::max(unavailable - std::ranges::count(census.waiting, false, &Pod::ready), census.starting);
  const std::int64_t limit = pace.limit_for(workload);
  const std::int64_t awaited = std::min({census.removed, census.removed - census.back, vacant});  // successors
  if (awaited <= lost) {
    if (auto unready = pick(census.waiting, workload, false, limit); !unready.empty())
      return {.state = Mend, .pods = std::move(unready)};
  }

  const std::vector<Pod> next = whose_turn_it_is(census.waiting, pace);
  const bool last_wave_is_back = std::max(unavailable, awaited) <= std::max(start.unavailable, census.stuck);
  if (!last_wave_is_back || std::ranges::none_of(next, &Pod::ready)) return waiting_for(workload);
  const std::int64_t own_limit = consent.gap ? limit : workload.max_unavailable.value_or(limit);
  const std::int64_t room =
      std::max<std::int64_t>(std::min(limit, own_limit) - unavailable, unavailable <= lost ? 1 : 0);
  if (auto ready = pick(next, workload, true, room); !ready.empty())
    return {.state = Restart, .pods = std::move(ready)};
  if (pick(next, workload, true, 1).empty())
    return waiting_for(workload, "under OrderedReady, no later pod would be made again");
  if (limit <= unavailable)
    return waiting_for(workload, fmt::format("with maxUnavailable {}, no other pod may go", limit));
  return waiting_for(workload, fmt::format("with its own maxUnavailable of {}, no other pod may go unless "
                                           "spec.acceptGap is set",
                                           own_limit));
}

}  // namespace

std::int64_t Pace::limit_for(const Workload& workload) const {
  return std::max<std::int64_t>(max_unavailable.rounded_down(workload.desired_pods), 1);
}

Start Start::of(const Workload& workload, const kube::LabelSelector& selector) {
  Start start{.unavailable = workload.unavailable()};
  for (const Pod& pod : workload.pods) {
    if (pod.has_ended() || (pod.is_terminating() && workload.replaces_at_once())) continue;
    ++start.pods;
    if (selector.matches(pod.labels)) start.originals.insert(pod.uid);
  }
  return start;
}

Wave plan_wave(const Workload& workload, const Start& start, const Pace& pace, const Consent& consent) {
  const Census census = take_census(workload, start);
  Wave wave = choose_wave(workload, start, census, pace, consent);
  wave.removed = census.removed;
  // Pods are not told apart here, so those that the workload has gained since the start are no one's successors.
  const std::int64_t gained = at_least_zero(workload.desired_pods - start.pods);
  wave.restarted = std::min(at_least_zero(census.back - gained), census.removed);
  return wave;
}

}  // namespace trimtab::nodetask
