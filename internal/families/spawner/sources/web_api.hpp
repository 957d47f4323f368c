#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "net/http_client.hpp"

namespace trimtab::spawner {

inline constexpr Reason credentials_refused{"Unauthorized"};
inline constexpr Reason query_rejected{"Rejected"};

/// A client for a service outside the cluster, through the proxy that the environment names.
std::unique_ptr<HttpClient> outside_client(const Url& origin);

struct WebApiOptions {
  std::string service;   ///< For messages, such as "GitHub".
  std::string base_url;  ///< Every target is relative to it.
  std::string accept = "application/json";
  /// The Authorization header, or empty. Asked for each request.
  std::function<Result<std::string>()> authorization;
  std::string credentials = "the credentials";  ///< What to call them when they are refused.
  /// Whether a reply says that the credentials were refused, though its status is not 401.
  std::function<bool(const HttpResponse&)> is_failed_login;
  /// If any are given, members with other names are dropped from what is read, at every depth, to save memory.
  std::set<std::string> members;
  Duration deadline = 30s;
  std::stop_token stop;
};

/// A JSON API, used frugally: reads are conditional, and nothing is sent while a rate limit lasts.
/// Links and redirects are followed within its origin only, so the credentials go nowhere else. For one thread.
///
/// Errors are those of `HttpClient`, or `RateLimited`, `Unauthorized`, `Forbidden`, `NotFound`, `Rejected`,
/// `ServerError` and `BadReply`.
class WebApi {
 public:
  static constexpr std::size_t page_size = 100;
  static constexpr std::size_t max_pages = 10;

  /// Which pages of a longer list are read. `Files` are the 30 pages after which GitHub lists no more files.
  enum class Pages : std::uint8_t { First, Last, Files };

  static Result<WebApi> open(WebApiOptions options);

  Result<Json> get(const std::string& target);
  /// Null for a 404. That answer has no ETag, so it stands for an hour or, while there are few, until another read
  /// shows a change.
  Result<Json> find(const std::string& target);
  /// The entries of a list that is paged by `Link` headers.
  Result<std::vector<Json>> list(const std::string& path, TextMap parameters = {}, Pages pages = Pages::First);
  Result<Json> write(const std::string& method, const std::string& target, const Json& body);
  /// The `data` of a GraphQL query. That has no ETag, so an answer is kept for as long as a `version` stays the same.
  Result<Json> query(std::string_view text, const Json& variables, const std::string& version = "");

  bool has_credentials() const { return options_.authorization() != std::string(); }

  /// Drops the stored replies that no read has used since the last call.
  void forget_unused();

 private:
  struct Stored {
    std::string etag;
    std::string text;
    std::string links;
    std::string moved_to;  ///< After a permanent redirect.
    bool used = true;
  };
  struct Page {
    Json body;
    std::string links;
    bool links_are_old = false;
  };

  WebApi(WebApiOptions options, Url base);

  Result<Page> read(const std::string& target);
  /// Follows redirects, and leaves in `request` where permanent ones have led.
  Result<HttpResponse> exchange(HttpRequest& request);
  Result<Json> body_of(const HttpRequest& request, const HttpResponse& reply) const;
  Error refusal_of_credentials(const HttpResponse& reply) const;
  /// The target of a URL of this origin.
  Result<std::string> own_target(const std::string& url) const;
  /// Empty if there is no link of that relation.
  Result<std::string> linked(const std::string& links, std::string_view relation) const;
  Error rate_limited() const;

  WebApiOptions options_;
  Url base_;
  std::unique_ptr<HttpClient> http_;
  std::map<std::string, Stored> stored_;
  std::map<std::string, Instant> absent_;
  Timestamp silent_until_;
};

}  // namespace trimtab::spawner
