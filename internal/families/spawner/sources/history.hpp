#pragma once

#include "families/spawner/sources/trust.hpp"
#include "families/spawner/sources/web_api.hpp"

namespace trimtab::spawner {

/// Reads from GitHub, when asked, what has happened to an issue or pull request, given as GitHub has shown it.
/// The arguments must outlive the history.
History history_of(WebApi& github, const Repository& repository, const Json& entry, bool is_pull_request);

}  // namespace trimtab::spawner
