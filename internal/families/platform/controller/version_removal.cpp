#include "families/platform/controller/version_removal.hpp"

#include "families/platform/api/names.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;

constexpr const char* closed_at = "versionsClosedAt";
/// For every API server to stop writing in the old version.
constexpr Duration time_to_close = 4s;

/// Patches each object of the selection by `change_for`, unless that gives null. An empty patch stores an object anew.
Result<> patch_each(Context& context, const kube::Selection& selection,
                    const std::function<Json(const Json&)>& change_for) {
  const auto patch = [&](Json object) -> Result<> {
    const kube::Ref ref{selection.resource, kube::key_of(object)};
    for (int attempt = 1;; ++attempt) {
      Json change = change_for(object);
      if (change.is_null()) return {};
      const auto patched = context.patch(ref, object, std::move(change), "a version is being removed");
      if (patched) return {};
      TRY(auto live, context.get_live(ref));
      if (!live) return {};
      if (!kube::is_conflict(patched.error()) || attempt == 4) return patched.error();
      object = *std::move(live);
    }
  };
  Result<> patched;
  TRY_VOID(context.api_reader().for_each(selection, [&](Json& object) {
    if (patched) patched = patch(std::move(object));
  }));
  return patched;
}

Result<> repoint_graphs(Context& context, const kube::Resource& stored) {
  return patch_each(
      context, {.resource = graphs, .labels = kube::LabelSelector::equals(transform_label, context.self().key.name)},
      [&](const Json& graph) { return references_in(stored, graph); });
}

Result<> remove_traces(Context& context, const kube::Resource& stored, const LiveCrd& crd, const Strings& closed) {
  const bool holds_others = strings_of(at(crd.object, "status", "storedVersions")) != Strings{stored.version};
  TRY_VOID(patch_each(context, {.resource = stored, .metadata_only = true}, [&](const Json& instance) {
    Json entries = managed_fields_without(instance, closed, stored);
    if (!entries.empty() && entries != at(instance, "metadata", "managedFields"))
      return Json{{"metadata", {{"managedFields", std::move(entries)}}}};
    return holds_others ? Json::object() : Json();
  }));
  TRY_VOID(repoint_graphs(context, stored));
  if (!holds_others) return {};
  TRY_VOID(context.patch({kube::builtin::crds, kube::key_of(crd.object), "status"}, crd.object,
                         {{"status", {{"storedVersions", Strings{stored.version}}}}}, "every instance is stored anew"));
  return {};
}

}  // namespace

Result<std::optional<runtime::Outcome>> remove_versions(Context& context, const kube::Resource& stored,
                                                        const LiveCrd& crd, VersionPlan& plan, Timestamp now) {
  Json& status = context.status();
  if (!plan.closing.empty()) {
    const Result<> repointed = repoint_graphs(context, stored);
    for (Version& version : plan.versions)
      version.served |= !repointed && std::ranges::contains(plan.closing, version.name);
    TRY_VOID(repointed);
    status[closed_at] = format_time(now);
  }
  if (!plan.closed.empty()) {
    status.emplace(closed_at, format_time(now));
    const Timestamp due = parse_time(text_at(status, closed_at)).value_or(now) + time_to_close;
    if (now < due) {
      context.requeue_after(std::chrono::ceil<Duration>(due - now));
    } else {
      TRY_VOID(remove_traces(context, stored, crd, plan.closed));
      std::erase_if(plan.versions, [&](const Version& each) { return std::ranges::contains(plan.closed, each.name); });
      plan.closed.clear();
    }
  }
  if (plan.closing.empty() && plan.closed.empty()) status.erase(closed_at);
  if (!plan.closing.empty() || !plan.awaiting_storage.empty()) context.checkpoint();

  if (!plan.held.empty()) {
    VersionUsers users{plan.held};
    TRY_VOID(context.api_reader().for_each({.resource = stored, .metadata_only = true},
                                           [&](const Json& instance) { users.examine(instance); }));
    return users.hold(context.self().key, kube::annotation_of(context.object(), accept_version_removal_annotation));
  }
  if (plan.closing.empty() && plan.closed.empty() && plan.awaiting_storage.empty()) return std::nullopt;
  return runtime::Outcome::waiting("RemovingVersion", "the instances are being stored anew, so that a version can go");
}

}  // namespace trimtab::platform
