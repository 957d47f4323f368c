#include "families/platform/cli/account.hpp"

#include <algorithm>

#include "families/platform/cli/preview.hpp"
#include "kube/builtin.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

/// The rules of one role.
struct Grants {
  std::map<std::string, std::set<std::string>> written;
  Json passed_on = Json::array();

  void add(const Json& rule) {
    if (!std::ranges::contains(passed_on, rule)) passed_on.push_back(rule);
  }

  Json rules() const {
    Json all = Json::array();
    for (const auto& [group, plurals] : written)
      all.push_back({{"apiGroups", Strings{group}},
                     {"resources", plurals},
                     {"verbs", Strings{"get", "create", "patch", "delete"}}});
    for (const Json& rule : passed_on) all.push_back(rule);
    return all;
  }
};

void add_role(const kube::Resource& role, const kube::Resource& binding, const Grants& grants, const kube::Key& account,
              std::vector<Json>& objects) {
  const std::string name = role.namespaced ? account.name : account.ns + "-" + account.name;
  objects.emplace_back(kube::new_object(role, {.name = name}))["rules"] = grants.rules();
  Json& bound = objects.emplace_back(kube::new_object(binding, {.name = name}));
  bound["roleRef"] = {{"apiGroup", role.group}, {"kind", role.kind}, {"name", name}};
  Json& subject = bound["subjects"].emplace_back(Json{{"kind", "ServiceAccount"}, {"name", account.name}});
  if (!role.namespaced) subject["namespace"] = account.ns;
}

}  // namespace

Rights rights_for(const std::vector<Json>& objects, const kube::Key& account, const runtime::Kinds& kinds) {
  using namespace kube::builtin;
  Rights rights;
  Grants at_home;
  Grants everywhere;
  for (const Json& object : objects) {
    const kube::Resource resource = guessed_resource(kinds, object);
    const std::string ns = kube::key_of(object).ns;
    Grants& grants = resource.namespaced && (ns.empty() || ns == account.ns) ? at_home : everywhere;
    rights.managed[resource.group].insert(resource.plural);
    grants.written[resource.group].insert(resource.plural);
    if (resource.group != roles.group) continue;
    for (const Json& rule : at(object, "rules")) grants.add(rule);
    const Json& bound = at(object, "roleRef");
    const auto is_bound = [&](const Json& role) {
      return at(role, "kind") == at(bound, "kind") && kube::key_of(role).name == text_at(bound, "name");
    };
    if (bound.is_null() || std::ranges::any_of(objects, is_bound)) continue;
    grants.add({{"apiGroups", Strings{roles.group}},
                {"resources", Strings{lowercase(text_at(bound, "kind")) + "s"}},
                {"resourceNames", Strings{text_at(bound, "name")}},
                {"verbs", Strings{"bind"}}});
  }
  rights.account.push_back(kube::new_object(service_accounts, {.name = account.name}));
  add_role(roles, role_bindings, at_home, account, rights.account);
  rights.leaves_namespace = !everywhere.written.empty();
  if (rights.leaves_namespace) add_role(cluster_roles, cluster_role_bindings, everywhere, account, rights.account);
  for (Json& object : rights.account) object["metadata"].erase("namespace");
  return rights;
}

}  // namespace trimtab::platform
