#include "families/platform/controller/graph/moving_in.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/helm/chart_object.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

const kube::Resource pequod_graphs{"platform.platform.example.com", "v1alpha1", "ResourceGraph", "resourcegraphs"};

/// Pequod makes a graph the controller of its objects, and an instance the controller of its graph.
Result<bool> is_pequods_for(const kube::Client& reader, const UserObject& instance, const Json& live) {
  const Json& controller = kube::controller_of(live);
  if (text_at(controller, "apiVersion") != pequod_graphs.api_version() || text_at(controller, "kind") != graphs.kind ||
      !kube::label_of(live, runtime::owner_uid_label).empty())
    return false;
  TRY(const auto graph, reader.get({pequod_graphs, {instance.ref.key.ns, text_at(controller, "name")}}));
  return graph && kube::uid_of(*graph) == text_at(controller, "uid") &&
         text_at(kube::controller_of(*graph), "uid") == kube::uid_of(instance.object);
}

Result<bool> is_offered_by_helm_user(const UserObject& instance, const kube::Ref& ref, const Json& live) {
  const std::string release = kube::annotation_of(live, helm_release_annotation);
  const bool is_hook = !hook_events(live).empty();  // Helm names no release on those
  if ((release.empty() && !is_hook) || is_held_by_other(live, "")) return false;
  if (ref.resource.full_name() == kube::builtin::crds.full_name())
    return terminal_error(runtime::reasons::name_clash, ref.text() + " is Helm's, and adoptFrom never takes a CRD");
  const std::string adopter = runtime::owner_name(instance.ref);
  if (kube::annotation_of(live, adopted_by_annotation) == adopter) return true;
  const std::string offer = fmt::format("{}={}", adopted_by_annotation, adopter);
  if (release.empty())
    return Error{runtime::reasons::name_clash, fmt::format("{} is a hook of Helm's; its owner hands it over with: {}",
                                                           ref.text(), annotate_command(ref, offer))};
  return Error{runtime::reasons::name_clash,
               fmt::format("{} belongs to the Helm release {}; its owner hands it over with: {}", ref.text(), release,
                           annotate_command(ref, offer))};
}

}  // namespace

Result<bool> may_move_in(const kube::Client& reader, AdoptFrom from, const UserObject& instance, const kube::Ref& ref,
                         const Json& live) {
  switch (from) {
    case AdoptFrom::Pequod:
      return is_pequods_for(reader, instance, live);
    case AdoptFrom::Helm:
      return is_offered_by_helm_user(instance, ref, live);
    default:
      return false;
  }
}

Result<Json> keep_from_helm(runtime::Context& context, const GraphOptions& options, const kube::Ref& ref, Json live) {
  constexpr const char* policy_annotation = "helm.sh/resource-policy";
  const std::string release = kube::annotation_of(live, helm_release_annotation);
  if (options.adopt_from != AdoptFrom::Helm || release.empty() ||
      kube::annotation_of(live, policy_annotation) == "keep")
    return live;
  TRY(live, context.patch(ref, live, {{"metadata", {{"annotations", {{policy_annotation, "keep"}}}}}},
                          "taken over from Helm", options.account));
  context.warning_event("HelmReleaseRemains",
                        fmt::format("{} is taken over, but helm uninstall would still delete it; first upgrade the "
                                    "release {} to a chart without it",
                                    ref.text(), release));
  return live;
}

}  // namespace trimtab::platform
