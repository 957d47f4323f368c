#include "families/platform/controller/transform_cleanup.hpp"

#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/controller/admission/registration.hpp"
#include "families/platform/controller/fleet.hpp"
#include "families/platform/controller/rights.hpp"
#include "families/platform/controller/role_protection.hpp"
#include "families/platform/plan/gate.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

constexpr std::size_t instances_named = 10;
/// On a generated CRD between two Transforms: what of the status must last.
constexpr const char* left_record_annotation = "trimtab.dev/left-record";

Result<> set_left_record(Context& context, const Json& crd, const Json& text) {
  if (at(crd, "metadata", "annotations", left_record_annotation) == text) return {};
  TRY_VOID(context.patch({kube::builtin::crds, kube::key_of(crd)}, crd,
                         {{"metadata", {{"annotations", {{left_record_annotation, text}}}}}},
                         "the record passes to the next Transform"));
  return {};
}

/// The first page of the instances, from the API server: the cache may not cover every namespace.
Result<std::vector<kube::Key>> remaining_instances(Context& context, const Transform& transform) {
  std::ignore = count_instances(context, transform);  // so that their going brings a reconcile
  const auto page = context.api_reader().list_page({.resource = transform.instances, .metadata_only = true});
  if (!page && kube::is_not_found(page.error())) return std::vector<kube::Key>();
  if (!page) {
    return page.error().during(
        fmt::format("cannot tell whether instances remain; grant that, or leave the CRD in place with: {}",
                    annotate_command(context.self(), fmt::format("{}=true", abandon_annotation))));
  }
  return std::ranges::to<std::vector>(page->items | std::views::transform(kube::key_of));
}

Result<Outcome> serve_remaining(Context& context, const std::vector<kube::Key>& remaining,
                                const runtime::Reconciler& serve) {
  Result<Outcome> served = serve(context);
  if (!served && runtime::is_interruption(served.error())) return served;
  auto names =
      std::ranges::to<Strings>(remaining | std::views::take(instances_named) | std::views::transform(&kube::Key::text));
  if (remaining.size() > names.size()) names.emplace_back("and more");
  const bool is_amiss = !served && !served.error().is(Reason("RoleDeleted"));
  return Outcome::waiting(
      "InstancesRemain",
      fmt::format(
          "it serves these instances until they are deleted: {}. To keep them, let it go with `{}`, and apply it "
          "again{}",
          join(names, ", "), annotate_command(context.self(), fmt::format("{}=true", abandon_annotation)),
          is_amiss ? ". Meanwhile: " + served.error().message : ""));
}

bool is_own_crd(Context& context, const Json& crd) {
  const runtime::Ownership ownership = context.ownership_of(crd);
  return ownership == runtime::Ownership::Ours || ownership == runtime::Ownership::Inherited ||
         (ownership == runtime::Ownership::Unowned &&
          kube::uid_of(crd) == text_at(context.status(), "generatedCRD", "uid"));
}

}  // namespace

Result<Outcome> clean_up_transform(Context& context, Shared& shared, const runtime::Reconciler& serve) {
  const Transform transform = transform_as_far_as_valid(context.object());
  const kube::Ref crd_ref{kube::builtin::crds, {.name = transform.instances.full_name()}};
  TRY_VOID(context.get(generated_crds(), crd_ref.key));
  TRY(const auto live, context.get_live(crd_ref));
  if (live && is_own_crd(context, *live)) {
    TRY(const Json crd, context.claim_child(kube::builtin::crds, *live));
    const auto remaining =
        remaining_instances(context, LiveCrd{LiveCrd::Maker::ThisTransform, crd}.as_served(transform));
    if (!remaining || !remaining->empty()) {
      TRY(const bool namespace_goes, is_namespace_going(context, transform.key.ns));
      const auto lives_on = [&](const kube::Key& instance) { return instance.ns != transform.key.ns; };
      const bool leaves_them = context.orphaning() || Consent::of(context.object(), {}).abandons ||
                               (namespace_goes && (!remaining || std::ranges::any_of(*remaining, lives_on)));
      if (leaves_them) {
        TRY_VOID(set_left_record(context, crd, to_text(transform_record().lasting(context.status()))));
        TRY_VOID(release_roles(context, shared, transform));
        return Outcome::cleaned_up();
      }
      context.requeue_after(30s);  // nothing tells that its namespace is being deleted
      return remaining ? serve_remaining(context, *remaining, serve) : remaining.error();
    }
    TRY(const runtime::Removal removal, context.delete_child(crd_ref));
    if (removal == runtime::Removal::Terminating) return Outcome::waiting("Deleting", "waiting for the CRD to go");
  }
  TRY_VOID(unregister_checks(context, shared.settings, transform));
  TRY_VOID(remove_roles(context, shared.settings));
  TRY_VOID(remove_revisions(context, shared.settings.own_namespace));
  TRY_VOID(release_roles(context, shared, transform));
  return Outcome::cleaned_up();
}

Result<bool> inherit_record(Context& context, const LiveCrd& crd) {
  const std::string text = kube::annotation_of(crd.object, left_record_annotation);
  if (text.empty()) return false;
  if (crd.maker == LiveCrd::Maker::ThisTransform) {
    TRY_VOID(set_left_record(context, crd.object, Json()));
    return false;
  }
  const Json left = transform_record().lasting(parse_json(text).value_or(Json()));
  if (context.status().contains("resolvedCueRef") || !left.contains("resolvedCueRef")) return false;
  context.status().update(left);
  // The manifest that it is made from may well lack it, and the source has not changed for all that.
  if (const Undo undo = Undo::of(left);
      undo.is_active() && kube::annotation_of(context.object(), undo_annotation).empty())
    TRY_VOID(context.ensure_finalizer({{undo_annotation, undo.request}}));
  return true;
}

}  // namespace trimtab::platform
