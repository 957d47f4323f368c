#include "families/spawner/sources/commands.hpp"
#include "families/spawner/sources/github_app.hpp"
#include "families/spawner/sources/jira.hpp"
#include "github/stand_in/jira.hpp"
#include "shop.hpp"

namespace trimtab::spawner {
namespace {

TEST_CASE("issues are filtered by state, labels, author and type") {
  Shop shop;
  shop.grant("ann", "write");
  shop.put("issues", "{title: One, body: null, labels: [{name: bug}, {name: ui}]}");
  shop.put("issues", "{labels: [{name: bug}, {name: wontfix}], user: {login: ann}}");
  shop.put("issues", "{labels: [{name: bug}], pull_request: {url: u}}");
  shop.put("issues", "{state: closed}");
  CHECK(shop.ids("githubIssues: {}") == "1,2");
  CHECK(shop.ids("githubIssues: {labels: [bug], excludeLabels: [wontfix], types: [issues, pulls]}") == "1,3");
  CHECK(shop.ids("githubIssues: {author: ann}") == "2");
  CHECK(shop.ids("githubIssues: {state: closed}") == "4");
  const Json variables = must(shop.poll("githubIssues: {}")).front().variables();
  CHECK(variables.size() == 13);
  CHECK(text_at(variables, "Labels") == "bug, ui");
}

TEST_CASE(
    "polling an unchanged repository spends no quota, even when it is paged, renamed and has strangers' commands") {
  Shop shop;
  for (int i = 0; i < 250; ++i) shop.put("issues", "{body: /go}");
  shop.put("issues/1/comments", "{body: /stop, user: {login: stranger}}");
  shop.set("/orgs/acme/teams/core/memberships/octocat", yaml("{state: active}"));
  shop.rename("/repos/acme/old", "/repos/acme/shop");
  const std::string when = "githubIssues: {commentPolicy: {excludeComments: [/stop], allowedTeams: [acme/core]}}";
  CHECK(must(shop.poll(when, "old")).size() == 250);
  const std::size_t spent = shop.spent();
  for (int i = 0; i < 2; ++i) CHECK(must(shop.poll(when, "old")).size() == 250);
  CHECK(shop.spent() == spent);
}

TEST_CASE("the newest command is seen behind a full page, and behind more than ten pages") {
  Shop shop;
  const std::string when = "githubIssues: {triggerComment: /go}";
  shop.put("issues", "{}");
  const int chatter = GENERATE(100, 1150);
  for (int i = 0; i < chatter; ++i) shop.add("/repos/acme/shop/issues/1/comments", {{"body", "hm"}});
  CHECK(shop.ids(when).empty());
  shop.put("issues/1/comments", R"({body: "Please:\r\n  /go \r\n"})");
  CHECK(shop.ids(when) == "1");
}

TEST_CASE("nothing is sent to GitHub until its rate limit has passed") {
  Shop shop;
  shop.put("issues", "{}");
  const std::string reset = std::to_string(std::chrono::system_clock::to_time_t(wall_clock() + 30min));
  const std::vector<std::pair<HttpResponse, Duration>> refusals{
      {{403, {{"x-ratelimit-remaining", "0"}, {"x-ratelimit-reset", reset}}}, 30min},
      {{429, {{"retry-after", "600"}}}, 10min},
      {{403, {}, R"({"message": "You have exceeded a secondary rate limit"})"}, 1min}};
  const auto& [reply, wait] = refusals[GENERATE(0UZ, 1UZ, 2UZ)];
  shop.refuse_next(reply);
  const Error error = error_of(shop.poll("githubIssues: {}"));
  CHECK(error.reason == "RateLimited");
  CHECK((*error.retry_after <= wait && *error.retry_after > wait / 2));
  CHECK(error_of(shop.poll("githubIssues: {}")).message == error.message);
  CHECK(shop.exchanges().size() == 1);
}

TEST_CASE("polling resumes after a rate limit, and the token never follows a redirect to another origin") {
  Shop shop;
  const GitHub elsewhere;
  shop.put("issues", "{}");
  shop.refuse_next({429, {{"retry-after", "1"}}});
  CHECK(!shop.poll("githubIssues: {}"));
  EVENTUALLY(shop.poll("githubIssues: {}").has_value());
  shop.refuse_next({301, {{"Location", elsewhere.url() + "/repos/acme/shop/issues"}}});
  CHECK(error_of(shop.poll("githubIssues: {}")).reason == "BadReply");
  CHECK(elsewhere.exchanges().empty());
}

TEST_CASE("only the commands of allowed users, collaborators and team members count") {
  Shop shop;
  for (const char* login : {"Ann", "bob", "cy", "dee", "eve"})
    shop.put("issues", fmt::format("{{body: /go, user: {{login: {}}}}}", login));
  shop.grant("bob", "custom");
  shop.grant("cy", "triage");
  shop.set("/orgs/acme/teams/core/memberships/dee", yaml("{state: active}"));
  shop.set("/orgs/acme/teams/core/memberships/eve", yaml("{state: pending}"));
  CHECK(shop.ids("githubIssues: {commentPolicy: {triggerComment: /go, allowedUsers: [' ANN'], minimumPermission: "
                 "write, allowedTeams: [acme/core]}}") == "1,2,4");
  CHECK(shop.ids("githubIssues: {commentPolicy: {triggerComment: /go, minimumPermission: triage}}") == "2,3");
}

TEST_CASE("the newest command decides, and without one the body does") {
  const auto included = [](const CommentPolicy& policy, const std::string& body, const Strings& texts) {
    std::vector<Remark> comments;
    for (const std::string& text : texts) comments.push_back({{"ann"}, text, Timestamp()});
    return must(rule_on(policy, {{"ann"}, body}, comments, {.is_private = true})).choice == Ruling::Choice::Included;
  };
  const CommentPolicy both{"/go", {"/stop"}};
  CHECK(included(both, "", {"/stop", "/go"}));
  CHECK(!included(both, "/go", {"/go", "/stop"}));
  CHECK(!included(both, "", {"/go", "/go\n/stop"}));
  CHECK(included(both, "/go", {"/go\n/stop"}));
  CHECK(!included({"/go"}, "", {"say /go"}));
  CHECK(!included({"", {"/stop"}}, "/stop", {}));
  CHECK(included({}, "", {}));
  CHECK(!included(both, "", {"```\n/go\n```"}));
  CHECK(included(both, "/go", {"> /stop"}));
}

TEST_CASE("a pull request's review state is that of its reviewers' latest word on the head commit") {
  Shop shop;
  for (int i = 0; i < 2; ++i) shop.put("pulls", "{head: {ref: topic, sha: new}, draft: false}");
  for (const char* login : {"ann", "bob"}) shop.grant(login, "write");
  const auto review = [&](int pull, const char* login, const char* state, const char* commit, int day) {
    shop.put(fmt::format("pulls/{}/reviews", pull),
             fmt::format("{{user: {{login: {}}}, state: {}, commit_id: {}, submitted_at: '2026-01-0{}T00:00:00Z'}}",
                         login, state, commit, day));
  };
  review(1, "ann", "CHANGES_REQUESTED", "new", 1);
  review(1, "Ann", "APPROVED", "new", 2);
  review(1, "bob", "CHANGES_REQUESTED", "old", 3);
  review(2, "ann", "CHANGES_REQUESTED", "new", 4);
  review(2, "bob", "APPROVED", "new", 5);
  shop.put("pulls/2/comments", "{path: a.c, line: 3, body: ' Why? ', commit_id: new}");
  shop.put("pulls/2/comments", "{path: b.c, body: Stale, commit_id: old}");
  CHECK(shop.ids("githubPullRequests: {reviewState: approved}") == "1");
  CHECK(shop.ids("githubPullRequests: {draft: true}").empty());
  const Item item = must(shop.poll("githubPullRequests: {reviewState: changes_requested}")).at(0);
  CHECK(item.review_comments == "a.c:3\nWhy?");
  CHECK(item.branch == "topic");
  CHECK(item.triggered == parse_time("2026-01-04T00:00:00Z"));
}

TEST_CASE("an App's token is minted with a JWT that only its own key can sign") {
  GitHub github;
  const GitHubApp app{"1234\n", " 5678\n", github.app_key()};
  CHECK(must(mint_token(app, github.url(), {})).token == "ghs_1");
  const Error refused = error_of(mint_token({"1234", "5678", GitHub().app_key()}, github.url(), {}));
  CHECK((refused.terminal && refused.reason == "Unauthorized"));
  CHECK_THAT(error_of(mint_token({"1234", "5678", "junk"}, github.url(), {})).message, ContainsSubstring("RSA key"));
}

TEST_CASE("a Jira query keeps its ordering outside the parenthesis") {
  const auto query = [](const char* jql) { return jira_query({.project = "IN", .jql = jql}); };
  CHECK(query("") == R"(project = "IN")");
  CHECK(query("a = 1 OR b = 2 order  by rank") == R"(project = "IN" AND (a = 1 OR b = 2) order  by rank)");
  CHECK(query("ORDER BY rank") == R"(project = "IN" ORDER BY rank)");
  CHECK(query("text ~ 'order by'") == R"(project = "IN" AND (text ~ 'order by'))");
}

TEST_CASE("Jira Cloud is paged by token, and Data Center by offset") {
  const bool cloud = GENERATE(true, false);
  const auto jira =
      must(HttpServer::start({.address = "127.0.0.1:0"}, [&](const IncomingRequest& request) -> HttpResponse {
        if (request.path != (cloud ? "/jira/rest/api/2/search/jql" : "/jira/rest/api/2/search"))
          return {cloud ? 410 : 404};
        const char* position = cloud ? "nextPageToken" : "startAt";
        const int start = request.query.contains(position) ? std::stoi(request.query.at(position)) : 0;
        Json page = cloud ? Json{{"isLast", start >= 100}, {"nextPageToken", std::to_string(start + 50)}}
                          : Json{{"total", 120}};
        for (int i = start; i < std::min(start + 50, 120); ++i) {
          Json& issue = page["issues"].emplace_back(Json{{"key", fmt::format("PROJ-{}", i + 1)}});
          if (!request.query.at("fields").contains("description")) continue;
          issue["fields"] =
              parse_json(R"({"summary": "S", "description": "D", "issuetype": {"name": "Bug"}, "comment": {"comments": [
        {"body": "plain"}, {"body": {"content": [{"content": [{"text": "a"}, {"type": "rule"}, {"text": "b"}]}]}}]}})")
                  .value();
        }
        return {200, {}, to_text(page)};
      }));
  const JiraSource source{fmt::format("http://127.0.0.1:{}/jira", jira->port()), "PROJ"};
  const Items items = must(must(JiraSite::open(jira_options(source.base_url))).discover(source));
  REQUIRE(items.size() == 120);
  CHECK(items.back().number == 120);
  CHECK(items.back().url == source.base_url + "/browse/PROJ-120");
  CHECK(items.back().body + items.back().kind + items.back().comments == "DBugplain\n---\na\nb");
}

TEST_CASE("labels, authors and the repository match in any case, and a label may hold a comma") {
  Shop shop;
  for (const char* login : {"ann", "bob"}) shop.grant(login, "write");
  shop.put("issues", "{labels: [{name: Bug}, {name: Überall}], user: {login: Ann}}");
  shop.put("issues", "{labels: [{name: 'P1, urgent'}], user: {login: Bob}}");
  shop.put("pulls", "{labels: [{name: Bug}, {name: Überall}], user: {login: Ann}}");
  CHECK(must(shop.poll("githubIssues: {labels: [BUG], author: ann}", "Shop")).size() == 1);
  CHECK(shop.ids("githubIssues: {excludeLabels: [überall]}") == "2");
  CHECK(shop.ids("githubIssues: {labels: ['p1, urgent']}") == "2");
  CHECK(shop.ids("githubIssues: {excludeAuthors: [bob]}") == "1");
  CHECK(shop.ids("githubPullRequests: {labels: [bug, ÜBERALL], author: ANN}") == "1");
  CHECK(shop.ids("githubPullRequests: {excludeAuthors: [ann]}").empty());
}

TEST_CASE("a review that has only a summary is in ReviewComments, unless it is stale, unsent or dismissed") {
  Shop shop;
  shop.put("pulls", "{head: {ref: topic, sha: new}}");
  shop.put("pulls/1/comments", "{path: a.c, line: 3, body: Why, commit_id: new}");
  for (const char* review :
       {"{state: CHANGES_REQUESTED, commit_id: new, body: Add tests.}", "{state: APPROVED, commit_id: new, body: ''}",
        "{state: COMMENTED, commit_id: old, body: x}", "{state: PENDING, commit_id: new, body: x}",
        "{state: DISMISSED, commit_id: new, body: x}"})
    shop.put("pulls/1/reviews", review);
  CHECK(must(shop.poll("githubPullRequests: {}")).at(0).review_comments == "a.c:3\nWhy\n---\nAdd tests.");
}

TEST_CASE("a pull request passes by the files that it changes, however many there are") {
  Shop shop;
  for (int i = 0; i < 2; ++i) shop.put("pulls", "{}");
  for (int i = 0; i < 1100; ++i)
    shop.add("/repos/acme/shop/pulls/1/files", {{"filename", fmt::format("docs/{}.md", i)}});
  shop.put("pulls/1/files", "{filename: src/a/b.go}");
  shop.put("pulls/2/files", "{filename: vendor/c.go}");
  CHECK(shop.ids("githubPullRequests: {filePatterns: {include: ['**/*.go']}}") == "1,2");
  CHECK(shop.ids("githubPullRequests: {filePatterns: {include: ['**/*.go'], exclude: ['vendor/**']}}") == "1");
  CHECK(shop.ids("githubPullRequests: {filePatterns: {exclude: ['{docs,src}/**']}}") == "2");
}

TEST_CASE("a fork's branch is its pull ref, and is trusted only after the trigger of someone with authority") {
  Shop shop;
  shop.grant("ann", "write");
  shop.put("pulls",
           "{head: {ref: main, repo: {full_name: eve/shop}}, body: /go, user: {login: eve}, author_association: NONE}");
  shop.put("pulls", "{head: {ref: main, repo: null}}");
  shop.put("pulls", "{head: {ref: topic}}");
  const auto verdicts = [&](const std::string& policy, const std::string& own_fork = "") {
    Strings found;
    auto source = source_from<GitHubSource>("githubPullRequests: {commentPolicy: {" + policy + "}}");
    source.allows_strangers = true;  // which is not to trust their code
    for (const Item& item : must(discover_on_github(shop.api, {"", "acme", "shop"}, source, own_fork)).items)
      found.push_back(item.branch + (item.subject.value().trusted ? "" : "?"));
    return join(found, " ");
  };
  CHECK(verdicts("") == "refs/pull/1/head? refs/pull/2/head? topic");
  CHECK(verdicts("", "Eve/shop") == "main refs/pull/2/head? topic");
  CHECK(verdicts("triggerComment: /go") == "refs/pull/1/head?");
  CHECK(verdicts("triggerComment: /go, allowedUsers: [ann]").empty());
  shop.put("issues/1/comments", "{body: /go, user: {login: ann}, author_association: MEMBER}");
  CHECK(verdicts("triggerComment: /go") == "refs/pull/1/head");
  CHECK(verdicts("triggerComment: /go, allowedUsers: [ann]") == "refs/pull/1/head");
  CHECK(verdicts("excludeComments: [/stop], allowedUsers: [ann]") == "refs/pull/1/head? refs/pull/2/head? topic");
}

TEST_CASE("a trigger does not vouch for what a fork pushes after it") {
  Shop shop;
  shop.put("pulls", "{head: {ref: main, repo: {full_name: eve/shop, pushed_at: '2026-01-02T00:00:00Z'}}}");
  const auto is_trusted_after = [&](const std::string& time) {
    shop.put("issues/1/comments", "{body: /go, author_association: OWNER, created_at: '" + time + "'}");
    return must(shop.poll("githubPullRequests: {triggerComment: /go}")).at(0).subject.value().trusted;
  };
  CHECK(!is_trusted_after("2026-01-01T00:00:00Z"));
  CHECK(is_trusted_after("2026-01-03T00:00:00Z"));
}

TEST_CASE("an issue that is deleted while it is being read does not fail the poll") {
  Shop shop;
  for (int i = 0; i < 2; ++i) shop.put("pulls", "{}");
  shop.put("issues", "{}");
  shop.delete_issue("/repos/acme/shop/issues/1");
  CHECK(shop.ids("githubPullRequests: {}") == "2");
}

Result<Items> poll_jira(const Jira& jira, const std::string& token, const std::string& gateway = "",
                        const std::string& path = "") {
  WebApiOptions options = jira_options(jira.url() + path);
  options.authorization = [&] { return "Bearer " + token; };
  return must(JiraSite::open(options, gateway)).discover({jira.url(), "PROJ"});
}

TEST_CASE("a Jira token with scopes is taken to the gateway, if the site has one, and links still lead to the site") {
  Jira jira;
  jira.add("PROJ-1", 0);
  CHECK(must(poll_jira(jira, Jira::scoped_token, jira.url())).at(0).url == jira.url() + "/browse/PROJ-1");
  CHECK(must(poll_jira(jira, Jira::scoped_token, "", Jira::gateway_path)).at(0).url == jira.url() + "/browse/PROJ-1");
  CHECK(error_of(poll_jira(jira, Jira::scoped_token)).reason == "Unauthorized");
  CHECK(error_of(poll_jira(jira, "expired", jira.url())).reason == "Unauthorized");
}

TEST_CASE("a login that Jira refuses with 200 and no issues is Unauthorized") {
  Jira jira;
  jira.add("PROJ-1", 0);
  CHECK(must(poll_jira(jira, Jira::token)).size() == 1);
  const Error error = error_of(poll_jira(jira, "expired"));
  CHECK(error.reason == "Unauthorized");
  CHECK_THAT(error.message, ContainsSubstring("JIRA_TOKEN"));
}

TEST_CASE("the comments that a Jira search leaves out are fetched, in order") {
  Jira jira;
  jira.add("PROJ-1", 3);
  jira.add("PROJ-2", 230);
  const Items items = must(poll_jira(jira, Jira::token));
  Strings expected;
  for (int i = 1; i <= 230; ++i) expected.push_back(fmt::format("comment {}", i));
  CHECK(items.at(1).comments == join(expected, "\n---\n"));
  CHECK(jira.requests() == 4);
}

}  // namespace
}  // namespace trimtab::spawner
