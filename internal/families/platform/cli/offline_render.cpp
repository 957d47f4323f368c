#include "families/platform/cli/offline_render.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/cli/given_objects.hpp"
#include "families/platform/cli/preview.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/plan/changes.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/inventory.hpp"
#include "families/platform/render/rendering.hpp"

namespace trimtab::platform {
namespace {

/// Each render may bring nodes into being that have objects to observe in turn.
constexpr int max_observing_renders = 50;

/// An instance from the files, or one that another's module has rendered.
struct Expansion {
  std::string origin;
  const Draft* draft = nullptr;
  Json object;
  std::string node_id;  ///< Of a nested one.
  Json input;
  Result<Graph> graph;
  std::vector<Expansion> nested;

  kube::Ref ref() const { return {draft->transform.instances, kube::key_of(object)}; }
};

using Expansions = std::vector<Expansion*>;

/// Renders instances of one draft again and again, until each has seen the live objects of all its nodes.
void render_until_settled(Cue& cue, const Draft& draft, Expansions unsettled, GivenObjects& given,
                          const Capabilities& capabilities) {
  for (int round = 0; round < max_observing_renders && !unsettled.empty(); ++round) {
    std::vector<Json> inputs;
    for (const Expansion* each : unsettled) inputs.push_back(each->input);
    auto rendered = render_all(cue, draft.module, inputs, {capabilities, draft.kinds, draft.transform.key.ns});
    for (auto&& [each, graph] : std::views::zip(unsettled, rendered)) each->graph = std::move(graph);
    std::erase_if(unsettled, [&](Expansion* each) {
      if (!each->graph) return true;
      auto observed = given.observed_by(*each->graph);
      if (!observed) each->graph = observed.error();
      if (!observed || !draft.module.observes || *observed == at(each->input, "observed")) return true;
      each->input["observed"] = *std::move(observed);
      return false;
    });
  }
  for (Expansion* each : unsettled) {
    each->graph = terminal_error(
        cue_error,
        fmt::format("the nodes still change with what they observe after {} renders", max_observing_renders));
  }
}

void render_level(Cue& cue, const Drafts& drafts, const Expansions& level, GivenObjects& given,
                  const Capabilities& capabilities) {
  std::map<const Draft*, Expansions> by_draft;
  for (Expansion* each : level) {
    auto input = checked_input(*each->draft, each->object);
    if (!input) {
      each->graph = input.error();
      continue;
    }
    each->input = *std::move(input);
    each->input["observed"] = Json::object();
    by_draft[each->draft].push_back(each);
  }
  for (const Draft& draft : drafts.all) render_until_settled(cue, draft, by_draft[&draft], given, capabilities);
}

void add_nested(const Drafts& drafts, Expansion& parent) {
  for (const Node& node : parent.graph->nodes) {
    const Draft* draft = drafts.behind(node.object);
    if (draft == nullptr || node.only_reads()) continue;
    Json object = node.object;
    if (!draft->transform.instances.namespaced) object["metadata"].erase("namespace");
    std::string origin = fmt::format("{}: node {}, {} {}", parent.origin, node.id, text_at(object, "kind"),
                                     to_text(kube::key_of(object).text()));
    parent.nested.push_back({std::move(origin), draft, std::move(object), node.id});
  }
}

/// The instances of the files, each with all that is nested in it. One that is itself nested in another is left out:
/// it was given as that one's live object.
Result<std::vector<Expansion>> expand_instances(Cue& cue, const Drafts& drafts, GivenObjects& given,
                                                const Capabilities& capabilities) {
  std::vector<Expansion> roots;
  roots.reserve(drafts.instances.size());
  Expansions level;
  for (const Manifest& each : drafts.instances)
    level.push_back(&roots.emplace_back(place_in_files(each), drafts.behind(each.object), each.object));

  std::set<std::string> nested;
  std::size_t count = 0;
  for (int depth = 0; !level.empty(); ++depth) {
    if (depth > max_nested_levels || count > max_nested_instances) {
      return invalid(fmt::format("{}: instances nest more than {} deep, or there are more than {} of them",
                                 truncate(level.front()->origin, 500), max_nested_levels, max_nested_instances));
    }
    render_level(cue, drafts, level, given, capabilities);
    for (Expansion* parent : std::exchange(level, {})) {
      if (parent->graph) add_nested(drafts, *parent);
      for (Expansion& child : parent->nested) {
        nested.insert(identity(child.ref()));
        level.push_back(&child);
      }
    }
    count += level.size();
  }
  std::erase_if(roots, [&](const Expansion& root) { return nested.contains(identity(root.ref())); });
  return roots;
}

kube::Ref guessed_ref(const Drafts& drafts, const Json& object) {
  const Draft* draft = drafts.behind(object);
  kube::Ref ref{draft != nullptr ? draft->transform.instances : guessed_resource(drafts.all.front().kinds, object),
                kube::key_of(object)};
  if (!ref.resource.namespaced) ref.key.ns = "";
  return ref;
}

/// Fails for what is sure to be refused in a cluster, and gives a warning of what may be.
Result<std::optional<std::string>> check_rights_offline(const Drafts& drafts, const Expansion& instance,
                                                        const Node& node) {
  const Transform& transform = instance.draft->transform;
  const kube::Ref ref = guessed_ref(drafts, node.object);
  const bool is_known = !ref.resource.group.contains('.') || ref.resource.group.ends_with(".k8s.io") ||
                        drafts.behind(node.object) != nullptr;
  if (is_known && ref.resource.namespaced && ref.key.ns.empty()) {
    return invalid(fmt::format(
        "node {}: object.metadata.namespace: is required, because an instance of scope Cluster has none", node.id));
  }
  const std::string home = transform.home_of(instance.ref().key);
  const Result<> permitted = permit_child(transform, home, ref, node.only_reads() ? Use::Read : Use::Write);
  // What may be read is listed, so the guess of its plural is right.
  if (!permitted && permit_child(transform, home, ref, Use::Read)) return permitted.error().during("node " + node.id);
  if (!permitted) return permitted.error().message;
  if (!node.only_reads()) TRY_VOID(permit_binding(transform, ref, node.object).during("node " + node.id));
  return std::nullopt;
}

/// A nested instance is guarded by what it holds, where its Transform is among the files.
bool is_guarded_offline(const Drafts& drafts, const Expansion& instance, const Node& node) {
  if (!node.waiting_for.empty() || node.only_reads()) return false;
  if (drafts.behind(node.object) == nullptr)
    return is_guarded(node.deletion, may_hold_data(drafts.all.front().kinds, node));
  const auto holds_guarded = [&](const Expansion& nested) {
    return nested.node_id == node.id && nested.graph &&
           std::ranges::any_of(nested.graph->nodes,
                               [&](const Node& inner) { return is_guarded_offline(drafts, nested, inner); });
  };
  return is_guarded(node.deletion, std::ranges::any_of(instance.nested, holds_guarded));
}

Result<> gather(const Drafts& drafts, const GivenObjects& given, Expansion& instance, OfflineRender& result) {
  const std::string& origin = instance.origin;
  const Transform& transform = instance.draft->transform;
  if (!instance.graph) return attributed(instance.graph.error(), transform.key.text()).during(origin);
  Graph& graph = *instance.graph;
  const kube::Key graph_key{transform.home_of(instance.ref().key), graph_name(instance.ref())};

  for (const auto& [path, message, severity] : graph.violations)
    result.remarks.push_back(fmt::format("{}: {}: {}: {}", lowercase(severity), origin, path, message));
  for (const Node& node : graph.nodes) {
    if (!node.waiting_for.empty()) {
      result.waiting.push_back(fmt::format("{}: node {} waits for {}", origin, node.id, node.waiting_for));
      continue;
    }
    TRY(const auto doubt, check_rights_offline(drafts, instance, node).during(origin));
    if (doubt) result.remarks.push_back(fmt::format("warning: {}: node {}: {}", origin, node.id, *doubt));
    if (!node.secret_values.empty()) {
      result.remarks.push_back(
          fmt::format("note: {}: node {} gets {} from secretValues, which are not printed", origin, node.id,
                      join(std::ranges::to<Strings>(node.secret_values | std::views::keys), ", ")));
    }
    if (!node.made_up.empty()) {
      Strings paths;
      for (const MadeUpField& field : node.made_up) paths.push_back(field.path.text());
      result.remarks.push_back(
          fmt::format("note: {}: node {} is printed with stand-ins for what the chart makes up, in {}", origin, node.id,
                      join(paths, ", ")));
    }
    if (node.only_reads()) continue;
    const bool guarded = is_guarded_offline(drafts, instance, node);
    if (guarded) {
      result.remarks.push_back(fmt::format("note: {}: node {} is guarded: its {} is {}", origin, node.id,
                                           text_at(node.object, "kind"),
                                           outlives_graph(node) ? "never deleted" : "deleted only with consent"));
    }
    Json object = as_applied(node, graph_key, given.uid_of_graph(graph_key), guarded);
    if (guessed_ref(drafts, object).key.ns.empty()) object["metadata"].erase("namespace");
    result.objects.push_back(std::move(object));
  }
  result.instances.push_back({instance.ref(), std::move(graph)});
  for (Expansion& each : instance.nested) TRY_VOID(gather(drafts, given, each, result));
  return {};
}

/// An instance's graph is no surprise among the files, nor is what a source needs.
bool is_expected(const Drafts& drafts, const Json& object) {
  const std::string kind = text_at(object, "kind");
  return kind == graphs.kind || std::ranges::any_of(drafts.all, [&](const Draft& draft) {
           const Source& source = draft.transform.source;
           const std::string name = kube::key_of(object).name;
           if (kind == "ConfigMap") return name == source.ref;
           return kind == "Secret" &&
                  (name == source.pull_secret ||
                   std::ranges::contains(source.charts | std::views::values, name, &ChartSource::pull_secret));
         });
}

}  // namespace

Result<OfflineRender> render_offline(Cue& cue, const Drafts& drafts, const Capabilities& capabilities) {
  if (drafts.instances.empty()) {
    const kube::Resource& kind = drafts.all.front().transform.instances;
    return invalid(fmt::format(
        "the files hold no {} with the apiVersion {}; give one with -f, or ask for --crd. Beside the Transform, {}",
        kind.kind, kind.api_version(), kinds_found(drafts.others)));
  }
  GivenObjects given(drafts);
  TRY(auto roots, expand_instances(cue, drafts, given, capabilities));
  OfflineRender result;
  for (Expansion& root : roots) TRY_VOID(gather(drafts, given, root, result));
  for (const Manifest& each : drafts.others) {
    if (given.was_sought(each.object) || is_expected(drafts, each.object)) continue;
    result.remarks.push_back(
        fmt::format("warning: {} is left out: it is no instance of a Transform in the files, and no node's object",
                    place_in_files(each)));
  }
  return result;
}

}  // namespace trimtab::platform
