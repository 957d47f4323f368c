#include "families/nodetask/turn.hpp"

#include <fmt/format.h>

#include "families/nodetask/task.hpp"
#include "kube/object.hpp"

namespace trimtab::nodetask {
namespace {

std::string target_line(const Json& task) {
  const Json& target = at(task, "spec", "target", "nodeRef");
  return fmt::format("{}/{}/{}", kube::key_of(task).ns, text_at(target, "kind"), text_at(target, "name"));
}

/// A task that has not been reconciled yet keeps its place, so that the order does not depend on the workers.
const runtime::Index line_by_target{[](const Json& task) -> std::optional<runtime::Index::Entry> {
  const auto turn = runtime::stored_turn(task);
  if (kube::is_deleting(task) || (!turn && !runtime::is_unwritten(at(task, "status")))) return std::nullopt;
  return runtime::place_in_line(target_line(task), task, turn.value_or(runtime::Turn::Waiting));
}};

runtime::Outcome waiting_in_line(const runtime::Queued& queued) {
  if (queued.is_next) return runtime::Outcome::waiting(waiting_for_turn, "taking the turn on this target");
  return runtime::Outcome::waiting(
      waiting_for_turn, queued.behind.empty() ? "other tasks go first on this target"
                                              : fmt::format("the task {} goes first on this target", queued.behind));
}

}  // namespace

bool holds_turn(const runtime::Context& context) {
  return runtime::stored_turn(context.object()) == runtime::Turn::Held;
}

Result<std::optional<runtime::Outcome>> wait_for_target(runtime::Context& context) {
  TRY(const auto queued, runtime::wait_in_line(context, {node_tasks, line_by_target, target_line(context.object())}));
  return queued.transform(waiting_in_line);
}

Result<std::optional<runtime::Outcome>> take_target(runtime::Context& context) {
  TRY(const auto queued, runtime::take_turn(context, {node_tasks, line_by_target, target_line(context.object())}));
  return queued.transform(waiting_in_line);
}

}  // namespace trimtab::nodetask
