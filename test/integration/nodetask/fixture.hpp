#pragma once

#include "families/nodetask/task.hpp"
#include "support/operator.hpp"

namespace trimtab::nodetask {

using namespace test;
using kube::builtin::pods;

inline std::string task_manifest(const std::string& name, const std::string& target, const std::string& payload,
                                 const std::string& more = "") {
  return fmt::format(
      "{{apiVersion: ops.trimtab.dev/v1alpha1, kind: NodeTask, metadata: {{name: {}}}, spec: {{kind: RestartPod, "
      "target: {{{}}}, restartPod: {{{}}}, {}}}}}",
      name, target, payload, more);
}

inline const kube::Resource budgets{"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"};

inline std::string rolling_manifest(const std::string& name, const std::string& target, const std::string& more = "") {
  return fmt::format(
      "{{apiVersion: ops.trimtab.dev/v1alpha1, kind: NodeTask, metadata: {{name: {}}}, spec: {{kind: RollingRestart, "
      "target: {{nodeRef: {{{}}}}}, {}}}}}",
      name, target, more);
}

/// Real workload controllers make the pods; the test plays the kubelet, so it decides when a pod is Ready.
struct Restarts : Sandbox {
  explicit Restarts(bool started = true, bool webhook = false)
      : trimtab(*this, {.families = "nodetask", .behind_proxy = true, .started = started, .webhook = webhook}) {}

  void workload(const std::string& kind, const std::string& name, int replicas, const std::string& app = "") const {
    std::string size = kind == "DaemonSet" ? "" : fmt::format("replicas: {},", replicas);
    if (kind == "Deployment") size += " strategy: {rollingUpdate: {maxUnavailable: 2}},";
    apply(fmt::format(
        R"({{apiVersion: apps/v1, kind: {0}, metadata: {{name: {1}}}, spec: {{{2} selector: {{matchLabels: {{app: {3}}}}},
      template: {{metadata: {{labels: {{app: {3}}}}}, spec: {{terminationGracePeriodSeconds: 1, nodeSelector: {{pool: $NS}}, containers: [{{name: c, image: i}}]}}}}}}}})",
        kind, name, size, app.empty() ? name : app));
    for (int i = 0; kind == "DaemonSet" && i < replicas; ++i) {
      apply(fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: $NS-{}, labels: {{pool: $NS}}}}}}", i));
    }
  }

  /// False if it has gone since it was listed, as by an eviction or with its owner.
  bool run_pod(const Json& pod) const {
    auto marked = client().patch({pods, kube::key_of(pod), "status"},
                                 yaml("status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"));
    if (!marked && kube::is_not_found(marked.error())) return false;
    must(std::move(marked));
    return true;
  }

  /// Marks pods as running until there are that many, and gives their UIDs in the order of their names.
  Strings run_pods(std::size_t count) const {
    Strings uids;
    const auto mark_all = [&] {
      uids.clear();
      for (const Json& pod : list(pods)) {
        if (run_pod(pod)) uids.push_back(kube::uid_of(pod));
      }
      return uids.size();
    };
    EVENTUALLY(mark_all() == count);
    return uids;
  }

  void set_ready(const std::string& pod, bool ready) const {
    patch(pods, pod,
          fmt::format("status: {{phase: Running, conditions: [{{type: Ready, status: '{}'}}]}}",
                      ready ? "True" : "False"),
          "status");
  }

  /// Waits until `Ready` has that reason and a message that holds `part`.
  void await_saying(const std::string& name, const std::string& reason, const std::string& part) const {
    await(node_tasks, name, [&](const Json& task) {
      const Json& ready = kube::find_condition(at(task, "status"), "Ready");
      return text_at(ready, "reason") == reason && text_at(ready, "message").contains(part);
    });
  }

  /// Marks each new pod as Ready until the task is complete, and gives the most pods that were ever found waiting.
  std::size_t run_until_complete(const std::string& name) const {
    std::size_t most = 0;
    const auto step = [&] {
      std::vector<Json> pending = list(pods);
      std::erase_if(pending, [](const Json& pod) { return text_at(pod, "status", "phase") != "Pending"; });
      most = std::max(most, pending.size());
      for (const Json& pod : pending) run_pod(pod);
      // A budget knows an evicted pod by name. If the successor comes at once, it counts as evicted for two minutes.
      for (const Json& budget : list(budgets)) {
        if (!at(budget, "status", "disruptedPods").empty())
          patch(budgets, kube::key_of(budget).name, "status: {disruptedPods: null}", "status");
      }
      return text_at(status(name), "phase");
    };
    EVENTUALLY(step() == "Complete");
    return most;
  }

  /// Deletes a task and makes it again as a backup has it, while the operator is down.
  void restore(const std::string& name) {
    REQUIRE(trimtab.stop() == 0);
    Json saved = get(node_tasks, name);
    saved.erase("status");
    for (const char* field : {"uid", "resourceVersion", "managedFields"}) saved["metadata"].erase(field);
    remove(node_tasks, name);
    must(client().create(node_tasks, saved));
    trimtab.start();
  }

  void protect(const std::string& app, int at_least) const {
    apply(
        fmt::format("{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: keep}}, spec: "
                    "{{minAvailable: {}, selector: {{matchLabels: {{app: {}}}}}}}}}",
                    at_least, app));
    await(budgets, "keep",
          [&](const Json& budget) { return integer_at(budget, "status", "currentHealthy") >= at_least; });
  }

  Strings restart_command(const Strings& arguments) const {
    Strings command{built("trimtab"), "restart", "--kubeconfig", cluster().kubeconfig(), "-n", ns()};
    command.append_range(arguments);
    return command;
  }
  Finished restart(const Strings& arguments) const { return run(restart_command(arguments)); }

  Json status(const std::string& name = "t") const { return at(get(node_tasks, name), "status"); }

  /// The names of the pods that were evicted or deleted, in order.
  Strings removed() const {
    Strings names;
    for (const Write& write : trimtab.writes()) {
      if (write.resource.starts_with("pods") && write.status < 300) names.push_back(write.key.name);
    }
    return names;
  }
  std::size_t removals() const { return removed().size(); }

  Operator trimtab;
};

}  // namespace trimtab::nodetask
