#include "base/hash.hpp"
#include "families/spawner/api/budget.hpp"
#include "families/spawner/controller/task/agent_log.hpp"
#include "families/spawner/controller/task/redaction.hpp"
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
  for (int number = 0; const auto& [limits, runs, admits] :
                       std::vector<Row>{{"maxCostUSD: 5", {}, true},
                                        {"maxCostUSD: 0", {}, false},
                                        {"maxCostUSD: 5", {running}, false},
                                        {"maxCostUSD: 5", {costing(Today, "0"), running}, false},
                                        {"maxCostUSD: 5", {costing(Yesterday, "9")}, true},
                                        {"maxCostUSD: 5", {costing(Yesterday, "2"), running, running}, true},
                                        {"maxCostUSD: 5", {costing(Today, "2"), running, running}, false},
                                        {"maxCostUSD: 5", {costing(Today, "2"), silent, silent}, false},
                                        {"maxCostUSD: 5", std::vector(9, silent), true},
                                        {"maxCostUSD: 5", std::vector(10, silent), false},
                                        {"maxCostUSD: 5, maxTasks: 3", {{Running, "codex"}, {Today, "codex"}}, true},
                                        {"maxTasks: 2", {costing(Yesterday, "1"), silent}, true},
                                        {"maxTasks: 2", {running, silent}, false},
                                        {"maxOutputTokens: 25", {costing(Today, "1"), {Running, "codex"}}, true},
                                        {"maxInputTokens: 20", {costing(Today, "1"), {Running, "codex"}}, false}}) {
    INFO("row " << ++number);
    const TaskBudget budget = budget_with(limits);
    CHECK(!budget.limit_expected(budget.spending_of(runs)) == admits);
  }
  CHECK(budget_with("maxCostUSD: 5").can_count("claude-code"));
  CHECK(!budget_with("maxCostUSD: 5").can_count("gemini"));
  CHECK(budget_with("maxCostUSD: 5, maxOutputTokens: 9").can_count("gemini"));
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
  const Strings values{"plain-key-1\n", R"({"tokens": {"refresh": "nested-key"}, "url": "https://mcp.example/v1"})",
                       "Bearer bearer-key", "url.https://ann:password-1@git.example/a.insteadOf", "main"};
  const std::string renewed = "ghs_" + std::string(36, 'x');
  for (const auto& [printed, stored] :
       TextMap{{"key: plain-key-1 plain-key-1", "key: (hidden) (hidden)"},
               {"nested-key bearer-key password-1", "(hidden) (hidden) (hidden)"},
               {"token: " + renewed, "token: (hidden)"},
               {"remote: https://bob:pw@git.example/a", "remote: https://bob:(hidden)@git.example/a"},
               {"response: " + base64_encode("It is plain-key-1."), "response: " + base64_encode("It is (hidden).")},
               {"branch: main", "branch: main"},
               {"pr: https://mcp.example/v1", "pr: https://mcp.example/v1"}})
    CHECK(redacted({printed}, values) == Strings{stored});
}

}  // namespace
}  // namespace trimtab::spawner
