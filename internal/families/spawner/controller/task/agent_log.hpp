#pragma once

#include "families/spawner/api/usage.hpp"

// What an agent's log tells.
namespace trimtab::spawner {

struct Outputs {
  Strings lines;
  TextMap results;  ///< From the lines of the form "key: value".

  static Outputs of(Strings lines);
};

/// The lines between the last pair of markers. An earlier pair is one that the agent has quoted.
Outputs parse_outputs(std::string_view log);

/// What the events of any of the agents add up to, for one that was killed before it could report.
Usage usage_in_events(std::string_view log);

}  // namespace trimtab::spawner
