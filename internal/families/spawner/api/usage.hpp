#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace trimtab::spawner {

/// What agents have spent, or may. An amount that is not known, or not limited, is absent.
struct Usage {
  std::optional<std::int64_t> nanodollars;
  std::optional<std::int64_t> input_tokens;
  std::optional<std::int64_t> output_tokens;
  /// Of one run that has a cost: how many of its tokens that leaves out. Sums do not have it.
  std::optional<std::int64_t> unpriced_tokens;

  /// From a Task's `status.results`. What is not a number of at least 0 is left out.
  static Usage reported_in(const TextMap& results);
  /// From `{costUSD, inputTokens, outputTokens, unpricedTokens}`, which `json` gives. That is null if nothing is known.
  static Usage of(const Json& usage);
  Json json() const;

  bool empty() const { return !nanodollars && !input_tokens && !output_tokens; }

  /// Stops at the largest number, so that no report can wrap a sum round.
  Usage& operator+=(const Usage& more);
  bool operator==(const Usage&) const = default;
};

/// Of a run that has had several pods. One that was evicted has tokens and no cost.
Usage usage_of_pods(const std::vector<Usage>& pods);

/// A Kubernetes quantity, such as 20, "2.50" or "1500m", in billionths. Nothing if it is negative or no quantity.
std::optional<std::int64_t> parse_nanodollars(const Json& quantity);
/// In dollars, with no more decimals than it needs.
std::string format_dollars(std::int64_t nanodollars);

}  // namespace trimtab::spawner
