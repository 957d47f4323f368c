#pragma once

#include "families/platform/api/graph.hpp"
#include "families/platform/cli/draft.hpp"
#include "families/platform/helm/helm.hpp"

// `trimtab render`: what the operator would make of the instances in some files, if the other objects there were all
// that the cluster held.
namespace trimtab::platform {

struct RenderedInstance {
  kube::Ref ref;
  Graph graph;
};

struct OfflineRender {
  std::vector<RenderedInstance> instances;  ///< Each is followed by those that are nested in it.
  Strings remarks;                          ///< Lines that start with "warning:", "info:" or "note:".
  Strings waiting;                          ///< A sentence for each node that lacks a live value.
  Json objects = Json::array();             ///< As the operator sends them, but for `secretValues`.
};

/// Fails at the first instance that does not render, naming its file.
Result<OfflineRender> render_offline(Cue& cue, const Drafts& drafts, const Capabilities& capabilities = {});

}  // namespace trimtab::platform
