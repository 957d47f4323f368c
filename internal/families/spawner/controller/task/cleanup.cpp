#include "families/spawner/controller/task/cleanup.hpp"

#include "families/spawner/controller/records.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/outputs.hpp"

namespace trimtab::spawner {
namespace {

/// False while the log is being read.
Result<bool> record_last_run(runtime::Context& context, TaskMetrics& metrics) {
  // A copy: in the status, the ending would be reported as if the Task had not been deleted.
  Json ending = context.status();
  if (is_finished(context.object()) || !has_run(ending)) return true;
  TRY(const bool recorded_already, is_recorded(context));
  if (recorded_already) return true;
  TRY(const auto live, context.get_live(TaskChildren::of(context.self().key).job));
  const Json job = live.value_or(Json());
  const auto report = read_report(context, job, "of a deleted Task");
  if (!report) return false;
  if (*report && !(*report)->usage.empty()) ending["usage"] = (*report)->usage.json();
  ending["phase"] = integer_at(job, "status", "succeeded") > 0 ? "Succeeded" : "Failed";
  ending["completionTime"] = format_time(wall_clock());

  Problems overlooked;
  const Task task = decode_task(Field(context.object(), overlooked));
  const Result<> recorded = record_run(context, task, ending);
  // A namespace that is being deleted takes no record, and must not wait for one.
  if (!recorded && !recorded.error().terminal && !kube::is_blocked(recorded.error())) return recorded.error();
  metrics.count_ending(context, task, ending);
  return true;
}

}  // namespace

Result<runtime::Outcome> clean_up_task(runtime::Context& context, TaskShared& shared) {
  TRY(const bool is_accounted_for, record_last_run(context, shared.metrics));
  if (!is_accounted_for) return runtime::Outcome::waiting("Deleting", "reading the agent's outputs");
  TRY_VOID(delete_children(context));
  return runtime::Outcome::cleaned_up();
}

}  // namespace trimtab::spawner
