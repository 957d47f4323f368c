#include "families/spawner/api/budget.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace trimtab::spawner {
namespace {

const std::chrono::time_zone* decode_time_zone(const Field& field) {
  const std::string name = field.text("UTC");
  try {
    if (name != "UTC") return std::chrono::locate_zone(name);
  } catch (const std::runtime_error&) {
    field.refuse("must be a name from the time zone database, such as Europe/Paris");
  }
  return nullptr;
}

constexpr std::array usage_amounts{&Usage::nanodollars, &Usage::input_tokens, &Usage::output_tokens};

/// Every agent reports tokens.
bool reports_cost(std::string_view agent_type) { return agent_type == "claude-code"; }

Usage dearest_of(const std::vector<Run>& runs) {
  Usage dearest;
  for (const Run& run : runs) {
    for (const auto amount : usage_amounts) {
      if (run.usage.*amount > 0) dearest.*amount = std::max(dearest.*amount, run.usage.*amount);
    }
  }
  return dearest;
}

/// What the run is taken to use beyond what it has reported.
Usage estimate_for(const Run& run, const Usage& dearest, const Usage& limits) {
  constexpr std::int64_t silent_runs_a_day = 10;
  Usage estimate;
  for (const auto amount : usage_amounts) {
    const bool is_owed =
        amount == &Usage::nanodollars ? reports_cost(run.agent_type) && !run.usage.nanodollars : run.usage.empty();
    const std::int64_t limit = (limits.*amount).value_or(0);
    const std::int64_t share = run.when == Run::When::Running ? limit : ((limit - 1) / silent_runs_a_day) + 1;
    if (is_owed) estimate.*amount = (dearest.*amount).value_or(share);
  }
  return estimate;
}

}  // namespace

Period TaskBudget::day_of(Timestamp moment) const {
  using std::chrono::days;
  if (zone == nullptr) return {floor<days>(moment), floor<days>(moment) + days(1)};
  const auto midnight = floor<days>(zone->to_local(moment));
  return {zone->to_sys(midnight, std::chrono::choose::earliest),
          zone->to_sys(midnight + days(1), std::chrono::choose::earliest)};
}

bool TaskBudget::can_count(std::string_view agent_type) const {
  return max_tasks || limits.input_tokens || limits.output_tokens || reports_cost(agent_type);
}

Spending TaskBudget::spending_of(const std::vector<Run>& runs) const {
  const Usage dearest = dearest_of(runs);
  Spending day;
  for (const Run& run : runs) {
    if (run.when == Run::When::Yesterday) continue;
    ++(run.when == Run::When::Today ? day.finished : day.running);
    day.used += run.usage;
    day.expected += estimate_for(run, dearest, limits);
  }
  day.expected += day.used;
  return day;
}

std::optional<std::string> TaskBudget::limit_reached_by(const Usage& used, std::int64_t task_count) const {
  if (limits.nanodollars && used.nanodollars.value_or(0) >= *limits.nanodollars)
    return "maxCostUSD of " + format_dollars(*limits.nanodollars);
  if (limits.input_tokens && used.input_tokens.value_or(0) >= *limits.input_tokens)
    return fmt::format("maxInputTokens of {}", *limits.input_tokens);
  if (limits.output_tokens && used.output_tokens.value_or(0) >= *limits.output_tokens)
    return fmt::format("maxOutputTokens of {}", *limits.output_tokens);
  if (max_tasks && task_count >= *max_tasks) return fmt::format("maxTasks of {}", *max_tasks);
  return std::nullopt;
}

TaskBudget decode_task_budget(const Field& object) {
  const Field spec = object["spec"].required();
  const Field selector = spec["taskSelector"].required();
  const Field cost = spec["maxCostUSD"];
  spec["period"]["type"].required().one_of({"Daily"});
  TaskBudget budget{
      .selector = selector.accept(kube::LabelSelector::from_json(selector.json())).value_or(kube::LabelSelector()),
      .zone = decode_time_zone(spec["period"]["timezone"]),
      .limits = {parse_nanodollars(cost.json()), spec["maxInputTokens"].integer(0), spec["maxOutputTokens"].integer(0)},
      .max_tasks = spec["maxTasks"].integer(0)};
  if (cost.present() && !budget.limits.nanodollars) cost.refuse("must be dollars, at least 0, such as 20 or \"2.50\"");
  return budget;
}

}  // namespace trimtab::spawner
