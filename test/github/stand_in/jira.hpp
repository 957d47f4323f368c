#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "net/http_server.hpp"

namespace trimtab::test {

/// Plays Jira Cloud: a wrong token is served as no one, with 200 and a header, and a search embeds only the newest 20
/// comments of an issue. It is also the gateway, where alone a token with scopes works.
class Jira {
 public:
  static constexpr const char* token = "jira_stand_in";
  static constexpr const char* scoped_token = "jira_scoped";
  static constexpr const char* gateway_path = "/ex/jira/cloud-1";

  Jira();

  std::string url() const { return fmt::format("http://127.0.0.1:{}", server_->port()); }
  /// An issue with "comment 1", "comment 2" and so on.
  void add(const std::string& key, std::int64_t comments);
  std::size_t requests() const;

 private:
  HttpResponse answer(IncomingRequest request) const;

  mutable std::mutex mutex_;
  std::map<std::string, std::int64_t> comment_counts_;
  std::size_t requests_ = 0;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace trimtab::test
