#include "families/spawner/controller/task/children.hpp"

#include "families/spawner/controller/task/last_usage.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Ownership;

}  // namespace

TaskChildren TaskChildren::of(const kube::Key& task) {
  namespace builtin = kube::builtin;
  const auto named = [&](const char* suffix) { return kube::Key{task.ns, kube::shortened(task.name + suffix)}; };
  return {.job = {builtin::jobs, {task.ns, kube::shortened(task.name, kube::max_label_length)}},
          .files = {builtin::config_maps, named("-files")},
          .plugins = {builtin::config_maps, named("-plugins")},
          .token = {builtin::secrets, named("-github-token")},
          .mcp = {builtin::secrets, named("-mcp")}};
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
  const TaskChildren children = TaskChildren::of(context.self().key);
  for (const kube::Ref& child : {children.files, children.plugins, children.token, children.mcp}) {
    kube::Selection selection = runtime::owned(child.resource);
    selection.metadata_only = true;
    TRY(const auto found, context.get(selection, child.key));
    if (found && !kube::is_deleting(*found) && context.ownership_of(*found) == Ownership::Inherited)
      TRY_VOID(context.claim_child(child.resource, *found));
  }
  return {};
}

Result<> retire_job(Context& context, const Json& job) {
  const Json& progress = at(job, "status");
  const bool has_ended = kube::condition_holds(progress, "Complete") || kube::condition_holds(progress, "Failed");
  if (true_at(job, "spec", "suspend") || kube::is_deleting(job) ||
      (!has_ended && !true_at(context.status(), "restored")))
    return {};
  Json change;
  change["spec"]["suspend"] = true;
  TRY_VOID(context.patch({kube::builtin::jobs, kube::key_of(job)}, job, std::move(change), "its Task has finished"));
  return {};
}

Result<runtime::Outcome> clean_up_task(Context& context) {
  TRY(const bool is_accounted_for, record_last_usage(context));
  if (!is_accounted_for) return runtime::Outcome::waiting("Deleting", "reading the agent's outputs");
  const TaskChildren children = TaskChildren::of(context.self().key);
  for (const kube::Ref& child : {children.job, children.files, children.plugins, children.token, children.mcp})
    TRY_VOID(context.delete_child(child));
  return runtime::Outcome::cleaned_up();
}

}  // namespace trimtab::spawner
