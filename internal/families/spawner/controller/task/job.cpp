#include "families/spawner/controller/task/job.hpp"

#include <algorithm>

#include "families/spawner/controller/pod.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/steps.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

constexpr const char* setup_variable = "KELOS_SETUP_COMMAND";
constexpr Duration default_deadline = 6h;

std::string credential_variable(const Agent& agent) {
  const bool oauth = agent.credential_type == "oauth";
  if (agent.type == "claude-code") return oauth ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY";
  if (agent.type == "codex") return oauth ? "CODEX_AUTH_JSON" : "CODEX_API_KEY";
  return TextMap{{"gemini", "GEMINI_API_KEY"}, {"opencode", "OPENCODE_API_KEY"}, {"cursor", "CURSOR_API_KEY"}}.at(
      agent.type);
}

Json new_agent(const Launch& launch, const Settings& settings) {
  const Agent& agent = launch.task.agent;
  const std::string image = agent.image.empty() ? settings.agent_images.at(agent.type) : agent.image;
  Json container = TextMap{{"name", agent_container}, {"image", image}};
  if (!settings.agent_pull_policy.empty()) container["imagePullPolicy"] = settings.agent_pull_policy;
  // Only these are known to have tini, which reaps what the agent leaves behind.
  if (agent.image.empty() && image.starts_with(kelos_images))
    container["command"] = Strings{"/usr/bin/tini", "-g", "--"};
  container["command"].push_back("/kelos_entrypoint.sh");
  container["args"] = pod::arguments({launch.task.prompt});
  pod::add_variable(container, "KELOS_MODEL", agent.model);
  pod::add_variable(container, "KELOS_EFFORT", agent.effort);
  pod::add_variable(container, "KELOS_BRANCH", launch.local_branch());
  pod::add_variable(container, "KELOS_AGENT_TYPE", agent.type);
  pod::add_variable(container, "KELOS_TASKSPAWNER", launch.task.spawner);
  if (!agent.credential_secret.empty())
    pod::add_secret_variable(container, credential_variable(agent), agent.credential_secret,
                             credential_variable(agent));
  return container;
}

std::string upstream_repository(const Agent& agent, const Workspace& workspace) {
  const auto remote = std::ranges::find(workspace.remotes, "upstream", &Workspace::Remote::name);
  if (!agent.upstream_repo.empty() || remote == workspace.remotes.end()) return without_login(agent.upstream_repo);
  return parse_repository(remote->url).transform(&Repository::full_name).value_or("");
}

void add_workspace(Json& container, const Launch& launch, const Workspace& workspace) {
  container["workingDir"] = checkout_folder;
  pod::mount(container, "workspace", "/workspace", pod::Access::ReadWrite);
  add_github_host(container, workspace);
  pod::add_variable(container, "KELOS_BASE_BRANCH", workspace.ref);
  pod::add_variable(container, "KELOS_UPSTREAM_REPO", upstream_repository(launch.task.agent, workspace));
  add_github_token(container, launch, workspace);
  add_git_logins(container, launch, launch.workspace_logins);
  pod::add_variable(container, setup_variable, workspace.setup_command);
}

void add_agent_config(Json& container, const Launch& launch) {
  const AgentConfig& config = launch.config;
  pod::add_variable(container, "KELOS_AGENTS_MD", config.agents_md);
  if (!config.plugin_files.empty() || !config.skills.empty()) {
    pod::mount(container, plugin_volume, plugin_folder, pod::Access::ReadWrite);
    pod::add_variable(container, "KELOS_PLUGIN_DIR", plugin_folder);
  }
  if (!config.mcp_servers.empty() && launch.mcp_servers.empty())
    pod::add_secret_variable(container, mcp_variable, TaskChildren::of(launch.task.key).mcp.key.name, mcp_variable);
  pod::add_variable(container, mcp_variable, launch.mcp_servers);
}

void confine(Json& spec, Json& container, const Launch& launch) {
  if (launch.workspace) spec["securityContext"]["fsGroup"] = launch.group();
  if (!launch.confinement.restricted) return;
  Json& security = spec["securityContext"];
  security["runAsNonRoot"] = true;
  security["runAsUser"] = launch.user();  // the kubelet cannot tell that a user's name in an image is not root
  security["seccompProfile"]["type"] = "RuntimeDefault";
  pod::drop_privileges(container);
}

/// Under a UID of the namespace's range, the image's own home folder cannot be written.
void add_home(Json& spec, Json& container) {
  if (pod::has_variable(container, "HOME")) return;
  pod::add_volume(spec, "kelos-home", "emptyDir");
  pod::mount(container, "kelos-home", "/kelos/home", pod::Access::ReadWrite);
  pod::add_variable(container, "HOME", "/kelos/home");
}

void override_agent(Json& container, const Json& overrides) {
  if (overrides.contains("resources")) container["resources"] = at(overrides, "resources");
  for (const Json& variable : at(overrides, "env")) {
    const std::string name = text_at(variable, "name");
    if (name != setup_variable && name != "KELOS_SESSION_SETUP_ONLY" && !pod::has_variable(container, name))
      container["env"].push_back(variable);
  }
  for (const Json& mount : at(overrides, "volumeMounts")) container["volumeMounts"].push_back(mount);
  if (const Json& security = at(overrides, "containerSecurityContext"); !security.empty())
    container["securityContext"].update(security);
}

void override_pod(Json& spec, const Json& overrides) {
  for (const char* name : {"nodeSelector", "serviceAccountName", "tolerations", "affinity", "imagePullSecrets"}) {
    if (overrides.contains(name)) spec[name] = at(overrides, name);
  }
  for (const Json& volume : at(overrides, "volumes")) spec["volumes"].push_back(volume);
  for (const Json& extra : at(overrides, "extraInitContainers")) spec["initContainers"].push_back(extra);
  for (const Json& extra : at(overrides, "extraContainers")) spec["containers"].push_back(extra);
  if (const Json& security = at(overrides, "podSecurityContext"); !security.empty())
    spec["securityContext"].update(security);
}

Json task_pod(const Launch& launch, const Settings& settings) {
  const Json& overrides = launch.task.agent.pod_overrides;
  Json spec = TextMap{{"restartPolicy", "Never"}};
  add_steps(spec, launch, settings);
  Json container = new_agent(launch, settings);
  if (launch.workspace) add_workspace(container, launch, *launch.workspace);
  add_agent_config(container, launch);
  confine(spec, container, launch);
  override_agent(container, overrides);
  if (launch.confinement.user == launch.user()) add_home(spec, container);
  add_egress(container, settings);
  spec["containers"].push_back(std::move(container));
  override_pod(spec, overrides);
  return spec;
}

Json failure_policy(const Agent& agent) {
  if (!agent.pod_failure_policy.is_null()) return agent.pod_failure_policy;
  // An agent that fails is not run again; a pod that is evicted is, once.
  return parse_json(R"({"rules": [
    {"action": "Count", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]},
    {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0]}}]})")
      .value();
}

}  // namespace

Json build_job(const Launch& launch, const Settings& settings) {
  const Agent& agent = launch.task.agent;
  Json labels = text_map_of(at(agent.pod_overrides, "labels"));
  labels.update(component_labels("task", task_label, launch.task.key.name));
  Json job = kube::new_object(kube::builtin::jobs, TaskChildren::of(launch.task.key).job.key);
  job["metadata"]["labels"] = labels;
  Json& spec = job["spec"];
  spec["backoffLimit"] = 1;
  spec["podFailurePolicy"] = failure_policy(agent);
  const Json& deadline = at(agent.pod_overrides, "activeDeadlineSeconds");
  spec["activeDeadlineSeconds"] = deadline.is_null() ? Json(default_deadline / 1s) : deadline;
  labels["velero.io/exclude-from-backup"] = "true";  // a restored Job makes its own pod
  spec["template"]["metadata"]["labels"] = labels;
  spec["template"]["spec"] = task_pod(launch, settings);
  return job;
}

bool is_malformed_job(const Error& refusal) {
  // To an apply with an unknown or mistyped field the API server answers 500, with no cause but these words.
  return refusal.is(trimtab::reasons::invalid) || refusal.message.contains("failed to create typed patch object");
}

Json build_file_set(const kube::Key& key, const std::vector<File>& files) {
  Json set = kube::new_object(kube::builtin::config_maps, key);
  for (std::size_t n = 0; n < files.size(); ++n) set["data"][std::to_string(n)] = files[n].content;
  return set;
}

}  // namespace trimtab::spawner
