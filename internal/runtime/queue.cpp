#include "runtime/queue.hpp"

#include <algorithm>

namespace trimtab::runtime {

int Queue::open_lane(const std::string& name) {
  const TextMap labels{{"controller", name}, {"name", name}};
  const std::scoped_lock lock(mutex_);
  lanes_.push_back(
      {metrics_.gauge("workqueue_depth", "Objects waiting for a worker.", labels),
       metrics_.counter("workqueue_adds_total", "Objects queued.", labels),
       metrics_.histogram("workqueue_queue_duration_seconds", "Time spent waiting for a worker.", labels)});
  return static_cast<int>(lanes_.size() - 1);
}

void Queue::add(const Work& work, Priority priority, Cause cause) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = items_.try_emplace(work);
  Item& item = entry->second;
  if (item.stage == Stage::Taken) {
    constexpr std::size_t most_causes = 2048;  // more than any pass writes, so one of them is news
    if (item.causes.size() < most_causes) item.causes.push_back(cause);
  } else if (item.stage == Stage::Timed) {
    if (!is_new) timers_.erase(item.timer);
    enqueue(*entry, priority);
  } else if (priority < item.priority) {
    line(priority).splice(line(priority).end(), line(item.priority), item.place);
    item.priority = priority;
  }
}

std::optional<Work> Queue::take(const std::stop_token& stop) {
  const auto has_work = [this] { return !line(Priority::Fresh).empty() || !line(Priority::Backlog).empty(); };
  const auto next_timer = [this] { return timers_.empty() ? Instant::max() : timers_.begin()->first; };
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    for (; next_timer() <= now(); timers_.erase(timers_.begin())) {
      enqueue(*items_.find(*timers_.begin()->second), Priority::Backlog);
    }
    if (has_work()) return dequeue();
    const Instant until = std::min(next_timer(), now() + 1h);
    changed_.wait_until(lock, stop, until, [&] { return has_work() || next_timer() < until; });
  }
  return std::nullopt;
}

void Queue::done(const Work& work, const std::vector<Cause>& own_causes, std::optional<Duration> again) {
  const std::scoped_lock lock(mutex_);
  const auto entry = items_.find(work);
  Item& item = entry->second;
  const auto is_own = [&](Cause cause) { return std::ranges::contains(own_causes, cause); };
  if (!std::ranges::all_of(std::exchange(item.causes, {}), is_own) || (again && *again <= 0ms)) {
    enqueue(*entry, Priority::Fresh);
  } else if (again) {
    item.stage = Stage::Timed;
    item.timer = timers_.emplace(now() + *again, &entry->first);
    if (item.timer == timers_.begin()) changed_.notify_all();
  } else {
    items_.erase(entry);
  }
}

bool Queue::has_waiting(int lane) {
  const std::scoped_lock lock(mutex_);
  return lanes_.at(static_cast<std::size_t>(lane)).waiting > 0;
}

void Queue::enqueue(Items::value_type& entry, Priority priority) {
  auto& [work, item] = entry;
  item.stage = Stage::Queued;
  item.priority = priority;
  item.queued_at = now();
  item.place = line(priority).insert(line(priority).end(), &work);
  Lane& lane = lanes_.at(static_cast<std::size_t>(work.lane));
  ++lane.waiting;
  lane.depth.add(1);
  lane.adds.add();
  changed_.notify_one();
}

Work Queue::dequeue() {
  constexpr unsigned backlog_share = 8;  // one turn in this many
  const bool backlog_turn = ++turn_ % backlog_share == 0 && !line(Priority::Backlog).empty();
  Line& from = line(backlog_turn || line(Priority::Fresh).empty() ? Priority::Backlog : Priority::Fresh);
  Work work = *from.front();
  from.pop_front();
  Item& item = items_.at(work);
  item.stage = Stage::Taken;
  Lane& lane = lanes_.at(static_cast<std::size_t>(work.lane));
  --lane.waiting;
  lane.depth.add(-1);
  lane.wait.observe(seconds_since(item.queued_at));
  return work;
}

}  // namespace trimtab::runtime
