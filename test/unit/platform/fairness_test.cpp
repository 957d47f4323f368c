#include <atomic>

#include "families/platform/controller/admission/wording.hpp"
#include "families/platform/render/renderer.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// A renderer that notes the order in which instances are answered.
struct Race {
  explicit Race(Duration deadline, Duration quick_time) : cue({.deadline = deadline}), lanes(2, quick_time) {}
  ~Race() { renderer.stop(); }

  std::optional<Result<Json>> ask(const std::string& name, const std::string& mood, const std::string& revision = "a",
                                  bool has_failed = false) {
    const Json input = {{"metadata", {{"name", name}, {"namespace", "b"}}}, {"spec", {{"mood", mood}}}};
    const auto finished = [this, name] {
      const std::scoped_lock lock(mutex);
      order.push_back(name);
    };
    return renderer.render({name, revision, input, finished, false, has_failed}, [&] { return Result<Module>(module); })
        .transform([](const Renderer::Answer& answer) { return answer.output; });
  }
  Strings answered() {
    const std::scoped_lock lock(mutex);
    return order;
  }

  Module module = must(Cue({.deadline = patience})
                           .load(must(snapshot_of(TextMap{{"module.cue", R"(import "list"
#Input: mood: string
#Render: {input: _, output: nodes: [
  if input.spec.mood == "wrong" {input.spec.mood & 1},
  if input.spec.mood == "endless" {[for a in _r for b in _r for c in _r if c < 0 {a}]},
]}
_r: list.Range(0, 999, 1))"}})),
                                 {}));
  std::atomic<Duration> skipped = 0ms;
  std::mutex mutex;
  Strings order;
  runtime::Metrics metrics;
  Cue cue;
  Lanes lanes;
  Renderer renderer{cue, lanes, Renderer::default_batch_size, [this] { return now() + skipped.load(); }};
};

TEST_CASE("a good instance goes ahead of four that run into cue's deadline, in its batch or in others") {
  const bool one_revision = GENERATE(true, false);
  Race race(1h, 1s);
  for (const char* name : {"w", "x", "y", "z"}) CHECK(!race.ask(name, "endless", one_revision ? "a" : name));
  CHECK(!race.ask("good", "calm"));
  race.renderer.start(race.metrics);
  EVENTUALLY(!race.answered().empty());
  CHECK(race.answered() == Strings{"good"});
  CHECK(race.ask("good", "calm").value().has_value());
}

TEST_CASE("a good instance goes ahead of 200 that have failed before") {
  Race race(patience, patience);
  for (int number = 0; number < 200; ++number) CHECK(!race.ask(std::to_string(number), "wrong", "a", true));
  CHECK(!race.ask("good", "calm"));
  race.renderer.start(race.metrics);
  EVENTUALLY(!race.answered().empty());
  CHECK(race.answered().front() == "good");
}

TEST_CASE("an instance that has missed the deadline is tried again less and less often") {
  Race race(100ms, patience);
  race.renderer.start(race.metrics);
  std::vector<Duration> waits;
  for (std::size_t attempt = 1; attempt <= 3; ++attempt) {
    CHECK(!race.ask("slow", "endless"));
    EVENTUALLY(race.answered().size() == attempt);
    waits.push_back(error_of(race.ask("slow", "endless").value()).retry_after.value());
    race.skipped = race.skipped.load() + waits.back();
  }
  CHECK(waits.back() > waits.front());
}

TEST_CASE("work that never ends is cut short in the quick lane, and cannot fill the processes from the slow one") {
  Lanes lanes(2, 10ms);
  const auto endless = [](const std::stop_token& stop) { sleep_for(1h, stop); };
  CHECK(!lanes.run(Lanes::Lane::Quick, {}, endless));

  std::atomic<int> running = 0;
  std::vector<std::jthread> modules;
  modules.reserve(4);
  for (int count = 0; count < 4; ++count) {
    modules.emplace_back([&](const std::stop_token& stop) {
      lanes.run(Lanes::Lane::Slow, stop, [&](const std::stop_token& cut) {
        ++running;
        endless(cut);
      });
    });
  }
  EVENTUALLY(running > 0);
  int beside = 0;
  lanes.run(Lanes::Lane::Quick, {}, [&](const std::stop_token&) { beside = running; });
  CHECK(beside == 1);
}

TEST_CASE("a plan puts losses first, and says so when the API server has no room for all of it") {
  Plan plan{.losses = {{"Secret a/b", true}}, .creates = Strings(500, "ConfigMap a/b"), .remarks = {"two\nlines"}};
  CHECK(warnings_for(plan, false) == Strings{"this replaces Secret a/b", "two lines"});
  const Strings full = warnings_for(plan, true);
  CHECK(join(full, "").size() <= 4096);
  CHECK_THAT(full.back(), ContainsSubstring("more warnings") && !ContainsSubstring("deletes"));
  plan.losses.resize(500, plan.losses.front());
  CHECK_THAT(warnings_for(plan, false).back(), ContainsSubstring("this deletes or replaces more"));
}

}  // namespace
}  // namespace trimtab::platform
