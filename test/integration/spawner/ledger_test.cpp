#include "admission/certificates.hpp"
#include "fixture.hpp"

// Single cycles of the real `trimtab spawn`, behind the fault proxy, with the operator stopped.
namespace trimtab::spawner {
namespace {

struct Cycles : Agents {
  static constexpr const char* issues = "/repos/acme/shop/issues";

  Cycles(int issue_count, const std::string& limits, const std::string& when = "githubIssues: {}",
         const std::string& pattern = "") {
    for (int i = 0; i < issue_count; ++i) github.add(issues, yaml("{title: t}"));
    add_spawner("s", when, limits, pattern);
    command = spawner_command("s", when.starts_with("cron") ? builtin::cron_jobs : builtin::deployments);
    command.arguments.emplace_back("--one-shot");
    proxy.emplace(client().config(), cluster().token({ns(), "kelos-spawner"}));
    route_spawner_through(*proxy);
    REQUIRE(trimtab.stop() == 0);
  }

  int cycle() const { return must(run_process(command, {.deadline = patience})).exit_code; }
  std::int64_t total() const { return integer_at(get(task_spawners, "s"), "status", "totalTasksCreated"); }

  Command command;
  std::optional<FaultProxy> proxy;
};

TEST_CASE("a Task is counted once, and the budget holds, when a reply is lost or the count is never stored") {
  Cycles world(3, "maxTotalTasks: 2");
  SECTION("the reply to the create is lost") { world.proxy->inject("POST", "/tasks", {.lose_reply = true}, 1); }
  SECTION("the reply to the count is lost") { world.proxy->inject("PATCH", "/status", {.lose_reply = true}, 1); }
  SECTION("the process ends before it has counted") {
    world.proxy->inject("PATCH", "/status", {.reply = status_reply(403, "Forbidden")}, 1);
    CHECK(world.cycle() != 0);
  }
  CHECK(world.cycle() == 0);
  CHECK(world.list(tasks).size() == 2);
  CHECK(world.total() == 2);
}

TEST_CASE("an issue whose Task closes it and goes while the issues are being read is not spawned again") {
  Cycles world(1, "");
  REQUIRE(world.cycle() == 0);
  const Json task = world.get(tasks, "s-1");
  const auto finish = [&] {
    world.github.set(Cycles::issues, Json::array());
    std::ignore = world.client().remove({tasks, kube::key_of(task)}, kube::uid_of(task));
  };
  // The first request after GitHub has listed the issue as open.
  world.proxy->inject([&, asked = world.github.exchanges().size(), done = false](const Passing&) mutable {
    const bool now_due = world.github.exchanges().size() > asked && !std::exchange(done, true);
    return now_due ? std::optional(Fault{.before = finish}) : std::nullopt;
  });
  CHECK(world.cycle() == 0);
  CHECK(world.list(tasks).empty());
  CHECK(world.total() == 1);
}

TEST_CASE("a scheduled run survives a 429, or a server's error, at each of its requests") {
  const int status = GENERATE(429, 500);
  Cycles world(0, "", "cron: {schedule: '@yearly'}");
  world.patch(
      task_spawners, "s",
      fmt::format("{{status: {{lastDiscoveryTime: '{}-06-01T00:00:00Z'}}}}", std::stoi(format_time(wall_clock())) - 1),
      "status");
  world.proxy->inject([status, refused = std::set<std::string>()](const Passing& request) mutable {
    const bool first = refused.insert(request.method + request.target).second;
    return first ? std::optional(Fault{.reply = status_reply(status, "Busy")}) : std::nullopt;
  });
  CHECK(world.cycle() == 0);
  CHECK(world.total() == 1);
}

TEST_CASE("a tick that a limit cuts off leaves an event") {
  Cycles world(0, "maxConcurrency: 1", "cron: {schedule: '@yearly'}");
  const int year = std::stoi(format_time(wall_clock()));
  world.patch(task_spawners, "s", fmt::format("status: {{lastDiscoveryTime: '{}-06-01T00:00:00Z'}}", year - 2),
              "status");
  CHECK(world.cycle() == 0);
  CHECK(world.total() == 1);
  CHECK_THAT(world.events_of("s", "TickDropped").at(0), ContainsSubstring(fmt::format("{}-01-01", year)));
}

TEST_CASE("Tasks from Kelos, or from a backup, have no number and no owner, and still count and are not made again") {
  Cycles world(4, "maxTotalTasks: 3");
  for (const char* name : {"s-1", "s-3"}) {
    world.add_task(name);
    world.patch(tasks, name, "{metadata: {labels: {kelos.dev/taskspawner: s}}}");
  }
  CHECK(world.cycle() == 0);
  CHECK(world.proxy->requests("POST", "/tasks").size() == 1);
  CHECK(!world.get(tasks, "s-2").is_null());
  CHECK(world.total() == 3);
}

TEST_CASE("a pull request from a fork is skipped with an event, and with the annotation gets its pull ref") {
  Cycles world(0, "", "githubPullRequests: {}", "branch: '{{.Branch}}'");
  world.github.add("/repos/acme/shop/pulls", yaml("{title: t, head: {ref: main, repo: {full_name: eve/shop}}}"));
  world.github.add("/repos/acme/shop/pulls", yaml("{title: t, head: {ref: topic}}"));
  CHECK(world.cycle() == 0);
  CHECK(world.get(tasks, "s-1").is_null());
  CHECK(text_at(world.get(tasks, "s-2"), "spec", "branch") == "topic");
  CHECK(world.events_of("s", "ForkSkipped").size() == 1);
  world.patch(task_spawners, "s", "{metadata: {annotations: {trimtab.dev/allow-forks: 'true'}}}");
  CHECK(world.cycle() == 0);
  CHECK(text_at(world.get(tasks, "s-1"), "spec", "branch") == "refs/pull/1/head");
}

TEST_CASE("a stranger's issue gets one event however often it is polled, and a guess at permissions is told") {
  Cycles world(0, "");
  world.github.add(Cycles::issues, yaml("{title: t, user: {login: eve}}"));
  world.github.withhold_permissions();
  for (int round = 0; round < 2; ++round) CHECK(world.cycle() == 0);
  CHECK(world.list(tasks).empty());
  CHECK(world.events_of("s", "StrangerSkipped").size() == 1);
  CHECK(world.events_of("s", "PermissionsUnknown").size() == 1);
  world.await_condition(task_spawners, "s", permissions_known, "False");
  world.patch(task_spawners, "s", "{metadata: {annotations: {trimtab.dev/allow-strangers: 'true'}}}");
  CHECK(world.cycle() == 0);
  CHECK(world.total() == 1);
}

TEST_CASE("an item whose Task has gone waits, also for a new process, unless it is asked for again") {
  Cycles world(1, "", "githubIssues: {pollInterval: 1h, triggerComment: /go}", "promptTemplate: '{{.TriggerType}}'");
  const auto ask = [&](Duration when) {
    world.github.add("/repos/acme/shop/issues/1/comments",
                     {{"body", "/go"}, {"created_at", format_time(wall_clock() + when)}});
    REQUIRE(world.cycle() == 0);
  };
  const auto lose_task = [&] {
    world.remove(tasks, "s-1");
    for (int round = 0; round < 2; ++round) REQUIRE(world.cycle() == 0);
    CHECK(world.list(tasks).empty());
  };
  const auto total_once_gone_for = [&](Duration age) {
    world.patch(task_spawners, "s", "status: {attempts: {s-1: {gone: '" + format_time(wall_clock() - age) + "'}}}",
                "status");
    REQUIRE(world.cycle() == 0);
    return world.total();
  };
  ask(-24h);
  CHECK(text_at(world.get(tasks, "s-1"), "spec", "prompt") == "poll");
  lose_task();
  CHECK(total_once_gone_for(119min) == 1);
  CHECK(total_once_gone_for(121min) == 2);
  lose_task();
  CHECK(total_once_gone_for(239min) == 2);
  ask(0s);
  CHECK(world.total() == 3);
}

TEST_CASE("the report on a deleted issue is given up once, and a user's sticky comment is found again") {
  Cycles world(2, "", "githubIssues: {reporting: {comments: {mode: Sticky}}}");
  const std::string thread = "/repos/acme/shop/issues/2/comments";
  const std::string marker = fmt::format("<!-- kelos.dev/github-status-comment:{}/s -->", world.ns());
  world.github.add(thread, {{"body", marker}, {"user", {{"login", GitHub::login}}}});
  world.github.add(thread, {{"body", marker}});
  REQUIRE(world.cycle() == 0);
  world.github.delete_issue("/repos/acme/shop/issues/1");
  for (const char* phase : {"Running", "Succeeded"}) {
    for (const char* name : {"s-1", "s-2"})
      world.patch(tasks, name, fmt::format("{{status: {{phase: {}}}}}", phase), "status");
    CHECK(world.cycle() == 0);
  }
  CHECK(std::ranges::count(world.github.exchanges(), 410, &GitHub::Exchange::status) == 1);
  CHECK(text_at(world.events("s-1").at(0), "reason") == "ReportAbandoned");
  CHECK(world.github.content(thread).size() == 2);
  CHECK_THAT(text_at(world.github.content(thread).at(0), "body"), ContainsSubstring("succeeded"));
}

TEST_CASE("a poller's context source uses the Secret in its pod, and no Task is made while it fails") {
  Cycles world(1, "");
  world.github.set("/notes/1", "known");
  world.add_spawner(
      "s", "githubIssues: {}", "",
      "promptTemplate: '{{.Context.note}}', contextSources: [{name: note, http: {allowInsecure: true, url: '" +
          world.github.url() + "/notes/{{.ID}}', headersFrom: [{header: X-Key, secretName: notes, secretKey: key}]}}]");
  world.command.arguments.append_range(
      Strings{"--context-hosts=127.0.0.1", "--context-secrets-folder", world.folder.path()});
  CHECK(world.cycle() == 1);
  CHECK_THAT(to_text(at(world.get(task_spawners, "s"), "status")),
             ContainsSubstring("no Secret notes with the key key"));
  CHECK(world.list(tasks).empty());
  std::filesystem::create_directory(world.folder.path() / "notes");
  must(write_file(world.folder.path() / "notes/key", "hush\n"));
  CHECK(world.cycle() == 0);
  CHECK(text_at(world.get(tasks, "s-1"), "spec", "prompt") == "\"known\"");
  CHECK(world.github.exchanges().back().request.header("x-key") == "hush");
}

TEST_CASE("a poller reaches GitHub Enterprise behind a private CA, or through a proxy") {
  Cycles world(0, "");
  const auto one_issue = [](const IncomingRequest& request) {
    const bool is_list = request.path.ends_with("/issues");
    return HttpResponse{200, {}, is_list ? R"([{"number": 1, "title": "t", "comments": 0}])" : R"({"private": true})"};
  };
  const bool has_ca = GENERATE(true, false);
  const auto server = must(HttpServer::start({.address = "127.0.0.1:0", .tls = has_ca}, one_issue));
  const std::string address = fmt::format("127.0.0.1:{}", server->port());
  TextMap setting{{"HTTP_PROXY", address}};
  if (has_ca) {
    const auto issued = must(admission::issue_certificate({"127.0.0.1"}, wall_clock() + 1h, wall_clock()));
    must(server->set_certificate(issued.pair.certificate, issued.pair.key));
    setting = {{"TRIMTAB_EXTRA_CA", issued.authority}};
  }
  // Loopback is never proxied, but this spelling of it is. The stand-in there knows no such path.
  const std::string direct = "http://127.1" + world.github.url().substr(world.github.url().rfind(':'));
  world.command.arguments.push_back("--github-api-base-url=" + (has_ca ? "https://" + address : direct) + "/api/v3");
  CHECK(world.cycle() == 1);
  world.command.environment.insert_range(setting);
  CHECK(world.cycle() == 0);
  CHECK(world.total() == 1);
}

}  // namespace
}  // namespace trimtab::spawner
