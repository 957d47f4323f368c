#pragma once

#include "families/platform/plan/history.hpp"
#include "kube/selection.hpp"

// What a Transform knows of its instances. Values in, values out.
namespace trimtab::platform {

/// On an instance: the digest of the revision that it is to use. Its graph then has a label of this name.
inline constexpr const char* pin_annotation = "trimtab.dev/pinned-revision";

/// How an instance fares. A status about an earlier generation counts for nothing.
struct Standing {
  bool ready = false;
  bool failing = false;
  std::string reason;

  static Standing of(const Json& instance);
};

/// What a rollout needs to know of an instance.
struct InstanceReport {
  /// How it came to the revision that its status speaks of.
  enum class Move : std::uint8_t { Unknown, WasReady, WasNotReady, EditedSince };

  std::string name;
  std::string uid;
  std::string pin;
  kube::FlatLabels labels;
  std::size_t wave = 0;
  bool movable = false;  ///< Neither pinned, paused nor being deleted.
  std::string reached;   ///< The revision of its objects; empty if it has none yet.
  std::string revision;  ///< The one that its status speaks of.
  Move move = Move::Unknown;
  bool settled = false;  ///< Its status is a verdict on its spec.
  bool ready = false;    ///< At that revision, whatever fields it lacks.
  bool failed = false;
  Timestamp since;  ///< When it last became Ready, or ceased to be.
  std::string message;

  static InstanceReport of(const Json& instance);
  bool is_at(const std::string& target) const {
    return revision == target || reached == target || (!is_digest(revision) && !is_digest(reached));
  }
};

/// `status.lastMove`, for an instance that is changing revision under a rollout.
Json note_move(const Json& instance, const std::string& from, const std::string& to, const History& history);

}  // namespace trimtab::platform
