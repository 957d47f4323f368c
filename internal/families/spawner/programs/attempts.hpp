#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"

namespace trimtab::spawner {

/// When a polled item whose Task has gone may have another: after one poll interval, and after twice as long for each
/// run in a row that has not succeeded, up to a day. It is kept in the TaskSpawner's status, so a restart hurries
/// nothing.
class Attempts {
 public:
  /// From `status.attempts`, which `json` gives.
  static Attempts of(const Json& stored);
  Json json() const;

  /// Takes in the Tasks that there are, by name, and the last state of those that were seen to go.
  void observe(const std::map<std::string, Json>& present, const std::vector<Json>& departed, Timestamp time);

  /// Whether the item with that Task's name must still wait. One that was `triggered` after its last run need not.
  bool holds_back(const std::string& name, std::optional<Timestamp> triggered, Duration poll, Timestamp time) const;

  /// Forgets what the source no longer has, once it would not be held back.
  void keep_only(const std::set<std::string>& names, Duration poll, Timestamp time);

 private:
  struct Attempt {
    std::int64_t failures = 0;  ///< A run counts as one until it is seen to succeed, since its end may be missed.
    std::optional<Timestamp> ended;
    std::optional<Timestamp> gone;
  };

  std::map<std::string, Attempt> attempts_;
};

}  // namespace trimtab::spawner
