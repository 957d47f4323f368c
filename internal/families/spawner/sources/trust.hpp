#pragma once

#include <functional>
#include <optional>
#include <string>

#include "families/spawner/api/source.hpp"

// Who may start an agent or write its prompt, for polled sources and webhooks alike. Nothing here makes a request.
namespace trimtab::spawner {

/// The reason of the event for what a stranger has written or done.
inline constexpr Reason stranger_skipped{"StrangerSkipped"};

struct Actor {
  std::string login;
  bool is_bot = false;
  /// An owner, member or collaborator, as far as GitHub shows that unasked. It hides private members.
  bool is_insider = false;

  /// From GitHub's object for an account.
  static Actor of(const Json& account, bool is_insider);
  /// Of an issue, a pull request, a comment or a review.
  static Actor author_of(const Json& entry);
};

/// What GitHub knows of people. It is asked only where the answer matters.
struct Directory {
  /// One of `permission_levels`, or "none". Nothing if GitHub knows no such user, and a 403 if it will not say.
  std::function<Result<std::optional<std::string>>(const std::string& login)> permission_of;
  std::function<Result<bool>(const std::string& login, const std::string& team)> is_in_team;
};

/// How one source, or one filter, regards people.
struct Trust {
  Allowlist allowed;
  bool is_private = false;  ///< The repository is, so whoever can write there was let in.
  bool allows_strangers = false;
  std::string named;  ///< Trusted beside those with write access, if `allowed` is empty.
  Directory directory;

  /// Whether they can vouch for a fork's code: they are on the allowlist or, without one, have write access.
  Result<bool> trusts(const Actor& actor) const;
  /// Whether their commands, reviews and other acts count.
  Result<bool> obeys(const Actor& actor) const;
  /// Whether their text may go into a prompt.
  Result<bool> hears(const Actor& actor) const;
};

/// Someone's adding of a label.
struct Labelling {
  std::string label;
  Actor actor;
  std::optional<Timestamp> time;
};

/// The past of an issue or pull request.
struct History {
  std::function<Result<std::vector<Labelling>>()> labellings;  ///< The oldest first.
  /// Of its title or body; nothing if there has been none.
  std::function<Result<std::optional<Timestamp>>()> last_edit;
};

/// An issue or pull request that its source's filters and commands have let through.
struct Candidate {
  std::int64_t number = 0;
  Actor author;
  Strings wanted_labels;               ///< Of the filter.
  std::optional<Timestamp> triggered;  ///< By a comment that counts.
  History history;
  bool is_commanded = false;  ///< Someone who counts has asked for it: by a trigger, a review or a delivery.
};

/// A delivery that has passed a filter.
struct Act {
  Actor sender;
  std::optional<Candidate> subject;
  std::vector<Actor> writers;  ///< Of any other text in it.
  bool vouches = false;        ///< It gives the filter's trigger, or adds one of its labels.
};

/// Why it must not start an agent; nothing if it may. The words hold nothing that a stranger has written.
Result<std::optional<std::string>> objection_to(const Candidate& candidate, const Trust& trust);
Result<std::optional<std::string>> objection_to(const Act& act, const Trust& trust);

/// The objection to an item that only a stranger has asked for.
std::string unvouched(std::int64_t number);

}  // namespace trimtab::spawner
