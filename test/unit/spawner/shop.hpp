#pragma once

#include "families/spawner/sources/github.hpp"
#include "github/stand_in/github.hpp"
#include "specs.hpp"

namespace trimtab::spawner {

/// The repository acme/shop, and a poller's connection to it.
struct Shop : GitHub {
  static WebApi api_at(const std::string& url, const std::string& token = plain_token) {
    WebApiOptions options = github_options(url, "");
    options.authorization = [token] { return token.empty() ? "" : "token " + token; };
    return must(WebApi::open(options));
  }

  void put(const std::string& path, const std::string& entry) { add("/repos/acme/shop/" + path, yaml(entry)); }
  Result<Items> poll(const std::string& when, const std::string& name = "shop") {
    auto source = source_from<GitHubSource>(when);
    source.allows_strangers = allows_strangers;
    TRY(Discovery found, discover_on_github(api, {"", "acme", name}, source));
    api.forget_unused();
    vetting = std::move(found.vetting);
    return std::move(found.items);
  }
  std::string ids(const std::string& when) {
    Strings found;
    for (const Item& item : must(poll(when))) found.push_back(item.id);
    return join(found, ",");
  }

  WebApi api = api_at(url());
  bool allows_strangers = false;
  Vetting vetting;  ///< Of the last poll.
};

}  // namespace trimtab::spawner
