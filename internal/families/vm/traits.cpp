#include "families/vm/traits.hpp"

#include "families/vm/api/names.hpp"

namespace trimtab::vm {
namespace {

Strings app_namespaces(const Json& app) {
  const std::string named = text_at(app, "spec", "namespace");
  return {named.empty() ? "default" : named};
}

std::vector<daemon::Impact> app_in_0_3(const daemon::Case& each) {
  constexpr daemon::Change author_needs_rights{
      "AppAuthorNeedsRights", "a change of the App is refused unless its author may create its LimaVM and ConfigMaps",
      "Grant those rights, or set controllers.vm.requireAuthorRights=false"};
  if (each.operator_flag("--app-require-author-rights") == "true") return {};
  return {{author_needs_rights, "it writes in the namespace " + app_namespaces(each.object).front()}};
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  return {{.resource = apps,
           .target_namespaces = app_namespaces,
           .makes_namespaces = true,
           .upgrades = {{"0.3.0", app_in_0_3}}},
          {.resource = lima_vms, .probe_spec = "{templateRef: {name: trimtab-doctor}}"}};
}

}  // namespace trimtab::vm
