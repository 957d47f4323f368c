#include "families/spawner/api/pattern.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/system.hpp"
#include "base/text.hpp"

namespace trimtab::spawner {
namespace {

constexpr std::size_t longest_pattern = 4 * kibibyte;

RE2::Options quiet_options() {
  RE2::Options options;
  options.set_log_errors(false);
  return options;
}

/// Takes the `[…]` at the start of a glob.
Result<std::string> take_glob_class(std::string_view& glob) {
  const bool negated = glob.starts_with("[!") || glob.starts_with("[^");
  std::string expression = negated ? "[^/" : "[";
  for (glob.remove_prefix(negated ? 2 : 1); !glob.starts_with(']'); glob.remove_prefix(1)) {
    const bool escaped = glob.starts_with('\\');
    if (escaped) glob.remove_prefix(1);
    if (glob.empty()) return invalid("has a [ that is not closed");
    expression += glob.front() == '-' && !escaped ? "-" : RE2::QuoteMeta(glob.substr(0, 1));
  }
  glob.remove_prefix(1);
  return expression + "]";
}

Result<std::string> expression_of_glob(std::string_view glob) {
  const auto take = [&](std::string_view start) {
    const bool found = glob.starts_with(start);
    if (found) glob.remove_prefix(start.size());
    return found;
  };
  std::string expression;
  int open_choices = 0;
  const std::string_view whole = glob;
  while (!glob.empty()) {
    const char before = glob.size() == whole.size() ? '/' : whole[whole.size() - glob.size() - 1];
    const bool at_segment = std::string_view("/{,").contains(before);
    const bool ends_after_stars = glob == "**" || glob.starts_with("**,") || glob.starts_with("**}");
    if (at_segment && take("**/")) {
      expression += "(?:.*/)?";
    } else if (at_segment && ends_after_stars && take("**")) {
      expression += ".*";
    } else if (take("*")) {
      expression += "[^/]*";
    } else if (take("?")) {
      expression += "[^/]";
    } else if (glob.starts_with('[')) {
      TRY(const std::string members, take_glob_class(glob));
      expression += members;
    } else if (take("{")) {
      ++open_choices;
      expression += "(?:";
    } else if (open_choices > 0 && take(",")) {
      expression += '|';
    } else if (open_choices > 0 && take("}")) {
      --open_choices;
      expression += ')';
    } else {
      if (take("\\") && glob.empty()) return invalid("ends in a backslash");
      expression += RE2::QuoteMeta(glob.substr(0, 1));
      glob.remove_prefix(1);
    }
  }
  if (open_choices > 0) return invalid("has a { that is not closed");
  return "(?s)^" + expression + "$";
}

}  // namespace

Result<Pattern> Pattern::regex(std::string_view expression) {
  if (expression.size() > longest_pattern) return invalid("is too long for a pattern");
  Pattern pattern;
  pattern.compiled_ = std::make_shared<const RE2>(expression, quiet_options());
  if (!pattern.compiled_->ok()) return invalid("is not a valid pattern: " + truncate(pattern.compiled_->error(), 100));
  return pattern;
}

Result<Pattern> Pattern::glob(std::string_view glob) {
  TRY(const std::string expression, expression_of_glob(glob));
  return regex(expression);
}

bool Pattern::matches(std::string_view text) const { return compiled_ && RE2::PartialMatch(text, *compiled_); }

std::string Pattern::replaced_in(std::string text, std::string_view replacement) const {
  if (compiled_) RE2::GlobalReplace(&text, *compiled_, replacement);
  return text;
}

bool matches_any(const std::vector<Pattern>& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) { return pattern.matches(text); });
}

bool same_name(std::string_view left, std::string_view right) {
  const auto is_ascii = [](std::string_view text) {
    return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  };
  if (is_ascii(left) || is_ascii(right)) return lowercase(left) == lowercase(right);
  RE2::Options options = quiet_options();
  options.set_literal(true);
  options.set_case_sensitive(false);
  return RE2::FullMatch(left, RE2(right, options));
}

}  // namespace trimtab::spawner
