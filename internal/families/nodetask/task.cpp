#include "families/nodetask/task.hpp"

#include <algorithm>
#include <array>

#include "families/nodetask/restart_pod.hpp"
#include "families/nodetask/rolling_restart.hpp"
#include "kube/names.hpp"

namespace trimtab::nodetask {
namespace {

struct TaskKind {
  const char* name;
  const char* payload;  ///< Its field of `spec`.
  Operation (*decode)(const Field& payload, const Consent& consent);
};

/// A new kind of task is a row here.
constexpr std::array task_kinds{TaskKind{"RestartPod", "restartPod", restart_pod},
                                TaskKind{"RollingRestart", "rollingRestart", rolling_restart}};

/// The row that the field names; the first if it names none.
template <class Rows, class Name>
const auto& row_named(const Field& field, const Rows& rows, Name name) {
  Strings names;
  for (const auto& row : rows) names.emplace_back(std::invoke(name, row));
  const auto found = std::ranges::find(rows, field.one_of(names), name);
  return found == rows.end() ? rows.front() : *found;
}

kube::Ref decode_target(const Field& reference, const std::string& ns) {
  const std::string name = reference["name"].required().text();
  if (!name.empty() && !kube::is_dns_subdomain(name))
    reference["name"].refuse("must be the name of a workload in this namespace");
  return {row_named(reference["kind"], workload_resources(), &kube::Resource::kind), {ns, name}};
}

TargetPhase decode_phase(const Field& field) {
  const std::string name = field.one_of({"Running", "Healthy", "Any"});
  if (name == "Any") return TargetPhase::Any;
  return name == "Healthy" ? TargetPhase::Healthy : TargetPhase::Running;
}

}  // namespace

Task decode_task(const Field& object) {
  const Field spec = object["spec"];
  const TaskKind kind = row_named(spec["kind"].required(), task_kinds, &TaskKind::name);
  const Consent consent{.gap = spec["acceptGap"].boolean(), .template_change = spec["acceptTemplateChange"].boolean()};
  Task task{.kind = kind.name,
            .target = decode_target(spec["target"]["nodeRef"], kube::key_of(object.json()).ns),
            .required_phase = decode_phase(spec["target"]["requirePhase"]),
            .target_timeout = spec["target"]["requirePhaseTimeout"].duration().value_or(5min),
            .timeout = seconds_of(spec["timeoutSeconds"]),
            .time_to_live = seconds_of(spec["ttlSecondsAfterFinished"]),
            .window = Window::decode(spec["window"]),
            .suspended = spec["suspend"].boolean(),
            .operation = kind.decode(spec[kind.payload], consent)};
  if (task.timeout == 0s) task.timeout.reset();
  return task;
}

}  // namespace trimtab::nodetask
