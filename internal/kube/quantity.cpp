#include "kube/quantity.hpp"

#include <charconv>
#include <cmath>

namespace trimtab::kube {
namespace {

std::optional<double> factor_of(std::string_view suffix) {
  if (suffix.empty()) return 1;
  constexpr std::string_view decimal = "num kMGTPE";
  constexpr std::string_view binary = " KMGTPE";
  if (suffix.front() == ' ') return std::nullopt;
  if (suffix.size() == 1 && decimal.contains(suffix))
    return std::pow(1000.0, static_cast<double>(decimal.find(suffix)) - 3);
  if (suffix.size() == 2 && suffix.back() == 'i' && binary.contains(suffix.front()))
    return std::pow(1024.0, static_cast<double>(binary.find(suffix.front())));
  return std::nullopt;
}

}  // namespace

std::optional<double> parse_quantity(const Json& quantity) {
  const std::string written = quantity.is_string() ? text_of(quantity) : to_text(quantity);
  const std::string_view text = std::string_view(written).substr(written.starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [rest, failure] = std::from_chars(text.begin(), text.end(), number);
  const auto factor = factor_of({rest, text.end()});
  if (failure != std::errc() || !factor || !std::isfinite(number)) return std::nullopt;
  return number * *factor;
}

bool is_less(const Json& quantity, const Json& other) {
  const auto amount = parse_quantity(quantity);
  return amount && amount < parse_quantity(other);
}

}  // namespace trimtab::kube
