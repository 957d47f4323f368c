#pragma once

#include <optional>

#include "families/platform/plan/rollout.hpp"
#include "kube/client.hpp"

// What `trimtab rollout` says and asks for.
namespace trimtab::platform {

struct RolloutStatus {
  Strings lines;                       ///< One for each wave, and the verdict.
  std::optional<bool> has_ended_well;  ///< Nothing while it goes on, or waits for someone.
};

RolloutStatus rollout_status(const Json& transform);

/// The lines of a table. The instances are counted by their graphs.
Result<Strings> rollout_history(const kube::Client& client, const Json& transform);

struct Request {
  std::string value;  ///< For the annotation.
  std::string in_words;
};

/// With no `wave`, the first that lacks its approval. A `revision` that is given must be the one in use.
Result<Request> promotion(const Json& transform, const std::string& wave, const std::string& revision);

/// With no `revision`, the latest other one whose rollout has finished.
Result<Request> undoing(const Json& transform, const std::string& revision, Timestamp now);

}  // namespace trimtab::platform
