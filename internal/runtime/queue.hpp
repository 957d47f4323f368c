#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "runtime/metrics.hpp"
#include "runtime/store.hpp"

namespace trimtab::runtime {

/// One object of one controller.
struct Work {
  int lane = 0;
  kube::Key key;

  auto operator<=>(const Work&) const = default;
};

enum class Priority : std::uint8_t { Fresh, Backlog };

/// The work of all controllers. An item is queued at most once, and is with at most one worker.
/// Fresh items go first, but never starve the backlog.
class Queue {
 public:
  explicit Queue(Metrics& metrics) : metrics_(metrics) {}

  /// A lane for one controller, whose metrics go under `name`.
  int open_lane(const std::string& name);

  /// If a worker has the item, it is queued again afterwards, unless `cause` turns out to be that worker's own write.
  void add(const Work& work, Priority priority, Cause cause = 0);

  /// Waits for an item; nothing once asked to stop.
  std::optional<Work> take(const std::stop_token& stop);

  /// Hands an item back, with the causes of the writes made for it and the delay after which it wants another pass.
  /// Any earlier pass cancels that delay.
  void done(const Work& work, const std::vector<Cause>& own_causes, std::optional<Duration> again);

  /// Whether any item of that lane is waiting for a worker.
  bool has_waiting(int lane);

 private:
  struct Lane {
    Gauge depth;
    Counter adds;
    Histogram wait;
    std::size_t waiting = 0;
  };

  using Line = std::list<const Work*>;
  using Timers = std::multimap<Instant, const Work*>;

  enum class Stage : std::uint8_t { Timed, Queued, Taken };

  struct Item {
    Stage stage = Stage::Timed;
    Priority priority = Priority::Backlog;
    Instant queued_at;
    Line::iterator place;       ///< While queued.
    Timers::iterator timer;     ///< While timed.
    std::vector<Cause> causes;  ///< Of what happened while it was taken.
  };
  using Items = std::map<Work, Item>;

  Line& line(Priority priority) { return lines_.at(static_cast<std::size_t>(priority)); }
  void enqueue(Items::value_type& entry, Priority priority);
  Work dequeue();

  Metrics& metrics_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Lane> lanes_;
  Items items_;
  std::array<Line, 2> lines_;
  Timers timers_;
  unsigned turn_ = 0;
};

}  // namespace trimtab::runtime
