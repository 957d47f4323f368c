#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

namespace trimtab::spawner {

/// The issue or pull request on GitHub that a piece of work is about.
struct Subject {
  std::int64_t number = 0;
  bool is_pull_request = false;
  std::string repository;  ///< "owner/name" for a delivery. A poller has only one.
  std::string sha;         ///< Of a pull request's head, if that is known.
  /// Its code is in the repository itself, or someone with authority has asked for it to be run.
  bool trusted = false;
};

/// What any source hands over to be made a Task.
struct Work {
  std::string task_name;  ///< Unless the TaskSpawner has a template for it.
  Json variables;         ///< What templates see.
  std::optional<Subject> subject;
};

/// What a source has to tell its TaskSpawner about whom it has trusted.
struct Vetting {
  Strings objections;                     ///< One for each thing that it has skipped.
  std::optional<bool> permissions_known;  ///< Nothing if it has not had to ask.
};

}  // namespace trimtab::spawner
