#include "families/platform/api/roles.hpp"

#include <algorithm>

#include "families/platform/api/names.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

runtime::Rule by_name(runtime::Rule rule, Strings names) {
  rule.names = std::move(names);
  return rule;
}

/// No Role can let trimtab watch a Namespace.
bool is_namespace_read(const ManagedResource& managed) {
  return managed.read_only && managed.group.empty() && managed.plural == kube::builtin::namespaces.plural;
}

Json cluster_role_with(const std::string& name, const runtime::Rules& rules) {
  Json role = kube::new_object(kube::builtin::cluster_roles, {.name = name});
  role["rules"] = runtime::rules_json(rules);
  return role;
}

}  // namespace

runtime::Rules instance_rules(const Transform& transform) {
  using namespace kube::builtin;
  runtime::Rules rules{runtime::allow(transform.instances, {"get", "list", "watch", "patch"}),
                       runtime::allow(transform.instances, {"patch"}, "status")};
  if (!transform.service_account.empty())
    rules.push_back(by_name(runtime::allow_reading(service_accounts), {transform.service_account}));
  if (std::ranges::any_of(transform.managed, is_namespace_read)) rules.push_back(runtime::allow_reading(namespaces));
  return rules;
}

runtime::Rules child_rules(const Transform& transform) {
  runtime::Rules rules;
  for (const ManagedResource& managed : transform.managed) {
    if (is_namespace_read(managed)) continue;
    const kube::Resource resource{.group = managed.group, .plural = managed.plural};
    const bool writes = !managed.read_only && transform.service_account.empty();
    rules.push_back(writes ? runtime::allow_managing(resource) : runtime::allow_reading(resource));
  }
  return rules;
}

runtime::Rules granting_rules(const Transform& transform) {
  using namespace kube::builtin;
  runtime::Rules rules;
  if (!transform.service_account.empty()) return rules;
  for (const ManagedResource& managed : transform.managed) {
    if (managed.read_only) continue;
    const auto bind = [&](const kube::Resource& kind) {
      rules.push_back(by_name(runtime::allow(kind, {"bind"}), managed.bind_roles));
    };
    if (managed.covers(role_bindings)) bind(roles);
    if (managed.covers(role_bindings) || managed.covers(cluster_role_bindings)) bind(cluster_roles);
    for (const kube::Resource& kind : {roles, cluster_roles}) {
      if (managed.covers(kind)) rules.push_back(runtime::allow(kind, {"escalate"}));
    }
  }
  return rules;
}

runtime::Rules impersonation_rules(const Transform& transform) {
  if (transform.service_account.empty()) return {};
  return {by_name(runtime::allow(kube::builtin::service_accounts, {"impersonate"}), {transform.service_account})};
}

runtime::Rules holding_rules(const Transform& transform) {
  runtime::Rules rules;
  for (const kube::Ref& role : role_refs(transform))
    rules.push_back(by_name(runtime::allow(role.resource, {"get", "list", "watch", "patch"}), {role.key.name}));
  return rules;
}

std::vector<kube::Ref> role_refs(const Transform& transform) {
  using namespace kube::builtin;
  const std::string name = role_name(transform.key);
  const kube::Ref cluster_role{cluster_roles, {.name = name}};
  if (!transform.namespace_scope) return {cluster_role};
  return {{role_bindings, {transform.key.ns, name}}, {roles, {transform.key.ns, name}}, cluster_role};
}

std::string role_name(const kube::Key& transform) {
  return fmt::format("pequod:transform:{}.{}", transform.ns, transform.name);
}

std::vector<RoleObject> build_roles(const Transform& transform, const Json& subject, RoleMaker maker) {
  using namespace kube::builtin;
  const std::string name = role_name(transform.key);
  runtime::Rules children = child_rules(transform);
  children.append_range(granting_rules(transform));
  runtime::Rules everywhere = instance_rules(transform);
  if (maker == RoleMaker::Administrator) {
    children.append_range(impersonation_rules(transform));
    everywhere.append_range(holding_rules(transform));
  }
  if (!transform.namespace_scope) everywhere.append_range(children);
  Json cluster_role = cluster_role_with(name, everywhere);
  cluster_role["metadata"]["labels"][aggregation_label] = "true";
  if (!transform.namespace_scope) return {{cluster_roles, cluster_role}};

  Json role = kube::new_object(roles, {transform.key.ns, name});
  role["rules"] = runtime::rules_json(children);
  Json binding = kube::new_object(role_bindings, {transform.key.ns, name});
  binding["roleRef"] = {{"apiGroup", roles.group}, {"kind", roles.kind}, {"name", name}};
  binding["subjects"].push_back(subject);
  return {{cluster_roles, cluster_role}, {roles, role}, {role_bindings, binding}};
}

std::vector<Json> build_user_roles(const Transform& transform) {
  const std::string name = role_name(transform.key);
  const Strings editing{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"};
  return {cluster_role_with(name + ":view", {runtime::allow_reading(transform.instances)}),
          cluster_role_with(name + ":edit", {runtime::allow(transform.instances, editing)})};
}

Json subject_named(const std::string& user) {
  const Strings parts = split(user, ':');
  if (parts.size() == 4 && user.starts_with("system:serviceaccount:"))
    return {{"kind", "ServiceAccount"}, {"namespace", parts[2]}, {"name", parts[3]}};
  return {{"apiGroup", kube::builtin::roles.group}, {"kind", "User"}, {"name", user}};
}

}  // namespace trimtab::platform
