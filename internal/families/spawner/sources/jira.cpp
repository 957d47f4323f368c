#include "families/spawner/sources/jira.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace trimtab::spawner {
namespace {

/// Followed by the id of a site.
constexpr std::string_view gateway_path = "/ex/jira/";

/// Where the last ORDER BY outside quotes begins; the end of the text if there is none.
std::size_t ordering_in(const std::string& jql) {
  const std::string text = lowercase(jql);
  std::size_t found = text.size();
  char quote = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = std::string_view(text).substr(i);
    if (text[i] == '\\') {
      ++i;
    } else if (quote != '\0') {
      if (text[i] == quote) quote = '\0';
    } else if (text[i] == '"' || text[i] == '\'') {
      quote = text[i];
    } else if (rest.starts_with("order") && (i == 0 || std::isalnum(static_cast<unsigned char>(text[i - 1])) == 0)) {
      const auto next = rest.find_first_not_of(" \t\r\n", 5);
      if (next > 5 && next != std::string::npos && rest.substr(next).starts_with("by")) found = i;
    }
  }
  return found;
}

/// A string as it is, or the text nodes of an Atlassian document.
std::string flattened(const Json& node) {
  if (node.is_string()) return text_of(node);
  Strings pieces{text_at(node, "text")};
  for (const Json& child : at(node, "content")) pieces.push_back(flattened(child));
  std::erase(pieces, "");
  return join(pieces, "\n");
}

/// A search embeds only some of an issue's comments. If there are more, they are read from the oldest on, as far as a
/// prompt takes them.
Result<Strings> jira_comments(WebApi& jira, const Json& issue) {
  const Json& embedded = at(issue, "fields", "comment");
  Strings comments;
  std::size_t size = 0;
  const auto take = [&](const Json& page) {
    for (const Json& comment : at(page, "comments"))
      size += comments.emplace_back(flattened(at(comment, "body"))).size();
    return at(page, "comments").empty() || size > max_comment_bytes ||
           std::ssize(comments) >= integer_at(page, "total");
  };
  if (std::ssize(at(embedded, "comments")) >= integer_at(embedded, "total")) {
    take(embedded);
    return comments;
  }
  const std::string path = fmt::format("/rest/api/2/issue/{}/comment", url_escape(text_at(issue, "key")));
  for (std::size_t pages = 0; pages < 3 * WebApi::max_pages; ++pages) {
    TRY(const Json page, jira.get(path + query_string({{"startAt", std::to_string(comments.size())},
                                                       {"maxResults", std::to_string(WebApi::page_size)},
                                                       {"orderBy", "created"}})));
    if (take(page)) break;
  }
  return comments;
}

/// Jira serves a client whose login has failed as it serves anyone, often with 200 and an empty list.
bool is_served_as_anonymous(const HttpResponse& reply) {
  const std::string reason = reply.header("x-seraph-loginreason");
  return reason.contains("AUTHENTICATED_FAILED") || reason.contains("AUTHENTICATION_DENIED") ||
         (reply.header("x-ausername") == "anonymous" && reply.ok() && environment_variable("JIRA_TOKEN"));
}

Item jira_item(const Json& issue, Strings comments, const std::string& site) {
  const std::string key = text_at(issue, "key");
  const Json& fields = at(issue, "fields");
  const std::string kind = text_at(fields, "issuetype", "name");
  return {.id = key,
          .number = parse_integer(key.substr(key.find('-') + 1)).value_or(0),
          .title = text_at(fields, "summary"),
          .body = flattened(at(fields, "description")),
          .url = site + "/browse/" + url_escape(key),
          .kind = kind.empty() ? "Issue" : kind,
          .labels = strings_of(at(fields, "labels")),
          .comments = join_comments(std::move(comments), Keep::Oldest)};
}

Result<Items> search_jira(WebApi& jira, const JiraSource& source, const std::string& site) {
  TextMap parameters{{"jql", jira_query(source)},
                     {"maxResults", std::to_string(WebApi::page_size)},
                     {"fields", "summary,description,status,labels,comment,issuetype"}};
  Items items;
  std::int64_t read = 0;
  bool cloud = true;
  for (std::size_t pages = 0; pages < WebApi::max_pages; ++pages) {
    Result<Json> page;
    if (cloud) page = jira.get("/rest/api/2/search/jql" + query_string(parameters));
    cloud = cloud && (page || page.error().http_status != 404);
    if (!cloud) {
      parameters.erase("nextPageToken");
      parameters["startAt"] = std::to_string(read);
      page = jira.get("/rest/api/2/search" + query_string(parameters));
    }
    if (!page) return page.error();
    const Json& issues = at(*page, "issues");
    if (!issues.is_array()) return Error{"BadReply", "Jira sent no list of issues"};
    read += std::ssize(issues);
    for (const Json& issue : issues) {
      TRY(Strings comments, jira_comments(jira, issue));
      items.push_back(jira_item(issue, std::move(comments), site));
    }
    parameters["nextPageToken"] = text_at(*page, "nextPageToken");
    if (cloud ? true_at(*page, "isLast") || parameters["nextPageToken"].empty()
              : issues.empty() || read >= integer_at(*page, "total"))
      break;
  }
  return items;
}

}  // namespace

WebApiOptions jira_options(std::string base_url) {
  return {.service = "Jira",
          .base_url = std::move(base_url),
          .authorization =
              [] {
                const std::string user(trim(environment_variable("JIRA_USER").value_or("")));
                const std::string token(trim(environment_variable("JIRA_TOKEN").value_or("")));
                if (token.empty()) return std::string();
                return user.empty() ? "Bearer " + token : "Basic " + base64_encode(user + ":" + token);
              },
          .credentials = "the token in JIRA_TOKEN",
          .is_failed_login = is_served_as_anonymous};
}

std::string jira_query(const JiraSource& source) {
  // In quotes, a key that is a reserved word works too. One that the user has quoted stays as it is.
  std::string query = "project = " + (source.project.starts_with('"') ? source.project : to_text(source.project));
  const std::size_t ordering = ordering_in(source.jql);
  if (const auto filter = trim(std::string_view(source.jql).substr(0, ordering)); !filter.empty())
    query += fmt::format(" AND ({})", filter);
  if (ordering < source.jql.size()) query += fmt::format(" {}", trim(std::string_view(source.jql).substr(ordering)));
  return query;
}

Result<JiraSite> JiraSite::open(WebApiOptions options, std::string gateway) {
  TRY(WebApi api, WebApi::open(options));
  if (gateway.empty() && parse_url(options.base_url).value_or(Url()).host.ends_with(".atlassian.net"))
    gateway = atlassian_gateway;
  return JiraSite(std::move(options), std::move(gateway), std::move(api));
}

Result<Items> JiraSite::discover(const JiraSource& source) {
  api_.forget_unused();
  const std::string site = browsed_url();
  Result<Items> items = search_jira(api_, source, site);
  if (items || !items.error().is(credentials_refused) || gateway_.empty()) return items;
  auto scoped = open_at_gateway();
  if (!scoped) return items;
  TRY(Items found, search_jira(*scoped, source, site).during("at " + gateway_));
  api_ = *std::move(scoped);
  gateway_.clear();
  return found;
}

Result<WebApi> JiraSite::open_at_gateway() const {
  WebApiOptions anonymous = options_;
  anonymous.authorization = [] { return std::string(); };
  anonymous.is_failed_login = nullptr;
  TRY(WebApi site, WebApi::open(std::move(anonymous)));
  TRY(const Json tenant, site.get("/_edge/tenant_info"));
  WebApiOptions scoped = options_;
  scoped.base_url = fmt::format("{}{}{}", gateway_, gateway_path, url_escape(text_at(tenant, "cloudId")));
  return WebApi::open(std::move(scoped));
}

std::string JiraSite::browsed_url() {
  if (!options_.base_url.contains(gateway_path)) return options_.base_url;
  const std::string site = text_at(api_.get("/rest/api/2/serverInfo").value_or(Json()), "baseUrl");
  return site.empty() ? options_.base_url : site;
}

}  // namespace trimtab::spawner
