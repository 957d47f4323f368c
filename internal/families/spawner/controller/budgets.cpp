#include "families/spawner/controller/budgets.hpp"

#include <algorithm>
#include <unordered_map>

#include "families/spawner/api/budget.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/records.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Index;
using runtime::Outcome;

constexpr Index budgets_by_namespace{
    [](const Json& budget) { return std::optional(Index::Entry{.value = kube::key_of(budget).ns}); }};

/// So that a budget's status does not wake the Tasks that wait for it.
constexpr runtime::View spec_alone{[](const Json& budget) { return at(budget, "spec"); }};

/// The record says that a Task has started before its Job is made, and the status only afterwards.
bool is_spending(const Json& task) {
  const Json recalled = {{"status", runtime::recalled_status(task, task_record())}};
  if (is_finished(recalled)) return false;
  const auto record = runtime::read_record(task, task_record()).value_or(std::nullopt);
  return (record && true_at(record->status, "started")) || true_at(recalled, "status", "started") ||
         at(recalled, "status").contains("jobName");
}

Spender spender_of(const Json& task) {
  return {kube::key_of(task).ns, kube::uid_of(task), kube::FlatLabels(task), agent_type_of(task)};
}

constexpr Index spending_by_namespace{[](const Json& task) -> std::optional<Index::Entry> {
  if (!is_spending(task)) return std::nullopt;
  return Index::Entry{.value = kube::key_of(task).ns, .excerpt = runtime::Excerpt::of(spender_of(task))};
}};

Index::Entry place_behind(const std::string& budget, const Json& task) {
  return {kube::key_of(task).ns + "/" + budget, text_at(task, "metadata", "creationTimestamp")};
}

constexpr Index tasks_by_blocking_budget{[](const Json& task) -> std::optional<Index::Entry> {
  const std::string budget = text_at(task, "status", "blockedBy");
  if (budget.empty() || is_finished(task) || kube::is_deleting(task)) return std::nullopt;
  return place_behind(budget, task);
}};

/// A Task is starting, then running, then recorded, with no gap between. Reading them in that order misses none.
/// The object that is being reconciled does not count.
Result<Spending> spending_under(Context& context, const TaskBudget& budget, const Period& day,
                                const std::vector<Spender>& starting = {}) {
  context.metrics().counter("trimtab_budget_sums_total", "Times that a TaskBudget's day has been added up.").add();
  TRY(const auto started, context.lookup({tasks}, spending_by_namespace, context.self().key.ns));
  std::unordered_map<std::string_view, const Spender*> running;
  const auto count = [&](const Spender& task) {
    if (budget.selector.matches(task.labels)) running[task.uid] = &task;
  };
  std::ranges::for_each(starting, count);
  for (const runtime::Indexed& entry : started) count(entry.excerpt.as<Spender>());
  running.erase(kube::uid_of(context.object()));

  std::vector<Run> runs;
  TRY_VOID(for_each_record(context, day.start - 24h, day.end, [&](const RecordedRun& run) {
    if (!budget.selector.matches(run.labels)) return;
    running.erase(run.task_uid);
    runs.push_back({run.completed < day.start ? Run::When::Yesterday : Run::When::Today, run.agent_type, run.usage});
  }));
  for (const auto& [uid, task] : running) runs.push_back({Run::When::Running, task->agent_type});
  return budget.spending_of(runs);
}

}  // namespace

StartingTasks::Place::Place(StartingTasks& all, Spender task) : all_(all) {
  const std::scoped_lock lock(all_.mutex_);
  std::ranges::copy_if(all_.entries_, std::back_inserter(earlier_),
                       [&](const Spender& other) { return other.ns == task.ns; });
  own_ = all_.entries_.insert(all_.entries_.end(), std::move(task));
}

StartingTasks::Place::~Place() {
  const std::scoped_lock lock(all_.mutex_);
  all_.entries_.erase(own_);
}

struct BudgetCheck::Named {
  std::string name;
  TaskBudget budget;
};

Result<std::optional<Outcome>> BudgetCheck::obstacle() {
  const auto block_in_line = [&](const std::string& budget, const std::string& why) {
    context_.status()["blockedBy"] = budget;
    return block("BudgetExceeded", why);
  };
  TRY(const std::vector<Named> all, budgets());
  for (const auto& [name, budget] : all) {
    if (budget.can_count(task_.agent.type)) continue;
    return block("CannotCount", fmt::format("TaskBudget {} limits only cost, which {} does not report; add "
                                            "maxInputTokens, maxOutputTokens or maxTasks to it",
                                            name, task_.agent.type));
  }
  for (const Named& named : all) {
    TRY(const bool is_behind, is_behind_others(named.name));
    if (is_behind)
      return block_in_line(named.name,
                           fmt::format("older Tasks wait for TaskBudget {}, whose status says why", named.name));
  }
  for (const Named& named : all) {
    TRY(const auto why, limit_in_the_way(named));
    if (why) return block_in_line(named.name, *why);
  }
  kube::remove_condition(context_.status(), budget_blocked);
  return std::nullopt;
}

Result<std::vector<BudgetCheck::Named>> BudgetCheck::budgets() {
  TRY(const auto found, context_.lookup({task_budgets}, budgets_by_namespace, task_.key.ns));
  std::vector<Named> selecting;
  for (const runtime::Indexed& entry : found) {
    TRY(const auto object, context_.get(task_budgets, entry.key, spec_alone));
    if (!object) continue;
    Problems problems;
    TaskBudget budget = decode_task_budget(Field(*object, problems));
    if (!budget.selector.matches(kube::FlatLabels(context_.object()))) continue;
    TRY_VOID(problems.verdict("InvalidTaskBudget").during("TaskBudget " + entry.key.name));
    selecting.push_back({entry.key.name, std::move(budget)});
  }
  return selecting;
}

Result<bool> BudgetCheck::is_behind_others(const std::string& budget) {
  const Index::Entry own = place_behind(budget, context_.object());
  TRY(const auto front, context_.lookup_front({tasks}, tasks_by_blocking_budget, own, 1));
  return !front.empty() && front.front() < runtime::Indexed{own.rank, task_.key};
}

Result<std::optional<std::string>> BudgetCheck::limit_in_the_way(const Named& named) {
  if (!place_) place_.emplace(starting_, spender_of(context_.object()));
  const Period day = named.budget.day_of(wall_clock());
  TRY(const Spending spending, spending_under(context_, named.budget, day, place_->earlier()));
  const auto expected = named.budget.limit_expected(spending);
  if (!expected) return std::nullopt;
  // Nothing tells of one that was about to start, and then did not.
  context_.requeue_after(place_->earlier().empty() ? time_until(day.end) : jittered(1s));
  if (const auto spent = named.budget.limit_spent(spending))
    return fmt::format("TaskBudget {} has reached its {}; the next day begins at {}", named.name, *spent,
                       format_time(day.end));
  return fmt::format("TaskBudget {} is expected to reach its {} with the Tasks that run or have not reported",
                     named.name, *expected);
}

Outcome BudgetCheck::block(const char* reason, const std::string& message) {
  if (!kube::condition_holds(context_.status(), budget_blocked)) context_.warning_event(budget_blocked, message);
  context_.set_condition({budget_blocked, kube::Truth::True, reason, message});
  return Outcome::waiting(budget_blocked, message);
}

void leave_budget_line(Context& context) { context.status().erase("blockedBy"); }

Result<Outcome> reconcile_budget(Context& context) {
  TRY(const TaskBudget budget, decode(context.object(), causes::invalid_spec, decode_task_budget));
  const Period day = budget.day_of(wall_clock());
  TRY(const Spending spending, spending_under(context, budget, day));
  Json& status = context.status();
  status["currentPeriodStart"] = format_time(day.start);
  status["currentPeriodEnd"] = format_time(day.end);
  status["used"] = spending.used.json();
  status["finishedTasks"] = spending.finished;
  status["runningTasks"] = spending.running;
  context.requeue_after(time_until(day.end));
  context.rest_for(1ms * (spending.finished + spending.running));
  if (const auto limit = budget.limit_spent(spending))
    return Outcome::ready("LimitReached", fmt::format("its {} is reached, so new Tasks wait", *limit));
  if (const auto limit = budget.limit_expected(spending))
    return Outcome::ready("LimitExpected", fmt::format("the Tasks that run or have not reported are expected to reach "
                                                       "its {}, so new Tasks wait",
                                                       *limit));
  return Outcome::ready("WithinBudget");
}

}  // namespace trimtab::spawner
