#include "families/platform/traits.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/api/roles.hpp"
#include "families/platform/cue/module.hpp"
#include "families/platform/graph_checks.hpp"
#include "families/platform/plan/gate.hpp"
#include "families/platform/plan/inventory.hpp"
#include "families/platform/plan/rollout.hpp"
#include "families/platform/plan/versions.hpp"
#include "families/platform/upgrade.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::platform {
namespace {

std::vector<daemon::Symptom> check_paused(const daemon::Case& each) {
  if (!is_paused(each.object)) return {};
  return {{"Paused",
           fmt::format("it has the label {}, so trimtab leaves it as it is", paused_label),
           {{"Resume it", each.shell.mark("label", each.ref, std::string(paused_label) + "-")}}}};
}

std::string rollout_command(const daemon::Shell& shell, const char* verb, const kube::Key& transform) {
  return shell.trimtab_here({"rollout", verb, "transform/" + transform.name, "-n", transform.ns});
}

std::vector<daemon::Symptom> check_transform_object(const daemon::Case& each) {
  std::vector<daemon::Symptom> symptoms = check_paused(each);
  if (each.ready.is(reasons::awaiting_approval)) {
    symptoms.push_back(
        {each.ready.reason,
         each.ready.message,
         {{"If the earlier waves are well, go on", rollout_command(each.shell, "promote", each.ref.key)}}});
  }
  for (const ManagedResource& managed : transform_as_far_as_valid(each.object).managed) {
    const std::string name = kube::Resource{.group = managed.group, .plural = managed.plural}.full_name();
    if (name.contains('*') || each.is_served(name)) continue;
    symptoms.push_back({.reason = "KindNotInstalled",
                        .cause = fmt::format("managedResources lists {}, which the API server does not have", name),
                        .fixes = {{"Install its CRD, or correct the name by this list",
                                   each.shell.kubectl({"api-resources", "--api-group=" + managed.group})}},
                        .explains = {"the API server has no kind", fmt::format(" in {}/", managed.group)}});
  }
  return symptoms;
}

std::vector<daemon::Symptom> check_graph_object(const daemon::Case& each) {
  std::vector<daemon::Symptom> symptoms = check_paused(each);
  symptoms.append_range(check_additions(each));
  symptoms.append_range(check_restored_volumes(each));
  return symptoms;
}

std::vector<daemon::Fix> mend_module(const daemon::Shell& shell, const kube::Ref& transform) {
  return {
      {"Look for the cause in the Transform's module, and in the objects that it observes. If it came with the latest "
       "revision, go back meanwhile",
       rollout_command(shell, "undo", transform.key)}};
}

daemon::Fix abandonment(const daemon::Case& each, const char* description) {
  return {description, each.shell.mark("annotate", each.ref, fmt::format("{}=true", abandon_annotation))};
}

std::vector<daemon::Fix> held_deletion_remedies(const daemon::Case& each) {
  if (!kube::is_deleting(each.object) || !each.ready.is(reasons::deletion_held)) return {};
  return {abandonment(each, "Let it go and keep its data, which one of the same name takes back")};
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
    return {{"See its instances", shell.kubectl({"get", crd, "--all-namespaces"})},
            abandonment(each, "If it was deleted by mistake, let it go and apply it again, which loses nothing")};
  }
  if (each.ready.is(reasons::rollout_halted)) return mend_module(shell, each.ref);
  const Source source = transform_as_far_as_valid(each.object).source;
  const auto has_failed_at = [&](const char* step) {
    return text_at(kube::find_condition(at(each.object, "status"), step), "status") == "False";
  };
  if (source.type == "configmap" && (has_failed_at("CueFetched") || has_failed_at("SchemaExtracted"))) {
    return {{"Mend the module, and apply it again as this ConfigMap",
             shell.kubectl("get", {kube::builtin::config_maps, {each.ref.key.ns, source.ref}}, {"-o", "yaml"})}};
  }
  // A hold's message ends with the annotation that lifts it.
  for (const std::string annotation : {accept_annotation, accept_version_removal_annotation}) {
    const std::size_t start = message.rfind(annotation + "=");
    if (start == std::string::npos) continue;
    const std::string acceptance = message.substr(start, message.find_first_of(" \"", start) - start);
    return {{"If the instances and their clients can bear it, go on", shell.mark("annotate", each.ref, acceptance)}};
  }
  return {};
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  return {
      {.resource = transforms,
       .children_in_operator_namespace = true,
       .takes_its_time =
           [](const Json& transform) { return runtime::Outcome::of(at(transform, "status")).is(reasons::rolling_out); },
       .check = check_transform_object,
       .upgrades = {{"0.3.0", transform_in_0_3}},
       .remedies = transform_remedies,
       .generator = daemon::Generator{.crd = generated_crd_name,
                                      .descendants = managed_resource_names,
                                      .needs = transform_needs,
                                      .grant = grant_transform,
                                      .lacks_rights = Reason("MissingRights"),
                                      .instance_finalizer = instance_finalizer,
                                      .instance_child = graphs,
                                      .instance_child_name = graph_name,
                                      .instance_check = check_paused,
                                      .instance_remedies = held_deletion_remedies,
                                      .own_faults = {cue_error, Reason("ModuleMistake"), Reason("InvalidGraph"),
                                                     Reason("NotPermitted")},
                                      .mend = mend_module}},
      {.resource = graphs,
       .inventory = inventory_refs,
       .probe_spec = "{nodes: []}",
       .check = check_graph_object,
       .upgrades = {{"0.3.0", graph_in_0_3}},
       .remedies = held_deletion_remedies}};
}

}  // namespace trimtab::platform
