#include "conformance/lone_parent.hpp"

namespace trimtab::conformance {

LoneParent::LoneParent(const kube::Client& client, runtime::Owner owner)
    : client_(client.with({.after_request =
                               [this](std::string_view method, int /*status*/) {
                                 if (method != "GET") ++writes_;
                               }})),
      owner_(std::move(owner)) {}

Result<std::optional<Json>> LoneParent::get(const kube::Selection& selection, const kube::Key& key) {
  TRY(auto live, client_.get({selection.resource, key}));
  if (!live || !selection.contains(*live)) return std::nullopt;
  runtime::trim_for_cache(*live);
  return live;
}

void LoneParent::wrote(std::string_view /*verb*/, const kube::Ref& /*ref*/, Json& reply, std::string_view /*why*/) {
  runtime::trim_for_cache(reply);
}

Result<runtime::Removal> LoneParent::delete_object(const kube::Resource& resource, const Json& current,
                                                   std::string_view /*why*/, const runtime::ChildPolicy& /*policy*/) {
  TRY(const auto lingers, client_.remove({resource, kube::key_of(current)}, kube::uid_of(current)));
  return lingers ? runtime::Removal::Terminating : runtime::Removal::Gone;
}

}  // namespace trimtab::conformance
