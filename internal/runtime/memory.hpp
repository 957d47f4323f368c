#pragma once

#include <map>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "runtime/background.hpp"
#include "runtime/events.hpp"
#include "runtime/fight.hpp"
#include "runtime/informer.hpp"
#include "runtime/queue.hpp"

namespace trimtab::runtime {

/// What the runtime remembers of one object between its passes. Nothing here is needed to be correct after a restart.
/// Only the worker that has the object touches it; informers merely queue it.
struct Memory final : Follower {
  /// Kept only for a child that has something to remember.
  struct Child {
    Strings never_covered;  ///< Paths that even a fresh apply left out of `managedFields`.
    Fight fight;
  };

  /// Slow work of one name.
  struct Aside {
    std::optional<Background::Job> job;
    std::optional<Result<AnyValue>> latest;
    Backoff backoff{1s, 5min};
    Instant retry_at;
    bool wanted = true;
  };

  Memory(Queue& owner, Work object, std::string object_uid)
      : queue(owner), work(std::move(object)), uid(std::move(object_uid)) {}

  void changed(const Change& change, bool listed) override {
    queue.add(work, listed ? Priority::Backlog : Priority::Fresh, change.cause);
  }
  void state_changed() override { queue.add(work, Priority::Backlog); }

  Queue& queue;
  const Work work;
  const std::string uid;
  Backoff backoff{200ms, 5min};
  int conflicts = 0;
  Instant not_before;  ///< The API server has asked us to wait until then.
  std::optional<bool> counted_ready;
  std::size_t warned_of = 0;            ///< A hash of the last error that got an event.
  std::optional<Event> unsent_warning;  ///< It met a passing failure, and is tried again while its error stands.
  std::map<std::string, Child> children;
  std::map<std::string, Aside> asides;
  std::map<std::type_index, std::any> surveys;  ///< Of the last pass.
  std::vector<Informer::Interest> interests;    ///< In what the last pass read. Last, so that it is the first to go.
};

}  // namespace trimtab::runtime
