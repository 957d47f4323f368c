#include <csignal>
#include <future>

#include "base/yaml.hpp"
#include "families/spawner/sources/signature.hpp"
#include "fixture.hpp"

// The real `trimtab receive`, with the rights of a spawner's account.
namespace trimtab::spawner {
namespace {

/// It asks the stand-in, and takes "hush" as the secret.
struct RunningReceiver {
  RunningReceiver(const Agents& world, const TextMap& environment, const Strings& flags = {},
                  const FaultProxy* proxy = nullptr) {
    world.add_spawner("account", "cron: {schedule: '@yearly'}");
    Command command =
        world.as_spawner({"receive", "--namespaces", world.ns(), "--bind-address=127.0.0.1:0", "--github-api-base-url",
                          world.github.url(), "--linear-api-base-url", world.github.url()});
    if (proxy != nullptr) world.route_spawner_through(*proxy);
    command.arguments.append_range(flags);
    command.environment.insert_range(environment);
    command.environment["WEBHOOK_SECRET"] = "hush";
    process.emplace(world.launch("receive", command));
    EVENTUALLY(world.log_of("receive").contains("port="));
    const std::string log = world.log_of("receive");
    http.emplace(Url{"http", "", "127.0.0.1", std::stoi(log.substr(log.find("port=") + 5))});
  }

  HttpResponse post(const std::string& path, TextMap headers, const std::string& body) {
    headers["Content-Type"] = body.starts_with("payload=") ? "application/x-www-form-urlencoded" : "application/json";
    return http->send({.method = "POST", .target = path, .headers = headers, .body = body}).value_or(HttpResponse{0});
  }

  HttpResponse from_github(const std::string& event, const std::string& id, const std::string& body,
                           const std::string& secret = "hush") {
    return post("/hook",
                {{"X-GitHub-Event", event},
                 {"X-GitHub-Delivery", id},
                 {"X-Hub-Signature-256", "sha256=" + signature_of(body, secret)}},
                body);
  }

  std::optional<Process> process;
  std::optional<HttpClient> http;
};

constexpr const char* comment_on_pull =
    R"({"repository": {"full_name": "acme/shop"}, "sender": {"login": "octocat"},
    "issue": {"number": 1, "title": "t", "pull_request": {}, "user": {"login": "octocat"}},
    "comment": {"body": "/go", "user": {"login": "octocat"}}})";

TEST_CASE("the receiver takes signed deliveries once each, keeps the limit in a burst, and serves a redelivery") {
  Agents world({.webhook = true});
  world.add_spawner("s",
                    "githubWebhook: {events: [issue_comment], filters: [{event: issue_comment, branch: 'topic*'}]}",
                    "maxConcurrency: 2", "promptTemplate: '{{.Title}} on {{.Branch}}'");
  world.await_failure(task_spawners, "s", "NoReceiver");
  world.github.set("/repos/acme/shop/pulls/7", yaml("{head: {ref: topic}}"));
  RunningReceiver receiver(world, {{"GITHUB_TOKEN", GitHub::plain_token}});
  world.await_ready(task_spawners, "s");
  const auto deliver = [&](const std::string& id, const std::string& body, const std::string& secret = "hush") {
    return receiver.from_github("issue_comment", id, body, secret);
  };
  const std::string payload =
      R"({"repository": {"full_name": "acme/shop", "private": true}, "issue": {"number": 7, "title": "A + B", "pull_request": {}}})";
  CHECK(must(receiver.http->send({.target = "/"})).status == 405);
  CHECK(deliver("x", payload, "guess").status == 401);
  CHECK(deliver("x", "{").status == 400);
  for (const char* malformed : {"[]", "{}", R"({"issue": 7})"}) CHECK(deliver("x", malformed).status == 400);
  CHECK(deliver("first", "payload=" + url_escape(payload + std::string(20'000, ' '))).status == 200);
  const Json first = world.list(tasks).at(0);
  CHECK(text_at(first, "spec", "prompt") == "A + B on topic");

  std::vector<std::future<HttpResponse>> burst(5);
  for (std::size_t i = 0; i < burst.size(); ++i)
    burst[i] = std::async(std::launch::async, deliver, std::to_string(i), payload, "hush");
  Strings dropped;
  for (std::size_t i = 0; i < burst.size(); ++i) {
    if (burst[i].get().body.contains("dropped")) dropped.push_back(std::to_string(i));
  }
  REQUIRE(dropped.size() == 4);
  CHECK(world.events_of("s", "DeliveryDropped").size() == 4);
  CHECK(integer_at(world.get(task_spawners, "s"), "status", "totalDropped") == 4);
  EVENTUALLY(integer_at(world.get(task_spawners, "s"), "status", "activeTasks") == 2);

  world.remove(tasks, kube::key_of(first).name);
  world.await_gone(tasks, kube::key_of(first).name);
  CHECK_THAT(deliver("first", payload).body, ContainsSubstring("already served"));
  CHECK_THAT(deliver(dropped[0], payload).body, ContainsSubstring("Task s-issue-comment-"));
  CHECK(integer_at(world.get(task_spawners, "s"), "status", "totalTasksCreated") == 3);

  receiver.process->signal(SIGTERM);
  world.await_failure(task_spawners, "s", "NoReceiver");
}

TEST_CASE("the receiver names its expired token, in the reply and in the TaskSpawner's status") {
  Agents world;
  world.add_spawner("s", "githubWebhook: {events: [issue_comment]}");
  RunningReceiver receiver(world, {{"GITHUB_TOKEN", "ghp_expired"}});
  const HttpResponse reply = receiver.from_github("issue_comment", "1", comment_on_pull);
  CHECK(reply.status == 500);
  CHECK_THAT(reply.body, ContainsSubstring("GITHUB_TOKEN"));
  CHECK_THAT(world.await_failure(task_spawners, "s", "Unauthorized"), ContainsSubstring("GITHUB_TOKEN"));
  CHECK(!(reply.body + world.log_of("receive")).contains("ghp_expired"));
}

TEST_CASE("a delivery survives a 429 at each of its requests, and one from a fork waits for the annotation") {
  Agents world;
  world.github.add("/repos/acme/shop/pulls", yaml("{head: {ref: main, repo: {full_name: eve/shop}}}"));
  world.add_spawner("s", "githubWebhook: {events: [issue_comment]}", "", "branch: '{{.Branch}}'");
  world.add_spawner("account", "cron: {schedule: '@yearly'}");
  world.await(builtin::service_accounts, "kelos-spawner");
  FaultProxy proxy(world.client().config(), world.cluster().token({world.ns(), "kelos-spawner"}));
  proxy.inject([refused = std::set<std::string>()](const Passing& request) mutable {
    const bool first = refused.insert(request.method + request.target).second;
    return first ? std::optional(Fault{.reply = status_reply(429, "TooManyRequests")}) : std::nullopt;
  });
  RunningReceiver receiver(world, {{"GITHUB_TOKEN", GitHub::plain_token}}, {}, &proxy);
  CHECK_THAT(receiver.from_github("issue_comment", "1", comment_on_pull).body, ContainsSubstring("skipped"));
  CHECK(world.events_of("s", "ForkSkipped").size() == 1);
  CHECK(world.list(tasks).empty());

  world.patch(task_spawners, "s", "{metadata: {annotations: {trimtab.dev/allow-forks: 'true'}}}");
  CHECK(receiver.from_github("issue_comment", "1", comment_on_pull).status == 200);
  CHECK(text_at(world.list(tasks).at(0), "spec", "branch") == "refs/pull/1/head");
  CHECK(integer_at(world.get(task_spawners, "s"), "status", "totalTasksCreated") == 1);
}

TEST_CASE("deliveries share one sticky comment of the App's own, and each Task has a check run") {
  Agents world;
  const std::string thread = "/repos/acme/shop/issues/1/comments";
  const std::string marker = fmt::format("<!-- kelos.dev/github-status-comment:{}/s -->", world.ns());
  world.github.add("/repos/acme/shop/pulls", yaml("{head: {ref: topic, sha: abc}}"));
  world.github.add(thread, {{"body", "Not ours " + marker}});
  world.add_spawner(
      "s", "githubWebhook: {events: [issue_comment, pull_request], reporting: {comments: {mode: Sticky}, checks: {}}}");
  RunningReceiver receiver(world, {{"GITHUB_APP_ID", GitHub::app_id},
                                   {"GITHUB_APP_INSTALLATION_ID", GitHub::installation_id},
                                   {"GITHUB_APP_PRIVATE_KEY", world.github.app_key()}});
  const auto runs = [&] {
    return Json(at(world.github.content("/repos/acme/shop/commits/abc/check-runs"), "check_runs"));
  };
  const auto deliver = [&](const std::string& id) {
    const std::string reply = receiver.from_github("issue_comment", id, comment_on_pull).body;
    std::string name(trim(reply.substr(reply.find("Task ") + 5)));
    world.await(tasks, name, [](const Json& task) {
      return kube::annotation_of(task, "kelos.dev/github-check-report-phase") == "in_progress";
    });
    return name;
  };
  world.end_agent(deliver("1"), 1);
  EVENTUALLY(text_at(runs().at(0), "conclusion") == "failure");
  const std::string second = deliver("2");
  const Json comments = world.github.content(thread);
  REQUIRE(comments.size() == 2);
  CHECK(text_at(comments[0], "body") == "Not ours " + marker);
  CHECK(text_at(comments[1], "body") == fmt::format("Task `{}` was accepted.\n\n{}", second, marker));

  // GitHub delivers the report in its turn, and a stranger joins in.
  Json echo = must(parse_json(comment_on_pull));
  echo["comment"]["body"] = comments[1]["body"];
  CHECK_THAT(receiver.from_github("issue_comment", "3", to_text(echo)).body, ContainsSubstring("no TaskSpawner wants"));
  echo = must(parse_json(comment_on_pull));
  echo["sender"]["login"] = "eve";
  CHECK_THAT(receiver.from_github("issue_comment", "4", to_text(echo)).body, ContainsSubstring("eve is not trusted"));
  CHECK(world.events_of("s", "StrangerSkipped").size() == 1);
  CHECK(world.list(tasks).size() == 2);

  world.remove(tasks, second);
  EVENTUALLY(text_at(runs().at(1), "conclusion") == "cancelled");
  CHECK(runs().size() == 2);
  CHECK(text_at(runs().at(0), "name") == "Kelos: s");
  receiver.process->signal(SIGTERM);
  CHECK(receiver.process->wait(patience) == 0);
}

TEST_CASE("Linear's and other services' deliveries become Tasks once each, with a name and a context from templates") {
  Agents world({.webhook = true});
  world.github.set("/notes/7", yaml("{text: known}"));
  world.add_spawner("linear", "linearWebhook: {types: [Issue]}", "",
                    "nameTemplate: 'fix-{{.Payload.data.identifier}}'");
  world.add_spawner(
      "alerts", "webhook: {source: pager, fieldMapping: {id: $.n, title: $.what}}", "",
      "promptTemplate: '{{.Title}} is {{.Context.note}}', contextSources: [{name: note, http: {allowInsecure: true, "
      "responseFilter: {type: JSONPath, expression: $.text}, url: '" +
          world.github.url() + "/notes/{{.ID}}'}}]");
  RunningReceiver receiver(world, {{"LINEAR_WEBHOOK_SECRET", "lin"}}, {"--context-hosts=127.0.0.1"});
  const auto from_linear = [&](const std::string& identifier, const std::string& id, Duration age = 0s) {
    const std::string body = to_text({{"type", "Issue"},
                                      {"webhookTimestamp", (wall_clock() - age).time_since_epoch() / 1ms},
                                      {"data", {{"title", "t"}, {"identifier", identifier}}}});
    return receiver.post("/", {{"Linear-Signature", signature_of(body, "lin")}, {"Linear-Delivery", id}}, body);
  };
  CHECK(from_linear("ENG-1", "replayed", 2min).status == 401);
  CHECK_THAT(from_linear("ENG-1", "a").body, ContainsSubstring("Task fix-eng-1"));
  CHECK_THAT(from_linear("ENG-1", "b").body, ContainsSubstring("already served"));
  world.add_task("fix-eng-2");
  CHECK(from_linear("ENG-2", "c").status == 500);
  CHECK_THAT(world.await_failure(task_spawners, "linear", "TaskNotCreated"), ContainsSubstring("did not make"));

  const TextMap bearer{{"Authorization", "Bearer hush"}};
  CHECK(receiver.post("/webhook/pager", {}, R"({"n": 7, "what": "Fire"})").status == 401);
  CHECK(receiver.post("/webhook/pager", bearer, R"({"n": 8, "what": "No context"})").status == 500);
  CHECK(receiver.post("/webhook/pager", bearer, R"({"n": 7, "what": "Fire"})").status == 200);
  CHECK_THAT(receiver.post("/webhook/pager", bearer, R"({"n": 7, "what": "Again"})").body,
             ContainsSubstring("already served"));
  REQUIRE(world.list(tasks).size() == 3);
  CHECK(text_at(world.list(tasks).front(), "spec", "prompt") == "Fire is known");
}

TEST_CASE("with the chart's Role the receiver reads the listed context Secrets, and says how to list another") {
  Agents world;
  world.github.set("/notes", yaml("{text: known}"));
  for (const std::string name : {"listed", "other"}) {
    world.apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, stringData: {{key: k}}}}", name));
    world.add_spawner(name, "webhook: {source: " + name + ", fieldMapping: {id: $.n}}", "",
                      fmt::format("promptTemplate: '{{{{.Context.note}}}}', contextSources: [{{name: note, http: "
                                  "{{allowInsecure: true, url: '{}/notes', "
                                  "headersFrom: [{{header: X-Key, secretName: {}, secretKey: key}}]}}}}]",
                                  world.github.url(), name));
  }
  const Json values = {{"enabled", true},
                       {"namespaces", Strings{world.ns()}},
                       {"secretName", "s"},
                       {"contextSecrets", Strings{"listed"}}};
  const Strings helm{"helm",           "template",   "t",
                     "charts/trimtab", "--set-json", "controllers.spawner.receiver=" + to_text(values)};
  for (Json object : must(parse_yaml_documents(output_of(run(helm))))) {
    if (!kube::key_of(object).name.ends_with("receiver-secrets")) continue;
    if (object.contains("subjects")) object["subjects"] = yaml("[{kind: ServiceAccount, name: kelos-spawner}]");
    world.apply(to_text(object));
  }
  RunningReceiver receiver(world, {}, {"--context-hosts=127.0.0.1"});
  const auto deliver = [&](const std::string& source) {
    return receiver.post("/webhook/" + source, {{"Authorization", "Bearer hush"}}, R"({"n": 7})").status;
  };
  EVENTUALLY(deliver("listed") == 200);
  CHECK_THAT(text_at(world.list(tasks).at(0), "spec", "prompt"), ContainsSubstring("known"));
  CHECK(deliver("other") == 500);
  CHECK_THAT(world.await_failure(task_spawners, "other", "TaskNotCreated"), ContainsSubstring("contextSecrets"));
}

TEST_CASE("admission lets the receiver make a Task from a template with a worker and one of several credentials") {
  Agents world({.webhook = true});
  world.apply(R"(
apiVersion: kelos.dev/v1alpha2
kind: TaskSpawner
metadata: {name: s}
spec:
  when: {webhook: {source: open, fieldMapping: {id: $.id}}}
  credentials: [{name: one, type: oauth, secretRef: {name: one}}, {name: two, type: api-key, secretRef: {name: two}}]
  taskTemplate:
    worker: {type: codex, effort: high, podOverrides: {labels: {team: a}}}
    podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]}
    nameTemplate: job-{{.ID}}
    promptTemplate: p)");
  RunningReceiver receiver(world, {}, {"--unauthenticated-sources=open"});
  CHECK_THAT(receiver.post("/webhook/open", {}, R"({"id": 1})").body, ContainsSubstring("Task job-1"));
  const Json task = world.get(tasks, "job-1");
  CHECK(text_at(task, "spec", "worker", "credentials", "secretRef", "name") ==
        kube::label_of(task, "kelos.dev/spawner-credential"));
  world.await(builtin::jobs, "job-1");
}

}  // namespace
}  // namespace trimtab::spawner
