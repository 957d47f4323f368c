#include "families/spawner/api/task_spawner.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace trimtab::spawner {
namespace {

Duration decode_poll_interval(const Field& spec) {
  std::string text = spec["pollInterval"].text();
  for (const auto& [kind, source] : spec["when"].members()) text = source["pollInterval"].text(text);
  return parse_poll_interval(text).value_or(5min);
}

std::vector<TaskSpawner::Credential> decode_spawner_credentials(const Field& spec) {
  std::vector<TaskSpawner::Credential> credentials;
  for (const Field& item : spec["credentials"].items()) {
    const std::string name = item["name"].text();
    if (!kube::is_dns_label(name))
      item["name"].refuse("must be at most 63 lower-case letters, digits and inner hyphens");
    Json value;
    value["type"] = item["type"].required().one_of({"api-key", "oauth"});
    value["secretRef"]["name"] = decode_reference(item["secretRef"].required());
    credentials.push_back({name, std::move(value)});
  }
  for (const Field& own : {spec["taskTemplate"]["credentials"], spec["taskTemplate"]["worker"]["credentials"]}) {
    if (!credentials.empty() && own.present()) own.refuse("must not be set beside spec.credentials");
  }
  return credentials;
}

/// A copy that Kelos gave out as v1alpha1, such as a backup, has the template in an annotation. Without it the Tasks
/// would get other names, and every item would be spawned again.
std::optional<Template> decode_name_template(const Field& object) {
  for (const Field& field : {object["spec"]["taskTemplate"]["nameTemplate"],
                             object["metadata"]["annotations"]["kelos.dev/v1alpha2-name-template"]}) {
    if (!field.text().empty()) return decode_template(field);
  }
  return std::nullopt;
}

bool decode_switch(const Field& object, const char* annotation) {
  const Field value = object["metadata"]["annotations"][annotation];
  if (value.present() && value.text() != "true" && value.text() != "false") value.warn("is on only as \"true\"");
  return value.text() == "true";
}

}  // namespace

bool TaskSpawner::is_served_by_receiver() const {
  return std::holds_alternative<WebhookSource>(source) || std::holds_alternative<LinearSource>(source) ||
         std::holds_alternative<GenericSource>(source);
}

Strings TaskSpawner::context_secrets() const {
  std::set<std::string> names;
  for (const ContextSource& context : context_sources) {
    if (!context.app_secret.empty()) names.insert(context.app_secret);
    for (const ContextSource::SecretHeader& header : context.secret_headers) names.insert(header.secret);
  }
  return {names.begin(), names.end()};
}

Result<Duration> parse_poll_interval(std::string_view text) {
  auto interval = parse_duration(parse_integer(text) ? fmt::format("{}s", text) : std::string(text));
  if (interval && *interval < 1s) return invalid("must be at least 1s");
  return interval;
}

TaskSpawner decode_task_spawner(const Field& object) {
  const Field spec = object["spec"].required();
  const Field pattern = spec["taskTemplate"].required();
  TaskSpawner spawner{
      .key = kube::key_of(object.json()),
      .uid = kube::uid_of(object.json()),
      .source = decode_source(spec["when"].required(), decode_switch(object, allow_strangers_annotation)),
      .poll_interval = decode_poll_interval(spec),
      .max_concurrency = spec["maxConcurrency"].integer(0).value_or(0),
      .max_total_tasks = spec["maxTotalTasks"].integer(0).value_or(0),
      .suspended = spec["suspend"].boolean(),
      .allows_forks = decode_switch(object, allow_forks_annotation),
      .credentials = decode_spawner_credentials(spec),
      .agent = decode_agent(pattern, spec["credentials"].items().empty()),
      .name = decode_name_template(object),
      .prompt = decode_template(pattern["promptTemplate"], "{{.Title}}"),
      .branch = decode_template(pattern["branch"]),
      .context_sources = decode_context_sources(pattern["contextSources"])};
  for (const auto& [kind, source] : spec["when"].members()) {
    const bool needs_workspace = kind.starts_with("github") || kind == "linearWebhook";
    if (needs_workspace && spawner.agent.workspace.empty()) pattern["workspaceRef"].required();
  }
  constexpr std::array not_copied{"promptTemplate", "branch", "metadata", "nameTemplate", "contextSources"};
  for (const auto& [name, member] : pattern.members()) {
    if (!std::ranges::contains(not_copied, name)) spawner.copied[name] = member.json();
  }
  for (const auto& [name, value] : pattern["metadata"]["labels"].members())
    spawner.labels[name] = decode_template(value);
  for (const auto& [name, value] : pattern["metadata"]["annotations"].members())
    spawner.annotations[name] = decode_template(value);
  return spawner;
}

}  // namespace trimtab::spawner
