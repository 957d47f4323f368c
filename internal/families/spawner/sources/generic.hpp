#pragma once

#include "families/spawner/sources/delivery.hpp"

namespace trimtab::spawner {

/// JSON that some service has posted to `/webhook/<event>`.
struct GenericDelivery {
  using Wanted = GenericSource;
  static constexpr const char* member = "webhook";

  std::string event;
  std::string digest;  ///< Of the body, which stands for an id that the payload lacks.
  Json payload;
  std::string id;  ///< Each source has its own idea of it, so `work_for` sets it.

  bool concerns(const GenericSource& source) const { return source.name == event; }
  /// Nothing if the filters rule it out.
  Result<std::optional<Work>> work_for(const GenericSource& source, const Lookups& lookups, Vetting& vetting);
  Json variables(const GenericSource& source) const;
};

}  // namespace trimtab::spawner
