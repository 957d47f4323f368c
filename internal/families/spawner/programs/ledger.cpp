#include "families/spawner/programs/ledger.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "families/spawner/programs/api_server.hpp"
#include "families/spawner/programs/new_task.hpp"
#include "kube/conditions.hpp"

namespace trimtab::spawner {

Json outline_of(Json task) {
  task.erase("spec");
  task["metadata"].erase("managedFields");
  task["status"] = Json{{"phase", phase_of(task)}, {"completionTime", text_at(task, "status", "completionTime")}};
  return task;
}

Result<Ledger> Ledger::open(const kube::Client& client, const Json& object, const TaskSpawner& spawner,
                            std::int64_t& unrecorded) {
  Ledger ledger(client, object, spawner, unrecorded);
  const kube::Selection spawned{
      .resource = spawner::tasks, .ns = spawner.key.ns, .labels = spawned_by(spawner.key.name)};
  kube::Page page;
  do {
    TRY(page, with_retries(client, [&] { return client.list_page(spawned, page.next); }));
    for (Json& task : page.items) {
      const std::string name = kube::key_of(task).name;
      ledger.tasks_[name] = outline_of(std::move(task));
    }
  } while (!page.next.empty());
  return ledger;
}

std::int64_t Ledger::active() const {
  return std::ranges::count_if(tasks_, [](const auto& entry) { return !is_finished(entry.second); });
}

bool Ledger::is_own(const Json& task) const {
  return kube::has_owner(task, spawner_.uid) ||
         (kube::label_of(task, spawner_label) == kube::label_value(spawner_.key.name) && !kube::is_deleting(task));
}

std::int64_t Ledger::total() const {
  std::vector<std::int64_t> numbers;
  for (const auto& [name, task] : tasks_) {
    const std::int64_t number = parse_integer(kube::annotation_of(task, number_annotation)).value_or(0);
    if (is_own(task)) numbers.push_back(std::in_range<std::int32_t>(number) ? number : 0);
  }
  std::ranges::sort(numbers);
  // Two receivers may have given out the same number, and the Tasks that Kelos made have none.
  std::int64_t numbered = 0;
  for (const std::int64_t number : numbers) numbered = std::max(numbered + 1, number);
  return std::max({integer_at(object_, "status", "totalTasksCreated"), unrecorded_, numbered});
}

bool Ledger::has_room() const {
  return (spawner_.max_concurrency == 0 || active() < spawner_.max_concurrency) && !is_spent(total());
}

Result<bool> Ledger::create(const std::string& name, const Work& work) {
  TRY(Json task, build_task(spawner_, name, work).during("Task " + name));
  const std::int64_t number = total() + 1;
  task["metadata"]["annotations"][number_annotation] = std::to_string(number);
  auto created = with_retries(client_, [&] { return client_.create(spawner::tasks, task); });
  if (!created && created.error().is(kube::reasons::already_exists)) {
    // It may be the very Task that was sent, whose reply was lost. Then it counts against the limits.
    TRY(auto existing, with_retries(client_, [&] { return client_.get({spawner::tasks, kube::key_of(task)}); }));
    if (existing && is_own(*existing))
      tasks_[name] = outline_of(*std::move(existing));
    else if (existing && spawner_.name)
      return invalid(
          fmt::format("nameTemplate gives {}, which is the name of a Task that this TaskSpawner did not make", name));
    return false;
  }
  if (!created) return created.error();
  log::info("task created", {{"task", kube::key_of(task).text()}});
  tasks_[name] = outline_of(*std::move(created));
  unrecorded_ = number;
  return true;
}

Result<bool> Ledger::remove(const std::string& name) {
  const Json& task = tasks_.at(name);
  if (kube::is_deleting(task)) return false;
  unrecorded_ = total();
  TRY(const auto lingering,
      with_retries(client_, [&] { return client_.remove({spawner::tasks, kube::key_of(task)}, kube::uid_of(task)); }));
  log::info("task deleted", {{"task", kube::key_of(task).text()}, {"reason", "triggered again"}});
  if (!lingering) tasks_.erase(name);
  return !lingering;
}

Result<> Ledger::record(const Result<>& outcome, const Json& fields, std::optional<bool> known) {
  using kube::truth;
  const kube::Ref ref{task_spawners, spawner_.key};
  for (int attempt = 1;; ++attempt) {
    TRY(const auto current, with_retries(client_, [&] { return client_.get(ref); }));
    if (!current || kube::uid_of(*current) != spawner_.uid) return {};
    const Json before = at(*current, "status").is_object() ? at(*current, "status") : Json::object();
    const std::int64_t total = std::max(integer_at(before, "totalTasksCreated"), this->total());
    Json status = before;
    status.update(fields);
    std::erase_if(status.get_ref<Json::object_t&>(), [](const auto& member) { return member.second.is_null(); });
    status["totalTasksCreated"] = total;
    const std::int64_t generation = kube::generation_of(object_);
    kube::set_condition(status,
                        {source_ready, truth(outcome.has_value()), outcome ? "SourceRead" : outcome.error().reason,
                         outcome ? "" : outcome.error().message},
                        generation);
    kube::set_condition(
        status, {"TaskBudgetExhausted", truth(is_spent(total)), is_spent(total) ? "BudgetReached" : "BudgetAvailable"},
        generation);
    if (known == true) kube::remove_condition(status, permissions_known);
    if (known == false)
      kube::set_condition(status, {permissions_known, kube::Truth::False, "ByAssociation", permissions_unknown},
                          generation);

    Json change;
    change["status"] = merge_patch_between(before, status);
    if (change["status"].empty()) return {};
    change["metadata"]["resourceVersion"] = kube::version_of(*current);
    const auto written = with_retries(client_, [&] { return client_.patch(ref.sub("status"), change); });
    if (!written && kube::is_conflict(written.error()) && attempt < 8) continue;
    TRY_VOID(Result<Json>(written));
    unrecorded_ = 0;
    return {};
  }
}

}  // namespace trimtab::spawner
