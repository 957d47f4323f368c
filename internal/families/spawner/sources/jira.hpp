#pragma once

#include "families/spawner/api/source.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/web_api.hpp"

namespace trimtab::spawner {

/// With JIRA_TOKEN: as the password of JIRA_USER if that is set, else as a bearer token.
WebApiOptions jira_options(std::string base_url);

/// The project's issues that match the user's query, in the user's order.
std::string jira_query(const JiraSource& source);

inline constexpr const char* atlassian_gateway = "https://api.atlassian.com";

/// Jira Cloud or Data Center, whichever answers. A Cloud token with scopes works only at Atlassian's gateway, and looks
/// like any other. So when a Cloud site refuses the token, the gateway is asked from then on.
class JiraSite {
 public:
  /// `options` has the address of the site, or its address at the gateway. An empty `gateway` stands for Atlassian's
  /// if the site is on atlassian.net, and for none otherwise.
  static Result<JiraSite> open(WebApiOptions options, std::string gateway = "");

  Result<Items> discover(const JiraSource& source);

 private:
  JiraSite(WebApiOptions options, std::string gateway, WebApi api)
      : options_(std::move(options)), gateway_(std::move(gateway)), api_(std::move(api)) {}

  Result<WebApi> open_at_gateway() const;
  /// Where people see the issues.
  std::string browsed_url();

  WebApiOptions options_;
  std::string gateway_;
  WebApi api_;
};

}  // namespace trimtab::spawner
