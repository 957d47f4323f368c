#include "families/spawner/controller/task/metrics.hpp"

#include <algorithm>

#include "families/spawner/api/usage.hpp"

namespace trimtab::spawner {
namespace {

TextMap broad_labels(const TextMap& labels) {
  return {{"namespace", labels.at("namespace")}, {"type", labels.at("type")}};
}

TextMap outcome_labels(const TextMap& labels, const std::string& phase) {
  TextMap outcome = broad_labels(labels);
  outcome["phase"] = phase;
  return outcome;
}

runtime::Counter completed_tasks(runtime::Metrics& metrics, const TextMap& outcome) {
  return metrics.counter("kelos_task_completed_total", "Tasks that have ended.", outcome);
}

runtime::Histogram task_durations(runtime::Metrics& metrics, const TextMap& outcome) {
  return metrics.histogram("kelos_task_duration_seconds", "From the start of a Task's Job to its end.", outcome,
                           {30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 21600});
}

void add_usage(runtime::Metrics& metrics, const TextMap& labels, const Usage& usage) {
  const auto add = [&](const char* name, const char* help, std::optional<std::int64_t> amount, double unit = 1) {
    metrics.counter(name, help, labels).add(static_cast<double>(amount.value_or(0)) / unit);
  };
  add("kelos_task_cost_usd_total", "Dollars that agents have reported.", usage.nanodollars, 1e9);
  add("kelos_task_input_tokens_total", "Input tokens that agents have reported.", usage.input_tokens);
  add("kelos_task_output_tokens_total", "Output tokens that agents have reported.", usage.output_tokens);
}

}  // namespace

void TaskMetrics::count_created(runtime::Context& context, const Task& task) {
  runtime::Metrics& metrics = context.metrics();
  const TextMap labels = labels_of(task);
  metrics.counter("kelos_task_created_total", "Tasks that have been given a Job.", broad_labels(labels)).add();
  // Prometheus sees no increase in a series' first sample, so those of its end start at zero now.
  add_usage(metrics, labels, {});
  for (const char* phase : {"Succeeded", "Failed"}) {
    completed_tasks(metrics, outcome_labels(labels, phase));
    task_durations(metrics, outcome_labels(labels, phase));
  }
}

void TaskMetrics::count_ending(runtime::Context& context, const Task& task, const Json& ending) {
  count_usage(context, task, ending);
  if (!is_first("end " + kube::uid_of(context.object()))) return;
  const TextMap outcome = outcome_labels(labels_of(task), text_at(ending, "phase"));
  completed_tasks(context.metrics(), outcome).add();
  const auto started = parse_time(text_at(ending, "startTime"));
  const auto completed = parse_time(text_at(ending, "completionTime"));
  if (started && completed)
    task_durations(context.metrics(), outcome).observe(std::chrono::duration<double>(*completed - *started).count());
}

void TaskMetrics::count_usage(runtime::Context& context, const Task& task, const Json& ending) {
  if (ending.contains("usage") && is_first("usage " + kube::uid_of(context.object())))
    add_usage(context.metrics(), labels_of(task), Usage::of(at(ending, "usage")));
}

void TaskMetrics::skip_ending(const runtime::Context& context) { is_first("end " + kube::uid_of(context.object())); }

TextMap TaskMetrics::labels_of(const Task& task) {
  TextMap labels{{"namespace", task.key.ns},
                 {"type", task.agent.type},
                 {"spawner", task.spawner},
                 {"model", truncate(task.agent.model, 100)}};
  const std::scoped_lock lock(mutex_);
  if (label_sets_.size() < max_label_sets) label_sets_.insert(labels);
  if (label_sets_.contains(labels)) return labels;
  return {{"namespace", "other"}, {"type", task.agent.type}, {"spawner", "other"}, {"model", "other"}};
}

bool TaskMetrics::is_first(std::string what) {
  constexpr std::size_t remembered = 1024;
  const std::scoped_lock lock(mutex_);
  if (std::ranges::contains(counted_, what)) return false;
  if (counted_.size() == remembered) counted_.pop_front();
  counted_.push_back(std::move(what));
  return true;
}

}  // namespace trimtab::spawner
