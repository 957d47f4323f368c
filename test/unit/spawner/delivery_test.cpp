#include "families/spawner/programs/senders.hpp"
#include "families/spawner/sources/signature.hpp"
#include "shop.hpp"

namespace trimtab::spawner {
namespace {

/// From a private repository, unless the payload says otherwise.
Delivery github_event(const std::string& event, const std::string& payload) {
  Json parsed = yaml(payload);
  parsed["repository"].emplace("private", true);
  return must(Delivery::of("1", event, std::move(parsed)));
}

/// A receiver without a token or a memory, but for what `lookups` gives it.
template <class Sent>
std::optional<Work> work_from(Sent delivery, const std::string& when, Lookups lookups = {}) {
  WebApi unasked = Shop::api_at("http://127.0.0.1:1", "");
  TextMap names;
  if (lookups.github == nullptr) lookups.github = &unasked;
  if (lookups.linear_names == nullptr) lookups.linear_names = &names;
  const auto source = source_from<typename Sent::Wanted>(fmt::format("{}: {{{}}}", Sent::member, when));
  Vetting vetting;
  return delivery.concerns(source) ? must(delivery.work_for(source, lookups, vetting)) : std::nullopt;
}

std::optional<Work> work_through(const Delivery& delivery, const std::string& filter, const Lookups& lookups = {}) {
  return work_from(delivery, fmt::format("events: [{0}], filters: [{{event: {0}, {1}}}]", delivery.event, filter),
                   lookups);
}

TEST_CASE("a delivery must pass one filter of its event") {
  const Delivery comment = github_event("issue_comment", R"({action: created, sender: {login: ann},
    repository: {full_name: a/b}, comment: {body: please /go}, issue: {number: 3, state: open, body: x, html_url: u, labels: [{name: bug}]}})");
  const Delivery push = github_event("push", "{ref: refs/heads/release/1}");
  const auto matches = [](const Delivery& delivery, const std::string& fields) {
    return work_from(delivery, "events: [issue_comment, push], " + fields).has_value();
  };
  CHECK(matches(comment,
                "repository: a/b, filters: [{event: issue_comment, action: created, author: ann, bodyContains: /go, "
                "labels: [bug], state: open, draft: true}]"));
  CHECK(matches(comment, "repository: A/B, filters: [{event: issue_comment, author: Ann, labels: [BUG]}]"));
  CHECK(!matches(comment, "repository: a/c"));
  CHECK(!matches(comment, "excludeAuthors: [ann]"));
  CHECK(!matches(comment, "filters: [{event: push}]"));
  CHECK(!matches(comment,
                 "filters: [{event: issue_comment, excludeLabels: [bug]}, {event: issue_comment, branch: '*'}]"));
  CHECK(matches(push, "filters: [{event: push, branch: 'release/*', labels: [ignored]}]"));
  CHECK(!matches(push, "filters: [{event: push, branch: '*'}]"));
  CHECK(filled_in("{{.ID}} {{.Payload.Issue.HTMLURL}} {{.Payload.Repo.FullName}}", comment.variables()) == "3 u a/b");
}

TEST_CASE("a delivery's Task keeps its hash, and is known by the name that Kelos gave it") {
  CHECK(delivery_task_name("s", "issue_comment", "1") == "s-issue-comment-6b86b273ff34");
  CHECK(kelos_delivery_task_name("s", "issue_comment", "1") == "s-issue-comment-6b86b273ff34");
  CHECK(delivery_task_name(std::string(80, 's'), "push", "1").ends_with("-6b86b273ff34"));
  CHECK(kelos_delivery_task_name(std::string(50, 's'), "push", "1") == std::string(50, 's') + "-push-6b86b27");
  CHECK(kelos_delivery_task_name(std::string(80, 's'), "push", "1").empty());
}

TEST_CASE("a comment is filtered by patterns, by what it is on and by its sender") {
  const Delivery comment = github_event("issue_comment", R"({sender: {login: ann}, issue: {number: 3, body: /no},
    comment: {body: "Thanks.\r\n/kelos review\r\n", html_url: u}})");
  CHECK(work_through(comment, R"(bodyPattern: '(?m)^/kelos review[ \t]*\r?$', commentOn: Issue)"));
  CHECK(!work_through(comment, "bodyPattern: '^/kelos'"));
  CHECK(!work_through(comment, "excludeBodyPatterns: [nothing, '(?i)thanks']"));
  CHECK(!work_through(comment, "commentOn: PullRequest"));
  CHECK(!work_through(comment, "excludeAuthors: [ANN]"));
  CHECK(filled_in("{{.CommentURL}} {{len .CommentBody}} {{.ChangedFiles}} {{if .Tag}}x{{end}}", comment.variables()) ==
        "u 24 [] ");
}

TEST_CASE("tags, releases, check runs and pushes have their own filters and variables") {
  const Delivery tag = github_event("create", "{ref: v1.2, ref_type: tag}");
  CHECK(filled_in("{{.RefType}} {{.ID}} {{.Ref}} {{.Tag}}", work_through(tag, "tag: 'v1.*'").value().variables) ==
        "tag v1.2 v1.2 v1.2");
  CHECK(!work_through(tag, "branch: '*'"));
  CHECK(!work_through(github_event("create", "{ref: v1, ref_type: branch}"), "tag: '*'"));

  const Delivery release = github_event("release", "{release: {id: 9, tag_name: v2, name: Two, body: b, html_url: u}}");
  CHECK(filled_in("{{.ID}} {{.Title}} {{.Body}} {{.URL}}", work_through(release, "tag: v2").value().variables) ==
        "9 Two b u");

  const Delivery run = github_event("check_run", R"({check_run: {id: 4, name: lint, conclusion: failure, html_url: u,
    head_sha: abc, app: {name: CI}, pull_requests: [{number: 7, head: {ref: topic, repo: {id: 1, name: b}}}]}})");
  CHECK(
      filled_in(
          "{{.ID}} {{.CheckName}} {{.Conclusion}} {{.CheckRunURL}} {{.HeadSHA}} {{.CheckApp}} {{.Number}} {{.Branch}}",
          work_through(run, "conclusion: failure, checkName: 'l*'").value().variables) ==
      "4 lint failure u abc CI 7 topic");
  CHECK(!work_through(run, "conclusion: success"));
  CHECK(!work_through(run, "checkName: test"));

  const Delivery push = github_event("push", "{commits: [{added: [b/x.go], removed: [a.md]}, {modified: [b/x.go]}]}");
  CHECK(filled_in("{{.ChangedFiles}}", work_through(push, "filePatterns: {include: ['**/*.go']}").value().variables) ==
        "[a.md b/x.go]");
  CHECK(!work_through(push, "filePatterns: {include: ['*.go']}"));
}

TEST_CASE("an event that edits an issue matches only if the edit has made the filter true") {
  struct Row {
    const char* event;
    const char* filter;
    bool matches;
  };
  for (const auto& [event, filter, matches] :
       std::vector<Row>{{"action: labeled, label: {name: agent}", "labels: [Agent]", true},
                        {"action: labeled, label: {name: ui}", "labels: [agent]", false},
                        {"action: labeled, label: {name: ui}", "action: labeled, labels: [agent]", false},
                        {"action: labeled, label: {name: ui}", "action: labeled, excludeLabels: [hold]", true},
                        {"action: labeled, label: {name: ui}", "bodyContains: /go", false},
                        {"action: labeled, label: {name: ui}", "", true},
                        {"action: unlabeled, label: {name: hold}", "labels: [agent], excludeLabels: [hold]", true},
                        {"action: unlabeled, label: {name: old}", "labels: [agent], excludeLabels: [hold]", false},
                        {"action: reopened", "state: open", true},
                        {"action: reopened", "labels: [agent]", false},
                        {"action: reopened", "action: reopened, labels: [agent]", true},
                        {"action: assigned", "labels: [agent]", true},
                        {"action: edited, changes: {body: {from: soon}}", "bodyContains: /go", true},
                        {"action: edited, changes: {body: {from: /go now}}", "bodyContains: /go", false},
                        {"action: edited, changes: {title: {from: t}}", "bodyContains: /go", false},
                        {"action: deleted", "bodyContains: /go", false}}) {
    INFO(event << " through " << filter);
    const Delivery edit = github_event(
        "issues",
        fmt::format("{{{}, issue: {{number: 1, state: open, body: /go, labels: [{{name: agent}}, {{name: ui}}]}}}}",
                    event));
    CHECK(work_through(edit, filter).has_value() == matches);
  }
}

TEST_CASE("a report of trimtab's or Kelos's, a command in code and a push that deletes are never work") {
  const auto matches = [](const std::string& body, const std::string& filter = "") {
    Delivery comment = github_event("issue_comment", "{issue: {number: 1}}");
    comment.payload["comment"]["body"] = body;
    return work_through(comment, filter).has_value();
  };
  CHECK(matches("Task `t` looks wrong."));
  CHECK(!matches("Task `t` was accepted.\n\n<!-- trimtab task 1 -->"));
  CHECK(!matches("Task `t` has failed.\r\n\r\n<!-- kelos.dev/github-status-comment:ns/s -->\r\n"));
  CHECK(!matches("🤖 **Kelos Task Status**\n\nTask `t` has **failed**."));
  CHECK(matches("> 🤖 **Kelos Task Status**\n\n/go", "bodyContains: /go"));
  CHECK(!matches("Write `/go` to start it.", "bodyContains: /go"));
  CHECK(!matches("```\n/go\n```", "bodyPattern: '(?m)^/go$'"));
  CHECK(!work_through(github_event("check_run", "{check_run: {output: {summary: 'Task `t` has failed.'}}}"), ""));
  CHECK(work_through(github_event("push", "{ref: refs/heads/a, deleted: false}"), ""));
  CHECK(!work_through(github_event("push", "{ref: refs/heads/a, deleted: true}"), ""));
}

TEST_CASE("on a public repository a delivery needs a trusted sender, and a stranger's issue a vouch") {
  Shop shop;
  shop.grant("ann", "write");
  struct Row {
    const char* event;
    const char* sender;
    const char* author;
    const char* more;
    const char* filter;
    bool starts;
  };
  const char* by_ann = "comment: {body: /go, user: {login: ann}}";
  const char* by_eve = "comment: {body: /go, user: {login: eve}}";
  const char* labeled = "action: labeled, label: {name: agent}";
  for (const auto& [event, sender, author, more, filter, starts] :
       std::vector<Row>{{"issues", "ann", "ann", "", "", true},
                        {"issues", "eve", "eve", "", "", false},
                        {"issues", "eve", "eve", "", "allowedUsers: [Eve]", true},
                        {"issues", "ann", "ann", "", "allowedUsers: [eve]", false},
                        {"issues", "ann", "ann", "", "minimumPermission: admin", false},
                        {"issues", "ci[bot]", "ann", "", "minimumPermission: write", false},
                        {"issues", "ci[bot]", "ann", "", "allowedUsers: ['ci[bot]', ann]", true},
                        {"issues", "ann", "eve", labeled, "labels: [agent]", true},
                        {"issues", "eve", "eve", labeled, "labels: [agent]", false},
                        {"issues", "ann", "eve", labeled, "action: labeled", false},
                        {"issues", "ann", "eve", "action: assigned", "labels: [agent]", false},
                        {"issue_comment", "ann", "eve", by_ann, "bodyContains: /go", true},
                        {"issue_comment", "ann", "eve", by_ann, "labels: [agent]", false},
                        {"issue_comment", "eve", "ann", by_eve, "bodyContains: /go", false},
                        {"issue_comment", "ann", "ann", by_eve, "bodyContains: /go", false},
                        {"discussion", "ann", "ann", "discussion: {body: b, user: {login: eve}}", "", false}}) {
    INFO(event << " by " << sender << " on that of " << author << " with " << more << " through " << filter);
    const Delivery delivery = github_event(
        event, fmt::format("{{repository: {{full_name: acme/shop, private: false}}, sender: {{login: '{}'}}, issue: "
                           "{{number: 1, labels: [{{name: agent}}], user: {{login: {}}}}}, {}}}",
                           sender, author, more));
    CHECK(work_through(delivery, filter, {&shop.api}).has_value() == starts);
  }
}

TEST_CASE("a label vouches for later deliveries about a stranger's issue, until that is edited") {
  Shop shop;
  shop.put("issues", "{user: {login: eve}, labels: [{name: agent}]}");
  Timestamp time = wall_clock();
  const auto starts_after = [&](const char* user, const char* change) {
    shop.edit("/repos/acme/shop/issues", 1, user, yaml(change), time += 1min);
    Delivery comment = github_event("issue_comment", R"({repository: {full_name: acme/shop, private: false},
      sender: {login: octocat}, comment: {body: b, user: {login: octocat}}, issue: {}})");
    comment.payload["issue"] = shop.content("/repos/acme/shop/issues").at(0);
    return work_through(comment, "labels: [agent]", {&shop.api}).has_value();
  };
  CHECK(!starts_after("octocat", "label: other"));
  CHECK(starts_after("octocat", "label: agent"));
  CHECK(!starts_after("eve", "body: new"));
}

TEST_CASE("a fork in a delivery is trusted after a maintainer's command, or the act of a user whom the filter names") {
  GitHub github;
  github.add("/repos/a/b/pulls", yaml("{head: {ref: main, sha: abc, repo: {full_name: eve/b}}}"));
  github.add("/repos/a/b/pulls/1/files", yaml("{filename: x.go}"));
  WebApi api = Shop::api_at(github.url());
  const auto work_after = [&](const std::string& sender, const std::string& filter) {
    const Delivery comment = github_event(
        "issue_comment",
        "{repository: {full_name: a/b}, issue: {number: 1, pull_request: {}}, comment: {body: /go}, sender: {login: " +
            sender + "}}");
    return work_through(comment, filter, {&api});
  };
  CHECK(!work_after("octocat", "bodyContains: /other"));
  CHECK(github.exchanges().empty());
  const Work work = work_after("octocat", "bodyContains: /go, filePatterns: {include: ['*.go']}").value();
  CHECK(filled_in("{{.Branch}} {{.HeadSHA}} {{.ChangedFiles}}", work.variables) == "refs/pull/1/head abc [x.go]");
  CHECK(work.subject.value().trusted);
  CHECK(work_after("ann", "author: ann").value().subject.value().trusted);
  CHECK(!work_after("ann", "bodyContains: /go").value().subject.value().trusted);
  CHECK(!work_after("octocat", "").value().subject.value().trusted);

  const Delivery opened = github_event(
      "pull_request_target",
      "{repository: {full_name: a/b}, pull_request: {number: 2, head: {ref: main, repo: {full_name: eve/b}}}}");
  CHECK(filled_in("{{.Branch}} {{.Payload.PullRequest.Head.Ref}}", opened.variables()) ==
        "refs/pull/2/head refs/pull/2/head");
}

TEST_CASE("a change in Linear is filtered in any case, and a comment by the labels that Linear gives for its issue") {
  const LinearDelivery issue =
      must(LinearDelivery::of("1", yaml("{type: Issue, action: create, data: {id: i, title: T, state: {name: Todo}, "
                                        "labels: [{name: Bug}, {name: UI}]}}")));
  CHECK(filled_in("{{.Kind}} {{.Type}} {{.Action}} {{.ID}} {{.Title}} {{.State}} {{.Labels}} {{.Payload.data.id}}",
                  work_from(issue,
                            "types: [issue], filters: [{states: [done]}, {type: ISSUE, action: create, states: [todo], "
                            "labels: [bug]}]")
                      .value()
                      .variables) == "LinearWebhook Issue create i T Todo Bug, UI i");
  CHECK(!work_from(issue, "types: [Comment]"));
  CHECK(!work_from(issue, "types: [Issue], filters: [{action: update}, {excludeLabels: [ui]}]"));

  const auto linear =
      must(HttpServer::start({.address = "127.0.0.1:0"}, [](const IncomingRequest& request) -> HttpResponse {
        if (request.path != "/graphql" || request.header("authorization") != "lin_api") return {401};
        if (text_at(parse_json(request.body).value(), "variables", "id") != "i")
          return {200, {}, R"({"errors": [{"message": "Entity not found"}]})"};
        return {200, {}, R"({"data": {"issue": {"labels": {"nodes": [{"name": "Bug"}]}}}})"};
      }));
  WebApi api = must(WebApi::open(linear_options(fmt::format("http://127.0.0.1:{}", linear->port()), "lin_api")));
  const auto comment_on = [](const std::string& id) {
    return must(LinearDelivery::of("2", yaml("{type: Comment, data: {issue: {id: " + id + "}}}")));
  };
  const std::string when = "types: [Comment], filters: [{labels: [bug]}]";
  CHECK(!work_from(comment_on("i"), when));
  CHECK(filled_in("{{.IssueID}} {{.Labels}}", work_from(comment_on("i"), when, {.linear = &api}).value().variables) ==
        "i Bug");
  TextMap names;
  Vetting vetting;
  CHECK_THAT(error_of(comment_on("x").work_for(source_from<LinearSource>("linearWebhook: {" + when + "}"),
                                               {nullptr, &api, &names}, vetting))
                 .message,
             ContainsSubstring("Entity not found"));
}

TEST_CASE("an update in Linear matches only if it has made the filter true") {
  TextMap names;
  const auto matches = [&](const std::string& state, const std::string& earlier, const std::string& filter) {
    const Json payload =
        yaml(fmt::format("{{type: Issue, action: update, updatedFrom: {{{}}}, data: {{state: {{id: {}, "
                         "name: {}}}, labels: [{{id: a, name: agent}}, {{id: u, name: ui}}]}}}}",
                         earlier, lowercase(state), state));
    return work_from(must(LinearDelivery::of("1", payload)), "types: [Issue], filters: [{" + filter + "}]",
                     {.linear_names = &names})
        .has_value();
  };
  const std::string filter = "action: update, states: [Todo, Doing], labels: [agent]";
  CHECK(matches("Todo", "stateId: backlog", filter));
  CHECK(matches("Todo", "labelIds: [u]", filter));
  CHECK(!matches("Todo", "title: old", filter));
  CHECK(!matches("Todo", "labelIds: [a]", filter));
  CHECK(!matches("Todo", "labelIds: [a, u, gone]", filter));
  CHECK(!matches("Doing", "stateId: todo", filter));
  CHECK(!matches("Done", "stateId: doing", filter));
  CHECK(matches("Todo", "stateId: done", filter));
  CHECK(matches("Todo", "labelIds: [a, u, gone]", "excludeLabels: [hold]"));
  CHECK(matches("Todo", "title: old", "action: update"));
}

TEST_CASE("a delivery from Linear must have been sent within a minute") {
  const Timestamp present(1'800'000'000s);
  const auto is_fresh = [&](const std::string& sent) {
    return must(LinearDelivery::of("1", yaml("{type: Issue, webhookTimestamp: " + sent + "}")))
        .check_fresh(present)
        .has_value();
  };
  for (const char* sent : {"1799999940000", "1800000060000"}) CHECK(is_fresh(sent));
  for (const char* sent : {"1799999939999", "1800000060001", "1800000000", "null", "-9223372036854775807"})
    CHECK(!is_fresh(sent));
}

TEST_CASE("a generic delivery must pass all filters and no exclusion, and is known by its mapped id") {
  GenericDelivery alert{"sentry", "digest", yaml("{event: {id: 12, title: Crash, level: error, tags: [a]}}")};
  const std::string start =
      "source: sentry, fieldMapping: {id: $.event.id, title: $.event.title, tags: $.event.tags, url: $.none}, ";
  const Work work = work_from(alert, start +
                                         "filters: [{field: $.event.level, pattern: ^err}, {field: $.event.id, value: "
                                         "'12'}], excludeFilters: [{field: $.none, value: ''}]")
                        .value();
  CHECK(filled_in("{{.Kind}} {{.ID}} {{.Title}} {{.tags}} <{{.URL}}{{.Body}}>", work.variables) ==
        R"(GenericWebhook 12 Crash ["a"] <>)");
  CHECK(!work_from(alert, start + "filters: [{field: $.event.level, value: error}, {field: $.none, pattern: '.*'}]"));
  CHECK(!work_from(alert, start + "excludeFilters: [{field: $.event.title, pattern: Cr}]"));
  Vetting vetting;
  for (const auto& [path, id] : TextMap{{"$.event.id", "generic-sentry-12"}, {"$.none", "generic-sentry-digest"}}) {
    must(alert.work_for(source_from<GenericSource>("webhook: {source: sentry, fieldMapping: {id: " + path + "}}"), {},
                        vetting));
    CHECK(alert.id == id);
  }
}

TEST_CASE("a signature is checked as in GitHub's own example") {
  const std::string signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
  CHECK(is_signed("Hello, World!", signature, "It's a Secret to Everybody"));
  CHECK(!is_signed("Hello, World?", signature, "It's a Secret to Everybody"));
  CHECK(!is_signed("Hello, World!", "", "It's a Secret to Everybody"));
}

TEST_CASE("each sender needs its own secret, and a waiver admits one generic source alone") {
  SenderSecrets secrets{"g", "l", "s", {"open"}};
  const auto admits = [&](const std::string& path, const TextMap& headers) {
    return authenticate_sender({"POST", path, {}, headers, "{}"}, secrets).has_value();
  };
  CHECK(admits("/webhook/github",
               {{"x-github-event", "push"}, {"x-hub-signature-256", "sha256=" + signature_of("{}", "g")}}));
  CHECK(admits("/", {{"linear-signature", signature_of("{}", "l")}}));
  CHECK(admits("/webhook/a", {{"authorization", "Bearer s"}}));
  CHECK(admits("/webhook/a", {{"x-hub-signature-256", "sha256=" + signature_of("{}", "s")}}));
  CHECK(admits("/webhook/open", {}));
  CHECK(!admits("/webhook/a", {}));
  CHECK(!admits("/webhook/a", {{"authorization", "Bearer g"}}));
  CHECK(!admits("/webhook/open", {{"x-github-event", "push"}}));
  CHECK(!admits("/webhook/open", {{"linear-signature", signature_of("{}", "s")}}));
  secrets = {};
  CHECK(!admits("/webhook/a", {{"authorization", "Bearer "}}));
  CHECK(!admits("/", {{"linear-signature", signature_of("{}", "")}}));
}

}  // namespace
}  // namespace trimtab::spawner
