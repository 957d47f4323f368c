#pragma once

#include <optional>

#include "base/json.hpp"

namespace trimtab::kube {

/// A quantity such as 20, "2.50", "1500m" or "5Gi". Nothing if it is none.
std::optional<double> parse_quantity(const Json& quantity);

/// Whether both are quantities, and the first is the smaller.
bool is_less(const Json& quantity, const Json& other);

}  // namespace trimtab::kube
