#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <typeindex>
#include <vector>

#include "runtime/apply/parent.hpp"
#include "runtime/cache/informer.hpp"
#include "runtime/engine/async_task.hpp"
#include "runtime/engine/events.hpp"
#include "runtime/engine/metrics.hpp"
#include "runtime/engine/noise.hpp"
#include "runtime/engine/queue.hpp"

namespace trimtab::runtime {

/// What one reconcile has read. It is kept until the next has ended, so that no change goes unheard between them.
struct Dependencies {
  using Summaries = std::map<CachedPtr, std::any>;

  std::map<std::type_index, Summaries> summaries;
  std::vector<CachedPtr> wholes;  ///< Of objects whose watch carries only their metadata.
  std::vector<Informer::Interest> interests;
};

/// What the runtime remembers of one object between its reconciles. Nothing here is needed to be correct after a
/// restart. Only the worker that has the object touches it; informers merely queue it.
struct ObjectState final : Follower {
  ObjectState(Queue& owner, Work object, std::string object_uid)
      : queue(owner), work(std::move(object)), uid(std::move(object_uid)) {}

  void changed(const Change& change, bool listed) override {
    queue.add(work, listed ? Priority::Backlog : Priority::Fresh, change.cause);
  }
  void state_changed() override { queue.add(work, Priority::Backlog); }

  Queue& queue;
  const Work work;
  const std::string uid;
  const Instant first_met = now();
  Backoff backoff{200ms, 5min};
  int conflicts = 0;
  Noise noise;
  Instant not_before;                  ///< The API server, or its reconciler, has asked us to wait until then.
  std::int64_t generation_begun = -1;  ///< The latest that had no status yet when this process met it.
  std::optional<bool> counted_ready;
  bool withholds_status = false;          ///< So a record without a status is no sign of a restore or a crash.
  std::size_t warned_of = 0;              ///< A hash of the last error that got an event.
  std::unique_ptr<Event> unsent_warning;  ///< It met a passing failure, and is tried again while its error stands.
  std::map<std::string, ChildState> children;
  std::map<std::string, AsyncTask> tasks;
  std::map<std::string, std::shared_ptr<const Published>> gauges;
  Dependencies dependencies;  ///< Last, so that informers stop calling before anything else goes.
};

}  // namespace trimtab::runtime
