#pragma once

#include <functional>

#include "families/platform/api/graph.hpp"
#include "families/platform/cue/cue.hpp"
#include "kube/discovery.hpp"

// What goes into a render and what is made of its output, the same for the operator, `render` and `diff`.
namespace trimtab::platform {

/// `{metadata, spec}`, with the spec as that schema has it. `source_ref` is the Transform's `cueRef.ref`.
/// Beside them is `instance`, for a module that declares it.
Result<Json> render_input(const Json& instance, const Json& schema, const std::string& source_ref, bool with_instance);

/// `#Render.instance`: `{labels, annotations, uid}`, without trimtab's own marks and kubectl's last-applied.
Json instance_input(const Json& instance);

/// Reads one object. `owned` ones carry trimtab's mark.
using ObjectReader = std::function<Result<std::optional<Json>>(const kube::Ref& ref, bool owned)>;

/// The Secret in trimtab's namespace whose entry `key` is the installation's key. It keys the checksums of Secrets that
/// have no key of their own, the seals of guarded objects and the values in graphs.
inline constexpr const char* checksum_key_secret = "trimtab-checksum-key";

/// How live objects are read.
struct Observer {
  ObjectReader get;
  /// The objects of `place`'s kind and namespace that match.
  std::function<Result<std::vector<Json>>(const kube::Ref& place, const kube::LabelSelector& selector)> list;
  /// Asked only when it is needed. Without it, such a Secret has no `checksum`.
  std::function<Result<std::string>()> checksum_key;
};

/// The live object of each node of a stored graph that has one, by id, without what a module must not see.
/// One that may not be read counts as absent: its node reports that. Fails past `max_observed_bytes`.
Result<Json> observe(const Json& graph, kube::Discovery& discovery, const Observer& observer);

/// What a module would see of a node if `objects` were all that there is; null for nothing. For a render without a
/// cluster, so a checksum has a key that is no secret.
Result<Json> observe_among(const Node& node, const std::vector<Json>& objects);

/// Decodes a module's output, and refuses status fields that are trimtab's. An unknown key is a `ModuleMistake` if it
/// looks like a slip of a known one, and otherwise a violation of severity Warning. A graph that has a violation of
/// severity Error is given whatever else is wrong, since that is what to tell.
Result<Graph> decode_output(const Json& output, const std::string& home);

/// What a render is given of the observed objects: the parts that the module reads.
Json given_to_module(const Json& observed, const Json& reads, const Json& stored_graph);

/// The `edition_of` each observed object, by node id.
Json editions_of(const Json& observed);

/// Completes the render of a module that observes, by what it has seen and by the stored graph:
/// - While a node has no live object, the module may have left out others for want of it. Those stay, as waiting, so
///   that they are not pruned.
/// - An `Expression` that holds records which edition of its object it has judged.
/// - The warning about a missing `dependsOn` stays after the node has stopped waiting.
void complete_render(Graph& rendered, const Json& stored_graph, const Json& editions);

}  // namespace trimtab::platform
