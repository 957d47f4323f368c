#include "families/sriov/upstream.hpp"

#include "families/sriov/attachment.hpp"
#include "kube/builtin.hpp"

namespace trimtab::sriov {
namespace {

constexpr const char* upstream_name = "sriov-network-operator";

/// Helm names the Deployment after the release, but never changes its selector.
bool is_upstream(const Json& deployment) {
  return kube::key_of(deployment).name == upstream_name ||
         text_at(deployment, "spec", "selector", "matchLabels", "name") == upstream_name;
}

Upstream upstream_of(const Json& deployment) {
  const Json& pod = at(deployment, "spec", "template", "spec");
  const kube::Key key = kube::key_of(deployment);
  const std::string account = text_at(pod, "serviceAccountName");
  Upstream upstream{.deployment = key,
                    .user = fmt::format("system:serviceaccount:{}:{}", key.ns, account.empty() ? "default" : account),
                    .scaled_up = integer_at(deployment, "spec", "replicas") > 0,
                    .available = integer_at(deployment, "status", "availableReplicas") > 0};
  for (const Json& container : at(pod, "containers")) {
    for (const Json& variable : at(container, "env")) {
      if (text_at(variable, "name") == "RESOURCE_PREFIX") upstream.resource_prefix = text_at(variable, "value");
    }
  }
  return upstream;
}

Result<bool> upstream_may(const kube::Client& client, const Upstream& upstream, const std::string& verb,
                          const kube::Resource& resource, const std::string& ns) {
  Json review = kube::new_object(kube::builtin::subject_access_reviews, {});
  review["spec"] = {{"user", upstream.user},
                    {"groups", Strings{"system:authenticated", "system:serviceaccounts",
                                       "system:serviceaccounts:" + upstream.deployment.ns}},
                    {"resourceAttributes",
                     {{"verb", verb}, {"group", resource.group}, {"resource", resource.plural}, {"namespace", ns}}}};
  TRY(const Json answer, client.create(kube::builtin::subject_access_reviews, review));
  return true_at(answer, "status", "allowed");
}

}  // namespace

Result<std::optional<Upstream>> find_upstream(const kube::Client& client, const std::string& likely_namespace) {
  std::optional<Upstream> found;
  const auto visit = [&](const Json& deployment) {
    if (is_upstream(deployment) && !(found && found->scaled_up)) found = upstream_of(deployment);
  };
  std::ignore = client.for_each({kube::builtin::deployments, likely_namespace}, visit);
  if (!found) TRY_VOID(client.for_each({kube::builtin::deployments}, visit));
  return found;
}

Result<Strings> missing_rights(const kube::Client& client, const Upstream& upstream, const kube::Ref& network,
                               const std::string& attachment_namespace) {
  Strings missing;
  const auto require = [&](const Strings& verbs, const kube::Resource& resource, const std::string& ns) -> Result<> {
    for (const std::string& verb : verbs) {
      TRY(const bool allowed, upstream_may(client, upstream, verb, resource, ns));
      if (!allowed) missing.push_back(fmt::format("{} {} in {}", verb, resource.plural, ns));
    }
    return {};
  };
  TRY_VOID(require({"list", "watch"}, network.resource, network.key.ns));
  TRY_VOID(require({"create", "update"}, attachments, attachment_namespace));
  return missing;
}

Result<std::set<std::string>> offered_resources(const kube::Client& client) {
  std::set<std::string> names;
  TRY_VOID(client.for_each({{"", "v1", "Node", "nodes", false}}, [&](const Json& node) {
    for (const auto& [name, amount] : text_map_of(at(node, "status", "allocatable"))) {
      if (amount != "0") names.insert(name);
    }
  }));
  return names;
}

}  // namespace trimtab::sriov
