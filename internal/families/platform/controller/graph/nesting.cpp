#include "families/platform/controller/graph/nesting.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/plan/inventory.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;

constexpr std::size_t max_lineage = 16;

/// The graph whose mark the object carries and whose inventory has it. Either alone could be a tenant's work.
Result<std::optional<Json>> graph_holding(Context& context, const kube::Ref& ref, const Json& live) {
  const auto owner = runtime::owner_key(live, graphs);
  if (!owner) return std::nullopt;
  TRY(auto graph, context.get({graphs}, *owner));
  if (!graph || kube::uid_of(*graph) != kube::label_of(live, runtime::owner_uid_label) ||
      !read_inventory(at(*graph, "status")).contains(identity(ref)))
    return std::nullopt;
  return graph;
}

/// Whether a graph has a node that writes the object, or one that did and now waits for a live value.
bool has_node_for(const Json& graph, const kube::Ref& ref) {
  const Inventory inventory = read_inventory(at(graph, "status"));
  const auto entry = inventory.find(identity(ref));
  if (entry == inventory.end()) return false;
  return entry->second.claimed || std::ranges::any_of(at(graph, "spec", "nodes"), [&](const Json& node) {
           if (node.contains("waitingFor")) return text_at(node, "id") == entry->second.node_id;
           const Json& object = at(node, "object");
           const kube::Key key = kube::key_of(object);
           return text_at(node, "applyPolicy", "mode") != "Observe" && text_at(object, "kind") == ref.resource.kind &&
                  key.name == ref.key.name && (key.ns.empty() || ref.key.ns.empty() || key.ns == ref.key.ns);
         });
}

struct Lineage {
  std::vector<Json> graphs;  ///< A graph, then each one around it.
  bool is_leaving = false;   ///< One of them has dropped the instance of the one before.
};

Result<Lineage> lineage_of(Context& context, const Json& graph) {
  Lineage lineage{{graph}};
  while (lineage.graphs.size() < max_lineage && at(lineage.graphs.back(), "spec").contains("sourceRef")) {
    TRY(const kube::Ref source, source_of(context.discovery(), lineage.graphs.back()));
    TRY(const auto instance, context.get({source.resource}, source.key));
    if (!instance || kube::uid_of(*instance) != text_at(lineage.graphs.back(), "spec", "sourceRef", "uid")) break;
    TRY(auto outer, graph_holding(context, source, *instance));
    if (!outer) break;
    lineage.is_leaving |= !has_node_for(*outer, source);
    lineage.graphs.push_back(*std::move(outer));
  }
  return lineage;
}

Json nesting_of(const Json& graph) { return at(graph, "spec", "nesting"); }
constexpr runtime::View nesting_view{nesting_of};

std::optional<runtime::Index::Entry> file_by_outermost(const Json& graph) {
  const Json& nesting = at(graph, "spec", "nesting");
  if (nesting.is_null() || !at(graph, "spec").contains("sourceRef")) return std::nullopt;
  return runtime::Index::Entry{text_at(nesting, "outermost"), to_text(at(nesting, "instances"))};
}
constexpr runtime::Index graphs_by_outermost{file_by_outermost};

}  // namespace

Result<Json> place_in_nesting(Context& context, const kube::Key& graph, const std::vector<Node>& nodes) {
  std::size_t instances = 0;
  for (const Node& node : nodes) {
    if (!node.waiting_for.empty() || node.only_reads() || context.kinds().of(node.object).built_in) continue;
    const auto ref = locate(context.discovery(), node.object);
    TRY(const bool nested, ref ? is_instance_kind(context, ref->resource) : false);
    if (nested) ++instances;
  }
  if (instances == 0) return Json();

  Json around;
  if (const auto owner = runtime::owner_key(context.object(), graphs)) {
    TRY(const auto outer, context.get(graphs, *owner, nesting_view));
    if (outer && kube::uid_of(*outer) == kube::label_of(context.object(), runtime::owner_uid_label))
      around = nesting_of(*outer);
  }
  const std::string outermost = around.is_null() ? kube::uid_of(context.object()) : text_at(around, "outermost");
  const std::int64_t level = integer_at(around, "level") + 1;
  if (level > max_nested_levels)
    return terminal_error("NestedTooDeep", fmt::format("instances would nest more than {} deep", max_nested_levels));
  std::size_t total = instances;
  TRY(const auto relatives, context.lookup({graphs}, graphs_by_outermost, outermost));
  for (const runtime::Indexed& each : relatives)
    total += each.key == graph ? 0 : static_cast<std::size_t>(parse_integer(each.rank).value_or(0));
  if (total > max_nested_instances)
    return terminal_error("NestedTooWide",
                          fmt::format("more than {} instances would be nested in one", max_nested_instances));
  return Json{{"outermost", outermost}, {"level", level}, {"instances", instances}};
}

Result<> require_recursion_wanted(Context& context, const Json& graph) {
  TRY(const Lineage lineage, lineage_of(context, graph));
  const auto outer = lineage.graphs | std::views::drop(1);
  const auto is_of_own_kind = [&](const Json& each) {
    return is_of_kind(at(each, "spec", "sourceRef"), context.self().resource);
  };
  const bool is_going = lineage.is_leaving || std::ranges::any_of(outer, kube::is_deleting);
  if (!is_going || std::ranges::none_of(outer, is_of_own_kind)) return {};
  return terminal_error("NestedInLeaving", "an instance around it is being removed, so it makes no more of them");
}

Result<bool> is_instance_kind(Context& context, const kube::Resource& resource) {
  if (context.kinds().of(resource).built_in) return false;
  TRY(const auto crd, context.get(generated_crds(), {.name = resource.full_name()}));
  return crd && transform_named_by(*crd);
}

Result<kube::Ref> source_of(kube::Discovery& discovery, const Json& graph) {
  const Json& source = at(graph, "spec", "sourceRef");
  return locate(discovery, text_at(source, "apiVersion"), text_at(source, "kind"),
                {kube::key_of(graph).ns, text_at(source, "name")});
}

Result<std::optional<Entry>> given_up_by_relative(Context& context, const kube::Ref& ref, const Json& live) {
  TRY(const auto holder, graph_holding(context, ref, live));
  if (!holder) return std::nullopt;
  TRY(const Lineage ours, lineage_of(context, context.object()));
  TRY(const Lineage theirs, lineage_of(context, *holder));
  if (ours.is_leaving || kube::uid_of(ours.graphs.back()) != kube::uid_of(theirs.graphs.back())) return std::nullopt;
  if (!theirs.is_leaving && has_node_for(*holder, ref)) return std::nullopt;
  return read_inventory(at(*holder, "status")).at(identity(ref));
}

Result<std::optional<Json>> outer_graph_wanting(Context& context, const kube::Ref& ref) {
  TRY(Lineage lineage, lineage_of(context, context.object()));
  const auto outer = std::find_if(lineage.graphs.begin() + 1, lineage.graphs.end(), [&](const Json& graph) {
    return !kube::is_deleting(graph) && has_node_for(graph, ref);
  });
  if (outer == lineage.graphs.end()) return std::nullopt;
  return std::optional<Json>(std::move(*outer));
}

Result<Consent> consent_to_deletion(Context& context, const kube::Ref& ref, const Json& instance) {
  Consent consent = Consent::of(instance, {});
  TRY(const auto outer, graph_holding(context, ref, instance));
  if (!outer) return consent;
  const Entry entry = read_inventory(at(*outer, "status")).at(identity(ref));
  consent.unprotected |= entry.accepted && entry.uid == kube::uid_of(instance);
  return consent;
}

}  // namespace trimtab::platform
