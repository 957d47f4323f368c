#include "families/nodetask/reconciler.hpp"

#include "base/hash.hpp"
#include "families/nodetask/removal.hpp"
#include "families/nodetask/turn.hpp"
#include "runtime/apply/gitops.hpp"

namespace trimtab::nodetask {
namespace {

using kube::Truth;
using runtime::Context;
using runtime::Outcome;

void enter_phase(Context& context, const char* phase) {
  Json& status = context.status();
  status["phase"] = phase;
  status["task"]["status"] = phase;
  status["phaseTransitionTime"] = format_time(wall_clock());
}

/// What would make the task again if it were deleted, and so have it run again; empty if nothing would.
std::string keeper_of(const Json& task) {
  return kube::label_of(task, runtime::owner_uid_label).empty() ? runtime::kept_by(task) : "its graph";
}

/// The verdict on a task that has reached a final phase, from its status.
Result<Outcome> finished(Context& context, const Task& task) {
  Json& status = context.status();
  leave_line(context);
  status.erase("pause");
  status.erase("lastProgressTime");
  for (const char* field : {"podUIDs", "podCount", "unavailablePods"}) {
    if (status.contains("task")) status["task"].erase(field);
  }

  const bool stored = at(context.object(), "status", "phase") == at(status, "phase");
  const std::string keeper = keeper_of(context.object());
  if (task.time_to_live && keeper.empty() &&
      has_passed(context, at(status, "phaseTransitionTime"), *task.time_to_live)) {
    if (stored)
      TRY_VOID(context.delete_object(node_tasks, context.object(), "its time to live has passed"));
    else
      context.checkpoint();
  }
  const std::string remark =
      task.time_to_live && !keeper.empty()
          ? fmt::format(". The task stays past its time to live, because {} would make it again", keeper)
          : "";
  if (text_at(status, "phase") == "Complete") {
    const std::string result = text_at(status, "task", "result");
    return Outcome::ready("Complete", (result.empty() ? "the task is complete" : result) + remark);
  }
  const std::string reason = text_at(kube::find_condition(status, "Failed"), "reason");
  return terminal_error(reason.empty() ? "Failed" : reason, text_at(status, "task", "err") + remark);
}

Result<Outcome> fail_task(Context& context, const Task& task, const std::string& reason, const std::string& message) {
  enter_phase(context, "Failed");
  context.status()["task"]["err"] = truncate(message, kube::max_message_length);
  context.set_condition({"Failed", Truth::True, reason, message});
  return finished(context, task);
}

/// The condition `TargetReady` of a target that is not; nothing if it is.
Result<std::optional<kube::Condition>> find_obstacle(Context& context, const Task& task) {
  TRY(const auto workload, read_workload(context, task.target));
  if (!workload)
    return kube::Condition{"TargetReady", Truth::False, "Resolving", task.target.text() + " does not exist"};
  if (task.required_phase == TargetPhase::Any) return std::nullopt;
  TRY(std::string obstacle, task.operation.not_running(context.api_reader(), *workload));
  if (obstacle.empty() && task.required_phase == TargetPhase::Healthy) obstacle = workload->shortfall();
  if (obstacle.empty()) return std::nullopt;
  return kube::Condition{"TargetReady", Truth::False, "PhaseNotMet", std::move(obstacle)};
}

/// The limit counts from when `TargetReady` became false, so not while the task waits for its window or its turn.
Result<Outcome> await_target(Context& context, const Task& task, kube::Condition obstacle) {
  leave_line(context);
  context.set_condition(obstacle);
  const Json since = at(kube::find_condition(context.status(), "TargetReady"), "lastTransitionTime");
  if (!has_passed(context, since, task.target_timeout)) return Outcome::waiting(obstacle.reason, obstacle.message);
  obstacle.reason = "ResolveTimeout";
  context.set_condition(obstacle);
  return fail_task(context, task, obstacle.reason,
                   fmt::format("after {}: {}", format_duration(task.target_timeout), obstacle.message));
}

Outcome suspension(const Json& status) {
  const std::string progress = text_at(status, "progress");
  return Outcome::idle("Suspended", fmt::format("{}no pod is removed while spec.suspend is set",
                                                progress.empty() ? "" : progress + " pods restarted; "));
}

Outcome postponed(Context& context, Outcome why) {
  context.set_condition({"TargetReady", Truth::Unknown, why.reason});
  return why;
}

Result<Outcome> begin_task(Context& context, const Task& task) {
  TRY(const auto workload, read_live_workload(context.api_reader(), task.target));
  if (!workload) return Error{"Resolving", task.target.text() + " has just been deleted"};
  TRY(const Progress plan, task.operation.begin(context, *workload));
  context.set_condition({"TargetReady", Truth::True, "PhaseMet"});
  context.status()["task"]["executionStartedAt"] = format_time(wall_clock());
  if (plan.state == Progress::State::Failed || plan.state == Progress::State::Refused)
    return fail_task(context, task, plan.reason, plan.message);
  if (plan.to_remove.empty()) leave_line(context);
  enter_phase(context, "Running");
  context.checkpoint();  // nothing is done until this is stored
  return Outcome::waiting("Running", "the task has begun");
}

Result<Outcome> prepare(Context& context, const Task& task) {
  if (task.suspended) {
    leave_line(context);
    return postponed(context, suspension(context.status()));
  }
  if (const auto closed = await_window(context, task)) return postponed(context, *closed);
  if (!holds_turn(context)) {
    TRY(const auto behind, wait_for_target(context));
    if (behind) return postponed(context, *behind);
  }
  const auto obstacle = find_obstacle(context, task);
  if (!obstacle) {
    TRY_VOID(await_target(context, task, {"TargetReady", Truth::False, "Resolving", obstacle.error().message}));
    return obstacle.error();
  }
  if (*obstacle) return await_target(context, task, **obstacle);
  if (!holds_turn(context)) {
    TRY(const auto behind, take_target(context));
    if (behind) return postponed(context, *behind);
  }
  return begin_task(context, task);
}

Result<Outcome> execute(Context& context, const Task& task) {
  // As with a Job, the time limit starts afresh when the task is resumed.
  Json& record = context.status()["task"];
  if (task.suspended)
    record.erase("executionStartedAt");
  else
    record.emplace("executionStartedAt", format_time(wall_clock()));
  // Checked first: a task that is overdue, say after an outage, must not begin to disrupt anything.
  if (task.timeout && !task.suspended && has_passed(context, at(record, "executionStartedAt"), *task.timeout)) {
    const std::string waited_for = text_at(kube::find_condition(context.status(), "Ready"), "message");
    return fail_task(context, task, "Timeout",
                     fmt::format("not complete after {}: {}", format_duration(*task.timeout), waited_for));
  }
  TRY(const Progress progress, take_step(context, task));
  if (progress.state == Progress::State::Failed) return fail_task(context, task, progress.reason, progress.message);
  if (progress.state != Progress::State::Complete && task.suspended) return suspension(context.status());
  if (progress.state == Progress::State::Refused) return terminal_error(progress.reason, progress.message);
  if (progress.state == Progress::State::Underway) return Outcome::waiting(progress.reason, progress.message);
  enter_phase(context, "Complete");
  context.status()["task"]["result"] = progress.message;
  context.event(progress.reason, progress.message);
  return finished(context, task);
}

}  // namespace

Result<Outcome> reconcile(Context& context) {
  TRY(const Task task, decode(context.object(), "InvalidSpec", decode_task));
  Json& status = context.status();
  if (!status.contains("phase")) enter_phase(context, "Pending");
  if (is_finished(status)) return finished(context, task);

  const std::string phase = text_at(status, "phase");
  if (!status.contains("startedAt")) status["startedAt"] = format_time(wall_clock());
  status["task"]["id"] = uuid_v5(kube::uid_of(context.object()), task.kind);
  status["task"]["status"] = phase;
  context.set_condition({"Failed", Truth::False, "NotFailed"});
  return phase == "Running" ? execute(context, task) : prepare(context, task);
}

}  // namespace trimtab::nodetask
