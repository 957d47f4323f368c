#include "families/nodetask/wave.hpp"

#include <random>

#include "families/nodetask/revisions.hpp"
#include "kube/builtin.hpp"
#include "support/expect.hpp"

namespace trimtab::nodetask {
namespace {

using namespace test;
using kube::builtin::daemon_sets;
using kube::builtin::deployments;
using kube::builtin::stateful_sets;

Workload workload_from(const kube::Resource& resource, std::int64_t size, const std::string& spec) {
  Json object = {{"metadata", {{"namespace", "shop"}, {"name", "db"}}}, {"spec", yaml("{" + spec + "}")}};
  object["spec"]["replicas"] = object["status"]["desiredNumberScheduled"] = size;
  return Workload::of(resource, object);
}

/// One letter for each ordinal. An original is R for Ready, L for a Ready leader, U for unready, T for terminating or S
/// for stuck. A successor is r or u, - is a missing pod, and b is an unready pod that is not to be restarted.
Wave wave_for(const kube::Resource& resource, const std::string& spec, std::string_view letters, std::int64_t limit,
              std::int64_t unavailable_at_start, const Consent& consent = {}) {
  Workload workload = workload_from(resource, std::ssize(letters), spec);
  Start start{.pods = std::ssize(letters), .unavailable = unavailable_at_start};
  for (int ordinal = 0; const char letter : letters) {
    const std::string name = fmt::format("db-{}", ordinal++);
    if (letter != 'b') start.originals.insert(name);
    if (letter == '-') continue;
    Pod pod{.key = {"shop", name},
            .uid = letter == 'r' || letter == 'u' ? "new" : name,
            .node = "node-" + name,
            .ready = std::string_view("RLr").contains(letter),
            .stuck = letter == 'S'};
    if (letter == 'T' || letter == 'S') pod.deadline = Timestamp();
    if (letter == 'L') pod.labels = kube::FlatLabels(yaml("metadata: {labels: {role: leader}}"));
    workload.pods.push_back(pod);
  }
  return plan_wave(workload, start, {{limit}, kube::LabelSelector::equals("role", "leader")}, consent);
}

std::string summary_of(const Wave& wave) {
  std::string text = fmt::format("{} restarted;", wave.restarted);
  for (const Pod& pod : wave.pods) text += " remove " + pod.key.name;
  return wave.state == Wave::State::Done ? text + " done" : fmt::format("{} {}{}", text, wave.reason, wave.message);
}

constexpr const char* in_order = "podManagementPolicy: OrderedReady";
constexpr const char* one_by_one = "updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}";
constexpr const char* surge_only = "strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}";

TEST_CASE("the next pods are those whose removal makes nothing worse") {
  const auto [resource, spec, pods, limit, unavailable, expected] =
      GENERATE(table<kube::Resource, std::string, std::string, int, int, std::string>({
          {stateful_sets, "", "RRRRR", 2, 0, "0 restarted; remove db-4 remove db-3 "},
          {stateful_sets, "", "RRRur", 2, 0, "1 restarted; StatefulSet shop/db has 4 of 5 pods Ready, and pod db-3 on"},
          {stateful_sets, "", "RRRRT", 2, 0, "0 restarted; pod db-4 on node node-db-4 is terminating"},
          {stateful_sets, "", "RRRRL", 9, 0, "remove db-3 remove db-2 remove db-1 remove db-0 "},
          {stateful_sets, "", "rrrrL", 1, 0, "4 restarted; remove db-4"},
          {stateful_sets, "", "rrrr-", 1, 0, "4 restarted; StatefulSet shop/db has 4 of 5 pods Ready"},
          {stateful_sets, "", "rrrrr", 1, 0, "5 restarted; done"},
          {stateful_sets, in_order, "UUUUU", 3, 5, "0 restarted; remove db-0 "},
          {stateful_sets, in_order, "uUUUU", 3, 5, "0 restarted; StatefulSet shop/db has 0 of 5"},
          {stateful_sets, in_order, "rUUUU", 1, 4, "1 restarted; remove db-1 "},
          {stateful_sets, "", "bU", 1, 0, "0 restarted; remove db-1 "},
          {stateful_sets, "", "bR", 1, 1, "no other pod may go"},
          {stateful_sets, "", "UUUU-", 1, 5, "0 restarted; StatefulSet shop/db has 0 of 5"},
          {stateful_sets, "", "RRSRR", 1, 1, "pod db-2 on node node-db-2; with maxUnavailable 1, no other pod may go"},
          {stateful_sets, "", "RRSRR", 2, 1, "0 restarted; remove db-4 "},
          {stateful_sets, "", "RRSRR", 2, 0, "0 restarted; remove db-4 "},
          {stateful_sets, "", "RRuRR", 2, 1, "0 restarted; remove db-4 "},
          {stateful_sets, in_order, "RRSRR", 2, 1, "0 restarted; remove db-1 "},
          {stateful_sets, in_order, "rrSRR", 2, 1, "no later pod would be made again"},
          {stateful_sets, in_order, "LrSRR", 2, 1, "no later pod would be made again"},
          {stateful_sets, one_by_one, "RRRRR", 3, 0, "0 restarted; remove db-4 "},
          {stateful_sets, one_by_one, "RRSRR", 3, 1, "with its own maxUnavailable of 1"},
          {daemon_sets, one_by_one, "RRSRR", 1, 1, "0 restarted; remove db-4 "},
          {daemon_sets, one_by_one, "RUSRR", 1, 2, "0 restarted; remove db-1 "},
          {daemon_sets, one_by_one, "RRRRS", 1, 0, "no other pod may go"},
          {daemon_sets, one_by_one, "rrSrr", 1, 1, "4 restarted; DaemonSet shop/db has 4 of 5 pods Ready; stuck past"},
          {deployments, surge_only, "R", 1, 0, "Use kubectl rollout restart deployment/db -n shop"},
          {deployments, surge_only, "U", 1, 1, "0 restarted; remove db-0 "},
          {deployments, "strategy: {type: Recreate}", "R", 1, 0, "0 restarted; remove db-0 "},
      }));
  CAPTURE(resource.kind, spec, pods, limit);
  const Wave wave = wave_for(resource, spec, pods, limit, unavailable);
  CHECK_THAT(summary_of(wave), ContainsSubstring(expected));
  CHECK(std::ranges::count(wave.pods, true, [&](const Pod& pod) {
          return expected.contains("remove " + pod.key.name);
        }) == std::ssize(wave.pods));
}

TEST_CASE("a successor is awaited although a rollout has made more pods than the workload wants") {
  Workload workload = workload_from(deployments, 1, "");
  workload.pods = {{.key = {"shop", "old"}, .uid = "old", .ready = true}, {.key = {"shop", "new"}, .uid = "new"}};
  CHECK_THAT(summary_of(plan_wave(workload, {{"gone"}, 2}, {}, {})), ContainsSubstring("pod new is not Ready"));
  workload.pods.push_back({.key = {"shop", "next"}, .uid = "next"});
  CHECK(plan_wave(workload, {{"gone", "next", "old"}, 3}, {}, {}).pods.empty());
}

TEST_CASE("accepting the gap lifts the workload's own limit, and not the task's") {
  CHECK(wave_for(deployments, surge_only, "RRRRR", 2, 0, {.gap = true}).pods.size() == 2);
}

TEST_CASE("a workload's own limit is rounded as its controller rounds it") {
  const auto limit = [](const kube::Resource& resource, int size, const std::string& update) {
    const char* field = resource == deployments ? "strategy" : "updateStrategy";
    return workload_from(resource, size,
                         fmt::format("{}: {{type: RollingUpdate, rollingUpdate: {{{}}}}}", field, update))
        .max_unavailable.value_or(-1);
  };
  CHECK(limit(deployments, 3, "maxUnavailable: 25%, maxSurge: 25%") == 0);
  CHECK(limit(deployments, 9, "maxUnavailable: 25%, maxSurge: 25%") == 2);
  CHECK(limit(deployments, 3, "maxUnavailable: 25%, maxSurge: 0%") == 1);
  CHECK(limit(daemon_sets, 11, "maxUnavailable: 10%, maxSurge: 0") == 2);
  CHECK(limit(daemon_sets, 11, "maxUnavailable: 0, maxSurge: 1") == 0);
  CHECK(limit(stateful_sets, 3, "maxUnavailable: 10%") == 1);
  CHECK(limit(stateful_sets, 3, "partition: 0") == -1);
}

TEST_CASE("a difference of templates names each field, and quotes only images") {
  const Json before = yaml("spec: {containers: [{name: db, image: 'postgres:15', env: [{name: KEY, value: old}]}]}");
  Json after = before;
  after["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = "now";
  Json labelled = before;
  labelled["metadata"] = Json::object();
  CHECK(template_difference(labelled, after).empty());
  after["spec"] = yaml(R"(containers: [{name: proxy, image: envoy},
    {name: db, image: 'postgres:17', env: [{name: KEY, value: hunter2}]}])");
  CHECK(template_difference(labelled, after) ==
        "spec.containers.db.image from postgres:15 to postgres:17, spec.containers.db.env.KEY.value, "
        "spec.containers.proxy");
}

TEST_CASE("a pod would change if its successor comes from another revision, which a partition decides") {
  Json set = yaml(R"({spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}},
    status: {currentRevision: old, updateRevision: new}})");
  std::vector<Json> revisions;
  for (const char* name : {"old", "new"}) {
    revisions.push_back(
        yaml(fmt::format("{{metadata: {{name: {0}, ownerReferences: [{{uid: u}}]}}, data: {{spec: {{template: {{spec: "
                         "{{hostname: {0}}}}}}}}}}}",
                         name)));
  }
  Workload workload{.ref = {stateful_sets}, .uid = "u"};
  const kube::FlatLabels old(yaml("metadata: {labels: {controller-revision-hash: old}}"));
  workload.pods.push_back({.key = {.name = "db-0"}, .labels = old});
  CHECK(!may_be_outdated(workload, set));
  workload.pods.push_back({.key = {.name = "db-1"}, .labels = old});
  REQUIRE(may_be_outdated(workload, set));
  note_template_changes(workload, set, revisions);
  CHECK(workload.pods[0].template_change.empty());
  CHECK(workload.pods[1].template_change == "spec.hostname");
}

/// A workload's controller and its kubelets, which act one pod at a time and in any order.
class SeededWorld {
 public:
  /// Without `faults`, every node works and every successor becomes Ready.
  SeededWorld(unsigned seed, bool faults) : random_(seed) {
    const std::vector<kube::Resource>& kinds = workload_resources();
    workload_ = {.ref = {kinds.at(below(kinds.size()))}, .observed = true};
    const std::size_t size = 1 + below(8);
    workload_.desired_pods = static_cast<std::int64_t>(size);
    if (workload_.ref.resource == stateful_sets && one_in(2)) workload_.first_ordinal = 0;
    if (one_in(2)) workload_.max_unavailable = below(3) + (faults ? 0 : 1);
    for (std::size_t index = 0; index < size; ++index) {
      places_.push_back({.node_is_dead = faults && one_in(8), .is_broken = faults && one_in(6)});
      make_pod(index).ready = !places_.back().node_is_dead && !one_in(5);
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  const Workload& workload() const { return workload_; }
  bool is_held_back(const Pod& pod) const { return waits_for_earlier(static_cast<std::size_t>(pod.ordinal())); }

  void evict(const Pod& chosen) {
    Pod& pod = *std::ranges::find(workload_.pods, chosen.uid, &Pod::uid);
    pod.ready = false;
    pod.deadline = Timestamp();
  }

  void step() {
    const std::size_t index = below(places_.size());
    Place& place = places_[index];
    const auto is_there = [&](const Pod& pod) { return std::cmp_equal(pod.ordinal(), index); };
    const auto pod = std::ranges::find_if(workload_.pods, is_there);
    const bool is_taken = std::ranges::any_of(workload_.pods, [&](const Pod& each) {
      return is_there(each) && !(each.is_terminating() && workload_.replaces_at_once());
    });
    if (!is_taken && !waits_for_earlier(index)) {
      make_pod(index);
    } else if (pod != workload_.pods.end() && pod->is_terminating() && !pod->stuck) {
      pod->stuck = place.node_is_dead;
      if (!pod->stuck) workload_.pods.erase(pod);
    } else {
      for (Pod& each : workload_.pods)
        each.ready |= is_there(each) && !each.is_terminating() && !each.uid.starts_with("first") && !place.is_broken;
    }
  }

 private:
  struct Place {
    bool node_is_dead = false;
    bool is_broken = false;  ///< No successor becomes Ready.
    int pods_made = 0;
  };

  bool waits_for_earlier(std::size_t index) const {
    const auto is_earlier = [&](const Pod& pod) { return pod.ready && std::cmp_less(pod.ordinal(), index); };
    return workload_.first_ordinal && std::cmp_less(std::ranges::count_if(workload_.pods, is_earlier), index);
  }

  Pod& make_pod(std::size_t index) {
    const int earlier = places_.at(index).pods_made++;
    return workload_.pods.emplace_back(
        Pod{.key = {.name = fmt::format("db-{}", index)},
            .uid = fmt::format("{}-{}-{}", earlier == 0 ? "first" : "next", index, earlier)});
  }

  std::mt19937 random_;
  Workload workload_;
  std::vector<Place> places_;
};

TEST_CASE("on any workload a restart keeps to its limits, counts only successors, and ends if nothing is wrong") {
  std::map<Wave::State, int> endings;
  for (unsigned seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    const bool faults = seed % 3 != 0;
    SeededWorld world(seed, faults);
    const Workload& workload = world.workload();
    const Pace pace{world.one_in(3) ? Amount{40, true} : Amount{1 + static_cast<std::int64_t>(world.below(3))}};
    const Consent consent{.gap = world.one_in(4)};
    const std::int64_t limit =
        std::min(pace.limit_for(workload), consent.gap ? 99 : workload.max_unavailable.value_or(99));
    const std::size_t budget = faults ? world.below(4) : 0;  // how many must stay Ready
    Start start = Start::of(workload, {});
    const auto count = [&](const auto& wanted) { return std::ranges::count_if(workload.pods, wanted); };
    const std::int64_t ready_at_start = count(&Pod::ready);

    Wave wave;
    std::string broken;
    for (int step = 0; step < 400 && wave.state != Wave::State::Done && broken.empty(); ++step) {
      start.unavailable = std::min(start.unavailable, workload.unavailable());
      wave = plan_wave(workload, start, pace, consent);
      if (wave.restarted > count([](const Pod& pod) { return pod.ready && pod.uid.starts_with("next"); }))
        broken = "a pod with no successor counts as restarted";
      if (std::ranges::any_of(wave.pods, [&](const Pod& pod) { return world.is_held_back(pod); }))
        broken = "a pod goes that would not be made again";
      for (const Pod& pod : wave.pods) {
        if (!pod.uid.starts_with("first") || pod.is_terminating()) broken = "a pod goes twice";
        if (pod.ready && (std::cmp_less_equal(count(&Pod::ready), budget) || world.one_in(10))) break;
        world.evict(pod);
        if (pod.ready && workload.ref.resource != daemon_sets && workload.unavailable() > limit)
          broken = "more pods are unavailable than the limit";
      }
      if (count(&Pod::ready) < ready_at_start - limit) broken = "it is further below where it began than the limit";
      if (workload.desired_pods - count([](const Pod& pod) { return !pod.is_leaving(); }) >
          2 * pace.limit_for(workload))
        broken = "more pods are missing than one wave of each kind";
      world.step();
    }
    REQUIRE(broken.empty());
    if (!faults) REQUIRE(wave.state == Wave::State::Done);
    if (wave.state == Wave::State::Done) REQUIRE(wave.restarted == workload.desired_pods);
    ++endings[wave.state];
  }
  for (const Wave::State ending : {Wave::State::Done, Wave::State::Wait, Wave::State::Refused})
    CHECK(endings[ending] > 10);
}

}  // namespace
}  // namespace trimtab::nodetask
