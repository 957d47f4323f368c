#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/resource.hpp"

// Which revision a Transform puts in use, and which it keeps. Values in, values out.
namespace trimtab::platform {

/// On a Transform: the digest of a revision whose breaking changes are accepted.
inline constexpr const char* accept_annotation = "trimtab.dev/accept-revision";
/// On a Transform: an earlier revision, to be used until the source changes. Text after a slash makes it a new request.
inline constexpr const char* undo_annotation = "trimtab.dev/undo";

namespace reasons {
inline constexpr Reason breaking_change{"BreakingChange"};
}  // namespace reasons

using Digests = std::set<std::string>;

/// Whether it has the form of a revision's digest.
bool is_digest(std::string_view text);
/// With twelve digits.
std::string abbreviated(const std::string& digest);
/// Whether a user's text is that digest, or at least as much of it as `abbreviated` keeps.
bool names_revision(std::string_view text, const std::string& digest);

/// `status.history`: the revisions that have been in use, each once, the latest last.
struct History {
  struct Entry {
    std::string revision;
    Timestamp since;
    std::string origin;       ///< The commit or the OCI manifest.
    std::string tag;          ///< The branch or tag that led there.
    bool unfinished = false;  ///< Its rollout has never come to its end, or it was replaced while all instances failed.
  };
  std::vector<Entry> entries;

  static History of(const Json& status);
  Json json() const;

  /// Null if the text names none.
  const Entry* find(std::string_view text) const;
  bool is_unfinished(const std::string& digest) const;
  /// The latest revision, other than that one, whose rollout has ended; empty if there is none.
  std::string last_finished(const std::string& besides) const;

  /// A revision that has once finished stays so.
  void put_in_use(Entry entry);
};

/// Whether the Transform with that status has put the revision in use, now or earlier.
bool has_used(const Json& status, const std::string& digest);

/// `accept_annotation`. It is spent once the Transform has left the revision that it names, or it would let a revert to
/// that revision drop whatever has been stored since.
struct RevisionConsent {
  kube::Key transform;
  std::string value;
  std::string spent;

  static RevisionConsent of(const Json& transform, const Json& status);
  bool accepts(const std::string& digest) const { return value.starts_with(digest) && value != spent; }
  /// A value that would accept it.
  std::string value_for(const std::string& digest) const { return spent == digest ? digest + "/again" : digest; }
};

/// What is known of a revision that is not in use.
struct RevisionChange {
  std::string digest;
  bool is_way_back = false;
  Strings breaking;            ///< How its schema could break stored instances.
  Strings dropped;             ///< The values that stored instances would lose. Known only for a way back.
  bool has_instances = false;  ///< Or may have.
  bool restoring = false;      ///< Instances are yet to arrive, so their values are unknown.
};

/// A `BreakingChange`, unless the revision may be put in use.
Result<> decide_revision(const RevisionChange& change, const RevisionConsent& consent);
/// A `BreakingChange`, unless the CRD of the revision in use may drop those values.
Result<> decide_narrowing(const std::string& digest, const Strings& dropped, const RevisionConsent& consent);

/// Gathers the stored values that a CRD with `schema` would drop. `earlier` are the schemas whose defaults may have
/// been stored.
struct ValuesAtStake {
  Json schema;
  std::vector<Json> earlier;
  std::map<std::string, std::set<std::string>> holders;  ///< By field.

  void examine(const Json& instance);
  /// "<field> is set in <instance>", for each field.
  Strings sentences() const;
};

/// `status.undo`.
struct Undo {
  std::string request;     ///< The value of `undo_annotation`.
  std::string instead_of;  ///< What the source held when that was first seen. Empty once it has held something else.

  static Undo of(const Json& status) {
    return {text_at(status, "undo", "request"), text_at(status, "undo", "insteadOf")};
  }
  Json json() const;
  bool is_active() const { return !instead_of.empty(); }
  std::string revision() const { return request.substr(0, request.find('/')); }
};

/// `source` is the digest that the source has, and is empty while that cannot be read.
Undo decide_undo(Undo undo, const std::string& request, const std::string& source, const std::string& in_use);

/// What is known of a revision's ConfigMap.
struct StoredRevision {
  std::string digest;  ///< At least abbreviated.
  Timestamp created;
};

/// Whether a revision that no instance needs is kept all the same: it is among the ten newest, or it may have just come
/// out of a backup, ahead of its instances. `rank` counts the ConfigMaps that were created after it.
bool is_worth_keeping(const StoredRevision& stored, std::size_t rank, const History& history, Timestamp now);

}  // namespace trimtab::platform
