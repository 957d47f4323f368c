#include "families/spawner/controller/task/outputs.hpp"

#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/redaction.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

using kube::Truth;

/// They go into the status twice, and an object holds about 1.5 MB.
constexpr std::size_t max_outputs = 256 * kibibyte;
constexpr std::size_t max_log = 32 * mebibyte;

/// The pods of one Job.
struct AgentLogs {
  kube::Client client;
  std::string ns;
  Json pod_spec;

  Result<std::string> log_of(const std::string& pod, TextMap parameters) const {
    // Earlier releases named the container after the agent's type.
    const Json& containers = at(pod_spec, "containers");
    parameters["container"] = containers.empty() ? agent_container : text_at(containers.front(), "name");
    return client
        .send({.target = kube::path_of({kube::builtin::pods, {ns, pod}, "log"}) + query_string(parameters),
               .headers = {{"Accept", "*/*"}},
               .deadline = 20s,
               .max_body = max_log})
        .during("reading the log of pod " + pod);
  }

  Result<AgentReport> report_of(const std::string& pod) const {
    const auto end = log_of(pod, {{"tailLines", "50"}});
    // A step before the agent has failed, or its image is missing.
    if (!end && end.error().http_status == 400 && end.error().message.contains("is waiting to start"))
      return AgentReport{.usage = {0, 0, 0}};
    if (!end) return end.error();
    AgentReport report{parse_outputs(*end)};
    report.usage = Usage::reported_in(report.outputs.results);
    if (report.usage.empty())
      report.usage = usage_in_events(log_of(pod, {{"limitBytes", std::to_string(max_log)}}).value_or(*end));
    return report;
  }

  Result<AgentReport> read(const std::string& newest, const Strings& all) const {
    if (newest.empty()) return AgentReport();
    TRY(AgentReport report, report_of(newest));
    std::vector<Usage> usages{report.usage};
    for (const std::string& pod : all) {
      if (pod != newest) usages.push_back(report_of(pod).value_or(AgentReport()).usage);
    }
    report.usage = usage_of_pods(usages);
    if (report.outputs.lines.empty()) return report;
    if (join(report.outputs.lines, "").size() > max_outputs) {
      report.outputs = {};
      report.has_too_many_outputs = true;
      return report;
    }
    TRY(const Strings values,
        secret_values_of(client, ns, pod_spec).during("reading what must stay out of the status"));
    report.outputs = Outputs::of(redacted(std::move(report.outputs.lines), values));
    return report;
  }
};

}  // namespace

std::optional<Result<AgentReport>> read_report(runtime::Context& context, const Json& job, const std::string& round) {
  const auto pods = pods_of_job(context, job);
  if (!pods) return Result<AgentReport>(pods.error());
  return context.run_async<AgentReport>(
      "log " + round,
      [logs = AgentLogs{context.api_reader(), context.self().key.ns, at(job, "spec", "template", "spec")},
       newest = text_at(context.status(), "podName"), all = *pods](const std::stop_token& stop) {
        return AgentLogs{logs.client.until(stop), logs.ns, logs.pod_spec}.read(newest, all);
      });
}

bool outputs_pending(const Json& status) {
  return text_at(kube::find_condition(status, outputs_captured), "status") == "Unknown";
}

bool capture_outputs(runtime::Context& context, const Json& job) {
  constexpr Duration interval = 5s;
  Json& status = context.status();
  if (!at(status, "outputs").empty()) return true;
  const auto completed = parse_time(text_at(status, "completionTime"));
  const Duration age = completed ? -time_until(*completed) : 0s;
  if (age >= 30s) {
    const kube::Condition last = kube::Condition::of(kube::find_condition(status, outputs_captured));
    if (outputs_pending(status)) context.set_condition({outputs_captured, Truth::False, last.reason, last.message});
    return true;
  }
  context.requeue_after(interval - (age % interval));

  const auto read = read_report(context, job, std::to_string(age / interval));
  if (!read) return false;
  if (!*read) {
    context.set_condition({outputs_captured, Truth::Unknown, "LogUnreadable", read->error().message});
    return true;
  }
  const auto& [outputs, usage, has_too_many_outputs] = **read;
  if (!usage.empty()) status["usage"] = usage.json();
  if (has_too_many_outputs) {
    context.set_condition({outputs_captured, Truth::False, "OutputsTooLarge",
                           fmt::format("the outputs are larger than {} bytes", max_outputs)});
  } else if (outputs.lines.empty()) {
    context.set_condition({outputs_captured, Truth::False, "NoOutputs", "the agent's log ends with no outputs"});
  } else {
    status["outputs"] = outputs.lines;
    status["results"] = outputs.results;
    context.set_condition({outputs_captured, Truth::True, outputs_captured});
    context.event(outputs_captured, fmt::format("Captured {} outputs", outputs.lines.size()));
  }
  return true;
}

void capture_usage_before_deadline(runtime::Context& context, const Json& job) {
  const auto started = parse_time(text_at(job, "status", "startTime"));
  const std::int64_t seconds = integer_at(job, "spec", "activeDeadlineSeconds");
  if (!started || !std::in_range<std::int32_t>(seconds) || seconds == 0) return;
  const Duration limit = std::chrono::seconds(seconds);
  if (const Duration left = time_until(*started) + limit - std::min<Duration>(limit / 2, 15s); left > 0ms) {
    context.requeue_after(left);
    return;
  }
  const auto read = read_report(context, job, "before the deadline of " + text_at(context.status(), "podName"));
  if (read && *read && !(*read)->usage.empty()) context.status()["usage"] = (*read)->usage.json();
}

}  // namespace trimtab::spawner
