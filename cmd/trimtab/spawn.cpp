#include "daemon/probes.hpp"
#include "daemon/termination.hpp"
#include "families/spawner/programs/poller.hpp"
#include "families/spawner/sources/context.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

struct SpawnOptions {
  kube::ConfigChoice cluster;
  spawner::SpawnTarget target;
  bool one_shot = false;
  std::string metrics_address = ":8080";
};

Result<> run_spawner(const SpawnOptions& options) {
  if (options.target.spawner.name.empty() || options.target.spawner.ns.empty())
    return invalid("--taskspawner-name and --taskspawner-namespace are needed");
  TRY_VOID(spawner::check_context_hosts(options.target.context_hosts));
  const daemon::Termination termination(10s);
  TRY(const kube::Client opened, kube::Client::open(options.cluster));
  const kube::Client client = opened.with({.stop = termination.token(), .field_manager = "trimtab-spawner"});
  runtime::Metrics metrics;
  if (options.one_shot) return spawner::Cycle(client, options.target, metrics).run();

  std::unique_ptr<HttpServer> server;
  if (options.metrics_address != "0") {
    TRY(server, HttpServer::start({.address = options.metrics_address}, [&](const IncomingRequest& request) {
          return daemon::answer_scrape(metrics, request);
        }));
  }
  spawner::poll_until_stopped(client, options.target, metrics);
  return {};
}

}  // namespace

daemon::Subcommand spawn() {
  const auto options = std::make_shared<SpawnOptions>();
  spawner::SpawnTarget& target = options->target;
  return {
      "spawn",
      "Poll the source of one TaskSpawner and create its Tasks",
      {{"--kubeconfig", &options->cluster.kubeconfig, "Default: KUBECONFIG, else the pod's account"},
       {"--taskspawner-name", &target.spawner.name, "The TaskSpawner"},
       {"--taskspawner-namespace", &target.spawner.ns, "Its namespace"},
       {"--github-owner", &target.repository.owner, "The owner of the repository to poll"},
       {"--github-repo", &target.repository.name, "Its name"},
       {"--workspace-repository", &target.own_fork, "The Workspace's owner/name, if that is a fork of the one to poll"},
       {"--github-api-base-url", &target.github_api, "GitHub's REST API"},
       {"--github-token-file", &target.github_token_file, "Read at each use. While it is absent: GITHUB_TOKEN"},
       {"--jira-base-url", &target.jira.base_url, "The Jira site, for JIRA_TOKEN and JIRA_USER"},
       {"--jira-project", &target.jira.project, "Default: the TaskSpawner's, with its jql"},
       {"--jira-jql", &target.jira.jql, "Narrows --jira-project"},
       {"--jira-gateway-url", &target.jira_gateway, "For tokens with scopes. Default: Atlassian's, for a Cloud site"},
       {"--context-hosts", &target.context_hosts, "What contextSources may ask: name, name:port or *.domain"},
       {"--context-secrets-folder", &target.context_secrets, "Has a folder for each Secret of contextSources"},
       {"--one-shot", &options->one_shot, "Run one cycle, and exit with 1 if it fails"},
       {"--metrics-bind-address", &options->metrics_address, "For /metrics; 0 is off"}},
      [options]() -> Result<int> {
        TRY_VOID(run_spawner(*options));
        return 0;
      }};
}

}  // namespace trimtab::cmd
