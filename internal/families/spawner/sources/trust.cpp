#include "families/spawner/sources/trust.hpp"

#include <algorithm>
#include <ranges>

#include "families/spawner/sources/item.hpp"

namespace trimtab::spawner {
namespace {

bool reaches(const std::string& permission, const std::string& minimum) {
  const auto level = std::ranges::find(permission_levels, permission);
  return level != permission_levels.end() && level >= std::ranges::find(permission_levels, minimum);
}

Result<bool> has_write_access(const Actor& actor, const Directory& directory) {
  const auto permission = directory.permission_of(actor.login);
  if (!permission && permission.error().http_status != 403) return permission.error();
  return permission && *permission ? reaches(**permission, "write") : actor.is_insider;
}

/// A question that fails matters only if no other says yes.
Result<bool> is_granted(const Actor& actor, const Allowlist& allowed, const Directory& directory) {
  Result<bool> verdict = false;
  if (!allowed.minimum_permission.empty()) {
    const auto permission = directory.permission_of(actor.login);
    if (permission && reaches(permission->value_or(""), allowed.minimum_permission)) return true;
    if (!permission) verdict = permission.error().during("minimumPermission");
  }
  for (const std::string& team : allowed.teams) {
    const Result<bool> is_member = directory.is_in_team(actor.login, team);
    if (is_member.value_or(false)) return true;
    if (!is_member) verdict = is_member.error().during("allowedTeams");
  }
  return verdict;
}

/// What the last adding of each of the filter's labels says. An issue template adds its labels as the author.
struct Labelled {
  std::optional<Timestamp> vouched;  ///< When someone who counts has last added one.
  bool by_stranger = false;
};

Result<Labelled> labelling_of(const Candidate& candidate, const Trust& trust) {
  if (candidate.wanted_labels.empty()) return Labelled();
  TRY(const auto labellings, candidate.history.labellings());
  Strings superseded;
  for (const Labelling& labelling : std::views::reverse(labellings)) {
    if (!has_name(candidate.wanted_labels, labelling.label) || has_name(superseded, labelling.label)) continue;
    TRY(const bool counts, trust.obeys(labelling.actor));
    if (counts) return Labelled{labelling.time};
    superseded.push_back(labelling.label);
  }
  return Labelled{.by_stranger = !superseded.empty()};
}

/// To an item whose author is a stranger.
Result<std::optional<std::string>> objection_to_text(const Candidate& candidate, const Trust& trust) {
  TRY(const Labelled labelled, labelling_of(candidate, trust));
  const std::optional<Timestamp> vouched = std::max(candidate.triggered, labelled.vouched);
  if (!vouched) return unvouched(candidate.number);
  TRY(const auto edited, candidate.history.last_edit());
  if (edited < vouched) return std::nullopt;  // times are in whole seconds, so a tie may be a later edit
  return fmt::format("#{} is a stranger's, and was edited after it was vouched for; it needs a new vouch",
                     candidate.number);
}

}  // namespace

Actor Actor::of(const Json& account, bool is_insider) {
  std::string login = text_at(account, "login");
  const bool is_bot = text_at(account, "type") == "Bot" || login.ends_with("[bot]");
  return {std::move(login), is_bot, is_insider};
}

Actor Actor::author_of(const Json& entry) {
  const std::string association = text_at(entry, "author_association");
  return of(at(entry, "user"), association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR");
}

Result<bool> Trust::trusts(const Actor& actor) const {
  if (actor.login.empty()) return false;
  if (has_name(allowed.users, actor.login) || (allowed.empty() && same_name(named, actor.login))) return true;
  if (actor.is_bot) return false;
  return allowed.empty() ? has_write_access(actor, directory) : is_granted(actor, allowed, directory);
}

Result<bool> Trust::obeys(const Actor& actor) const {
  if (allowed.empty() && (is_private || allows_strangers)) return true;
  return trusts(actor);
}

Result<bool> Trust::hears(const Actor& actor) const {
  if (allows_strangers) return true;
  return obeys(actor);
}

std::string unvouched(std::int64_t number) {
  return fmt::format(
      "no one who is trusted has asked for #{}. Someone with write access, or whom the source allows, can vouch for it "
      "by the trigger or by adding the filter's label; the annotation {}: \"true\" trusts everyone",
      number, allow_strangers_annotation);
}

Result<std::optional<std::string>> objection_to(const Candidate& candidate, const Trust& trust) {
  if (trust.allows_strangers || (trust.is_private && trust.allowed.empty())) return std::nullopt;
  TRY(const bool is_heard, trust.hears(candidate.author));
  if (!is_heard) return objection_to_text(candidate, trust);
  if (candidate.is_commanded) return std::nullopt;
  // Its text is trusted, but it is the label that starts the agent.
  TRY(const Labelled labelled, labelling_of(candidate, trust));
  if (labelled.by_stranger) return unvouched(candidate.number);
  return std::nullopt;
}

Result<std::optional<std::string>> objection_to(const Act& act, const Trust& trust) {
  const std::string place = act.subject ? fmt::format(" on #{}", act.subject->number) : "";
  const auto distrust = [&](const Actor& actor) {
    return fmt::format("{} is not trusted to start an agent{}: that takes {}", truncate(actor.login, 64), place,
                       actor.is_bot ? "allowedUsers, for a bot" : "write access, or a place on the filter's allowlist");
  };
  TRY(const bool is_obeyed, trust.obeys(act.sender));
  if (!is_obeyed) return distrust(act.sender);
  for (const Actor& writer : act.writers) {
    TRY(const bool is_heard, trust.hears(writer));
    if (!is_heard) return distrust(writer);
  }
  if (!act.subject || act.vouches) return std::nullopt;
  return objection_to(*act.subject, trust);
}

}  // namespace trimtab::spawner
