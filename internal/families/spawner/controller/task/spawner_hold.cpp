#include "families/spawner/controller/task/spawner_hold.hpp"

#include "families/spawner/api/kinds.hpp"
#include "kube/conditions.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Outcome;

constexpr const char* spawner_suspended = "SpawnerSuspended";
constexpr const char* spawner_gone = "SpawnerGone";

/// By the label that their Tasks have.
constexpr runtime::Index spawners_by_label{[](const Json& spawner) {
  const kube::Key key = kube::key_of(spawner);
  return std::optional(runtime::Index::Entry{.value = key.ns + "/" + kube::label_value(key.name)});
}};

/// So that a spawner's polls do not wake the Tasks that wait.
constexpr runtime::View what_holds_tasks{[](const Json& spawner) {
  return Json::array({kube::uid_of(spawner), true_at(spawner, "spec", "suspend"), kube::is_deleting(spawner)});
}};

/// Null if the Task has no controller, or one of another kind.
Json owning_spawner(const Json& task) {
  const Json& owner = kube::controller_of(task);
  return text_at(owner, "kind") == task_spawners.kind ? owner : Json();
}

/// As in its label; empty if it has none.
std::string spawner_named_by(const Json& task) {
  const Json owner = owning_spawner(task);
  return owner.is_null() ? kube::label_of(task, spawner_label) : kube::label_value(text_at(owner, "name"));
}

/// The label alone does not tell, since users put it on their own Tasks. Those that Kelos made have no number.
bool has_had_spawner(const Json& task) {
  const std::string reason = text_at(kube::find_condition(at(task, "status"), "Ready"), "reason");
  return !owning_spawner(task).is_null() || !kube::annotation_of(task, number_annotation).empty() ||
         reason == spawner_suspended || reason == spawner_gone;
}

}  // namespace

std::optional<Outcome> spawner_hold(const Json& task, const Json& spawner) {
  const std::string name = spawner_named_by(task);
  if (name.empty() || (spawner.is_null() && !has_had_spawner(task))) return std::nullopt;
  const Json owner = owning_spawner(task);
  if (kube::is_deleting(spawner) || (!owner.is_null() && text_at(owner, "uid") != kube::uid_of(spawner)))
    return Outcome::waiting(spawner_gone, fmt::format("its TaskSpawner {} has been deleted", name));
  if (spawner.is_null()) {
    return Outcome::waiting(spawner_gone, fmt::format("there is no TaskSpawner {}. To run it without one, remove its "
                                                      "label {}",
                                                      name, spawner_label));
  }
  if (true_at(spawner, "spec", "suspend"))
    return Outcome::waiting(spawner_suspended, fmt::format("TaskSpawner {} is suspended", kube::key_of(spawner).name));
  return std::nullopt;
}

Result<std::optional<Outcome>> wait_for_spawner(runtime::Context& context) {
  const std::string name = spawner_named_by(context.object());
  if (name.empty()) return std::nullopt;
  TRY(const auto found, context.lookup({task_spawners}, spawners_by_label, context.self().key.ns + "/" + name));
  if (found.empty()) return spawner_hold(context.object(), Json());
  TRY(const auto spawner, context.get(task_spawners, found.front().key, what_holds_tasks));
  return spawner_hold(context.object(), spawner.value_or(Json()));
}

}  // namespace trimtab::spawner
