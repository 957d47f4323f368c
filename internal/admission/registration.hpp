#pragma once

#include <map>
#include <string>
#include <vector>

#include "admission/check.hpp"
#include "runtime/engine/permissions.hpp"

// What a cluster must be told so that it sends writes to the checks, and what serving them needs.
namespace trimtab::admission {

/// By the name of their entry in the webhook configuration, such as "nodetasks.nodetask.trimtab.dev".
using Checks = std::map<std::string, Check>;

inline std::string check_name(const std::string& family, const std::string& plural) {
  return fmt::format("{}.{}.trimtab.dev", plural, family);
}

void add_checks(Checks& all, const std::string& family, const std::vector<Check>& checks);

/// A check is served at this followed by its name.
inline constexpr std::string_view path_prefix = "/validate/";

/// As an AdmissionReview spells it.
std::string name_of(Operation operation);

/// Where the API server finds the webhook.
struct Endpoint {
  kube::Key service;
  std::string url;  ///< Takes the place of the Service.
};

/// A fail-closed ValidatingWebhookConfiguration that sends each check only what it can refuse. It has no `caBundle`.
Json webhook_configuration(const std::string& name, const Checks& checks, const Endpoint& endpoint);

/// The second configuration, which is installed empty and holds the entries of advisory checks.
inline std::string plans_configuration(const std::string& configuration) { return configuration + "-plans"; }

inline std::string advisory_name(const kube::Resource& kind, Operation operation) {
  return (operation == Operation::Delete ? "delete." : "") + kind.full_name();
}

/// An entry that sends each delete of `kind` or, for `Create`, each new spec to an advisory check, and fails open. It
/// has the address, `caBundle` and namespaces of `model`, a stored entry of the first configuration, and every default
/// that the API server would add.
Json advisory_webhook(const kube::Resource& kind, const std::string& check, const Json& model, Operation operation);

/// The Secret, in the operator's namespace, that holds the certificate for that configuration.
inline std::string secret_name(const std::string& configuration) { return configuration + "-webhook-tls"; }

runtime::Rules serving_rules(const std::string& configuration);
/// Needless with an outside certificate.
runtime::Rules certificate_rules(const std::string& configuration);

}  // namespace trimtab::admission
