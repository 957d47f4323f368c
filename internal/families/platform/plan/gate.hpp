#pragma once

#include <optional>
#include <set>
#include <variant>
#include <vector>

#include "families/platform/plan/inventory.hpp"
#include "runtime/kinds/kinds.hpp"

// Whether an object may be deleted, whatever the cause. Values in, values out.
namespace trimtab::platform {

// These go on an instance or a hand-written graph.
/// The guarded objects that may be lost, between commas, each by its UID or as "Kind/name".
inline constexpr const char* accept_deletion_annotation = "trimtab.dev/accept-deletion";
/// With "off", its deletion takes the guarded objects too.
inline constexpr const char* deletion_protection_annotation = "trimtab.dev/deletion-protection";
/// With "true", its deletion leaves the guarded objects, and whatever cannot be deleted.
inline constexpr const char* abandon_annotation = "trimtab.dev/abandon";

namespace reasons {
inline constexpr Reason deletion_held{"DeletionHeld"};
inline constexpr Reason awaiting_restore{"AwaitingRestore"};
}  // namespace reasons

/// What the user has agreed to.
struct Consent {
  std::set<std::string> tokens;  ///< Those of `accept_deletion_annotation`.
  std::set<std::string> spent;   ///< Each is good for one loss, since a tool may keep the annotation in place.
  bool unprotected = false;
  bool abandons = false;

  /// Of `spent` it keeps those that the annotation still has.
  static Consent of(const Json& object, const Strings& spent);
};

/// A guarded object within a Namespace or a nested instance.
struct Content {
  kube::Ref ref;
  std::string uid;
  Deletion policy = Deletion::Default;
};

/// An entry, and what has been seen of its object.
struct Candidate {
  enum class Presence : std::uint8_t { Missing, Foreign, Live, Terminating };

  Entry entry;
  Presence presence = Presence::Missing;
  std::string uid;
  Deletion marked = Deletion::Default;  ///< `Orphan` also stands for `pequod.io/prune-protection`.
  bool holds_data = false;
  bool is_instance = false;
  /// Its kind holds data that a patch cannot destroy, and nothing but its marks says that it is this graph's.
  bool unproven = false;
  std::vector<Content> contents;
  bool readopts_pods = false;  ///< Its replacement would take over its pods and claims,
  std::string unfollowable;    ///< were it not for a change of this field.
};

/// Completes a candidate for replacement by what the new object changes.
void note_replacement(Candidate& candidate, const runtime::Kind& kind, const Json& desired, const Json& live);

enum class Cause : std::uint8_t { Prune, Replacement, Teardown };

/// Why something waits for its user.
struct Hold {
  enum class Why : std::uint8_t {
    Guarded,
    Protected,  ///< Its instance or graph is being deleted.
    Unproven,
    Disrupts,  ///< Its pods would all go at once.
    Missing,
    LosesValue,  ///< A Secret would lose a generated value.
    Renewal,     ///< A made-up value cannot be kept.
  };

  Why why = Why::Guarded;
  kube::Ref ref;
  std::string token;   ///< One that would lift it.
  std::string detail;  ///< What it holds, or the key that it would lose.
};

/// The object stays in place, and leaves the graph.
struct Release {
  std::string why;  ///< Empty if that is what its policy says.
};

/// Consent that must be stored in the graph's status before anything is done on it.
struct Acceptance {
  Strings tokens;
};

class Permit;
using Verdict = std::variant<Permit, Acceptance, Release, Hold>;

/// The one place that allows a deletion. The candidate must be live or terminating.
Verdict judge(const Candidate& candidate, Cause cause, const Consent& consent);

/// Leave to delete one object. Only `judge` makes one.
class Permit {
 public:
  const kube::Ref& ref() const { return ref_; }
  const std::string& uid() const { return uid_; }
  /// It covers the object alone, and none that it owns.
  bool orphans() const { return orphans_; }

 private:
  friend Verdict judge(const Candidate& candidate, Cause cause, const Consent& consent);
  Permit(kube::Ref ref, std::string uid, bool orphans)
      : ref_(std::move(ref)), uid_(std::move(uid)), orphans_(orphans) {}

  kube::Ref ref_;
  std::string uid_;
  bool orphans_;
};

/// For a loss that is no deletion of trimtab's: to make a missing object anew, or to drop a generated value. Nothing if
/// it may go ahead.
std::optional<std::variant<Acceptance, Hold>> judge_loss(const Entry& entry, Hold::Why why, const std::string& detail,
                                                         const Consent& consent);

/// The same for a made-up value, which may be in any object, or in one that is yet to be made.
std::variant<Acceptance, Hold> judge_renewal(const Entry& entry, Hold::Why why, const std::string& detail,
                                             const Consent& consent);

/// What waits, and the commands that end the wait. `user` is the instance or the hand-written graph.
std::string describe(const std::vector<Hold>& holds, const kube::Ref& user, const Consent& consent);

}  // namespace trimtab::platform
