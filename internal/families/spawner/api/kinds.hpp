#pragma once

#include <string>

#include "kube/names.hpp"
#include "kube/object.hpp"
#include "kube/selection.hpp"

// The kinds of kelos.dev, and the names that its parts share. Where a kind also has v1alpha1, that has the same schema.
namespace trimtab::spawner {

inline const kube::Resource task_spawners{"kelos.dev", "v1alpha2", "TaskSpawner", "taskspawners"};
inline const kube::Resource tasks{"kelos.dev", "v1alpha2", "Task", "tasks"};
inline const kube::Resource workspaces{"kelos.dev", "v1alpha2", "Workspace", "workspaces"};
inline const kube::Resource agent_configs{"kelos.dev", "v1alpha2", "AgentConfig", "agentconfigs"};
inline const kube::Resource task_budgets{"kelos.dev", "v1alpha2", "TaskBudget", "taskbudgets"};
inline const kube::Resource task_records{"kelos.dev", "v1alpha2", "TaskRecord", "taskrecords"};

inline constexpr const char* spawner_label = "kelos.dev/taskspawner";
inline constexpr const char* task_label = "kelos.dev/task";
inline constexpr const char* component_label = "kelos.dev/component";
inline constexpr const char* spawner_component = "spawner";
inline constexpr const char* agent_container = "kelos-agent";

/// Written by `spawn` and `receive`. The operator derives `Ready` from it.
inline constexpr const char* source_ready = "SourceReady";

/// Theirs too. False while GitHub will not say who has write access.
inline constexpr const char* permissions_known = "PermissionsKnown";

/// On each Task that a spawner has made: its place in that spawner's count.
inline constexpr const char* number_annotation = "trimtab.dev/task-number";

/// On a Task, as "true": it is to stop, and be kept.
inline constexpr const char* cancel_annotation = "trimtab.dev/cancel";
inline bool is_cancelled(const Json& task) { return kube::annotation_of(task, cancel_annotation) == "true"; }

inline std::string phase_of(const Json& task) { return text_at(task, "status", "phase"); }
inline bool is_finished(const Json& task) { return phase_of(task) == "Succeeded" || phase_of(task) == "Failed"; }

/// Whether a Task with this status has had a pod, and so may have spent something.
inline bool has_run(const Json& status) { return status.contains("podName") || status.contains("startTime"); }

inline kube::LabelSelector spawned_by(const std::string& spawner) {
  return kube::LabelSelector::equals(spawner_label, kube::label_value(spawner));
}

/// The labels of a spawner's workload or a Task's Job, and of their pods.
inline Json component_labels(const char* component, const char* owner_label, const std::string& owner) {
  return {{"kelos.dev/name", "kelos"},
          {component_label, component},
          {"kelos.dev/managed-by", "kelos-controller"},
          {owner_label, kube::label_value(owner)}};
}

}  // namespace trimtab::spawner
