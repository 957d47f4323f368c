#include "families/spawner/cli/run.hpp"

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/spawner/programs/api_server.hpp"
#include "families/spawner/programs/new_task.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/rehearsal.hpp"

namespace trimtab::spawner {
namespace {

Result<std::string> read_text_file(const std::string& path) {
  TRY(std::string text, read_file(path == "-" ? "/dev/stdin" : path));
  if (constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF"; text.starts_with(byte_order_mark))
    text.erase(0, byte_order_mark.size());
  if (text.contains('\0')) return invalid(path + " is not UTF-8 text");
  std::erase(text, '\r');
  return text;
}

std::string name_for_run(const TaskFlags& flags, const std::string& stem) {
  constexpr std::size_t longest_stem = 50;
  return flags.name.empty() ? kube::shortened(stem, longest_stem) + "-" + random_hex(3) : flags.name;
}

/// Of two variables of one name the agent would get the first, so this takes the place of its namesake.
Result<> set_agent_variable(Json& variables, const std::string& assignment) {
  const auto equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) return invalid("--env takes NAME=VALUE");
  const std::string name = assignment.substr(0, equals);
  const Json variable = TextMap{{"name", name}, {"value", assignment.substr(equals + 1)}};
  for (Json& existing : variables) {
    if (text_at(existing, "name") != name) continue;
    existing = variable;
    return {};
  }
  variables.push_back(variable);
  return {};
}

Result<> lay_worker_flags_over(Json& worker, const TaskFlags& flags) {
  const TextMap texts{{"type", flags.type}, {"model", flags.model}, {"effort", flags.effort}, {"image", flags.image}};
  for (const auto& [member, text] : texts) {
    if (!text.empty()) worker[member] = text;
  }
  if (!flags.credential_type.empty()) worker["credentials"]["type"] = flags.credential_type;
  if (!flags.secret.empty()) {
    worker["credentials"].emplace("type", "api-key");
    worker["credentials"]["secretRef"]["name"] = flags.secret;
  }
  if (!flags.workspace.empty()) worker["workspaceRef"]["name"] = flags.workspace;
  if (!flags.agent_configs.empty()) worker.erase("agentConfigRef");
  if (!flags.agent_configs.empty()) worker["agentConfigRefs"] = Json::array();
  for (const std::string& name : flags.agent_configs) worker["agentConfigRefs"].push_back(TextMap{{"name", name}});
  if (flags.timeout > 0s)
    worker["podOverrides"]["activeDeadlineSeconds"] = std::chrono::ceil<std::chrono::seconds>(flags.timeout).count();
  for (const std::string& variable : flags.variables)
    TRY_VOID(set_agent_variable(worker["podOverrides"]["env"], variable));
  return {};
}

Result<Json> with_flags(Json task, const TaskFlags& flags) {
  if (!flags.prompt.empty() && !flags.prompt_file.empty()) return invalid("give --prompt or --prompt-file, not both");
  Json& spec = task["spec"];
  if (!flags.prompt.empty()) spec["prompt"] = flags.prompt;
  if (!flags.prompt_file.empty()) {
    TRY(spec["prompt"], read_text_file(flags.prompt_file));
  }
  if (trim(text_at(spec, "prompt")).empty())
    return invalid("the prompt is empty; give --prompt or --prompt-file, or with --from the template's --values");
  if (!flags.branch.empty()) spec["branch"] = flags.branch;
  if (!flags.depends_on.empty()) spec["dependsOn"] = flags.depends_on;
  // Overrides in `worker` win whole, so those beside it move there before any are added.
  if (spec.contains("worker") && spec.contains("podOverrides")) {
    spec["worker"].emplace("podOverrides", spec["podOverrides"]);
    spec.erase("podOverrides");
  }
  TRY_VOID(lay_worker_flags_over(spec.contains("worker") ? spec["worker"] : spec, flags));
  TRY_VOID(decode(task, "Invalid", decode_task));
  return task;
}

Result<std::string> spawner_named_by(const std::string& reference) {
  const Strings parts = split(reference, '/');
  const std::string kind = lowercase(parts.front().substr(0, parts.front().find('.')));
  if (parts.size() != 2 || (kind != "taskspawner" && kind != "taskspawners"))
    return invalid("--from takes taskspawner/NAME");
  return parts.back();
}

Result<Json> variables_for_run(const TaskSpawner& spawner, const std::string& values_file) {
  Json variables = blank_variables(spawner);
  if (const auto* cron = std::get_if<CronSource>(&spawner.source))
    variables.update(tick_item(*cron, wall_clock()).variables());
  if (values_file.empty()) return variables;
  TRY(const std::string text, read_text_file(values_file));
  TRY(const Json values, parse_yaml(text).during(values_file));
  if (!values.is_object()) return invalid(values_file + " must map the template's variables to their values");
  for (const auto& given : values.items()) {
    if (!variables.contains(given.key()) && given.key() != "Context") {
      Strings known;
      for (const auto& variable : variables.items()) known.push_back(variable.key());
      return invalid(
          fmt::format("{}: there is no variable {}; there are {}", values_file, given.key(), join(known, ", ")));
    }
    const bool is_unquoted_text = at(variables, given.key()).is_string() && given.value().is_number();
    variables[given.key()] = is_unquoted_text ? Json(to_text(given.value())) : given.value();
  }
  return variables;
}

}  // namespace

Result<Json> task_from_flags(const TaskFlags& flags, const std::string& ns) {
  if (!flags.values_file.empty()) return invalid("--values needs --from");
  if (flags.secret.empty() && flags.credential_type != "none")
    return invalid("--secret must name the Secret with the agent's credentials, unless --credential-type is none");
  Json task = kube::new_object(tasks, {ns, name_for_run(flags, "task")});
  task["spec"]["type"] = agent_types.front();
  return with_flags(std::move(task), flags);
}

Result<Json> task_from_spawner(const kube::Client& client, const TaskFlags& flags, const std::string& ns) {
  TRY(const std::string name, spawner_named_by(flags.from));
  TRY_VOID(check_context_hosts(flags.context_hosts));
  TRY(const auto object, client.get_served({task_spawners, {ns, name}}));
  if (!object) return Error{"NotFound", fmt::format("there is no TaskSpawner {} in {}", name, ns)};
  TRY(const TaskSpawner spawner, decode(*object, "InvalidSpec", decode_task_spawner).during("TaskSpawner " + name));
  Work work;
  TRY(work.variables, variables_for_run(spawner, flags.values_file));
  if (!work.variables.contains("Context"))
    TRY_VOID(add_context(spawner, work, {flags.context_hosts, secrets_in_namespace(client, ns)}));
  TRY(Json task, render_task(spawner, name_for_run(flags, name + "-manual"), work.variables));
  if (task["metadata"].contains("labels")) task["metadata"]["labels"].erase(spawner_label);
  task["metadata"]["annotations"].update(TextMap{{"kelos.dev/created-from-taskspawner", name},
                                                 {"kelos.dev/trigger-type", "manual"},
                                                 {"kelos.dev/trigger-time", format_time(wall_clock())}});
  return with_flags(std::move(task), flags);
}

}  // namespace trimtab::spawner
