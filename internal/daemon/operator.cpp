#include "daemon/operator.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/log.hpp"
#include "daemon/command_line.hpp"
#include "daemon/probes.hpp"
#include "daemon/profile.hpp"
#include "daemon/termination.hpp"
#include "kube/identity.hpp"
#include "kube/names.hpp"

namespace trimtab::daemon {
namespace {

Result<> check_settings(const OperatorSettings& settings) {
  const runtime::ManagerSettings& manager = settings.manager;
  if (manager.workers < 1 || manager.workers > 256) return invalid("--workers must be between 1 and 256");
  if (manager.qps < 0) return invalid("--qps must be 0, for no limit, or more");
  if (manager.stuck_after < 1s) return invalid("--stuck-after must be at least 1s");
  if (settings.election.lease_duration < 3s) return invalid("--leader-election-lease must be at least 3s");
  if (!kube::is_dns_subdomain(settings.election.lease.name))
    return invalid("--leader-election-id must be a valid object name");
  if (!kube::is_dns_label(settings.own_namespace)) return invalid("--namespace must be a valid namespace name");
  if (!std::ranges::all_of(manager.namespaces, kube::is_dns_label))
    return invalid("--watch-namespaces must be valid namespace names");
  if (!kube::is_dns_subdomain(admission::secret_name(settings.webhook.configuration)))
    return invalid("--webhook-configuration must be a valid object name");
  if (settings.webhook.certificate_lifetime < 30s) return invalid("--webhook-cert-lifetime must be at least 30s");
  if (!settings.webhook.enabled() && !settings.webhook.certificate_folder.empty())
    return invalid("--webhook-cert-dir needs --webhook-bind-address");
  return {};
}

Profile own_profile(const kube::Client& client, const Families& families, const Strings& running,
                    const OperatorSettings& settings) {
  // It is asked once for each term, and doctor needs it. Still, having no answer is no reason not to lead.
  Json identity;
  for (int attempt = 0; attempt < 3 && identity.is_null(); ++attempt)
    identity = kube::own_identity(client).value_or(Json());
  Profile profile{.families = running,
                  .namespaces = settings.manager.namespaces,
                  .user = text_at(identity, "username"),
                  .groups = strings_of(at(identity, "groups")),
                  .webhook_address = settings.webhook.enabled() ? settings.webhook.address : "",
                  .webhook_configuration = settings.webhook.configuration,
                  .outside_certificate = !settings.webhook.certificate_folder.empty(),
                  .version = version()};
  for (const Family& family : families) {
    for (const Flag& flag : family.flags) {
      if (auto* const* on = std::get_if<bool*>(&flag.target); on != nullptr && **on)
        profile.switches.push_back(flag.name);
    }
  }
  return profile;
}

/// Null if the address is "0".
Result<std::unique_ptr<HttpServer>> serve(const char* what, const std::string& address, HttpServer::Handler handler) {
  if (address == "0") return nullptr;
  TRY(auto server, HttpServer::start({.address = address, .max_connections = 32}, std::move(handler)).during(what));
  log::info("serving", {{"what", what}, {"port", std::to_string(server->port())}});
  return server;
}

}  // namespace

admission::Checks checks_of(const Declarations& declarations) {
  admission::Checks checks;
  for (const auto& [name, declaration] : declarations) admission::add_checks(checks, name, declaration.checks);
  return checks;
}

Result<> run_operator(const Families& families, OperatorSettings settings) {
  // Each watch takes a descriptor, and the usual soft limit is only 1,024.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 65'536));
    setrlimit(RLIMIT_NOFILE, &files);
  }

  TRY(const kube::Client client, kube::Client::open(settings.cluster));
  if (settings.own_namespace.empty()) settings.own_namespace = client.config().ns;
  if (settings.own_namespace.empty()) settings.own_namespace = default_namespace;
  settings.election.lease.ns = settings.own_namespace;
  settings.webhook.own_namespace = settings.own_namespace;
  Strings& namespaces = settings.manager.namespaces;
  std::erase(namespaces, "");
  std::ranges::sort(namespaces);
  namespaces.erase(std::ranges::unique(namespaces).begin(), namespaces.end());
  TRY_VOID(check_settings(settings));
  TRY(settings.manager.kinds, runtime::Kinds::load(settings.kinds_file).during("--kinds"));
  TRY(const Declarations declarations, declare(families, settings.families,
                                               {.own_namespace = settings.own_namespace,
                                                .webhook_enabled = settings.webhook.enabled(),
                                                .webhook_configuration = settings.webhook.configuration,
                                                .kinds = settings.manager.kinds}));

  Strings names;
  Duration shutdown_time = 9500ms;
  for (const auto& [name, declaration] : declarations) {
    names.push_back(name);
    shutdown_time += declaration.shutdown_time;
  }
  if (settings.leader_elect) {
    settings.manager.election = settings.election;
    settings.manager.election->annotations = [&](const kube::Client& asking) {
      return own_profile(asking, families, names, settings).annotations();
    };
  }
  const Termination termination(shutdown_time);
  runtime::Metrics metrics;
  metrics.gauge("trimtab_build_info", "The version that runs.", {{"version", version()}}).set(1);
  runtime::Manager manager(client, metrics, settings.manager);

  // Bound before any watch starts, so that a port in use ends the process before it has done anything.
  std::unique_ptr<admission::Webhook> webhook;
  if (settings.webhook.enabled()) {
    TRY(webhook, admission::Webhook::start(settings.webhook, checks_of(declarations), manager.direct_client(), metrics,
                                           termination.token())
                     .during("webhook"));
    log::info("serving", {{"what", "webhook"}, {"port", std::to_string(webhook->port())}});
  }
  std::atomic<bool> started = false;
  TRY(const auto scrapes,
      serve("metrics", settings.metrics_address, [&](const auto& request) { return answer_scrape(metrics, request); }));
  TRY(const auto probes, serve("probes", settings.probe_address, [&](const auto& request) {
        if (started) return answer_probe(manager, webhook.get(), names, request);
        return HttpResponse{.status = request.path == "/healthz" ? 200 : 503, .body = "starting\n"};
      }));

  log::info("starting", {{"version", version()},
                         {"server", client.config().server.origin()},
                         {"namespace", settings.own_namespace},
                         {"families", join(names, ",")}});
  if (!webhook) log::info("the webhook is off, so the rights of an object's author are not checked");
  for (const auto& [name, declaration] : declarations) {
    for (const runtime::Controller& controller : declaration.controllers) manager.add(name, controller);
    for (const runtime::ControllerFactory& factory : declaration.controller_factories) manager.add(name, factory);
  }
  started = true;
  // A family that is told of a webhook trusts what is stored, so none runs before the webhook is known to be in force.
  while (webhook && !webhook->readiness()) {
    if (!sleep_for(50ms, termination.token())) return {};
  }
  return manager.run(termination.token(), [&](bool leading) {
    for (const auto& [name, declaration] : declarations) {
      if (declaration.leadership) declaration.leadership(metrics, leading);
    }
  });
}

}  // namespace trimtab::daemon
