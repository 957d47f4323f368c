#pragma once

#include <map>
#include <set>
#include <vector>

#include "kube/resource.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::platform {

/// What it takes to write some objects.
struct Rights {
  std::map<std::string, std::set<std::string>> managed;  ///< Plurals, by group.
  bool leaves_namespace = false;
  std::vector<Json> account;  ///< A ServiceAccount, with its roles and their bindings.
};

/// An account may make a role only if it has that role's rights, so it gets those, and no right to escalate.
/// `account.ns` is the namespace of the objects that name none.
Rights rights_for(const std::vector<Json>& objects, const kube::Key& account, const runtime::Kinds& kinds);

}  // namespace trimtab::platform
