#include "runtime/engine/queue.hpp"

#include "runtime/apply/fight.hpp"
#include "runtime/engine/async_task.hpp"
#include "runtime/engine/noise.hpp"
#include "runtime/engine/rate_limit.hpp"
#include "support/expect.hpp"

namespace trimtab::runtime {
namespace {

using namespace test;

struct Queued {
  Metrics metrics;
  Instant time = now();
  Queue queue{metrics, 32, [this] { return time; }};
  int lane = queue.open_lane("family", "test");

  Work item(const std::string& name) const { return {lane, {.name = name}}; }
  std::string take() { return queue.try_take().value().key.name; }
  bool is_empty() { return metrics.render().contains("workqueue_depth{controller=\"test\",name=\"test\"} 0\n"); }
};

TEST_CASE_METHOD(Queued, "fresh work goes ahead of the backlog, without starving it") {
  for (const char* name : {"old", "promoted"}) queue.add(item(name), Priority::Backlog);
  for (int i = 0; i < 2; ++i) queue.add(item("promoted"), Priority::Fresh);
  for (int i = 0; i < 20; ++i) queue.add(item(std::to_string(i)), Priority::Fresh);
  Strings order(22);
  for (std::string& name : order) name = take();
  CHECK(order[0] == "promoted");
  CHECK(order[7] == "old");
  CHECK(is_empty());
}

TEST_CASE_METHOD(Queued,
                 "an item is with one worker at a time, and returns for news but not for that worker's own write") {
  queue.add(item("a"), Priority::Fresh);
  take();
  queue.add(item("a"), Priority::Fresh, 7);
  queue.add(item("a"), Priority::Fresh, 9);
  CHECK(is_empty());
  queue.done(item("a"), {7}, std::nullopt);
  CHECK(take() == "a");
  queue.add(item("a"), Priority::Fresh, 11);
  queue.done(item("a"), {11}, std::nullopt);
  CHECK(is_empty());
}

TEST_CASE_METHOD(Queued, "a delayed item comes when it is due, or sooner for news") {
  for (const char* name : {"soon", "late"}) queue.add(item(name), Priority::Fresh);
  queue.done(item(take()), {}, 50ms);
  queue.done(item(take()), {}, 1h);
  CHECK(!queue.try_take());
  time += 50ms;
  CHECK(take() == "soon");
  queue.add(item("late"), Priority::Fresh);
  CHECK(take() == "late");
}

TEST_CASE_METHOD(Queued, "news that comes after thousands of a worker's own writes is not dropped") {
  queue.add(item("a"), Priority::Fresh);
  take();
  std::set<Cause> own;
  for (Cause cause = 1; cause < 5'000; ++cause) queue.add(item("a"), Priority::Fresh, *own.insert(cause).first);
  queue.add(item("a"), Priority::Fresh, 9'999);
  queue.done(item("a"), own, std::nullopt);
  CHECK(take() == "a");
}

TEST_CASE("no family and no namespace holds every worker") {
  Metrics metrics;
  Queue queue(metrics, 8);
  const int tasks = queue.open_lane("spawner", "task");
  const int networks = queue.open_lane("sriov", "network");
  const auto taken_of = [&](int lane, const std::string& ns) {
    for (int i = 0; i < 24; ++i) queue.add({lane, {ns, std::to_string(i)}}, Priority::Fresh);
    int taken = 0;
    while (queue.try_take()) ++taken;
    return taken;
  };
  CHECK(taken_of(tasks, "busy") == 6);
  SECTION("the family's last one is for its other namespaces") {
    CHECK(taken_of(tasks, "other") == 1);
    CHECK(taken_of(tasks, "third") == 0);
  }
  SECTION("the namespace's last one is for its other families") {
    CHECK(taken_of(networks, "busy") == 1);
    queue.done({tasks, {"busy", "0"}}, {}, std::nullopt);
    CHECK(queue.try_take());
    CHECK(!queue.try_take());
  }
}

TEST_CASE_METHOD(Queued, "namespaces take turns") {
  for (int i = 0; i < 3; ++i) queue.add({lane, {"busy", std::to_string(i)}}, Priority::Fresh);
  queue.add({lane, {"quiet", "late"}}, Priority::Fresh);
  CHECK(Strings{take(), take(), take(), take()} == Strings{"0", "late", "1", "2"});
}

TEST_CASE("a few repairs go at once, then each waits longer up to a minute, and calm ends the fight") {
  Fight fight;
  Instant time = now();
  for (int repair = 0; repair < 5; ++repair) fight.note_repair(time);
  CHECK(!fight.is_on(time));
  for (const auto pause : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
    fight.note_repair(time);
    CHECK(fight.next_repair() - time == pause);
    time = fight.next_repair();
    CHECK(fight.is_on(time));
  }
  time = fight.over_at();
  fight.note_repair(time);
  CHECK((!fight.is_on(time) && fight.next_repair() == time));
}

TEST_CASE(
    "reconciles that keep coming to nothing are slowed, until the object changes, is written for or has had calm") {
  Noise noise;
  const Instant time = now();
  for (int reconcile = 0; reconcile <= 20; ++reconcile) {
    CHECK(noise.next_reconcile(1) <= time);
    noise.note_reconcile(1, false, time);
  }
  CHECK(noise.next_reconcile(1) == time + 1s);
  CHECK(noise.next_reconcile(2) <= time);
  const auto [wrote, delay, is_slowed] =
      GENERATE(table<bool, Duration, bool>({{false, 1s, true}, {true, 1s, false}, {false, 3s, false}}));
  noise.note_reconcile(1, wrote, time + delay);
  CHECK((noise.next_reconcile(1) > time + delay) == is_slowed);
}

TEST_CASE("a rate limit lets a second's worth through, and spaces the rest") {
  RateLimit limit(1);
  CHECK(limit.reserve() == 0ms);
  for (int call = 0; call < 99; ++call) limit.reserve();
  const Duration wait = limit.reserve();
  CHECK((wait > 90s && wait <= 100s));
}

struct Tasks {
  std::atomic<int> finished = 0;
  Instant time = now();
  TaskPool pool{{.total = 4, .per_tenant = 3, .per_group = 2, .retries = 1}};

  void advance(AsyncTask& task, AsyncTask::Body body) {
    task.advance(pool, {}, std::move(body), [this] { ++finished; });
  }
};

TEST_CASE_METHOD(Tasks, "slow work that throws is a failure, which is tried again with backoff") {
  AsyncTask task([this] { return time; });
  const auto throwing = [](const std::stop_token&) -> Result<AsyncTask::Value> { throw std::runtime_error("oops"); };
  for (const Duration longest : {1s, 2s, 4s}) {
    const int before = finished;
    advance(task, throwing);
    EVENTUALLY(finished == before + 1);
    advance(task, throwing);
    CHECK(error_of(*task.latest()).message == "oops");
    const Duration wait = task.retry_in().value();
    CHECK((wait >= longest / 2 && wait <= longest));
    time += wait;
  }
}

TEST_CASE_METHOD(Tasks, "slow work stops when it is dropped") {
  std::atomic<bool> running = false;
  {
    AsyncTask task;
    advance(task, [&](const std::stop_token& stop) {
      running = true;
      return std::make_shared<const bool>(sleep_for(1h, stop));
    });
    EVENTUALLY(running.load());
    CHECK(task.latest() == nullptr);
  }
  EVENTUALLY(finished == 1);
}

TEST_CASE_METHOD(Tasks, "work that hangs, or has failed before, leaves threads for the rest") {
  std::atomic<int> hanging = 0;
  const auto hang = [&](const std::stop_token& stop) {
    ++hanging;
    sleep_for(1h, stop);
  };
  for (int i = 0; i < 16; ++i) {
    must(pool.submit({.tenant = "a", .group = "one repository"}, hang));
    must(pool.submit({.is_retry = true, .tenant = "b", .group = std::to_string(i)}, hang));
  }
  must(pool.submit({.tenant = "c", .group = "good"}, [this](const std::stop_token&) { ++finished; }));
  EVENTUALLY((finished == 1 && hanging == 3));
}

}  // namespace
}  // namespace trimtab::runtime
