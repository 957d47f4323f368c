#pragma once

#include "fixture.hpp"

namespace trimtab::spawner {

/// For tests of Tasks. There is no kubelet to serve logs, so the proxy answers for it.
struct Runs : Agents {
  explicit Runs(const std::string& log = "", OperatorOptions options = {});

  /// An object of v1alpha2, from its name and the YAML of its spec's members.
  Json add(const kube::Resource& resource, const std::string& name, const std::string& spec) const;

  /// The same as `add_task`, for the one agent that reports its cost.
  Json add_claude(const std::string& name, const std::string& more = "") const;
  /// The TaskBudget `b`, in a zone where it is about noon, so that its day does not end during a test.
  void add_budget(const std::string& limits, const std::string& selector = "") const;
  /// A TaskRecord of a Task that was completed so long ago.
  void add_record(const std::string& name, const std::string& usage, Duration age = 0s) const;
  /// From now on, every agent's log is this.
  void serve_log(const std::string& log);
  /// How many Jobs the operator has made.
  std::int64_t jobs_made() const;

  Json pod_of(const std::string& task) const { return at(await(builtin::jobs, task), "spec", "template", "spec"); }
  Json agent_of(const std::string& task) const { return at(pod_of(task), "containers").at(0); }

  /// Runs the Job's init containers here, with each volume as a folder under `root`, and with `folder` as their home
  /// and first in their path. Gives the first that fails.
  std::string prepare(const std::string& task, const Path& root) const;
};

std::string manifest_of(const kube::Resource& resource, const std::string& name, const std::string& spec);

/// The end of an agent's log.
std::string log_with_outputs(const std::string& lines);

}  // namespace trimtab::spawner
