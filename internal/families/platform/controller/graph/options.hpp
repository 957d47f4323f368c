#pragma once

#include <functional>
#include <optional>

#include "families/platform/api/graph.hpp"
#include "families/platform/api/transform.hpp"
#include "families/platform/controller/shared.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {

/// The object that a graph's user knows and annotates: the instance, or a hand-written graph itself.
struct UserObject {
  kube::Ref ref;
  Json object;
};

/// How a graph runs. This comes from its Transform and never from its own spec, which may be from a backup.
struct GraphOptions {
  const Settings& settings;
  UserObject user;
  std::function<Result<>(const kube::Ref&, const Node&)> permit;  ///< Asked for each object in each reconcile.
  bool watch_locally = false;                                     ///< trimtab's rights reach one namespace only.
  std::optional<kube::Key> account;                               ///< It writes the objects, if trimtab does not.
  AdoptFrom adopt_from = AdoptFrom::Nothing;
};

/// The watched objects among which that child is.
inline kube::Selection children_like(const kube::Ref& child, bool local) {
  kube::Selection children = runtime::owned(child.resource);
  if (local) children.ns = child.key.ns;
  return children;
}

}  // namespace trimtab::platform
