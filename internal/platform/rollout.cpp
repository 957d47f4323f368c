#include "platform/rollout.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "platform/api.hpp"

namespace trimtab::platform {
namespace {

/// Keeps the Transform's status small, whatever percentage is asked for.
constexpr std::size_t max_step = 1000;

struct Member {
  std::string name;
  bool movable = false;  ///< Neither pinned, paused nor being deleted.
  bool updated = false;
  bool ready = false;
  bool arrived = false;  ///< Ready, and at the target.
  bool failed = false;   ///< At the target, or on the way there.
  std::string message;
};

Member member_of(const Json& instance, const std::string& target, const TextMap& revisions) {
  const Json& status = at(instance, "status");
  const Json& ready = runtime::find_condition(status, "Ready");
  const bool fresh = integer_at(ready, "observedGeneration") == kube::generation_of(instance);
  const bool speaks_of_target = fresh && text_at(status, "revision") == target;
  const auto revision = revisions.find(kube::uid_of(instance));
  Member member{.name = kube::key_of(instance).text(),
                .movable = kube::annotation_of(instance, pin_annotation).empty() && !is_paused(instance) &&
                           !kube::is_deleting(instance),
                .updated = revision == revisions.end() || revision->second == target,
                .ready = fresh && text_at(ready, "status") == "True",
                .failed = speaks_of_target && text_at(status, "phase") == "Failed",
                .message = truncate(text_at(ready, "message"), 2000)};
  member.arrived = member.updated && member.ready && speaks_of_target;
  return member;
}

Strings next_step(std::vector<Member> behind, const RolloutPolicy& policy, std::size_t total) {
  // One that is broken already would halt the rollout, and say nothing about the revision.
  std::ranges::stable_partition(behind, &Member::ready);
  const std::size_t size = policy.percent ? total * policy.max_in_flight / 100 : policy.max_in_flight;
  behind.resize(std::min(behind.size(), std::clamp<std::size_t>(size, 1, max_step)));
  return std::ranges::to<Strings>(behind | std::views::transform(&Member::name));
}

}  // namespace

std::string revision_for(const Json& transform, const Json& instance, const Json& graph) {
  if (std::string pin = kube::annotation_of(instance, pin_annotation); !pin.empty()) return pin;
  const std::string latest = text_at(transform, "status", "resolvedCueRef", "digest");
  const std::string present = text_at(graph, "spec", "revision");
  const Json& rollout = at(transform, "status", "rollout");
  const bool its_turn = text_at(rollout, "revision") == latest &&
                        std::ranges::contains(at(rollout, "step"), Json(kube::key_of(instance).text()));
  return at(transform, "spec", "rollout").is_null() || present.empty() || its_turn ? latest : present;
}

Result<TextMap> revisions_of_graphs(runtime::Context& context, const Transform& transform) {
  auto filter = kube::LabelSelector::equals(transform_label, transform.key.name);
  if (!transform.rollout) filter.requirements.push_back({.name = pin_annotation});
  TRY(const auto generated, context.list({graphs}, filter));
  TextMap revisions;
  for (const Json& graph : generated) {
    const Json& spec = at(graph, "spec");
    if (text_at(spec, "sourceRef", "apiVersion") == transform.instances.api_version())
      revisions[text_at(spec, "sourceRef", "uid")] = text_at(spec, "revision");
  }
  return revisions;
}

Result<std::optional<runtime::Outcome>> advance_rollout(runtime::Context& context, const RolloutPolicy& policy,
                                                        const std::string& target, const std::vector<Json>& instances,
                                                        const TextMap& revisions) {
  Json& state = context.status()["rollout"];
  const bool redirected = text_at(state, "revision") != target;
  const auto named = std::ranges::to<std::set>(strings_of(at(state, "step")));
  std::vector<Member> behind;
  std::vector<Member> in_flight;
  std::size_t updated = 0;
  std::size_t ready = 0;
  for (const Json& instance : instances) {
    const Member member = member_of(instance, target, revisions);
    updated += member.updated ? 1 : 0;
    ready += member.ready ? 1 : 0;
    if (member.movable && !member.updated) behind.push_back(member);
    if (member.movable && !member.arrived && named.contains(member.name)) in_flight.push_back(member);
  }
  state.update({{"revision", target}, {"updated", updated}, {"ready", ready}, {"total", instances.size()}});

  if (redirected || in_flight.empty()) {
    // Those that the last target left in trouble go first, so that a second mistake reaches no others.
    state["step"] = in_flight.empty() ? next_step(behind, policy, instances.size())
                                      : std::ranges::to<Strings>(in_flight | std::views::transform(&Member::name));
    state["stepStartedAt"] = format_time(wall_clock());
  }
  if (state["step"].empty()) {
    state.erase("step");
    state.erase("stepStartedAt");
    return std::nullopt;
  }

  const auto halted = [&](const Member& member, const std::string& what) {
    return terminal_error("RolloutHalted", fmt::format("instance {} {}: {}", member.name, what, member.message));
  };
  if (const auto failed = std::ranges::find_if(in_flight, &Member::failed); failed != in_flight.end())
    return halted(*failed, "has failed");
  const Duration left =
      time_until(parse_time(text_at(state, "stepStartedAt")).value_or(wall_clock()) + policy.progress_deadline + 1s);
  if (left <= 0ms && !in_flight.empty())
    return halted(in_flight.front(), "is not Ready after " + format_duration(policy.progress_deadline));
  context.again_after(left);
  return runtime::Outcome::waiting("RollingOut",
                                   fmt::format("{} of {} instances are updated", updated, instances.size()));
}

}  // namespace trimtab::platform
