#include "families/platform/controller/admission/deletion.hpp"

#include "families/platform/controller/graph/observation.hpp"
#include "families/platform/controller/render_request.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// Within the 5 s that the API server waits.
constexpr Duration deletion_check_time = 3s;

bool is_garbage_collector(const admission::Review& review) {
  return review.author_name() == "system:serviceaccount:kube-system:generic-garbage-collector" ||
         review.author_name() == "system:kube-controller-manager";
}

/// Empty if nothing stands in the way.
Result<std::string> objection_to(const admission::Review& review, const Settings& settings,
                                 const kube::Client& client) {
  const Json& instance = review.old_object;
  const Consent consent = Consent::of(instance, {});
  if (consent.unprotected || consent.abandons) return "";
  const kube::Ref ref{{review.resource.group, "", text_at(instance, "kind"), review.resource.plural},
                      kube::key_of(instance)};
  kube::Key key{ref.key.ns, graph_name(ref)};
  if (key.ns.empty()) {
    TRY(const auto crd, client.get({kube::builtin::crds, {.name = ref.resource.full_name()}}));
    key.ns = transform_named_by(crd.value_or(Json())).value_or(kube::Key()).ns;
  }
  TRY(auto graph, client.get({graphs, key}));
  // The webhook does not know its caller, so it tells of a graph only to one who knows the instance's UID.
  if (graph && !is_graph_of(*graph, instance)) graph.reset();
  TRY(const auto holds,
      holds_on_deletion(Reader::of(client, settings.kinds), key, graph.value_or(Json()), instance, consent));
  return describe(holds, ref, consent);
}

}  // namespace

admission::Check deletion_check(const Settings& settings) {
  const auto guard = [settings](const admission::Review& review, const Field& object) -> Result<> {
    if (review.by_operator || review.orphans || is_garbage_collector(review) || kube::is_deleting(review.old_object))
      return {};
    run_within(deletion_check_time, {}, [&](const std::stop_token& stop) {
      const auto objection = objection_to(review, settings, review.client.until(stop));
      if (!objection) {
        object.warn("trimtab could not tell whether this holds data; if it does, the deletion will be held");
      } else if (!objection->empty()) {
        object.refuse(*objection);
      }
    });
    return {};
  };
  return {
      .resource = any_deletion, .guard = guard, .guarded_operations = {admission::Operation::Delete}, .advisory = true};
}

}  // namespace trimtab::platform
