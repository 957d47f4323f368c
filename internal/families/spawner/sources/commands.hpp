#pragma once

#include "families/spawner/sources/trust.hpp"

// Commands in comments, such as "/kelos pick-up".
namespace trimtab::spawner {

struct Remark {
  Actor author;
  std::string body;
  std::optional<Timestamp> time;
};

struct Ruling {
  enum class Choice : std::uint8_t { Excluded, Included, AskedByStranger };

  Choice choice = Choice::Excluded;
  std::optional<Timestamp> triggered;  ///< Of the comment that included it.
  std::optional<Actor> triggered_by;   ///< In a comment, or in its body.
};

/// What a policy makes of an item, given its own text and its comments. Only the authors of commands are looked up.
Result<Ruling> rule_on(const CommentPolicy& policy, const Remark& item, const std::vector<Remark>& comments,
                       const Trust& trust);

}  // namespace trimtab::spawner
