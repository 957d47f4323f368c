#include "families/spawner/controller/task/dependencies.hpp"

#include <set>

#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/task/outputs.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;

Result<bool> depends_on_itself(Context& context, const Task& task) {
  std::set<std::string> visited;
  for (Strings ahead = task.agent.depends_on; !ahead.empty();) {
    const std::string name = std::move(ahead.back());
    ahead.pop_back();
    if (name == task.key.name) return true;
    if (!visited.insert(name).second) continue;
    TRY(const auto other, context.get({tasks}, {task.key.ns, name}));
    if (other && !is_finished(*other)) ahead.append_range(strings_of(at(*other, "spec", "dependsOn")));
  }
  return false;
}

}  // namespace

Result<Dependencies> read_dependencies(Context& context, const Task& task) {
  Dependencies dependencies;
  for (const std::string& name : task.agent.depends_on) {
    TRY(const auto found, context.get({tasks}, {task.key.ns, name}));
    const Json other = found.value_or(Json());
    if (phase_of(other) == "Failed")
      return terminal_error(causes::dependency_failed, fmt::format("its dependency {} has failed", name));
    if (dependencies.awaited.empty() && (!is_finished(other) || outputs_pending(at(other, "status"))))
      dependencies.awaited = fmt::format("waiting for Task {} to {}", name, found ? "succeed" : "be created");
    dependencies.results[name] = Json{{"Name", name},
                                      {"Outputs", strings_of(at(other, "status", "outputs"))},
                                      {"Results", text_map_of(at(other, "status", "results"))}};
  }
  // Whichever Task closes a cycle sees it on its first reconcile, and its failure reaches the others.
  if (!dependencies.awaited.empty() && phase_of(context.object()).empty()) {
    TRY(const bool cyclic, depends_on_itself(context, task));
    if (cyclic)
      return terminal_error(causes::dependency_failed, "Circular dependency: spec.dependsOn leads back to this Task");
  }
  return dependencies;
}

}  // namespace trimtab::spawner
