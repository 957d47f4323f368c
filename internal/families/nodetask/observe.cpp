#include "families/nodetask/observe.hpp"

#include "families/nodetask/revisions.hpp"
#include "kube/builtin.hpp"

namespace trimtab::nodetask {
namespace {

Result<kube::Selection> selected_pods(const Json& workload) {
  TRY(auto selector, kube::LabelSelector::from_json(at(workload, "spec", "selector")));
  return kube::Selection{.resource = kube::builtin::pods, .ns = kube::key_of(workload).ns, .labels = selector};
}

/// Keeps those of the selected pods that the workload owns.
Result<Workload> assemble(const kube::Client& client, const kube::Resource& resource, const Json& object,
                          kube::Selection selection, std::vector<Pod> selected) {
  Workload workload = Workload::of(resource, object);
  TextMap workload_uids;  // by the UID of a pod's controller, so that each ReplicaSet is read once
  for (Pod& pod : selected) {
    const std::string controller = text_at(pod.controller, "uid");
    if (!workload_uids.contains(controller)) {
      TRY(const Json owner, workload_of(client, pod));
      workload_uids[controller] = text_at(owner, "uid");
    }
    pod.stuck = pod.deadline && *pod.deadline <= wall_clock();
    if (workload_uids.at(controller) == workload.uid) workload.pods.push_back(std::move(pod));
  }
  if (may_be_outdated(workload, object)) {
    selection.resource = controller_revisions;
    TRY(const auto revisions, client.list(selection));
    note_template_changes(workload, object, revisions);
  }
  return workload;
}

}  // namespace

Result<std::optional<Workload>> read_workload(runtime::Context& context, const kube::Ref& ref) {
  TRY(const auto object, context.get({ref.resource, ref.key.ns}, ref.key));
  if (!object) return std::nullopt;
  TRY(const kube::Selection selection, selected_pods(*object));
  TRY(auto pods, context.list_summaries(Pod::of, selection));
  TRY(Workload workload, assemble(context.api_reader(), ref.resource, *object, selection, std::move(pods)));
  for (const Pod& pod : workload.pods) {
    if (pod.deadline && !pod.stuck) context.requeue_after(time_until(*pod.deadline));
  }
  return std::optional(std::move(workload));
}

Result<std::optional<Workload>> read_live_workload(const kube::Client& client, const kube::Ref& ref) {
  TRY(const auto object, client.get(ref));
  if (!object) return std::nullopt;
  TRY(const kube::Selection selection, selected_pods(*object));
  std::vector<Pod> pods;
  TRY_VOID(client.for_each(selection, [&](const Json& pod) { pods.push_back(Pod::of(pod)); }));
  TRY(Workload workload, assemble(client, ref.resource, *object, selection, std::move(pods)));
  return std::optional(std::move(workload));
}

Result<Json> workload_of(const kube::Client& client, const Pod& pod) {
  if (text_at(pod.controller, "kind") != kube::builtin::replica_sets.kind) return pod.controller;
  TRY(const auto replica_set, client.get({kube::builtin::replica_sets, {pod.key.ns, text_at(pod.controller, "name")}}));
  if (!replica_set || kube::uid_of(*replica_set) != text_at(pod.controller, "uid")) return Json();
  return kube::controller_of(*replica_set);
}

}  // namespace trimtab::nodetask
