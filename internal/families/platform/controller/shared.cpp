#include "families/platform/controller/shared.hpp"

#include "base/hash.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {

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

kube::Selection generated_crds() {
  kube::Selection selection = runtime::owned(kube::builtin::crds);
  selection.metadata_only = true;
  return selection;
}

std::string revisions_namespace(const Json& crd, const Settings& settings) {
  const std::string named = kube::annotation_of(crd, revisions_namespace_annotation);
  return named.empty() ? settings.own_namespace : named;
}

std::optional<kube::Key> transform_named_by(const Json& crd) {
  const Strings owner = split(kube::annotation_of(crd, runtime::owner_annotation), '/');
  if (owner.size() != 3 || owner[0] != transforms.kind + "." + transforms.group) return std::nullopt;
  return kube::Key{owner[1], owner[2]};
}

Result<Json> transform_behind(runtime::Context& context, const kube::Resource& instances) {
  TRY(auto crd, context.get(generated_crds(), {.name = instances.full_name()}));
  return transform_behind(context, instances, std::move(crd).value_or(Json()));
}

Result<Json> transform_behind(runtime::Context& context, const kube::Resource& instances, const Json& crd) {
  const auto key = transform_named_by(crd);
  if (!key) return terminal_error("NotGenerated", fmt::format("no Transform owns the CRD {}", instances.full_name()));
  TRY(auto transform, context.get({transforms}, *key));
  if (!transform || kube::uid_of(*transform) != kube::label_of(crd, runtime::owner_uid_label))
    return terminal_error("TransformGone", fmt::format("the Transform {} is gone", key->text()));
  return *std::move(transform);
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
