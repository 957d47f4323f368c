#pragma once

#include <optional>
#include <string>

#include "families/nodetask/operation.hpp"
#include "families/nodetask/window.hpp"

namespace trimtab::nodetask {

inline const kube::Resource node_tasks{"ops.trimtab.dev", "v1alpha1", "NodeTask", "nodetasks"};

/// `spec.target.requirePhase`. Each asks for all that the one before it does.
enum class TargetPhase : std::uint8_t { Any, Running, Healthy };

struct Task {
  std::string kind;
  kube::Ref target;
  TargetPhase required_phase = TargetPhase::Running;
  Duration target_timeout{};
  std::optional<Duration> timeout;
  std::optional<Duration> time_to_live;
  std::optional<Window> window;
  bool suspended = false;
  Operation operation;
};

Task decode_task(const Field& object);

/// Whether a task's status is in a final phase.
inline bool is_finished(const Json& status) {
  return text_at(status, "phase") == "Complete" || text_at(status, "phase") == "Failed";
}

}  // namespace trimtab::nodetask
