#include "families/spawner/traits.hpp"

#include "families/spawner/api/kinds.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/upgrade.hpp"

namespace trimtab::spawner {
namespace {

/// Suspending is so usual that it is news only to one who asks about that very object.
std::vector<daemon::Symptom> check_suspended(const daemon::Case& each) {
  if (!each.asked_about || !true_at(each.object, "spec", "suspend")) return {};
  const Strings resume{"--type", "merge", "-p", R"({"spec":{"suspend":false}})"};
  return {{"Suspended",
           "spec.suspend is true, so it makes no Tasks",
           {{"Resume it", each.shell.kubectl("patch", each.ref, resume)}}}};
}

std::vector<daemon::Fix> make_missing_referent(const daemon::Case& each) {
  for (const kube::Resource& referent : {workspaces, agent_configs}) {
    if (each.ready.reason != referent.kind + "NotFound") continue;
    const std::string file = lowercase(referent.kind) + ".yaml";
    return {
        {"Make it, from its manifest in " + file, each.shell.kubectl({"apply", "-f", file, "-n", each.ref.key.ns})}};
  }
  return {};
}

/// One that waits for the rest of a backup should not be left to wait for long.
bool runs_or_queues(const Json& task) {
  return phase_of(task) == "Running" || (phase_of(task) == "Waiting" && !runtime::is_restored(task, task_record()));
}

}  // namespace

std::vector<daemon::KindTraits> kind_traits() {
  return {{.resource = task_spawners,
           .check = check_suspended,
           .upgrades = {{"0.3.0", spawner_in_0_3}},
           .remedies = make_missing_referent},
          {.resource = tasks,
           .takes_its_time = runs_or_queues,
           .runs_once = true,
           .upgrades = {{"0.3.0", task_in_0_3}},
           .remedies = make_missing_referent},
          {.resource = task_budgets, .upgrades = {{"0.3.0", budget_in_0_3}}},
          {.resource = workspaces, .upgrades = {{"0.3.0", workspace_in_0_3}}},
          {.resource = agent_configs, .probe_spec = "{}", .upgrades = {{"0.3.0", agent_config_in_0_3}}}};
}

}  // namespace trimtab::spawner
