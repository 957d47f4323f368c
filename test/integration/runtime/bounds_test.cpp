// Threads and connections grow with the kinds in use, and no one can take all of a pool.

#include <sys/resource.h>

#include "integration/runtime/widgets.hpp"

namespace trimtab::test {
namespace {

/// The entries of a folder of /proc: "task" for threads, or "fd".
std::ptrdiff_t count_of(const Operator& trimtab, const char* what) {
  return std::ranges::distance(
      std::filesystem::directory_iterator(fmt::format("/proc/{}/{}", trimtab.process().id(), what)));
}

void observe_each(const Widgets& test, int from, int to) {
  for (int i = from; i < to; ++i) {
    test.apply(config_map(fmt::format("m{}", i)));
    test.widget(fmt::format("w{}", i), fmt::format("observe: m{}", i));
  }
  EVENTUALLY(test.trimtab.metric("trimtab_objects", "ready=\"true\"") == to);
  test.trimtab.await_idle();
}

TEST_CASE_METHOD(Widgets, "300 objects that each observe another cost the threads and watches of 30") {
  observe_each(*this, 0, 30);
  const auto threads = count_of(trimtab, "task");
  const auto descriptors = count_of(trimtab, "fd");
  observe_each(*this, 30, 300);
  CHECK(count_of(trimtab, "task") <= threads + 10);
  CHECK(count_of(trimtab, "fd") <= descriptors + 10);
  CHECK(trimtab.metric("trimtab_watches") < 10);

  for (const char* number : {"0", "299"}) {
    patch(config_maps, fmt::format("m{}", number), "data: {value: new}");
    EVENTUALLY(text_at(get(widgets, fmt::format("w{}", number)), "status", "observed") == "new");
  }
}

TEST_CASE("50 watched namespaces cost the threads of two") {
  Widgets test;
  test.converge("a");
  const auto threads = count_of(test.trimtab, "task");
  REQUIRE(test.trimtab.stop() == 0);

  OperatorOptions options = test.prepared({.account = "wide"});
  for (int i = 0; i < 48; ++i) options.also_watch.push_back(fmt::format("{}-{}", test.ns(), i));
  const Operator wide(test, options);
  test.converge(test.add_namespace("47") + "/a");
  EVENTUALLY(wide.metric("trimtab_watches") == 100);
  CHECK(count_of(wide, "task") <= threads + 10);
}

/// Each further arena of glibc's would reserve 64 MiB.
struct WidgetsWithOneHeap : Widgets {
  WidgetsWithOneHeap() : Widgets({.environment = {{"MALLOC_ARENA_MAX", "1"}}, .started = false}) {}
};

TEST_CASE_METHOD(WidgetsWithOneHeap,
                 "when no thread can be had, the object that needs one says so, and goes on once one can") {
  // Root has no limit on threads. So a stack is made larger than the address space that is left, which the heap needs
  // too.
  constexpr rlim_t room = 128 * mebibyte;
  rlimit stack{};
  REQUIRE(getrlimit(RLIMIT_STACK, &stack) == 0);
  const rlimit large{2 * room, stack.rlim_max};
  REQUIRE(setrlimit(RLIMIT_STACK, &large) == 0);
  trimtab.start();
  REQUIRE(setrlimit(RLIMIT_STACK, &stack) == 0);

  converge("a");
  const std::string sizes = must(read_file(fmt::format("/proc/{}/statm", trimtab.process().id())));
  rlimit original{};
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_AS, nullptr, &original) == 0);
  const rlimit tight{(std::stoul(sizes) * 4 * kibibyte) + room, original.rlim_max};
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_AS, &tight, nullptr) == 0);

  for (int i = 0; i < 8; ++i) widget(fmt::format("slow{}", i), "async: 3s");
  EVENTUALLY(trimtab.log().contains("StartFailed"));
  converge("a", "2");
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_AS, &original, nullptr) == 0);
  for (int i = 0; i < 8; ++i) await_ready(widgets, fmt::format("slow{}", i));
}

TEST_CASE_METHOD(Widgets, "running out of descriptors ends nothing, and work goes on once there are some") {
  converge("a");
  rlimit original{};
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_NOFILE, nullptr, &original) == 0);
  const rlimit tight{static_cast<rlim_t>(count_of(trimtab, "fd")), original.rlim_max};
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_NOFILE, &tight, nullptr) == 0);
  for (int i = 0; i < 4; ++i) widget(fmt::format("w{}", i), fmt::format("observe: m{}", i));
  EVENTUALLY(trimtab.log().contains("Too many open files"));
  REQUIRE(prlimit(trimtab.process().id(), RLIMIT_NOFILE, &original, nullptr) == 0);

  apply(config_map("m3", "seen"));
  EVENTUALLY(text_at(get(widgets, "w3"), "status", "observed") == "seen");
}

TEST_CASE_METHOD(Widgets, "a namespace whose requests hang leaves a worker to the others") {
  const std::string tenant = add_namespace("tenant");
  std::stop_source release;
  const std::string stuck = tenant + "/configmaps/";
  proxy().inject("PATCH", stuck, {.before = [token = release.get_token()] { sleep_for(patience, token); }});
  for (int i = 0; i < 24; ++i) simple(fmt::format("{}/slow{}", tenant, i));
  EVENTUALLY(!proxy().requests("PATCH", stuck).empty());
  converge("a");
  CHECK(must(client().list({config_maps, tenant, "", kube::LabelSelector::exists("trimtab.dev/owner-uid")})).empty());
  release.request_stop();
  await_ready(widgets, tenant + "/slow23");
}

}  // namespace
}  // namespace trimtab::test
