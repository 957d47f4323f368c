#include "families/spawner/controller/tally.hpp"

#include <algorithm>

#include "families/spawner/api/restore.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Outcome;

/// Where Tasks expire, one that was counted may have gone before it was saved, and is not waited for beyond this.
constexpr Duration longest_wait_for_expiring = 10min;

struct SpawnedTask {
  kube::Key key;
  bool finished = false;
  bool deleting = false;
  bool restored = false;
  std::string controller_uid;
  bool has_other_controller = false;  ///< One that is no TaskSpawner of the name in its label.
};

SpawnedTask spawned_task(const Json& task) {
  const Json& controller = kube::controller_of(task);
  const bool is_its_spawner = text_at(controller, "kind") == task_spawners.kind &&
                              kube::label_value(text_at(controller, "name")) == kube::label_of(task, spawner_label);
  return {.key = kube::key_of(task),
          .finished = is_finished(task),
          .deleting = kube::is_deleting(task),
          .restored = true_at(task, "status", "restored") || runtime::is_restored(task, task_record()),
          .controller_uid = text_at(controller, "uid"),
          .has_other_controller = !controller.is_null() && !is_its_spawner};
}

/// A spawner's account makes its Tasks, so they are no children in the runtime's sense: the reference is all they have.
Result<> take_back_task(Context& context, const kube::Key& key) {
  // An orphaning delete takes the references off before it shows in our cache.
  TRY(const auto self, context.get_live(context.self()));
  TRY(const auto task, context.get({tasks}, key));
  if (!task || !self || kube::is_deleting(*self) || kube::uid_of(*self) != kube::uid_of(context.object())) return {};
  Json change;
  Json& references = change["metadata"]["ownerReferences"] = runtime::other_owner_references(*task, context.self());
  references.push_back({{"apiVersion", task_spawners.api_version()},
                        {"kind", task_spawners.kind},
                        {"name", context.self().key.name},
                        {"uid", kube::uid_of(*self)},
                        {"controller", true}});
  TRY_VOID(context.patch({tasks, key}, *task, std::move(change), "taken back after a restore"));
  return {};
}

/// An item that has no Task is spawned, so a poller must not start before the Tasks are there.
std::optional<Outcome> await_tasks(Context& context, const TaskSpawner& spawner, std::int64_t missing) {
  if (missing <= 0) return std::nullopt;
  if (spawner.agent.time_to_live) {
    const auto created = parse_time(text_at(context.object(), "metadata", "creationTimestamp"));
    const Duration left = time_until(created.value_or(Timestamp())) +
                          std::clamp(*spawner.agent.time_to_live, Duration(1min), longest_wait_for_expiring);
    if (left <= 0ms) return std::nullopt;
    context.requeue_after(left);
  }
  return Outcome::waiting("AwaitingRestore",
                          fmt::format("it is from a backup, and spawns nothing until {} more of its Tasks are "
                                      "restored. To spawn their items anew, remove the annotation {}",
                                      missing, runtime::record_annotation));
}

}  // namespace

Result<std::optional<Outcome>> keep_tally(Context& context, const TaskSpawner& spawner) {
  TRY(auto spawned, context.list_summaries(spawned_task, {tasks}, spawned_by(spawner.key.name)));
  std::erase_if(spawned, [&](const SpawnedTask& task) { return task.key.ns != spawner.key.ns; });
  Json& status = context.status();
  if (spawner.is_served_by_receiver())
    status["activeTasks"] = std::ranges::count(spawned, false, &SpawnedTask::finished);

  const bool restoring = context.restored();
  for (const SpawnedTask& task : spawned) {
    const bool is_loose = task.controller_uid != spawner.uid && !task.has_other_controller && !task.deleting;
    if (is_loose && (restoring || (task.restored && task.controller_uid.empty())))
      TRY_VOID(take_back_task(context, task.key));
  }

  const bool polls = !spawner.is_served_by_receiver() && !std::holds_alternative<CronSource>(spawner.source);
  const std::int64_t existing = polls ? std::ranges::count(spawned, false, &SpawnedTask::deleting) : 0;
  if (restoring && polls) {
    if (auto awaited = await_tasks(context, spawner, integer_at(status, "existingTasks") - existing)) return awaited;
  }
  context.end_restore();
  status["existingTasks"] = existing;
  if (existing == 0) status.erase("existingTasks");
  return std::nullopt;
}

}  // namespace trimtab::spawner
