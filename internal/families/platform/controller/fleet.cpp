#include "families/platform/controller/fleet.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/controller/rights.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

/// Of one Transform's series. A reason comes from a status, which a tenant may be able to write.
constexpr std::size_t max_reasons = 20;

struct GraphOrigin {
  kube::Key graph;
  std::string group;
  kube::Key instance;
  std::string instance_uid;
  std::string revision;
};

GraphOrigin graph_origin(const Json& graph) {
  const Json& source = at(graph, "spec", "sourceRef");
  return {.graph = kube::key_of(graph),
          .group = kube::group_of(source),
          .instance = {text_at(source, "namespace"), text_at(source, "name")},
          .instance_uid = text_at(source, "uid"),
          .revision = text_at(graph, "spec", "revision")};
}

std::optional<runtime::Index::Entry> file_by_pin(const Json& instance) {
  std::string pin = kube::annotation_of(instance, pin_annotation);
  if (pin.empty()) return std::nullopt;
  return runtime::Index::Entry{.rank = std::move(pin)};
}

constexpr runtime::Index instances_by_pin{file_by_pin};

/// The objects of all namespaces if trimtab may watch them, also where `--watch-namespaces` names a few.
Result<kube::Selection> beyond_own_share(runtime::Context& context, kube::Resource resource,
                                         kube::LabelSelector labels = {}) {
  if (context.watched_namespaces().empty() || !resource.namespaced) return kube::Selection{std::move(resource)};
  RecentGrants none;
  TRY(const Strings missing, missing_rights(context.api_reader(), {runtime::allow(resource, {"watch"})}, "", none));
  if (!missing.empty()) return kube::Selection{std::move(resource)};
  resource.namespaced = false;  // which makes it one watch, on the path without a namespace
  return kube::Selection{.resource = std::move(resource), .labels = std::move(labels)};
}

Result<Census> take_census(runtime::Context& context, const kube::Selection& instances) {
  TRY(const auto standings, context.list_summaries(Standing::of, instances));
  Census census{.total = standings.size()};
  std::map<std::pair<bool, std::string>, double> counts{{{true, "Completed"}, 0}};
  for (const auto& [ready, failing, reason] : standings) {
    if (ready) ++census.ready;
    if (failing) ++census.failing;
    const bool fits = counts.contains({ready, reason}) || (counts.size() < max_reasons && reason.size() <= 64);
    ++counts[{ready, fits ? reason : "Other"}];
  }
  for (const auto& [state, count] : counts)
    census.by_reason[{{"ready", state.first ? "true" : "false"}, {"reason", state.second}}] = count;
  return census;
}

using NamespaceLabels = std::pair<std::string, kube::FlatLabels>;
NamespaceLabels labels_of_namespace(const Json& ns) { return {kube::key_of(ns).name, kube::FlatLabels(ns)}; }

Result<std::vector<InstanceReport>> instances_in_waves(runtime::Context& context, const RolloutPolicy& policy,
                                                       const kube::Selection& instances) {
  TRY(auto reports, context.list_summaries(InstanceReport::of, instances));
  std::map<std::string, kube::FlatLabels> namespaces;
  if (policy.selects_namespaces()) {
    TRY(const auto listed, context.list_summaries(labels_of_namespace, namespace_labels()));
    namespaces.insert_range(listed);
  }
  for (InstanceReport& each : reports)
    each.wave = policy.wave_of(each.labels, namespaces[each.name.substr(0, each.name.find('/'))]);
  return reports;
}

Result<std::vector<InstanceReport>> pinned_instances(runtime::Context& context, const kube::Selection& instances) {
  TRY(const auto pinned, context.lookup(instances, instances_by_pin, ""));
  std::vector<InstanceReport> reports;
  reports.reserve(pinned.size());
  for (const runtime::Indexed& each : pinned) reports.push_back({.name = each.key.text(), .pin = each.rank});
  return reports;
}

/// By the name of their instance.
Result<std::map<std::string, GraphOrigin>> staged_graphs(runtime::Context& context, const Transform& transform) {
  auto filter = kube::LabelSelector::equals(transform_label, transform.key.name);
  if (!transform.rollout) filter.requirements.push_back({.name = pin_annotation});
  TRY(const kube::Selection selection, beyond_own_share(context, graphs, filter));
  TRY(const auto origins, context.list_summaries(graph_origin, selection, filter));
  std::map<std::string, GraphOrigin> by_instance;
  for (const GraphOrigin& origin : origins) {
    if (origin.group == transform.instances.group &&
        origin.graph ==
            kube::Key{transform.home_of(origin.instance), graph_name({transform.instances, origin.instance})})
      by_instance[origin.instance.text()] = origin;
  }
  return by_instance;
}

}  // namespace

Result<Fleet> list_fleet(runtime::Context& context, const Transform& transform, bool kind_served) {
  Fleet fleet;
  if (!kind_served) return fleet;
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  TRY(fleet.census, take_census(context, instances));
  TRY(fleet.staged, transform.rollout ? instances_in_waves(context, *transform.rollout, instances)
                                      : pinned_instances(context, instances));
  TRY(const auto origins, staged_graphs(context, transform));
  for (InstanceReport& instance : fleet.staged) {
    if (const auto graph = origins.find(instance.name); graph != origins.end()) {
      // A graph with another UID is from a backup, or is only said to be.
      const bool genuine = !instance.uid.empty() && graph->second.instance_uid == instance.uid;
      if (genuine) fleet.rendered.insert(graph->second.revision);
      if (genuine) instance.reached = graph->second.revision;
    }
    for (const std::string& digest : {instance.pin, instance.reached, instance.revision}) {
      if (is_digest(digest)) fleet.named.insert(digest);
    }
  }
  return fleet;
}

Result<bool> has_live_instance(runtime::Context& context, const Transform& transform) {
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  const Strings& watched = context.watched_namespaces();
  for (const std::string& ns : instances.resource.namespaced && !watched.empty() ? watched : Strings{""}) {
    TRY(const kube::Page page,
        context.api_reader().list_page({.resource = instances.resource, .ns = ns, .metadata_only = true}, "", 1));
    if (!page.items.empty()) return true;
  }
  return false;
}

Result<Strings> values_at_stake(runtime::Context& context, const Transform& transform, ValuesAtStake values) {
  const auto examine = [&](const Json& instance) { values.examine(instance); };
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  TRY(const auto cached, context.list(instances));
  std::ranges::for_each(cached, examine);
  // The cache may lag, and may not cover every namespace.
  if (values.holders.empty()) {
    const Result<> listed = context.api_reader().for_each({transform.instances}, examine);
    if (!listed && (context.watched_namespaces().empty() || !kube::is_blocked(listed.error()))) return listed.error();
  }
  return values.sentences();
}

Result<std::size_t> count_instances(runtime::Context& context, const Transform& transform) {
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  return context.count(instances);
}

}  // namespace trimtab::platform
