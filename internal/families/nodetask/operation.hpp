#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/field.hpp"
#include "families/nodetask/observe.hpp"
#include "families/nodetask/wave.hpp"

namespace trimtab::nodetask {

// The reasons of waits that have no limit.
inline constexpr Reason outside_window{"OutsideWindow"};
inline constexpr Reason waiting_for_turn{"WaitingForTurn"};
inline constexpr Reason pausing{"Pausing"};

/// How far an operation has come.
struct Progress {
  /// A refusal fails a task that has not begun. One that has begun waits, so that a consent lets it go on.
  enum class State : std::uint8_t { Underway, Refused, Complete, Failed };
  State state = State::Underway;
  std::string reason;
  std::string message;
  std::vector<Pod> to_remove;
};

/// What one kind of task does, with its parameters bound. They come from `spec` on every reconcile, never from status.
/// An operation only decides. The reconciler removes the pods, inside the window and in the task's turn.
struct Operation {
  /// Pods are deleted instead of evicted.
  bool ignores_budgets = false;

  /// Why the target does not yet count as Running; empty if it does.
  std::function<Result<std::string>(const kube::Client&, const Workload&)> not_running;
  /// Notes in `status.task` what the task starts from, and gives the pods that it would remove first.
  std::function<Result<Progress>(runtime::Context&, const Workload&)> begin;
  /// Gives the pods to remove now. It may be repeated after a crash, at any point, and must then do no further harm.
  std::function<Result<Progress>(runtime::Context&, const Workload&)> advance;
  /// Before the task is stored: refuses, or warns of, what would come of it with the target as it is.
  std::function<void(const Workload&, const Field& spec)> review;
};

/// Whether `limit` has passed since a stored time. If it has not, the reconcile that will see it pass is asked for.
inline bool has_passed(runtime::Context& context, const Json& since, Duration limit) {
  // Stored times are cut to the second, so one is added: a limit is never reached early.
  const Duration left = time_until(parse_time(text_of(since)).value_or(wall_clock())) + limit + (limit > 0s ? 1s : 0s);
  if (left > 0ms) context.requeue_after(left);
  return left <= 0ms;
}

inline std::optional<Duration> seconds_of(const Field& field) {
  return field.integer(0, std::numeric_limits<std::int32_t>::max()).transform([](auto count) {
    return Duration(count * 1s);
  });
}

}  // namespace trimtab::nodetask
