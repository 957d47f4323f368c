#pragma once

#include <optional>
#include <string>

#include "base/field.hpp"
#include "base/system.hpp"
#include "families/spawner/api/kinds.hpp"

namespace trimtab::spawner {

/// What Linux allows one argument or variable, less room for a variable's name.
inline constexpr std::size_t max_argument = (128 * kibibyte) - 64;

inline const Strings agent_types{"claude-code", "codex", "gemini", "opencode", "cursor"};

struct Credentials {
  std::string type;
  std::string secret;  ///< Empty for the type "none".
};

/// What a Task's spec and a TaskSpawner's template share, from `worker` or from beside it.
struct Agent {
  std::string type;
  std::string credential_type;
  std::string credential_secret;
  std::string model;
  std::string effort;
  std::string image;
  std::string upstream_repo;
  std::string workspace;
  Strings agent_configs;
  Strings depends_on;
  std::optional<Duration> time_to_live;
  Json pod_overrides;
  Json pod_failure_policy;
};

struct Task {
  kube::Key key;
  std::string spawner;  ///< From its label; empty for a Task that a user made.
  Agent agent;
  std::string prompt;
  std::string branch;
};

std::string decode_object_name(const Field& field);

/// The name in a `{name}`; empty if the field is absent.
std::string decode_reference(const Field& reference);

/// Text that becomes one argument or variable of a container.
std::string decode_argument(const Field& field);

/// An argument that may be a repository's URL. Refuses one with a login that could not be kept out of the Job.
std::string decode_git_source(const Field& field);

/// A branch, tag or commit; empty if the field is absent.
std::string decode_git_name(const Field& field);

Credentials decode_credentials(const Field& field);

/// That member of `worker` unless it is empty, else its namesake in the spec.
Field worker_field(const Field& spec, std::string_view name);

std::string agent_type_of(const Json& task);

/// A template needs no credentials where its TaskSpawner has a list of them.
Agent decode_agent(const Field& spec, bool needs_credentials = true);
Task decode_task(const Field& object);

}  // namespace trimtab::spawner
