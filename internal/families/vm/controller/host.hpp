#pragma once

#include "families/vm/api/app.hpp"
#include "families/vm/lima/machine.hpp"

namespace trimtab::vm {

inline constexpr int default_kubernetes_port = 7443;

struct HostSettings {
  DriverSettings driver;
  Strings allowed_keys;
  std::string app_template;  ///< A file; empty for the built-in template.
  int kubernetes_port = default_kubernetes_port;
  bool require_app_rights = true;

  /// What the machine of a new App is made from.
  Result<std::string> first_template(const App& app) const {
    TRY(const std::string foundation,
        app_template.empty() ? std::string(foundation_of(app)) : read_file(app_template, max_template_size));
    return with_features(foundation, app, kubernetes_port);
  }

  /// Screens the template in a ConfigMap, for the LimaVM of that name.
  Result<Draft> screen(const Json& config_map, const std::string& machine) const {
    TRY(const std::string text, template_in(config_map));
    return Draft::screen(text, {allowed_keys, machine == app_machine_name ? kubernetes_port : 0});
  }
};

/// The machine that trimtab runs on, as the controllers and admission see it.
struct Host {
  explicit Host(HostSettings chosen) : settings(std::move(chosen)) {}

  const HostSettings settings;
  const Driver driver{settings.driver};
  Fleet fleet{driver};
};

}  // namespace trimtab::vm
