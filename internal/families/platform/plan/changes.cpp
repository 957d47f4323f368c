#include "families/platform/plan/changes.hpp"

#include <ranges>
#include <set>

#include "families/platform/api/encryption.hpp"
#include "families/platform/plan/guard.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

/// The same under any version of its API, and whichever node makes it.
std::string object_identity(const Node& node) {
  const std::string api_version = text_at(node.object, "apiVersion");
  return api_version.substr(0, api_version.find('/') + 1) + text_at(node.object, "kind") + " " +
         kube::key_of(node.object).text();
}

}  // namespace

std::vector<NodeChange> changes_between(const Graph& before, const Graph& after) {
  using enum NodeChange::Action;
  std::map<std::string, const Node*> leaving;
  std::set<std::string> waited;
  for (const Node& node : before.nodes) {
    if (node.waiting_for.empty()) {
      leaving[object_identity(node)] = &node;
    } else {
      waited.insert(node.id);
    }
  }
  std::vector<NodeChange> changes;
  for (const Node& node : after.nodes) {
    if (!node.waiting_for.empty()) {
      std::erase_if(leaving, [&](const auto& entry) { return entry.second->id == node.id; });
      if (!waited.contains(node.id)) changes.push_back({Wait, nullptr, &node});
    } else if (const auto old = leaving.extract(object_identity(node)); old.empty()) {
      changes.push_back({node.only_reads() ? Observe : Create, nullptr, &node});
    } else if (const auto [was, now] = comparable_pair(*old.mapped(), node); was != now) {
      changes.push_back({Change, old.mapped(), &node});
    }
  }
  for (const Node* node : leaving | std::views::values)
    changes.push_back({node->only_reads() || outlives_graph(*node) ? Release : Prune, node, nullptr});
  return changes;
}

std::pair<Json, Json> comparable_pair(const Node& before, Node after) {
  if (!before.encrypted.empty()) {
    const Json open = without_secret_literals(nodes_json({after}).front());
    Problems none;
    after.object = at(open, "object");
    after.secret_values = decode_secret_values(Field(at(open, "secretValues"), none));
  }
  std::pair sides{comparable(before, leaves_alone(after)), comparable(after, leaves_alone(after))};
  for (const runtime::FieldPath& path : after.ignore) {
    path.erase(sides.first);
    path.erase(sides.second);
  }
  return sides;
}

Json comparable(const Node& node, bool settings_only) {
  Json object = settings_only || node.only_reads() ? Json::object() : unmarked(node.object);
  Json settings = nodes_json({node}).front();
  for (const char* key : {"id", "object", "madeUp"}) settings.erase(key);
  if (node.id.contains('/')) settings.erase("after");  // a chart's order is not news
  if (settings.contains("readyWhen")) {
    for (Json& check : settings["readyWhen"]) check.erase("judgedOn");  // the operator's own note
  }
  if (!settings.empty()) object["(node)"] = std::move(settings);
  return object;
}

Json unmarked(Json object) {
  object = runtime::with_ownership(
      {}, std::move(object),
      {.owner_annotation = runtime::ChildPolicy::OwnerAnnotation(), .link = runtime::Link::None});
  Json& metadata = object["metadata"];
  metadata["annotations"].erase(runtime::hash_annotation);
  if (metadata["annotations"].empty()) metadata.erase("annotations");
  if (is_cluster_kind(object)) metadata.erase("namespace");
  return object;
}

bool is_cluster_kind(const Json& object) { return runtime::Kinds().of(object).cluster_scoped; }

}  // namespace trimtab::platform
