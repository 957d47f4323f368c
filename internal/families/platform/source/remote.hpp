#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "base/json.hpp"
#include "base/time.hpp"
#include "families/platform/source/snapshot.hpp"

// What fetching from git and from a registry have in common.
namespace trimtab::platform {

inline constexpr Duration fetch_deadline = 2min;

inline bool is_loopback(const std::string& host) { return host == "localhost" || host == "127.0.0.1" || host == "::1"; }

/// Whether the text is not empty and has only ASCII letters, digits and the characters of `others`.
inline bool is_made_of(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || others.contains(each);
  });
}

/// What a bearer token may hold beside letters and digits.
inline constexpr std::string_view token_characters = "-._~+/=:";

inline Error fetch_failure(std::string message) { return {"FetchFailed", std::move(message)}; }

/// `cue export` of one lone file.
using ExportData = std::function<Result<Json>(std::string_view text)>;

/// Where the dependencies of a module come from.
struct DependencySettings {
  std::string setting;                          ///< In the syntax of `CUE_REGISTRY`.
  std::string setting_name = "--cue-registry";  ///< For messages.
  std::string fallback = "none";                ///< The registry of the modules that the setting does not cover.
  Path cache;                                   ///< A cache of `cue`, to look into first; empty for none.
  ExportData export_data;
};

/// The options of one fetch.
struct Remote {
  Strings allowed_hosts;  ///< Names, or "*.domain". None means any.
  TextMap secret;         ///< The pull secret's data, decoded.
  TextMap environment;    ///< The operator's, for its proxy and CA settings.
  std::stop_token stop;
  DependencySettings dependencies;
  /// What the last fetch of this source gave. It is given again if the commit or the manifest is still the same.
  std::shared_ptr<const Snapshot> previous;
  Instant deadline = now() + fetch_deadline;

  bool is_unchanged(const std::string& origin) const { return previous && previous->origin == origin; }

  std::string credential(const std::string& key) const { return secret.contains(key) ? secret.at(key) : ""; }
  /// A one-line credential, without the line end that `--from-file` leaves on it.
  std::string word(const std::string& key) const { return std::string(trim(credential(key))); }

  Result<> permit(const std::string& host) const {
    const auto matches = [&](const std::string& allowed) {
      return allowed.starts_with("*.") ? host.ends_with(lowercase(allowed.substr(1))) : host == lowercase(allowed);
    };
    if (allowed_hosts.empty() || std::ranges::any_of(allowed_hosts, matches)) return {};
    return terminal_error("HostNotAllowed", fmt::format("{} is not among --allowed-source-hosts", host));
  }
};

}  // namespace trimtab::platform
