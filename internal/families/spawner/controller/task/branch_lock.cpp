#include "families/spawner/controller/task/branch_lock.hpp"

#include <fmt/format.h>

#include "families/spawner/api/kinds.hpp"
#include "families/spawner/api/restore.hpp"
#include "kube/object.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Outcome;
using runtime::Turn;

std::string branch_key(const Json& task) {
  Problems ignored;
  const Field spec(at(task, "spec"), ignored);
  return fmt::format("{}/{}/{}", kube::key_of(task).ns, worker_field(spec, "workspaceRef")["name"].text(),
                     spec["branch"].text());
}

/// A Task that has started has its branch, also one from a backup or from Kelos, which has taken no turn.
std::optional<runtime::Index::Entry> place_on_branch(const Json& stored) {
  if (text_at(stored, "spec", "branch").empty()) return std::nullopt;
  const Json task = {{"status", runtime::recalled_status(stored, task_record())}};
  if (is_finished(task)) return std::nullopt;
  const bool started = true_at(task, "status", "started") || phase_of(task) == "Pending" || phase_of(task) == "Running";
  const auto turn = started ? Turn::Held : runtime::stored_turn(task);
  if (!turn || (!started && kube::is_deleting(stored))) return std::nullopt;
  return runtime::place_in_line(branch_key(stored), stored, *turn);
}

constexpr runtime::Index tasks_by_branch{place_on_branch};

Outcome waiting_for_branch(const Task& task, const runtime::Queued& queued) {
  if (queued.is_next) return Outcome::waiting("TakingBranch", "taking branch " + task.branch);
  return Outcome::waiting("BranchLocked",
                          fmt::format("waiting for {} to leave branch {}",
                                      queued.behind.empty() ? "earlier Tasks" : "Task " + queued.behind, task.branch));
}

}  // namespace

Result<std::optional<Outcome>> wait_for_branch(Context& context, const Task& task) {
  TRY(const auto queued, runtime::wait_in_line(context, {tasks, tasks_by_branch, branch_key(context.object())}));
  if (!queued) return std::nullopt;
  return waiting_for_branch(task, *queued);
}

Result<std::optional<Outcome>> take_branch(Context& context, const Task& task) {
  if (task.branch.empty() || runtime::stored_turn(context.object()) == Turn::Held) return std::nullopt;
  TRY(const auto queued, runtime::take_turn(context, {tasks, tasks_by_branch, branch_key(context.object())}));
  return waiting_for_branch(task, queued.value_or(runtime::Queued{.is_next = true}));
}

}  // namespace trimtab::spawner
