#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

namespace trimtab::daemon {

/// How a process of `trimtab run` is set up. The leader leaves it on its Lease, in the write that takes the lease, so
/// that `doctor` can tell from outside: also of a process that has no Deployment, and after it has gone.
struct Profile {
  Strings families;
  Strings namespaces;  ///< Empty for all.
  Strings switches;    ///< The families' flags that are on. They alone change what a family declares.
  std::string user;    ///< Empty if the API server would not say.
  Strings groups;
  std::string webhook_address;  ///< Empty if the webhook is off.
  std::string webhook_configuration;
  bool outside_certificate = false;
  std::string version;  ///< Empty if it is not known.

  /// Whether it is known to be of an earlier release than that one.
  bool predates(std::string_view release) const;
  TextMap annotations() const;
  /// Nothing for a Lease that is not trimtab's, or that an earlier version has written.
  static std::optional<Profile> of(const Json& lease);
};

}  // namespace trimtab::daemon
