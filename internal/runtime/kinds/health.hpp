#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// Whether a live object does what its spec asks.
struct Health {
  enum class State : std::uint8_t {
    Current,
    InProgress,
    Unknown,  ///< It has no status, or one that says nothing that trimtab knows.
    Failed,   ///< Until someone acts: a failed Job, a missed progress deadline, a refusal that is final.
  };

  State state = State::Current;
  std::string reason;   ///< Of a failure.
  std::string message;  ///< What it lacks, or why it has failed.

  static Health in_progress(std::string message) { return {State::InProgress, "", std::move(message)}; }
  static Health not_yet_observed() { return in_progress("its controller has not yet seen the latest change"); }
  /// Quotes a condition, or anything else that has a reason and a message.
  static Health failed(const Json& condition);
  /// Says that a condition is not as it should be.
  static Health unmet(const Json& condition);
};

/// By the rule that the table has for the kind. A status of an earlier generation counts for nothing.
Health health_of(const Json& live, const Kind& kind);

/// What an entry of the table may give as `health`.
Strings health_rule_names();

/// Whether a status or a condition speaks of an earlier generation of the object.
bool lags(const Json& report, const Json& live);

/// What keeps a pod from running, as its own status tells: a crash loop, an image, no node. It quotes no container's
/// termination message, which may be the end of its log.
std::optional<Health> trouble_of(const Json& pod);

/// Whether the schema of that version of a CRD leaves room for a status.
bool has_status(const Json& crd, std::string_view version);

}  // namespace trimtab::runtime
