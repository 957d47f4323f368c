#pragma once

#include <optional>
#include <vector>

#include "families/spawner/programs/api_server.hpp"
#include "families/spawner/programs/attempts.hpp"
#include "families/spawner/programs/ledger.hpp"
#include "families/spawner/programs/reporter.hpp"
#include "families/spawner/sources/github.hpp"
#include "families/spawner/sources/jira.hpp"
#include "runtime/engine/metrics.hpp"

namespace trimtab::spawner {

/// What a spawner cannot read for itself, having no right to Workspaces.
struct SpawnTarget {
  kube::Key spawner;
  Repository repository;
  std::string own_fork;  ///< The Workspace's "owner/name", if that is not `repository`.
  std::string github_api = public_github_api;
  std::string github_token_file;
  JiraSource jira;  ///< Unless its base URL is empty, it stands in for the TaskSpawner's.
  std::string jira_gateway;
  Strings context_hosts;
  std::string context_secrets = context_secrets_folder;
};

/// From a source to Tasks, status and comments. It keeps the ETags between runs.
class Cycle {
 public:
  Cycle(kube::Client client, SpawnTarget target, runtime::Metrics& metrics)
      : client_(std::move(client)), target_(std::move(target)), metrics_(metrics) {}

  /// Of the Tasks that have `changed` since the last run, the deleted ones may still need reporting.
  Result<> run(std::vector<Json> changed = {});

  /// As the last run has read it.
  Duration poll_interval() const { return poll_interval_; }

 private:
  Result<Discovery> discover(const TaskSpawner& spawner, const Json& object, Timestamp started);
  Result<> spawn(const TaskSpawner& spawner, const Items& items, const Ledger& before, Ledger& ledger);
  Result<> spawn_one(const TaskSpawner& spawner, const Item& item, const Ledger& before, Ledger& ledger);
  /// For `status.attempts`.
  Json note_attempts(const TaskSpawner& spawner, const Result<Discovery>& found, const Ledger& ledger);
  Result<> report(const Ledger& ledger);
  WebApiOptions stoppable(WebApiOptions options) const;

  kube::Client client_;
  SpawnTarget target_;
  runtime::Metrics& metrics_;
  std::optional<WebApi> github_;
  std::optional<JiraSite> jira_;
  Reporter reporter_;
  Warnings warnings_;
  std::optional<Attempts> attempts_;  ///< Read from the status once, so that a write that fails loses nothing.
  std::vector<Json> departed_;        ///< Not yet among the attempts.
  std::int64_t unrecorded_ = 0;
  Duration poll_interval_ = 5min;
};

}  // namespace trimtab::spawner
