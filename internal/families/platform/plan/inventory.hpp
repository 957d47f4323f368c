#pragma once

#include <map>
#include <set>
#include <string>

#include "families/platform/api/graph.hpp"
#include "runtime/engine/record.hpp"

// A graph's `status.inventory`: every object that it may have made, stored before it is made. Pruning and teardown need
// nothing else. Admission lets only trimtab write it.
namespace trimtab::platform {

struct Entry {
  /// How the graph has come by the object that has `uid`.
  enum class Origin : std::uint8_t {
    Made,       ///< It has created the object, has adopted it at its author's wish, or needs no proof of either.
    Inherited,  ///< By the object's marks, which anyone who may patch it can have written.
    Recorded,   ///< A record names the object, and the graph has not seen it yet.
  };

  std::string node_id;
  kube::Ref ref;
  int wave = 0;
  Deletion policy = Deletion::Default;
  bool guarded = false;
  bool claimed = false;  ///< No node describes it, so it is let go, not deleted, when the graph stops naming it.
  bool local = false;    ///< trimtab's rights over its kind reach only its namespace.
  std::string uid;       ///< Empty until it has existed.
  Origin origin = Origin::Made;
  bool accepted = false;                 ///< Its loss has been consented to, and is under way.
  Strings needed_by;                     ///< Of a guarded object: the nodes that depended on it while it had a node.
  std::optional<std::int64_t> replicas;  ///< The size that it keeps while it is being replaced.

  bool has_existed() const { return !uid.empty(); }
  bool is_namespace() const { return ref.resource.full_name() == "namespaces"; }
  /// Whether its deletion could be held, without a look at the object.
  bool may_be_held() const { return guarded || is_namespace(); }
};

/// In `needed_by`, in place of a long list.
inline constexpr const char* every_node = "*";

/// By `identity`.
using Inventory = std::map<std::string, Entry>;

/// The same for one object under any version of its API.
std::string identity(const kube::Ref& ref);

Inventory read_inventory(const Json& status);
void write_inventory(Json& status, const Inventory& inventory);

/// `guardedObjects`, in the status of an instance or a hand-written graph: the guarded entries that have existed. They
/// outlast the graph and, by the record, a restore. A tenant can write them, so they are read as `Recorded` and
/// guarded.
Inventory read_guarded(const Json& status);
void write_guarded(Json& status, const Inventory& inventory);

/// `guardedObjects`, `spentConsents` and `jobRuns`, and an instance's `revision`, `lastMove` and `chartReleases`.
const runtime::RecordSpec& instance_record();
const runtime::RecordSpec& graph_record();

/// For each of those nodes, the ones that depend on it, directly or not: by `dependsOn`, or by naming its object in a
/// field such as `claimName`.
/// A list of more than `most` is just `every_node`.
std::map<std::string, Strings> dependents_of(const std::vector<Node>& nodes, const std::set<std::string>& ids,
                                             std::size_t most = 16);

}  // namespace trimtab::platform
