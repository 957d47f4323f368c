#pragma once

#include <vector>

#include "base/json.hpp"
#include "kube/resource.hpp"

namespace trimtab::cmd {

/// The ConfigMap `argocd-cm`, with nothing but a health check for each of these kinds. There is one key for each: a
/// wildcard would hide Argo CD's own checks of other kinds.
Json argocd_health_checks(const std::vector<kube::Resource>& kinds);

}  // namespace trimtab::cmd
