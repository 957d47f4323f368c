#pragma once

#include <set>

#include "families/nodetask/workload.hpp"

// Which pods go next. Values in, values out: both kinds of task, admission and `trimtab restart` ask here.
namespace trimtab::nodetask {

/// What a task's author accepts, beyond a plain restart.
struct Consent {
  bool gap = false;              ///< More pods may be unavailable than the workload's own strategy allows.
  bool template_change = false;  ///< A pod may come back from another template.
};

struct Pace {
  Amount max_unavailable{1};
  std::optional<kube::LabelSelector> last;

  std::int64_t limit_for(const Workload& workload) const;
};

/// The workload as the task found it.
struct Start {
  std::set<std::string> originals;  ///< The UIDs of the pods to restart. A successor has another.
  std::int64_t pods = 0;            ///< How many it had, those included.
  std::int64_t unavailable = 0;     ///< How many Ready pods it has lacked ever since.

  static Start of(const Workload& workload, const kube::LabelSelector& selector);
};

struct Wave {
  enum class State : std::uint8_t {
    Mend,     ///< Remove `pods`, which are not Ready. That takes nothing away, and may be what mends the workload.
    Restart,  ///< Remove `pods`, which are Ready.
    Wait,
    Refused,  ///< Only a consent, or a change of the workload, lets it go on.
    Done,
  };
  State state = State::Wait;
  std::string reason;   ///< Of a refusal.
  std::string message;  ///< Unless there are pods to remove.
  std::vector<Pod> pods;

  std::int64_t removed = 0;    ///< How many of the originals have gone.
  std::int64_t restarted = 0;  ///< How many of those have a successor that is Ready.
};

/// Removing the pods that it names never leaves more unavailable than the limit of the pace and that of the workload,
/// and each gets a successor at once. Only a DaemonSet's pods that were lost from the start are not counted.
Wave plan_wave(const Workload& workload, const Start& start, const Pace& pace, const Consent& consent);

}  // namespace trimtab::nodetask
