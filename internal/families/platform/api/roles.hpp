#pragma once

#include <vector>

#include "families/platform/api/transform.hpp"
#include "runtime/engine/permissions.hpp"

// The rights that trimtab needs to serve one Transform.
namespace trimtab::platform {

/// Needed everywhere, whatever the `rbacScope`.
runtime::Rules instance_rules(const Transform& transform);

// With `rbacScope: Namespace` these three are needed in the Transform's namespace only.
runtime::Rules child_rules(const Transform& transform);
/// `bind` and `escalate`, without which the API server lets trimtab hand out only the rights that it holds.
runtime::Rules granting_rules(const Transform& transform);
/// An administrator grants these, and `--generate-rbac` never does.
runtime::Rules impersonation_rules(const Transform& transform);

/// Of its ClusterRole, Role and RoleBinding alike.
std::string role_name(const kube::Key& transform);

/// In the order in which they can be let go: the last has the rights over the others.
std::vector<kube::Ref> role_refs(const Transform& transform);
/// Lets trimtab put a finalizer on the roles themselves, so that they outlast what they are needed to delete.
runtime::Rules holding_rules(const Transform& transform);

enum class RoleMaker : std::uint8_t { Administrator, Operator };

struct RoleObject {
  kube::Resource resource;
  Json object;
};

/// An aggregated ClusterRole. With `rbacScope: Namespace` that covers only the instances, and a Role bound to `subject`
/// covers the children.
std::vector<RoleObject> build_roles(const Transform& transform, const Json& subject, RoleMaker maker);

/// ClusterRoles to view and to edit the instances. They are bound to no one, and no role aggregates them.
std::vector<Json> build_user_roles(const Transform& transform);

/// The RBAC subject for a user name, which may be that of a service account.
Json subject_named(const std::string& user);

}  // namespace trimtab::platform
