#include "families/platform/controller/graph/assessment.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/controller/graph/nesting.hpp"
#include "kube/builtin.hpp"
#include "kube/conditions.hpp"

namespace trimtab::platform {
namespace {

using runtime::Health;

/// The pods of one workload mostly share their trouble.
constexpr std::size_t max_pods_read = 10;

Json versions_without_status(Json crd) {
  Json names = Json::array();
  for (const Json& version : crd["spec"]["versions"]) {
    if (!runtime::has_status(crd, text_at(version, "name"))) names.push_back(at(version, "name"));
  }
  return names;
}

Result<Health> observe_health(runtime::Context& context, const Node& node, const kube::Resource& resource,
                              const Json& live, bool is_instance) {
  // A module may call its own status fields anything.
  static const runtime::Kind instance{.health = "ReadyCondition"};
  Health health = runtime::health_of(live, is_instance ? instance : context.kinds().of(resource));
  if (health.state == Health::State::Current || !at(live, "status").empty() || kube::is_deleting(live) ||
      context.kinds().of(resource).built_in || is_instance || !asks_for_health(node.ready_when))
    return health;
  const kube::Key name{.name = resource.full_name()};
  TRY(const auto versions, context.get({kube::builtin::crds, "", name.name}, name, versions_without_status));
  return versions && std::ranges::contains(*versions, Json(resource.version)) ? Health() : health;
}

/// Empty if there is none, or if trimtab may not read the pods. Only their metadata is kept in memory.
Result<std::string> trouble_of_pods(runtime::Context& context, const Json& selector, const std::string& ns) {
  const auto labels = kube::LabelSelector::from_json(selector);
  if (!labels || labels->empty()) return "";
  kube::Selection pods{.resource = kube::builtin::pods, .metadata_only = true};
  if (!context.may_watch(pods)) pods.ns = ns;
  if (!context.may_watch(pods)) return "";
  TRY(auto members, context.list(pods, *labels));
  std::erase_if(members, [&](const Json& pod) { return kube::key_of(pod).ns != ns || kube::is_deleting(pod); });
  const auto created = [](const Json& pod) { return text_at(pod, "metadata", "creationTimestamp"); };
  std::ranges::stable_sort(members, std::greater(), created);
  for (const Json& member : members | std::views::take(max_pods_read)) {
    TRY(const auto pod, context.get_live({kube::builtin::pods, kube::key_of(member)}));
    if (const auto trouble = pod ? runtime::trouble_of(*pod) : std::nullopt)
      return fmt::format("pod {}: {}: {}", kube::key_of(member).name, trouble->reason, trouble->message);
  }
  return "";
}

Result<> explain_claim(runtime::Context& context, const Json& claim, Assessment& assessment) {
  const Json& status = at(claim, "status");
  if (kube::condition_holds(status, "FileSystemResizePending")) assessment.lets_dependents_start = true;
  const Json& name = at(claim, "spec", "storageClassName");
  if (text_at(status, "phase") == "Bound" || name == Json("") || !text_at(claim, "spec", "volumeName").empty())
    return {};
  if (name.is_null()) {
    assessment.unmet = "the claim is not bound: it names no StorageClass, and the cluster has no default one";
    return {};
  }
  TRY(const auto found, context.get({kube::builtin::storage_classes}, {.name = text_of(name)}));
  if (!found) {
    assessment.unmet = fmt::format("the claim is not bound: there is no StorageClass {}", text_of(name));
  } else if (text_at(*found, "volumeBindingMode") == "WaitForFirstConsumer") {
    assessment.unmet = "the claim is not bound until a pod that uses it has a node";
    assessment.lets_dependents_start = true;
  }
  return {};
}

Result<> explain(runtime::Context& context, const kube::Resource& resource, const Json& live, Assessment& assessment) {
  const runtime::Kind& kind = context.kinds().of(resource);
  if (kind.health == "Claim") return explain_claim(context, live, assessment);
  TRY(const std::string trouble, trouble_of_pods(context, kind.pod_selector.in(live), kube::key_of(live).ns));
  if (!trouble.empty()) assessment.unmet = assessment.unmet.value_or("") + "; " + trouble;
  return {};
}

}  // namespace

Result<Assessment> assess_object(runtime::Context& context, const Node& node, const kube::Resource& resource,
                                 const Json& live) {
  TRY(const bool nested, is_instance_kind(context, resource));
  TRY(const Health health, observe_health(context, node, resource, live, nested));
  Result<Unmet> unmet = unmet_check(node.ready_when, live, health);
  Assessment assessment{.lets_dependents_start = unmet && !*unmet,
                        .is_healthy = health.state == Health::State::Current};
  if (unmet && !node.only_reads() && node.mode != Mode::Claim) {
    if (Result<Unmet> regardless = unmet_regardless(health, nested); !regardless || !*unmet)
      unmet = std::move(regardless);
  }
  assessment.unmet = unmet ? *unmet : unmet.error().message;
  if (assessment.unmet && !assessment.is_healthy) {
    const Result<> explained = explain(context, resource, live, assessment);
    if (!explained && !kube::is_blocked(explained.error())) return explained.error();
  }
  if (!unmet) assessment.failure = terminal_error(unmet.error().reason, assessment.unmet.value_or(""));
  return assessment;
}

}  // namespace trimtab::platform
