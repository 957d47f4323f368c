#include "families/platform/upgrade.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/builtin.hpp"
#include "kube/quantity.hpp"
#include "runtime/kinds/health.hpp"

namespace trimtab::platform {
namespace {
namespace changed {

using daemon::Change;

// The earlier graphs do not store a `Delete`, which was the default, so a node that says so cannot be told apart.
constexpr Change guarded{"NowGuarded",
                         "unless their nodes say deletionPolicy Delete, these objects go only with consent, and "
                         "deleting their instance or graph is refused",
                         "Have scripts that mean it set trimtab.dev/deletion-protection=off on that first"};
constexpr Change mistake{"MistakeStopsGraph", "a misspelt key in a module fails the render and stops the graph",
                         "Mend the key"};
constexpr Change health{
    "HealthNeedsEvidence",
    "Healthy waits for a status that says so, and another operator's final refusal fails the instance",
    "Mend the object, give the node another readyWhen, or add the kind to the chart value kinds"};
constexpr Change replicas{"ReplicasSetBack", "spec.replicas is left only to a HorizontalPodAutoscaler",
                          "Drop the field from the module before the upgrade"};
constexpr Change claims{"ClaimsExpanded", "a StatefulSet is not Ready while its claims are smaller than their template",
                        "List persistentvolumeclaims in managedResources, or expand them yourself"};
constexpr Change status_fields{"StatusFieldTaken", "these fields of an instance's status become trimtab's",
                               "Rename them in the module"};

}  // namespace changed

/// What the earlier release has made of one node.
struct Served {
  const Node& node;
  const kube::Ref& ref;
  const Json& live;
  const runtime::Kind& kind;
};

bool lacks_evidence(const daemon::Case& each, const Served& served) {
  using enum runtime::Health::State;
  if (served.kind.built_in) return false;
  const runtime::Health::State state = runtime::health_of(served.live, served.kind).state;
  if (state == Failed && !served.node.only_reads()) return true;
  if (state == Current || !std::ranges::contains(served.node.ready_when, "Healthy", &ReadyWhen::type)) return false;
  const Json* crd = each.read({kube::builtin::crds, {.name = served.ref.resource.full_name()}});
  return state != Unknown || crd == nullptr || runtime::has_status(*crd, served.ref.resource.version);
}

bool is_scaled_by_another(const daemon::Case& each, const Served& served) {
  const Json& wanted = at(served.node.object, "spec", "replicas");
  if (served.node.only_reads() || served.node.mode == Mode::Create || wanted.is_null() ||
      wanted == at(served.live, "spec", "replicas"))
    return false;
  const auto found = each.client.list({kube::builtin::autoscalers, served.ref.key.ns}).value_or(std::vector<Json>());
  return std::ranges::none_of(found, [&](const Json& autoscaler) {
    const Json& target = at(autoscaler, "spec", "scaleTargetRef");
    return is_of_kind(target, served.ref.resource) && text_at(target, "name") == served.ref.key.name;
  });
}

/// By the claims of its first pod, which are the oldest.
bool has_smaller_claims(const daemon::Case& each, const Served& served) {
  const auto size_of = [](const Json& claim) { return at(claim, "spec", "resources", "requests", "storage"); };
  return !served.node.only_reads() &&
         std::ranges::any_of(at(served.live, "spec", "volumeClaimTemplates"), [&](const Json& wanted) {
           const std::string name = fmt::format("{}-{}-{}", kube::key_of(wanted).name, served.ref.key.name,
                                                integer_at(served.live, "spec", "ordinals", "start"));
           const Json* claim = each.read({kube::builtin::persistent_volume_claims, {served.ref.key.ns, name}});
           return claim != nullptr && kube::is_less(size_of(*claim), size_of(wanted));
         });
}

/// Null if it is missing or cannot be read. A Secret is never read.
const Json* live_object(const daemon::Case& each, const kube::Ref& ref) {
  if (ref.resource.group.empty()) return nullptr;
  const Json* live = each.read(ref);
  return live == nullptr || live->is_null() ? nullptr : live;
}

}  // namespace

std::vector<daemon::Impact> transform_in_0_3(const daemon::Case& each) {
  const std::string name = text_at(each.object, "status", "generatedCRD", "name");
  const Json* crd = name.empty() ? nullptr : each.read({kube::builtin::crds, {.name = name}});
  if (crd == nullptr || at(*crd, "spec", "versions").empty()) return {};
  const Json& fields =
      at(at(*crd, "spec", "versions").front(), "schema", "openAPIV3Schema", "properties", "status", "properties");
  Strings taken{"guardedObjects", "spentConsents", "jobRuns", "lastMove"};
  std::erase_if(taken, [&](const std::string& field) { return !fields.contains(field); });
  if (taken.empty()) return {};
  return {{changed::status_fields, join(taken, ", ")}};
}

std::vector<daemon::Impact> graph_in_0_3(const daemon::Case& each) {
  const runtime::Kinds kinds;
  Problems problems;
  const Graph graph = decode_graph(Field(at(each.object, "spec"), problems), each.ref.key.ns);
  const Inventory inventory = read_inventory(at(each.object, "status"));
  std::vector<daemon::Impact> impacts;
  for (const Json& mistake : at(each.object, "spec", "mistakes"))
    impacts.push_back({changed::mistake, text_at(mistake, "message")});

  Strings guarded;
  for (const Entry& entry : inventory | std::views::values) {
    const auto node = std::ranges::find(graph.nodes, entry.node_id, &Node::id);
    const Json* live = live_object(each, entry.ref);
    const bool has_object = node != graph.nodes.end() && !node->object.is_null();
    // A nested instance is judged by its own graph.
    const bool is_instance = live != nullptr && kube::has_finalizer(*live, instance_finalizer);
    const bool holds_data =
        has_object ? !outlives_graph(*node) && may_hold_data(kinds, *node) : kinds.of(entry.ref.resource).holds_data;
    const Deletion policy = has_object ? node->deletion : entry.policy;
    if (policy != Deletion::Orphan && is_guarded(policy, holds_data && !is_instance))
      guarded.push_back(entry.ref.text());
    if (!has_object || live == nullptr || is_instance || each.ready.status != kube::Truth::True) continue;
    const Served served{*node, entry.ref, *live, kinds.of(entry.ref.resource)};
    if (lacks_evidence(each, served)) impacts.push_back({changed::health, entry.ref.text()});
    if (is_scaled_by_another(each, served)) impacts.push_back({changed::replicas, entry.ref.text()});
    if (has_smaller_claims(each, served)) impacts.push_back({changed::claims, entry.ref.text()});
  }
  if (!guarded.empty()) impacts.push_back({changed::guarded, join(guarded, ", ")});
  return impacts;
}

}  // namespace trimtab::platform
