#pragma once

#include "families/spawner/api/source.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/web_api.hpp"

namespace trimtab::spawner {

/// With the token in `token_file`, which is read for each request; while there is none, with GITHUB_TOKEN or without.
WebApiOptions github_options(std::string base_url, std::string token_file);

/// The App that this program's token belongs to, from GITHUB_APP_ID; empty for a user's token.
std::string github_app_id();

/// "/repos/owner/name".
std::string repository_path(const Repository& repository);

/// The paths that a pull request changes, up to the 3,000 that GitHub lists.
Result<Strings> changed_files(WebApi& github, const Repository& repository, std::int64_t number);

struct Discovery {
  Items items;
  Vetting vetting;
};

/// The issues or pull requests that pass all of the source's filters, in GitHub's order. They hold no text of a
/// stranger's that no one has vouched for.
/// `own_fork` is the Workspace's "owner/name", if that is another repository: its branches are no stranger's.
Result<Discovery> discover_on_github(WebApi& github, const Repository& repository, const GitHubSource& source,
                                     const std::string& own_fork = "");

}  // namespace trimtab::spawner
