#include "families/spawner/traits.hpp"

#include "families/spawner/api/kinds.hpp"
#include "families/spawner/api/restore.hpp"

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
  return {{.resource = task_spawners, .check = check_suspended, .remedies = make_missing_referent},
          {.resource = tasks, .takes_its_time = runs_or_queues, .runs_once = true, .remedies = make_missing_referent},
          {.resource = agent_configs, .probe_spec = "{}"}};
}

}  // namespace trimtab::spawner
