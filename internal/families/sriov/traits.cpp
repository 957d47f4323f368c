#include "families/sriov/traits.hpp"

#include "families/sriov/attachment.hpp"
#include "families/sriov/diagnosis.hpp"
#include "families/sriov/settings.hpp"
#include "kube/object.hpp"

namespace trimtab::sriov {
namespace {

Strings attachment_namespaces(const Json& network) {
  const std::string named = text_at(network, "spec", "networkNamespace");
  return {named.empty() ? kube::key_of(network).ns : named};
}

std::vector<daemon::Impact> network_in_0_3(const daemon::Case& each) {
  constexpr daemon::Change author_needs_rights{
      "NetworkAuthorNeedsRights", "a change of a network is refused unless its author may create its attachment",
      "Grant that right, or set controllers.sriov.requireAuthorRights=false"};
  const std::string target = attachment_namespaces(each.object).front();
  if (target == each.ref.key.ns || each.operator_flag("--network-require-author-rights") == "true") return {};
  return {{author_needs_rights, "it writes in the namespace " + target}};
}

daemon::KindTraits network_traits(const kube::Resource& resource, const daemon::Check& check,
                                  const char* probe_spec = "") {
  return {
      .resource = resource,
      .target_namespaces = attachment_namespaces,
      .owner_annotation = owner_annotation,
      .prerequisite = daemon::Prerequisite{attachments, "Multus", "deploy/local/network-attachment-definitions.yaml"},
      .probe_spec = probe_spec,
      .check_only_switch = check_only_flag,
      .check = check,
      .upgrades = {{"0.3.0", network_in_0_3}}};
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  const daemon::Check check = network_check();
  return {network_traits(sriov_networks, check, "{resourceName: doctor}"), network_traits(ib_networks, check),
          network_traits(ovs_networks, check)};
}

}  // namespace trimtab::sriov
