#pragma once

#include <functional>

#include "families/platform/render/charts.hpp"
#include "families/platform/render/rendering.hpp"

// Rendering on a workstation, for `trimtab render` and `trimtab diff`.
namespace trimtab::platform {

/// Limits for where no operator shares the memory.
CueLimits preview_limits(std::string cue = "cue", std::string helm = "helm");

/// What a module's charts are rendered for.
struct ChartSetting {
  Capabilities capabilities;
  runtime::Kinds kinds;
  std::string home;                       ///< The namespace of the releases of instances that have none.
  std::function<Past(std::size_t)> past;  ///< Of the input at that place. Without it, all are new.
};

/// The graph for each input, or why there is none, from batches that run side by side. `progress` is told how many are
/// done, by one thread at a time.
std::vector<Result<Graph>> render_all(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                      const ChartSetting& setting = {},
                                      const std::function<void(std::size_t)>& progress = {});

/// Without a cluster to ask, a kind's plural is a guess, and so is the scope of a custom kind.
kube::Resource guessed_resource(const runtime::Kinds& kinds, const Json& object);

/// A node's object as that graph sends it. Without the graph's UID, the marks that follow from it are left out.
Json as_applied(const Node& node, const kube::Key& graph, const std::string& graph_uid, bool guarded);

}  // namespace trimtab::platform
