#pragma once

#include "kube/client.hpp"

// Keeps the credentials that an agent prints out of its Task's status, which more people can read than its log.
namespace trimtab::spawner {

/// The values that the pod gets from Secrets of that namespace, as they are now.
Result<Strings> secret_values_of(const kube::Client& client, const std::string& ns, const Json& pod_spec);

/// The lines with "(hidden)" for those values, for the credentials inside them, and for whatever has the form of a
/// well-known token, such as one that has been renewed since. A result in base64, as `response` is, stays base64.
Strings redacted(Strings lines, const Strings& values);

}  // namespace trimtab::spawner
