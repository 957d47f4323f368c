#include "families/platform/controller/fleet.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/controller/rights.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

struct GraphOrigin {
  kube::Key graph;
  std::string api_version;
  std::string kind;
  kube::Key instance;
  std::string instance_uid;
  std::string revision;
};

GraphOrigin graph_origin(const Json& graph) {
  const Json& source = at(graph, "spec", "sourceRef");
  return {.graph = kube::key_of(graph),
          .api_version = text_at(source, "apiVersion"),
          .kind = text_at(source, "kind"),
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

Result<std::vector<InstanceReport>> staged_instances(runtime::Context& context, const Transform& transform) {
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  if (transform.rollout) return context.list_summaries(InstanceReport::of, instances);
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
    const kube::Resource& kind = transform.instances;
    if (origin.api_version == kind.api_version() && origin.kind == kind.kind &&
        origin.graph.ns == transform.home_of(origin.instance))
      by_instance[origin.instance.text()] = origin;
  }
  return by_instance;
}

}  // namespace

Result<Fleet> list_fleet(runtime::Context& context, const Transform& transform, bool kind_served) {
  Fleet fleet;
  if (!kind_served) return fleet;
  TRY(fleet.staged, staged_instances(context, transform));
  TRY(const auto origins, staged_graphs(context, transform));
  for (InstanceReport& instance : fleet.staged) {
    if (const auto graph = origins.find(instance.name); graph != origins.end()) {
      // A graph with another UID is from a backup, or is only said to be.
      const bool genuine = !instance.uid.empty() && graph->second.instance_uid == instance.uid;
      if (genuine) fleet.rendered.insert(graph->second.revision);
      if (genuine) instance.reached = graph->second.revision;
    }
    for (const std::string& digest : {instance.pin, instance.reached}) {
      if (is_digest(digest)) fleet.named.insert(digest);
    }
  }
  return fleet;
}

Result<Strings> values_at_stake(runtime::Context& context, const Transform& transform, const Json& schema,
                                const std::vector<Json>& earlier) {
  const auto schemas =
      std::ranges::to<std::vector>(earlier | std::views::transform([](const Json& each) { return &each; }));
  std::map<std::string, std::set<std::string>> holders;
  const auto examine = [&](const Json& instance) {
    for (const std::string& field : dropped_values(at(instance, "spec"), schema, schemas))
      holders[field].insert(kube::key_of(instance).text());
  };
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  TRY(const auto cached, context.list(instances));
  std::ranges::for_each(cached, examine);
  // The cache may lag, and may not cover every namespace.
  if (holders.empty()) {
    const Result<> listed = context.api_reader().for_each({transform.instances}, examine);
    if (!listed && (context.watched_namespaces().empty() || !kube::is_blocked(listed.error()))) return listed.error();
  }
  Strings found;
  for (const auto& [field, names] : holders)
    found.push_back(fmt::format("{} is set in {}{}", field, *names.begin(),
                                names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  return found;
}

Result<std::size_t> count_instances(runtime::Context& context, const Transform& transform) {
  TRY(const kube::Selection instances, beyond_own_share(context, transform.instances));
  return context.count(instances);
}

}  // namespace trimtab::platform
