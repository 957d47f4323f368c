#include "families/spawner/controller/task/steps.hpp"

#include <algorithm>

#include "families/spawner/controller/pod.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/scripts.hpp"

namespace trimtab::spawner {
namespace {

constexpr const char* ca_volume = "kelos-ca";
constexpr const char* ca_folder = "/kelos/ca";
constexpr const char* ca_bundle = "/kelos/ca/bundle.crt";

/// The first is small but has no git, which only root can add.
constexpr const char* root_skills_image = "node:22.14.0-alpine";
constexpr const char* rootless_skills_image = "node:22.14.0";

bool is_commit(const std::string& ref) {
  return ref.size() == 40 && std::ranges::all_of(ref, [](unsigned char c) { return std::isxdigit(c) != 0; });
}

std::string token_secret(const Launch& launch, const Workspace& workspace) {
  return launch.minted_token ? TaskChildren::of(launch.task.key).token.key.name : workspace.secret;
}

/// Where the Task's pull request is: in `upstreamRepo`, on the Workspace's host, if it names one.
std::string pull_request_remote(const Task& task, const Workspace& workspace) {
  const auto upstream = parse_repository(task.agent.upstream_repo);
  const std::string own = workspace.repository.full_name();
  if (!upstream || workspace.repository.owner.empty() || upstream->full_name() == own) return "origin";
  return std::string(workspace.url).replace(workspace.url.rfind(own), own.size(), upstream->full_name());
}

class Steps {
 public:
  Steps(Json& pod_spec, const Launch& launch, const Settings& settings)
      : spec_(pod_spec), launch_(launch), settings_(settings), children_(TaskChildren::of(launch.task.key)) {}

  void add_all() {
    if (!settings_.extra_ca.empty()) add_ca_bundle();
    if (launch_.workspace) add_checkout(*launch_.workspace);
    const AgentConfig& config = launch_.config;
    if (!config.plugin_files.empty() || !config.skills.empty()) pod::add_volume(spec_, plugin_volume, "emptyDir");
    add_copy("plugin-setup", children_.plugins, config.plugin_files, plugins, plugin_folder);
    if (!config.skills.empty()) add_skills(config.skills);
  }

 private:
  struct Mount {
    const char* volume;
    const char* folder;
  };
  static constexpr Mount clone{"workspace", "/workspace"};
  static constexpr Mount plugins{plugin_volume, plugin_folder};

  /// An init container that runs `script` as the agent's user, and writes to `target`.
  Json& add(const char* name, const std::string& script, Strings arguments, const Mount& target) {
    arguments.insert(arguments.begin(), {"sh", "-c", script, name});
    Json& step = spec_["initContainers"].emplace_back(
        TextMap{{"name", name}, {"image", settings_.git_image}, {"terminationMessagePolicy", "FallbackToLogsOnError"}});
    step["command"] = pod::arguments(std::move(arguments));
    step["securityContext"]["runAsUser"] = launch_.user();
    pod::drop_privileges(step);
    pod::mount(step, target.volume, target.folder, pod::Access::ReadWrite);
    return step;
  }

  void add_ca_bundle() {
    pod::add_volume(spec_, ca_volume, "emptyDir");
    pod::add_variable(add("kelos-ca", scripts::ca_bundle, {ca_bundle}, {ca_volume, ca_folder}), extra_ca_variable,
                      settings_.extra_ca);
  }

  void add_copy(const char* name, const kube::Ref& file_set, const std::vector<File>& files, const Mount& target,
                const char* folder) {
    if (files.empty()) return;
    Strings arguments{"/kelos/files", folder};
    for (const File& file : files) arguments.push_back(file.path);
    const std::string volume = fmt::format("kelos-{}", name);
    pod::mount(add(name, scripts::files, std::move(arguments), target), volume, "/kelos/files", pod::Access::ReadOnly);
    pod::add_volume(spec_, volume, "configMap", {{"name", file_set.key.name}});
  }

  void add_checkout(const Workspace& workspace) {
    pod::add_volume(spec_, clone.volume, "emptyDir");
    if (!workspace.secret.empty()) {
      Json& source = pod::add_volume(spec_, token_volume, "secret", {{"secretName", token_secret(launch_, workspace)}});
      source["items"].push_back(TextMap{{"key", token_key}, {"path", token_key}});
      source["optional"] = true;
    }
    const auto add_fetching = [&](const char* name, const std::string& script, Strings arguments) -> Json& {
      Json& step = add(name, script, std::move(arguments), clone);
      add_github_host(step, workspace);
      add_github_token(step, launch_, workspace);
      add_git_logins(step, launch_, launch_.workspace_logins);
      add_egress(step, settings_);
      return step;
    };
    add_fetching(
        "git-clone",
        std::string(scripts::git_preamble) + (is_commit(workspace.ref) ? scripts::clone_commit : scripts::clone),
        {checkout_folder, workspace.url, workspace.ref});
    Strings remotes{checkout_folder};
    for (const Workspace::Remote& remote : workspace.remotes) remotes.insert(remotes.end(), {remote.name, remote.url});
    if (!workspace.remotes.empty()) add("remote-setup", scripts::remotes, remotes, clone);

    if (!launch_.task.branch.empty()) {
      Strings arguments{checkout_folder, workspace.ref.empty() ? "HEAD" : workspace.ref};
      if (launch_.is_pull_request()) arguments.push_back(pull_request_remote(launch_.task, workspace));
      const std::string script =
          std::string(scripts::branch_preamble) + (launch_.is_pull_request() ? scripts::pull_request : scripts::branch);
      pod::add_variable(add_fetching("branch-setup", script, arguments), "KELOS_BRANCH", launch_.local_branch());
    }
    add_copy("workspace-files", children_.files, workspace.files, clone, checkout_folder);
  }

  void add_skills(const std::vector<AgentConfig::Skill>& skills) {
    Strings arguments{fmt::format("{}:{}", launch_.user(), launch_.group())};
    for (const AgentConfig::Skill& skill : skills) arguments.insert(arguments.end(), {skill.source, skill.name});
    Json& step = add("skills-install", std::string(scripts::git_preamble) + scripts::skills, arguments, plugins);
    step["image"] = launch_.may_run_as_root() ? root_skills_image : rootless_skills_image;
    if (!settings_.skills_image.empty()) step["image"] = settings_.skills_image;
    if (launch_.may_run_as_root()) step["securityContext"] = Json{{"runAsUser", 0}};
    pod::add_variable(step, "HOME", plugin_folder);
    for (std::size_t n = 0; n < skills.size(); ++n) {
      if (!skills[n].secret.empty())
        pod::add_secret_variable(step, fmt::format("KELOS_SKILL_TOKEN_{}", n), skills[n].secret, token_key);
    }
    add_git_logins(step, launch_, launch_.skill_logins);
    add_egress(step, settings_);
  }

  Json& spec_;
  const Launch& launch_;
  const Settings& settings_;
  TaskChildren children_;
};

}  // namespace

void add_steps(Json& pod_spec, const Launch& launch, const Settings& settings) {
  Steps(pod_spec, launch, settings).add_all();
}

void add_github_host(Json& container, const Workspace& workspace) {
  if (workspace.repository.is_enterprise()) pod::add_variable(container, "GH_HOST", workspace.repository.host);
}

void add_github_token(Json& container, const Launch& launch, const Workspace& workspace) {
  if (workspace.secret.empty()) return;
  for (const char* name : {token_key, workspace.repository.is_enterprise() ? "GH_ENTERPRISE_TOKEN" : "GH_TOKEN"})
    pod::add_secret_variable(container, name, token_secret(launch, workspace), token_key);
  pod::add_variable(container, "GH_CONFIG_DIR", "/workspace/.gh-config");
  // A variable keeps the first token; the file follows its renewals.
  pod::add_variable(container, "KELOS_GITHUB_TOKEN_FILE", "/kelos/github-token/GITHUB_TOKEN");
  pod::mount(container, token_volume, "/kelos/github-token", pod::Access::ReadOnly);
}

void add_git_logins(Json& container, const Launch& launch, const TextMap& logins) {
  std::size_t count = 0;
  for (const auto& [key, url] : logins) {
    pod::add_secret_variable(container, fmt::format("GIT_CONFIG_KEY_{}", count),
                             TaskChildren::of(launch.task.key).logins.key.name, key);
    pod::add_variable(container, fmt::format("GIT_CONFIG_VALUE_{}", count++), url);
  }
  if (count > 0) pod::add_variable(container, "GIT_CONFIG_COUNT", std::to_string(count));
}

void add_egress(Json& container, const Settings& settings) {
  for (const auto& [name, value] : settings.proxy) {
    // Some programs read only one spelling.
    if (pod::has_variable(container, name) || pod::has_variable(container, lowercase(name))) continue;
    pod::add_variable(container, name, value);
    pod::add_variable(container, lowercase(name), value);
  }
  if (settings.extra_ca.empty()) return;
  pod::mount(container, ca_volume, ca_folder, pod::Access::ReadOnly);
  for (const char* name :
       {"SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"}) {
    if (!pod::has_variable(container, name)) pod::add_variable(container, name, ca_bundle);
  }
}

}  // namespace trimtab::spawner
