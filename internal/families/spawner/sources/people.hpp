#pragma once

#include "families/spawner/sources/trust.hpp"
#include "families/spawner/sources/web_api.hpp"

namespace trimtab::spawner {

/// Asks GitHub about the people of one repository, once for each. It lasts for one poll or one delivery.
class People {
 public:
  People(WebApi& github, const Repository& repository);

  /// Must not outlive this.
  Directory directory();
  /// Whether GitHub has answered the questions about permissions; nothing if there were none.
  std::optional<bool> permissions_known() const { return permissions_known_; }

 private:
  Result<Json> find(const std::string& target);
  Result<std::optional<std::string>> permission_of(const std::string& login);
  Result<bool> is_in_team(const std::string& login, const std::string& team);

  WebApi& github_;
  std::string path_;
  std::map<std::string, Json> answers_;
  std::optional<Error> refusal_;
  std::optional<bool> permissions_known_;
};

}  // namespace trimtab::spawner
