#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/field.hpp"
#include "families/spawner/api/usage.hpp"
#include "kube/selection.hpp"

namespace trimtab::spawner {

struct Period {
  Timestamp start;
  Timestamp end;  ///< The start of the next.
};

/// One Task as a budget sees it.
struct Run {
  enum class When : std::uint8_t { Yesterday, Today, Running };

  When when = When::Running;
  std::string agent_type;
  Usage usage;
};

/// The day of one budget so far.
struct Spending {
  Usage used{0, 0, 0};      ///< As reported by the Tasks that have finished.
  Usage expected{0, 0, 0};  ///< With an estimate for each that runs, or has ended without reporting.
  std::int64_t finished = 0;
  std::int64_t running = 0;
};

struct TaskBudget {
  kube::LabelSelector selector;
  const std::chrono::time_zone* zone = nullptr;  ///< Null for UTC, which needs no time zone database.
  Usage limits;
  std::optional<std::int64_t> max_tasks;

  /// From midnight to midnight in its zone.
  Period day_of(Timestamp moment) const;

  /// Whether any of its limits would ever be reached by agents of that type.
  bool can_count(std::string_view agent_type) const;

  /// The estimate is what the dearest run of today or yesterday has used, and at least a share of the limit, so that
  /// little evidence releases little. A Task that runs takes the whole limit, which is cut into one more share for
  /// every two runs that have reported. One that has ended takes such a share, but a tenth at most. Tokens that have no
  /// cost count at the price that the other runs show, where that comes to more.
  Spending spending_of(const std::vector<Run>& runs) const;

  /// The first limit that so much has reached, in words.
  std::optional<std::string> limit_reached_by(const Usage& used, std::int64_t task_count) const;
  /// The same for what is spent, and for what is expected to be. No Task starts while either gives one.
  std::optional<std::string> limit_spent(const Spending& day) const { return limit_reached_by(day.used, day.finished); }
  std::optional<std::string> limit_expected(const Spending& day) const {
    return limit_reached_by(day.expected, day.finished + day.running);
  }
};

TaskBudget decode_task_budget(const Field& object);

}  // namespace trimtab::spawner
