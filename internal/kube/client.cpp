#include "kube/client.hpp"

namespace trimtab::kube {
namespace {

constexpr const char* json_type = "application/json";

HttpRequest selection_request(const Selection& selection, TextMap parameters, std::string_view metadata_kind) {
  parameters["labelSelector"] = selection.labels.text();
  parameters["fieldSelector"] = selection.field_selector();
  HttpRequest request{.target = path_of({selection.resource, {.ns = selection.ns}}) + query_string(parameters)};
  if (selection.metadata_only) {
    request.headers["Accept"] = fmt::format("{0};as={1};g=meta.k8s.io;v=v1,{0}", json_type, metadata_kind);
  }
  return request;
}

/// An empty name would address the whole collection, and dots its parent.
Result<> require_name(const Ref& ref) {
  const auto usable = [](const std::string& name) {
    return !name.empty() && name != "." && name != ".." && !name.contains('/');
  };
  if (usable(ref.key.name) && (!ref.resource.namespaced || usable(ref.key.ns))) return {};
  return invalid(fmt::format("\"{}\" does not name a {}", ref.key.text(), ref.resource.kind));
}

bool stores_something(const HttpRequest& request) {
  const std::string& target = request.target;
  return request.method != "GET" && !target.contains("dryRun=All") &&
         !target.starts_with("/apis/authorization.k8s.io/") && !target.starts_with("/apis/authentication.k8s.io/");
}

bool is_absence(const Error& error) { return is_not_found(error) && !error.is(reasons::not_served); }

template <class T>
Result<T> doing(Result<T> result, std::string_view verb, const Ref& ref) {
  if (result) return result;
  const std::string part = ref.subresource.empty() ? "" : ref.subresource + " of ";
  return result.error().during(fmt::format("{} {}{}", verb, part, ref.text()));
}

}  // namespace

std::string path_of(const Ref& ref) {
  std::string path = (ref.resource.group.empty() ? "/api/" : "/apis/") + ref.resource.api_version();
  if (ref.resource.namespaced && !ref.key.ns.empty()) path += "/namespaces/" + url_escape(ref.key.ns);
  path += "/" + ref.resource.plural;
  if (!ref.key.name.empty()) path += "/" + url_escape(ref.key.name);
  if (!ref.subresource.empty()) path += "/" + ref.subresource;
  return path;
}

Result<Client> Client::open(Config config) {
  auto credentials = std::make_shared<Credentials>(std::move(config));
  TRY_VOID(credentials->check_files().during("credentials"));
  return Client(std::move(credentials), {});
}

Result<Client> Client::open(const ConfigChoice& choice) {
  TRY(Config config, load_config(choice));
  return open(std::move(config));
}

Client Client::until(std::stop_token stop) const {
  Client copy = *this;
  copy.options_.stop = std::move(stop);
  return copy;
}

Client Client::as(const Key& account) const {
  Client copy = *this;
  copy.options_.impersonate = fmt::format("system:serviceaccount:{}:{}", account.ns, account.name);
  return copy;
}

Client Client::dry_run() const {
  Client copy = *this;
  copy.options_.dry_run = true;
  return copy;
}

Result<std::optional<Json>> Client::get(const Ref& ref) const {
  auto object = get_served(ref);
  if (!object && object.error().is(reasons::not_served)) return std::nullopt;
  return object;
}

Result<std::optional<Json>> Client::get_served(const Ref& ref) const {
  TRY_VOID(require_name(ref));
  auto object = exchange({.target = path_of(ref), .deadline = options_.deadline});
  if (!object && is_absence(object.error())) return std::nullopt;
  TRY(Json found, doing(std::move(object), "get", ref));
  return std::optional<Json>(std::move(found));
}

Result<Page> Client::list_page(const Selection& selection, const std::string& next, std::size_t size) const {
  HttpRequest request =
      selection_request(selection, {{"limit", std::to_string(size)}, {"continue", next}}, "PartialObjectMetadataList");
  request.deadline = options_.deadline;
  request.max_body = 400 * mebibyte;  // a full page of the largest objects
  TRY(Json list, exchange(std::move(request)).during("list " + selection.text()));
  Page page{.resource_version = version_of(list), .next = text_at(list, "metadata", "continue")};
  if (!list.contains("items"))
    return Error{"ServerError", "the reply is not a list"}.during("list " + selection.text());
  for (Json& item : list["items"]) {
    item["apiVersion"] = selection.resource.api_version();  // the items of built-in lists lack both
    item["kind"] = selection.resource.kind;
    page.items.push_back(std::move(item));
  }
  return page;
}

Result<std::vector<Json>> Client::list(const Selection& selection) const {
  std::vector<Json> items;
  TRY_VOID(for_each(selection, [&](Json& item) { items.push_back(std::move(item)); }));
  return items;
}

Result<> Client::for_each(const Selection& selection, const std::function<void(Json&)>& visit) const {
  std::string next;
  do {
    TRY(Page page, list_page(selection, next));
    for (Json& item : page.items) visit(item);
    next = page.next;
  } while (!next.empty());
  return {};
}

Result<std::shared_ptr<HttpStream>> Client::open_watch(const Selection& selection, const std::string& resource_version,
                                                       std::chrono::seconds timeout) const {
  HttpRequest request = selection_request(selection,
                                          {{"watch", "true"},
                                           {"allowWatchBookmarks", "true"},
                                           {"resourceVersion", resource_version},
                                           {"timeoutSeconds", std::to_string(timeout.count())}},
                                          "PartialObjectMetadata");
  request.deadline = 10s;
  return open_stream(std::move(request)).during("watch " + selection.text());
}

Result<> Client::watch(const Selection& selection, const std::string& resource_version, std::chrono::seconds timeout,
                       const HttpStream::Receiver& receive) const {
  TRY(const auto stream, open_watch(selection, resource_version, timeout));
  return stream->read_to_end(receive, now() + timeout + watch_grace, options_.stop).during("watch " + selection.text());
}

Result<Json> Client::create(const Resource& resource, const Json& object) const {
  const Key key = key_of(object);
  return doing(write("POST", {resource, {.ns = key.ns}}, json_type, object), "create", {resource, key});
}

Result<Json> Client::post(const Ref& ref, const Json& body) const {
  TRY_VOID(require_name(ref));
  return doing(write("POST", ref, json_type, body), "create", ref);
}

Result<Json> Client::update(const Ref& ref, const Json& object) const {
  TRY_VOID(require_name(ref));
  return doing(write("PUT", ref, json_type, object), "update", ref);
}

Result<Json> Client::patch(const Ref& ref, const Json& patch) const {
  TRY_VOID(require_name(ref));
  return doing(write("PATCH", ref, "application/merge-patch+json", patch), "patch", ref);
}

Result<Json> Client::apply(const Ref& ref, const Json& object, const ApplyOptions& options) const {
  TRY_VOID(require_name(ref));
  TextMap parameters{{"force", options.force ? "true" : ""}, {"dryRun", options.dry_run ? "All" : ""}};
  if (!options.field_manager.empty()) parameters["fieldManager"] = options.field_manager;
  return doing(write("PATCH", ref, "application/apply-patch+yaml", object, std::move(parameters)), "apply", ref);
}

Result<std::optional<Json>> Client::remove(const Ref& ref, const std::string& uid, const std::string& resource_version,
                                           Dependents dependents) const {
  TRY_VOID(require_name(ref));
  Json options = {{"propagationPolicy", dependents == Dependents::Orphan ? "Orphan" : "Background"},
                  {"preconditions", {{"uid", uid}}}};
  if (!resource_version.empty()) options["preconditions"]["resourceVersion"] = resource_version;
  if (options_.dry_run) options["dryRun"] = Strings{"All"};  // a delete's options are read from its body alone
  auto reply = write("DELETE", ref, json_type, options, {{"fieldManager", ""}});
  if (!reply && is_absence(reply.error())) return std::nullopt;
  TRY(Json object, doing(std::move(reply), "delete", ref));
  if (!is_deleting(object) || is_finalized(object)) return std::nullopt;
  return std::optional<Json>(std::move(object));
}

Result<Json> Client::write(const char* method, const Ref& ref, const char* content_type, const Json& body,
                           TextMap parameters) const {
  parameters.try_emplace("fieldManager", options_.field_manager);
  if (options_.dry_run) parameters["dryRun"] = "All";
  // By default the API server parses the body a second time, only for warnings that nothing here reads.
  if (content_type != std::string_view(json_type)) parameters["fieldValidation"] = "Ignore";
  return exchange({.method = method,
                   .target = path_of(ref) + query_string(parameters),
                   .headers = {{"Content-Type", content_type}},
                   .body = to_text(body),
                   .deadline = options_.deadline});
}

Result<Json> Client::exchange(HttpRequest request) const {
  TRY(const std::string body, send(std::move(request)));
  auto reply = parse_json(body, max_stored_nesting);
  if (!reply) return Error{"ServerError", "the reply is " + reply.error().message};
  return reply;
}

Result<std::string> Client::send(HttpRequest request) const {
  TRY(HttpResponse reply, request_reply(std::move(request)));
  return std::move(reply.body);
}

Result<std::shared_ptr<HttpStream>> Client::open_stream(HttpRequest request) const {
  request.streams = true;
  TRY(HttpResponse reply, request_reply(std::move(request)));
  return std::move(reply.stream);
}

Result<HttpResponse> Client::request_reply(HttpRequest request) const {
  if (stores_something(request)) {
    if (options_.read_only) return Error{"InternalError", "this client only reads"};
    request.permit = options_.permit_write;
  }
  if (!options_.impersonate.empty()) request.headers["Impersonate-User"] = options_.impersonate;
  request.target.insert(0, config().server.target);
  request.headers.try_emplace("Accept", json_type);
  request.headers.insert(config().headers.begin(), config().headers.end());
  request.repeatable = true;
  request.stop = options_.stop;

  // Not terminal whatever the cause: a credential file can be mended without an event to tell of it.
  const auto unusable = [](const Error& error) { return Error{"Unauthorized", error.message}; };
  TRY(const auto session, credentials_->current().transform_error(unusable));
  auto reply = attempt(*session, request);
  if (reply ? reply->status == 401 : reply.error().is(trimtab::reasons::tls_error)) {
    TRY(const auto fresh, credentials_->replace(*session).transform_error(unusable));
    if (fresh != session) reply = attempt(*fresh, request);
  }
  if (!reply) return reply.error();
  if (!reply->ok()) return error_of_reply(*reply);
  return reply;
}

Result<HttpResponse> Client::attempt(const Session& session, HttpRequest& request) const {
  // Like kubectl, this sends no token in clear text.
  if (!session.token.empty() && config().server.scheme == "https") {
    request.headers["Authorization"] = "Bearer " + session.token;
  }
  if (options_.before_request) options_.before_request();
  auto reply = session.http->send(request);
  if (options_.after_request) options_.after_request(request.method, reply ? reply->status : 0);
  return reply;
}

}  // namespace trimtab::kube
