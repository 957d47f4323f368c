#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace trimtab::spawner {

inline constexpr const char* public_github_api = "https://api.github.com";

struct Repository {
  std::string host;  ///< Lower case, with any port of an http(s) URL. Empty if none was written.
  std::string owner;
  std::string name;

  std::string full_name() const { return owner + "/" + name; }
  bool is_enterprise() const { return !host.empty() && host != "github.com"; }
  /// Where its host serves the REST API. `overrides` maps a host to another base URL.
  std::string api_base(const TextMap& overrides = {}) const;

  bool operator==(const Repository&) const = default;
};

/// The host, and the last two segments of the path, of "owner/repo" or a git URL. The error never quotes the text.
Result<Repository> parse_repository(std::string_view text);

/// The `user:password` of an http(s) URL, or the token that stands in their place; empty if it has none.
std::string_view login_in(std::string_view url);
std::string without_login(std::string_view url);

/// The host alone, which a URL has even where its path names no owner.
std::string host_of_repository(std::string_view text);

}  // namespace trimtab::spawner
