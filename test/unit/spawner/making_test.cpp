#include <set>

#include "families/spawner/programs/new_task.hpp"
#include "families/spawner/sources/escaping.hpp"
#include "families/spawner/sources/item.hpp"
#include "families/spawner/sources/rehearsal.hpp"
#include "github/stand_in/github.hpp"
#include "net/http_server.hpp"
#include "specs.hpp"

namespace trimtab::spawner {
namespace {

Work work_titled(const std::string& title) { return {"s-1", Item{.id = "1", .number = 1, .title = title}.variables()}; }

std::string refusals_of(const Json& object) {
  Problems problems;
  check_spawner_spec(Field(object, problems));
  return join(problems.errors, "; ");
}

TEST_CASE("nameTemplate gives a valid name or an error") {
  const auto name = [](const std::string& pattern, const std::string& title) {
    return name_of_task(spawner_from(spawner_object("githubIssues: {}", "nameTemplate: '" + pattern + "'")),
                        work_titled(title));
  };
  CHECK(must(name("Fix_{{.Title}}", "Café #1..-x-.")) == "fix-caf---1.x");
  CHECK(must(name("{{.Title}}", std::string(62, 'a') + " b")) == std::string(62, 'a'));
  CHECK(!name("{{.Title}}", "?!"));
  CHECK(!name(R"(a{{index . "None"}})", ""));

  Json backup = spawner_object("githubIssues: {}");
  backup["metadata"]["annotations"]["kelos.dev/v1alpha2-name-template"] = "issue-{{.ID}}";
  CHECK(must(name_of_task(spawner_from(backup), work_titled(""))) == "issue-1");
}

TEST_CASE("a spawner's credentials are spread over its Tasks, inside worker if the template has one") {
  const bool grouped = GENERATE(true, false);
  Json object = spawner_object("cron: {schedule: '@daily'}");
  object["spec"]["credentials"] =
      yaml("[{name: a, type: oauth, secretRef: {name: a}}, {name: b, type: api-key, secretRef: {name: b}}]");
  CHECK_THAT(refusals_of(object), ContainsSubstring("must not be set beside spec.credentials"));
  object["spec"]["taskTemplate"] = yaml(grouped ? "{worker: {type: codex}}" : "{type: codex}");
  const TaskSpawner spawner = spawner_from(object);
  std::set<std::string> used;
  for (int i = 0; i < 64; ++i) {
    const Json task = must(build_task(spawner, "t", work_titled("t")));
    const Json& worker = grouped ? at(task, "spec", "worker") : at(task, "spec");
    REQUIRE(text_at(worker, "credentials", "secretRef", "name") == kube::label_of(task, credential_label));
    used.insert(kube::label_of(task, credential_label));
  }
  CHECK(used.size() == 2);
}

TEST_CASE("no text of an issue leads a Task to a pull request's code") {
  const TaskSpawner spawner = spawner_from(spawner_object("githubIssues: {}", "branch: '{{.Title}}'"));
  Work work = work_titled("refs/pull/7/head");
  work.subject = Subject{.number = 1, .trusted = true};
  CHECK(objection_to(spawner, work));
  CHECK(!build_task(spawner, "t", work));
}

TEST_CASE("what cannot work is refused by its field") {
  const std::string context = "contextSources: [{name: c, http: {url: 'https://a.example/{{.ID}}'}}], ";
  CHECK(
      refusals_of(spawner_object("githubWebhook: {events: [issues]}",
                                 context + "promptTemplate: '{{.Context.c}}{{.CommentBody}}{{index .ChangedFiles 0}}'"))
          .empty());
  const std::vector<std::array<std::string, 3>> cases{
      {"slack: {}", "", "spec.when.slack: is not supported"},
      {"githubWebhook: {events: [issues], filters: [{event: issues, bodyPattern: '('}]}", "", "filters[0].bodyPattern"},
      {"githubWebhook: {events: [issues], reporting: {checks: {}}}", "", "reporting.checks"},
      {"webhook: {source: a, fieldMapping: {title: $.t}}", "", "fieldMapping.id"},
      {"webhook: {source: a, fieldMapping: {id: $.i}, filters: [{field: $.a}]}", "", "either value or pattern"},
      {"linearWebhook: {types: [Issue]}", "promptTemplate: '{{.Numbr}}'", "no variable .Numbr"},
      {"githubIssues: {}", "nameTemplate: '{{.TriggerTime}}'", "no variable .TriggerTime"},
      {"githubIssues: {}", context + "promptTemplate: '{{.Context.d}}'", "no variable .d"},
      {"githubIssues: {}", context + "nameTemplate: '{{.Context.c}}'", "nameTemplate"},
      {"githubIssues: {}", "contextSources: [{name: c, http: {url: 'http://a.example'}}]", "allowInsecure"},
      {"githubIssues: {}", "contextSources: [{name: c, http: {url: 'https://a.example', headers: {Host: b}}}]",
       "headers.Host"}};
  for (const auto& [when, pattern, expected] : cases)
    CHECK_THAT(refusals_of(spawner_object(when, pattern)), ContainsSubstring(expected));
}

TEST_CASE("every source has each variable that Kelos documents") {
  for (const char* when : {"githubIssues: {}", "cron: {schedule: '@daily'}", "githubWebhook: {events: [push]}",
                           "linearWebhook: {types: [Issue]}", "webhook: {source: a, fieldMapping: {id: $.i}}"}) {
    const std::string pattern = "{{.TriggerType}}{{.Comments}}{{.Event}}{{.State}}{{.Schedule}}{{.CheckApp}}";
    const Json object = spawner_object(when, "promptTemplate: '{{.TriggerTime}}{{.Number}}" + pattern + "'");
    CHECK(refusals_of(object).empty());
    CHECK(filled_in(pattern, blank_variables(spawner_from(object))) == "manual");
  }
}

TEST_CASE("an issue's text stays text in a URL, a header and a body") {
  const std::string title = "a\"}, 'b'\\ &c=/../?#<\r\nX: é";
  Json variables = work_titled(title).variables;
  variables.update(TextMap{{"Repository", "acme/shop"}, {"URL", "https://a.example/x?y=1"}, {"Body", ".."}});
  const auto parsed = [](const char* pattern) { return must(Template::parse(pattern)); };
  CHECK(must(render_url(parsed("https://a.example/{{.Repository}}?q={{.Title}}"), variables)) ==
        "https://a.example/acme/shop?q=" + url_escape(title));
  CHECK(must(render_url(parsed("{{.URL}}&q={{.Repository | urlquery}}"), variables)) ==
        "https://a.example/x?y=1&q=acme%2Fshop");
  CHECK(!render_url(parsed("https://a.example/items/{{.Body}}/secret"), variables));
  CHECK(!render_url(parsed("https://a.example/items/{{.Title}}"), variables));
  CHECK(must(render_header(parsed("{{.Title}}"), variables)).ends_with("<  X: é"));

  const Template body = parsed(
      R"({"in": "\"{{.Title}}", "bare": {{.Title}}, "q": {{printf "%q" .Title}}, "js": "{{js .Title}}", "id": {{.ID}}})");
  CHECK(must(parse_json(must(render_body(body, variables, "application/json")))) ==
        Json{{"in", "\"" + title}, {"bare", title}, {"q", title}, {"js", title}, {"id", 1}});
  CHECK(must(render_body(parsed("q={{.Title}}"), variables, "application/x-www-form-urlencoded")) ==
        "q=" + url_escape(title));
  CHECK(!must(render_body(parsed("{{.Title}}"), variables, "text/xml")).contains('<'));
}

/// A service that tells what it was asked, or redirects to the parameter `to`.
struct EchoService {
  std::string host() const { return fmt::format("127.0.0.1:{}", server->port()); }

  std::atomic<int> requests = 0;
  std::unique_ptr<HttpServer> server =
      must(HttpServer::start({.address = "127.0.0.1:0"}, [this](const IncomingRequest& request) -> HttpResponse {
        ++requests;
        if (request.query.contains("to")) return {302, {{"Location", request.query.at("to")}}};
        if (request.path == "/broken") return {500};
        return {200,
                {},
                to_text({{"method", request.method},
                         {"path", request.path},
                         {"headers", request.headers},
                         {"body", request.body}})};
      }));
};

Result<std::string> context_from(const std::string& url, const std::string& more, const Strings& hosts,
                                 const std::string& policy = "Fail") {
  const TaskSpawner spawner = spawner_from(spawner_object(
      "githubIssues: {}",
      fmt::format("contextSources: [{{name: c, failurePolicy: {}, http: {{url: '{}', {}}}}}]", policy, url, more)));
  Work work = work_titled("a \"b\"");
  TRY_VOID(add_context(spawner, work,
                       {hosts, [](const std::string& secret, const std::string& key) { return secret + key + "\n"; }}));
  return text_at(work.variables, "Context", "c");
}

TEST_CASE("a context source sends its headers and body, and keeps to its limits") {
  const EchoService service;
  const std::string url = "http://" + service.host();
  const Json asked = must(parse_json(must(context_from(
      url + "/{{.ID}}",
      R"(allowInsecure: true, method: POST, body: '{"t": "{{.Title}}"}', headers: {X-Key: lost, X-Id: '{{.ID}}'}, headersFrom: [{header: x-key, secretName: s, secretKey: k}])",
      {service.host()}))));
  CHECK(
      filled_in(
          R"({{.method}} {{.path}} {{.body}} {{index .headers "x-key"}} {{index .headers "x-id"}} {{index .headers "content-type"}})",
          asked) == R"(POST /1 {"t": "a \"b\""} sk 1 application/json)");
  CHECK(must(context_from(url, "allowInsecure: true, responseFilter: {type: JSONPath, expression: $.method}",
                          {"127.0.0.1"})) == "GET");
  CHECK_THAT(error_of(context_from(url, "allowInsecure: true, maxResponseBytes: 10", {service.host()})).message,
             ContainsSubstring("more than 10 bytes"));
  CHECK_THAT(error_of(context_from(url + "/broken", "allowInsecure: true", {service.host()})).message,
             ContainsSubstring("answered 500"));
  CHECK(must(context_from(url + "/broken", "allowInsecure: true", {service.host()}, "Ignore")).empty());
}

TEST_CASE("a context request reaches only allowed hosts, also when redirected, and its headers stay behind") {
  const EchoService first;
  const EchoService second;
  const std::string more = "allowInsecure: true, headersFrom: [{header: X-Key, secretName: hush, secretKey: k}]";
  const std::string hop = fmt::format("http://{}/?to=http://{}/", first.host(), second.host());
  CHECK_THAT(error_of(context_from(hop, more, {})).message, ContainsSubstring("--context-hosts"));
  CHECK(!context_from(hop, more, {second.host(), "*.127.0.0.1", "27.0.0.1"}));
  CHECK(!context_from("{{\"http\"}}://" + first.host(), "", {first.host()}));
  CHECK(first.requests == 0);
  CHECK_THAT(error_of(context_from(hop, more, {first.host()})).message, ContainsSubstring("redirected"));
  CHECK(second.requests == 0);
  CHECK(!must(context_from(hop, more, {first.host(), second.host()})).contains("hush"));
  CHECK(must(context_from(fmt::format("http://{}/a/b?to=c", first.host()), more, {first.host()})).contains("hush"));
  CHECK(!check_context_hosts({"https://a.example"}));
}

TEST_CASE("a context source signs in as a GitHub App, at an allowed host") {
  GitHub github;
  const EchoService service;
  const TextMap app{
      {"appID", GitHub::app_id}, {"installationID", GitHub::installation_id}, {"privateKey", github.app_key()}};
  const TaskSpawner spawner = spawner_from(spawner_object(
      "githubIssues: {}", fmt::format("contextSources: [{{name: c, http: {{url: 'http://{}', allowInsecure: true, "
                                      "githubAppAuth: {{secretRef: {{name: app}}, apiBaseURL: '{}'}}}}}}]",
                                      service.host(), github.url())));
  const SecretReader reader = [&](const std::string&, const std::string& key) { return app.at(key); };
  CHECK(!fetch_context(spawner.context_sources, {}, {{service.host()}, reader}));
  CHECK(github.exchanges().empty());
  CHECK_THAT(text_at(must(fetch_context(spawner.context_sources, {}, {{"127.0.0.1"}, reader})), "c"),
             ContainsSubstring("token ghs_1"));
}

}  // namespace
}  // namespace trimtab::spawner
