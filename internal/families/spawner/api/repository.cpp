#include "families/spawner/api/repository.hpp"

#include <algorithm>

#include "net/url.hpp"

namespace trimtab::spawner {
namespace {

/// The authority without any user, and the path.
std::pair<std::string_view, std::string_view> split_git_url(std::string_view text) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string::npos && !text.starts_with("git@")) return {"", text};
  if (scheme_end != std::string::npos) text.remove_prefix(scheme_end + 3);
  const auto end = std::min(text.find(scheme_end == std::string::npos ? ':' : '/'), text.size());
  const std::string_view authority = text.substr(0, end);
  return {authority.substr(authority.rfind('@') + 1), text.substr(std::min(end + 1, text.size()))};
}

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(
      text, [&](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c); });
}

}  // namespace

std::string Repository::api_base(const TextMap& overrides) const {
  if (const auto found = overrides.find(host.empty() ? "github.com" : host); found != overrides.end())
    return found->second;
  if (!is_enterprise()) return public_github_api;
  return host.ends_with(".ghe.com") ? "https://api." + host : "https://" + host + "/api/v3";
}

std::string_view login_in(std::string_view url) {
  if (!url.starts_with("https://") && !url.starts_with("http://")) return "";
  url.remove_prefix(url.find("://") + 3);
  const auto end = url.substr(0, url.find('/')).rfind('@');
  return end == std::string::npos ? "" : url.substr(0, end);
}

std::string without_login(std::string_view url) {
  const std::size_t length = login_in(url).size();
  return length == 0 ? std::string(url) : std::string(url).erase(url.find("://") + 3, length + 1);
}

std::string host_of_repository(std::string_view text) {
  return text.starts_with("git://") ? "" : lowercase(split_git_url(text).first);
}

Result<Repository> parse_repository(std::string_view text) {
  std::string_view path = split_git_url(text).second;
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.ends_with(".git")) path.remove_suffix(4);
  const Strings segments = split(path, '/');
  const auto is_name = [](const std::string& name) {
    return !name.empty() && name != "." && name != ".." && is_made_of(name, "-_.");
  };
  const std::string host = host_of_repository(text);
  if (segments.size() < 2 || !is_name(segments.back()) || !is_name(segments[segments.size() - 2]) ||
      !is_made_of(host, "-_.:[]") || (!host.empty() && !parse_url("https://" + host)))
    return invalid("must name a repository, as owner/repo or https://host/owner/repo does");
  return Repository{host, segments[segments.size() - 2], segments.back()};
}

}  // namespace trimtab::spawner
