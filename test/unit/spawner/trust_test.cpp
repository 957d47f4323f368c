#include "families/spawner/sources/trust.hpp"

#include <random>

#include "families/spawner/sources/markdown.hpp"
#include "shop.hpp"

namespace trimtab::spawner {
namespace {

bool shows_command(const std::string& markdown) {
  return std::ranges::contains(split(prose_of(markdown), '\n'), "/go", trim);
}

TEST_CASE("only what a reader sees as a command is one") {
  for (const char* seen : {"/go", "Please:\r\n  /go \r\n", "Please:\n      /go", "```\nx\n```\n/go", "> old\n\n/go",
                           "<!-- x -->\n/go", "/go <!-- x -->", "a ` b\n\n/go\n\n`", "```x```\n/go", "\\`\n/go\n\\`",
                           "<pre>x</pre>\n\n/go", "<prefix>\n/go", "- ```\n  x\n  ```\n\n/go", "`<!--`\n/go"}) {
    INFO(seen);
    CHECK(shows_command(seen));
  }
  for (const char* hidden : {"```\n/go\n```",
                             "~~~sh\r\n/go\r\n~~~",
                             "```\n/go",
                             "````\n```\n/go\n````",
                             "```\n~~~\n/go",
                             "```\n``` x\n/go",
                             "```\n    ```\n/go",
                             "1. ```\n   /go\n   ```",
                             "    /go",
                             "a\n\n\t/go",
                             "# Run\n    /go",
                             "> /go",
                             "> a\n/go",
                             "`/go`",
                             "`\n/go\n`",
                             "`x`/go",
                             "<!--\n/go\n-->",
                             "<!--\n\n/go",
                             "<PRE lang=sh>\n/go\n</pre>",
                             "<code>\n/go\n</code>",
                             "> a\n```\n\n/go\n```"}) {
    INFO(hidden);
    CHECK(!shows_command(hidden));
  }
}

TEST_CASE("whatever a fence or an HTML comment holds is no command, and a command after it is one") {
  std::mt19937 random(GENERATE(1U, 2U));
  const Strings pieces{"/go", "\n", "\r\n", "\n\n", "`", "```", "~~~", "    ", "> ", "- ", "<!-- ", "<pre>", "\\", "a"};
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (auto count = random() % 16; count > 0; --count) text += pieces[random() % pieces.size()];
    INFO(text);
    const std::string fence(text.size() + 3, '`');
    for (const std::string& wrapped : {fmt::format("{0}\n{1}\n{0}", fence, text), "<!--\n" + text + "\n-->"}) {
      REQUIRE(!shows_command(wrapped));
      REQUIRE(shows_command(wrapped + "\n\n/go"));
    }
    REQUIRE((text.contains("/go") || !shows_command(text)));
  }
}

/// Each login names its permission. "core" is in every team, and of "hidden" GitHub will not say.
Directory directory_by_login() {
  return {[](const std::string& login) -> Result<std::optional<std::string>> {
            if (login == "hidden") return Error{.reason = "Forbidden", .http_status = 403};
            if (login == "down") return Error{.reason = "ServerError", .http_status = 502};
            return login;
          },
          [](const std::string& login, const std::string&) { return login == "core"; }};
}

TEST_CASE("who can vouch for code, who is obeyed and who is heard") {
  struct Row {
    Trust trust;
    Actor actor;
    const char* expected;
  };
  const Actor bot{"ci[bot]", true, true};
  const Allowlist ann{.users = {"Ann"}};
  for (auto [trust, actor, expected] :
       std::vector<Row>{{{}, {"write"}, "trusts obeys hears"},
                        {{}, {"admin"}, "trusts obeys hears"},
                        {{}, {"triage", false, true}, ""},
                        {{}, {"none"}, ""},
                        {{}, {""}, ""},
                        {{}, {"hidden", false, true}, "trusts obeys hears"},
                        {{}, {"hidden"}, ""},
                        {{}, {"down", false, true}, "error"},
                        {{}, bot, ""},
                        {{{.minimum_permission = "read"}}, bot, ""},
                        {{{.users = {"ci[bot]"}}}, bot, "trusts obeys hears"},
                        {{ann}, {"ann"}, "trusts obeys hears"},
                        {{ann}, {"admin"}, ""},
                        {{{.teams = {"acme/core"}}}, {"core"}, "trusts obeys hears"},
                        {{{.minimum_permission = "triage"}}, {"triage"}, "trusts obeys hears"},
                        {{{.minimum_permission = "admin"}}, {"hidden", false, true}, "error"},
                        {{.named = "read"}, {"read"}, "trusts obeys hears"},
                        {{.allowed = ann, .named = "read"}, {"read"}, ""},
                        {{.is_private = true}, {"read"}, "obeys hears"},
                        {{.allowed = ann, .is_private = true}, {"write"}, ""},
                        {{.allows_strangers = true}, {"none"}, "obeys hears"},
                        {{.allowed = ann, .allows_strangers = true}, {"none"}, "hears"}}) {
    trust.directory = directory_by_login();
    Strings found;
    if (trust.trusts(actor).value_or(false)) found.emplace_back("trusts");
    if (trust.obeys(actor).value_or(false)) found.emplace_back("obeys");
    if (trust.hears(actor).value_or(false)) found.emplace_back("hears");
    if (!trust.trusts(actor)) found.emplace_back("error");
    INFO(actor.login);
    CHECK(join(found, " ") == expected);
  }
}

TEST_CASE("a stranger's item needs a trigger or a label from someone who counts, later than its last edit") {
  const auto moment = [](int second) { return second == 0 ? std::nullopt : std::optional(Timestamp(second * 1s)); };
  struct Row {
    int triggered;
    std::vector<Labelling> labellings;
    int edited;
    const char* objection;
  };
  const Labelling vouch{"Agent", {"write"}, moment(5)};
  const Labelling from_template{"agent", {"none"}, moment(1)};
  for (const Row& row : std::vector<Row>{{0, {}, 0, "no one"},
                                         {5, {}, 0, ""},
                                         {5, {}, 4, ""},
                                         {5, {}, 5, "edited"},
                                         {0, {from_template}, 0, "no one"},
                                         {0, {from_template, vouch}, 0, ""},
                                         {0, {vouch}, 6, "edited"},
                                         {7, {vouch}, 6, ""},
                                         {0, {vouch, {"agent", {"triage"}, moment(6)}}, 0, "no one"},
                                         {0, {vouch, {"bug", {"triage"}, moment(6)}}, 0, ""},
                                         {0, {from_template, {"other", {"write"}, moment(5)}}, 0, "no one"}}) {
    const History history{[&] { return row.labellings; }, [&] { return moment(row.edited); }};
    const auto objection = must(objection_to(Candidate{1, {"none"}, {"agent", "bug"}, moment(row.triggered), history},
                                             {.directory = directory_by_login()}));
    CHECK(objection.has_value() == (*row.objection != '\0'));
    CHECK_THAT(objection.value_or(""), ContainsSubstring(row.objection));
  }
}

TEST_CASE("a poll skips a stranger's issue until it is vouched for, and again once it is edited, at no quota") {
  Shop shop;
  const std::string when = "githubIssues: {labels: [agent]}";
  Timestamp time = wall_clock();
  const auto edit = [&](const char* user, const char* change) {
    shop.edit("/repos/acme/shop/issues", 1, user, yaml(change), time += 1min);
    return shop.ids(when);
  };
  shop.put("issues", "{user: {login: eve}, labels: [{name: agent}]}");
  CHECK(shop.ids(when).empty());
  CHECK(shop.vetting.objections == Strings{unvouched(1)});
  CHECK(edit("octocat", "label: agent") == "1");
  const std::size_t spent = shop.spent();
  CHECK(shop.ids(when) == "1");
  CHECK(shop.spent() == spent);
  CHECK(edit("octocat", "label: other") == "1");
  CHECK(edit("eve", "body: new").empty());
  CHECK(edit("octocat", "label: agent") == "1");
  CHECK(edit("eve", "title: new").empty());

  shop.allows_strangers = true;
  CHECK(shop.ids(when) == "1");
  shop.allows_strangers = false;
  shop.set("/repos/acme/shop", yaml("private: true"));
  CHECK(shop.ids(when) == "1");
}

TEST_CASE("a label from someone without write access does not start even a member's issue") {
  Shop shop;
  shop.grant("cy", "triage");
  shop.put("issues", "{body: /go}");
  shop.edit("/repos/acme/shop/issues", 1, "cy", yaml("label: agent"), wall_clock());
  CHECK(shop.ids("githubIssues: {labels: [agent]}").empty());
  CHECK(shop.ids("githubIssues: {labels: [agent], triggerComment: /go}") == "1");
  CHECK(shop.ids("githubIssues: {labels: [agent], commentPolicy: {minimumPermission: triage}}") == "1");
}

TEST_CASE("strangers' comments, reviews and commands count for nothing, and reports are left out too") {
  Shop shop;
  shop.put("pulls", "{head: {ref: topic, sha: new}}");
  for (const char* user : {"eve", "octocat"}) {
    const std::string remark = fmt::format("user: {{login: {0}}}, body: by {0}, commit_id: new, path: a", user);
    shop.put("issues/1/comments", "{" + remark + "}");
    shop.put("pulls/1/comments", "{" + remark + "}");
  }
  shop.put("issues/1/comments", "{body: '<!-- trimtab task 1 -->'}");
  shop.put("issues/1/comments", "{body: /go, user: {login: eve}, author_association: MEMBER}");
  shop.put("pulls/1/reviews", "{user: {login: eve}, body: by eve, state: CHANGES_REQUESTED, commit_id: new}");
  const Item item = must(shop.poll("githubPullRequests: {}")).at(0);
  CHECK(item.comments + "|" + item.review_comments + "|" + item.review_state == "by octocat|a\nby octocat|");
  CHECK(shop.ids("githubPullRequests: {reviewState: changes_requested}").empty());
  CHECK(shop.ids("githubPullRequests: {reviewState: changes_requested, commentPolicy: {allowedUsers: [octocat]}}")
            .empty());
  CHECK(shop.ids("githubPullRequests: {excludeComments: [/go]}") == "1");
  CHECK(shop.ids("githubPullRequests: {triggerComment: /go}").empty());
  CHECK(shop.vetting.objections.size() == 1);
}

TEST_CASE("where GitHub will not tell permissions or edits, associations and the last change decide") {
  Shop shop;
  shop.put("issues", "{user: {login: octocat}, author_association: NONE}");
  shop.put("issues", "{user: {login: ann}, author_association: COLLABORATOR}");
  CHECK(shop.ids("githubIssues: {}") == "1");
  CHECK(shop.vetting.permissions_known == true);

  SECTION("the token lacks the right") { shop.withhold_permissions(); }
  SECTION("there is no token") { shop.api = Shop::api_at(shop.url(), ""); }
  CHECK(shop.ids("githubIssues: {}") == "2");
  CHECK(shop.vetting.permissions_known == false);
  shop.edit("/repos/acme/shop/issues", 1, "ann", yaml("label: agent"), wall_clock() + 1min);
  CHECK(shop.ids("githubIssues: {labels: [agent]}") == "1");
  shop.edit("/repos/acme/shop/issues", 1, "octocat", yaml("body: new"), wall_clock() + 2min);
  CHECK(shop.ids("githubIssues: {labels: [agent]}").empty());
}

}  // namespace
}  // namespace trimtab::spawner
