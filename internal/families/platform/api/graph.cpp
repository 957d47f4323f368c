#include "families/platform/api/graph.hpp"

#include <algorithm>

#include "families/platform/api/lists.hpp"
#include "families/platform/api/names.hpp"
#include "kube/client.hpp"
#include "kube/names.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_violations = 100;
constexpr std::size_t max_ignored = 64;
constexpr std::size_t max_check_message = 512;
const Strings mode_names{"Apply", "Create", "Adopt", "Observe"};  // in the order of Mode
const Strings deletion_names{"", "Delete", "Orphan", "Confirm"};  // in the order of Deletion

Mode decode_mode(const Field& field) {
  const auto named = std::ranges::find(mode_names, field.one_of(mode_names, mode_names.front()));
  return named == mode_names.end() ? Mode::Apply : static_cast<Mode>(named - mode_names.begin());
}

void check_identity(const Field& type, const Field& metadata) {
  type["apiVersion"].required().text();
  type["kind"].required().text();
  const std::string name = metadata["name"].text();
  if (name == "." || name == ".." || name.size() > kube::max_name_length ||
      name.find_first_of("/%") != std::string::npos)
    metadata["name"].refuse("is not a name that an object can have");
  if (!kube::is_dns_label(metadata["namespace"].text("default"))) metadata["namespace"].refuse("is not a namespace");
}

Json decode_object(const Field& field, const std::string& home, bool named) {
  if (!field.required().json().is_object()) {
    if (field.present()) field.refuse("must be a Kubernetes object");
    return Json::object();
  }
  const Field metadata = field["metadata"];
  check_identity(field, metadata);
  if (named) metadata["name"].required();
  if (!named && metadata["name"].present()) metadata["name"].refuse("cannot stand beside a selector; remove one");
  metadata["labels"].text_map();
  metadata["annotations"].text_map();
  metadata["ownerReferences"].items();
  if (is_secret(field.json())) field["stringData"].text_map();  // it is turned into data before the API server sees it
  Json object = field.json();
  if (!metadata.json().is_object()) object["metadata"] = Json::object();
  object["metadata"]["namespace"] = metadata["namespace"].text(home);
  return object;
}

ReadyWhen decode_ready_when(const Field& field) {
  ReadyWhen check{
      field["type"].required().one_of({"Exists", "Healthy", "DeploymentAvailable", "ConditionMatch", "Expression"})};
  if (check.type == "ConditionMatch") {
    check.condition_type = field["conditionType"].required().text();
    check.condition_status = field["conditionStatus"].text("True");
  } else if (check.type == "Expression") {
    check.holds = field["holds"].boolean();
    check.failed = field["failed"].boolean();
    check.holds &= !check.failed;
    const std::string message = truncate(field["message"].text(), max_check_message);
    if (!check.holds) check.message = message;
    check.judged_on = field["judgedOn"].text();
  }
  for (const char* key : {"failed", "message"}) {
    if (check.type != "Expression" && field[key].present()) field[key].refuse("is only for type Expression");
  }
  return check;
}

Json ready_when_json(const ReadyWhen& check) {
  Json written = {{"type", check.type}};
  if (check.holds) written["holds"] = true;
  if (check.failed) written["failed"] = true;
  if (!check.message.empty()) written["message"] = check.message;
  if (!check.judged_on.empty()) written["judgedOn"] = check.judged_on;
  if (!check.condition_type.empty()) {
    written["conditionType"] = check.condition_type;
    written["conditionStatus"] = check.condition_status;
  }
  return written;
}

/// An object's name and trimtab's marks on it are never others'.
bool may_be_ignored(const std::vector<runtime::FieldPath::Step>& steps) {
  const std::string& top = steps.front().text;
  if (top != "metadata") return !top.empty() && top != "apiVersion" && top != "kind";
  return steps.size() == 3 && (steps[1].text == "labels" || steps[1].text == "annotations") && !steps[2].text.empty() &&
         !steps[2].text.starts_with("trimtab.dev/");
}

std::vector<runtime::FieldPath> decode_ignore(const Field& list) {
  std::vector<runtime::FieldPath> paths;
  if (list.json().size() > max_ignored) {
    list.refuse(fmt::format("must have at most {} paths", max_ignored));
    return paths;
  }
  for (const Field& item : list.items()) {
    const auto path = item.accept(runtime::FieldPath::parse(item.text()));
    if (path && !may_be_ignored(path->steps()))
      item.refuse("of an object's identity and metadata, only one label or annotation can be ignored");
    if (path) paths.push_back(*path);
  }
  return paths;
}

void decode_policy(const Field& policy, Node& node) {
  node.mode = decode_mode(policy["mode"]);
  node.force = policy["conflictPolicy"].one_of({"Error", "Force"}, "Error") == "Force";
  node.deletion = deletion_named(policy["deletionPolicy"].one_of({"Delete", "Orphan", "Confirm"}));
  node.replace_if_immutable = policy["replacePolicy"].one_of({"Never", "IfImmutable"}, "Never") == "IfImmutable";
  node.field_manager = policy["fieldManager"].text(kube::default_field_manager);
  node.ignore = decode_ignore(policy["ignore"]);
  if (!node.ignore.empty() && (node.mode == Mode::Create || node.mode == Mode::Observe))
    policy["ignore"].refuse("needs mode Apply or Adopt, since no other changes an object");
  if (node.replace_if_immutable && (node.mode == Mode::Create || node.mode == Mode::Observe))
    policy["replacePolicy"].refuse("needs mode Apply or Adopt, since no other changes an object");
  if (node.replace_if_immutable && node.deletion == Deletion::Orphan)
    policy["replacePolicy"].refuse("would delete an object that deletionPolicy Orphan keeps; use Confirm instead");
}

void decode_secret_values_of(const Field& field, Node& node) {
  const Field values = field["secretValues"];
  node.secret_values = decode_secret_values(values);
  if (node.secret_values.empty()) return;
  if (!is_secret(node.object)) values.refuse("is only for a Secret; make one, and have this object refer to it");
  if (node.mode == Mode::Observe) values.refuse("is not for mode Observe, which never writes");
  for (const auto& [key, parts] : node.secret_values) {
    if (at(node.object, "data").contains(key) || at(node.object, "stringData").contains(key))
      values[key].refuse("is also in the object's data or stringData; remove one");
  }
  for (const std::string& source : sources_of(node.secret_values)) {
    if (source == node.id) {
      values.refuse("takes a value from its own node; generate that value in a second Secret");
    } else if (!std::ranges::contains(node.depends_on, source)) {
      node.depends_on.push_back(source);
    }
  }
}

Node decode_node(const Field& field, const std::string& home) {
  Node node{
      .id = field["id"].required().text(), .depends_on = field["dependsOn"].texts(), .after = field["after"].texts()};
  if (field["waitingFor"].present()) {
    node.waiting_for = field["waitingFor"].required().text();
    return node;
  }
  if (node.id.size() > kube::max_name_length) field["id"].refuse("must be at most 253 characters");
  decode_policy(field["applyPolicy"], node);
  if (const Field selector = field["selector"]; selector.present()) {
    if (node.mode != Mode::Observe) selector.refuse("needs applyPolicy.mode Observe");
    selector.accept(kube::LabelSelector::from_json(selector.json()));
    for (const auto& [name, member] : selector.members()) {
      if (name != "matchLabels" && name != "matchExpressions") member.refuse("belongs under matchLabels");
    }
    node.selector = selector.json();
  }
  node.object = decode_object(field["object"], home, node.selector.is_null());
  if ((node.deletion == Deletion::Orphan || node.deletion == Deletion::Confirm) && node.mode != Mode::Observe)
    node.object.merge_patch({{"metadata", {{"annotations", {{deletion_policy_annotation, name_of(node.deletion)}}}}}});
  for (const Field& check : field["readyWhen"].items()) node.ready_when.push_back(decode_ready_when(check));
  decode_secret_values_of(field, node);
  node.made_up = decode_made_up(field["madeUp"]);
  node.encrypted = field["encrypted"].text();
  return node;
}

void refuse_other_sources(const std::vector<Node>& nodes, const Field& list) {
  for (const Node& node : nodes) {
    for (const std::string& id : sources_of(node.secret_values)) {
      const auto source = std::ranges::find(nodes, id, &Node::id);
      if (source == nodes.end() || !source->waiting_for.empty()) continue;
      if (!is_secret(source->object) || !source->selector.is_null())
        list.refuse(fmt::format(R"(secretValues of "{}" is from "{}", which must be one Secret by name)", node.id, id));
    }
  }
}

Adoption decode_adoption(const Field& field, const std::string& home, const std::vector<Node>& nodes) {
  Adoption adoption{.mirror = field["strategy"].one_of({"TakeOwnership", "Mirror"}, "TakeOwnership") == "Mirror"};
  if (field["mode"].one_of({"Explicit", "LabelSelector"}, "Explicit") == "LabelSelector") {
    const Field selector = field["labelSelector"];
    adoption.selector = selector.accept(kube::LabelSelector::from_json(selector.json()));
    if (adoption.selector && adoption.selector->empty()) selector.refuse("must select by at least one label");
  } else if (field["labelSelector"].present()) {
    field["labelSelector"].refuse("needs mode LabelSelector");
  }
  if (field["resources"].items().size() > max_nodes) field["resources"].refuse("has more than 500 entries");
  for (const Field& entry : field["resources"].items()) {
    check_identity(entry, entry);
    if (!adoption.selector) entry["name"].required();
    adoption.targets.push_back({entry["nodeId"].text(),
                                entry["apiVersion"].text(),
                                entry["kind"].text(),
                                {entry["namespace"].text(home), entry["name"].text()}});
    const Adoption::Target& target = adoption.targets.back();
    if (target.node_id.empty()) continue;
    const auto node = std::ranges::find(nodes, target.node_id, &Node::id);
    if (node == nodes.end() || text_at(node->object, "kind") != target.kind ||
        text_at(node->object, "apiVersion") != target.api_version)
      entry["nodeId"].refuse(fmt::format("there is no node \"{}\" of this apiVersion and kind", target.node_id));
  }
  return adoption;
}

void refuse_shared_objects(const std::vector<Node>& nodes, const Field& list) {
  TextMap makers;
  for (const Node& node : nodes) {
    if (!node.waiting_for.empty() || !node.selector.is_null()) continue;
    const std::string api_version = text_at(node.object, "apiVersion");
    const std::string group = api_version.substr(0, api_version.find('/') + 1);
    const std::string object = text_at(node.object, "kind") + " " + kube::key_of(node.object).text();
    if (const auto [first, fresh] = makers.emplace(group + object, node.id); !fresh)
      list.refuse(fmt::format(R"("{}" and "{}" are both {})", first->second, node.id, object));
  }
}

/// Gives each node its wave, by depth-first search.
class Waves {
 public:
  Waves(std::vector<Node>& nodes, const Field& list) : list_(list) {
    for (Node& node : nodes) {
      if (!by_id_.emplace(node.id, &node).second) list.refuse(fmt::format("two nodes have the id \"{}\"", node.id));
      node.wave = -1;
    }
  }

  int of(Node& node) {
    if (node.wave >= 0) return node.wave;
    if (const auto again = std::ranges::find(trail_, node.id); again != trail_.end()) {
      if (!std::exchange(told_of_cycle_, true))
        list_.refuse(fmt::format("there is a cycle: {} -> {}", join({again, trail_.end()}, " -> "), node.id));
      return 0;
    }
    trail_.push_back(node.id);
    int wave = 0;
    Strings earlier = node.depends_on;
    earlier.append_range(node.after);
    for (const std::string& id : earlier) {
      if (const auto needed = by_id_.find(id); needed != by_id_.end()) {
        wave = std::max(wave, of(*needed->second) + 1);
      } else {
        list_.refuse(fmt::format(R"("{}" depends on "{}", which is no node)", node.id, truncate(id, 253)));
      }
    }
    trail_.pop_back();
    return node.wave = wave;
  }

 private:
  const Field& list_;
  std::map<std::string, Node*> by_id_;
  Strings trail_;
  bool told_of_cycle_ = false;
};

std::vector<Node> decode_nodes(const Field& list, const std::string& home) {
  if (list.json().size() > max_nodes) {
    list.refuse(fmt::format("has {} nodes, and a graph holds at most {}", list.json().size(), max_nodes));
    return {};
  }
  std::vector<Node> nodes;
  std::map<std::string, Strings> stand_ins;
  for (const Field& node : list.items()) {
    if (!is_list(at(node.json(), "object"))) {
      nodes.push_back(decode_node(node, home));
      continue;
    }
    const Field items = node["object"]["items"];
    if (nodes.size() + items.json().size() > max_nodes) {
      items.refuse(fmt::format("each is a node, and a graph holds at most {}", max_nodes));
      return {};
    }
    for (const char* key : {"namespace", "labels", "annotations"}) {
      if (const Field lost = node["object"]["metadata"][key]; lost.present())
        lost.refuse("belongs on each item of the list");
    }
    Strings& ids = stand_ins[node["id"].required().text()];
    for (const Field& item : items.items()) {
      const Json own = node_for_item(node.json(), item.json());
      ids.push_back(nodes.emplace_back(decode_node(item.holding(own), home)).id);
    }
    if (ids.empty()) ids = node["dependsOn"].texts();
  }
  if (nodes.size() > max_nodes)
    list.refuse(fmt::format("has {} nodes, and a graph holds at most {}", nodes.size(), max_nodes));
  for (Node& node : nodes) {
    if (stand_ins.contains(node.id)) list.refuse(fmt::format("two nodes have the id \"{}\"", node.id));
    if (stand_ins.empty()) continue;
    for (Strings* ids : {&node.depends_on, &node.after}) *ids = with_stand_ins(std::move(*ids), stand_ins);
  }
  refuse_shared_objects(nodes, list);
  refuse_other_sources(nodes, list);
  for (Waves waves(nodes, list); Node& node : nodes) waves.of(node);
  std::ranges::stable_sort(nodes, {}, &Node::wave);
  return nodes;
}

}  // namespace

const std::string& name_of(Deletion deletion) { return deletion_names.at(static_cast<std::size_t>(deletion)); }

Deletion deletion_named(std::string_view name) {
  const auto named = std::ranges::find(deletion_names, name);
  return named == deletion_names.end() ? Deletion::Default : static_cast<Deletion>(named - deletion_names.begin());
}

Graph decode_graph(const Field& spec, const std::string& home) {
  Graph graph{.nodes = decode_nodes(spec["nodes"].required(), home)};
  for (const Field& entry : spec["violations"].items()) {
    graph.violations.push_back({truncate(entry["path"].text(), 256), truncate(entry["message"].text(), 1024),
                                entry["severity"].one_of({"Error", "Warning", "Info"}, "Error")});
  }
  if (graph.violations.size() > max_violations) {
    std::ranges::stable_partition(graph.violations, [](const Violation& each) { return each.severity == "Error"; });
    graph.violations.resize(max_violations);
  }
  // A graph of format 2 that has these must prune nothing, and its module no longer renders.
  for (const Field& entry : spec["mistakes"].items())
    graph.violations.push_back({"", entry["message"].text(), "Error"});
  graph.incomplete = spec["provisional"].boolean();
  graph.adoption = decode_adoption(spec["adopt"], home, graph.nodes);
  return graph;
}

Error too_much_observed(const std::string& node_id) {
  return terminal_error("ObservedTooLarge",
                        fmt::format("with those of node {}, the observed objects take more than {} MiB; select fewer",
                                    node_id, max_observed_bytes >> 20U));
}

void check_graph_size(const Field& spec) {
  const std::size_t size = to_text(spec.json()).size();
  if (size > max_graph_bytes)
    spec.refuse(
        fmt::format("takes {} KiB, and a graph holds at most {}; split it", size / 1024, max_graph_bytes / 1024));
}

std::string edition_of(const Json& live) { return fmt::format("{}/{}", kube::uid_of(live), kube::generation_of(live)); }

Json nodes_json(const std::vector<Node>& nodes) {
  Json list = Json::array();
  for (const Node& node : nodes) {
    // Only what differs from the default, because a graph's size is limited.
    Json& entry = list.emplace_back(Json{{"id", node.id}});
    if (!node.depends_on.empty()) entry["dependsOn"] = node.depends_on;
    if (!node.waiting_for.empty()) {
      entry["waitingFor"] = node.waiting_for;
      continue;
    }
    entry["object"] = node.object;
    if (!node.after.empty()) entry["after"] = node.after;
    if (!node.made_up.empty()) entry["madeUp"] = made_up_json(node.made_up);
    if (node.mode != Mode::Apply) entry["applyPolicy"]["mode"] = mode_names.at(static_cast<std::size_t>(node.mode));
    if (node.force) entry["applyPolicy"]["conflictPolicy"] = "Force";
    if (node.deletion != Deletion::Default) entry["applyPolicy"]["deletionPolicy"] = name_of(node.deletion);
    if (node.replace_if_immutable) entry["applyPolicy"]["replacePolicy"] = "IfImmutable";
    if (node.field_manager != kube::default_field_manager) entry["applyPolicy"]["fieldManager"] = node.field_manager;
    for (const runtime::FieldPath& path : node.ignore) entry["applyPolicy"]["ignore"].push_back(path.text());
    for (const ReadyWhen& check : node.ready_when) entry["readyWhen"].push_back(ready_when_json(check));
    if (!node.secret_values.empty()) entry["secretValues"] = secret_values_json(node.secret_values);
    if (!node.selector.is_null()) entry["selector"] = node.selector;
  }
  return list;
}

Json content_json(const Graph& graph) {
  Json content = {{"nodes", nodes_json(graph.nodes)}, {"violations", violations_json(graph.violations)}};
  if (graph.incomplete) content["provisional"] = true;
  if (!graph.charts.empty()) content["charts"] = graph.charts;
  return content;
}

Json violations_json(const std::vector<Violation>& violations) {
  Json list = Json::array();
  for (const Violation& each : violations)
    list.push_back({{"path", each.path}, {"message", each.message}, {"severity", each.severity}});
  return list;
}

Result<> require_compliance(const std::vector<Violation>& violations) {
  Problems problems;
  for (const Violation& each : violations) {
    if (each.severity == "Error") problems.errors.push_back(each.path + (each.path.empty() ? "" : ": ") + each.message);
  }
  return problems.verdict("PolicyViolation");
}

Result<> permit_anywhere(const kube::Ref& child, const std::string& own_namespace) {
  const bool is_namespace = child.resource.full_name() == "namespaces";
  if ((is_namespace ? child.key.name : child.key.ns) == own_namespace)
    return terminal_error("NotPermitted", child.text() + " is not permitted: that namespace is trimtab's own");
  if (child.resource.group == graphs.group)
    return terminal_error("NotPermitted", child.text() + " is not permitted: a graph cannot hold this kind");
  return {};
}

}  // namespace trimtab::platform
