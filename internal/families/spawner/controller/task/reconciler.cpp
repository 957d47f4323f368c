#include "families/spawner/controller/task/reconciler.hpp"

#include <algorithm>

#include "families/spawner/api/restore.hpp"
#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/pod_refusal.hpp"
#include "families/spawner/controller/records.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/outputs.hpp"
#include "families/spawner/controller/task/secrets.hpp"
#include "families/spawner/controller/task/start.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/gitops.hpp"
#include "runtime/engine/turns.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Outcome;

/// A restored Task that had not started leaves this long for what held it back to arrive too.
constexpr Duration restore_grace = 15s;

/// The reason with which an error before the Job fails the Task. A Workspace that is yet to come, a full quota or a
/// missing permission may pass, and has none.
std::optional<Reason> fatal_reason(const Error& error) {
  if (error.is(trimtab::reasons::invalid) || error.is(causes::invalid_workspace) ||
      error.is(causes::invalid_agent_config))
    return causes::job_build_failed;
  for (const Reason reason : {causes::dependency_failed, causes::token_failed, causes::skills_secret_failed,
                              causes::mcp_secret_failed, causes::job_build_failed}) {
    if (error.terminal && error.is(reason)) return reason;
  }
  return std::nullopt;
}

/// Whoever keeps such a Task would make it again, and it would run again. So its TTL takes only its children.
bool outlives_its_ttl(const Json& task) {
  return !runtime::kept_by(task).empty() || !kube::label_of(task, runtime::owner_uid_label).empty() ||
         is_cancelled(task);
}

class TaskReconciler {
 public:
  TaskReconciler(Context& context, TaskShared& shared)
      : context_(context),
        status_(context.status()),
        shared_(shared),
        task_(decode_task(Field(context.object(), problems_))),
        job_(TaskChildren::of(task_.key).job) {}

  Result<Outcome> reconcile() && {
    if (context_.restored()) note_restore();
    if (true_at(status_, "restored")) {
      TRY_VOID(delete_stray_pods(context_));
      TRY_VOID(take_back_mounts(context_));
    }
    leave_budget_line(context_);
    const bool has_finished = is_finished(context_.object());
    const bool may_have_job = true_at(status_, "started") || status_.contains("jobName");
    // A Job that Kelos has made is not in the cache until it is claimed.
    TRY(const auto job, find_job(context_, may_have_job && !(has_finished && status_.contains("started"))));
    if (job || has_finished) context_.end_restore();
    if (has_finished) return rest(job);
    if (job) return follow(*job);
    if (is_cancelled(context_.object())) return fail(causes::task_cancelled, "it was cancelled before it had a Job");
    if (context_.restored() && may_have_job) return await_restored_job();
    // It may have done its work before it went, so it is not made again.
    if (status_.contains("jobName")) return fail("JobDeleted", "its Job was deleted before the Task had finished");
    if (const Duration left = time_until(created() + restore_grace); context_.restored() && left > 0ms) {
      context_.requeue_after(left);
      return wait("AwaitingRestore", "it is from a backup, and gives the rest of that a moment to arrive");
    }
    context_.end_restore();
    return start();
  }

 private:
  Timestamp created() const {
    return parse_time(text_at(context_.object(), "metadata", "creationTimestamp")).value_or(Timestamp());
  }

  void note_restore() {
    // It was cancelled before the backup, and has been counted where that was made.
    if (!true_at(status_, "restored") && is_cancelled(context_.object())) shared_.metrics.skip_ending(context_);
    status_["restored"] = true;  // its children may still arrive
  }

  Outcome wait(std::string reason, std::string message) {
    status_["phase"] = "Waiting";
    return Outcome::waiting(std::move(reason), std::move(message));
  }

  Result<Outcome> await_restored_job() {
    status_.erase("jobName");
    return wait("AwaitingRestore", fmt::format("it is from a backup and may have run, so it waits for {}. To run it "
                                               "anew, remove the annotation {}",
                                               job_.text(), runtime::record_annotation));
  }

  Result<Outcome> start() {
    const Result<> valid = problems_.verdict(causes::job_build_failed);
    const auto started = valid ? start_task(context_, task_, shared_) : valid.error();
    if (!started) {
      if (const auto reason = fatal_reason(started.error())) return fail(*reason, started.error().message);
      return started.error();
    }
    if (const auto* job = std::get_if<Json>(&*started)) return follow(*job);
    return std::get<Outcome>(*started);
  }

  Result<Outcome> follow(const Json& job) {
    status_["started"] = true;
    status_["jobName"] = job_.key.name;
    if (text_at(status_, "phase") != "Running") status_["phase"] = "Pending";
    TRY(const Strings pods, pods_of_job(context_, job));
    if (!pods.empty()) status_["podName"] = pods.back();
    const Json& progress = at(job, "status");
    const bool active = integer_at(progress, "active") > 0;
    const bool succeeded = !active && integer_at(progress, "succeeded") > 0;
    const bool failed = !active && kube::condition_holds(progress, "Failed");
    if ((active || succeeded || failed) && !status_.contains("startTime"))
      status_["startTime"] =
          progress.contains("startTime") ? text_at(progress, "startTime") : format_time(wall_clock());

    if (succeeded || failed || is_cancelled(context_.object())) {
      // The outputs are stored with the phase, so that whoever sees the one finds the other.
      if (!capture_outputs(context_, job)) return Outcome::waiting("Finishing", "reading the agent's outputs");
      TRY_VOID(retire_job(context_, job));
      if (!succeeded && !failed) return fail(causes::task_cancelled, "it was cancelled, and its agent stopped");
      if (!succeeded)
        return fail("TaskFailed",
                    "its Job has failed: " + text_at(kube::find_condition(progress, "Failed"), "message"));
      context_.event("TaskSucceeded", "The agent has finished");
      return finish("Succeeded");
    }
    if (active && text_at(status_, "phase") != "Running") {
      status_["phase"] = "Running";
      context_.event("TaskRunning", "The agent's pod has been created");
    }
    capture_usage_before_deadline(context_, job);
    TRY_VOID(renew_token(context_, task_, job, shared_.settings));
    if (true_at(job, "spec", "suspend")) return Outcome::waiting("JobSuspended", job_.text() + " is suspended");
    TRY_VOID(check_job_gets_pod(context_, job));
    // The watch of the pod's metadata tells of each change to its status too.
    if (active && integer_at(progress, "ready") == 0 && status_.contains("podName")) {
      TRY(const auto obstacle, check_pod_starts(context_, {task_.key.ns, text_at(status_, "podName")}));
      if (obstacle) return *obstacle;
    }
    return Outcome::waiting(text_at(status_, "phase"), job_.text() + (active ? " is running" : " has no pod"));
  }

  Result<Outcome> fail(const std::string& reason, const std::string& message) {
    context_.set_condition({failed_condition, kube::Truth::True, reason, message});
    return finish("Failed");
  }

  /// Its run is recorded first, so that its budgets never lose sight of it.
  Result<Outcome> finish(const char* phase) {
    Json ending = status_;
    ending["phase"] = phase;
    ending["completionTime"] = format_time(wall_clock());
    kube::remove_condition(ending, budget_blocked);
    if (has_run(ending)) TRY_VOID(record_run(context_, task_, ending));
    shared_.metrics.count_ending(context_, task_, ending);
    status_ = std::move(ending);
    leave_branch();
    if (task_.agent.time_to_live) context_.checkpoint();  // it is not deleted before this is stored
    return verdict();
  }

  void leave_branch() {
    runtime::leave_line(context_);
    status_.emplace("started", status_.contains("jobName"));
  }

  /// From a log that could not be read at once, or from results that Kelos has stored.
  Result<> record_late_usage() {
    if (at(context_.object(), "status").contains("usage")) return {};
    Json ending = status_;
    status_.erase("usage");
    ending.emplace("usage", Usage::reported_in(text_map_of(at(status_, "results"))).json());
    if (at(ending, "usage").is_null()) return {};
    TRY_VOID(record_run(context_, task_, ending));
    shared_.metrics.count_usage(context_, task_, ending);
    status_ = std::move(ending);
    return {};
  }

  Result<Outcome> verdict() const {
    if (text_at(status_, "phase") == "Succeeded") return Outcome::ready("Succeeded", "the Task has succeeded");
    const kube::Condition cause = kube::Condition::of(kube::find_condition(status_, failed_condition));
    return terminal_error(cause.reason, cause.message);
  }

  /// What is left to do for a finished Task: late outputs, its Job, and the TTL.
  Result<Outcome> rest(const std::optional<Json>& job) {
    // Kelos leaves these out.
    const Timestamp completed = parse_time(text_at(status_, "completionTime")).value_or(wall_clock());
    if (!status_.contains("completionTime")) status_["completionTime"] = format_time(completed);
    if (text_at(status_, "phase") == "Failed" && !kube::condition_holds(status_, failed_condition))
      context_.set_condition({failed_condition, kube::Truth::True, "TaskFailed", text_at(status_, "message")});

    const bool may_have_log =
        !true_at(status_, "expired") && (!is_cancelled(context_.object()) || outputs_pending(status_));
    if (status_.contains("podName") && may_have_log) capture_outputs(context_, job.value_or(Json()));
    TRY_VOID(record_late_usage());
    leave_branch();
    if (job) TRY_VOID(retire_job(context_, *job));
    if (!task_.agent.time_to_live || outputs_pending(status_)) return verdict();
    const Duration left = time_until(completed) + *task_.agent.time_to_live;
    if (left > 0ms || status_ != at(context_.object(), "status")) {
      context_.requeue_after(std::max(left, 0ms));
    } else {
      TRY_VOID(expire(job));
    }
    return verdict();
  }

  Result<> expire(const std::optional<Json>& job) {
    if (!outlives_its_ttl(context_.object())) {
      TRY_VOID(context_.delete_object(tasks, context_.object(), "its time to live has passed"));
      context_.event("TaskExpired", "Deleted, since ttlSecondsAfterFinished has passed");
    } else if (!true_at(status_, "expired") || (job && !kube::is_deleting(*job))) {
      TRY_VOID(delete_children(context_));
      status_["expired"] = true;
      context_.event("TaskExpired", "Its Job is deleted. The Task stays, or it would be made and run again");
    }
    return {};
  }

  Context& context_;
  Json& status_;
  TaskShared& shared_;
  Problems problems_;
  Task task_;
  kube::Ref job_;
};

}  // namespace

Result<Outcome> reconcile_task(Context& context, TaskShared& shared) {
  Result<Outcome> outcome = TaskReconciler(context, shared).reconcile();
  context.status()["message"] =
      truncate(outcome ? outcome->message : outcome.error().message, kube::max_message_length);
  return outcome;
}

}  // namespace trimtab::spawner
