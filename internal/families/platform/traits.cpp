#include "families/platform/traits.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/api/roles.hpp"
#include "families/platform/plan/inventory.hpp"
#include "families/platform/plan/rollout.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::platform {
namespace {

std::vector<daemon::Symptom> check_paused(const daemon::Case& each) {
  if (!is_paused(each.object)) return {};
  return {{"Paused",
           fmt::format("it has the label {}, so trimtab leaves it as it is", paused_label),
           {{"Resume it", each.shell.kubectl("label", each.ref, {std::string(paused_label) + "-"})}}}};
}

std::vector<kube::Ref> inventory_refs(const Json& graph) {
  std::vector<kube::Ref> refs;
  for (const auto& [name, entry] : read_inventory(at(graph, "status"))) refs.push_back(entry.ref);
  return refs;
}

std::string generated_crd_name(const Json& transform) { return text_at(transform, "status", "generatedCRD", "name"); }

Strings managed_resource_names(const Json& object) {
  Strings names;
  for (const ManagedResource& managed : transform_of(object).value_or(Transform()).managed)
    names.push_back(kube::Resource{.group = managed.group, .plural = managed.plural}.full_name());
  return names;
}

std::vector<daemon::Need> transform_needs(const Json& object) {
  const auto transform = transform_of(object);
  // Until it has got this far, an operator that makes the roles itself has had no chance to.
  if (!transform || kube::find_condition(at(object, "status"), "RBACConfigured").is_null()) return {};
  runtime::Rules children = child_rules(*transform);
  children.append_range(impersonation_rules(*transform));
  if (!kube::condition_holds(at(object, "status"), "RBACConfigured")) children.append_range(granting_rules(*transform));
  return {{instance_rules(*transform)}, {children, transform->namespace_scope ? transform->key.ns : ""}};
}

daemon::Fix grant_transform(const daemon::Case& each) {
  const daemon::Shell& shell = each.shell;
  const kube::Key account =
      daemon::account_of(each.operator_user).value_or(kube::Key{each.operator_namespace, "trimtab"});
  std::string command =
      shell.kubectl("get", each.ref, {"-o", "yaml"}) + " | " +
      shell.trimtab({"rbac", "-f", "-", "--operator-namespace", account.ns, "--service-account", account.name}) +
      " | " + shell.kubectl({"apply", "-f", "-"});
  // The chart binds a role that gathers those of all Transforms. Without it, this one must be bound itself.
  const Json* gathering = each.read({kube::builtin::cluster_role_bindings, {.name = account.name + "-transforms"}});
  if (gathering != nullptr && gathering->is_null()) {
    const std::string role = role_name(each.ref.key);
    command += " && " + shell.bind({.name = role}, role + ":" + each.operator_namespace, each.operator_user);
  }
  return {"Grant it, if you trust the Transform with that", command};
}

std::vector<daemon::Fix> transform_remedies(const daemon::Case& each) {
  const daemon::Shell& shell = each.shell;
  const std::string& message = each.ready.message;
  if (const std::string crd = generated_crd_name(each.object);
      each.ready.is(Reason("InstancesRemain")) && kube::is_dns_subdomain(crd)) {
    return {
        {"See its instances", shell.kubectl({"get", crd, "--all-namespaces"})},
        {"Delete them all, with all that they have made", shell.kubectl({"delete", crd, "--all", "--all-namespaces"})}};
  }
  // A refused revision's message ends with the annotation that accepts it.
  if (const std::size_t start = message.rfind(std::string(accept_annotation) + "="); start != std::string::npos) {
    const std::string acceptance = message.substr(start, message.find_first_of(" \"", start) - start);
    return {{"If the instances can bear it, go on", shell.kubectl("annotate", each.ref, {"--overwrite", acceptance})}};
  }
  return {};
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  return {{.resource = transforms,
           .children_in_operator_namespace = true,
           .takes_its_time = [](const Json& transform) { return at(transform, "status", "rollout").contains("step"); },
           .check = check_paused,
           .remedies = transform_remedies,
           .generator = daemon::Generator{.crd = generated_crd_name,
                                          .descendants = managed_resource_names,
                                          .needs = transform_needs,
                                          .grant = grant_transform,
                                          .lacks_rights = Reason("MissingRights"),
                                          .instance_finalizer = instance_finalizer,
                                          .instance_child = graphs,
                                          .instance_check = check_paused}},
          {.resource = graphs, .inventory = inventory_refs, .probe_spec = "{nodes: []}", .check = check_paused}};
}

}  // namespace trimtab::platform
