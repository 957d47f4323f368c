#include "families/vm/family.hpp"

#include "families/vm/api/names.hpp"
#include "families/vm/controller/app.hpp"
#include "families/vm/controller/checks.hpp"
#include "families/vm/controller/lima_vm.hpp"
#include "families/vm/traits.hpp"
#include "kube/builtin.hpp"

namespace trimtab::vm {
namespace {

daemon::Declaration declaration_for(const HostSettings& settings) {
  using runtime::Context;
  const auto host = std::make_shared<Host>(settings);
  return {
      .controllers = {{.name = "app",
                       .resource = apps,
                       .reconcile = [host](Context& context) { return reconcile_app(context, *host); },
                       .finalizer = cleanup_finalizer,
                       .cleanup = clean_up_app},
                      {.name = "limavm",
                       .resource = lima_vms,
                       .reconcile = [host](Context& context) { return reconcile_vm(context, *host); },
                       .finalizer = cleanup_finalizer,
                       .cleanup = [host](Context& context) { return clean_up_vm(context, *host); }}},
      .checks = admission_checks(host),
      .rules = {runtime::allow_managing(lima_vms), runtime::allow_managing(kube::builtin::config_maps),
                runtime::allow(kube::builtin::namespaces, {"get", "create"}),
                runtime::allow(kube::builtin::subject_access_reviews, {"create"})},
      .leadership = [host](runtime::Metrics&, bool leading) { leading ? host->fleet.open() : host->fleet.close(); },
      .shutdown_time = settings.driver.stop_timeout + 10s,
      .traits = kind_traits(),
  };
}

Result<daemon::Declaration> declare_with(HostSettings settings) {
  DriverSettings& driver = settings.driver;
  if (driver.home.empty()) driver.home = default_lima_home();
  if (!Path(driver.home).is_absolute()) return invalid("--lima-home must be an absolute path");
  if (driver.limactl.empty()) return invalid("--limactl must name a program");
  if (driver.boot_timeout < 1s) return invalid("--lima-boot-timeout must be at least 1s");
  if (driver.stop_timeout < 1s || driver.stop_timeout > 1h)
    return invalid("--lima-stop-timeout must be between 1s and 1h");
  if (settings.kubernetes_port < 0 || settings.kubernetes_port > 65'535)
    return invalid("--app-kubernetes-port must be a port, or 0 for none");
  std::erase(settings.allowed_keys, "");
  return declaration_for(settings);
}

}  // namespace

daemon::Family family() {
  const auto settings = std::make_shared<HostSettings>();
  return {
      .name = "vm",
      .flags = {{"--limactl", &settings->driver.limactl, "vm: Lima's program"},
                {"--lima-home", &settings->driver.home, "vm: the folder of the instances. Default: ~/.trimtab/lima"},
                {"--lima-allow", &settings->allowed_keys,
                 "vm: template keys that may reach the host, such as mounts or ssh.localPort"},
                {"--lima-boot-timeout", &settings->driver.boot_timeout, "vm: a boot that takes longer has failed"},
                {"--lima-stop-timeout", &settings->driver.stop_timeout,
                 "vm: a guest that takes longer to shut down is killed"},
                {"--app-template", &settings->app_template,
                 "vm: a file with the App's Lima template, in place of the built-in one"},
                {"--app-kubernetes-port", &settings->kubernetes_port,
                 "vm: the port of this host's loopback that leads to the App's Kubernetes; 0 for none"},
                {"--app-require-author-rights", &settings->require_app_rights,
                 "vm: refuse an App whose author may not create its LimaVM; false only warns. Default: true"}},
      .declare = [settings](const daemon::Environment&) { return declare_with(*settings); }};
}

}  // namespace trimtab::vm
