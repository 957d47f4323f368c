#include "families/platform/cli/manifest_nodes.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "families/platform/api/graph.hpp"
#include "families/platform/cli/manifests.hpp"
#include "families/platform/cli/starter.hpp"
#include "families/platform/helm/chart_object.hpp"
#include "kube/object.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::platform {
namespace {

/// What others need comes first, and kinds that are not listed come last.
const Strings kinds_in_order{"PriorityClass",
                             "Namespace",
                             "NetworkPolicy",
                             "ResourceQuota",
                             "LimitRange",
                             "PodDisruptionBudget",
                             "ServiceAccount",
                             "Secret",
                             "ConfigMap",
                             "StorageClass",
                             "PersistentVolume",
                             "PersistentVolumeClaim",
                             "CustomResourceDefinition",
                             "ClusterRole",
                             "ClusterRoleBinding",
                             "Role",
                             "RoleBinding",
                             "Service",
                             "DaemonSet",
                             "Pod",
                             "Deployment",
                             "HorizontalPodAutoscaler",
                             "StatefulSet",
                             "Job",
                             "CronJob",
                             "IngressClass",
                             "Ingress"};

/// Stands in a string for an expression, until the objects have been printed as CUE.
constexpr std::string_view expression_mark = "trimtabExpression";

Result<std::vector<Json>> read_objects(const std::string& folder) {
  std::error_code absent;
  const Path root = std::filesystem::canonical(folder, absent);
  if (absent) return invalid("there is no such folder");
  TRY(const Tree tree, tree_of_folder(root));
  std::vector<Json> objects;
  for (const Path path : tree.sizes | std::views::keys) {
    if (path.extension() != ".yaml" && path.extension() != ".yml" && path.extension() != ".json") continue;
    TRY(const auto manifests, read_manifests(Path(folder) / path));
    for (const auto& [file, object] : manifests) {
      if (kube::group_of(object) == "kustomize.config.k8s.io" || path.stem() == "kustomization")
        return invalid(file + " would be ignored; give a folder with what `kubectl kustomize` prints");
      if (text_at(object, "apiVersion").empty() || text_at(object, "kind").empty() || kube::key_of(object).name.empty())
        return invalid(file + " holds something that lacks an apiVersion, a kind or a name");
      if (is_left_out(object))
        return invalid(fmt::format("{} holds {}, a hook of Helm's for {}, which would run at once; remove it", file,
                                   name_in_chart(object), join(hook_events(object), " and ")));
      objects.push_back(object);
    }
  }
  if (objects.empty()) return invalid("there is no object in any .yaml, .yml or .json file");
  return objects;
}

/// They may have been exported from a cluster.
void tidy(std::vector<Json>& objects) {
  std::set<std::string> namespaces;
  for (const Json& object : objects)
    namespaces.insert(text_at(object, "kind") == "Namespace" ? "(made)" : kube::key_of(object).ns);
  namespaces.erase("");
  for (Json& object : objects) {
    object.erase("status");
    Json& metadata = object["metadata"];
    for (const char* key : {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"})
      metadata.erase(key);
    if (metadata.contains("annotations"))
      metadata["annotations"].erase("kubectl.kubernetes.io/last-applied-configuration");
    if (namespaces.size() == 1) metadata.erase("namespace");
  }
  std::ranges::stable_sort(
      objects, {}, [](const Json& object) { return std::ranges::find(kinds_in_order, text_at(object, "kind")); });
}

class Inputs {
 public:
  void add_for(Json& workload) {
    if (kube::group_of(workload) != "apps" || !at(workload, "spec", "template", "spec", "containers").is_array())
      return;
    const std::string name = kube::key_of(workload).name;
    Json& spec = workload["spec"];
    Json& own = schema["properties"][name];
    own.update({{"type", "object"}, {"additionalProperties", false}});
    if (spec.contains("replicas")) {
      own["properties"]["replicas"] = {{"type", "integer"}, {"minimum", 0}};
      take_from(fmt::format("Spec[{}].replicas", to_text(name)), spec["replicas"]);
    }
    for (Json& container : spec["template"]["spec"]["containers"]) {
      if (!container.contains("image")) continue;
      Json& images = own["properties"]["images"];
      images.update(
          {{"type", "object"}, {"additionalProperties", false}, {"description", "By the name of the container."}});
      images["properties"][text_at(container, "name")] = {{"type", "string"}};
      take_from(fmt::format("Spec[{}].images[{}]", to_text(name), to_text(at(container, "name"))), container["image"]);
    }
  }

  Json schema = {{"type", "object"}, {"additionalProperties", false}};
  TextMap expressions;  ///< By what stands for them in the printed text.

 private:
  void take_from(const std::string& input, Json& value) {
    const Json mark = fmt::format("{}{}", expression_mark, expressions.size());
    expressions[to_text(mark)] = fmt::format("*{} | {}", input, to_text(value));
    value = mark;
  }
};

}  // namespace

Result<ManifestNodes> nodes_of_manifests(Cue& cue, const std::string& folder) {
  ManifestNodes made;
  TRY(made.objects, read_objects(folder));
  tidy(made.objects);
  const runtime::Kinds kinds;
  Inputs inputs;
  Json nodes = Json::array();
  for (Json object : made.objects) {
    if (is_secret(object))
      made.warnings.push_back(
          fmt::format("main.cue holds the values of {}; before you commit it, use secretValues or an existing Secret",
                      name_in_chart(object)));
    inputs.add_for(object);
    Json node = {{"id", text_at(object, "kind") + "/" + kube::key_of(object).text()}};
    if (!nodes.empty()) node["after"].push_back(at(nodes.back(), "id"));
    if (kinds.of(object).has_health_rule()) node["readyWhen"].push_back({{"type", "Healthy"}});
    node["object"] = std::move(object);
    nodes.push_back(std::move(node));
  }
  TRY(const Cue::Workspace workspace, cue.open({}, {}));
  TRY_VOID(workspace.write("nodes.json", to_text(nodes)));
  TRY(made.nodes, workspace.run({"export", "--out", "cue", "nodes.json"}));
  made.nodes = with_blanks_filled(made.nodes, inputs.expressions);
  made.schema = std::move(inputs.schema);
  return made;
}

}  // namespace trimtab::platform
