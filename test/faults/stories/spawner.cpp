#include "families/spawner/api/restore.hpp"
#include "faults/story.hpp"
#include "integration/spawner/fixture.hpp"

namespace trimtab::faults {
namespace {

using spawner::task_spawners;
using spawner::tasks;

/// A TaskSpawner turns an issue into a Task and a comment. Its token is rotated, the Task succeeds, and both go.
/// `trimtab spawn` runs while its Deployment exists, behind a proxy of its own, as the sender "spawn".
class AgentStory : public Story {
 public:
  explicit AgentStory(Saboteur& saboteur) : saboteur_(saboteur) {
    saboteur.tap("run", world_.trimtab.proxy(), world_.ns(), serve_log);
    world_.github.add(issues, test::yaml("{title: mend it}"));
  }

  test::Operator& trimtab() override { return world_.trimtab; }
  void kill_pods() override { spawn_.reset(); }

  void play_kubelet() override {
    for (const Json& pod : run_pending_pods(world_)) {
      if (agents_end_ && !kube::label_of(pod, spawner::task_label).empty() &&
          text_at(pod, "status", "phase") == "Running")
        world_.patch(kube::builtin::pods, kube::key_of(pod).name, "status: {phase: Succeeded}", "status");
    }
    if (world_.get(kube::builtin::deployments, "s").is_null()) {
      spawn_.reset();
    } else if (!spawn_) {
      launch_spawn();
    }
  }

  std::vector<Step> steps() override {
    const auto running = [this] { return has_reported("Running", "accepted", 1); };
    return {{"create", [this] { world_.add_spawner("s", "githubIssues: {reporting: {enabled: true}}"); }, running},
            {"change",
             [this] {
               outdated_pod_ = at(world_.get(kube::builtin::deployments, "s"), "spec", "template");
               world_.patch(kube::builtin::secrets, "github", "stringData: {GITHUB_TOKEN: ghp_stand_in}");
               world_.patch(task_spawners, "s", "spec: {maxConcurrency: 2}");
             },
             running},
            {"finish", [this] { agents_end_ = true; }, [this] { return has_reported("Succeeded", "succeeded", 0); }},
            {"delete",
             [this] {
               world_.github.set(issues, Json::array());
               world_.remove(tasks, "s-1");
               world_.remove(task_spawners, "s");
             },
             [this] { return world_.list(tasks).empty() && world_.list(task_spawners).empty(); }}};
  }

  std::vector<Json> objects() const override {
    namespace builtin = kube::builtin;
    const std::string& ns = world_.ns();
    return objects_in(world_, {{task_spawners, ns},
                               {tasks, ns},
                               {builtin::deployments, ns},
                               {builtin::jobs, ns},
                               {builtin::role_bindings, ns, "kelos-spawner"}});
  }

  Portrait portrait() const override {
    std::vector<Json> portrayed = objects();
    Json facts = {{"comments", world_.github.content(thread).size()},
                  {"records", world_.list(spawner::task_records).size()}};
    for (Json& object : portrayed) {
      if (text_at(object, "kind") == "Task") facts["comment"] = text_at(world_.github.content(thread)[0], "body");
      if (const auto record = parse_json(kube::annotation_of(object, runtime::record_annotation)))
        facts["started"] = true_at(*record, "status", "started");
      if (!text_at(object, "apiVersion").starts_with("kelos.dev")) object.erase("status");
    }
    facts["runs"] = std::ranges::count_if(world_.trimtab.writes(), [](const test::Write& write) {
      return write.resource == "jobs" && write.status == 201;
    });
    return portray(
        portrayed, facts,
        {{"podName", runtime::record_annotation, "deployment.kubernetes.io/revision"}, {world_.github.url()}});
  }

 private:
  static constexpr const char* issues = "/repos/acme/shop/issues";
  static constexpr const char* thread = "/repos/acme/shop/issues/1/comments";

  static std::optional<test::Fault> serve_log(const test::Passing& request) {
    if (!request.is("GET", "/log?")) return std::nullopt;
    return test::Fault{
        .reply = HttpResponse{.body = "---KELOS_OUTPUTS_START---\npr: 7\ncost-usd: 1\n---KELOS_OUTPUTS_END---\n"}};
  }

  bool has_reported(const std::string& phase, const std::string& report, int active) const {
    const Json task = world_.get(tasks, "s-1");
    if (spawner::phase_of(task) != phase || kube::annotation_of(task, "kelos.dev/github-report-phase") != report)
      return false;
    const Json source = world_.get(task_spawners, "s");
    return is_ready(source) && integer_at(source, "status", "activeTasks") == active && has_rolled_out();
  }

  bool has_rolled_out() const {
    const Json workload = world_.get(kube::builtin::deployments, "s");
    const Json& status = at(workload, "status");
    return at(workload, "spec", "template") != outdated_pod_ &&
           integer_at(status, "observedGeneration") == kube::generation_of(workload) &&
           integer_at(status, "replicas") == 1 && integer_at(status, "updatedReplicas") == 1 &&
           integer_at(status, "availableReplicas") == 1;
  }

  void launch_spawn() {
    const Command command = world_.spawner_command("s");
    if (!proxy_) {
      proxy_.emplace(world_.client().config(), world_.cluster().token({world_.ns(), "kelos-spawner"}));
      saboteur_.tap("spawn", *proxy_, world_.ns());
    }
    world_.route_spawner_through(*proxy_);
    spawn_.emplace(world_.launch("spawn", command));
  }

  Saboteur& saboteur_;
  spawner::Agents world_{{.behind_proxy = true, .started = false}};
  std::optional<test::FaultProxy> proxy_;
  std::optional<Process> spawn_;
  Json outdated_pod_;
  bool agents_end_ = false;
};

}  // namespace

std::unique_ptr<Story> spawner_story(Saboteur& saboteur) { return std::make_unique<AgentStory>(saboteur); }

}  // namespace trimtab::faults
