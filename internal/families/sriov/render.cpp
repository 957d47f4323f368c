#include "families/sriov/render.hpp"

#include "families/sriov/attachment.hpp"
#include "kube/names.hpp"
#include "kube/object.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::sriov {
namespace {

std::optional<kube::Resource> network_resource(const Json& document) {
  for (const kube::Resource& resource : {sriov_networks, ib_networks, ovs_networks}) {
    if (kube::group_of(document) == resource.group && text_at(document, "kind") == resource.kind) return resource;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Flag> render_flags(Settings& settings) {
  return {{resource_prefix_flag, &settings.resource_prefix, "For a network: the device plugin's prefix"},
          {operator_namespace_flag, &settings.operator_namespace,
           "For a network: the namespace whose networks may set networkNamespace. Default: any"}};
}

bool is_network(const Json& document) { return network_resource(document).has_value(); }

Result<RenderedAttachments> render_networks(const std::vector<Json>& documents, const Settings& settings,
                                            const std::string& ns) {
  TRY_VOID(settings.check());
  RenderedAttachments rendered;
  Strings errors;
  std::map<kube::Key, std::string> makers;  // by attachment
  for (Json document : documents) {
    const auto resource = network_resource(document);
    if (!resource) continue;
    Problems problems;
    const Field root(document, problems);
    if (!kube::is_dns_subdomain(kube::key_of(document).name)) {
      root["metadata"]["name"].refuse("must be a valid object name");
    } else if (kube::key_of(document).ns.empty()) {
      document["metadata"]["namespace"] = ns;
    }
    const kube::Ref ref{*resource, kube::key_of(document)};
    const Network network =
        decode_network(root, settings.operator_namespace.empty() ? ref.key.ns : settings.operator_namespace);
    if (const std::string& maker = makers.try_emplace(network.attachment, ref.text()).first->second;
        maker != ref.text())
      problems.errors.push_back(fmt::format("{} makes the attachment {} too", maker, network.attachment.text()));

    for (const std::string& warning : problems.warnings) rendered.warnings.push_back(ref.text() + ": " + warning);
    for (const std::string& error : problems.errors) errors.push_back(ref.text() + ": " + error);
    if (errors.empty())
      rendered.objects.push_back(build_attachment(network, runtime::owner_name(ref), settings.resource_prefix));
  }
  if (!errors.empty()) return invalid(join(errors, "; "));
  return rendered;
}

}  // namespace trimtab::sriov
