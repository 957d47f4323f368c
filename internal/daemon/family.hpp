#pragma once

#include <functional>
#include <string>
#include <vector>

#include "admission/check.hpp"
#include "base/flag.hpp"
#include "daemon/kind_traits.hpp"
#include "runtime/engine/context.hpp"
#include "runtime/engine/metrics.hpp"
#include "runtime/engine/permissions.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::daemon {

/// What a family may know of the process that it runs in.
struct Environment {
  std::string own_namespace;
  bool webhook_enabled = false;
  std::string webhook_configuration;
  runtime::Kinds kinds;
};

/// All that a family does and needs. Running it, printing its RBAC and checking a cluster all read this.
struct Declaration {
  std::vector<runtime::Controller> controllers;
  std::vector<runtime::ControllerFactory> controller_factories;
  std::vector<admission::Check> checks;
  /// Beyond what goes without saying: reading its controllers' own kinds, and writing their status and finalizers.
  runtime::Rules rules;

  /// Told when this process begins to lead and when it ends to, also at shutdown, before the lease is freed.
  std::function<void(runtime::Metrics&, bool leading)> leadership;
  /// What that last call may take, beyond the 10 s in which the process otherwise exits.
  Duration shutdown_time = 0s;

  std::vector<KindTraits> traits;
};

/// A family's one entry point.
struct Family {
  std::string name;
  std::vector<Flag> flags;
  /// Called once the flags are parsed. It touches neither the cluster nor the disk.
  std::function<Result<Declaration>(const Environment&)> declare;
};

using Families = std::vector<Family>;
using Declarations = std::map<std::string, Declaration>;

/// The declarations of the named families; of all if no name is given.
Result<Declarations> declare(const Families& families, const Strings& names, const Environment& environment);

/// Everything that a family needs, including what goes without saying.
runtime::Rules rules_of(const Declaration& declaration);

/// What the process needs whichever families run.
runtime::Rules core_rules();

}  // namespace trimtab::daemon
