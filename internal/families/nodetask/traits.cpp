#include "families/nodetask/traits.hpp"

#include "families/nodetask/task.hpp"

namespace trimtab::nodetask {
namespace {

/// A rolling restart may take days, but not for one pod.
bool takes_its_time(const Json& task) {
  constexpr Duration longest_step = 15min;
  const Json& status = at(task, "status");
  const auto ready = kube::Condition::of(kube::find_condition(status, "Ready"));
  const auto last_step = parse_time(text_at(status, "lastProgressTime"));
  return ready.is(outside_window) || ready.is(waiting_for_turn) || ready.is(pausing) ||
         (last_step && wall_clock() - *last_step < longest_step);
}

std::vector<daemon::Impact> task_in_0_3(const daemon::Case& each) {
  constexpr daemon::Change gap{"RestartLeavesGap",
                               "a task no longer evicts where the workload's own maxUnavailable is 0",
                               "Let it finish first, or set spec.acceptGap after the upgrade"};
  constexpr daemon::Change changed_template{"RestartChangesTemplate",
                                            "a task no longer brings a pod back from a changed template",
                                            "Let it finish first, or set spec.acceptTemplateChange after the upgrade"};
  Problems problems;
  const Task task = decode_task(Field(each.object, problems));
  const Json* target =
      is_finished(at(each.object, "status")) || !problems.errors.empty() ? nullptr : each.read(task.target);
  std::vector<daemon::Impact> impacts;
  if (target == nullptr || target->is_null()) return impacts;
  if (Workload::of(task.target.resource, *target).max_unavailable == 0) impacts.push_back({gap, task.target.text()});
  const Json& status = at(*target, "status");
  if (text_at(*target, "spec", "updateStrategy", "type") == "OnDelete" &&
      integer_at(status, "updatedReplicas") + integer_at(status, "updatedNumberScheduled") <
          integer_at(status, "replicas") + integer_at(status, "currentNumberScheduled"))
    impacts.push_back({changed_template, task.target.text()});
  return impacts;
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  return {{.resource = node_tasks,
           .takes_its_time = takes_its_time,
           .runs_once = true,
           .probe_spec = "{kind: RestartPod, target: {nodeRef: {name: trimtab-doctor}}, "
                         "restartPod: {podUID: 00000000-0000-0000-0000-000000000000}}",
           .upgrades = {{"0.3.0", task_in_0_3}}}};
}

}  // namespace trimtab::nodetask
