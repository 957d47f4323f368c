#include <thread>

#include "base/log.hpp"
#include "daemon/termination.hpp"
#include "families/spawner/programs/delivery_reports.hpp"
#include "families/spawner/programs/presence.hpp"
#include "families/spawner/programs/receiver.hpp"
#include "families/spawner/sources/context.hpp"
#include "families/spawner/sources/github.hpp"
#include "families/spawner/sources/github_app.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {
namespace {

struct ReceiveOptions {
  kube::ConfigChoice cluster;
  spawner::ReceiverSettings settings;
  std::string address = ":8443";
  std::string github_api = spawner::public_github_api;
  std::string linear_api = spawner::public_linear_api;
};

std::string receiver_secret(const char* variable, const std::string& fallback = "") {
  const std::string secret(trim(environment_variable(variable).value_or("")));
  return secret.empty() ? fallback : secret;
}

Result<> read_sender_secrets(spawner::SenderSecrets& secrets) {
  secrets.github = receiver_secret("WEBHOOK_SECRET");
  secrets.linear = receiver_secret("LINEAR_WEBHOOK_SECRET", secrets.github);
  secrets.generic = receiver_secret("GENERIC_WEBHOOK_SECRET", secrets.github);
  if (secrets.linear.empty() && secrets.generic.empty() && secrets.unauthenticated.empty())
    return invalid("WEBHOOK_SECRET, LINEAR_WEBHOOK_SECRET or GENERIC_WEBHOOK_SECRET must hold what senders sign with");
  return {};
}

/// As the App in the environment, else with GITHUB_TOKEN, else as no one.
Result<spawner::WebApiOptions> receiver_github_options(const std::string& api) {
  spawner::WebApiOptions options = spawner::github_options(api, "");
  const spawner::GitHubApp app{spawner::github_app_id(), receiver_secret("GITHUB_APP_INSTALLATION_ID"),
                               receiver_secret("GITHUB_APP_PRIVATE_KEY")};
  const Strings parts{app.app_id, app.installation_id, app.private_key};
  if (join(parts, "").empty()) return options;
  if (std::ranges::contains(parts, ""))
    return invalid("GITHUB_APP_ID, GITHUB_APP_INSTALLATION_ID and GITHUB_APP_PRIVATE_KEY must be set together");
  options.authorization = spawner::app_authorization(app, api);
  options.credentials = "the App's token";
  return options;
}

Result<> run_receiver(ReceiveOptions options) {
  spawner::ReceiverSettings& settings = options.settings;
  TRY_VOID(read_sender_secrets(settings.secrets));
  if (settings.namespaces.empty()) return invalid("--namespaces must name at least one");
  TRY_VOID(spawner::check_context_hosts(settings.context_hosts));
  const daemon::Termination termination(15s);
  TRY(const kube::Client opened, kube::Client::open(options.cluster));
  // GitHub waits 10 s for an answer.
  const kube::Client client = opened.with({.deadline = 8s, .field_manager = "trimtab-spawner"});

  TRY(spawner::WebApiOptions github, receiver_github_options(options.github_api));
  github.deadline = 5s;
  TRY(spawner::WebApi for_lookups, spawner::WebApi::open(github));
  if (receiver_secret("GITHUB_TOKEN", spawner::github_app_id()).empty())
    github.authorization = [] { return Error{"Unauthorized", "the receiver has neither GITHUB_TOKEN nor an App"}; };
  github.stop = termination.token();
  TRY(spawner::WebApi for_reports, spawner::WebApi::open(github));
  const std::string linear_key = receiver_secret("LINEAR_API_KEY");
  TRY(spawner::WebApi linear, spawner::WebApi::open(spawner::linear_options(options.linear_api, linear_key)));
  settings.lookups = {&for_lookups, linear_key.empty() ? nullptr : &linear};

  spawner::Receiver receiver(client, settings);
  // A body is held whole before its signature can be checked, so the connections are what bounds memory.
  TRY(const auto server, HttpServer::start({.address = options.address,
                                            .max_body = spawner::Receiver::max_payload,
                                            .request_deadline = 10s,
                                            .max_connections = 32},
                                           [&](const IncomingRequest& request) { return receiver.answer(request); }));
  log::info("serving", {{"what", "deliveries"}, {"port", std::to_string(server->port())}});
  const std::jthread presence(
      [&] { spawner::announce_until_stopped(client, settings.namespaces, settings.secrets, termination.token()); });
  spawner::report_until_stopped(client.until(termination.token()), settings.namespaces,
                                {for_reports, spawner::github_app_id()});
  return {};
}

}  // namespace

daemon::Subcommand receive() {
  const auto options = std::make_shared<ReceiveOptions>();
  spawner::ReceiverSettings& settings = options->settings;
  return {"receive",
          "Turn webhook deliveries from GitHub, Linear and other services into Tasks",
          {{"--kubeconfig", &options->cluster.kubeconfig, "Default: KUBECONFIG, else the pod's account"},
           {"--namespaces", &settings.namespaces, "Serve the TaskSpawners of these"},
           {"--bind-address", &options->address, "For deliveries, in plain HTTP"},
           {"--github-api-base-url", &options->github_api, "Where pull requests are looked up, and Tasks reported"},
           {"--linear-api-base-url", &options->linear_api, "Where LINEAR_API_KEY, if set, looks up labels"},
           {"--unauthenticated-sources", &settings.secrets.unauthenticated, "Anyone may post to /webhook/<these>"},
           {"--context-hosts", &settings.context_hosts, "What contextSources may ask: name, name:port or *.domain"}},
          [options]() -> Result<int> {
            TRY_VOID(run_receiver(*options));
            return 0;
          }};
}

}  // namespace trimtab::cmd
