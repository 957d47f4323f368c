#include "families/platform/render/charts.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/encryption.hpp"
#include "families/platform/api/lists.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

const Strings stage_names{"Install", "Upgrade", "None"};  // in the order of Stage

Stage stage_in(const Json& stored) {
  const auto named = std::ranges::find(stage_names, text_at(stored, "hooks"));
  return named == stage_names.end() ? Stage::None : static_cast<Stage>(named - stage_names.begin());
}

/// Nothing for the first render that is known of.
std::optional<Stage> stage_by_past(const ChartNode& chart, const Past& past) {
  const Json& stored = at(past.graph_spec, "charts", chart.id);
  if (text_at(stored, "release") == chart.release) return stage_in(stored);
  if (const std::string applied = text_at(past.releases, chart.id); !applied.empty())
    return applied == chart.release ? Stage::None : Stage::Upgrade;
  if (stored.is_null()) return std::nullopt;
  return stage_in(stored) == Stage::Install ? Stage::Install : Stage::Upgrade;
}

Result<Stage> first_stage(const ChartObjects& objects, const std::string& ns, const Past& past) {
  if (!past.has_object || !has_install_hooks(objects)) return Stage::Install;
  for (const ChartObject& each : objects) {
    Json object = each.object;
    object["metadata"].emplace("namespace", ns);
    TRY(const bool exists, hook_events(object).empty() ? past.has_object(object) : false);
    if (exists) return Stage::None;
  }
  return Stage::Install;
}

std::optional<ChartObjects> stored_objects(const ChartNode& chart, const Json& spec) {
  if (text_at(spec, "charts", chart.id, "input") != chart.input || !spec.contains("nodes")) return std::nullopt;
  ChartObjects objects;
  for (const Json& node : at(spec, "nodes")) {
    if (!text_at(node, "id").starts_with(chart.id + "/") || !node.contains("object")) continue;
    if (node.contains("encrypted")) return std::nullopt;
    Problems none;
    objects.push_back({at(node, "object"), decode_made_up(Field(at(node, "madeUp"), none))});
  }
  return objects;
}

void note_left_out(const ChartNode& chart, const ChartObjects& objects, Strings& notes) {
  for (const ChartObject& each : objects) {
    if (is_left_out(each.object))
      notes.push_back(fmt::format("node {} leaves out {}, which is a hook for {}", chart.id, name_in_chart(each.object),
                                  join(hook_events(each.object), " and ")));
  }
}

}  // namespace

Past past_of(const Json& graph, const Json& status, std::string_view key) {
  Past past{at(graph, "spec"), at(status, "chartReleases")};
  if (Json spec = past.graph_spec; !graph.is_null() && decrypt_values(spec, key, kube::key_of(graph))) {
    for (Json& node : spec["nodes"]) node.erase("encrypted");
    past.graph_spec = std::move(spec);
  }
  return past;
}

bool has_chart_nodes(const Json& output) {
  const auto is_error = [](const Json& violation) {
    return text_at(violation, "severity").empty() || text_at(violation, "severity") == "Error";
  };
  return at(output, "nodes").is_array() && std::ranges::any_of(at(output, "nodes"), is_chart_node) &&
         std::ranges::none_of(at(output, "violations"), is_error);
}

Result<std::optional<Expanded>> expand_charts(Json output, const Charts& charts, const std::string& ns,
                                              const Past& past, const runtime::Kinds& kinds,
                                              const ChartRenderer& render) {
  Expanded expansion;
  Json nodes = Json::array();
  std::map<std::string, Strings> stand_ins;
  bool is_whole = true;
  for (Json& node : output["nodes"]) {
    if (!is_chart_node(node)) {
      nodes.push_back(std::move(node));
      continue;
    }
    Problems problems;
    const Field field(node, problems, fmt::format("output.nodes[{}]", text_at(node, "id")));
    ChartNode chart = decode_chart_node(field, charts);
    if (std::ranges::count(at(output, "nodes"), chart.id, [](const Json& each) { return text_at(each, "id"); }) > 1 ||
        std::ranges::contains(nodes, chart.id, [](const Json& each) { return text_at(each, "id"); }))
      field["id"].refuse("is also that of another node");
    TRY_VOID(problems.verdict("ModuleMistake"));

    const auto known = stage_by_past(chart, past);
    chart.is_upgrade = known == Stage::Upgrade;
    auto objects = stored_objects(chart, past.graph_spec);
    if (!objects) {
      auto rendered = render(chart);
      is_whole &= rendered.has_value();
      if (!rendered) continue;
      TRY(RenderedChart fresh, *std::move(rendered));
      note_left_out(chart, fresh.objects, expansion.notes);
      expansion.crds.append_range(fresh.crds | std::views::as_rvalue);
      objects = std::move(fresh.objects);
    }
    TRY(const Stage stage, known ? *known : first_stage(*objects, ns, past));
    Strings& ids = stand_ins[chart.id];
    for (Json& own : nodes_of_chart(chart, *std::move(objects), stage, ns, kinds))
      ids.push_back(text_at(nodes.emplace_back(std::move(own)), "id"));
    expansion.charts[chart.id] = {{"input", chart.input},
                                  {"release", chart.release},
                                  {"hooks", stage_names.at(std::to_underlying(stage))},
                                  {"last", ids.empty() ? "" : ids.back()}};
    if (ids.empty()) ids = chart.depends_on;
  }
  if (!is_whole) return std::nullopt;
  for (Json& node : nodes) {
    for (const char* edges : {"dependsOn", "after"}) {
      if (at(node, edges).is_array() && std::ranges::all_of(node[edges], &Json::is_string))
        node[edges] = with_stand_ins(strings_of(node[edges]), stand_ins);
    }
  }
  output["nodes"] = std::move(nodes);
  expansion.output = std::move(output);
  return expansion;
}

Result<Graph> graph_with_charts(Json output, const Charts& charts, const kube::Key& instance, const std::string& ns,
                                const Past& past, const runtime::Kinds& kinds,
                                const std::function<Result<RenderedChart>(const ChartNode&)>& render) {
  if (!has_chart_nodes(output)) return decode_output(output, instance.ns);
  TRY(auto finished, expand_charts(std::move(output), charts, ns, past, kinds, render));
  const Expanded expanded = std::move(finished).value_or(Expanded());
  TRY(Graph graph, decode_output(expanded.output, instance.ns));
  for (const std::string& note : expanded.notes) graph.violations.push_back({"hooks", note, "Info"});
  Strings crds;
  for (const Json& crd : expanded.crds) crds.push_back(kube::key_of(crd).name);
  if (!crds.empty())
    graph.violations.push_back(
        {"crds/", "made if they are absent, and never updated or deleted: " + join(crds, ", "), "Info"});
  return graph;
}

Json applied_releases(const Json& graph, Json releases) {
  const Json& spec = at(graph, "spec");
  if (!releases.is_object()) releases = Json::object();
  if (integer_at(graph, "status", "observedGeneration") != kube::generation_of(graph)) return releases;
  for (const auto& [id, chart] : at(spec, "charts").items()) {
    const auto last = std::ranges::find(at(spec, "nodes"), text_at(chart, "last"),
                                        [](const Json& node) { return text_at(node, "id"); });
    if (last == at(spec, "nodes").end()) continue;
    const std::string phase = text_at(graph, "status", "nodeStates", text_at(chart, "last"), "phase");
    const bool is_hook = !hook_events(at(*last, "object")).empty();
    if (stage_in(chart) == Stage::None || phase == "Ready" || (phase == "WaitingReady" && !is_hook))
      releases[id] = at(chart, "release");
  }
  if (text_at(graph, "status", "phase") == "Completed")
    std::erase_if(releases.get_ref<Json::object_t&>(),
                  [&](const auto& entry) { return !at(spec, "charts").contains(entry.first); });
  return releases;
}

}  // namespace trimtab::platform
