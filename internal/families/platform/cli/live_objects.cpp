#include "families/platform/cli/live_objects.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {

Result<std::optional<Json>> LiveObjects::get(const kube::Ref& ref, bool owned) {
  const bool listed = owned && (ns_.empty() || ref.key.ns == ns_);
  if (listed && !listed_.contains(ref.resource)) {
    kube::Selection children = runtime::owned(ref.resource);
    children.ns = ns_;
    TRY(auto objects, client_.list(children));
    for (Json& object : objects) {
      const std::string name = identity({ref.resource, kube::key_of(object)});
      known_[name].emplace(std::move(object));
    }
    listed_.insert(ref.resource);
  }
  if (const auto known = known_.find(identity(ref)); known != known_.end()) return known->second;
  if (listed) return std::nullopt;
  TRY(auto object, client_.get(ref));
  return known_[identity(ref)] = std::move(object);
}

Reader LiveObjects::reader() {
  Reader reader = Reader::of(client_, kinds_);
  reader.get = [this](const Entry& entry) { return get(entry.ref, true); };
  reader.all_guarded = [this, list = reader.all_guarded] { return guarded_ ? *guarded_ : guarded_.emplace(list()); };
  return reader;
}

const std::string& LiveObjects::key() {
  if (!key_) {
    const auto secret = get({kube::builtin::secrets, {operator_namespace_(), checksum_key_secret}}, false);
    key_ = kube::secret_value(secret.value_or(std::nullopt).value_or(Json()), "key").value_or("");
  }
  return *key_;
}

Result<Json> LiveObjects::observed_by(const Json& graph, const std::function<Result<std::string>()>& checksum_key) {
  std::optional<Error> unread;
  const auto noting_failure = [&](auto result) {
    if (!result) unread = result.error();
    return result;
  };
  Observer observer{
      .get = [&](const kube::Ref& ref, bool owned) { return noting_failure(get(ref, owned)); },
      .list =
          [&](const kube::Ref& place, const kube::LabelSelector& labels) {
            return noting_failure(client_.list({.resource = place.resource, .ns = place.key.ns, .labels = labels}));
          }};
  if (checksum_key) observer.checksum_key = [&] { return noting_failure(checksum_key()); };
  TRY(Json observed, observe(graph, discovery_, observer));
  if (unread) return *unread;
  return observed;
}

}  // namespace trimtab::platform
