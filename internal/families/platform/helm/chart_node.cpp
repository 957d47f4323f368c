#include "families/platform/helm/chart_node.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "families/platform/api/graph.hpp"
#include "kube/names.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

/// In the pod template of a Job that is an upgrade hook, so that each upgrade runs it again.
constexpr const char* release_annotation = "trimtab.dev/release";

void refuse_other_keys(const Field& field, const Strings& known) {
  for (const auto& [name, member] : field.members()) {
    if (!std::ranges::contains(known, name)) member.refuse("is unknown; the keys here are " + join(known, ", "));
  }
}

Json struct_in(const Field& field) {
  field.members();
  return field.json().is_object() ? field.json() : Json::object();
}

ChartNode::Patch decode_patch(const Field& field) {
  refuse_other_keys(field, {"kind", "name", "object", "applyPolicy", "readyWhen"});
  ChartNode::Patch patch{field["kind"].required().text(), field["name"].text(), struct_in(field["object"]),
                         Json::object()};
  if (field["applyPolicy"].present()) patch.settings["applyPolicy"] = struct_in(field["applyPolicy"]);
  if (field["readyWhen"].present()) patch.settings["readyWhen"] = field["readyWhen"].json();
  return patch;
}

bool is_run(const Json& object) { return is_job(object) && !hook_events(object).empty(); }

/// Helm leaves any other hook in place, and the chart's objects may count on it.
bool is_passing(const Json& object) {
  return is_run(object) || (!hook_events(object).empty() &&
                            kube::annotation_of(object, "helm.sh/hook-delete-policy").contains("hook-succeeded"));
}

/// The events at which a hook is made in this stage.
Strings events_due(const Json& object, Stage stage) {
  Strings events = hook_events(object);
  std::erase_if(events, [&](const std::string& event) {
    const bool passes = is_passing(object);
    if (event.ends_with("-install")) return passes && stage != Stage::Install;
    return !event.ends_with("-upgrade") || (passes && stage != Stage::Upgrade);
  });
  return events;
}

struct Placed {
  int phase = 0;  ///< Before, among or after the objects that are no hooks.
  std::int64_t weight = 0;
  ChartObject content;
};

std::vector<Placed> in_order(ChartObjects objects, Stage stage) {
  std::vector<Placed> placed;
  for (ChartObject& each : objects) {
    if (hook_events(each.object).empty()) {
      placed.push_back({.content = std::move(each)});
      continue;
    }
    const std::int64_t weight =
        parse_integer(trim(kube::annotation_of(each.object, "helm.sh/hook-weight"))).value_or(0);
    std::map<int, Strings> by_phase;
    for (const std::string& event : events_due(each.object, stage))
      by_phase[event.starts_with("pre-") ? -1 : 1].push_back(event);
    if (by_phase.size() == 1 || (by_phase.size() == 2 && !is_run(each.object))) {
      placed.push_back({by_phase.begin()->first, weight, std::move(each)});
      continue;
    }
    for (const auto& [phase, events] : by_phase) {  // a Job that runs twice is two
      Json& metadata = placed.emplace_back(phase, weight, each).content.object["metadata"];
      metadata["annotations"][hook_annotation] = join(events, ",");
      if (phase > 0) metadata["name"] = kube::shortened(text_at(metadata, "name") + "-post", 63);
    }
  }
  std::ranges::stable_sort(placed, {}, [](const Placed& each) {
    const bool runs = is_run(each.content.object);
    return std::tuple(each.phase, each.weight, runs, runs ? kube::key_of(each.content.object).name : "");
  });
  return placed;
}

/// Of the chart node's policy, what can hold for this object, and then what the object itself needs.
Json policy_for(const ChartNode& chart, const ChartObject& content) {
  const Json& object = content.object;
  Json policy = chart.apply_policy;
  if (policy.contains("ignore") && policy["ignore"].is_array()) {
    std::erase_if(policy["ignore"].get_ref<Json::array_t&>(), [&](const Json& text) {
      const auto path = runtime::FieldPath::parse(text_of(text));
      return path && path->find(object).empty();
    });
  }
  const auto lasts = [](const MadeUpField& field) { return std::ranges::any_of(field.values, &MadeUpValue::lasts); };
  if (is_secret(object) && std::ranges::any_of(content.made_up, lasts) && !is_passing(object))
    policy.emplace("deletionPolicy", "Confirm");
  if (lowercase(trim(kube::annotation_of(object, "helm.sh/resource-policy"))) == "keep" && !is_run(object))
    policy["deletionPolicy"] = "Orphan";
  const std::string mode = text_at(policy, "mode");
  if (is_job(object) && mode != "Create" && mode != "Observe") policy.emplace("replacePolicy", "IfImmutable");
  if (text_at(policy, "deletionPolicy") == "Orphan") policy.erase("replacePolicy");
  return policy;
}

}  // namespace

bool ChartNode::Patch::is_for(const Json& target) const {
  return text_at(target, "kind") == kind && (name.empty() || kube::key_of(target).name == name);
}

ChartNode decode_chart_node(const Field& field, const Charts& charts) {
  const Field chart = field["chart"];
  refuse_other_keys(field, {"id", "chart", "dependsOn", "after", "applyPolicy"});
  refuse_other_keys(chart, {"name", "values", "patches", "certificateRotation"});
  ChartNode node{.id = field["id"].required().text(),
                 .name = chart["name"].required().text(),
                 .values = struct_in(chart["values"]),
                 .certificate_rotation = chart["certificateRotation"].text(),
                 .depends_on = field["dependsOn"].texts(),
                 .after = field["after"].texts(),
                 .apply_policy = struct_in(field["applyPolicy"])};
  for (const Field& entry : chart["patches"].items()) node.patches.push_back(decode_patch(entry));
  if (node.id.size() > 63 || node.id.contains('/'))
    field["id"].refuse("must be at most 63 characters, and have no slash");
  if (!charts.contains(node.name)) {
    chart["name"].refuse(fmt::format(
        "there is no chart \"{0}\" in the Transform's spec.charts, nor a folder charts/{0} in the module's source",
        truncate(node.name, 100)));
    return node;
  }
  node.release = sha256_hex(charts.at(node.name).digest + to_text(node.values)).substr(0, 16);
  Json input = {node.release, node.certificate_rotation, at(node.apply_policy, "deletionPolicy")};
  for (const ChartNode::Patch& patch : node.patches)
    input.push_back({patch.kind, patch.name, patch.object, at(patch.settings, "applyPolicy", "deletionPolicy")});
  node.input = sha256_hex(to_text(input)).substr(0, 16);
  return node;
}

Json nodes_of_chart(const ChartNode& chart, ChartObjects objects, Stage stage, const std::string& ns,
                    const runtime::Kinds& kinds) {
  Json nodes = Json::array();
  for (Placed& each : in_order(std::move(objects), stage)) {
    Json& object = each.content.object;
    kube::Key key = kube::key_of(object);
    if (key.ns.empty()) object["metadata"]["namespace"] = ns;
    if (key.ns == ns) key.ns.clear();
    if (is_run(object) && stage == Stage::Upgrade)
      object.merge_patch(
          {{"spec", {{"template", {{"metadata", {{"annotations", {{release_annotation, chart.release}}}}}}}}}});

    Json node = {{"id", kube::shortened(fmt::format("{}/{}/{}", chart.id, text_at(object, "kind"), key.text()),
                                        kube::max_name_length)},
                 {"dependsOn", chart.depends_on},
                 {"after", chart.after},
                 {"applyPolicy", policy_for(chart, each.content)}};
    if (!nodes.empty())
      node[is_run(at(nodes.back(), "object")) ? "dependsOn" : "after"].push_back(at(nodes.back(), "id"));
    if (kinds.of(object).has_health_rule()) node["readyWhen"].push_back({{"type", "Healthy"}});
    for (const ChartNode::Patch& patch : chart.patches) {
      if (patch.is_for(object)) node.merge_patch(patch.settings);
    }
    if (!each.content.made_up.empty()) node["madeUp"] = made_up_json(each.content.made_up);
    node["object"] = std::move(object);
    nodes.push_back(std::move(node));
  }
  return nodes;
}

bool has_install_hooks(const ChartObjects& objects) {
  return std::ranges::any_of(objects, [](const ChartObject& each) {
    return is_passing(each.object) && !events_due(each.object, Stage::Install).empty();
  });
}

}  // namespace trimtab::platform
