#pragma once

#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "families/platform/api/transform.hpp"
#include "runtime/engine/controller.hpp"

// Which revision a Transform puts in use, and which of its instances move to it. Values in, values out.
namespace trimtab::platform {

/// On a Transform: the digest of a revision whose breaking changes are accepted.
inline constexpr const char* accept_annotation = "trimtab.dev/accept-revision";
/// On a restored Transform until its instances are back. Removing it says that no more will come.
inline constexpr const char* restoring_annotation = "trimtab.dev/restoring";
/// On an instance: the digest of the revision that it is to use. Its graph then has a label of this name.
inline constexpr const char* pin_annotation = "trimtab.dev/pinned-revision";

using Digests = std::set<std::string>;

/// Whether it has the form of a revision's digest.
bool is_digest(std::string_view text);

/// The revision in use, those before it, and the rollout's step.
const runtime::RecordSpec& transform_record();

/// Whether the Transform with that status has put the revision in use, now or earlier.
bool has_used(const Json& status, const std::string& digest);

/// `accept_annotation`. It is spent once the Transform has left the revision that it names, or it would let a revert to
/// that revision drop whatever has been stored since.
struct RevisionConsent {
  std::string value;
  std::string spent;

  bool accepts(const std::string& digest) const { return value.starts_with(digest) && value != spent; }
};

/// What is known of a revision that is not in use.
struct RevisionChange {
  std::string digest;
  bool is_way_back = false;
  Strings breaking;            ///< How its schema could break stored instances.
  Strings dropped;             ///< The values that stored instances would lose. Known only for a way back.
  bool has_instances = false;  ///< Or may have.
  bool restoring = false;      ///< Instances are yet to arrive, so their values are unknown.
};

/// A `BreakingChange`, unless the revision may be put in use.
Result<> decide_revision(const RevisionChange& change, const RevisionConsent& consent);
/// A `BreakingChange`, unless the CRD of the revision in use may drop those values.
Result<> decide_narrowing(const std::string& digest, const Strings& dropped, const RevisionConsent& consent);

/// What a rollout needs to know of an instance. A status about an earlier generation counts for nothing.
struct InstanceReport {
  std::string name;
  std::string uid;
  std::string pin;
  bool movable = false;  ///< Neither pinned, paused nor being deleted.
  std::string reached;   ///< The revision of its objects; empty if it has none yet.
  std::string revision;  ///< The one that its status speaks of.
  bool ready = false;
  bool failed = false;
  std::string message;

  static InstanceReport of(const Json& instance);
};

/// `status.rollout`. An instance moves only once it reads its name in `step`, so a step is stored before it is taken,
/// and no more is needed to go on after a crash.
struct Rollout {
  std::string revision;
  Strings step;
  Timestamp step_started;
  std::size_t updated = 0;
  std::size_t ready = 0;
  std::size_t total = 0;

  static Rollout of(const Json& stored, Timestamp now);
  Json json() const;
  /// The instances of the step that do not exist.
  Strings absent_among(const std::vector<InstanceReport>& instances) const;
};

struct RolloutDecision {
  struct Done {};
  struct Moving {
    Duration time_left;
  };
  struct Halted {
    std::string why;
    std::string instance_message;
  };

  Rollout rollout;
  std::variant<Done, Moving, Halted> state;
};

/// Counts the instances, and starts the next step towards `target` if the last is done. While `restoring`, a step is
/// not done until all its instances are back.
RolloutDecision decide_rollout(const RolloutPolicy& policy, Rollout rollout, const std::string& target,
                               const std::vector<InstanceReport>& instances, bool restoring, Timestamp now);

/// The digest from which an instance is to be rendered; empty while the Transform has none. `graph_revision` is that of
/// the graph which trimtab has made for this very instance, if there is one.
Result<std::string> revision_for(const Json& transform, const Json& instance, const std::string& graph_revision);

/// The end of a message about something that a restore has not brought.
std::string how_to_end_restore();

}  // namespace trimtab::platform
