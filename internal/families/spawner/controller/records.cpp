#include "families/spawner/controller/records.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Index;
using runtime::Outcome;

constexpr std::chrono::seconds record_life = std::chrono::days(30);

Timestamp completion_of(const Json& record) {
  const auto created = parse_time(text_at(record, "metadata", "creationTimestamp"));
  return parse_time(text_at(record, "spec", "completionTime")).value_or(created.value_or(Timestamp()));
}

std::string date_key(const std::string& ns, Timestamp moment) {
  return fmt::format("{}/{}", ns, floor<std::chrono::days>(moment).time_since_epoch().count());
}

constexpr Index records_by_date{[](const Json& record) {
  const RecordedRun run{.task_uid = text_at(record, "spec", "taskRef", "uid"),
                        .labels = kube::FlatLabels(record),
                        .agent_type = text_at(record, "spec", "type"),
                        .usage = Usage::of(at(record, "spec", "usage")),
                        .completed = completion_of(record)};
  return std::optional(
      Index::Entry{.value = date_key(kube::key_of(record).ns, run.completed), .excerpt = runtime::Excerpt::of(run)});
}};

/// By UID, so that a Task is recorded once, and one that is made again is recorded again.
kube::Key record_key_of(const Json& task) { return {kube::key_of(task).ns, kube::uid_of(task)}; }

Json build_record(const Json& object, const Task& task, const Json& ending) {
  Json record = kube::new_object(task_records, record_key_of(object));
  for (const auto& [name, value] : text_map_of(at(object, "metadata", "labels"))) {
    if (!name.starts_with("trimtab.dev/")) record["metadata"]["labels"][name] = value;
  }
  Json& spec = record["spec"] = runtime::status_fields(ending, {"phase", "startTime", "completionTime", "usage"});
  spec["taskRef"] = TextMap{{"name", task.key.name}, {"uid", kube::uid_of(object)}};
  spec["type"] = task.agent.type;
  if (!task.agent.model.empty()) spec["model"] = task.agent.model;
  spec["ttlSecondsAfterCompletion"] = record_life.count();
  return record;
}

}  // namespace

Result<> record_run(Context& context, const Task& task, const Json& ending) {
  const Json record = build_record(context.object(), task, ending);
  if (completion_of(record) + record_life <= wall_clock()) return {};
  TRY(const auto stored, context.get({task_records}, kube::key_of(record)));
  if (!stored) return context.create_if_absent(task_records, record, "its Task has ended");
  if (at(*stored, "spec").contains("usage") || !ending.contains("usage")) return {};
  Json change;
  change["spec"]["usage"] = at(ending, "usage");
  TRY_VOID(
      context.patch({task_records, kube::key_of(record)}, *stored, std::move(change), "its usage has become known"));
  return {};
}

Result<bool> is_recorded(Context& context) {
  TRY(const auto record, context.get({task_records}, record_key_of(context.object())));
  return record.has_value();
}

Result<> for_each_record(Context& context, Timestamp from, Timestamp until,
                         const std::function<void(const RecordedRun&)>& visit) {
  for (Timestamp date = floor<std::chrono::days>(from); date < until; date += std::chrono::days(1)) {
    TRY(const auto found, context.lookup({task_records}, records_by_date, date_key(context.self().key.ns, date)));
    for (const runtime::Indexed& entry : found) {
      if (const auto& run = entry.excerpt.as<RecordedRun>(); run.completed >= from && run.completed < until) visit(run);
    }
  }
  return {};
}

Result<Outcome> reconcile_record(Context& context) {
  const Json& record = context.object();
  const Json& seconds = at(record, "spec", "ttlSecondsAfterCompletion");
  const auto life = seconds.is_null() ? record_life : std::chrono::seconds(integer_at(seconds));
  if (const Duration left = time_until(completion_of(record)) + life; left > 0ms)
    context.requeue_after(left);
  else
    TRY_VOID(context.delete_object(task_records, record, "its time to live has passed"));
  return Outcome::ready("Recorded");
}

}  // namespace trimtab::spawner
