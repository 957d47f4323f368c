#include "families/spawner/sources/commands.hpp"

#include <algorithm>
#include <ranges>

#include "families/spawner/sources/markdown.hpp"

namespace trimtab::spawner {
namespace {

struct GivenCommands {
  bool trigger = false;
  bool exclude = false;
  bool strangers_trigger = false;
};

Result<GivenCommands> commands_in(const Remark& remark, const CommentPolicy& policy, const Trust& trust) {
  GivenCommands given;
  if (policy.trigger.empty() && policy.excludes.empty()) return given;
  for (const std::string& line : split(prose_of(remark.body), '\n')) {
    given.trigger |= !policy.trigger.empty() && trim(line) == policy.trigger;
    given.exclude |= std::ranges::contains(policy.excludes, trim(line));
  }
  if (!given.trigger && !given.exclude) return given;
  TRY(const bool counts, trust.obeys(remark.author));
  return counts ? given : GivenCommands{.strangers_trigger = given.trigger};
}

}  // namespace

Result<Ruling> rule_on(const CommentPolicy& policy, const Remark& item, const std::vector<Remark>& comments,
                       const Trust& trust) {
  using enum Ruling::Choice;
  std::vector<const Remark*> newest_first;
  for (const Remark& comment : std::views::reverse(comments)) newest_first.push_back(&comment);
  std::ranges::stable_sort(newest_first, std::greater(), &Remark::time);
  bool stranger_has_asked = false;
  for (const Remark* comment : newest_first) {
    TRY(const GivenCommands given, commands_in(*comment, policy, trust));
    if (given.trigger && given.exclude) break;
    if (given.trigger) return Ruling{Included, comment->time, comment->author};
    if (given.exclude) return Ruling{Excluded};
    stranger_has_asked |= given.strangers_trigger;
  }
  TRY(const GivenCommands given, commands_in(item, policy, trust));
  if (given.exclude) return Ruling{Excluded};
  if (given.trigger) return Ruling{.choice = Included, .triggered_by = item.author};
  if (policy.trigger.empty()) return Ruling{Included};
  return Ruling{stranger_has_asked || given.strangers_trigger ? AskedByStranger : Excluded};
}

}  // namespace trimtab::spawner
