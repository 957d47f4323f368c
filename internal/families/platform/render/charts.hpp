#pragma once

#include <functional>
#include <optional>

#include "families/platform/api/graph.hpp"
#include "families/platform/helm/helm.hpp"

// From the nodes of a module's output that have a `chart` to ordinary ones: the same for the operator, a plan at
// admission, `render` and `diff`.
namespace trimtab::platform {

/// What is known of an instance's earlier releases.
struct Past {
  Json graph_spec;  ///< Of its stored graph, decrypted if that is possible; null if it has none.
  Json releases;    ///< Its `status.chartReleases`.
  /// Whether the object exists as a part of a release of this name. Without it, none does.
  std::function<Result<bool>(const Json& object)> has_object;
};

/// Empty if `graph` is null. `key` is the installation's.
Past past_of(const Json& graph, const Json& status, std::string_view key);

/// Nothing while helm is at work.
using ChartRenderer = std::function<std::optional<Result<RenderedChart>>(const ChartNode&)>;

struct Expanded {
  Json output;             ///< With ordinary nodes in place of each chart's.
  Json charts;             ///< For `Graph::charts`.
  std::vector<Json> crds;  ///< Of the charts that had to be rendered.
  Strings notes;           ///< What of those is left out.
};

/// A chart whose input is as the stored graph has it is not rendered again. Nothing until all others are.
Result<std::optional<Expanded>> expand_charts(Json output, const Charts& charts, const std::string& ns,
                                              const Past& past, const runtime::Kinds& kinds,
                                              const ChartRenderer& render);

/// The graph of a module's output, for one who can wait for helm. What the charts leave out is added as violations of
/// severity Info.
Result<Graph> graph_with_charts(Json output, const Charts& charts, const kube::Key& instance, const std::string& ns,
                                const Past& past, const runtime::Kinds& kinds,
                                const std::function<Result<RenderedChart>(const ChartNode&)>& render);

/// False also if a violation stops the output, since that is what to tell.
bool has_chart_nodes(const Json& output);

/// `status.chartReleases`, with the releases that the graph has applied to their end.
Json applied_releases(const Json& graph, Json releases);

}  // namespace trimtab::platform
