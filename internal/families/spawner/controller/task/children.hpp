#pragma once

#include <optional>

#include "families/spawner/api/restore.hpp"
#include "runtime/engine/context.hpp"

namespace trimtab::spawner {

/// The names of a Task's children.
struct TaskChildren {
  kube::Ref job, files, plugins, token, mcp, logins;

  std::vector<kube::Ref> mounts() const { return {files, plugins, token, mcp, logins}; }

  static TaskChildren of(const kube::Key& task);
};

/// The Task's Job, which is claimed if Kelos began it or if both are from a backup. With `confirm`, absence from the
/// cache is put to the API server.
Result<std::optional<Json>> find_job(runtime::Context& context, bool confirm);

/// A `NameClash` if the name of the Task's Job is taken, even by the Job of an earlier Task of this name: its ending
/// would pass for this one's.
Result<> check_job_name_is_free(runtime::Context& context);

/// Claims the ConfigMaps and Secrets of a restored Task, whenever they arrive.
Result<> take_back_mounts(runtime::Context& context);

/// The names of the Job's pods, the oldest first.
Result<Strings> pods_of_job(runtime::Context& context, const Json& job);

/// A backup brings a running agent's pod back without its owner, and then the Job, which starts another. This deletes
/// the first: nothing would read its outputs or hold it to its deadline.
Result<> delete_stray_pods(runtime::Context& context);

/// Suspends the Job of a finished Task, which stops a cancelled one's agent. A backup drops the status that says that a
/// Job has ended, and without this the restored one would run again.
Result<> retire_job(runtime::Context& context, const Json& job);

Result<> delete_children(runtime::Context& context);

}  // namespace trimtab::spawner
