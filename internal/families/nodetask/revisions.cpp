#include "families/nodetask/revisions.hpp"

#include <algorithm>
#include <set>

#include "kube/builtin.hpp"
#include "kube/object.hpp"

namespace trimtab::nodetask {
namespace {

constexpr const char* revision_label = "controller-revision-hash";

/// A StatefulSet's pod carries its revision's name, and a DaemonSet's the hash in that name.
std::string revision_of(const Pod& pod) { return std::string(pod.labels.find(revision_label).value_or("")); }

std::string next_stateful_revision(const Json& set, const Pod& pod) {
  const Json& strategy = at(set, "spec", "updateStrategy");
  std::int64_t held_back = integer_at(strategy, "rollingUpdate", "partition");
  if (text_at(strategy, "type") == "RollingUpdate" && !strategy.contains("rollingUpdate"))
    held_back = integer_at(set, "status", "currentReplicas");
  const bool stays = pod.ordinal() < integer_at(set, "spec", "ordinals", "start") + held_back;
  return text_at(set, "status", stays ? "currentRevision" : "updateRevision");
}

/// A list of named things as a map, so that an insertion is one difference and a path holds names.
Json keyed_by_name(const Json& value) {
  const auto is_named = [](const Json& item) { return !text_at(item, "name").empty(); };
  if (!value.is_array() || value.empty() || !std::ranges::all_of(value, is_named)) return value;
  Json map;
  for (const Json& item : value) map[text_at(item, "name")] = item;
  return map;
}

void collect_differences(const std::string& path, const Json& before, const Json& after, Strings& found) {
  // `kubectl rollout restart` sets this, only to have the pods restarted.
  if (before == after || path == "metadata.annotations.kubectl.kubernetes.io/restartedAt") return;
  const Json from = keyed_by_name(before);
  const Json to = keyed_by_name(after);
  const bool may_descend = path == "metadata.annotations" || (from.is_object() && to.is_object());
  if (!may_descend || from == to) {
    const bool is_image = path.ends_with(".image") && from.is_string() && to.is_string() && !path.starts_with("meta");
    found.push_back(is_image ? fmt::format("{} from {} to {}", path, text_of(from), text_of(to)) : path);
    return;
  }
  std::set<std::string> names;
  for (const Json* side : {&from, &to}) {
    for (const auto& member : side->items()) names.insert(member.key());
  }
  for (const std::string& name : names)
    collect_differences(fmt::format("{}.{}", path, name), at(from, name), at(to, name), found);
}

}  // namespace

bool may_be_outdated(const Workload& workload, const Json& object) {
  if (workload.replaces_at_once()) return false;
  return std::ranges::any_of(workload.pods, [&](const Pod& pod) {
    if (workload.ref.resource == kube::builtin::stateful_sets)
      return revision_of(pod) != next_stateful_revision(object, pod);
    return pod.labels.find("pod-template-generation") !=
           kube::annotation_of(object, "deprecated.daemonset.template.generation");
  });
}

void note_template_changes(Workload& workload, const Json& object, const std::vector<Json>& revisions) {
  const bool is_stateful = workload.ref.resource == kube::builtin::stateful_sets;
  std::map<std::string, Json> templates;
  std::pair<std::int64_t, std::string> latest;
  for (const Json& revision : revisions) {
    if (!kube::has_owner(revision, workload.uid)) continue;
    const std::string id = is_stateful ? kube::key_of(revision).name : kube::label_of(revision, revision_label);
    templates[id] = at(revision, "data", "spec", "template");
    latest = std::max(latest, {integer_at(revision, "revision"), id});
  }
  for (Pod& pod : workload.pods) {
    const std::string own = revision_of(pod);
    const std::string next = is_stateful ? next_stateful_revision(object, pod) : latest.second;
    if (own == next) continue;
    pod.template_change = templates.contains(own) && templates.contains(next)
                              ? template_difference(templates.at(own), templates.at(next))
                              : "its template, whose earlier form is no longer stored";
  }
}

std::string template_difference(const Json& before, const Json& after) {
  constexpr std::size_t most_named = 5;
  Strings found;
  for (const char* part : {"spec", "metadata"}) collect_differences(part, at(before, part), at(after, part), found);
  std::ranges::stable_partition(found, [](const std::string& each) { return each.contains(".image from "); });
  const std::size_t count = found.size();
  found.resize(std::min(count, most_named));
  return join(found, ", ") + (count > most_named ? fmt::format(" and {} more fields", count - most_named) : "");
}

}  // namespace trimtab::nodetask
