#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/field.hpp"
#include "base/schedule.hpp"
#include "families/spawner/api/json_path.hpp"
#include "families/spawner/api/pattern.hpp"
#include "families/spawner/api/repository.hpp"

// What a TaskSpawner's `spec.when` can hold.
namespace trimtab::spawner {

/// From the least to the most.
inline const Strings permission_levels{"read", "triage", "write", "maintain", "admin"};

/// On a TaskSpawner, as "true": anyone may start its agents and write their prompts.
inline constexpr const char* allow_strangers_annotation = "trimtab.dev/allow-strangers";

/// Whom a source trusts. Any one of the three is enough.
struct Allowlist {
  Strings users;
  Strings teams;  ///< Each "org/slug".
  std::string minimum_permission;

  /// Then it is those with write access.
  bool empty() const { return users.empty() && teams.empty() && minimum_permission.empty(); }
};

struct CommentPolicy {
  std::string trigger;
  Strings excludes;
  Allowlist allowed;
};

/// What GitHub is told of a Task.
struct Reporting {
  enum class Comments : std::uint8_t { None, PerTask, Sticky };
  Comments comments = Comments::None;
  bool checks = false;
  std::string check_name;  ///< Empty for the default.
};

struct FilePatterns {
  std::vector<Pattern> include;
  std::vector<Pattern> exclude;

  bool empty() const { return include.empty() && exclude.empty(); }
  /// Whether one of the files is wanted and not excluded. Without patterns, any change passes.
  bool pass(const Strings& files) const;
};

/// Issues or pull requests.
struct GitHubSource {
  bool pull_requests = false;
  std::optional<Repository> repository;  ///< In place of the Workspace's.
  Strings labels;
  Strings exclude_labels;
  Strings priority_labels;
  std::string state;
  std::string author;
  Strings exclude_authors;
  CommentPolicy policy;
  Reporting reporting;
  Strings types;
  std::string assignee;
  std::string review_state;  ///< Empty for any.
  std::optional<bool> draft;
  FilePatterns files;
  bool allows_strangers = false;

  const char* field() const { return pull_requests ? "spec.when.githubPullRequests" : "spec.when.githubIssues"; }
};

struct CronSource {
  std::string expression;
  Schedule schedule;
};

struct JiraSource {
  std::string base_url;  ///< Without a trailing slash.
  std::string project;
  std::string jql;
  std::string secret;
};

/// GitHub's deliveries.
struct WebhookSource {
  struct Filter {
    std::string event;
    std::string action;
    std::string body_contains;
    std::optional<Pattern> body_pattern;
    std::vector<Pattern> exclude_body_patterns;
    Strings labels;
    Strings exclude_labels;
    std::string state;
    std::string branch;
    std::string tag;
    std::optional<bool> draft;
    std::optional<bool> comment_on_pull_request;
    std::string author;
    Strings exclude_authors;
    std::string conclusion;
    std::string check_name;
    FilePatterns files;
    Allowlist allowed;

    bool tests_body() const { return !body_contains.empty() || body_pattern; }
  };

  Strings events;
  std::string repository;
  Strings exclude_authors;
  std::vector<Filter> filters;
  Reporting reporting;
  bool allows_strangers = false;
};

struct LinearSource {
  struct Filter {
    std::string type;
    std::string action;
    Strings states;
    Strings labels;
    Strings exclude_labels;
  };

  Strings types;
  std::vector<Filter> filters;
};

/// Any sender's JSON, posted to `/webhook/<name>`.
struct GenericSource {
  struct Filter {
    JsonPath field;
    std::variant<std::string, Pattern> wanted;
  };

  std::string name;
  std::map<std::string, JsonPath> variables;
  std::vector<Filter> filters;
  std::vector<Filter> exclude_filters;
};

using Source = std::variant<GitHubSource, CronSource, JiraSource, WebhookSource, LinearSource, GenericSource>;

/// The member of a GitHub event that holds its issue or pull request; empty for the events that are about neither.
std::string_view subject_member(std::string_view event);

/// The one source of `spec.when`.
Source decode_source(const Field& when, bool allows_strangers);

}  // namespace trimtab::spawner
