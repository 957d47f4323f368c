#include "families/platform/controller/graph/scaling.hpp"

#include <algorithm>

#include "kube/builtin.hpp"
#include "kube/quantity.hpp"
#include "runtime/apply/managed_fields.hpp"

namespace trimtab::platform {
namespace {

constexpr std::int64_t max_ordinals = 1000;

/// Empty for an object that is no autoscaler.
std::string target_of(const Json& autoscaler) {
  const Json& target = at(autoscaler, "spec", "scaleTargetRef");
  if (target.is_null()) return "";
  // KEDA's may leave the kind out.
  return fmt::format("{} {}", target.contains("kind") ? text_at(target, "kind") : kube::builtin::deployments.kind,
                     kube::Key{kube::key_of(autoscaler).ns, text_at(target, "name")}.text());
}

const runtime::Index autoscalers_by_target{[](const Json& autoscaler) -> std::optional<runtime::Index::Entry> {
  return runtime::Index::Entry{.value = target_of(autoscaler)};
}};

/// Gives what is still under way, if anything.
Result<std::string> expand_claim(GraphState& state, const GraphOptions& options, const kube::Ref& ref,
                                 const Json& size) {
  TRY(const auto claim, state.context.get({ref.resource}, ref.key));
  if (!claim || kube::is_deleting(*claim)) return "";
  if (const Json& request = at(*claim, "spec", "resources", "requests", "storage"); kube::is_less(request, size)) {
    const std::string doing = fmt::format("expanding {} from {} to {}", ref.text(), text_of(request), text_of(size));
    TRY_VOID(options.permit(ref, {}).during(doing));
    Json change;
    change["spec"]["resources"]["requests"]["storage"] = size;
    TRY_VOID(
        state.context.patch(ref, *claim, std::move(change), "its template has grown", options.account).during(doing));
  }
  if (!kube::is_less(at(*claim, "status", "capacity", "storage"), size)) return "";
  return fmt::format("{} is being expanded to {}", ref.text(), text_of(size));
}

}  // namespace

Result<Scaling> observe_scaling(runtime::Context& context, const Graph& graph, const Node& node, const kube::Ref& ref,
                                const Json& live) {
  const Json& wanted = at(node.object, "spec", "replicas");
  const bool is_ours = runtime::applied_fields(live, node.field_manager).field("spec").field("replicas").is_held();
  // No autoscaler starts a workload that has been stopped.
  if (wanted == 0 || (!wanted.is_null() && is_ours && at(live, "spec", "replicas") == 0)) return Scaling();
  const bool scalable = context.kinds().of(ref.resource).scalable;
  if (wanted.is_null() && !is_ours && !scalable) return Scaling();

  const std::string target = ref.resource.kind + " " + ref.key.text();
  TRY(const auto autoscalers, context.lookup({kube::builtin::autoscalers}, autoscalers_by_target, target, 1));
  if (!autoscalers.empty()) return Scaling{true, autoscalers.front().key.name};
  if (!wanted.is_null()) return Scaling();
  const auto planned =
      std::ranges::find(graph.nodes, target, [](const Node& other) { return target_of(other.object); });
  return planned == graph.nodes.end() ? Scaling{scalable} : Scaling{true, kube::key_of(planned->object).name};
}

Result<std::string> expand_claims(GraphState& state, const GraphOptions& options, const Json& live) {
  const kube::Key key = kube::key_of(live);
  const std::int64_t first = integer_at(live, "spec", "ordinals", "start");
  const std::int64_t count = std::min(integer_at(live, "spec", "replicas"), max_ordinals);
  std::string under_way;
  for (const Json& claim_template : state.context.kinds().of(live).claim_templates.in(live)) {
    for (std::int64_t ordinal = first; ordinal < first + count; ++ordinal) {
      const std::string name = fmt::format("{}-{}-{}", kube::key_of(claim_template).name, key.name, ordinal);
      TRY(std::string pending, expand_claim(state, options, {kube::builtin::persistent_volume_claims, {key.ns, name}},
                                            at(claim_template, "spec", "resources", "requests", "storage")));
      if (under_way.empty()) under_way = std::move(pending);
    }
  }
  return under_way;
}

}  // namespace trimtab::platform
