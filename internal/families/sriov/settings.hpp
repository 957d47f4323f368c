#pragma once

#include <string>

#include "base/result.hpp"

namespace trimtab::sriov {

inline constexpr const char* check_only_flag = "--network-check-only";
inline constexpr const char* operator_namespace_flag = "--network-operator-namespace";
inline constexpr const char* resource_prefix_flag = "--resource-prefix";

struct Settings {
  std::string operator_namespace;  ///< Only its networks may set `networkNamespace`.
  std::string resource_prefix = "openshift.io";
  bool check_only = false;
  bool require_author_rights = true;

  /// Of the flags that were given.
  Result<> check() const;
};

}  // namespace trimtab::sriov
