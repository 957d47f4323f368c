#pragma once

#include <functional>

#include "families/platform/controller/shared.hpp"
#include "families/platform/plan/planner.hpp"

// What the gate must know of the objects that could be deleted. It reads, and decides nothing.
namespace trimtab::platform {

/// How the objects are read: through a reconcile, or for a preview straight from the API server.
struct Reader {
  kube::Client client;
  runtime::Kinds kinds;
  std::function<Result<std::optional<Json>>(const Entry&)> get;
  std::function<Result<bool>(const kube::Resource&)> is_instance_kind;
  /// The guarded entries of all graphs.
  std::function<Result<std::vector<Entry>>()> all_guarded;
  /// The installation's key. Without one, nothing counts as unproven.
  std::function<Result<std::string>()> key;

  static Reader of(runtime::Context& context, const Settings& settings);
  /// A CRD or a graph that the client may not read counts as absent.
  static Reader of(const kube::Client& client, runtime::Kinds kinds);
};

inline runtime::Owner owner_for(const Json& graph) { return {{graphs, kube::key_of(graph)}, kube::uid_of(graph)}; }

/// Whether the object was an earlier self's of this graph, which never let go of it, as after a restore.
bool is_from_backup(const runtime::Owner& graph, const Json& live);
/// By its marks or, since `kubectl replace` takes those off, by its UID.
bool belongs_to(const runtime::Owner& graph, const Entry& entry, const Json& live);

/// Whether the object may hold data. An instance does if its record has any guarded object.
Result<bool> holds_data(const Reader& reader, const kube::Resource& resource, const Json& live);

/// Whether more than its marks shows that the object is the graph's own. For a kind that holds no data they are enough.
Result<bool> is_proven(const Reader& reader, const kube::Key& graph, const Entry& entry, const Json& live);

Result<Candidate> observe_candidate(const Reader& reader, const runtime::Owner& graph, const Entry& entry);
Result<std::vector<Candidate>> observe_candidates(const Reader& reader, const runtime::Owner& graph,
                                                  const std::vector<Entry>& entries);

/// Whether the graph has taken in what the record of its instance, or its own, holds.
inline bool is_seeded(const Json& graph, const Json& user) {
  return text_at(graph, "status", "userUID") == kube::uid_of(user);
}

/// What stands in the way of deleting an instance. `graph` is whatever has the name of its graph, or null.
Result<std::vector<Hold>> holds_on_deletion(const Reader& reader, const kube::Key& graph_key, const Json& graph,
                                            const Json& instance, const Consent& consent);

}  // namespace trimtab::platform
