#include "families/spawner/sources/web_api.hpp"

#include <algorithm>

#include "base/process.hpp"

namespace trimtab::spawner {
namespace {

/// GitHub's limits last an hour at most, so a wrong header or clock cannot silence a spawner for longer.
constexpr Duration longest_silence = 61min;

/// More absences than this, such as a busy repository's strangers in a team, would spend the quota at each change.
constexpr std::size_t most_asked_again = 50;

void keep_members(Json& value, const std::set<std::string>& names) {
  if (value.is_object())
    std::erase_if(value.get_ref<Json::object_t&>(), [&](const auto& member) { return !names.contains(member.first); });
  if (value.is_structured()) {
    for (Json& part : value) keep_members(part, names);
  }
}

/// What the server says is wrong, in GitHub's form or Jira's.
std::string complaint_in(const HttpResponse& reply) {
  const Json body = parse_json(reply.body).value_or(Json());
  return truncate(text_at(body, "message") + join(strings_of(at(body, "errorMessages")), " "), 300);
}

bool is_rate_refusal(const HttpResponse& reply) {
  return reply.status == 429 || (reply.status == 403 && (reply.header("x-ratelimit-remaining") == "0" ||
                                                         reply.headers.contains("retry-after") ||
                                                         lowercase(complaint_in(reply)).contains("rate limit")));
}

/// How long the server wants to be left alone after this reply.
Duration silence_after(const HttpResponse& reply) {
  const auto seconds = [](std::int64_t count) {
    return Duration(std::chrono::seconds(std::clamp<std::int64_t>(count, 1, longest_silence / 1s)));
  };
  if (const auto asked = parse_integer(reply.header("retry-after")); asked && !reply.ok()) return seconds(*asked);
  const auto reset = parse_integer(reply.header("x-ratelimit-reset"));
  if (reset && *reset > 0 && reply.header("x-ratelimit-remaining") == "0")
    return seconds(*reset - std::chrono::system_clock::to_time_t(wall_clock()));
  return is_rate_refusal(reply) ? 1min : 0min;
}

const char* reason_for_status(int status) {
  if (status == 403) return "Forbidden";
  if (status == 404 || status == 410) return "NotFound";
  return status < 500 ? "Rejected" : "ServerError";
}

/// The `page` parameter of a target; 0 if it has none.
std::size_t page_number(const std::string& target) {
  for (const std::string& parameter : split(target.substr(target.find('?') + 1), '&')) {
    if (parameter.starts_with("page="))
      return static_cast<std::size_t>(std::max<std::int64_t>(parse_integer(parameter.substr(5)).value_or(0), 0));
  }
  return 0;
}

}  // namespace

std::unique_ptr<HttpClient> outside_client(const Url& origin) {
  return std::make_unique<HttpClient>(origin, TlsSettings(), proxy_for(origin, inherited_environment()));
}

WebApi::WebApi(WebApiOptions options, Url base)
    : options_(std::move(options)), base_(std::move(base)), http_(outside_client(base_)) {}

Result<WebApi> WebApi::open(WebApiOptions options) {
  TRY(Url base, parse_url(options.base_url).during(fmt::format("the address of {}", options.service)));
  while (base.target.ends_with('/')) base.target.pop_back();
  return WebApi(std::move(options), std::move(base));
}

Result<Json> WebApi::get(const std::string& target) {
  TRY(Page page, read(base_.target + target));
  return std::move(page.body);
}

Result<Json> WebApi::find(const std::string& target) {
  std::erase_if(absent_, [](const auto& entry) { return now() - entry.second > 1h; });
  if (absent_.contains(target)) return Json();
  auto found = get(target);
  if (found || found.error().http_status != 404) return found;
  absent_[target] = now();
  return Json();
}

Result<std::vector<Json>> WebApi::list(const std::string& path, TextMap parameters, Pages pages) {
  parameters["per_page"] = std::to_string(page_size);
  const std::string first = base_.target + path + query_string(parameters);
  const auto numbered = [&](std::size_t number) { return fmt::format("{}&page={}", first, number); };
  std::vector<Json> entries;
  std::string target = first;
  std::size_t left = pages == Pages::Files ? 3 * max_pages : max_pages;
  for (std::size_t number = 1; left > 0 && !target.empty(); ++number, --left) {
    TRY(Page page, read(target));
    if (!page.body.is_array()) return Error{"BadReply", fmt::format("{} sent no list for {}", options_.service, path)};
    TRY(target, linked(page.links, "next"));
    // An ETag covers the body alone: a full page that has not changed may have gained a successor.
    if (target.empty() && page.links_are_old && page.body.size() >= page_size) target = numbered(number + 1);
    TRY(const std::string last, linked(page.links, "last"));
    if (pages == Pages::Last && number == 1 && page_number(last) > max_pages) {
      number = page_number(last) - max_pages;
      target = numbered(number + 1);
      left = 2 * max_pages;  // the link to the last page may be old too
      continue;
    }
    if (pages == Pages::Last && number == 1) left = 2 * max_pages;
    std::ranges::move(page.body, std::back_inserter(entries));
  }
  return entries;
}

Result<Json> WebApi::write(const std::string& method, const std::string& target, const Json& body) {
  HttpRequest request{.method = method,
                      .target = base_.target + target,
                      .headers = {{"Content-Type", "application/json"}},
                      .body = to_text(body)};
  TRY(const HttpResponse reply, exchange(request));
  return body_of(request, reply);
}

Result<Json> WebApi::query(std::string_view text, const Json& variables, const std::string& version) {
  // GitHub Enterprise Server has it beside the REST API, and not below.
  const std::string_view beside = base_.target.ends_with("/api/v3") ? "/v3" : "";
  HttpRequest request{.method = "POST",
                      .target = base_.target.substr(0, base_.target.size() - beside.size()) + "/graphql",
                      .headers = {{"Content-Type", "application/json"}},
                      .body = to_text({{"query", text}, {"variables", variables}})};
  Stored& stored = stored_[request.body];
  stored.used = true;
  if (!version.empty() && stored.etag == version) return parse_json(stored.text);
  TRY(const HttpResponse reply, exchange(request));
  TRY(const Json body, body_of(request, reply));
  // GraphQL refuses with 200.
  if (const Json& errors = at(body, "errors"); !errors.empty())
    return Error{query_rejected, fmt::format("{} refuses a query: {}", options_.service,
                                             truncate(text_at(errors.front(), "message"), 300))};
  stored = {.etag = version, .text = to_text(at(body, "data"))};
  return at(body, "data");
}

void WebApi::forget_unused() {
  std::erase_if(stored_, [](const auto& entry) { return !entry.second.used; });
  for (auto& [target, stored] : stored_) stored.used = false;
}

Result<WebApi::Page> WebApi::read(const std::string& target) {
  Stored& stored = stored_[target];
  stored.used = true;
  HttpRequest request{.target = stored.moved_to.empty() ? target : stored.moved_to};
  if (!stored.etag.empty()) request.headers["If-None-Match"] = stored.etag;
  TRY(const HttpResponse reply, exchange(request));
  const std::string links = reply.header("link");
  if (reply.status == 304 && !stored.etag.empty()) {
    if (!links.empty()) stored.links = links;
    stored.moved_to = request.target == target ? "" : request.target;
    return Page{parse_json(stored.text).value_or(Json()), stored.links, links.empty()};
  }
  stored.moved_to.clear();
  TRY(Json body, body_of(request, reply));
  if (!stored.etag.empty() && absent_.size() <= most_asked_again) absent_.clear();
  stored = {.etag = reply.header("etag"), .links = links, .moved_to = request.target == target ? "" : request.target};
  if (!stored.etag.empty()) stored.text = to_text(body);
  stored.text.shrink_to_fit();
  return Page{std::move(body), links};
}

Result<HttpResponse> WebApi::exchange(HttpRequest& request) {
  HttpRequest sent = request;
  sent.headers["Accept"] = options_.accept;
  sent.headers["User-Agent"] = "trimtab";
  TRY(std::string credentials, options_.authorization());
  if (!credentials.empty()) sent.headers["Authorization"] = std::move(credentials);
  sent.deadline = options_.deadline;
  sent.max_body = 32 * mebibyte;
  sent.stop = options_.stop;
  for (int redirects = 0; redirects <= 5; ++redirects) {
    if (wall_clock() < silent_until_) return rate_limited();
    TRY(HttpResponse reply, http_->send(sent).during(options_.service));
    if (reply.status == 401 || (options_.is_failed_login && options_.is_failed_login(reply)))
      return refusal_of_credentials(reply);
    if (const Duration silence = silence_after(reply); silence > 0ms) silent_until_ = wall_clock() + silence;
    if (is_rate_refusal(reply)) return rate_limited();
    if (!std::ranges::contains(std::array{301, 302, 307, 308}, reply.status)) return reply;
    TRY(sent.target, own_target(reply.header("location")));
    if (reply.status == 301 || reply.status == 308) request.target = sent.target;
  }
  return Error{"BadReply", options_.service + " redirects without end"};
}

Result<Json> WebApi::body_of(const HttpRequest& request, const HttpResponse& reply) const {
  const std::string asked = request.method + " " + request.target.substr(0, request.target.find('?'));
  if (!reply.ok()) {
    const std::string complaint = complaint_in(reply);
    return Error{.reason = reason_for_status(reply.status),
                 .message = fmt::format("{} answered {} to {}{}{}", options_.service, reply.status, asked,
                                        complaint.empty() ? "" : ": ", complaint),
                 .http_status = reply.status};
  }
  auto body = parse_json(reply.body);
  if (!body)
    return Error{"BadReply", fmt::format("the reply of {} to {} is {}", options_.service, asked, body.error().message)};
  if (!options_.members.empty()) keep_members(*body, options_.members);
  return body;
}

Error WebApi::refusal_of_credentials(const HttpResponse& reply) const {
  const std::string complaint = complaint_in(reply);
  return {.reason = credentials_refused,
          .message = fmt::format("{} refuses {}, which may have expired (HTTP {}){}{}", options_.service,
                                 options_.credentials, reply.status, complaint.empty() ? "" : ": ", complaint),
          .http_status = 401};
}

Result<std::string> WebApi::own_target(const std::string& url) const {
  if (url.starts_with('/') && !url.starts_with("//")) return url;
  const auto parsed = parse_url(url);
  if (parsed && parsed->origin() == base_.origin()) return parsed->target;
  return Error{"BadReply", fmt::format("{} points to {}, which is not {}", options_.service,
                                       parsed ? parsed->origin() : "an unreadable address", base_.origin())};
}

Result<std::string> WebApi::linked(const std::string& links, std::string_view relation) const {
  const auto named = links.find(fmt::format("rel=\"{}\"", relation));
  const auto start = links.rfind('<', named);
  if (named == std::string::npos || start == std::string::npos) return "";
  return own_target(links.substr(start + 1, links.find('>', start) - start - 1));
}

Error WebApi::rate_limited() const {
  return {
      .reason = "RateLimited",
      .message = fmt::format("the rate limit of {} is spent until {}", options_.service, format_time(silent_until_)),
      .retry_after = time_until(silent_until_)};
}

}  // namespace trimtab::spawner
