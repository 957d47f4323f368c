#pragma once

#include <vector>

#include "walk/model.hpp"

namespace trimtab::walk {

/// One act of a user or a tool, written as "edit:17" or, if the next does not wait for the cluster, "edit:17!".
struct Step {
  std::string move;
  unsigned choice = 0;  ///< Picks what it is done to.
  bool in_haste = false;
};

using Steps = std::vector<Step>;

Steps steps_from_seed(unsigned seed, int count);
std::string steps_text(const Steps& steps);
Steps parse_steps(const std::string& text);

/// Makes two instances, takes the steps and checks the invariants after each.
void take(const Steps& steps);

}  // namespace trimtab::walk
