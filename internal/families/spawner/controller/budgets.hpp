#pragma once

#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "families/spawner/api/task.hpp"
#include "runtime/engine/context.hpp"

// A TaskBudget is judged by the day's TaskRecords and the Tasks that run, never by its status.
//
// The Tasks that a budget holds back stand in a line, by `status.blockedBy`, and only the oldest adds anything up. So a
// new record costs one sum and wakes one Task, however many wait.
// A sum reads only the excerpts of two indexes, and parses no object.
namespace trimtab::spawner {

/// A condition of a Task, and the reason with which it waits.
inline constexpr const char* budget_blocked = "BudgetBlocked";

/// What a budget needs to know of a Task that starts or runs.
struct Spender {
  std::string ns;
  std::string uid;
  kube::FlatLabels labels;
  std::string agent_type;

  bool operator==(const Spender&) const = default;
};

/// The Tasks that workers are starting at this moment, which the cache cannot show yet.
class StartingTasks {
 public:
  /// A Task's place among them, for as long as it lives.
  class Place {
   public:
    Place(StartingTasks& all, Spender task);
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    /// Those of its namespace that were there before it. Of two that start at once, the second thus counts the first.
    const std::vector<Spender>& earlier() const { return earlier_; }

   private:
    StartingTasks& all_;
    std::list<Spender>::iterator own_;
    std::vector<Spender> earlier_;
  };

 private:
  std::mutex mutex_;  ///< Guards the entries.
  std::list<Spender> entries_;
};

/// Asks a Task's budgets whether it may start. Others count the Task until this is destroyed, so keep it until the Job
/// is made.
class BudgetCheck {
 public:
  BudgetCheck(runtime::Context& context, const Task& task, StartingTasks& starting)
      : context_(context), task_(task), starting_(starting) {}

  /// Why it must wait, as the condition `BudgetBlocked` and its place in line then say too. A budget that cannot be
  /// read is an error, and so keeps it from starting as well.
  Result<std::optional<runtime::Outcome>> obstacle();

 private:
  struct Named;

  Result<std::vector<Named>> budgets();
  Result<bool> is_behind_others(const std::string& budget);
  Result<std::optional<std::string>> limit_in_the_way(const Named& named);
  runtime::Outcome block(const char* reason, const std::string& message);

  runtime::Context& context_;
  const Task& task_;
  StartingTasks& starting_;
  std::optional<StartingTasks::Place> place_;
};

/// Takes the Task out of any budget's line, until `BudgetCheck` puts it back.
void leave_budget_line(runtime::Context& context);

/// Shows what has been used today.
Result<runtime::Outcome> reconcile_budget(runtime::Context& context);

}  // namespace trimtab::spawner
