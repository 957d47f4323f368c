#include "base/hash.hpp"
#include "families/spawner/api/budget.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/api/workspace.hpp"
#include "families/spawner/controller/task/agent_log.hpp"
#include "families/spawner/controller/task/redaction.hpp"
#include "families/spawner/controller/task/spawner_hold.hpp"
#include "families/spawner/programs/attempts.hpp"
#include "specs.hpp"

namespace trimtab::spawner {
namespace {

TaskBudget budget_with(const std::string& limits) {
  return must(
      decode(yaml("spec: {taskSelector: {}, period: {type: Daily}, " + limits + "}"), "Invalid", decode_task_budget));
}

TEST_CASE("a budget counts what runs, and what has not reported, by an estimate") {
  using enum Run::When;
  const auto costing = [](Run::When when, const char* dollars) {
    return Run{when, "claude-code", {parse_nanodollars(dollars), 10, 10}};
  };
  const Run running{Running, "claude-code"};
  const Run silent{Today, "claude-code"};
  struct Row {
    const char* limits;
    std::vector<Run> runs;
    bool admits;
  };
  for (int number = 0;
       const auto& [limits, runs, admits] : std::vector<Row>{
           {"maxCostUSD: 5", {}, true},
           {"maxCostUSD: 0", {}, false},
           {"maxCostUSD: 5", {running}, false},
           {"maxCostUSD: 5", {costing(Today, "0"), running}, false},
           {"maxCostUSD: 5", {costing(Yesterday, "9")}, true},
           {"maxCostUSD: 5", {costing(Yesterday, "2"), running}, false},
           {"maxCostUSD: 5", {costing(Yesterday, "2"), costing(Yesterday, "2"), running}, true},
           {"maxCostUSD: 5", {costing(Today, "2"), running, running}, false},
           {"maxCostUSD: 5", {costing(Today, "2"), silent, silent}, false},
           {"maxCostUSD: 5", std::vector(9, silent), true},
           {"maxCostUSD: 5", std::vector(10, silent), false},
           {"maxCostUSD: 5, maxTasks: 3", {{Running, "codex"}, {Today, "codex"}}, true},
           {"maxTasks: 2", {costing(Yesterday, "1"), silent}, true},
           {"maxTasks: 2", {running, silent}, false},
           {"maxOutputTokens: 25", {costing(Today, "1"), {Running, "codex"}}, false},
           {"maxOutputTokens: 25", {costing(Yesterday, "1"), costing(Today, "1"), {Running, "codex"}}, true},
           {"maxInputTokens: 20", {costing(Today, "1"), {Running, "codex"}}, false}}) {
    INFO("row " << ++number);
    const TaskBudget budget = budget_with(limits);
    CHECK(!budget.limit_expected(budget.spending_of(runs)) == admits);
  }
  CHECK(budget_with("maxCostUSD: 5").can_count("claude-code"));
  CHECK(!budget_with("maxCostUSD: 5").can_count("gemini"));
  CHECK(budget_with("maxCostUSD: 5, maxOutputTokens: 9").can_count("gemini"));
}

TEST_CASE("a budget lets one more Task run at once for every two that have reported, while it has room") {
  struct Row {
    const char* limits;
    std::size_t reports;
    const char* each;
    int at_once;
  };
  for (const auto& [limits, reports, each, at_once] : std::vector<Row>{{"maxCostUSD: 10", 0, "0.05", 1},
                                                                       {"maxCostUSD: 10", 1, "0.05", 1},
                                                                       {"maxCostUSD: 10", 3, "0.05", 2},
                                                                       {"maxCostUSD: 10", 9, "0", 1},
                                                                       {"maxCostUSD: 100", 10, "0.05", 6},
                                                                       {"maxCostUSD: 1000", 40, "1", 21},
                                                                       {"maxCostUSD: 43", 40, "1", 2},
                                                                       {"maxCostUSD: 403", 400, "1", 2},
                                                                       {"maxInputTokens: 1000", 1, "1", 1},
                                                                       {"maxInputTokens: 1000", 4, "1", 3},
                                                                       {"maxTasks: 9", 1, "1", 8}}) {
    INFO(limits << " after " << reports << " of " << each);
    const TaskBudget budget = budget_with(limits);
    std::vector<Run> runs(reports, {Run::When::Today, "claude-code", {parse_nanodollars(each), 10, 10}});
    while (!budget.limit_expected(budget.spending_of(runs))) runs.push_back({Run::When::Running, "claude-code"});
    CHECK(std::ssize(runs) - static_cast<int>(reports) == at_once);
  }
}

TEST_CASE("tokens that have no cost count at the price that other runs show, and no less than a run's estimate") {
  using enum Run::When;
  const auto claude = [](Run::When when, const char* usage) {
    return Run{when, "claude-code", Usage::of(yaml(usage))};
  };
  const Run cheap = claude(Yesterday, "{costUSD: '0.05', inputTokens: 8000, outputTokens: 2000}");
  const Run dear = claude(Yesterday, "{costUSD: 3, inputTokens: 600000}");
  const Run killed = claude(Today, "{inputTokens: 2000000, outputTokens: 500000}");
  const Run brief = claude(Today, "{inputTokens: 5}");
  const Run evicted{Today, "claude-code", usage_of_pods({cheap.usage, killed.usage})};
  const Run never_resumed{Today, "claude-code", usage_of_pods({{0, 0, 0}, killed.usage})};
  const std::vector<std::pair<std::vector<Run>, std::string>> cases{
      {{cheap, killed}, "12.5"},
      {{cheap, killed, killed, brief}, "26"},
      {{cheap, brief}, "1"},
      {{dear, brief}, "3"},
      {{cheap, claude(Today, "{}")}, "1"},
      {{cheap, killed, claude(Running, "{}")}, "25"},
      {{killed}, "25"},
      {{evicted}, "12.55"},
      {{cheap, never_resumed}, "12.5"},
      {{cheap, {Today, "codex", killed.usage}}, "0"},
      {{cheap, claude(Today, "{inputTokens: 9223372036854775807}")}, "9000000000"}};
  for (const auto& [runs, dollars] : cases)
    CHECK(format_dollars(budget_with("maxCostUSD: 10").spending_of(runs).expected.nanodollars.value_or(-1)) == dollars);
  CHECK(Usage::of(evicted.usage.json()).unpriced_tokens == 2'500'000);
  CHECK(!usage_of_pods({killed.usage, killed.usage}).unpriced_tokens);
}

TEST_CASE("a spawner's Task starts only while that is there, and is neither suspended nor being deleted") {
  const std::string labelled = "labels: {kelos.dev/taskspawner: s}";
  const std::string reference = "ownerReferences: [{kind: TaskSpawner, name: s, uid: u, controller: true}]";
  const std::string number = "annotations: {trimtab.dev/task-number: '1'}";
  const auto task = [](const Strings& metadata, const char* reason = "BudgetBlocked") {
    return yaml(fmt::format("{{metadata: {{{}}}, status: {{conditions: [{{type: Ready, reason: {}}}]}}}}",
                            join(metadata, ", "), reason));
  };
  const Json active = yaml("{metadata: {name: s, uid: u}}");
  const Json suspended = yaml("{metadata: {name: s, uid: u}, spec: {suspend: true}}");
  const Json deleting = yaml("{metadata: {name: s, uid: u, deletionTimestamp: '2026-01-01T00:00:00Z'}}");
  const Json successor = yaml("{metadata: {name: s, uid: v}}");
  const Json none;
  const auto reason = [](const Json& held, const Json& by) {
    const auto hold = spawner_hold(held, by);
    return hold ? hold->reason : std::string();
  };
  CHECK(reason(task({labelled, reference}), active).empty());
  CHECK(reason(task({labelled, reference}), suspended) == "SpawnerSuspended");
  for (const Json& gone : {deleting, successor, none}) {
    CHECK(reason(task({labelled, reference}), gone) == "SpawnerGone");
    CHECK(reason(task({reference}), gone) == "SpawnerGone");
  }
  for (const Json& orphan :
       {task({labelled, number}), task({labelled}, "SpawnerSuspended"), task({labelled}, "SpawnerGone")}) {
    CHECK(reason(orphan, deleting) == "SpawnerGone");
    CHECK(reason(orphan, none) == "SpawnerGone");
    CHECK(reason(orphan, successor).empty());
  }
  CHECK(reason(task({number}, "SpawnerGone"), none).empty());
  CHECK(reason(task({labelled}), none).empty());
}

TEST_CASE("a spawner's record keeps the newest of its attempts, as many as fit") {
  Json status = {{"totalTasksCreated", 5000}};
  for (int n = 0; n < 5000; ++n) {
    status["attempts"][fmt::format("s-{}", n)] =
        Json{{"failures", 1}, {"gone", format_micro_time(Timestamp(1'800'000'000s) + std::chrono::seconds(n))}};
  }
  const Json kept = at(spawner_record().lasting(status), "attempts");
  CHECK(at(kept, "s-4999") == at(status, "attempts", "s-4999"));
  CHECK((kept.size() > 1000 && !kept.contains("s-0")));
  CHECK(runtime::record_annotations({.status = status}, spawner_record(), false).has_value());
}

TEST_CASE("a URL whose login cannot be told from the rest is refused, and not quoted") {
  const auto problems_with = [](const std::string& url) {
    Problems problems;
    const Json spec = {{"repo", url},
                       {"remotes", Json::array({{{"name", "r"}, {"url", url}}})},
                       {"skills", Json::array({{{"source", url}}})},
                       {"upstreamRepo", url},
                       {"type", "codex"}};
    const Json object = {{"spec", spec}};
    decode_workspace(Field(object, problems));
    decode_agent_config(Field(object, problems));
    decode_agent(Field(spec, problems), false);
    return problems.errors;
  };
  for (const char* login :
       {"https://bob:pa/SECRET", "https://bob:12/SECRET", "http://to/SECRET", "https://bob:a@b/SECRET",
        "https://bob:a#SECRET", "https://bob:a?SECRET", "git://bob:SECRET"}) {
    const Strings errors = problems_with(std::string(login) + "@git.example/acme/shop");
    CHECK(errors.size() == 4);
    CHECK(!join(errors, "").contains("SECRET"));
  }
  for (const char* url :
       {"https://bob:pa%2Fss@git.example/a/b", "https://bob:a@b@git.example:8443/a/b", "git@git.example:a/b"})
    CHECK(problems_with(url).empty());
}

TEST_CASE("an item waits one poll after its Task has gone, and twice as long for each failure, across restarts") {
  Timestamp time(1'800'000'000s);
  Attempts attempts;
  const auto task = [&](const char* phase) {
    return Json{{"metadata", {{"name", "s-1"}}}, {"status", {{"phase", phase}, {"completionTime", format_time(time)}}}};
  };
  // Gives the minutes that it then waits. With no phase, its end is missed.
  const auto run = [&](const char* phase) {
    attempts.observe({{"s-1", Json()}}, {}, time);
    attempts.observe({}, phase == nullptr ? std::vector<Json>() : std::vector<Json>(1, task(phase)), time);
    int minutes = 0;
    for (; attempts.holds_back("s-1", {}, 5min, time); time += 5min, minutes += 5) {
      attempts = Attempts::of(attempts.json());
      attempts.observe({}, {}, time);
      attempts.keep_only({}, 5min, time);
    }
    return minutes;
  };
  CHECK(run("Succeeded") == 5);
  CHECK(run("Failed") == 10);
  CHECK(run(nullptr) == 20);
  for (int n = 0; n < 70; ++n) run("Failed");
  CHECK(run("Failed") == 24 * 60);
  CHECK(run("Succeeded") == 5);

  attempts.observe({{"s-1", task("Failed")}}, {}, time);
  attempts.observe({}, {}, time + 1min);
  CHECK(attempts.holds_back("s-1", time - 1s, 5min, time + 1min));
  CHECK(!attempts.holds_back("s-1", time + 1s, 5min, time + 1min));
  attempts.keep_only({}, 5min, time + 1h);
  CHECK(attempts.json().is_null());
}

TEST_CASE("outputs are the lines between the last pair of markers") {
  const Outputs outputs = parse_outputs(
      "---KELOS_OUTPUTS_START---\nquoted: 1\n---KELOS_OUTPUTS_END---\nsee ---KELOS_OUTPUTS_START---\n"
      "---KELOS_OUTPUTS_START---\r\n pr: 1 \r\n\npr: a: b\n: c\nplain\n---KELOS_OUTPUTS_END---\nlate: 1");
  CHECK(outputs.lines == Strings{"pr: 1", "pr: a: b", ": c", "plain"});
  CHECK(outputs.results == TextMap{{"pr", "a: b"}});
  CHECK(parse_outputs("---KELOS_OUTPUTS_END---\n---KELOS_OUTPUTS_START---\na: b").lines.empty());
}

TEST_CASE("the usage of an agent that was killed is added up from its events") {
  const std::string message =
      R"({"type":"assistant","message":{"id":"a","usage":{"input_tokens":5,"output_tokens":2}}})";
  const std::string turn = R"({"type":"turn.completed","usage":{"input_tokens":5,"output_tokens":2}})";
  const std::string step = R"({"type":"step_finish","part":{"tokens":{"input":5,"output":2}}})";
  const std::vector<std::pair<Strings, std::string>> cases{
      {{message, message, R"({"type":"assistant","message":{"id":"b","usage":{"input_tokens":1}}})"},
       "{inputTokens: 6, outputTokens: 2}"},
      {{message, R"({"type":"result","total_cost_usd":0.25,"usage":{"input_tokens":9,"output_tokens":4}})"},
       "{costUSD: '0.25', inputTokens: 9, outputTokens: 4}"},
      {{turn, "noise", turn, turn.substr(0, 50)}, "{inputTokens: 10, outputTokens: 4}"},
      {{step, step}, "{inputTokens: 10, outputTokens: 4}"},
      {{R"({"type":"result","stats":{"input_tokens":3,"output_tokens":1}})"}, "{inputTokens: 3, outputTokens: 1}"},
      {{R"({"type":"result","usage":{"inputTokens":3,"outputTokens":-1}})"}, "{inputTokens: 3}"},
      {{"said: " + turn, R"({"type":"turn.completed","usage":"tokens"})"}, "null"}};
  for (const auto& [lines, usage] : cases) CHECK(usage_in_events(join(lines, "\n")).json() == yaml(usage));
}

TEST_CASE("credentials are taken out of outputs, also from inside other values and from base64") {
  const Strings values{"plain-key-1\n",
                       R"({"tokens": {"refresh": "nested-key"}, "url": "https://mcp.example/v1"})",
                       "Bearer bearer-key",
                       "url.https://ann:password-1@git.example/a.insteadOf",
                       "main",
                       "url.https://bob:hunter2%40key@git.example/a.insteadOf"};
  const std::string renewed = "ghs_" + std::string(36, 'x');
  for (const auto& [printed, stored] :
       TextMap{{"key: plain-key-1 plain-key-1", "key: (hidden) (hidden)"},
               {"nested-key bearer-key password-1", "(hidden) (hidden) (hidden)"},
               {"hunter2%40key hunter2@key", "(hidden) (hidden)"},
               {"token: " + renewed, "token: (hidden)"},
               {"remote: https://bob:pw@git.example/a", "remote: https://bob:(hidden)@git.example/a"},
               {"response: " + base64_encode("It is plain-key-1."), "response: " + base64_encode("It is (hidden).")},
               {"branch: main", "branch: main"},
               {"pr: https://mcp.example/v1", "pr: https://mcp.example/v1"}})
    CHECK(redacted({printed}, values) == Strings{stored});
}

}  // namespace
}  // namespace trimtab::spawner
