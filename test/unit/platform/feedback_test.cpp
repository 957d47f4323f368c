#include "families/platform/plan/feedback.hpp"

#include <catch2/generators/catch_generators_range.hpp>

#include "families/platform/api/names.hpp"
#include "runtime/apply/ownership.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// Instances whose node `out` copies a number from the object that their node `in`, or `out` itself, shows them.
struct Copiers {
  Traces traces;
  Instant time = now();
  std::map<std::string, int> written;
  std::map<std::string, int> writes;
  std::string error;

  static Json graph_with(const std::string& name, int value, const std::string& input) {
    return yaml(
        fmt::format("{{metadata: {{namespace: ns, name: {0}}}, spec: {{inputHash: h{2}, renderHash: r{1}, "
                    "nodes: [{{id: out, object: {{data: {{copy: {1}}}}}}}]}}}}",
                    name, value, input));
  }

  /// The instance sees `value` in an object of `maker`'s. Gives whether it has written that.
  bool see(const std::string& name, const std::string& maker, int value, const std::string& new_input = "",
           bool was_stopped = false) {
    Json object = {{"value", value}, {"metadata", Json::object()}};
    if (!maker.empty())
      object["metadata"]["annotations"][runtime::owner_annotation] = runtime::owner_name({graphs, {"ns", maker}});
    const Json observed = {{name == maker ? "out" : "in", object}};
    const auto decide = [&] {
      LiveRender render =
          LiveRender::of(graph_with(name, written[name], ""), graph_with(name, value, new_input), {}, {});
      render.sightings = sightings_of(observed, observed);
      render.was_stopped = was_stopped;
      return decide_feedback(traces, render, time);
    };
    const auto wait = decide();
    if (!wait) error = wait.error().message;
    if (!wait || *wait) return false;
    if (std::exchange(written[name], value) != value) ++writes[name];
    if (!is_slow) REQUIRE(decide().has_value());  // once the graph has acted
    return true;
  }

  /// Each writes one more than the one before it has, again and again.
  void run_ring(const Strings& ring, Duration step) {
    for (int turn = 0; turn < 100; ++turn, time += step) {
      for (std::size_t place = 0; place < ring.size(); ++place) {
        const std::string& before = ring[(place + ring.size() - 1) % ring.size()];
        see(ring[place], before, written[before] + 1);
      }
    }
  }

  bool is_slow = false;  ///< An instance's turn does not come between a write and its echo.
};

TEST_CASE_METHOD(Copiers, "a loop is stopped, whatever the number of instances in it") {
  const Strings ring = GENERATE(Strings{"a"}, Strings{"a", "b"}, Strings{"a", "b", "c", "d"});
  is_slow = GENERATE(false, true);
  CAPTURE(ring, is_slow);
  run_ring(ring, is_slow ? 30s : 1s);
  CHECK_THAT(error, ContainsSubstring("node out: data.copy has changed 10 times"));
  for (const std::string& name : ring) CHECK(writes[name] <= max_echoes + 3);
}

TEST_CASE_METHOD(Copiers, "a loop stays stopped under a new process, until the input or the live value changes") {
  run_ring({"a"}, 1s);
  const int next = written["a"] + 1;
  traces.clear();
  CHECK(!see("a", "a", next, "", true));
  time += 1h;
  CHECK(!see("a", "a", next, "", true));
  const bool edits = GENERATE(false, true);
  CHECK(see("a", "a", edits ? next : 500, edits ? "new" : "", true));
}

TEST_CASE_METHOD(Copiers, "what another writer keeps changing in an instance's own object always lands") {
  const Duration period = GENERATE(100ms, 1000ms, 3000ms, 4900ms, 7000ms);
  const int changes = GENERATE(range(9, 30));
  CAPTURE(period.count(), changes);
  for (int value = 1; value <= changes; ++value, time += period) see("a", "a", value);
  time += 2 * echo_time;
  CHECK(see("a", "a", changes));
  CHECK(error.empty());
}

TEST_CASE_METHOD(Copiers, "a restless value passes through a chain of instances with no wait") {
  for (int value = 1; value <= 50; ++value, time += 100ms) {
    REQUIRE(see("0", "", value));
    for (int link = 1; link < 15; ++link) REQUIRE(see(std::to_string(link), std::to_string(link - 1), value));
  }
}

}  // namespace
}  // namespace trimtab::platform
