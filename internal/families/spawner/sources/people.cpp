#include "families/spawner/sources/people.hpp"

#include <algorithm>

#include "families/spawner/sources/github.hpp"

namespace trimtab::spawner {

People::People(WebApi& github, const Repository& repository) : github_(github), path_(repository_path(repository)) {}

Directory People::directory() {
  return {std::bind_front(&People::permission_of, this), std::bind_front(&People::is_in_team, this)};
}

Result<Json> People::find(const std::string& target) {
  if (!github_.has_credentials())
    return Error{.reason = "Forbidden", .message = "GitHub tells that to no one without a token", .http_status = 403};
  if (const auto known = answers_.find(target); known != answers_.end()) return known->second;
  TRY(Json answer, github_.find(target));
  return answers_[target] = std::move(answer);
}

Result<std::optional<std::string>> People::permission_of(const std::string& login) {
  if (refusal_) return *refusal_;
  const auto found = find(fmt::format("{}/collaborators/{}/permission", path_, url_escape(lowercase(login))));
  if (!found && found.error().http_status == 403) {
    refusal_ = found.error();
    permissions_known_ = false;
  }
  if (!found) return found.error();
  if (found->is_null()) return std::nullopt;
  permissions_known_ = true;
  // A custom role has its own name, and the permission that it builds on.
  const std::string role = text_at(*found, "role_name");
  return std::ranges::contains(permission_levels, role) ? role : text_at(*found, "permission");
}

Result<bool> People::is_in_team(const std::string& login, const std::string& team) {
  const Strings parts = split(team, '/');
  TRY(const Json membership, find(fmt::format("/orgs/{}/teams/{}/memberships/{}", url_escape(parts[0]),
                                              url_escape(parts[1]), url_escape(lowercase(login)))));
  return text_at(membership, "state") == "active";
}

}  // namespace trimtab::spawner
