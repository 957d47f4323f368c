#include "families/platform/controller/shared.hpp"

#include "base/hash.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/plan/instance_report.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// Rights that have just been granted may mend what has failed.
Json terms_for_graphs(const Json& transform) {
  return {kube::uid_of(transform), at(transform, "spec"),
          kube::condition_holds(at(transform, "status"), "RBACConfigured")};
}

Json terms_for_instances(const Json& transform) {
  const Json& status = at(transform, "status");
  return {terms_for_graphs(transform), at(status, "resolvedCueRef"), at(status, "rollout", "revision")};
}

/// Whether a pin is allowed changes as a rollout goes on.
Json terms_for_pins(const Json& transform) {
  const Json& status = at(transform, "status");
  Json terms = {terms_for_instances(transform), at(status, "history"), at(status, "instanceRevisions")};
  for (const Json& wave : at(status, "rollout", "waves")) terms.push_back(at(wave, "revision"));
  return terms;
}

Strings instances_in_step(const Json& transform) { return strings_of(at(transform, "status", "rollout", "step")); }

constexpr runtime::View graphs_view{terms_for_graphs};
constexpr runtime::View instances_view{terms_for_instances, instances_in_step};
constexpr runtime::View pins_view{terms_for_pins};

/// Without its marks no controller would serve the CRD, and its instances could never be deleted. A Transform puts them
/// back itself, if it is there.
Result<> mark_abandoned_crd(runtime::Context& context, const kube::Resource& instances) {
  const kube::Ref ref{kube::builtin::crds, {.name = instances.full_name()}};
  TRY(const auto crd, context.get_live(ref));
  const auto key = transform_in_schema(crd.value_or(Json()));
  if (!crd || !key || !kube::label_of(*crd, runtime::owner_uid_label).empty()) return {};
  TRY(const auto transform, context.get(transforms, *key, graphs_view));
  if (transform && text_at(*transform, "status", "generatedCRD", "uid") == kube::uid_of(*crd)) return {};
  TRY_VOID(context.patch(ref, *crd, {{"metadata", runtime::claim_of({{transforms, *key}, "gone"}, {})}},
                         "its marks were taken off"));
  return {};
}

Result<Json> transform_in_view(runtime::Context& context, const kube::Resource& instances, const Json& crd,
                               const runtime::View& view) {
  const auto key = transform_named_by(crd);
  if (!key) return terminal_error("NotGenerated", fmt::format("no Transform owns the CRD {}", instances.full_name()));
  TRY(auto transform, context.get(transforms, *key, view, context.self().key.text()));
  if (!transform || kube::uid_of(*transform) != kube::label_of(crd, runtime::owner_uid_label))
    return terminal_error(transform_gone_reason, fmt::format("the Transform {} is gone", key->text()));
  return *std::move(transform);
}

}  // namespace

Result<bool> RecentGrants::allows(const std::string& access, const std::function<Result<bool>()>& ask) {
  if (const std::scoped_lock lock(mutex_); now() >= expiry_) {
    granted_.clear();
    expiry_ = now() + 10s;
  } else if (granted_.contains(access)) {
    return true;
  }
  TRY(const bool allowed, ask());
  const std::scoped_lock lock(mutex_);
  if (allowed) granted_.insert(access);
  return allowed;
}

void RecentGrants::forget() {
  const std::scoped_lock lock(mutex_);
  granted_.clear();
}

kube::Selection generated_crds() {
  kube::Selection selection = runtime::owned(kube::builtin::crds);
  selection.metadata_only = true;
  return selection;
}

std::string revisions_namespace(const Json& crd, const Settings& settings) {
  const std::string named = kube::annotation_of(crd, revisions_namespace_annotation);
  return named.empty() ? settings.own_namespace : named;
}

std::optional<kube::Key> transform_named_by(const Json& crd) { return runtime::owner_key(crd, transforms); }

Result<Json> transform_behind(runtime::Context& context, const kube::Resource& instances) {
  TRY(auto crd, context.get(generated_crds(), {.name = instances.full_name()}));
  if (!crd) TRY_VOID(mark_abandoned_crd(context, instances));
  return transform_in_view(context, instances, std::move(crd).value_or(Json()), graphs_view);
}

Result<Json> own_transform(runtime::Context& context, const Json& crd) {
  const bool pinned = !kube::annotation_of(context.object(), pin_annotation).empty();
  return transform_in_view(context, context.self().resource, crd, pinned ? pins_view : instances_view);
}

Result<std::string> installation_key(runtime::Context& context, const Settings& settings, IfAbsent if_absent) {
  const kube::Ref ref{kube::builtin::secrets, {settings.own_namespace, checksum_key_secret}};
  TRY(auto secret, context.get({ref.resource, ref.key.ns, ref.key.name}, ref.key));
  if (!secret && if_absent == IfAbsent::Empty) return "";
  if (!secret) {
    Json fresh = kube::new_object(ref.resource, ref.key);
    fresh["data"]["key"] = base64_encode(random_hex(32));
    TRY_VOID(context.create_if_absent(ref.resource, fresh, "the installation has no key"));
    TRY(secret, context.get_live(ref));
  }
  std::string key = kube::secret_value(secret.value_or(Json()), "key").value_or("");
  if (key.empty()) return Error{"KeyMissing", ref.text() + " has no entry named key"};
  return key;
}

Result<bool> is_namespace_going(runtime::Context& context, const std::string& ns) {
  if (ns.empty()) return false;
  TRY(const auto live, context.get_live({kube::builtin::namespaces, {.name = ns}}));
  return !live || kube::is_deleting(*live);
}

std::optional<runtime::Outcome> pause(runtime::Context& context, bool paused) {
  if (!paused) {
    kube::remove_condition(context.status(), "Paused");
    return std::nullopt;
  }
  const std::string message = fmt::format("paused by the label {}", paused_label);
  context.set_condition({"Paused", kube::Truth::True, paused_reason, message});
  return runtime::Outcome::idle(paused_reason, message);
}

Result<> note_step(runtime::Context& context, const char* type, const char* success, Result<> result) {
  context.set_condition({type, kube::truth(result.has_value()), result ? success : result.error().reason,
                         result ? "" : result.error().message});
  return result;
}

bool has_failed(const Json& object) {
  const Json& status = at(object, "status");
  const Json& ready = kube::find_condition(status, "Ready");
  return text_at(status, "phase") == "Failed" && !kube::condition_holds(status, "Paused") &&
         integer_at(ready, "observedGeneration") == kube::generation_of(object);
}

std::optional<runtime::Outcome> standing_failure(runtime::Context& context) {
  if (!has_failed(context.object())) return std::nullopt;
  const Json& ready = kube::find_condition(at(context.object(), "status"), "Ready");
  context.status()["phase"] = "Failed";
  return runtime::Outcome::failed(text_at(ready, "reason"), text_at(ready, "message"));
}

}  // namespace trimtab::platform
