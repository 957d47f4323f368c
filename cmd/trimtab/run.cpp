#include "base/log.hpp"
#include "daemon/operator.hpp"
#include "subcommands.hpp"

namespace trimtab::cmd {

daemon::Subcommand run(const daemon::Families& families) {
  struct Options : daemon::OperatorSettings {
    std::string log_level = "info";
    std::string log_format = "text";
  };
  const auto options = std::make_shared<Options>();
  std::vector<Flag> flags{
      {"--kubeconfig", &options->cluster.kubeconfig,
       "Default: KUBECONFIG, else the pod's account, else ~/.kube/config"},
      {"--context", &options->cluster.context, "The kubeconfig context. Default: the current one"},
      {"--namespace", &options->own_namespace,
       "trimtab's own. Default: the pod's or the context's, else trimtab-system"},
      {"--controllers", &options->families, "The families to run. Default: all"},
      {"--watch-namespaces", &options->manager.namespaces, "Reconcile only objects in these. Default: all"},
      {"--kinds", &options->kinds_file, "A file with more entries for the table of kinds"},
      {"--workers", &options->manager.workers, "Objects reconciled at once, over all families"},
      {"--qps", &options->manager.qps, "Most requests a second; 0 leaves it to the API server's fairness"},
      {"--stuck-after", &options->manager.stuck_after,
       "/healthz fails when a worker shows no sign of life for this long"},
      {"--leader-elect", &options->leader_elect, "Write only while holding a Lease. Default: true"},
      {"--leader-election-id", &options->election.lease.name, "The name of that Lease"},
      {"--leader-election-lease", &options->election.lease_duration, "How long a standby waits for a silent leader"},
      {"--metrics-bind-address", &options->metrics_address, "For /metrics; 0 is off"},
      {"--health-probe-bind-address", &options->probe_address, "For /healthz and /readyz; 0 is off"},
      {"--webhook-bind-address", &options->webhook.address, "For the admission webhook, such as :9443; 0 is off"},
      {"--webhook-configuration", &options->webhook.configuration, "The name of its ValidatingWebhookConfiguration"},
      {"--webhook-cert-dir", &options->webhook.certificate_folder,
       "Serve and reload tls.crt and tls.key from here. Default: make and rotate them"},
      {"--webhook-cert-lifetime", &options->webhook.certificate_lifetime,
       "Of a certificate that trimtab makes; it is replaced halfway"},
      {"--log-level", &options->log_level, "debug, info, warn or error"},
      {"--log-format", &options->log_format, "text or json"}};
  for (const daemon::Family& family : families) flags.append_range(family.flags);

  return {"run", "Run the operator", flags, [options, &families]() -> Result<int> {
            TRY_VOID(log::configure(options->log_level, options->log_format));
            TRY_VOID(daemon::run_operator(families, *options));
            return 0;
          }};
}

}  // namespace trimtab::cmd
