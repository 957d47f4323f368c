#pragma once

#include "base/result.hpp"

// The reasons on which the reconcilers act.
namespace trimtab::spawner::causes {

inline constexpr Reason invalid_spec{"InvalidSpec"};
inline constexpr Reason invalid_workspace{"InvalidWorkspace"};
inline constexpr Reason invalid_agent_config{"InvalidAgentConfig"};
inline constexpr Reason wrong_repository{"InvalidGitHubRepoOverride"};

inline constexpr Reason dependency_failed{"DependencyFailed"};
inline constexpr Reason token_failed{"GitHubTokenFailed"};
inline constexpr Reason skills_secret_failed{"SkillsAuthSecretFailed"};
inline constexpr Reason mcp_secret_failed{"MCPSecretFailed"};
inline constexpr Reason job_build_failed{"JobBuildFailed"};
/// Not "Cancelled", which the runtime takes for its own shutdown.
inline constexpr Reason task_cancelled{"TaskCancelled"};

}  // namespace trimtab::spawner::causes
