#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace trimtab::runtime {

/// The message without what it quotes of these values, or of any that a refusal quotes. Events and logs have more
/// readers than the object has. The words in `shown`, such as the object's name, stay.
std::string without_values(std::string message, const std::vector<Json>& values, const Strings& shown);

}  // namespace trimtab::runtime
