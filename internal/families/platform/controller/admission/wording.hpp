#pragma once

#include "base/text.hpp"

namespace trimtab::platform {

/// What a change to an instance does. Each entry names an object, such as "Service shop/web".
struct Plan {
  struct Loss {
    std::string object;
    bool replaced = false;
    bool needs_acceptance = false;
  };
  std::vector<Loss> losses;
  Strings creates;
  Strings changes;
  Strings releases;
  Strings undecided;  ///< The ids of nodes that need a live value.
  Strings remarks;    ///< What the module has to say.
};

/// The plan as warnings that the API server passes on whole, the gravest first. Only `in_full` lists what is harmless.
Strings warnings_for(const Plan& plan, bool in_full);

}  // namespace trimtab::platform
