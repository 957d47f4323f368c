// Strangers and members act on a public repository in a seeded order, while agents fail and trimtab restarts.

#include <random>

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

/// Each run costs a dollar, reported or not. Each text of a stranger's is a word of its own, such as "<eve7>".
class PublicRepository : Runs {
 public:
  explicit PublicRepository(unsigned seed) : random_(seed) {
    add_record("yesterday", "costUSD: 1", 24h);
    raise_budget();
    add(task_spawners, "s", R"(when: {githubIssues: {labels: [agent], pollInterval: 1s}}, taskTemplate: {
      type: claude-code, credentials: {type: none}, workspaceRef: {name: shop}, ttlSecondsAfterFinished: 0,
      promptTemplate: "{{.Title}} {{.Body}} {{.Comments}}"})");
    poll_ = spawner_command("s");
    poll_.arguments.emplace_back("--one-shot");
    open("eve");
  }

  void step() {
    time_ += 1min;
    const std::size_t issue = random_() % texts_.size();
    const auto number = static_cast<std::int64_t>(issue + 1);
    const std::vector<std::function<void()>> acts{
        [&] { open("eve"); },
        [&] { open("octocat"); },
        [&] { rewrite(issue, "title"); },
        [&] { rewrite(issue, "body"); },
        [&] { github.add(fmt::format("{}/{}/comments", issues, number), {{"body", word()}, {"user", user("eve")}}); },
        [&] { github.edit(issues, number, "labeler[bot]", yaml("label: agent"), time_); },
        [&] { vouch(issue); },
        [&] { vouch(issue); },
        [&] { end_one(log_with_outputs("cost-usd: 1"), 0); },
        [&] { end_one("", 137); },
        [&] { delete_one(); },
        [&] { raise_budget(); },
        [&] { restart_operator(); }};
    acts[random_() % acts.size()]();
    output_of(must(run_process(poll_, {.deadline = patience})));  // a new process each time
    check();
  }

  /// So that a walk in which nothing ever started cannot pass.
  void check_that_it_has_worked() {
    open("eve");
    time_ += 1min;
    vouch(texts_.size() - 1);
    output_of(must(run_process(poll_, {.deadline = patience})));
    CHECK_THAT(text_at(await(tasks, fmt::format("s-{}", texts_.size())), "spec", "prompt"), ContainsSubstring("<eve"));
    trimtab.await_idle();
    while (is_more_to_start()) {
      EVENTUALLY((!is_more_to_start() || !running_task().empty()));
      end_one(log_with_outputs("cost-usd: 1"), 0);
    }
    trimtab.await_idle();
    check();
    // A run that has not reported counts as a tenth of the limit, where that is more than its dollar.
    CHECK((jobs_made() >= std::min<std::int64_t>(dollars_, 10) || !is_any_waiting()));
    CHECK((jobs_made() > 0 && jobs_made() <= dollars_));
  }

 private:
  static constexpr const char* issues = "/repos/acme/shop/issues";

  static Json user(const std::string& login) { return {{"login", login}}; }
  std::string word() { return fmt::format("<eve{}>", ++words_); }

  /// With the label, as from a template.
  void open(const std::string& author) {
    const TextMap& text =
        texts_.emplace_back(author == "eve" ? TextMap{{"title", word()}, {"body", word()}} : TextMap());
    Json issue = text;
    issue.update({{"user", user(author)}, {"created_at", format_time(time_)}, {"labels", yaml("[{name: agent}]")}});
    github.add(issues, issue);
  }

  void rewrite(std::size_t issue, const std::string& part) {
    if (texts_[issue].empty()) return;  // a stranger cannot edit a member's issue
    texts_[issue][part] = word();
    github.edit(issues, static_cast<std::int64_t>(issue + 1), "eve", {{part, texts_[issue][part]}}, time_);
  }

  void vouch(std::size_t issue) {
    for (const auto& [part, text] : texts_[issue]) vouched_.insert(text);
    github.edit(issues, static_cast<std::int64_t>(issue + 1), "octocat", yaml("label: agent"), time_);
  }

  /// Empty if none runs.
  std::string running_task() {
    for (const Json& task : list(tasks)) {
      if (phase_of(task) != "Running" || kube::is_deleting(task)) continue;
      runs_.insert(kube::uid_of(task));
      return kube::key_of(task).name;
    }
    return "";
  }

  void end_one(const std::string& log, int exit_code) {
    const std::string name = running_task();
    if (name.empty()) return;
    serve_log(log);
    end_agent(name, exit_code);
    await_gone(tasks, name);
  }

  void delete_one() {
    const std::string name = running_task();
    if (!name.empty()) remove(tasks, name);
  }

  void raise_budget() { add_budget(fmt::format("maxCostUSD: {}", dollars_ += 2)); }

  void restart_operator() {
    trimtab.kill();
    trimtab.start();
  }

  bool is_any_waiting() const {
    return std::ranges::any_of(list(tasks), [](const Json& task) { return !at(task, "status").contains("jobName"); });
  }

  bool is_more_to_start() const {
    const Json status = at(get(task_budgets, "b"), "status");
    return is_any_waiting() && (integer_at(status, "runningTasks") > 0 ||
                                text_at(kube::find_condition(status, "Ready"), "reason") == "WithinBudget");
  }

  void check() {
    for (const Json& task : list(tasks)) {
      if (at(task, "status").contains("jobName")) runs_.insert(kube::uid_of(task));
      std::string prompt = text_at(task, "spec", "prompt");
      for (const std::string& text : vouched_) {
        if (prompt.contains(text)) prompt.erase(prompt.find(text), text.size());
      }
      REQUIRE_THAT(prompt, !ContainsSubstring("<eve"));
    }
    REQUIRE(std::ssize(runs_) <= dollars_);
  }

  std::mt19937 random_;
  Command poll_;
  Timestamp time_ = wall_clock() - 24h;
  std::vector<TextMap> texts_;  ///< What a stranger has written in each issue.
  std::set<std::string> vouched_;
  std::set<std::string> runs_;  ///< The UIDs of the Tasks that were seen with a Job.
  int words_ = 0;
  std::int64_t dollars_ = 0;
};

TEST_CASE("in a seeded walk no stranger's text reaches a prompt unvouched, and the bill stays within the budget") {
  const auto seed = static_cast<unsigned>(parse_integer(environment_variable("SEED").value_or("")).value_or(1));
  PublicRepository repository(seed);
  for (int step = 1; step <= 80; ++step) {
    INFO("seed " << seed << ", step " << step);
    repository.step();
  }
  repository.check_that_it_has_worked();
}

}  // namespace
}  // namespace trimtab::spawner
