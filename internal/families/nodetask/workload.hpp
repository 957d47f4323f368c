#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "kube/selection.hpp"

// What a task needs to know of a workload and its pods, as plain values.
namespace trimtab::nodetask {

struct Pod {
  kube::Key key;
  std::string uid;
  std::string version;
  std::string node;
  std::string phase;
  bool ready = false;  ///< And not terminating.
  /// When a terminating pod counts as stuck: a little after its grace period, by when a working node has ended it.
  std::optional<Timestamp> deadline;
  bool stuck = false;
  kube::FlatLabels labels;
  Json controller;              ///< The owner reference; null if it has none.
  std::string template_change;  ///< How its successor would differ from it; empty if it would not.

  static Pod of(const Json& object);

  /// It will never run again, though it may stay listed for long.
  bool has_ended() const { return phase == "Succeeded" || phase == "Failed"; }
  bool is_terminating() const { return deadline.has_value(); }
  /// It is terminating, and can be expected to go.
  bool is_leaving() const { return is_terminating() && !stuck; }
  /// It is not Ready, and may yet be.
  bool is_awaited() const { return !ready && !has_ended() && !is_terminating(); }
  /// Of a StatefulSet's pod.
  std::int64_t ordinal() const;
  /// For people: "pod db-0 on node a".
  std::string text() const;
};

/// A StatefulSet, Deployment or DaemonSet, with the pods that it owns.
struct Workload {
  kube::Ref ref;
  std::string uid;
  bool observed = false;  ///< Its controller has seen its latest spec.
  std::int64_t desired_pods = 0;
  Duration min_ready{};
  /// How many pods its own update strategy lets be unavailable; nothing if that sets no limit.
  std::optional<std::int64_t> max_unavailable;
  /// Set for an `OrderedReady` StatefulSet, which makes a pod only while all those before it are Ready.
  std::optional<std::int64_t> first_ordinal;
  std::string replica_failure;  ///< Why its controller cannot make a pod, if it says.
  std::vector<Pod> pods;

  /// Without its pods.
  static Workload of(const kube::Resource& resource, const Json& object);

  /// A pod's successor is made while the pod is still terminating. Otherwise it takes the pod's name or node.
  bool replaces_at_once() const;
  /// The last ordinal at which it would make a missing pod now.
  std::int64_t last_replaceable_ordinal() const;
  /// Null if it has no pod with that UID.
  const Pod* find_pod(const std::string& pod_uid) const;
  /// How many Ready pods it lacks.
  std::int64_t unavailable() const;
  /// What keeps it from being whole: a pod that is leaving or not Ready, or a lack of pods. Empty if nothing does.
  std::string shortfall() const;
  /// Names the pods that are stuck, and their nodes; empty if there are none.
  std::string stuck_pods() const;
};

/// The kinds of workload. The first is the default.
const std::vector<kube::Resource>& workload_resources();

/// A number of pods, or a share of them such as "25%".
struct Amount {
  std::int64_t value = 0;
  bool is_percentage = false;

  /// Nothing for any other value.
  static std::optional<Amount> of(const Json& value);

  std::int64_t rounded_down(std::int64_t total) const { return is_percentage ? total * value / 100 : value; }
  std::int64_t rounded_up(std::int64_t total) const { return is_percentage ? ((total * value) + 99) / 100 : value; }
};

}  // namespace trimtab::nodetask
