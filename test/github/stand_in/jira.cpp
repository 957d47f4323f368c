#include "github/stand_in/jira.hpp"

#include <algorithm>

namespace trimtab::test {
namespace {

Json page_of_comments(std::int64_t start, std::int64_t size, std::int64_t total) {
  Json page = {{"startAt", start}, {"maxResults", size}, {"total", total}, {"comments", Json::array()}};
  for (std::int64_t i = start; i < std::min(start + size, total); ++i)
    page["comments"].push_back({{"body", fmt::format("comment {}", i + 1)}});
  return page;
}

}  // namespace

Jira::Jira() {
  server_ = HttpServer::start({.address = "127.0.0.1:0"}, [this](const IncomingRequest& request) {
              const std::scoped_lock lock(mutex_);
              ++requests_;
              return answer(request);
            }).value();
}

void Jira::add(const std::string& key, std::int64_t comments) {
  const std::scoped_lock lock(mutex_);
  comment_counts_[key] = comments;
}

std::size_t Jira::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

HttpResponse Jira::answer(IncomingRequest request) const {
  constexpr std::int64_t embedded = 20;
  Json found = {{"isLast", true}, {"issues", Json::array()}};
  if (request.path == "/_edge/tenant_info") return {200, {}, R"({"cloudId": "cloud-1"})"};
  const bool at_gateway = request.path.starts_with(gateway_path);
  if (at_gateway) request.path.erase(0, std::string_view(gateway_path).size());
  if (request.path == "/rest/api/2/serverInfo") return {200, {}, to_text({{"baseUrl", url()}})};
  if (request.header("authorization") != fmt::format("Bearer {}", at_gateway ? scoped_token : token))
    return {200, {{"X-Seraph-LoginReason", "AUTHENTICATED_FAILED"}}, to_text(found)};
  for (const auto& [key, count] : comment_counts_) {
    if (request.path == fmt::format("/rest/api/2/issue/{}/comment", key)) {
      const std::int64_t size = std::min(std::stoi(request.query.at("maxResults")), 100);
      return {200, {}, to_text(page_of_comments(std::stoi(request.query.at("startAt")), size, count))};
    }
    Json& issue = found["issues"].emplace_back(Json{{"key", key}});
    issue["fields"]["comment"] = page_of_comments(std::max<std::int64_t>(count - embedded, 0), embedded, count);
  }
  if (request.path == "/rest/api/2/search/jql") return {200, {}, to_text(found)};
  return {request.path == "/rest/api/2/search" ? 410 : 404};
}

}  // namespace trimtab::test
