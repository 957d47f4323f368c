#include "github/stand_in/github.hpp"

#include <openssl/pem.h>

#include <algorithm>

#include "base/hash.hpp"

namespace trimtab::test {
namespace {

HttpResponse json_reply(int status, const Json& body) {
  return {status, {{"Content-Type", "application/json"}}, to_text(body)};
}
HttpResponse refusal(int status, const char* message) { return json_reply(status, {{"message", message}}); }

std::string parameter(const IncomingRequest& request, const std::string& name, const std::string& fallback = "") {
  return request.query.contains(name) ? request.query.at(name) : fallback;
}

std::string from_base64_url(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return base64_decode(text.append((4 - (text.size() % 4)) % 4, '=')).value_or("");
}

bool is_listed(const Json& entry, const IncomingRequest& request) {
  if (!request.path.ends_with("/issues") && !request.path.ends_with("/pulls")) return true;
  const auto has_label = [&](const std::string& name) {
    return std::ranges::any_of(at(entry, "labels"),
                               [&](const Json& label) { return lowercase(text_at(label, "name")) == lowercase(name); });
  };
  const std::string state = parameter(request, "state", "open");
  const std::string author = lowercase(text_at(entry, "user", "login"));
  return (state == "all" || state == text_at(entry, "state")) &&
         lowercase(parameter(request, "creator", author)) == author &&
         std::ranges::all_of(split(parameter(request, "labels"), ','), has_label);
}

HttpResponse conditional_reply(const IncomingRequest& request, const Json& body) {
  HttpResponse reply = json_reply(200, body);
  const std::string etag = fmt::format(R"(W/"{}")", sha256_hex(request.header("authorization") + reply.body));
  if (request.header("if-none-match") == etag) return {304, {{"ETag", etag}}};
  reply.headers["ETag"] = etag;
  return reply;
}

bool is_from_app(const IncomingRequest& request) { return request.header("authorization").contains("ghs_"); }

}  // namespace

GitHub::GitHub(const std::string& address) {
  content_["/user"] = Json{{"login", login}};
  server_ = HttpServer::start({.address = address, .max_body = mebibyte}, [this](const IncomingRequest& request) {
              const std::scoped_lock lock(mutex_);
              HttpResponse reply = answer(request);
              exchanges_.push_back({request, reply.status});
              return reply;
            }).value();
}

std::string GitHub::app_key() {
  const std::scoped_lock lock(mutex_);
  if (!app_key_) app_key_.reset(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}));
  const Owned<BIO, BIO_free> pem(BIO_new(BIO_s_mem()));
  PEM_write_bio_PrivateKey_traditional(pem.get(), app_key_.get(), nullptr, nullptr, 0, nullptr, nullptr);
  std::string text(BIO_ctrl_pending(pem.get()), '\0');
  BIO_read(pem.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

void GitHub::add(const std::string& path, Json entry) {
  const std::scoped_lock lock(mutex_);
  append(path, std::move(entry));
}

void GitHub::set(const std::string& path, Json document) {
  const std::scoped_lock lock(mutex_);
  content_[path] = std::move(document);
}

Json GitHub::content(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return content_.contains(path) ? content_.at(path) : Json();
}

void GitHub::grant(const std::string& user, const std::string& role) {
  const std::scoped_lock lock(mutex_);
  roles_[lowercase(user)] = role;
}

void GitHub::edit(const std::string& path, std::int64_t number, const std::string& user, const Json& change,
                  Timestamp time) {
  const std::scoped_lock lock(mutex_);
  const std::string repository = path.substr(0, path.rfind('/'));
  Json& issue = content_.at(path).at(static_cast<std::size_t>(number - 1));
  Json& events = content_.at(fmt::format("{}/issues/{}/events", repository, number));
  Json event = {{"actor", {{"login", user}}}, {"created_at", format_time(time)}};
  issue["updated_at"] = format_time(time);
  if (change.contains("body")) {
    issue["body"] = change["body"];
    last_edits_[fmt::format("{}/{}", repository, number)] = format_time(time);
    return;
  }
  if (change.contains("title")) {
    issue["title"] = change["title"];
    event["event"] = "renamed";
  } else {
    event["label"] = issue["labels"].emplace_back(Json{{"name", change["label"]}});
    event["event"] = "labeled";
  }
  events.push_back(std::move(event));
}

void GitHub::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  renamed_[from] = to;
}

void GitHub::delete_issue(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto slash = path.rfind('/');
  std::erase_if(content_[path.substr(0, slash)].get_ref<Json::array_t&>(), [&](const Json& issue) {
    return integer_at(issue, "number") == parse_integer(path.substr(slash + 1));
  });
  content_.erase(path + "/comments");
  deleted_.push_back(path + "/");
}

void GitHub::refuse_next(HttpResponse reply) {
  const std::scoped_lock lock(mutex_);
  refusals_.push_back(std::move(reply));
}

void GitHub::set_token_life(Duration life) {
  const std::scoped_lock lock(mutex_);
  token_life_ = life;
}

std::vector<GitHub::Exchange> GitHub::exchanges() const {
  const std::scoped_lock lock(mutex_);
  return exchanges_;
}

std::size_t GitHub::spent() const {
  return static_cast<std::size_t>(std::ranges::count_if(exchanges(), [](const Exchange& exchange) {
    return exchange.status != 304 || exchange.request.header("authorization").empty();
  }));
}

std::size_t GitHub::tokens_minted() const {
  const std::scoped_lock lock(mutex_);
  return tokens_.size() - 1;
}

Json& GitHub::append(const std::string& path, Json entry) {
  Json& list = content_[path];
  entry.emplace("id", next_id_++);
  entry.emplace("created_at", format_time(wall_clock()));
  entry.emplace("user", Json{{"login", "octocat"}});
  if (path.ends_with("/issues") || path.ends_with("/pulls")) {
    entry.emplace("number", list.size() + 1);
    entry.emplace("state", "open");
    entry.emplace("updated_at", entry["created_at"]);
    const std::string repository = path.substr(0, path.rfind('/'));
    const std::int64_t number = integer_at(entry, "number");
    entry.emplace("html_url", fmt::format("https://github.example{}/{}", path.substr(6), number));
    for (const char* thread : {"{}/issues/{}/comments", "{}/issues/{}/events", "{}/pulls/{}/comments",
                               "{}/pulls/{}/reviews", "{}/pulls/{}/files"})
      content_.try_emplace(fmt::format(fmt::runtime(thread), repository, number), Json::array());
    content_.try_emplace(repository, Json{{"private", false}});
    // As from an issue template.
    for (const Json& label : at(entry, "labels")) {
      content_[fmt::format("{}/issues/{}/events", repository, number)].push_back(
          {{"event", "labeled"}, {"label", label}, {"actor", entry["user"]}, {"created_at", entry["created_at"]}});
    }
    if (path.ends_with("/pulls")) {
      entry["base"]["repo"]["full_name"] = repository.substr(std::string_view("/repos/").size());
      entry["head"].emplace("repo", entry["base"]["repo"]);
      content_[fmt::format("{}/{}", path, number)] = entry;
    }
  }
  return list.emplace_back(std::move(entry));
}

HttpResponse GitHub::answer(IncomingRequest request) {
  request.path = lowercase(request.path);
  if (down_) return refusal(503, "Service Unavailable");
  if (!refusals_.empty()) {
    HttpResponse reply = std::move(refusals_.front());
    refusals_.pop_front();
    return reply;
  }
  if (request.header("user-agent").empty())
    return refusal(403, "Please make sure your request has a User-Agent header");
  const std::string authorization = request.header("authorization");
  if (request.method == "POST" && request.path == fmt::format("/app/installations/{}/access_tokens", installation_id))
    return mint(authorization);
  const bool known = std::ranges::contains(tokens_, authorization.substr(authorization.find(' ') + 1));
  if (!known && (!authorization.empty() || request.method != "GET")) return refusal(401, "Bad credentials");
  if (request.path == "/user" && is_from_app(request)) return refusal(403, "Resource not accessible by integration");
  if (std::ranges::any_of(deleted_, [&](const std::string& issue) { return request.path.starts_with(issue); }))
    return refusal(410, "This issue was deleted");
  for (const auto& [from, to] : renamed_) {
    if (!request.path.starts_with(from)) continue;
    return {request.method == "GET" ? 301 : 307,
            {{"Location", "http://" + request.header("host") + to + request.path.substr(from.size()) +
                              query_string(request.query)}}};
  }
  if (request.path.ends_with("/permission")) return tell_permission(request);
  if (request.method == "POST" && request.path == "/graphql") return tell_last_edit(request);
  return request.method == "GET" ? read(request) : write(request);
}

HttpResponse GitHub::read(const IncomingRequest& request) const {
  if (!content_.contains(request.path)) return refusal(404, "Not Found");
  Json body = content_.at(request.path);
  Strings links;
  if (body.is_array()) {
    const std::int64_t size = std::min(std::stoi(parameter(request, "per_page", "30")), 100);
    const std::int64_t page = std::stoi(parameter(request, "page", "1"));
    std::int64_t count = 0;
    for (Json& entry : std::exchange(body, Json::array())) {
      if (!is_listed(entry, request) || count++ / size != page - 1) continue;
      if (request.path.ends_with("/issues"))
        entry["comments"] =
            content_.at(fmt::format("{}/{}/comments", request.path, integer_at(entry, "number"))).size();
      body.push_back(std::move(entry));
    }
    const std::int64_t last = (count + size - 1) / size;
    for (const auto& [relation, number] : {std::pair{"next", page + 1}, std::pair{"last", last}}) {
      TextMap query = request.query;
      query["page"] = std::to_string(number);
      if (page < last)
        links.push_back(fmt::format(R"(<http://{}{}{}>; rel="{}")", request.header("host"), request.path,
                                    query_string(query), relation));
    }
  }
  HttpResponse reply = conditional_reply(request, body);
  if (!links.empty() && reply.ok()) reply.headers["Link"] = join(links, ", ");
  return reply;
}

HttpResponse GitHub::tell_permission(const IncomingRequest& request) const {
  if (request.header("authorization").empty()) return refusal(401, "Requires authentication");
  if (withholds_) return refusal(403, "Must have push access to view collaborator permission.");
  const Strings parts = split(request.path, '/');
  const std::string& user = parts[parts.size() - 2];
  const std::string role = roles_.contains(user) ? roles_.at(user) : "read";
  const TextMap bases{{"admin", "admin"}, {"read", "read"}, {"triage", "read"}};
  return conditional_reply(request,
                           {{"role_name", role}, {"permission", bases.contains(role) ? bases.at(role) : "write"}});
}

HttpResponse GitHub::tell_last_edit(const IncomingRequest& request) const {
  const Json asked = parse_json(request.body).value_or(Json());
  const Json& variables = at(asked, "variables");
  const std::string key = lowercase(fmt::format("/repos/{}/{}/{}", text_at(variables, "owner"),
                                                text_at(variables, "name"), integer_at(variables, "number")));
  Json reply;
  reply["data"]["repository"][text_at(asked, "query").contains("pullRequest(") ? "pullRequest" : "issue"]
       ["lastEditedAt"] = last_edits_.contains(key) ? Json(last_edits_.at(key)) : Json();
  return json_reply(200, reply);
}

HttpResponse GitHub::write(const IncomingRequest& request) {
  auto body = parse_json(request.body);
  if (!body || !body->is_object()) return refusal(400, "Problems parsing JSON");
  if (request.path.contains("/check-runs")) return write_check_run(request, *body);
  (*body)["user"]["login"] = is_from_app(request) ? "app[bot]" : login;
  if (is_from_app(request)) (*body)["performed_via_github_app"]["id"] = std::stoi(app_id);
  if (request.method == "POST" && content_.contains(request.path)) return json_reply(201, append(request.path, *body));
  for (auto& [path, list] : content_) {
    if (request.method != "PATCH" || !path.ends_with("/comments")) continue;
    for (Json& comment : list) {
      if (!request.path.ends_with(fmt::format("/issues/comments/{}", integer_at(comment, "id")))) continue;
      comment.update(*body);
      return json_reply(200, comment);
    }
  }
  return refusal(404, "Not Found");
}

HttpResponse GitHub::write_check_run(const IncomingRequest& request, const Json& body) {
  if (!is_from_app(request)) return refusal(403, "You must authenticate via a GitHub App.");
  if ((text_at(body, "status") == "completed") != body.contains("conclusion") ||
      (body.contains("output") &&
       (text_at(body, "output", "title").empty() || text_at(body, "output", "summary").empty())))
    return refusal(422, "Invalid request.");
  const std::string repository = request.path.substr(0, request.path.find("/check-runs"));
  if (request.method == "POST") {
    if (text_at(body, "name").empty() || text_at(body, "head_sha").empty()) return refusal(422, "Invalid request.");
    Json& run = content_[fmt::format("{}/commits/{}/check-runs", repository, text_at(body, "head_sha"))]["check_runs"]
                    .emplace_back(body);
    run["id"] = next_id_++;
    return json_reply(201, run);
  }
  for (auto& [path, document] : content_) {
    if (!path.ends_with("/check-runs")) continue;
    for (Json& run : document["check_runs"]) {
      if (request.path != fmt::format("{}/check-runs/{}", repository, integer_at(run, "id"))) continue;
      run.update(body);
      return json_reply(200, run);
    }
  }
  return refusal(404, "Not Found");
}

bool GitHub::is_valid_jwt(const std::string& jwt) const {
  const Strings parts = split(jwt, '.');
  if (parts.size() != 3 || !app_key_ || jwt.find_first_of("+/=") != std::string::npos) return false;
  const std::string content = parts[0] + "." + parts[1];
  const std::string signature = from_base64_url(parts[2]);
  const Owned<EVP_MD_CTX, EVP_MD_CTX_free> verifier(EVP_MD_CTX_new());
  const Json claims = parse_json(from_base64_url(parts[1])).value_or(Json());
  const std::int64_t present = std::chrono::system_clock::to_time_t(wall_clock());
  return EVP_DigestVerifyInit(verifier.get(), nullptr, EVP_sha256(), nullptr, app_key_.get()) == 1 &&
         EVP_DigestVerify(verifier.get(), bytes_of(signature), signature.size(), bytes_of(content), content.size()) ==
             1 &&
         text_at(parse_json(from_base64_url(parts[0])).value_or(Json()), "alg") == "RS256" &&
         text_at(claims, "iss") == app_id && integer_at(claims, "iat") <= present &&
         integer_at(claims, "exp") > present && integer_at(claims, "exp") <= present + 600;
}

HttpResponse GitHub::mint(const std::string& authorization) {
  if (!authorization.starts_with("Bearer ") || !is_valid_jwt(authorization.substr(7)))
    return refusal(401, "A JSON web token could not be decoded");
  tokens_.push_back(fmt::format("ghs_{}", tokens_.size()));
  return json_reply(201, {{"token", tokens_.back()}, {"expires_at", format_time(wall_clock() + token_life_)}});
}

}  // namespace trimtab::test
