#pragma once

#include "base/json.hpp"

namespace trimtab::runtime {

/// What many reconciles need of one object that changes often, so that a change wakes only those that it concerns.
/// A view is known by its address: define it once, as a constant.
struct View {
  /// The part that all depend on.
  Json (*common)(const Json& object);
  /// The readers that the object names. Each also depends on whether it is among them.
  Strings (*readers)(const Json& object) = nullptr;
};

}  // namespace trimtab::runtime
