#include "families/spawner/upgrade.hpp"

#include <algorithm>

#include "families/spawner/api/budget.hpp"
#include "families/spawner/api/task_spawner.hpp"
#include "families/spawner/api/workspace.hpp"

namespace trimtab::spawner {
namespace {
namespace changes {

using daemon::Change;

constexpr Change strangers{"StrangersIgnored",
                           "on a public repository only those with write access start an agent or write its prompt",
                           "Give it a token with write access, and list bots in allowedUsers, or annotate it with "
                           "trimtab.dev/allow-strangers=true"};
constexpr Change allowlist{
    "AllowlistCoversText",
    "allowedUsers, allowedTeams and minimumPermission also decide whose items and comments count",
    "Add those whose text your prompts need"};
constexpr Change edits{"EditsMatchOnce", "an edit of state or labels matches only if it has made the filter true",
                       "To run on every edit, use a filter that names the action and tests no state or labels"};
constexpr Change pause{"ItemsWaitToRunAgain",
                       "an item whose Task has expired waits one pollInterval, and twice as long after each failure",
                       "To start one at once, give the trigger"};
constexpr Change deadline{"TaskDeadline", "a Task that starts after the upgrade fails after six hours",
                          "Set podOverrides.activeDeadlineSeconds for longer runs"};
constexpr Change held_by_spawner{"TaskHeldBySpawner",
                                 "a waiting Task does not start while its TaskSpawner is suspended or gone",
                                 "Resume the TaskSpawner, or remove the Task's label kelos.dev/taskspawner"};
constexpr Change estimates{"BudgetCountsRunningTasks",
                           "running Tasks count against a budget by an estimate, and run alone until two have reported",
                           "Raise a limit that was set with the overshoot in mind"};
constexpr Change cost_only{"BudgetBlocksOtherAgents",
                           "a budget with only maxCostUSD blocks every agent but claude-code",
                           "Add maxTasks, maxInputTokens or maxOutputTokens"};
constexpr Change refused{"SpecRefused", "the new release refuses this spec", "Mend the fields that are named"};

}  // namespace changes

std::vector<daemon::Impact> refusals(const Problems& problems) {
  if (problems.errors.empty()) return {};
  return {{changes::refused, join(problems.errors, "; ")}};
}

bool lacks_deadline(const Agent& agent) { return at(agent.pod_overrides, "activeDeadlineSeconds").is_null(); }

std::vector<daemon::Change> changes_of_source(const TaskSpawner& spawner) {
  std::vector<daemon::Change> found;
  if (const auto* github = std::get_if<GitHubSource>(&spawner.source); github != nullptr && !github->allows_strangers)
    found.push_back(github->policy.allowed.empty() ? changes::strangers : changes::allowlist);
  if (const auto* hook = std::get_if<WebhookSource>(&spawner.source)) {
    if (!hook->allows_strangers) found.push_back(changes::strangers);
    if (std::ranges::any_of(hook->filters, [](const WebhookSource::Filter& filter) {
          return !filter.labels.empty() || !filter.exclude_labels.empty() || !filter.state.empty() || filter.draft;
        }))
      found.push_back(changes::edits);
  }
  if (const auto* linear = std::get_if<LinearSource>(&spawner.source);
      linear != nullptr && std::ranges::any_of(linear->filters, [](const LinearSource::Filter& filter) {
        return !filter.labels.empty() || !filter.exclude_labels.empty() || !filter.states.empty();
      }))
    found.push_back(changes::edits);
  const bool polls = !spawner.is_served_by_receiver() && !std::holds_alternative<CronSource>(spawner.source);
  if (polls && spawner.agent.time_to_live) found.push_back(changes::pause);
  return found;
}

/// False also if that cannot be told.
bool is_held_by_spawner(const daemon::Case& each, const std::string& label) {
  kube::Resource served = task_spawners;
  served.version = each.ref.resource.version;
  const auto spawners = each.client.list({served, each.ref.key.ns});
  return spawners && std::ranges::none_of(*spawners, [&](const Json& spawner) {
           return kube::label_value(kube::key_of(spawner).name) == label && !true_at(spawner, "spec", "suspend");
         });
}

}  // namespace

std::vector<daemon::Impact> spawner_in_0_3(const daemon::Case& each) {
  Problems problems;
  const TaskSpawner spawner = decode_task_spawner(Field(each.object, problems));
  if (!problems.errors.empty()) return refusals(problems);
  std::vector<daemon::Impact> impacts;
  for (const daemon::Change& change : changes_of_source(spawner)) impacts.push_back({change});
  if (lacks_deadline(spawner.agent)) impacts.push_back({changes::deadline});
  return impacts;
}

std::vector<daemon::Impact> task_in_0_3(const daemon::Case& each) {
  if (!phase_of(each.object).empty() && phase_of(each.object) != "Waiting") return {};
  Problems problems;
  const Task task = decode_task(Field(each.object, problems));
  std::vector<daemon::Impact> impacts = refusals(problems);
  if (lacks_deadline(task.agent)) impacts.push_back({changes::deadline});
  if (!task.spawner.empty() && is_held_by_spawner(each, task.spawner)) impacts.push_back({changes::held_by_spawner});
  return impacts;
}

std::vector<daemon::Impact> budget_in_0_3(const daemon::Case& each) {
  Problems problems;
  const TaskBudget budget = decode_task_budget(Field(each.object, problems));
  if (!problems.errors.empty()) return refusals(problems);
  std::vector<daemon::Impact> impacts{{changes::estimates}};
  if (!std::ranges::all_of(agent_types, [&](const std::string& type) { return budget.can_count(type); }))
    impacts.push_back({changes::cost_only});
  return impacts;
}

std::vector<daemon::Impact> workspace_in_0_3(const daemon::Case& each) {
  Problems problems;
  decode_workspace(Field(each.object, problems));
  return refusals(problems);
}

std::vector<daemon::Impact> agent_config_in_0_3(const daemon::Case& each) {
  Problems problems;
  decode_agent_config(Field(each.object, problems));
  return refusals(problems);
}

}  // namespace trimtab::spawner
