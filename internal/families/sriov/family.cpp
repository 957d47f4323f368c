#include "families/sriov/family.hpp"

#include "admission/advice.hpp"
#include "families/sriov/reconciler.hpp"
#include "families/sriov/traits.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::sriov {
namespace {

Result<> check_network(const Settings& settings, const admission::Review& review, const Field& object) {
  const Network network = decode_network(object, settings.operator_namespace);
  if (!kube::is_dns_label(network.attachment.ns)) return {};  // refused already
  const auto check = settings.require_author_rights ? admission::require_access : admission::advise_access;
  return check(review, {"create", attachments.group, attachments.plural, {network.attachment.ns}}, object["spec"]);
}

daemon::Declaration declaration_for(const Settings& settings) {
  daemon::Declaration declaration{.traits = kind_traits()};
  if (!settings.check_only)
    declaration.rules = {runtime::allow_managing(attachments), runtime::allow_reading(kube::builtin::namespaces)};
  for (const kube::Resource& resource : {sriov_networks, ib_networks, ovs_networks}) {
    declaration.checks.push_back(
        {.resource = resource, .spec = [settings](const admission::Review& review, const Field& object) {
           return check_network(settings, review, object);
         }});
    if (settings.check_only) continue;
    declaration.controllers.push_back({
        .name = lowercase(resource.kind),
        .resource = resource,
        .reconcile = [settings](runtime::Context& context) { return reconcile(context, settings); },
        .finalizer = "netattdef.finalizers.sriovnetwork.openshift.io",
        .cleanup = [settings](runtime::Context& context) { return clean_up(context, settings); },
        .watches = {{attachments}, all_namespaces()},
        .has_observed_generation = false,  // see `note_generation`
    });
  }
  return declaration;
}

Result<daemon::Declaration> declare_with(Settings settings, const daemon::Environment& environment) {
  TRY_VOID(settings.check());
  if (settings.operator_namespace.empty()) settings.operator_namespace = environment.own_namespace;
  return declaration_for(settings);
}

}  // namespace

daemon::Family family() {
  const auto settings = std::make_shared<Settings>();
  return {
      .name = "sriov",
      .flags =
          {{resource_prefix_flag, &settings->resource_prefix, "sriov: the device plugin's prefix for resource names"},
           {check_only_flag, &settings->check_only,
            "sriov: only validate networks, and leave reconciling them to sriov-network-operator"},
           {operator_namespace_flag, &settings->operator_namespace,
            "sriov: the namespace whose networks may set networkNamespace. Default: trimtab's own"},
           {"--network-require-author-rights", &settings->require_author_rights,
            "sriov: refuse a network whose author may not create its attachment; false only warns. Default: true"}},
      .declare = [settings](const daemon::Environment& environment) { return declare_with(*settings, environment); }};
}

}  // namespace trimtab::sriov
