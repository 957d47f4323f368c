#include "families/platform/controller/role_protection.hpp"

#include "families/platform/api/roles.hpp"
#include "families/platform/controller/rights.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* role_finalizer = "trimtab.dev/role-protection";

/// False for a role that someone has written without `holding_rules`.
Result<bool> may_protect(runtime::Context& context, Shared& shared, const kube::Ref& role) {
  const runtime::Rule rule{role.resource.group, role.resource.plural, {"patch"}, {role.key.name}};
  TRY(const Strings missing, missing_rights(context.api_reader(), {rule}, role.key.ns, shared.grants));
  return missing.empty();
}

Result<> set_finalizer(runtime::Context& context, const kube::Ref& ref, const Json& role, bool wanted) {
  if (kube::has_finalizer(role, role_finalizer) == wanted) return {};
  Strings finalizers = strings_of(at(role, "metadata", "finalizers"));
  std::erase(finalizers, role_finalizer);
  if (wanted) finalizers.emplace_back(role_finalizer);
  const auto patched = context.patch(ref, role, {{"metadata", {{"finalizers", finalizers}}}},
                                     wanted ? "its Transform needs it" : "its Transform has gone");
  return patched || kube::is_blocked(patched.error()) ? Result<>() : patched.error();
}

}  // namespace

Result<> protect_roles(runtime::Context& context, Shared& shared, const Transform& transform) {
  Result<> verdict;
  for (const kube::Ref& ref : role_refs(transform)) {
    TRY(const bool allowed, may_protect(context, shared, ref));
    if (!allowed) continue;
    const auto role = context.get({ref.resource, ref.key.ns, ref.key.name}, ref.key).value_or(std::nullopt);
    if (!role || context.ownership_of(*role) == runtime::Ownership::Ours) continue;
    if (!kube::is_deleting(*role)) {
      TRY_VOID(set_finalizer(context, ref, *role, true));
    } else if (kube::has_finalizer(*role, role_finalizer)) {
      verdict = terminal_error("RoleDeleted",
                               fmt::format("{} is deleted, and stays in force until this Transform has gone. To take "
                                           "the rights away now, or to apply it anew, remove its finalizer {}",
                                           ref.text(), role_finalizer));
    }
  }
  return verdict;
}

Result<> release_roles(runtime::Context& context, Shared& shared, const Transform& transform) {
  for (const kube::Ref& ref : role_refs(transform)) {
    TRY(const bool allowed, may_protect(context, shared, ref));
    const auto role = allowed ? context.get_live(ref) : std::optional<Json>();
    if (!role && !kube::is_blocked(role.error())) return role.error();
    if (role && *role) TRY_VOID(set_finalizer(context, ref, **role, false));
  }
  shared.grants.forget();  // a successor must not count on them
  return {};
}

}  // namespace trimtab::platform
