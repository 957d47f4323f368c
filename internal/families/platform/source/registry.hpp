#pragma once

#include <string>

#include "families/platform/source/registry_login.hpp"
#include "net/http_client.hpp"

namespace trimtab::platform {

inline bool is_sha256(std::string_view digest) {
  return digest.size() == 71 && digest.starts_with("sha256:") && is_made_of(digest.substr(7), "");
}

/// Follows redirects within the allowed hosts, and from a source whose `scheme` is https never to plain http.
/// Credentials stay with the origin that they were meant for, so a request with a body is not redirected.
Result<HttpResponse> send_within(const Remote& remote, const std::string& scheme, Url url, HttpRequest request,
                                 const std::string& authorization);

Error refusal_by(const std::string& host, const HttpResponse& reply, const std::string& what);

/// Reads one repository by the OCI distribution protocol. It signs in when asked to, checks every digest, and follows
/// redirects within the allowed hosts. A refusal with `Retry-After` is an error that says how long to wait.
class Registry {
 public:
  /// `remote` must outlive it.
  Registry(Repository repository, const Remote& remote) : repository_(std::move(repository)), remote_(remote) {}

  /// The digest that a tag stands for, by one HEAD. Empty if the registry does not tell.
  Result<std::string> digest_of(const std::string& tag);
  /// By tag or digest.
  Result<std::string> manifest(const std::string& reference);
  Result<std::string> blob(const std::string& digest, std::size_t limit);

 private:
  Result<std::string> pull(const char* collection, const std::string& reference, std::size_t limit);
  Result<HttpResponse> send_signed_in(const char* method, const std::string& path, std::size_t limit);
  Result<HttpResponse> send(Url url, HttpRequest request, const std::string& authorization) const;
  Result<std::string> answer(const std::string& challenge) const;

  Repository repository_;
  const Remote& remote_;
  std::string authorization_;
};

}  // namespace trimtab::platform
