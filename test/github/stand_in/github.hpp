#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/openssl.hpp"
#include "net/http_server.hpp"

namespace trimtab::test {

/// Plays GitHub's REST API as its documentation has it: paging by `Link`, ETags, a quota that a 304 does not spend,
/// names in any case, 301 for a renamed repository, 410 for a deleted issue, forks, check runs, and installation tokens
/// for a JWT that the App's key has signed. Of GraphQL it knows `lastEditedAt`.
///
/// Repositories are public. What names no user is by octocat, who like the token's owner is an admin of each.
class GitHub {
 public:
  static constexpr const char* plain_token = "ghp_stand_in";
  static constexpr const char* login = "robot";  ///< Whose token that is.
  static constexpr const char* app_id = "1234";
  static constexpr const char* installation_id = "5678";

  struct Exchange {
    IncomingRequest request;
    int status = 0;
  };

  explicit GitHub(const std::string& address = "127.0.0.1:0");

  std::string url() const { return fmt::format("http://127.0.0.1:{}", server_->port()); }
  /// The App's private key, as PKCS#1 PEM.
  std::string app_key();

  /// Appends to the list at a path, such as "/repos/acme/shop/issues". An issue gets the usual members that it lacks.
  /// A pull request is from a branch of its own repository, unless it has `head.repo`.
  void add(const std::string& path, Json entry);
  void set(const std::string& path, Json document);
  Json content(const std::string& path) const;
  /// Gives a user a role, such as "write", in every repository. Everyone else can read.
  void grant(const std::string& user, const std::string& role);
  /// Questions about permissions get a 403, as for a token without write access.
  void withhold_permissions() { withholds_ = true; }
  /// A user changes an issue of the list at `path`: `change` has a new `title`, a new `body`, or a `label` to add.
  void edit(const std::string& path, std::int64_t number, const std::string& user, const Json& change, Timestamp time);
  /// Paths that start with `from` answer 301.
  void rename(const std::string& from, const std::string& to);
  /// The issue at this path leaves its list. It answers 410 from now on, and its comments are not found.
  void delete_issue(const std::string& path);
  /// The next request gets this reply.
  void refuse_next(HttpResponse reply);
  /// Every request gets a 503 while it lasts.
  void set_outage(bool down) { down_ = down; }
  void set_token_life(Duration life);

  std::vector<Exchange> exchanges() const;
  /// The requests that have counted against the rate limit.
  std::size_t spent() const;
  std::size_t tokens_minted() const;

 private:
  HttpResponse answer(IncomingRequest request);
  HttpResponse read(const IncomingRequest& request) const;
  HttpResponse write(const IncomingRequest& request);
  HttpResponse write_check_run(const IncomingRequest& request, const Json& body);
  HttpResponse tell_permission(const IncomingRequest& request) const;
  HttpResponse tell_last_edit(const IncomingRequest& request) const;
  HttpResponse mint(const std::string& authorization);
  bool is_valid_jwt(const std::string& jwt) const;
  Json& append(const std::string& path, Json entry);

  mutable std::mutex mutex_;
  std::map<std::string, Json> content_;
  TextMap roles_{{"octocat", "admin"}, {login, "admin"}};
  std::atomic<bool> withholds_ = false;
  TextMap last_edits_;  ///< By "/repos/owner/name/number".
  TextMap renamed_;
  Strings deleted_;
  std::deque<HttpResponse> refusals_;
  std::atomic<bool> down_ = false;
  std::vector<Exchange> exchanges_;
  PrivateKey app_key_;
  Strings tokens_{plain_token};
  Duration token_life_ = 1h;
  std::int64_t next_id_ = 5'000'000'000;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace trimtab::test
