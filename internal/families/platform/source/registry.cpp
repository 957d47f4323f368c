#include "families/platform/source/registry.hpp"

#include <ctime>

#include "base/hash.hpp"

namespace trimtab::platform {
namespace {

constexpr int max_redirects = 5;
constexpr std::chrono::seconds longest_requested_wait = 6h;
constexpr const char* accepted_manifests =
    "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, "
    "application/vnd.docker.distribution.manifest.list.v2+json, */*";

/// The quoted value of a parameter of a WWW-Authenticate header.
std::string challenge_parameter(const std::string& challenge, const std::string& name) {
  const std::size_t found = challenge.find(name + "=\"");
  if (found == std::string::npos) return "";
  const std::size_t start = found + name.size() + 2;
  return challenge.substr(start, challenge.find('"', start) - start);
}

/// `Retry-After` is a number of seconds, or a date.
std::optional<std::chrono::seconds> wait_asked_by(const HttpResponse& reply) {
  const std::string header = reply.header("retry-after");
  auto seconds = parse_integer(header);
  if (std::tm date{}; strptime(header.c_str(), "%a, %d %b %Y %T GMT", &date) != nullptr)
    seconds = timegm(&date) - std::chrono::system_clock::to_time_t(wall_clock());
  if (!seconds) return std::nullopt;
  return std::clamp(std::chrono::seconds(*seconds), 0s, longest_requested_wait);
}

}  // namespace

Error refusal_by(const std::string& host, const HttpResponse& reply, const std::string& what) {
  Error error = fetch_failure(fmt::format("{} answered {} {}", host, reply.status, what));
  error.http_status = reply.status;
  error.retry_after = wait_asked_by(reply);
  if (error.retry_after) error.message += ", and asks to be left alone for a while (Retry-After)";
  if (reply.status == 401 || reply.status == 403)
    error.message += "; check that the pull secret has a login for this repository";
  return error;
}

Result<HttpResponse> send_within(const Remote& remote, const std::string& scheme, Url url, HttpRequest request,
                                 const std::string& authorization) {
  const std::string first_origin = url.origin();
  const TlsSettings tls{.ca_pem = remote.credential("ca.crt"), .with_system_roots = true};
  request.stop = remote.stop;
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    TRY_VOID(remote.permit(url.host));
    if (url.scheme != "https" && scheme == "https")
      return fetch_failure("the server points to plain http at " + url.host);
    request.target = url.target;
    request.deadline = time_until(remote.deadline);
    request.headers.erase("Authorization");
    if (!authorization.empty() && url.origin() == first_origin) request.headers["Authorization"] = authorization;
    auto reply = HttpClient(url, tls, proxy_for(url, remote.environment)).send(request);
    if (!reply) return reply.error().as("FetchFailed");
    const std::string location = reply->header("location");
    if (reply->status / 100 != 3 || location.empty() || !request.body.empty()) return reply;
    TRY(url, parse_url(location.starts_with('/') ? url.origin() + location : location).during("a redirect"));
  }
  return fetch_failure("the server redirects too often");
}

Result<HttpResponse> Registry::send(Url url, HttpRequest request, const std::string& authorization) const {
  return send_within(remote_, repository_.registry.scheme, std::move(url), std::move(request), authorization);
}

Result<std::string> Registry::digest_of(const std::string& tag) {
  TRY(const HttpResponse reply, send_signed_in("HEAD", "manifests/" + tag, mebibyte));
  if (reply.status == 429 || reply.status == 503)
    return refusal_by(repository_.registry.host, reply, fmt::format("for {}:{}", repository_.name, tag));
  return reply.ok() ? reply.header("docker-content-digest") : "";
}

Result<std::string> Registry::manifest(const std::string& reference) { return pull("manifests", reference, mebibyte); }

Result<std::string> Registry::blob(const std::string& digest, std::size_t limit) {
  return pull("blobs", digest, limit);
}

Result<std::string> Registry::pull(const char* collection, const std::string& reference, std::size_t limit) {
  const std::string& host = repository_.registry.host;
  const std::string path = fmt::format("{}/{}", collection, reference);
  TRY(HttpResponse reply, send_signed_in("GET", path, limit));
  if (!reply.ok()) return refusal_by(host, reply, fmt::format("for /v2/{}/{}", repository_.name, path));
  if (is_sha256(reference) && "sha256:" + sha256_hex(reply.body) != reference)
    return fetch_failure(fmt::format("what {} sent does not have the digest {}", host, reference));
  return std::move(reply.body);
}

Result<HttpResponse> Registry::send_signed_in(const char* method, const std::string& path, std::size_t limit) {
  Url url = repository_.registry;
  url.target = fmt::format("/v2/{}/{}", repository_.name, path);
  const HttpRequest request{.method = method, .headers = {{"Accept", accepted_manifests}}, .max_body = limit};
  TRY(HttpResponse reply, send(url, request, authorization_));
  if (reply.status != 401) return reply;
  TRY(authorization_, answer(reply.header("www-authenticate")));
  return send(url, request, authorization_);
}

/// The value of the Authorization header that meets a challenge.
Result<std::string> Registry::answer(const std::string& challenge) const {
  TRY(const RegistryLogin login, login_for(repository_, remote_));
  if (!lowercase(challenge).starts_with("bearer") || login.authorization.starts_with("Bearer"))
    return login.authorization;
  TRY(Url realm, parse_url(challenge_parameter(challenge, "realm")).during("the registry's token service"));
  if (realm.target.empty()) realm.target = "/";
  TextMap parameters{{"service", challenge_parameter(challenge, "service")},
                     {"scope", "repository:" + repository_.name + ":pull"}};
  HttpRequest request{.max_body = mebibyte};
  if (login.identity_token.empty()) {
    realm.target += (realm.target.contains('?') ? "&" : "?") + query_string(parameters).substr(1);
  } else {
    parameters.insert(
        {{"grant_type", "refresh_token"}, {"client_id", "trimtab"}, {"refresh_token", login.identity_token}});
    request.method = "POST";
    request.headers["Content-Type"] = "application/x-www-form-urlencoded";
    request.body = query_string(parameters).substr(1);
  }
  TRY(const HttpResponse reply, send(realm, request, login.identity_token.empty() ? login.authorization : ""));
  const Json granted = parse_json(reply.body).value_or(Json());
  const std::string token = text_at(granted, granted.contains("token") ? "token" : "access_token");
  if (!reply.ok() || !is_made_of(token, token_characters)) return refusal_by(realm.host, reply, "and gave no token");
  return "Bearer " + token;
}

}  // namespace trimtab::platform
