#include "walk/world.hpp"

#include <thread>

#include "admission/registration.hpp"
#include "families/platform/render/revision.hpp"
#include "families/platform/source/source.hpp"
#include "kube/status.hpp"
#include "runtime/engine/controller.hpp"

namespace trimtab::walk {
namespace {

constexpr const char* app_module = R"cue(
#Input: {disk: *true | bool, vault: *true | bool, part: *true | bool, FIELDS}
#Render: {input: _, observed: [string]: _
  let Name = input.metadata.name
  output: nodes: [
    {id: "settings", applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "settings"}},
    {id: "login", object: {apiVersion: "v1", kind: "Secret", metadata: name: "\(Name)-login"}
     secretValues: url: ["db://app:", {generate: {}}, "@db"]},
    if input.spec.disk if observed.settings != _|_ {{id: "disk", object: {
      apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "\(Name)-CLAIM"
      spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}}}},
    if input.spec.vault {{id: "vault", object: {apiVersion: "GROUP/v1", kind: "Vault", metadata: name: "\(Name)-vault"}}},
    if input.spec.part {{id: "part", object: {apiVersion: "GROUP/v1alpha1", kind: "Part", metadata: name: "\(Name)-part"}}},
    if input.spec.vault {{id: "door", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(Name)-door"}}},
    {id: "server", dependsOn: ["login", "settings", if input.spec.disk if observed.settings != _|_ {"disk"}], object: {
      apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(Name)-server"
      data: {tone: observed.settings.data.tone, version: "VERSION", if input.spec.disk {disk: "\(Name)-CLAIM"}}}},
  ]
})cue";

constexpr const char* part_module = R"cue(
#Input: {}
#Render: {input: _, output: nodes: [
  {id: "disk", object: {apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: "\(input.metadata.name)-data"
    spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}}},
  {id: "note", dependsOn: ["disk"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name}},
]})cue";

constexpr const char* app_settings =
    "rollout: {maxInFlight: 1, waves: [{name: canaries, selector: {matchLabels: {canary: 'true'}}, soak: 1s}, "
    "{name: production, approval: Manual}]}, ";

std::string replaced(std::string text, const TextMap& words) {
  for (const auto& [word, value] : words) {
    for (std::size_t found = 0; (found = text.find(word, found)) != std::string::npos; found += value.size())
      text.replace(found, word.size(), value);
  }
  return text;
}

OperatorOptions replica(const World& world, bool has_address) {
  OperatorOptions options{.families = "platform",
                          .flags = {"--leader-elect=true", "--leader-election-lease=4s"},
                          .also_watch = {world.team, world.shop},
                          .own_namespace = world.home,
                          .webhook = has_address};
  if (!has_address)
    options.flags.append_range(Strings{"--webhook-bind-address=127.0.0.1:0",
                                       "--webhook-configuration=" + world.first.webhook_configuration()});
  return options;
}

}  // namespace

bool has_field(int version, const std::string& field) {
  return field == "extra" ? version == 1 : field != "word" || version != 3;
}

std::string World::module(int number) const {
  return replaced(app_module, {{"FIELDS", fmt::format("{}{}", has_field(number, "word") ? "word?: string, " : "",
                                                      has_field(number, "extra") ? "extra?: string" : "")},
                               {"CLAIM", number == 2 ? "volume" : "data"},
                               {"VERSION", std::to_string(number)},
                               {"GROUP", group}});
}

std::string World::digest(int number) const { return must(snapshot_of_text({"inline", module(number)})).digest(); }

std::string name_of(const Json& object) { return text_at(object, "kind") + "/" + kube::key_of(object).name; }

World::World() : first(*this, replica(*this, true)), second(*this, replica(*this, false)) {
  apply(to_text(
      kube::new_object(validating_webhooks, {.name = admission::plans_configuration(first.webhook_configuration())})));
  apply(replaced(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vaults.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Vault, plural: vaults}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: GROUP}
rules:
  - {apiGroups: [GROUP], resources: ["*"], verbs: ["*"]}
  - {apiGroups: [""], resources: [configmaps, secrets, persistentvolumeclaims], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: GROUP}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: GROUP}
subjects: [{kind: ServiceAccount, namespace: $NS-system, name: trimtab}])",
                 {{"GROUP", group}}));
  EVENTUALLY(cluster().allows(first.account(), "delete", vaults, shop));
  install();
  for (const char* name : {"app", "part"}) await_ready(transforms, team + "/" + name);
}

std::string World::transform(const std::string& name, int number) const {
  return fmt::format(
      "{{apiVersion: platform.pequod.io/v1alpha1, kind: Transform, metadata: {{name: {0}, namespace: {1}}}, spec: {{"
      "group: {2}, admission: Warn, {4}, {3}, managedResources: "
      "[{{resources: [configmaps, secrets, persistentvolumeclaims]}}, {{apiGroup: {2}, resources: [vaults, "
      "parts]}}]}}}}",
      name, team, group, Platform::inline_source(name == "app" ? module(number) : part_module),
      name == "app" ? app_settings + std::string(api_versions.at(api_stage)) : "rollout: {maxInFlight: 1}");
}

void World::install() const {
  for (const std::string& name : {team, shop})
    std::ignore = client().create(namespaces, kube::new_object(namespaces, {.name = name}));
  Json settings = kube::new_object(config_maps, {shop, "settings"});
  settings["data"]["tone"] = "plain";
  std::ignore = client().create(config_maps, settings);
  for (const char* name : {"part", "app"}) std::ignore = try_apply(transform(name, version));
}

Objects World::objects() const {
  const auto ours = kube::LabelSelector::exists(revision_label);
  Objects found;
  for (const kube::Selection& selection : std::vector<kube::Selection>{{config_maps, shop},
                                                                       {secrets, shop},
                                                                       {volume_claims, shop},
                                                                       {vaults, shop},
                                                                       {parts, shop},
                                                                       {apps, shop},
                                                                       {graphs, shop},
                                                                       {transforms, team},
                                                                       {config_maps, home, "", ours},
                                                                       {crds, "", apps.full_name()},
                                                                       {crds, "", parts.full_name()}}) {
    const auto listed = client().list(selection);
    if (!listed && !kube::is_not_found(listed.error())) FAIL(listed.error().message);
    for (Json object : listed.value_or(std::vector<Json>())) {
      object.update({{"apiVersion", selection.resource.api_version()}, {"kind", selection.resource.kind}});
      found[name_of(object)] = object;
    }
  }
  for (const char* unrelated : {"ConfigMap/kube-root-ca.crt", "ConfigMap/settings"}) found.erase(unrelated);
  return found;
}

kube::Ref World::ref_of(const Json& object) const {
  const std::vector<kube::Resource> known{config_maps, secrets, volume_claims, vaults, parts,
                                          apps,        graphs,  transforms,    crds};
  return {*std::ranges::find(known, text_at(object, "kind"), &kube::Resource::kind), kube::key_of(object)};
}

bool World::try_patch(const Json& object, const Json& change) const {
  return client().patch(ref_of(object), change).has_value();
}

bool World::annotate(const Json& object, const std::string& name, const Json& value) const {
  return try_patch(object, {{"metadata", {{"annotations", {{name, value}}}}}});
}

Objects World::settle() const {
  const auto is_at_rest = [](const Operator& each) {
    return each.metric("leader_election_master_status") == 1 && each.metric("workqueue_depth") == 0 &&
           each.metric("controller_runtime_active_workers") == 0;
  };
  // A render shows in no metric while it runs, so whatever says that it is at work gets longer.
  const auto is_at_work = [](const auto& each) {
    const auto outcome = runtime::Outcome::of(at(each.second, "status"));
    return outcome.reason == "Progressing" || outcome.reason == "RemovingVersion" ||
           outcome.message.contains(" soaks ") ||
           (each.first.starts_with("App/") &&
            integer_at(each.second, "status", "observedGeneration") != kube::generation_of(each.second));
  };
  Objects seen;
  Instant since = now();
  const bool settled = became_true([&] {
    std::this_thread::sleep_for(seen.empty() ? 300ms : 600ms);
    if (!is_at_rest(first) && !is_at_rest(second)) {
      since = now();
      return false;
    }
    Objects latest = objects();
    if (latest != seen) since = now();
    seen = std::move(latest);
    return now() - since > (std::ranges::any_of(seen, is_at_work) ? 4s : 600ms);
  });
  if (!settled) FAIL("it never comes to rest");
  return seen;
}

}  // namespace trimtab::walk
