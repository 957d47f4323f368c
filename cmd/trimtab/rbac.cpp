#include <iostream>

#include "base/yaml.hpp"
#include "daemon/operator.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/roles.hpp"
#include "families/platform/cli/manifests.hpp"
#include "subcommands.hpp"
#include "support/transform_fields.hpp"

namespace trimtab::cmd {
namespace {

struct RbacOptions {
  Strings files;
  std::string ns;
  kube::Key account{daemon::default_namespace, "trimtab"};
};

Result<std::string> roles_for(const Json& object, const RbacOptions& options) {
  TRY(platform::Transform transform, platform::transform_of(object));
  if (transform.key.ns.empty()) transform.key.ns = options.ns.empty() ? "default" : options.ns;
  if (const auto doubt = platform::doubt_about_plural(object)) std::cerr << "warning: " << *doubt << '\n';
  if (transform.managed.empty()) {
    std::cerr << "warning: Transform " << transform.key.text()
              << " lists no managedResources, so its role covers only the instances\n";
  }
  for (const runtime::Rule& rule : platform::granting_rules(transform)) {
    if (!rule.names.empty()) continue;
    std::cerr << fmt::format("warning: Transform {} needs {} on all {}, with which trimtab can grant any right{}\n",
                             transform.key.text(), rule.verbs.front(), rule.resource,
                             rule.verbs.front() == "bind" ? "; managedResources.bindRoles narrows that" : "");
  }
  const Json subject = {{"kind", "ServiceAccount"}, {"namespace", options.account.ns}, {"name", options.account.name}};
  std::string printed;
  for (auto& [resource, role] : platform::build_roles(transform, subject, platform::RoleMaker::Administrator)) {
    // Argo CD then makes it before the Transform, and deletes it after.
    role["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] = "-2";
    printed += "---\n" + to_yaml(role);
  }
  for (const Json& role : platform::build_user_roles(transform)) printed += "---\n" + to_yaml(role);
  return printed;
}

Result<int> print_rbac(const RbacOptions& options) {
  if (options.files.empty()) return invalid("give a Transform with -f FILE, or -f - for standard input");
  std::string printed;
  for (const std::string& path : options.files) {
    TRY(const auto manifests, platform::read_manifests(path));
    TRY_VOID(check_transform_fields(manifests));
    for (const auto& [file, object] : manifests) {
      if (text_at(object, "kind") != platform::transforms.kind) continue;
      TRY(const std::string roles, roles_for(object, options).during(file));
      printed += roles;
    }
  }
  if (printed.empty()) return invalid(join(options.files, ", ") + " holds no Transform");
  std::cout << printed;
  return 0;
}

}  // namespace

daemon::Subcommand rbac() {
  const auto options = std::make_shared<RbacOptions>();
  return {"rbac",
          "Print the roles that trimtab needs to serve a Transform, and those for its users",
          {{"-f,--filename", &options->files, "A file with Transforms, or - for standard input; may be repeated"},
           {"-n,--namespace", &options->ns, "For a Transform that names none. Default: default"},
           {"--operator-namespace", &options->account.ns, "trimtab's own, for rbacScope Namespace"},
           {"--service-account", &options->account.name, "trimtab's account, for rbacScope Namespace"}},
          [options] { return print_rbac(*options); }};
}

}  // namespace trimtab::cmd
