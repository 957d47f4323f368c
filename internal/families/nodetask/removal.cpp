#include "families/nodetask/removal.hpp"

#include <algorithm>

#include "families/nodetask/turn.hpp"
#include "kube/builtin.hpp"

namespace trimtab::nodetask {
namespace {

/// A budget allows again when other pods become Ready, which brings a reconcile, or when it is edited, which does not.
constexpr Duration budget_retry = 5s;

Result<> evict(runtime::Context& context, const Pod& pod) {
  Json eviction = kube::new_object({"policy", "v1", "Eviction"}, pod.key);
  eviction["deleteOptions"]["preconditions"]["uid"] = pod.uid;
  const auto evicted = context.post({kube::builtin::pods, pod.key, "eviction"}, eviction, "restart");
  if (evicted) return {};
  if (!kube::is_not_found(evicted.error()) && !kube::is_conflict(evicted.error())) return evicted.error();
  // The pod has gone by itself, and the watch is about to say so.
  context.requeue_after(budget_retry);
  return {};
}

Result<> delete_pod(runtime::Context& context, const Pod& pod) {
  Json object = kube::new_object(kube::builtin::pods, pod.key);
  object["metadata"].update({{"uid", pod.uid}, {"resourceVersion", pod.version}});
  TRY_VOID(context.delete_object(kube::builtin::pods, object, "restart"));
  context.checkpoint();  // a reconcile is not woken by its own delete
  return {};
}

Progress held_up_by(const runtime::Outcome& obstacle) {
  return {.reason = obstacle.reason, .message = obstacle.message};
}

/// A task that is younger than its start has been restored, and the restore may be about to bring its target too.
Progress without_target(runtime::Context& context, const Task& task) {
  const Json& created = at(context.object(), "metadata", "creationTimestamp");
  if (text_of(created) > text_at(context.status(), "startedAt") && !has_passed(context, created, task.target_timeout))
    return {.reason = "Resolving", .message = task.target.text() + " has not been restored yet"};
  return {Progress::State::Failed, "TargetGone", task.target.text() + " was deleted while the task ran"};
}

Result<Progress> decide(runtime::Context& context, const Task& task, const std::optional<Workload>& workload) {
  if (!workload) return without_target(context, task);
  TRY(Progress progress, task.operation.advance(context, *workload));
  // It was healthy when the task began, but a window or a budget may have held the task since.
  if (task.required_phase == TargetPhase::Healthy && std::ranges::any_of(progress.to_remove, &Pod::ready)) {
    if (std::string shortfall = workload->shortfall(); !shortfall.empty())
      return Progress{.reason = "PhaseNotMet", .message = std::move(shortfall)};
  }
  return progress;
}

Result<Progress> remove_pods(runtime::Context& context, const Task& task) {
  // Decided again, because the cache may not show the last eviction yet, nor a pod that has just failed.
  TRY(const auto live, read_live_workload(context.api_reader(), task.target));
  TRY(Progress progress, decide(context, task, live));
  for (const Pod& pod : progress.to_remove) {
    const Result<> removed = task.operation.ignores_budgets ? delete_pod(context, pod) : evict(context, pod);
    if (!removed && removed.error().is(kube::reasons::disruption_budget)) {
      context.requeue_after(budget_retry);
      return Progress{
          .reason = "DisruptionBudget",
          .message = fmt::format("{}, but a budget holds the task up: {}", progress.message, removed.error().message)};
    }
    TRY_VOID(removed);
    // Events outlast the task, so they tell how far one came that was deleted.
    const std::string so_far = text_at(context.status(), "progress");
    context.event("PodRemoved", fmt::format("Removed {}{}", pod.text(),
                                            so_far.empty() ? "" : fmt::format(", with {} pods restarted", so_far)));
  }
  return progress;
}

}  // namespace

std::optional<runtime::Outcome> await_window(runtime::Context& context, const Task& task) {
  const Timestamp moment = wall_clock();
  const Timestamp opening = task.window ? task.window->open_from(moment) : moment;
  if (opening == moment) return std::nullopt;
  leave_line(context);
  // Timers do not follow a clock that is set, or a machine that sleeps.
  context.requeue_after(std::min<Duration>(time_until(opening), 10min));
  return runtime::Outcome::waiting(outside_window, "the window next opens at " + format_time(opening));
}

Result<Progress> take_step(runtime::Context& context, const Task& task) {
  TRY(const auto cached, read_workload(context, task.target));
  TRY(Progress progress, decide(context, task, cached));
  if (progress.to_remove.empty()) {
    if (!holds_turn(context) || progress.state == Progress::State::Refused) leave_line(context);
    return progress;
  }
  if (task.suspended) {
    leave_line(context);
    return progress;
  }
  if (const auto closed = await_window(context, task)) return held_up_by(*closed);
  if (holds_turn(context)) return remove_pods(context, task);
  TRY(const auto behind, take_target(context));
  return behind ? held_up_by(*behind) : progress;
}

}  // namespace trimtab::nodetask
