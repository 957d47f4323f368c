#pragma once

#include <optional>
#include <set>

#include "kube/client.hpp"

// What `doctor` finds of sriov-network-operator, and of the nodes that it has set up.
namespace trimtab::sriov {

struct Upstream {
  kube::Key deployment;
  std::string user;             ///< Of its service account.
  std::string resource_prefix;  ///< Empty if its Deployment does not say.
  bool scaled_up = false;
  bool available = false;
};

/// Nothing if no Deployment is that operator's. `likely_namespace` is searched first, and then all.
Result<std::optional<Upstream>> find_upstream(const kube::Client& client, const std::string& likely_namespace);

/// The rights, as "create RESOURCE in NAMESPACE", that it lacks to turn a network of that kind into an attachment.
Result<Strings> missing_rights(const kube::Client& client, const Upstream& upstream, const kube::Ref& network,
                               const std::string& attachment_namespace);

/// The resources, such as "cpu" or "openshift.io/cx6", of which some node has at least one.
Result<std::set<std::string>> offered_resources(const kube::Client& client);

}  // namespace trimtab::sriov
