#include "families/spawner/controller/task/children.hpp"

#include <algorithm>

#include "families/spawner/api/kinds.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Ownership;

/// Their metadata alone.
Result<std::vector<Json>> pods_labelled_for(Context& context) {
  const kube::Key& task = context.self().key;
  TRY(auto pods,
      context.list(
          {.resource = kube::builtin::pods, .labels = kube::LabelSelector::exists(task_label), .metadata_only = true},
          kube::LabelSelector::equals(task_label, kube::label_value(task.name))));
  std::erase_if(pods, [&](const Json& pod) { return kube::key_of(pod).ns != task.ns; });
  return pods;
}

}  // namespace

TaskChildren TaskChildren::of(const kube::Key& task) {
  namespace builtin = kube::builtin;
  const auto named = [&](const char* suffix) { return kube::Key{task.ns, kube::shortened(task.name + suffix)}; };
  return {.job = {builtin::jobs, {task.ns, kube::shortened(task.name, kube::max_label_length)}},
          .files = {builtin::config_maps, named("-files")},
          .plugins = {builtin::config_maps, named("-plugins")},
          .token = {builtin::secrets, named("-github-token")},
          .mcp = {builtin::secrets, named("-mcp")},
          .logins = {builtin::secrets, named("-git-logins")}};
}

Result<std::optional<Json>> find_job(Context& context, bool confirm) {
  const kube::Ref ref = TaskChildren::of(context.self().key).job;
  TRY(auto job, context.get(runtime::owned(ref.resource), ref.key));
  if (!job && confirm) {
    TRY(job, context.get_live(ref));
  }
  if (!job) return std::nullopt;
  const Ownership ownership = context.ownership_of(*job);
  const bool is_restored = ownership == Ownership::Inherited && true_at(context.status(), "restored");
  if (ownership != Ownership::Ours && !is_restored) return std::nullopt;
  if (kube::is_deleting(*job)) return job;
  TRY(job, context.claim_child(ref.resource, *job));
  return job;
}

Result<> check_job_name_is_free(Context& context) {
  const kube::Ref ref = TaskChildren::of(context.self().key).job;
  TRY(const auto job, context.get_live(ref));
  if (!job || context.ownership_of(*job) == Ownership::Ours) return {};
  return Error{runtime::reasons::name_clash, ref.text() + " already exists and was not made for this Task"};
}

Result<> take_back_mounts(Context& context) {
  for (const kube::Ref& child : TaskChildren::of(context.self().key).mounts()) {
    kube::Selection selection = runtime::owned(child.resource);
    selection.metadata_only = true;
    TRY(const auto found, context.get(selection, child.key));
    if (found && !kube::is_deleting(*found) && context.ownership_of(*found) == Ownership::Inherited)
      TRY_VOID(context.claim_child(child.resource, *found));
  }
  return {};
}

Result<Strings> pods_of_job(Context& context, const Json& job) {
  TRY(auto pods, pods_labelled_for(context));
  std::ranges::stable_sort(pods, {}, [](const Json& pod) { return text_at(pod, "metadata", "creationTimestamp"); });
  Strings names;
  for (const Json& pod : pods) {
    if (kube::has_owner(pod, kube::uid_of(job))) names.push_back(kube::key_of(pod).name);
  }
  return names;
}

Result<> delete_stray_pods(Context& context) {
  const std::string job = TaskChildren::of(context.self().key).job.key.name;
  TRY(const auto pods, pods_labelled_for(context));
  for (const Json& pod : pods) {
    if (kube::label_of(pod, "job-name") == job && at(pod, "metadata", "ownerReferences").empty() &&
        !kube::is_deleting(pod))
      TRY_VOID(context.delete_object(kube::builtin::pods, pod, "it is from a backup, and no Job has it"));
  }
  return {};
}

Result<> retire_job(Context& context, const Json& job) {
  const Json& progress = at(job, "status");
  const bool has_ended = kube::condition_holds(progress, "Complete") || kube::condition_holds(progress, "Failed");
  if (true_at(job, "spec", "suspend") || kube::is_deleting(job) ||
      (!has_ended && !true_at(context.status(), "restored") && !is_cancelled(context.object())))
    return {};
  Json change;
  change["spec"]["suspend"] = true;
  TRY_VOID(context.patch({kube::builtin::jobs, kube::key_of(job)}, job, std::move(change), "its Task has finished"));
  return {};
}

Result<> delete_children(Context& context) {
  const TaskChildren children = TaskChildren::of(context.self().key);
  TRY_VOID(context.delete_child(children.job));
  for (const kube::Ref& child : children.mounts()) TRY_VOID(context.delete_child(child));
  return {};
}

}  // namespace trimtab::spawner
