#include "runs.hpp"

namespace trimtab::spawner {
namespace {

OperatorOptions with_proxy(OperatorOptions options) {
  options.behind_proxy = true;
  return options;
}

}  // namespace

std::string manifest_of(const kube::Resource& resource, const std::string& name, const std::string& spec) {
  return fmt::format("{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, spec: {{{}}}}}", resource.api_version(),
                     resource.kind, name, spec);
}

std::string log_with_outputs(const std::string& lines) {
  return fmt::format("---KELOS_OUTPUTS_START---\n{}\n---KELOS_OUTPUTS_END---\n", lines);
}

Runs::Runs(const std::string& log, OperatorOptions options) : Agents(with_proxy(std::move(options))) { serve_log(log); }

void Runs::serve_log(const std::string& log) {
  trimtab.proxy().inject("GET", "/log?", {.reply = HttpResponse{200, {}, log}});
}

Json Runs::add_claude(const std::string& name, const std::string& more) const {
  return add(tasks, name, "type: claude-code, credentials: {type: none}, prompt: p, " + more);
}

void Runs::add_budget(const std::string& limits, const std::string& selector) const {
  add(task_budgets, "b",
      fmt::format("taskSelector: {{{}}}, {}, period: {{type: Daily, timezone: Etc/GMT{:+}}}", selector, limits,
                  ((wall_clock().time_since_epoch() / 1h) % 24) - 12));
}

void Runs::add_record(const std::string& name, const std::string& usage, Duration age) const {
  add(task_records, name,
      fmt::format("taskRef: {{name: t}}, usage: {{{}}}, completionTime: '{}'", usage, format_time(wall_clock() - age)));
}

std::int64_t Runs::jobs_made() const {
  return std::ranges::count_if(trimtab.writes(),
                               [](const Write& write) { return write.resource == "jobs" && write.status == 201; });
}

Json Runs::add(const kube::Resource& resource, const std::string& name, const std::string& spec) const {
  return apply(manifest_of(resource, name, spec));
}

std::string Runs::prepare(const std::string& task, const Path& root) const {
  const Json pod = pod_of(task);
  const auto rooted = [&](const Json& word) {
    const std::string text = as_received(word);
    return text.starts_with('/') ? root.string() + text : text;
  };
  for (const Json& step : at(pod, "initContainers")) {
    Command command{.environment = {{"PATH", folder.path().string() + ":" + environment_variable("PATH").value_or("")},
                                    {"HOME", folder.path()}}};
    for (const Json& word : at(step, "command")) command.arguments.push_back(rooted(word));
    for (const Json& variable : at(step, "env")) {
      command.environment[text_at(variable, "name")] =
          variable.contains("value") ? rooted(at(variable, "value"))
                                     : "from-secret-" + text_at(variable, "valueFrom", "secretKeyRef", "name");
    }
    for (const Json& mount : at(step, "volumeMounts")) {
      const Path target = rooted(at(mount, "mountPath"));
      std::filesystem::create_directories(target);
      const std::string files = text_at(named(at(pod, "volumes"), text_at(mount, "name")), "configMap", "name");
      if (files.empty()) continue;
      for (const auto& [key, content] : text_map_of(at(get(builtin::config_maps, files), "data")))
        must(write_file(target / key, content));
    }
    const Finished finished = must(run_process(command, {.deadline = patience}));
    if (finished.exit_code != 0) return text_at(step, "name") + ": " + finished.errors;
  }
  return "";
}

}  // namespace trimtab::spawner
