#include <catch2/generators/catch_generators_range.hpp>
#include <random>
#include <ranges>

#include "families/platform/plan/rollout.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;
using Decision = RolloutDecision;
using Move = InstanceReport::Move;

std::string revision_named(char digit) { return "sha256:" + std::string(64, digit); }

/// A Transform and its instances, with no cluster. An instance's name begins with the digit of its wave.
struct Simulation {
  explicit Simulation(const std::string& names) {
    history.put_in_use({revision_named('a')});
    for (const std::string& name : split(names, ' ')) {
      instances.push_back({.name = name,
                           .wave = static_cast<std::size_t>(name[0] - '0'),
                           .movable = true,
                           .reached = revision_named('a'),
                           .revision = revision_named('a'),
                           .settled = true,
                           .ready = true});
    }
    decide();
  }

  InstanceReport& operator[](const std::string& name) {
    return *std::ranges::find(instances, name, &InstanceReport::name);
  }
  std::string target() const { return history.entries.back().revision; }
  void publish(char digit) {
    history.put_in_use({.revision = revision_named(digit), .unfinished = true});
    approved.clear();
  }

  /// Through JSON, as after a failover.
  Decision::State decide() {
    auto [next, state] =
        decide_rollout(policy, Rollout::of(stored, time), {target(), history, instances, approved, expected, time});
    stored = next.json();
    if (std::holds_alternative<Decision::Done>(state) && next.has_finished()) history.entries.back().unfinished = false;
    return state;
  }

  void move(InstanceReport& each, bool works) const {
    const bool is_owed =
        each.move == Move::WasReady && history.is_unfinished(each.revision) && history.is_unfinished(target());
    each.move = each.ready || is_owed ? Move::WasReady : Move::WasNotReady;
    each.reached = each.revision = target();
    each.ready = works;
    each.failed = !works;
    each.since = time;
  }

  /// Lets the instances of each step move, until something else is waited for. Gives that, and the order.
  std::string run(const Strings& breaking = {}) {
    Strings order;
    for (;;) {
      const Decision::State state = decide();
      const std::size_t before = order.size();
      for (const std::string& name : strings_of(at(stored, "step"))) {
        if (!std::ranges::contains(instances, name, &InstanceReport::name) || (*this)[name].revision == target())
          continue;
        move((*this)[name], !std::ranges::contains(breaking, name));
        order.push_back(name);
      }
      if (order.size() > before) continue;
      order.emplace_back(std::array{"done", "moving", "halted", "soaking", "approval"}.at(state.index()));
      return join(order, " ");
    }
  }

  /// The last digit of the revision that each wave is at.
  std::string waves_at() const {
    std::string digits;
    for (const Json& wave : at(stored, "waves")) digits += text_at(wave, "revision").back();
    return digits;
  }

  RolloutPolicy policy{.max_in_flight = 1,
                       .progress_deadline = 10min,
                       .waves = {{.name = "staging", .soak = 30min},
                                 {.name = "canaries", .soak = 1h},
                                 {.name = "production", .manual = true}}};
  History history;
  std::vector<InstanceReport> instances;
  std::set<std::string> approved;
  std::optional<std::size_t> expected;
  Timestamp time = Timestamp() + 1000h;
  Json stored;
};

TEST_CASE("waves go in their order, each after its approval and the soak of the one before") {
  Simulation fleet("2a 2b 1a 0z 0y");
  fleet.publish('b');
  CHECK(fleet.run() == "0z 0y soaking");
  CHECK(fleet.waves_at() == "baa");
  fleet.time += 29min;
  CHECK(fleet.run() == "soaking");
  fleet.time += 1min;
  CHECK(fleet.run() == "1a soaking");
  fleet.time += 1h;
  CHECK(fleet.run() == "approval");
  fleet.approved = {"production"};
  CHECK(fleet.run() == "2a 2b done");
  CHECK(fleet.waves_at() == "bbb");

  fleet["0z"].ready = false;
  fleet["0z"].failed = true;
  CHECK(fleet.run() == "done");  // a rollout that has ended stays so
}

TEST_CASE("an instance that has moved halts the rollout if it was Ready, unless it has been edited, paused or pinned") {
  const auto [words, minutes, state] = GENERATE(table<const char*, int, const char*>({
      {"failed", 0, "halted"},
      {"", 9, "moving"},
      {"", 11, "halted"},
      {"failed edited", 0, "1a soaking"},
      {"failed broken-before", 0, "1a soaking"},
      {"failed pinned", 0, "1a soaking"},
  }));
  CAPTURE(words, minutes);
  const auto has = [&](const char* word) { return std::ranges::contains(split(words, ' '), word); };
  Simulation fleet("0a 0b 1a 2a");
  fleet.publish('b');
  fleet.run();
  fleet.time += 30min;
  InstanceReport& first = fleet["0a"];
  first.ready = false;
  first.since = fleet.time;
  first.failed = has("failed");
  first.movable = !has("pinned");
  if (has("edited")) first.move = Move::EditedSince;
  if (has("broken-before")) first.move = Move::WasNotReady;
  fleet.time += minutes * 1min;
  CHECK(fleet.run() == state);
  if (std::string(state) != "halted") return;

  CHECK(fleet.waves_at() == "aaa");
  first.ready = true;
  first.failed = false;
  CHECK(fleet.run() == "soaking");  // from the start
  CHECK(fleet.waves_at() == "baa");
}

TEST_CASE("a second mistake reaches no others, and a way back waits for no soak, approval or halt") {
  Simulation fleet("0a 1a 1b 2a");
  fleet.policy.waves[0].soak = 0s;
  fleet.publish('b');
  CHECK(fleet.run({"1a"}) == "0a 1a halted");
  fleet.publish('c');
  CHECK(fleet.run({"1a"}) == "1a halted");
  fleet.publish('a');
  CHECK(fleet.run({"1a"}) == "1a 0a done");
  fleet.publish('b');  // which has never finished
  CHECK(fleet.run({"1a"}) == "0a 1b 1a soaking");
}

TEST_CASE("instances that cannot move neither block a wave nor soak it, and get no approval by being left out") {
  Simulation fleet("0a 1a 2a");
  fleet["0a"].movable = fleet["2a"].movable = false;
  fleet.publish('b');
  CHECK(fleet.run() == "1a soaking");
  fleet.time += 1h;
  CHECK(fleet.run() == "done");
  CHECK(fleet.waves_at() == "bba");
  fleet["0a"].movable = fleet["2a"].movable = true;
  CHECK(fleet.run() == "0a approval");

  fleet.policy.waves[0].soak = fleet.policy.waves[1].soak = 0s;
  fleet.publish('c');
  CHECK(fleet.run({"0a"}) == "0a halted");
  fleet.publish('b');  // nor by a way back
  CHECK(fleet.run() == "0a approval");
}

TEST_CASE("a rollout stands still until a restore has brought its instances") {
  Simulation fleet("0a 1a 2a");
  fleet.publish('b');
  fleet.run();
  fleet.time += 2h;
  fleet.expected = 3;
  const InstanceReport staging = fleet["0a"];
  fleet.instances.erase(fleet.instances.begin());
  CHECK(fleet.run() == "halted");
  fleet.instances.push_back(staging);
  CHECK(fleet.run() == "1a soaking");
}

TEST_CASE("a new instance starts where its wave is, and a pin cannot run ahead of that") {
  Json transform = yaml(
      "{metadata: {name: app}, spec: {rollout: {waves: [{name: staging, namespaceSelector: {matchLabels: {env: "
      "test}}}]}}}");
  Simulation fleet("0a 1a");
  fleet.policy.waves = {{.name = "staging", .soak = 1h}, {}};
  fleet.publish('b');
  fleet.run();
  transform["status"] = {
      {"resolvedCueRef", {{"digest", fleet.target()}}}, {"history", fleet.history.json()}, {"rollout", fleet.stored}};
  const auto [env, pin, told, revision] = GENERATE(table<const char*, char, char, char>({{"test", ' ', ' ', 'b'},
                                                                                         {"live", ' ', ' ', 'a'},
                                                                                         {"test", 'b', ' ', 'b'},
                                                                                         {"live", 'b', ' ', '!'},
                                                                                         {"test", 'a', ' ', 'a'},
                                                                                         {"test", 'c', ' ', '!'},
                                                                                         {"test", ' ', 'a', 'a'},
                                                                                         {"test", ' ', 'c', '!'}}));
  CAPTURE(env, pin, told);
  Json instance = yaml("metadata: {name: new, namespace: shop}");
  if (pin != ' ') instance["metadata"]["annotations"][pin_annotation] = revision_named(pin);
  if (told != ' ') instance["status"]["revision"] = revision_named(told);
  const auto found = revision_for(transform, instance, "", [&](const std::string&) -> Result<Json> {
    return yaml(fmt::format("metadata: {{labels: {{env: {}}}}}", env));
  });
  CHECK(found.value_or("!").back() == revision);
}

TEST_CASE("whatever happens, no instance moves without its approval, and a good revision reaches all") {
  const unsigned seed = GENERATE(range(1U, 301U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  Simulation fleet("0a 0b 1a 1b 1c 2a 2b 2c");
  fleet.policy.max_in_flight = 1 + (random() % 3);
  for (int turn = 0; turn < 60; ++turn) {
    InstanceReport& one = fleet.instances[random() % fleet.instances.size()];
    const auto act = random() % 12;
    if (act == 0) fleet.publish("abcd"[random() % 4]);
    if (act == 1) fleet.approved = {"production"};
    if (act == 2) one.movable = !one.movable;
    if (act == 3) one.failed = !(one.ready = !one.ready);
    if (act > 8) fleet.time += 25min;
    const Json before = fleet.stored;
    const bool halted = std::holds_alternative<Decision::Halted>(fleet.decide());
    const Rollout rollout = Rollout::of(fleet.stored, {});
    for (const std::string& name : rollout.step) {
      InstanceReport& each = fleet[name];
      if (each.revision == fleet.target() || !each.movable) continue;
      const bool is_new =
          !std::ranges::contains(at(before, "step"), Json(name)) || text_at(before, "revision") != fleet.target();
      if (is_new && each.wave == 2 && rollout.waves[2].state != Rollout::Progress::State::Done)
        CHECK((rollout.way_back || !fleet.approved.empty()));
      if (is_new && text_at(before, "revision") == fleet.target()) CHECK(!halted);
      if (random() % 2 == 0) fleet.move(each, random() % 5 > 0);
    }
  }
  for (InstanceReport& each : fleet.instances) each.movable = true;
  fleet.publish('e');
  fleet.approved = {"production"};
  for (int hour = 0; hour < 3; ++hour, fleet.time += 1h) fleet.run();
  CHECK(fleet.run() == "done");
  CHECK(std::ranges::all_of(fleet.instances, [](const auto& each) { return each.revision == revision_named('e'); }));
}

}  // namespace
}  // namespace trimtab::platform
