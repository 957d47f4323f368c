#pragma once

#include "families/spawner/controller/task/job.hpp"
#include "runtime/engine/context.hpp"

// The Secrets that the operator makes for a Task. They are read and written by name, and never cached.
namespace trimtab::spawner {

/// For a Task from a backup, whose rest may come later: waits for the Secrets and ConfigMaps without which the
/// functions below would fail it.
Result<std::optional<runtime::Outcome>> wait_for_secrets(runtime::Context& context, const Launch& launch);

/// For a Workspace with a GitHub App's Secret, mints the Task's first token. False until it is stored.
/// Errors are `GitHubTokenFailed`.
Result<bool> provide_token(runtime::Context& context, Launch& launch, const Settings& settings);

/// Replaces a minted token that the Job mounts, five minutes before it expires.
Result<> renew_token(runtime::Context& context, const Task& task, const Json& job, const Settings& settings);

/// Resolves the MCP servers: into the launch, or into a Secret if any takes values from another object or may have a
/// login in its URL.
Result<> provide_mcp_servers(runtime::Context& context, Launch& launch);

/// Moves the logins that are written in the URLs of the Workspace and of skills into a Secret.
Result<> provide_logins(runtime::Context& context, Launch& launch);

/// Fails for a skill whose Secret has no token, for which the pod would wait without end.
Result<> check_skill_tokens(runtime::Context& context, const AgentConfig& config);

}  // namespace trimtab::spawner
