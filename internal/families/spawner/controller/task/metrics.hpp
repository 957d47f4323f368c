#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "families/spawner/api/task.hpp"
#include "runtime/engine/context.hpp"

namespace trimtab::spawner {

/// Kelos's series of Tasks, under its names and labels. Tenants choose the values of those labels, so only the first
/// `max_label_sets` combinations get series of their own, and later ones are counted as "other".
class TaskMetrics {
 public:
  static constexpr std::size_t max_label_sets = 200;

  void count_created(runtime::Context& context, const Task& task);
  /// These take a Task's status, and count each Task once, though the reconcile that ends it may be repeated.
  void count_ending(runtime::Context& context, const Task& task, const Json& ending);
  void count_usage(runtime::Context& context, const Task& task, const Json& ending);
  /// Keeps `count_ending` from counting this Task as one that has ended.
  void skip_ending(const runtime::Context& context);

 private:
  TextMap labels_of(const Task& task);
  bool is_first(std::string what);

  std::mutex mutex_;  ///< Guards the two below.
  std::set<TextMap> label_sets_;
  std::deque<std::string> counted_;
};

}  // namespace trimtab::spawner
