#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "kube/credentials.hpp"
#include "kube/object.hpp"
#include "kube/selection.hpp"
#include "kube/status.hpp"

namespace trimtab::kube {

/// The API server stores objects nested up to 10,000 deep, and one of them must not spoil the list that it is in.
inline constexpr std::size_t max_stored_nesting = 10'016;
inline constexpr const char* default_field_manager = "trimtab";
/// Of the marks that users set by trimtab's commands. Flux removes whatever a manager named kubectl holds.
inline constexpr const char* users_field_manager = "trimtab-cli";

inline constexpr Duration watch_grace = 5s;
inline constexpr std::size_t default_page_size = 100;

/// What becomes of the objects that a deleted one owns. They are deleted in the background.
enum class Dependents : std::uint8_t { Delete, Orphan };

struct ClientOptions {
  Duration deadline = 30s;
  std::stop_token stop;  ///< Cancels the requests in flight and refuses later ones.
  std::string field_manager = default_field_manager;
  std::string impersonate;                 ///< A user's name.
  bool dry_run = false;                    ///< Writes are judged, and not stored.
  bool read_only = false;                  ///< Refuses every write but dry runs and reviews.
  std::function<void()> before_request;    ///< May wait, to keep a rate.
  std::function<Result<>()> permit_write;  ///< Asked at the last moment before a write is sent.
  std::function<void(std::string_view method, int status)> after_request;  ///< `status` is 0 if there was no reply.
};

struct Page {
  std::vector<Json> items;
  std::string resource_version;
  std::string next;  ///< Empty on the last page.
};

struct ApplyOptions {
  std::string field_manager;  ///< Empty for the client's.
  bool force = true;          ///< Takes fields from other managers, where otherwise it is a `FieldManagerConflict`.
  bool dry_run = false;
};

/// The Kubernetes REST API. A client is a cheap handle: copies share credentials and connections, across threads.
/// Errors are those of `status.hpp` and `HttpClient`, prefixed with the verb and the object.
/// A write is sent again when its connection turns out dead, so give it a fixed name or a precondition.
class Client {
 public:
  /// Checks the credential files; does not yet contact the server.
  static Result<Client> open(Config config);
  static Result<Client> open(const ConfigChoice& choice);

  /// The same connections under other options.
  Client with(ClientOptions options) const { return {credentials_, std::move(options)}; }
  /// The same client, stopped by this token instead.
  Client until(std::stop_token stop) const;
  /// The same client, acting as that service account.
  Client as(const Key& account) const;
  /// The same client, whose writes are not stored.
  Client dry_run() const;
  const ClientOptions& options() const { return options_; }
  const Config& config() const { return credentials_->config(); }

  /// Nothing if there is no such object, or no such resource.
  Result<std::optional<Json>> get(const Ref& ref) const;
  /// As `get`, except that a resource or version that is not served is `NotServed`.
  Result<std::optional<Json>> get_served(const Ref& ref) const;
  Result<Page> list_page(const Selection& selection, const std::string& next = "",
                         std::size_t size = default_page_size) const;
  Result<std::vector<Json>> list(const Selection& selection) const;
  /// As `list`, with only one page in memory.
  Result<> for_each(const Selection& selection, const std::function<void(Json&)>& visit) const;

  /// Starts a watch, which the server ends after `timeout`.
  Result<std::shared_ptr<HttpStream>> open_watch(const Selection& selection, const std::string& resource_version,
                                                 std::chrono::seconds timeout) const;
  /// Passes on a watch's bytes until it ends, or `receive` returns false.
  /// A stream that stays open for `watch_grace` past its timeout is `DeadlineExceeded`.
  Result<> watch(const Selection& selection, const std::string& resource_version, std::chrono::seconds timeout,
                 const HttpStream::Receiver& receive) const;

  Result<Json> create(const Resource& resource, const Json& object) const;
  /// Posts to a subresource, such as a pod's `eviction`.
  Result<Json> post(const Ref& ref, const Json& body) const;
  Result<Json> update(const Ref& ref, const Json& object) const;
  /// A JSON merge patch. `metadata.resourceVersion` in it is a precondition.
  Result<Json> patch(const Ref& ref, const Json& patch) const;
  /// Server-side apply.
  Result<Json> apply(const Ref& ref, const Json& object, const ApplyOptions& options = {}) const;

  /// Deletes the object with that UID, and that resource version if one is given.
  /// Gives the object if it lingers, held by a finalizer or a grace period, and nothing once it is gone.
  Result<std::optional<Json>> remove(const Ref& ref, const std::string& uid, const std::string& resource_version = "",
                                     Dependents dependents = Dependents::Delete) const;

  /// Any other request, such as discovery or a pod's log. The target is relative to the server's URL.
  Result<std::string> send(HttpRequest request) const;
  /// The same, for a reply that is read as it arrives, such as a log that is followed.
  Result<std::shared_ptr<HttpStream>> open_stream(HttpRequest request) const;

 private:
  Client(std::shared_ptr<Credentials> credentials, ClientOptions options)
      : credentials_(std::move(credentials)), options_(std::move(options)) {}

  Result<HttpResponse> request_reply(HttpRequest request) const;
  Result<HttpResponse> attempt(const Session& session, HttpRequest& request) const;
  Result<Json> exchange(HttpRequest request) const;
  Result<Json> write(const char* method, const Ref& ref, const char* content_type, const Json& body,
                     TextMap parameters = {}) const;

  std::shared_ptr<Credentials> credentials_;
  ClientOptions options_;
};

/// The URL path of an object, or of its collection if the name is empty.
std::string path_of(const Ref& ref);

}  // namespace trimtab::kube
