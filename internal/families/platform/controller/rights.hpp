#pragma once

#include "families/platform/controller/shared.hpp"
#include "runtime/engine/permissions.hpp"

namespace trimtab::platform {

/// Those of the rules that the client lacks in `ns`, or cluster-wide if that is empty, in words.
Result<Strings> missing_rights(const kube::Client& client, const runtime::Rules& rules, const std::string& ns,
                               RecentGrants& grants);

/// Makes the Transform's roles if trimtab is allowed to, and fails, naming each missing right, unless it holds them.
Result<> ensure_rights(runtime::Context& context, Shared& shared, const Transform& transform);

/// Removes the roles that `ensure_rights` has made, even for `--cascade=orphan`: no one should keep rights for a
/// Transform that is gone.
Result<> remove_roles(runtime::Context& context, const Settings& settings);

}  // namespace trimtab::platform
