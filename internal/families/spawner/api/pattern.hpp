#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace re2 {
class RE2;
}

namespace trimtab::spawner {

/// A test on text that takes time in proportion to the text, whoever wrote either.
class Pattern {
 public:
  /// Matches nothing.
  Pattern() = default;

  /// RE2's syntax, which is Go's. It may match anywhere in the text.
  static Result<Pattern> regex(std::string_view expression);
  /// For a whole path. `*`, `?` and `[…]` stop at a slash, `**` is any number of folders, and `{a,b}` is a choice.
  static Result<Pattern> glob(std::string_view glob);

  bool matches(std::string_view text) const;
  /// The text with `replacement`, in which `\1` is the first group, in place of each match.
  std::string replaced_in(std::string text, std::string_view replacement) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

bool matches_any(const std::vector<Pattern>& patterns, std::string_view text);

/// Whether two labels, logins or repositories are one and the same. Case does not count, in any alphabet.
bool same_name(std::string_view left, std::string_view right);

}  // namespace trimtab::spawner
