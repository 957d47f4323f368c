#include "families/nodetask/record.hpp"
#include "faults/story.hpp"
#include "integration/nodetask/fixture.hpp"

namespace trimtab::faults {
namespace {

using nodetask::node_tasks;

/// A task restarts one of a StatefulSet's two pods, whose successor has the same name, and goes when its time is up.
/// Then a rolling restart replaces both, each once.
class RestartStory : public Story {
 public:
  explicit RestartStory(Saboteur& saboteur) {
    saboteur.tap("run", world_.trimtab.proxy(), world_.ns());
    world_.workload("StatefulSet", "db", 2);
    originals_ = world_.run_pods(2);
    seen_.insert(originals_.begin(), originals_.end());
  }

  test::Operator& trimtab() override { return world_.trimtab; }
  void play_kubelet() override {
    for (const Json& pod : run_pending_pods(world_)) seen_.insert(kube::uid_of(pod));
  }

  std::vector<Step> steps() override {
    const auto complete = [this] { return is_ready(world_.get(node_tasks, "t")); };
    const std::string task = nodetask::task_manifest("t", "nodeRef: {name: db}", "podUID: " + originals_.at(1));
    return {{"create", [this, task] { world_.apply(task); }, complete},
            {"change", [this] { world_.patch(node_tasks, "t", "spec: {ttlSecondsAfterFinished: 3600}"); }, complete},
            {"expire", [this] { world_.patch(node_tasks, "t", "spec: {ttlSecondsAfterFinished: 0}"); },
             [this] { return world_.get(node_tasks, "t").is_null(); }},
            {"roll", [this] { world_.apply(nodetask::rolling_manifest("all", "name: db")); },
             [this] { return is_ready(world_.get(node_tasks, "all")); }}};
  }

  std::vector<Json> objects() const override { return world_.list(node_tasks); }

  Portrait portrait() const override {
    Json facts;
    for (const Json& pod : world_.list(kube::builtin::pods))
      facts[kube::key_of(pod).name] = std::ranges::contains(originals_, kube::uid_of(pod)) ? "original" : "restarted";
    facts["pods so far"] = seen_.size();
    // The record repeats the status, with its times inside one text.
    return portray(objects(), facts, {{runtime::record_annotation}});
  }

 private:
  nodetask::Restarts world_{false};
  Strings originals_;
  std::set<std::string> seen_;  ///< A pod that is restarted twice makes one more.
};

}  // namespace

std::unique_ptr<Story> nodetask_story(Saboteur& saboteur) { return std::make_unique<RestartStory>(saboteur); }

}  // namespace trimtab::faults
