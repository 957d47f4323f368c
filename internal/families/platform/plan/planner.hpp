#pragma once

#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "families/platform/plan/gate.hpp"
#include "runtime/engine/controller.hpp"

// What a graph does next. Values in, values out: nothing here reads the cluster or the clock. Nodes are planned one at
// a time, so that the reply to a write feeds the next wave within one reconcile.
namespace trimtab::platform {

/// The object is gone, or is someone else's: only its entry goes.
struct Forget {};

struct Removal {
  Entry entry;  ///< With the UID that was seen.
  std::variant<Permit, Acceptance, Release, Forget> action;
};

struct RemovalPlan {
  std::vector<Removal> steps;  ///< The last wave first.
  std::vector<Hold> holds;
  std::set<std::string> kept;  ///< The nodes that stay as they are, since they depended on what is held.

  bool keeps(const std::string& node_id) const { return kept.contains(node_id) || kept.contains(every_node); }
};

/// What becomes of objects that have left their graph. While any is held a teardown removes nothing, and a prune spares
/// what the held ones depended on and what depended on them, so that the change can be undone.
RemovalPlan plan_removals(std::vector<Candidate> leaving, Cause cause, Consent consent);

/// Adds the dependents of a guarded object of which it is not yet known whether it leaves.
void keep_dependents(RemovalPlan& plan, const Entry& undecided, const Consent& consent);

/// What is known of a node when its turn comes.
struct NodeFacts {
  Strings awaited;       ///< Those of its dependencies that are not ready.
  bool applied = false;  ///< It has been applied in this very form.
  bool exists = false;
  bool kept = false;
  /// Its object is from a backup and the module has not seen it. What it renders meanwhile could roll the pods twice.
  bool unseen = false;
  bool runs_once = false;
  bool completed = false;          ///< It has done so in this form.
  bool outdated = false;           ///< Its object has run, and is to run again.
  bool prepares_for_held = false;  ///< It has a new run to make, and a node that comes after it is held.
};

/// States of a node.
struct Waiting {
  std::string message;
  bool has_object = false;  ///< It waits for that to become ready.
  bool for_others = false;  ///< For other nodes, which tell why.
};
struct Ready {};
using NodeState = std::variant<Ready, Waiting, Hold, Error>;

/// Steps for a node.
struct Read {};
struct Apply {
  bool must_exist = false;
  bool anew = false;  ///< The object that exists is replaced.
};
/// Takes the object back if need be, and changes nothing else.
struct Keep {
  std::string why;
};
using NodeStep = std::variant<Ready, Waiting, Hold, Acceptance, Read, Apply, Keep>;

/// `entry` is null for a node that writes nothing.
NodeStep plan_node(const Node& node, const Entry* entry, const NodeFacts& facts, const Consent& consent);

/// Gathers the states of a graph's nodes for its condition.
class Progress {
 public:
  /// `object` is for people, and may be empty.
  void add(const std::string& node_id, const std::string& object, const NodeState& state);
  bool all_ready() const { return failures_.empty() && holds_.empty() && waits_.empty(); }

  /// Failures come first, then what waits for the user, then the rest. Nothing if there is none of these.
  std::optional<Result<runtime::Outcome>> outcome(std::vector<Hold> more_holds, const kube::Ref& user,
                                                  const Consent& consent) const;

 private:
  Strings failures_;
  Error failure_ = terminal_error("NodeFailed", "");
  std::vector<Hold> holds_;
  Strings waits_;
};

/// The first few, and how many more there are.
std::string summary_of(Strings lines);

}  // namespace trimtab::platform
