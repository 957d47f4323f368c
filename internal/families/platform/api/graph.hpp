#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/field.hpp"
#include "families/platform/api/made_up.hpp"
#include "families/platform/api/secret_values.hpp"
#include "kube/selection.hpp"
#include "runtime/kinds/field_path.hpp"

namespace trimtab::platform {

inline constexpr std::size_t max_nodes = 500;
/// Of the objects that one node observes by selector.
inline constexpr std::size_t max_selected = 500;
/// Of all the objects of one graph's `Observe` nodes, as JSON.
inline constexpr std::size_t max_observed_bytes = std::size_t{4} << 20U;
/// Of instances within instances, below one outermost.
inline constexpr int max_nested_levels = 10;
inline constexpr std::size_t max_nested_instances = 10'000;
/// etcd takes 1.5 MiB, and the graph's status needs the rest.
inline constexpr std::size_t max_graph_bytes = std::size_t{1} << 20U;

/// On a child: its node's `deletionPolicy`, if that is Orphan or Confirm. It outlasts the graph's status.
inline constexpr const char* deletion_policy_annotation = "trimtab.dev/deletion-policy";

struct ReadyWhen {
  std::string type;
  std::string condition_type;
  std::string condition_status;
  bool holds = false;     ///< Of an `Expression`. One that is not concrete does not hold.
  bool failed = false;    ///< It never will, until someone acts.
  std::string message;    ///< Why it does not hold.
  std::string judged_on;  ///< The `edition_of` the node's own object that the expression has seen, if it has seen one.
};

/// Changes when an object is made anew or its spec changes.
std::string edition_of(const Json& live);

/// `Default` is `Confirm` for what may hold data, and otherwise `Delete`.
enum class Deletion : std::uint8_t { Default, Delete, Orphan, Confirm };

const std::string& name_of(Deletion deletion);
Deletion deletion_named(std::string_view name);

enum class Mode : std::uint8_t {
  Apply,
  Create,
  Adopt,
  Observe,
  // These two come from `spec.adopt`, and never make an object.
  Claim,   ///< Marks an existing object that no node describes.
  Mirror,  ///< Reads an existing object.
};

struct Node {
  std::string id;
  Json object;
  Strings depends_on;
  Strings after;  ///< Nodes that must have been applied first, and need not be ready.
  Mode mode = Mode::Apply;
  bool force = false;
  Deletion deletion = Deletion::Default;
  bool replace_if_immutable = false;
  std::string field_manager;
  std::vector<runtime::FieldPath> ignore;
  std::vector<ReadyWhen> ready_when;
  SecretValues secret_values;
  MadeUpFields made_up;
  std::string encrypted;    ///< What a generated graph stores in place of a Secret's values and of `made_up`.
  Json selector;            ///< Of an `Observe` node whose object has no name: a label selector. Otherwise null.
  int wave = 0;             ///< The length of its longest chain of dependencies.
  std::string waiting_for;  ///< The live values that it lacks. It then has no object.

  bool only_reads() const { return mode == Mode::Observe || mode == Mode::Mirror; }
};

inline bool is_secret(const Json& object) {
  return text_at(object, "apiVersion") == "v1" && text_at(object, "kind") == "Secret";
}

struct Violation {
  std::string path;
  std::string message;
  std::string severity;
};

/// `spec.adopt`.
struct Adoption {
  struct Target {
    std::string node_id;
    std::string api_version;
    std::string kind;
    kube::Key key;
  };
  bool mirror = false;
  std::vector<Target> targets;
  std::optional<kube::LabelSelector> selector;
};

struct Graph {
  std::vector<Node> nodes;  ///< Each after those that it depends on. An object without a namespace has been given one.
  std::vector<Violation> violations;
  Adoption adoption;
  /// Rendered before every node had its object, so the module may have left out others. After a restore, an object that
  /// no node names is then not yet known to be unwanted. It is stored as `provisional`.
  bool incomplete = false;
  Json charts;  ///< By the id of each node of a chart, what its objects were rendered from.
};

/// From a graph's spec or a module's output, for namespace `home`. Refuses, by name, cycles, unknown and repeated ids,
/// and two nodes for one object. `home` is empty for a cluster-scoped instance, whose objects name their namespaces.
Graph decode_graph(const Field& spec, const std::string& home);

Error too_much_observed(const std::string& node_id);

/// Refuses a spec that is larger than a graph may be.
void check_graph_size(const Field& spec);

/// The nodes and violations, as a graph's spec holds them.
Json content_json(const Graph& graph);
Json nodes_json(const std::vector<Node>& nodes);
Json violations_json(const std::vector<Violation>& violations);

/// A `PolicyViolation` that lists the violations of severity Error, if there are any.
Result<> require_compliance(const std::vector<Violation>& violations);

/// Fails for what no graph may touch: the operator's namespace, and Transforms and graphs, whose admission would
/// take trimtab for their author.
Result<> permit_anywhere(const kube::Ref& child, const std::string& own_namespace);

}  // namespace trimtab::platform
