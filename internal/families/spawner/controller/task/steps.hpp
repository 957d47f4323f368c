#pragma once

#include "families/spawner/controller/settings.hpp"
#include "families/spawner/controller/task/launch.hpp"

// The init containers of a Task's pod, and what the agent's container shares with them.
namespace trimtab::spawner {

inline constexpr const char* checkout_folder = "/workspace/repo";
inline constexpr const char* plugin_volume = "kelos-plugin";
inline constexpr const char* plugin_folder = "/kelos/plugin";
inline constexpr const char* token_volume = "kelos-github-token";
inline constexpr const char* token_key = "GITHUB_TOKEN";

/// Adds the init containers to a pod spec, with the volumes that they fill or read.
void add_steps(Json& pod_spec, const Launch& launch, const Settings& settings);

/// Give a container the Workspace's host, and its token.
void add_github_host(Json& container, const Workspace& workspace);
void add_github_token(Json& container, const Launch& launch, const Workspace& workspace);

/// Has git in a container put these logins back into their URLs, each time that it uses one.
void add_git_logins(Json& container, const Launch& launch, const TextMap& logins);

/// Gives a container the administrator's proxy and CA, but for the variables that it has already.
void add_egress(Json& container, const Settings& settings);

}  // namespace trimtab::spawner
