#pragma once

#include <string>

#include "admission/webhook.hpp"
#include "daemon/family.hpp"
#include "runtime/engine/manager.hpp"

namespace trimtab::daemon {

inline constexpr const char* default_namespace = "trimtab-system";

struct OperatorSettings {
  kube::ConfigChoice cluster;
  std::string own_namespace;
  Strings families;
  runtime::ManagerSettings manager;
  std::string kinds_file;
  bool leader_elect = true;
  runtime::ElectionSettings election{.lease = {.name = "trimtab"}};
  std::string metrics_address = ":8080";
  std::string probe_address = ":8081";
  admission::WebhookSettings webhook;
};

/// The checks of all those families.
admission::Checks checks_of(const Declarations& declarations);

/// Runs the operator until SIGTERM or SIGINT. It fails only for what waiting cannot mend, such as a port in use.
Result<> run_operator(const Families& families, OperatorSettings settings);

}  // namespace trimtab::daemon
