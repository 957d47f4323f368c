#include "families/spawner/controller/task/secrets.hpp"

#include <algorithm>

#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/references.hpp"
#include "families/spawner/controller/task/children.hpp"
#include "families/spawner/controller/task/steps.hpp"
#include "families/spawner/sources/github_app.hpp"
#include "kube/builtin.hpp"
#include "kube/secret.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;

constexpr const char* expiry_annotation = "kelos.dev/token-expires-at";
constexpr const char* app_secret_annotation = "kelos.dev/github-app-secret";

/// Unwatched, or such Secrets of the whole cluster would be kept in memory.
Result<> store_secret(Context& context, const kube::Ref& ref, const TextMap& values, const TextMap& annotations = {}) {
  Json secret = kube::new_object(ref.resource, ref.key);
  secret["stringData"] = values;
  secret["metadata"]["annotations"] = annotations;
  TRY_VOID(context.apply(ref.resource, std::move(secret), {.watch = runtime::Watch::Never, .confidential = true}));
  return {};
}

Duration time_to_renewal(const Json& token_secret) {
  return time_until(parse_time(kube::annotation_of(token_secret, expiry_annotation)).value_or(Timestamp())) - 5min;
}

/// False while GitHub is being asked. It is asked once for each `round`.
Result<bool> mint_and_store(Context& context, const GitHubApp& app, const Workspace& workspace,
                            const Settings& settings, std::int64_t round) {
  const std::string api = workspace.repository.api_base(settings.github_apis);
  const auto minted = context.run_async<InstallationToken>(
      fmt::format("token {}", round), [app, api](const std::stop_token& stop) { return mint_token(app, api, stop); });
  if (!minted) return false;
  if (!*minted) return minted->error().as(causes::token_failed);
  const InstallationToken& fresh = **minted;
  TRY_VOID(store_secret(context, TaskChildren::of(context.self().key).token, {{token_key, fresh.token}},
                        {{expiry_annotation, format_time(fresh.expires)}, {app_secret_annotation, workspace.secret}}));
  return true;
}

Result<std::optional<Json>> read_now(Context& context, const kube::Resource& resource, const std::string& name) {
  return context.get_live({resource, {context.self().key.ns, name}});
}

/// Puts what the server takes from Secrets and ConfigMaps into its settings.
Result<> resolve_mcp_server(Context& context, AgentConfig::McpServer& server) {
  for (const AgentConfig::Reference& reference : server.references) {
    TRY(const auto found, read_now(context, reference.resource, reference.object));
    const Json object = found.value_or(Json());
    const TextMap data =
        reference.resource == kube::builtin::secrets ? kube::secret_data(object) : text_map_of(at(object, "data"));
    if (data.contains(reference.key)) {
      server.settings["env"][reference.variable] = data.at(reference.key);
    } else if (!reference.optional) {
      return terminal_error(
          causes::mcp_secret_failed,
          fmt::format("there is no {} {} with the key {}", reference.resource.kind, reference.object, reference.key));
    }
  }
  for (const auto& [member, name] : server.secrets) {
    TRY(const auto secret, read_now(context, kube::builtin::secrets, name));
    if (!secret) return terminal_error(causes::mcp_secret_failed, "there is no Secret " + name);
    for (const auto& [key, value] : kube::secret_data(*secret)) server.settings[member][key] = value;
  }
  return {};
}

std::vector<kube::Ref> sources_needed_by(const Launch& launch) {
  std::vector<kube::Ref> needed;
  const auto need = [&](const kube::Resource& resource, const std::string& name) {
    if (!name.empty()) needed.push_back({resource, {launch.task.key.ns, name}});
  };
  if (launch.workspace) need(kube::builtin::secrets, launch.workspace->secret);
  for (const AgentConfig::Skill& skill : launch.config.skills) need(kube::builtin::secrets, skill.secret);
  for (const AgentConfig::McpServer& server : launch.config.mcp_servers) {
    for (const auto& [member, name] : server.secrets) need(kube::builtin::secrets, name);
    for (const AgentConfig::Reference& reference : server.references) {
      if (!reference.optional) need(reference.resource, reference.object);
    }
  }
  return needed;
}

}  // namespace

Result<std::optional<runtime::Outcome>> wait_for_secrets(Context& context, const Launch& launch) {
  for (const kube::Ref& source : sources_needed_by(launch)) {
    const kube::Key& key = source.key;
    TRY(const auto found,
        context.get({.resource = source.resource, .ns = key.ns, .name = key.name, .metadata_only = true}, key));
    if (found) continue;
    return runtime::Outcome::waiting(
        "AwaitingRestore", fmt::format("it is from a backup, and waits for {} {}", source.resource.kind, key.name));
  }
  return std::nullopt;
}

Result<bool> provide_token(Context& context, Launch& launch, const Settings& settings) {
  if (!launch.workspace || launch.workspace->secret.empty()) return true;
  const std::string& name = launch.workspace->secret;
  TRY(const auto secret, read_now(context, kube::builtin::secrets, name));
  const auto app = GitHubApp::of(secret.value_or(Json()));
  if (!app) {
    if (secret && kube::secret_value(*secret, token_key)) return true;
    return terminal_error(
        causes::token_failed,
        fmt::format("there is no Secret {} with GITHUB_TOKEN, or with appID, installationID and privateKey", name));
  }
  launch.minted_token = true;
  TRY(const auto stored, context.get_live(TaskChildren::of(launch.task.key).token));
  if (stored && context.ownership_of(*stored) == runtime::Ownership::Ours && time_to_renewal(*stored) > 0ms)
    return true;
  return mint_and_store(context, *app, *launch.workspace, settings, wall_clock().time_since_epoch() / 30min);
}

Result<> renew_token(Context& context, const Task& task, const Json& job, const Settings& settings) {
  constexpr std::chrono::seconds retry = 30s;
  const kube::Ref own = TaskChildren::of(task.key).token;
  const auto is_own_token = [&](const Json& volume) {
    return text_at(volume, "name") == token_volume && text_at(volume, "secret", "secretName") == own.key.name;
  };
  if (std::ranges::none_of(at(job, "spec", "template", "spec", "volumes"), is_own_token)) return {};
  TRY(const auto found, context.get_live(own));
  // The Workspace's own Secret may happen to have that name.
  if (found && context.ownership_of(*found) == runtime::Ownership::Unowned) return {};
  const Json stored = found.value_or(Json());
  if (const Duration left = time_to_renewal(stored); left > 0ms) {
    context.requeue_after(left);
    return {};
  }
  context.requeue_after(retry);
  const Timestamp expiry = parse_time(kube::annotation_of(stored, expiry_annotation)).value_or(Timestamp());
  TRY(const Workspace workspace, read_workspace(context, task.agent.workspace));
  TRY(const auto secret, read_now(context, kube::builtin::secrets, workspace.secret));
  const auto app = GitHubApp::of(secret.value_or(Json()));
  if (!app)
    return Error{causes::token_failed,
                 fmt::format("the token expires at {}, and Secret {} no longer holds a GitHub App", format_time(expiry),
                             workspace.secret)};
  // By rounds, so that neither a refusal nor a token that is due at once, by a wrong clock, is asked for without pause.
  TRY_VOID(mint_and_store(context, *app, workspace, settings, wall_clock().time_since_epoch() / retry));
  return {};
}

Result<> provide_mcp_servers(Context& context, Launch& launch) {
  std::vector<AgentConfig::McpServer> servers = launch.config.mcp_servers;
  if (servers.empty()) return {};
  bool confidential = false;
  for (AgentConfig::McpServer& server : servers) {
    TRY_VOID(resolve_mcp_server(context, server).during("MCP server " + server.name));
    confidential |=
        !server.secrets.empty() || !server.references.empty() || text_at(server.settings, "url").contains('@');
  }
  TRY(std::string text, mcp_servers_text(servers));
  if (confidential) return store_secret(context, TaskChildren::of(launch.task.key).mcp, {{mcp_variable, text}});
  launch.mcp_servers = std::move(text);
  return {};
}

Result<> provide_logins(Context& context, Launch& launch) {
  TextMap settings;
  const auto move_login = [&](std::string& url, TextMap& moved) {
    if (login_in(url).empty()) return;
    const std::string key = fmt::format("login-{}", settings.size());
    settings[key] = fmt::format("url.{}.insteadOf", url);
    moved[key] = url = without_login(url);
  };
  if (launch.workspace) {
    move_login(launch.workspace->url, launch.workspace_logins);
    for (Workspace::Remote& remote : launch.workspace->remotes) move_login(remote.url, launch.workspace_logins);
  }
  for (AgentConfig::Skill& skill : launch.config.skills) move_login(skill.source, launch.skill_logins);
  if (settings.empty()) return {};
  return store_secret(context, TaskChildren::of(launch.task.key).logins, settings);
}

Result<> check_skill_tokens(Context& context, const AgentConfig& config) {
  for (const AgentConfig::Skill& skill : config.skills) {
    if (skill.secret.empty()) continue;
    TRY(const auto secret, read_now(context, kube::builtin::secrets, skill.secret));
    if (!secret || !kube::secret_value(*secret, token_key))
      return terminal_error(
          causes::skills_secret_failed,
          fmt::format("skills {}: there is no Secret {} with GITHUB_TOKEN", skill.source, skill.secret));
  }
  return {};
}

}  // namespace trimtab::spawner
