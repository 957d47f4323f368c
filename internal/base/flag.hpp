#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/text.hpp"
#include "base/time.hpp"

namespace trimtab {

/// A command-line option, bound to the variable that receives it. The variable's first value is the default.
/// A list takes commas or repetition. A name without dashes is a positional argument.
struct Flag {
  std::string name;  ///< Such as "--workers" or "-n,--namespace".
  std::variant<std::string*, bool*, int*, Duration*, std::optional<Duration>*, Strings*> target;
  std::string help;
};

}  // namespace trimtab
