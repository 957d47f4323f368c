#pragma once

#include "runtime/engine/record.hpp"

// What Tasks and TaskSpawners must still know after a restore.
namespace trimtab::spawner {

inline constexpr const char* task_finalizer = "kelos.dev/finalizer";
/// The condition that keeps why a Task has failed.
inline constexpr const char* failed_condition = "Failed";
inline constexpr const char* outputs_captured = "OutputsCaptured";

/// Whether a Task has started, and how it has ended.
const runtime::RecordSpec& task_record();
/// How many Tasks a TaskSpawner has made, how many it has, and which items must wait for another.
const runtime::RecordSpec& spawner_record();

/// The TaskSpawner is from a backup, and the operator has not yet put its count and its Tasks back. Until then it must
/// spawn nothing.
inline bool awaits_restore(const Json& spawner) { return runtime::is_restored(spawner, spawner_record()); }

}  // namespace trimtab::spawner
