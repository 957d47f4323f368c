#include "families/spawner/api/usage.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kube/quantity.hpp"

namespace trimtab::spawner {
namespace {

constexpr std::int64_t nanodollars_per_dollar = 1'000'000'000;

std::optional<std::int64_t> parse_tokens(const Json& value) {
  const auto count = parse_integer(value.is_string() ? text_of(value) : to_text(value));
  return count >= 0 ? count : std::nullopt;
}

void add_amount(std::optional<std::int64_t>& sum, const std::optional<std::int64_t>& more) {
  if (more) sum = *more + std::min(sum.value_or(0), std::numeric_limits<std::int64_t>::max() - *more);
}

}  // namespace

std::optional<std::int64_t> parse_nanodollars(const Json& quantity) {
  const auto dollars = kube::parse_quantity(quantity);
  if (!dollars || *dollars < 0) return std::nullopt;
  constexpr double most_dollars = 9e9;  // what fits
  return std::llround(std::min(*dollars, most_dollars) * nanodollars_per_dollar);
}

std::string format_dollars(std::int64_t nanodollars) {
  std::string text =
      fmt::format("{}.{:09}", nanodollars / nanodollars_per_dollar, nanodollars % nanodollars_per_dollar);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

Usage Usage::reported_in(const TextMap& results) {
  const Json reported = results;
  return {parse_nanodollars(at(reported, "cost-usd")), parse_tokens(at(reported, "input-tokens")),
          parse_tokens(at(reported, "output-tokens"))};
}

Usage Usage::of(const Json& usage) {
  return {parse_nanodollars(at(usage, "costUSD")), parse_tokens(at(usage, "inputTokens")),
          parse_tokens(at(usage, "outputTokens")), parse_tokens(at(usage, "unpricedTokens"))};
}

Json Usage::json() const {
  Json usage;
  if (nanodollars) usage["costUSD"] = format_dollars(*nanodollars);
  if (input_tokens) usage["inputTokens"] = *input_tokens;
  if (output_tokens) usage["outputTokens"] = *output_tokens;
  if (unpriced_tokens) usage["unpricedTokens"] = *unpriced_tokens;
  return usage;
}

Usage& Usage::operator+=(const Usage& more) {
  add_amount(nanodollars, more.nanodollars);
  add_amount(input_tokens, more.input_tokens);
  add_amount(output_tokens, more.output_tokens);
  return *this;
}

Usage usage_of_pods(const std::vector<Usage>& pods) {
  Usage sum;
  for (const Usage& pod : pods) sum += pod;
  for (const Usage& pod : pods) {
    if (pod.nanodollars || !sum.nanodollars) continue;
    add_amount(sum.unpriced_tokens, pod.input_tokens);
    add_amount(sum.unpriced_tokens, pod.output_tokens);
  }
  return sum;
}

}  // namespace trimtab::spawner
