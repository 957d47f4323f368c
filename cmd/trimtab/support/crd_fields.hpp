#pragma once

#include "families/platform/cli/manifests.hpp"

namespace trimtab::cmd {

/// Does to the specs of a family's kinds what `kubectl apply` would: fills in the defaults of their CRDs, and refuses a
/// version or a field that those do not have.
Result<> conform_to_crds(std::vector<platform::Manifest>& manifests, const std::string& family);

}  // namespace trimtab::cmd
