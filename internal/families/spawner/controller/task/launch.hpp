#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "families/spawner/api/workspace.hpp"

namespace trimtab::spawner {

/// What a namespace demands of its pods.
struct Confinement {
  bool restricted = false;            ///< No root and no privileges.
  std::optional<std::int64_t> user;   ///< The first of the range that OpenShift has given it.
  std::optional<std::int64_t> group;  ///< Likewise.

  static Confinement of(const Json& ns);
};

/// A Task with its prompt rendered and all that it refers to: what its Job is built from.
struct Launch {
  Task task;
  std::optional<Workspace> workspace;
  AgentConfig config;
  Confinement confinement;
  bool minted_token = false;  ///< The token is in the Task's own Secret, not in the Workspace's.
  std::string mcp_servers;    ///< As JSON; empty if there are none, or if they are in the Task's own Secret.
  /// The URLs that had a login written in them, which is in the Task's own Secret instead, by their keys there.
  TextMap workspace_logins;
  TextMap skill_logins;

  /// Whom the agent runs as, and so who must own what is prepared for it.
  std::int64_t user() const;
  std::int64_t group() const;
  bool may_run_as_root() const;

  /// The branch that the agent finds. For `refs/pull/N/head` it is `pull/N/head`.
  std::string local_branch() const;
  bool is_pull_request() const;
};

}  // namespace trimtab::spawner
