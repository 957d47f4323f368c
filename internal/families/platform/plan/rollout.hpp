#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "families/platform/api/transform.hpp"
#include "families/platform/plan/history.hpp"
#include "families/platform/plan/instance_report.hpp"
#include "runtime/engine/controller.hpp"

// Which instances move to the revision in use, and when. Values in, values out.
namespace trimtab::platform {

/// On a Transform: "WAVE=DIGEST" for each wave that may move to that revision, between commas.
inline constexpr const char* promote_annotation = "trimtab.dev/promote";
/// On a restored Transform until its instances are back. Removing it says that no more will come.
inline constexpr const char* restoring_annotation = "trimtab.dev/restoring";

namespace reasons {
inline constexpr Reason rolling_out{"RollingOut"};
inline constexpr Reason rollout_halted{"RolloutHalted"};
inline constexpr Reason awaiting_approval{"AwaitingApproval"};
}  // namespace reasons

/// The revision in use, those before it, and how far the rollout has come.
const runtime::RecordSpec& transform_record();

/// `status.rollout`. An instance moves only once it reads its name in `step`, so a step is stored before it is taken,
/// and no more is needed to go on after a crash.
struct Rollout {
  struct Progress {
    /// `Skipped` is for a wave that lacks its approval, and has only instances that cannot move.
    enum class State : std::uint8_t { Pending, AwaitingApproval, Moving, Soaking, Done, Skipped };

    std::string wave;
    State state = State::Pending;
    std::string revision;  ///< Where its new instances start, and how far a pin may go.
    Timestamp soak_started;
    std::size_t updated = 0;
    std::size_t ready = 0;
    std::size_t total = 0;

    bool is_over() const { return state == State::Done || state == State::Skipped; }
    const char* state_name() const;
  };

  std::string revision;
  Strings step;
  Timestamp step_started;
  std::vector<Progress> waves;
  bool way_back = false;  ///< That revision has finished a rollout before, so nothing soaks or needs approval.
  bool halted = false;

  static Rollout of(const Json& stored, Timestamp now);
  Json json() const;
  /// Null for a wave that it does not know yet.
  const Progress* progress_of(const std::string& wave) const;
  bool is_over() const;
  /// Over, with no approval left out. Only then is a way back to its revision free of them.
  bool has_finished() const;
};

/// The waves that `promote_annotation` approves for that revision. An error names an entry that cannot be meant so.
Result<std::set<std::string>> approved_waves(const std::string& promotions, const RolloutPolicy& policy,
                                             const std::string& digest);

struct RolloutFacts {
  std::string target;
  const History& history;
  const std::vector<InstanceReport>& instances;
  std::set<std::string> approved;
  /// While a restore is under way, how many instances it must bring.
  std::optional<std::size_t> expected;
  Timestamp now;
};

struct RolloutDecision {
  struct Done {};
  struct Moving {
    Duration time_left;
    std::size_t awaited = 0;  ///< The instances that must be well before the next step.
  };
  struct Soaking {
    std::string wave;
    Timestamp until;
  };
  struct AwaitingApproval {
    std::string wave;
  };
  struct Halted {
    std::string why;
    std::string instance_message;
  };
  using State = std::variant<Done, Moving, Halted, Soaking, AwaitingApproval>;

  Rollout rollout;
  State state;
};

/// Counts the instances and, if all that have moved are well, starts the next step, soak or wave.
RolloutDecision decide_rollout(const RolloutPolicy& policy, Rollout rollout, const RolloutFacts& facts);

/// An instance that a restore is yet to bring and the rollout must see, in words; empty if there is none.
std::string awaited_by(const Rollout& rollout, const std::vector<InstanceReport>& instances, std::size_t expected);

/// Gives a Namespace, or null.
using NamespaceReader = std::function<Result<Json>(const std::string& name)>;

/// The digest from which an instance is to be rendered; empty while the Transform has none. `graph_revision` is that of
/// the graph which trimtab has made for this very instance, if there is one.
Result<std::string> revision_for(const Json& transform, const Json& instance, const std::string& graph_revision,
                                 const NamespaceReader& read_namespace);

/// The end of a message about something that a restore has not brought.
std::string how_to_end_restore();

}  // namespace trimtab::platform
