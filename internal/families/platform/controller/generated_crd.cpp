#include "families/platform/controller/generated_crd.hpp"

#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/versions.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

Result<LiveCrd> read_pequods_crd(runtime::Context& context, const kube::Resource& kind) {
  TRY(auto crd, context.get_live({kube::builtin::crds, {.name = kind.full_name()}}));
  if (!crd || kube::label_of(*crd, "app.kubernetes.io/managed-by") != "pequod" ||
      context.ownership_of(*crd) != runtime::Ownership::Unowned)
    return LiveCrd();
  const std::string version = text_at(stored_version(*crd), "name");
  const std::string its_kind = text_at(*crd, "spec", "names", "kind");
  if (version != kind.version || its_kind != kind.kind) {
    return terminal_error(runtime::reasons::name_clash,
                          fmt::format("Pequod's CRD {} serves {} {}; create this Transform anew with that version and "
                                      "names.kind",
                                      kind.full_name(), version, its_kind));
  }
  return LiveCrd{LiveCrd::Maker::Pequod, *std::move(crd)};
}

/// The fields, their types and which are required. Pequod guesses the rest, and leaves checking it to the module.
Json shape_of(const Json& schema) {
  Json shape = Json::object();
  for (const char* key : {"type", "required", "x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"}) {
    if (schema.contains(key)) shape[key] = at(schema, key);
  }
  if (schema.contains("additionalProperties")) shape["x-kubernetes-preserve-unknown-fields"] = true;
  if (schema.contains("items")) shape["items"] = shape_of(at(schema, "items"));
  for (const auto& [name, member] : at(schema, "properties").items()) shape["properties"][name] = shape_of(member);
  return shape;
}

}  // namespace

bool LiveCrd::is_served() const { return kube::condition_holds(at(object, "status"), "Established"); }

const Json& LiveCrd::schema_of(std::string_view part) const {
  return at(stored_version(object), "schema", "openAPIV3Schema", "properties", part);
}

Transform LiveCrd::as_served(Transform transform) const {
  if (exists()) transform.instances.version = text_at(stored_version(object), "name");
  return transform;
}

Result<LiveCrd> read_crd(runtime::Context& context, const Transform& transform) {
  TRY(auto crd, context.get(runtime::owned(kube::builtin::crds), {.name = transform.instances.full_name()}));
  if (const std::string uid = text_at(context.status(), "generatedCRD", "uid"); !crd && !uid.empty()) {
    TRY(auto live, context.get_live({kube::builtin::crds, {.name = transform.instances.full_name()}}));
    if (live && kube::uid_of(*live) == uid && context.ownership_of(*live) != runtime::Ownership::Foreign)
      return LiveCrd{LiveCrd::Maker::Unmarked, *std::move(live)};
  }
  if (!crd && transform.adopt_from == AdoptFrom::Pequod) return read_pequods_crd(context, transform.instances);
  if (!crd) return LiveCrd();
  switch (context.ownership_of(*crd)) {
    case runtime::Ownership::Ours:
      return LiveCrd{LiveCrd::Maker::ThisTransform, *std::move(crd)};
    case runtime::Ownership::Inherited:
      return LiveCrd{LiveCrd::Maker::Predecessor, *std::move(crd)};
    default:
      return LiveCrd();
  }
}

Result<> claim_crd(runtime::Context& context, const LiveCrd& crd) {
  if (crd.maker == LiveCrd::Maker::Predecessor || crd.maker == LiveCrd::Maker::Unmarked)
    TRY_VOID(context.claim_child(kube::builtin::crds, crd.object));
  return {};
}

Result<Json> apply_crd(runtime::Context& context, const Settings& settings, const Transform& transform,
                       const LiveCrd& live, const Resolved& schemas) {
  const Json schema = with_renames(schemas.schema, live.object);
  Json desired = with_guard_marks(build_crd(transform, schema, schemas.status_schema));
  desired["metadata"]["annotations"][revisions_namespace_annotation] = settings.own_namespace;
  // Only the one that has been compared with these schemas: another may have arrived since.
  const auto was_compared = [&](const Json& existing) -> Result<bool> {
    if (live.exists()) return kube::uid_of(existing) == kube::uid_of(live.object);
    if (context.ownership_of(existing) != runtime::Ownership::Inherited) return false;
    return Error{"CRDRestored", "the CRD has just been restored"};
  };
  const auto applied = context.apply(kube::builtin::crds, std::move(desired), {.may_adopt = was_compared});
  if (!applied) return explain_refusal(applied.error(), schema);
  const runtime::Applied& crd = *applied;
  const Json& names = kube::find_condition(at(crd.object, "status"), "NamesAccepted");
  if (text_at(names, "status") == "False")
    return terminal_error(runtime::reasons::name_clash, text_at(names, "message"));
  return crd.object;
}

Strings breaking_changes_to(const LiveCrd& crd, const Json& schema) {
  if (crd.maker == LiveCrd::Maker::Pequod) return breaking_changes(shape_of(crd.schema_of("spec")), shape_of(schema));
  // A CRD does not tell which of its rules a module wrote, so those are not compared.
  return breaking_changes(crd.schema_of("spec"), without_notes(with_renames(schema, crd.object)));
}

}  // namespace trimtab::platform
