#pragma once

#include "families/platform/api/graph.hpp"
#include "families/platform/controller/shared.hpp"

// From an instance to the input of its render, and from the render to its graph.
namespace trimtab::platform {

/// Everything that a graph's content follows from.
struct RenderRequest {
  Transform transform;
  std::string revision;  ///< Empty while the Transform has none.
  Json stored;           ///< Its ConfigMap; null if that is gone.
  bool pinned = false;
  bool observes = false;
  Json reads;       ///< As the module has them.
  Charts charts;    ///< Without their files.
  Strings lacking;  ///< The fields that the instance sets, and that only the Transform's newer revision has.
  Json input;       ///< Without live values, so that they alone cause no write.

  bool is_staged() const { return pinned || transform.rollout; }
  std::string input_hash() const;
  /// What to tell of `lacking`.
  std::string lack_in_words() const;
  Result<> require_stored() const;
  Result<Module> load() const;
};

/// Gives the ConfigMap of the revision with that digest.
using RevisionReader = std::function<Result<std::optional<Json>>(const std::string& digest)>;

/// Of the generated CRD, the metadata will do. `revision` is what `revision_for` gives.
Result<RenderRequest> render_request(const Json& transform, const Json& crd, const Json& instance, std::string revision,
                                     const RevisionReader& read);

/// Empty unless the graph is this very instance's.
std::string graph_revision(const Json& graph, const Json& instance);

/// Whether trimtab has made the graph for this very instance. Admission lets no one else store its UID there.
bool is_graph_of(const Json& graph, const Json& instance);

bool is_rendered_from(const Json& graph, const RenderRequest& request, const Json& instance);

/// The ResourceGraph for a module's `output`, which decodes to `content`. `key` gives the installation's.
Result<Json> build_graph(const RenderRequest& request, const Json& instance, const Json& output, const Graph& content,
                         const std::function<Result<std::string>()>& key, Timestamp now);

}  // namespace trimtab::platform
