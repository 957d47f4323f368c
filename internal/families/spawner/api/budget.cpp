#include "families/spawner/api/budget.hpp"

#include <algorithm>
#include <array>
#include <cmath>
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

double tokens_of(const Usage& usage) {
  return static_cast<double>(usage.input_tokens.value_or(0)) + static_cast<double>(usage.output_tokens.value_or(0));
}

/// Those that no reported cost covers.
double unpriced_tokens_of(const Usage& usage) {
  return usage.nanodollars ? static_cast<double>(usage.unpriced_tokens.value_or(0)) : tokens_of(usage);
}

/// In nanodollars, over the runs that have reported both. While there is none, ten dollars a million.
double token_price_in(const std::vector<Run>& runs) {
  constexpr double assumed_price = 10'000;
  double cost = 0;
  double tokens = 0;
  for (const Run& run : runs) {
    const double priced = tokens_of(run.usage) - unpriced_tokens_of(run.usage);
    if (priced <= 0 || run.usage.nanodollars <= 0) continue;
    cost += static_cast<double>(run.usage.nanodollars.value_or(0));
    tokens += priced;
  }
  return tokens > 0 ? cost / tokens : assumed_price;
}

/// What the runs of today and yesterday tell of one that has not reported.
class Estimator {
 public:
  Estimator(const std::vector<Run>& runs, const Usage& limits) : limits_(limits), token_price_(token_price_in(runs)) {
    for (const Run& run : runs) {
      dearest_by_tokens_ = std::max(dearest_by_tokens_, cost_by_tokens(run));
      for (const auto amount : usage_amounts) {
        dearest_.*amount = std::max(dearest_.*amount, run.usage.*amount);
        if (run.usage.*amount > 0) reports_.*amount = (reports_.*amount).value_or(0) + 1;
      }
    }
  }

  /// What the run is taken to use beyond what it has reported.
  Usage owed_by(const Run& run) const {
    constexpr std::int64_t silent_runs_a_day = 10;
    Usage owed;
    for (const auto amount : usage_amounts) {
      if (amount == &Usage::nanodollars ? !lacks_cost(run) : !run.usage.empty()) continue;
      const std::int64_t at_once = 1 + ((reports_.*amount).value_or(0) / 2);
      const std::int64_t shares = run.when == Run::When::Running ? at_once : std::max(at_once, silent_runs_a_day);
      const std::int64_t share = (((limits_.*amount).value_or(0) - 1) / shares) + 1;
      owed.*amount = std::max(share, (dearest_.*amount).value_or(0));
    }
    if (owed.nanodollars)
      owed.nanodollars = std::max(*owed.nanodollars, run.usage.empty() ? dearest_by_tokens_ : cost_by_tokens(run));
    return owed;
  }

 private:
  static bool lacks_cost(const Run& run) {
    return reports_cost(run.agent_type) && (!run.usage.nanodollars || run.usage.unpriced_tokens > 0);
  }

  std::int64_t cost_by_tokens(const Run& run) const {
    constexpr double most = 9e18;  // what fits
    return lacks_cost(run) ? std::llround(std::min(unpriced_tokens_of(run.usage) * token_price_, most)) : 0;
  }

  Usage limits_;
  double token_price_;
  Usage dearest_;
  std::int64_t dearest_by_tokens_ = 0;
  Usage reports_;  ///< How many runs have reported each amount.
};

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
  const Estimator estimator(runs, limits);
  Spending day;
  for (const Run& run : runs) {
    if (run.when == Run::When::Yesterday) continue;
    ++(run.when == Run::When::Today ? day.finished : day.running);
    day.used += run.usage;
    day.expected += estimator.owed_by(run);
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
