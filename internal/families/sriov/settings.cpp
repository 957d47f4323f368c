#include "families/sriov/settings.hpp"

#include "base/text.hpp"
#include "kube/names.hpp"

namespace trimtab::sriov {

Result<> Settings::check() const {
  if (!kube::is_dns_subdomain(resource_prefix))
    return invalid(fmt::format("{} must be a domain such as openshift.io", resource_prefix_flag));
  if (!operator_namespace.empty() && !kube::is_dns_label(operator_namespace))
    return invalid(fmt::format("{} must be the name of a namespace", operator_namespace_flag));
  return {};
}

}  // namespace trimtab::sriov
