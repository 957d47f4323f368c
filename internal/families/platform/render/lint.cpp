#include "families/platform/render/lint.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "families/platform/api/spelling.hpp"

namespace trimtab::platform {
namespace {

/// Of each sort, so that they leave room for the module's own violations.
constexpr std::size_t max_findings = 20;

/// The keys of one kind of struct in a module's output.
struct KeySet {
  std::string where;  ///< For people.
  Strings keys;
};

const KeySet output_keys{"in the output", {"metadata", "nodes", "violations", "status"}};
const KeySet node_keys{
    "in a node, beside object",
    {"id", "object", "chart", "dependsOn", "after", "applyPolicy", "readyWhen", "secretValues", "selector"}};
const KeySet policy_keys{"under applyPolicy",
                         {"mode", "conflictPolicy", "deletionPolicy", "replacePolicy", "fieldManager", "ignore"}};
const KeySet check_keys{"in an entry of readyWhen",
                        {"type", "conditionType", "conditionStatus", "holds", "failed", "message"}};
const KeySet violation_keys{"in a violation", {"path", "message", "severity"}};

/// Without these nothing decodes, so a key that resembles one of them is another word, as `notes` is.
bool is_required_key(std::string_view key) { return key == "nodes" || key == "id" || key == "object" || key == "type"; }

/// What the author has probably meant; empty if the key resembles none.
std::string remedy_for(const std::string& key, const Json& holder, const KeySet& own) {
  for (const std::string& known : own.keys) {
    if (looks_like(key, known) && (!is_required_key(known) || !holder.contains(known)))
      return fmt::format("did you mean {}?", known);
  }
  if (&own == &violation_keys) return "";
  if (looks_like(key, "violations")) return "violations belongs " + output_keys.where;
  for (const KeySet* other : {&node_keys, &policy_keys, &check_keys}) {
    for (const std::string& known : other->keys) {
      // Elsewhere, a short word such as `mode` is a slip only where it is spelt exactly and close to home.
      const bool distinctive = known.size() > 8;
      const bool resembles = distinctive ? looks_like(key, known) : key == known && &own == &node_keys;
      if (resembles && !is_required_key(known)) return fmt::format("{} belongs {}", known, other->where);
    }
  }
  return "";
}

class Findings {
 public:
  explicit Findings(Graph& graph) : graph_(graph) {}

  void add_mistake(const std::string& message) {
    if (mistakes.size() < max_findings) mistakes.push_back(message);
  }

  void add_warning(const std::string& path, const std::string& message) {
    const Violation warning{truncate(path, 256), truncate(message, 1024), "Warning"};
    const auto is_same = [&](const Violation& each) {
      return each.path == warning.path && each.message == warning.message;
    };
    if (std::ranges::none_of(graph_.violations, is_same) && ++warnings_ <= max_findings)
      graph_.violations.push_back(warning);
  }

  void check_keys_of(const Json& holder, const KeySet& own, const std::string& path) {
    if (!holder.is_object()) return;
    for (const auto& [key, value] : holder.items()) {
      if (std::ranges::contains(own.keys, key) || (&own == &node_keys && (key == "waitingFor" || key == "madeUp")))
        continue;
      const std::string where = fmt::format("{}.{}", path, truncate(key, 64));
      if (const std::string remedy = remedy_for(key, holder, own); remedy.empty()) {
        add_warning(where, "is not a key that trimtab knows, and has no effect");
      } else {
        add_mistake(fmt::format("{}: is unknown here; {}", where, remedy));
      }
    }
  }

  Strings mistakes;

 private:
  Graph& graph_;
  std::size_t warnings_ = 0;
};

std::string path_of_node(const std::string& id) { return fmt::format("output.nodes[{}]", id); }

/// A live value that a node waits for: `observed.db.spec.clusterIP` is the field `spec` of the node `db`.
struct AwaitedValue {
  std::string node_id;
  std::string field;
};

std::vector<AwaitedValue> awaited_by(const Node& node) {
  std::vector<AwaitedValue> awaited;
  for (const std::string& reference : split(node.waiting_for, ',')) {
    std::string dotted(trim(reference));
    std::ranges::replace(dotted, '[', '.');
    std::erase_if(dotted, [](char each) { return each == '"' || each == ']'; });
    const Strings steps = split(dotted, '.');
    if (steps.size() > 1 && steps[0] == "observed") awaited.push_back({steps[1], steps.size() > 2 ? steps[2] : ""});
  }
  return awaited;
}

/// The ids of all that a node depends on, directly or not.
std::set<std::string> prerequisites_of(const Graph& graph, const Node& node) {
  std::set<std::string> found{node.id};
  for (const Node& earlier : graph.nodes | std::views::reverse) {
    if (!found.contains(earlier.id)) continue;
    found.insert_range(earlier.depends_on);
    found.insert_range(earlier.after);
  }
  return found;
}

bool lacks_order(const Graph& graph, const Node& node, const Node& source) {
  return source.id != node.id && !source.only_reads() && !prerequisites_of(graph, node).contains(source.id);
}

std::string order_warning(const Node& source) {
  return fmt::format(R"(lacks "{}", whose live value this node uses, so the two are changed and deleted in no order)",
                     source.id);
}

}  // namespace

Strings report_unknown_keys(const Json& output, Graph& graph) {
  Findings findings(graph);
  findings.check_keys_of(output, output_keys, "output");
  for (const Json& violation : at(output, "violations"))
    findings.check_keys_of(violation, violation_keys, "output.violations[]");
  for (const Json& node : at(output, "nodes")) {
    const std::string id = text_at(node, "id");
    const std::string path = path_of_node(id);
    findings.check_keys_of(node, node_keys, path);
    findings.check_keys_of(at(node, "applyPolicy"), policy_keys, path + ".applyPolicy");
    for (const Json& check : at(node, "readyWhen")) findings.check_keys_of(check, check_keys, path + ".readyWhen[]");
  }
  for (const Node& node : graph.nodes) {
    for (const runtime::FieldPath& path : node.ignore) {
      if (path.find(node.object).empty() && !is_secret(node.object))
        findings.add_warning(path_of_node(node.id) + ".applyPolicy.ignore",
                             path.text() + " names no field of the object");
    }
  }
  return findings.mistakes;
}

Strings report_waits(Graph& graph) {
  Findings findings(graph);
  for (const Node& node : graph.nodes) {
    for (const auto& [id, field] : awaited_by(node)) {
      const auto source = std::ranges::find(graph.nodes, id, &Node::id);
      const auto item =
          std::ranges::find_if(graph.nodes, [&](const Node& each) { return each.id.starts_with(id + "/"); });
      if (source == graph.nodes.end() && item != graph.nodes.end()) {
        findings.add_mistake(fmt::format(
            R"({}: waits for observed.{}, which stands for several objects; name one, as in observed["{}"])",
            path_of_node(node.id), id, item->id));
      }
      if (source == graph.nodes.end()) continue;
      if (is_secret(source->object) && (field == "data" || field == "stringData")) {
        findings.add_mistake(fmt::format(R"({0}: waits for observed.{1}.{2}, but a module never sees a Secret's )"
                                         R"(data; in a Secret's secretValues, use {{from: {{node: "{1}", key: KEY}}}})",
                                         path_of_node(node.id), id, field));
      } else if (lacks_order(graph, node, *source)) {
        findings.add_warning(path_of_node(node.id) + ".dependsOn", order_warning(*source));
      }
    }
  }
  return findings.mistakes;
}

void keep_order_warnings(Graph& graph, const Json& stored_violations) {
  Findings findings(graph);
  for (const Json& stored : stored_violations) {
    const std::string path = text_at(stored, "path");
    const std::string message = text_at(stored, "message");
    if (!path.ends_with(".dependsOn")) continue;
    const auto node =
        std::ranges::find(graph.nodes, path, [](const Node& each) { return path_of_node(each.id) + ".dependsOn"; });
    const auto source = std::ranges::find(graph.nodes, message, order_warning);
    if (node != graph.nodes.end() && source != graph.nodes.end() && lacks_order(graph, *node, *source))
      findings.add_warning(path, message);
  }
}

}  // namespace trimtab::platform
