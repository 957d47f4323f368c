#include "families/spawner/api/budget.hpp"

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

TEST_CASE("dollars are read in every spelling of a quantity, and sums neither drift nor wrap") {
  for (const auto& [written, dollars] : TextMap{{"20", "20"},
                                                {"2.50", "2.5"},
                                                {"+.5", "0.5"},
                                                {"1500m", "1.5"},
                                                {"52300u", "0.0523"},
                                                {"1k", "1000"},
                                                {"1Ki", "1024"},
                                                {"1e-3", "0.001"},
                                                {"0", "0"},
                                                {"0.30000000000000004", "0.3"},
                                                {"1E", "9000000000"}})
    CHECK(format_dollars(parse_nanodollars(written).value_or(-1)) == dollars);
  for (const char* wrong : {"", "-1", "nan", "inf", "$3", "1 ", "1x", "0x10"}) CHECK(!parse_nanodollars(wrong));

  Usage sum;
  for (int n = 0; n < 10; ++n)
    sum += Usage::reported_in({{"cost-usd", "0.1"}, {"input-tokens", "9223372036854775807"}, {"output-tokens", "-1"}});
  CHECK(sum.json() == yaml("{costUSD: '1', inputTokens: 9223372036854775807}"));
}

TEST_CASE("a budget's day runs from midnight to midnight in its zone, also when the clocks change") {
  const auto day = [](const std::string& zone, const char* moment) {
    const Json object =
        yaml(manifest_of(task_budgets, "b", "taskSelector: {}, period: {type: Daily, timezone: " + zone + "}"));
    const Period period =
        must(decode(object, "Invalid", decode_task_budget)).day_of(parse_time(moment).value_or(Timestamp()));
    return format_time(period.start) + " " + format_time(period.end);
  };
  CHECK(day("UTC", "2026-03-08T00:00:00Z") == "2026-03-08T00:00:00Z 2026-03-09T00:00:00Z");
  CHECK(day("Asia/Kolkata", "2026-03-08T19:00:00Z") == "2026-03-08T18:30:00Z 2026-03-09T18:30:00Z");
  CHECK(day("America/New_York", "2026-03-08T12:00:00Z") == "2026-03-08T05:00:00Z 2026-03-09T04:00:00Z");
  CHECK(day("America/Havana", "2026-03-08T12:00:00Z") == "2026-03-08T05:00:00Z 2026-03-09T04:00:00Z");  // no midnight
}

TEST_CASE("at a budget's limit its Tasks wait, even if the Task that spent it has gone, and others do not") {
  const Runs world(log_with_outputs("cost-usd: 0.75\ninput-tokens: 100\noutput-tokens: 7"));
  world.add_budget("maxCostUSD: 750m", "matchLabels: {team: a}");
  for (const std::string name : {"yesterday", "yesterday-too"})
    world.add_record(name + ", labels: {team: a}", "costUSD: 500m", 24h);
  world.add_record("expired, labels: {team: a}", "costUSD: 99", 31 * 24h);
  world.await_gone(task_records, "expired");

  const std::string uid = kube::uid_of(world.add_claude("first, labels: {team: a}", "branch: b"));
  world.await_phase("first", "Running");
  world.add_claude("second, labels: {team: a}", "branch: b");
  world.await_failure(tasks, "second", "BranchLocked");
  world.end_agent("first");
  const Json usage = yaml("{costUSD: '0.75', inputTokens: 100, outputTokens: 7}");
  CHECK(at(world.await_phase("first", "Succeeded"), "status", "usage") == usage);
  CHECK(at(world.get(task_records, uid), "spec", "usage") == usage);
  CHECK_THAT(world.await_failure(tasks, "second", "BudgetBlocked"), ContainsSubstring("maxCostUSD of 0.75"));
  world.await_condition(task_budgets, "b", "Ready", "True", "LimitReached");
  CHECK(at(world.get(task_budgets, "b"), "status", "used") == usage);

  world.remove(tasks, "first");
  world.add_task("other", "prompt: p, branch: b");
  world.end_agent("other");
  world.await_phase("other", "Succeeded");
  CHECK(world.get(builtin::jobs, "second").is_null());

  world.patch(task_budgets, "b", "spec: {maxCostUSD: 2, period: {timezone: Mars/Olympus}}");
  CHECK_THAT(world.await_failure(tasks, "second", "InvalidTaskBudget"), ContainsSubstring("spec.period.timezone"));
  world.remove(task_budgets, "b");
  CHECK(!kube::condition_holds(at(world.await_phase("second", "Running"), "status"), "BudgetBlocked"));
}

std::int64_t count_blocked(const Runs& world) {
  return std::ranges::count_if(world.list(tasks),
                               [](const Json& task) { return at(task, "status").contains("blockedBy"); });
}

TEST_CASE("when a budget opens, as many of eight Tasks start as its estimate leaves room for") {
  Runs world(log_with_outputs("cost-usd: 2"), {.started = false});
  world.add_budget(GENERATE("maxCostUSD: 0", "maxCostUSD: 5"));
  for (int n = 0; n < 8; ++n) world.add_claude(fmt::format("t{}", n));
  world.trimtab.start();
  EVENTUALLY(count_blocked(world) >= 7);
  world.add_budget("maxCostUSD: 5");
  const auto end_running = [&](std::int64_t started) {
    EVENTUALLY(std::ssize(world.list(builtin::jobs)) >= started);
    EVENTUALLY(count_blocked(world) == 8 - started);
    world.trimtab.await_idle();
    REQUIRE(world.jobs_made() == started);
    for (const Json& job : world.list(builtin::jobs)) {
      if (!is_finished(world.get(tasks, kube::key_of(job).name))) world.end_agent(kube::key_of(job).name);
    }
  };
  end_running(1);  // nothing is known of what one costs
  end_running(2);  // nor does one run tell much
  end_running(3);
  world.await_condition(task_budgets, "b", "Ready", "True", "LimitReached");
  world.trimtab.await_idle();
  CHECK(text_at(world.get(task_budgets, "b"), "status", "used", "costUSD") == "6");
  CHECK(world.jobs_made() == 3);
}

TEST_CASE("one cheap run releases one Task, whose tokens count if it is killed, and a long history releases all") {
  Runs world(R"({"type":"assistant","message":{"id":"a","usage":{"input_tokens":2000000,"output_tokens":500000}}})");
  const std::string cheap = "costUSD: 50m, inputTokens: 8000, outputTokens: 2000";
  world.add_record("r", cheap);
  world.add_budget("maxCostUSD: 10");
  CHECK(text_at(world.await_condition(task_budgets, "b", "Ready", "True", "WithinBudget"), "message").empty());
  world.add_claude("killed");
  world.await_phase("killed", "Running");
  for (int n = 0; n < 5; ++n) world.add_claude(fmt::format("t{}", n));
  EVENTUALLY(count_blocked(world) == 5);
  world.end_agent("killed", 137);
  world.await_phase("killed", "Failed");
  EVENTUALLY(integer_at(world.get(task_budgets, "b"), "status", "finishedTasks") == 2);
  world.trimtab.await_idle();
  world.await_condition(task_budgets, "b", "Ready", "True", "LimitExpected");
  CHECK(world.jobs_made() == 1);

  for (int n = 0; n < 10; ++n) world.add_record(fmt::format("r{}", n), cheap);
  world.add_budget("maxCostUSD: 200");
  EVENTUALLY(world.jobs_made() == 6);
}

TEST_CASE("deleting a suspended spawner starts none of its Tasks, and an orphan waits until it is let go") {
  const std::string cascade = GENERATE("background", "foreground", "orphan");
  const Runs world;
  const Json spawner = world.add_spawner("s", "cron: {schedule: '@yearly'}", "suspend: true");
  world.await_ready(task_spawners, "s");
  for (const char* name : {"a", "b"}) {
    world.add_task(
        fmt::format("{}, labels: {{kelos.dev/taskspawner: s}}, ownerReferences: [{{apiVersion: {}, "
                    "kind: TaskSpawner, name: s, uid: {}, controller: true}}]",
                    name, task_spawners.api_version(), kube::uid_of(spawner)));
    world.await_failure(tasks, name, "SpawnerSuspended");
  }
  output_of(world.cluster().kubectl(
      {"delete", "taskspawner", "s", "-n", world.ns(), "--wait=false", "--cascade=" + cascade}));
  world.await_gone(task_spawners, "s");
  if (cascade != "orphan") EVENTUALLY(world.list(tasks).empty());
  world.trimtab.await_idle();
  CHECK(world.jobs_made() == 0);
  if (cascade != "orphan") return;

  EVENTUALLY(world.await_failure(tasks, "a", "SpawnerGone").contains("remove its label"));
  world.patch(tasks, "a", "metadata: {labels: {kelos.dev/taskspawner: null}}");
  world.await_phase("a", "Running");
  CHECK(world.jobs_made() == 1);
  world.add_spawner("s", "cron: {schedule: '@yearly'}");
  world.await_phase("b", "Running");
}

TEST_CASE("a budget blocks an agent that it cannot count, and counts one that is killed, deleted or timed out") {
  Runs world(R"({"type":"turn.completed","usage":{"input_tokens":700,"output_tokens":30}})");
  world.add_budget("maxCostUSD: 20");
  world.add_task("killed, labels: {kelos.dev/taskspawner: s}", "prompt: p, model: m");
  CHECK_THAT(world.await_failure(tasks, "killed", "BudgetBlocked"), ContainsSubstring("maxTasks"));
  world.add_budget("maxCostUSD: 20, maxTasks: 3");
  world.end_agent("killed", 137);
  world.await_phase("killed", "Failed");
  CHECK(integer_at(world.get(builtin::jobs, "killed"), "spec", "activeDeadlineSeconds") == 6h / 1s);
  CHECK(world.trimtab.metric("kelos_task_input_tokens_total",
                             R"(model="m",namespace=")" + world.ns() + R"(",spawner="s",type="codex")") == 700);
  CHECK(world.trimtab.metric("kelos_task_completed_total", R"(phase="Failed")") == 1);
  CHECK(world.trimtab.metric("kelos_task_duration_seconds_bucket", R"(le="3600")") == 1);
  CHECK(world.trimtab.metric("kelos_task_created_total") == 1);

  world.add_task("late", "prompt: p, podOverrides: {activeDeadlineSeconds: 3600}");
  world.await_phase("late", "Running");
  // The Job's controller stops it 14 s from now, and its log goes with its pod.
  const Timestamp started = parse_time(text_at(world.get(builtin::jobs, "late"), "status", "startTime")).value();
  world.patch(builtin::jobs, "late",
              fmt::format("spec: {{activeDeadlineSeconds: {}}}", (-time_until(started) / 1s) + 14));
  world.await(tasks, "late", [](const Json& task) { return at(task, "status").contains("usage"); });
  world.trimtab.proxy().inject("GET", "/log?", {.reply = status_reply(404, "NotFound")});
  world.patch(builtin::jobs, "late", "spec: {activeDeadlineSeconds: 1}");
  world.await_phase("late", "Failed");

  world.add_task("deleted");
  world.await_phase("deleted", "Running");
  world.remove(tasks, "deleted");
  world.await_gone(tasks, "deleted");
  world.add_task("fourth");
  CHECK_THAT(world.await_failure(tasks, "fourth", "BudgetBlocked"), ContainsSubstring("reached its maxTasks of 3"));
  EVENTUALLY(integer_at(world.get(task_budgets, "b"), "status", "used", "inputTokens") == 1400);
}

TEST_CASE("a run whose log cannot be read at once is recorded, and gets its usage later and only once") {
  Runs world;
  world.trimtab.proxy().inject("GET", "/log?", {.reply = status_reply(500, "InternalError")});
  const std::string uid = kube::uid_of(world.add_task("t"));
  world.end_agent("t");
  const Json record = world.await(task_records, uid);
  CHECK(!at(record, "spec").contains("usage"));
  world.serve_log(log_with_outputs("input-tokens: 5"));
  const Json completed =
      world.await(task_records, uid, [](const Json& found) { return at(found, "spec").contains("usage"); });
  CHECK(kube::uid_of(completed) == kube::uid_of(record));
  CHECK_THAT(
      error_of(world.client().patch(world.ref(task_records, uid), yaml("spec: {usage: {inputTokens: 0}}"))).message,
      ContainsSubstring("immutable"));
}

TEST_CASE("the budget and the spawner are asked again when a Job that was refused is made") {
  Runs world;
  world.add_spawner("s", "cron: {schedule: '@yearly'}");
  world.add_budget("maxInputTokens: 100");
  world.trimtab.proxy().inject("PATCH", "/jobs/t", {.reply = status_reply(403, "Forbidden", "exceeded quota")});
  world.add_task("t, labels: {kelos.dev/taskspawner: s}");
  world.await_failure(tasks, "t", "Forbidden");
  world.add_record("r", "inputTokens: 100");
  world.await_failure(tasks, "t", "BudgetBlocked");
  world.trimtab.proxy().heal();
  world.patch(task_spawners, "s", "spec: {suspend: true}");
  world.await_failure(tasks, "t", "SpawnerSuspended");
  world.remove(task_records, "r");
  world.await_condition(task_budgets, "b", "Ready", "True", "WithinBudget");
  world.trimtab.await_idle();
  CHECK(world.jobs_made() == 0);
  world.patch(task_spawners, "s", "spec: {suspend: false}");
  world.await_phase("t", "Running");
}

TEST_CASE("with 200 Tasks waiting beside 1,000 records, a new record or a start costs a few sums and reconciles") {
  Runs world("", {.started = false});
  for (int n = 0; n < 1000; ++n) world.add_record(fmt::format("r{}", n), "inputTokens: 1");
  world.add_budget("maxInputTokens: 1000");
  for (int n = 100; n < 300; ++n) world.add_task(fmt::format("t{}", n));
  world.trimtab.start();
  EVENTUALLY(count_blocked(world) == 200);
  world.trimtab.await_idle();

  const auto reconciles = [&] {
    return world.trimtab.metric("controller_runtime_reconcile_total", R"(controller="task")");
  };
  const double sums_before = world.trimtab.metric("trimtab_budget_sums_total");
  const double reconciles_before = reconciles();
  const std::size_t writes_before = world.trimtab.proxy().requests("PATCH").size();
  world.add_record("new", "inputTokens: 1");
  EVENTUALLY(integer_at(world.get(task_budgets, "b"), "status", "finishedTasks") == 1001);
  world.trimtab.await_idle();
  CHECK(world.trimtab.metric("trimtab_budget_sums_total") - sums_before <= 6);
  CHECK(reconciles() - reconciles_before <= 5);
  CHECK(world.trimtab.proxy().requests("PATCH").size() - writes_before <= 3);

  // An edit is read once by each, and the ten starts that follow wake only those that are next.
  world.add_budget("maxTasks: 1011");
  EVENTUALLY(count_blocked(world) == 190);
  world.trimtab.await_idle();
  CHECK(world.jobs_made() == 10);
  CHECK(reconciles() - reconciles_before <= 200 + (10 * 15));
  CHECK(world.trimtab.proxy().requests("PATCH").size() - writes_before <= 100);
}

TEST_CASE("a budget is added up again only for a change to what it counts of a Task or a record") {
  const Runs world;
  world.add_budget("maxTasks: 3", "matchLabels: {team: a}");
  world.add_record("r, labels: {team: a}", "inputTokens: 1");
  for (const std::string name : {"a", "b"}) {
    world.add_task(name + ", labels: {team: a}");
    world.await_phase(name, "Running");
  }
  world.add_task("waiting, labels: {team: a}");
  world.await_failure(tasks, "waiting", "BudgetBlocked");
  world.await_condition(task_budgets, "b", "Ready", "True", "LimitExpected");
  world.trimtab.await_idle();

  const double sums_before = world.trimtab.metric("trimtab_budget_sums_total");
  for (int n = 0; n < 5; ++n) {
    const std::string note = fmt::format("metadata: {{annotations: {{note: n{}}}}}", n);
    world.patch(tasks, "a", note);
    world.patch(task_records, "r", note);
    world.trimtab.await_idle();
  }
  CHECK(world.trimtab.metric("trimtab_budget_sums_total") == sums_before);

  const bool is_task = GENERATE(true, false);
  world.patch(is_task ? tasks : task_records, is_task ? "a" : "r", "metadata: {labels: {team: b}}");
  world.await_phase("waiting", "Running");
}

}  // namespace
}  // namespace trimtab::spawner
