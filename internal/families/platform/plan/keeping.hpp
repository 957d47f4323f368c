#pragma once

#include <vector>

#include "families/platform/api/graph.hpp"

// From the `madeUp` of a graph's nodes, and their live objects, to the objects that are applied.
namespace trimtab::platform {

/// A node that has made-up values, or whose object has had some.
struct Holder {
  const Node* node = nullptr;
  Json live;              ///< Null unless it exists, and the graph may take it.
  bool accepted = false;  ///< What cannot be kept in it may be made anew.
};

/// What becomes of a holder.
struct Kept {
  Json object;           ///< To be applied, unless one of the next two is set.
  std::string lost;      ///< A key of a Secret whose made-up value, or whose value from Helm, would go.
  std::string disputed;  ///< The fields whose values can neither be kept nor be made anew unasked.
  Strings values;        ///< What must not be shown.
};

/// For all holders of a graph at once, since one value may stand in several of them.
std::vector<Kept> keep_made_up(const std::vector<Holder>& holders);

}  // namespace trimtab::platform
