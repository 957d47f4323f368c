#include "families/platform/controller/live_values.hpp"

#include "base/hash.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {

Result<Json> observe_live(runtime::Context& context, const Settings& settings, const Transform& transform,
                          const Json& graph) {
  const auto permit = [&](const kube::Ref& ref) -> Result<> {
    TRY_VOID(permit_anywhere(ref, settings.own_namespace));
    return permit_child(transform, context.self().key.ns, ref, Use::Read);
  };
  const auto get = [&](const kube::Ref& ref, bool owned) -> Result<std::optional<Json>> {
    TRY_VOID(permit(ref));
    if (!owned) return context.get({ref.resource, ref.key.ns, ref.key.name}, ref.key);
    kube::Selection children = runtime::owned(ref.resource);
    if (transform.namespace_scope) children.ns = ref.key.ns;
    return context.get(children, ref.key);
  };
  const auto list = [&](const kube::Ref& place, const kube::LabelSelector& labels) -> Result<std::vector<Json>> {
    TRY_VOID(permit(place));
    return context.list_within(max_observed_bytes, {place.resource, place.key.ns}, labels);
  };
  const auto checksum_key = [&] { return installation_key(context, settings, IfAbsent::Create); };
  return observe(graph, context.discovery(), Observer{get, list, checksum_key});
}

}  // namespace trimtab::platform
