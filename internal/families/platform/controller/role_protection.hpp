#pragma once

#include "families/platform/controller/shared.hpp"

// A finalizer keeps the roles from `trimtab rbac` until their Transform has gone. Without them trimtab could neither
// delete what the instances have made nor let the instances go, and a repository is deleted in any order.
namespace trimtab::platform {

/// Puts the finalizer on them. It is a `RoleDeleted` if one is only kept by that.
Result<> protect_roles(runtime::Context& context, Shared& shared, const Transform& transform);

Result<> release_roles(runtime::Context& context, Shared& shared, const Transform& transform);

}  // namespace trimtab::platform
