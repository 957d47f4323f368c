#include "families/platform/cue/batch.hpp"

#include <algorithm>
#include <cctype>

#include "families/platform/cue/blame.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_awaited_values = 5;

// The spec is exported too, or one that breaks the schema would pass wherever the output does not use it.
constexpr const char* whole_output = "spec: trimtabRender.input.spec, output: trimtabRender.output";

// A node is exported without its conditions of readiness, so that one which is still open does not hold it back.
// A whole node is exported as the text that has shown it to be whole: embedding it would evaluate it a second time.
constexpr const char* concrete_parts = R"cue(
  spec: trimtabRender.input.spec
  output: {
    for trimtabKey, trimtabPart in trimtabRender.output {
      if trimtabKey == "metadata" {
        if json.Marshal(trimtabPart) != _|_ {metadata: trimtabPart}
        if json.Marshal(trimtabPart) == _|_ {trimtabOpen: true}
      }
      if trimtabKey == "violations" {violations: trimtabPart}
      if trimtabKey !~ "^(metadata|violations|status|nodes)$" {(trimtabKey): true}
      if trimtabKey == "status" {
        status: {for trimtabName, trimtabValue in trimtabStatus if json.Marshal(trimtabValue) != _|_ {
          (trimtabName): trimtabValue
        }}
        if json.Marshal(trimtabStatus) == _|_ {trimtabOpen: true}
      }
    }
    nodes: [for trimtabNode in trimtabRender.output.nodes {
      let trimtabText = json.Marshal(trimtabNode)
      let trimtabWhole = trimtabText != _|_
      if trimtabWhole {trimtabText}
      if !trimtabWhole {
        let trimtabUnready = {for trimtabKey, trimtabPart in trimtabNode {
          if trimtabKey != "readyWhen" {(trimtabKey): trimtabPart}
          if trimtabKey == "readyWhen" {readyWhen: [for trimtabCheck in trimtabPart {
            if json.Marshal(trimtabCheck) != _|_ {trimtabCheck}
            if json.Marshal(trimtabCheck) == _|_ {
              type: trimtabCheck.type & "Expression"
              if json.Marshal(trimtabCheck.holds) != _|_ {holds: trimtabCheck.holds}
              if json.Marshal(trimtabCheck.failed) != _|_ {failed: trimtabCheck.failed}
              if json.Marshal(trimtabCheck.message) != _|_ {message: trimtabCheck.message}
              let trimtabKeys = [for trimtabName, _ in trimtabCheck {trimtabName}]
              if json.Marshal(trimtabKeys) != _|_ for trimtabName in trimtabKeys {
                if trimtabName !~ "^(type|holds|failed|message)$" {(trimtabName): null}
              }
            }
          }]}
        }}
        if json.Marshal(trimtabUnready) != _|_ {trimtabUnready, trimtabOpen: true}
        if json.Marshal(trimtabUnready) == _|_ {
          id: trimtabNode.id
          if trimtabNode.dependsOn != _|_ {dependsOn: trimtabNode.dependsOn}
          waitingFor: "", trimtabOpen: true
        }
      }
    }]
  }
)cue";
constexpr const char* open_flag = "trimtabOpen";

constexpr std::string_view node_mark = "trimtabOpenNode:";
constexpr std::string_view end_mark = "trimtabEnd:";

/// What is open of each input's output. `nodes` has the places of its open nodes, so that no other is evaluated again.
std::string open_parts(const std::map<std::size_t, std::vector<std::size_t>>& nodes) {
  return "output: {nodes: [" + for_items_of_input(nodes) + R"cue( {
      trimtabOpenNode: [for trimtabNode in trimtabRender.output.nodes {trimtabNode}][trimtabItem], trimtabEnd: true
    }]
    for trimtabKey, trimtabPart in trimtabRender.output {
      if trimtabKey == "status" {status: trimtabStatus}
      if trimtabKey == "metadata" {metadata: trimtabPart}
    }
  }
)cue";
}

/// The `output` that `body` gives for each input.
Result<std::vector<Rendered>> export_outputs(const BatchQuery& query, const char* body) {
  TRY(const Evaluated exported, query.ask("export", body));
  if (!exported.report.empty()) return blame(query, body, exported.report, /*is_of_export=*/true);
  TRY(Json list, query.answers(exported));
  std::vector<Rendered> results;
  for (Json& each : list) results.push_back({Rendered::Standing::Final, std::move(each["output"])});
  return results;
}

Result<Json> with_parsed_nodes(Json output) {
  for (Json& node : output["nodes"]) {
    if (!node.is_string()) continue;
    auto parsed = parse_json(text_of(node));
    if (!parsed) return terminal_error(cue_error, "the module's output: " + parsed.error().message);
    node = *std::move(parsed);
  }
  return output;
}

bool is_word_character(char each) { return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_'; }

/// The references in printed CUE that start at `observed`, or at a hidden field, which may stand for a part of it.
Strings open_references(std::string_view printed) {
  Strings found;
  for (std::size_t start = 0; start < printed.size() && found.size() < max_awaited_values; ++start) {
    const std::string_view rest = printed.substr(start);
    if (!rest.starts_with("observed.") && !rest.starts_with("observed[") && !rest.starts_with('_')) continue;
    if (start == 0 || !std::string_view(" ([").contains(printed[start - 1])) continue;
    std::string_view reference = rest.substr(0, rest.find_first_of(" \n),}"));
    while (std::ranges::count(reference, ']') > std::ranges::count(reference, '[')) reference.remove_suffix(1);
    if (reference.size() > 1 && !reference.ends_with(':') && !std::ranges::contains(found, reference))
      found.emplace_back(reference);
    start += reference.size();
  }
  return found;
}

/// A misspelt id would otherwise wait for ever.
Result<> require_known_node(const Json& nodes, const Json& node, std::string_view reference) {
  constexpr std::string_view prefix = "observed.";
  if (!reference.starts_with(prefix)) return {};
  const std::string_view rest = reference.substr(prefix.size());
  const std::string id(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
  if (id.empty() || std::ranges::any_of(nodes, [&](const Json& each) { return text_at(each, "id") == id; })) return {};
  return terminal_error(cue_error,
                        fmt::format("node {} uses {}, and there is no node {}", text_at(node, "id"), reference, id));
}

/// A node that is not concrete, and not plainly for want of a live value.
struct OpenNode {
  std::size_t index = 0;
  std::string id;
  bool may_wait = false;  ///< It uses a hidden field, which may stand for a live value that has yet to appear.
};

/// Puts cue's own account of one such node in place of its input's output.
Result<> explain_nodes(const BatchQuery& query, const std::map<std::size_t, OpenNode>& by_input,
                       std::vector<Rendered>& results) {
  std::map<std::size_t, std::vector<std::size_t>> indexes;
  for (const auto& [input, node] : by_input) indexes[input] = {node.index};
  const std::string body = for_items_of_input(indexes) + " {trimtabRender.output.nodes[trimtabItem]}";
  TRY(Evaluated exported, query.ask("export", body));
  if (exported.report.empty()) exported.report.push_back({.message = "it is not concrete"});
  const bool any_named = std::ranges::any_of(exported.report, [](const auto& each) { return each.input.has_value(); });
  for (const auto& [input, node] : by_input) {
    const CueReport named = problems_of_input(exported.report, input);
    const Error error = module_error(node.id, named.empty() ? exported.report : named);
    if (node.may_wait && named.empty() && any_named) {
      results[input] = {};
    } else if (!node.may_wait || !error.message.contains("undefined field")) {
      const bool own = !named.empty() || by_input.size() == 1;
      results[input] = {own ? Rendered::Standing::Final : Rendered::Standing::Unexplained, error};
    }
  }
  return explain_singly(query, body, results, [&](std::size_t input, const CueReport& own) {
    return module_error(by_input.at(input).id, own);
  });
}

/// Whether the node refers to `observed`, or depends on a node that has no object yet.
bool plainly_waits(const Json& node, const Strings& references, const Json& observed) {
  return std::ranges::any_of(references, [](const std::string& each) { return !each.starts_with('_'); }) ||
         std::ranges::any_of(strings_of(at(node, "dependsOn")),
                             [&](const std::string& id) { return !observed.contains(id); });
}

/// Takes the next open node off the front of what `open_parts` printed.
std::string_view take_open_node(std::string_view& printed) {
  printed.remove_prefix(std::min(printed.find(node_mark), printed.size()));
  const std::string_view node = printed.substr(0, printed.find(end_mark));
  printed.remove_prefix(node.size());
  return node;
}

/// Tells each of an input's waiting nodes what it waits for. Gives a node that may not be waiting at all, if any.
Result<std::optional<OpenNode>> name_awaited(const Module& module, const Json& observed, Json& nodes,
                                             std::string_view& printed) {
  std::optional<OpenNode> doubtful;
  Result<> known;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    Json& node = nodes[index];
    if (!node.is_object() || node.erase(open_flag) == 0) continue;
    const Strings references = open_references(take_open_node(printed));
    for (const std::string& reference : references) {
      if (known) known = require_known_node(nodes, node, reference);
    }
    const bool waits = node.contains("waitingFor");
    if (waits) node["waitingFor"] = truncate(join(references, ", "), 400);
    if (references.empty() || !module.observes) {
      doubtful = OpenNode{index, text_at(node, "id")};
    } else if (waits && !doubtful && !plainly_waits(node, references, observed)) {
      doubtful = OpenNode{index, text_at(node, "id"), true};
    }
  }
  TRY_VOID(known);
  return doubtful;
}

/// For a module whose nodes and status fields need not all be concrete yet.
///
/// `cue export` gives what is concrete, behind guards. A guard cannot tell a missing value from a conflict, so if one
/// has held anything back, `cue eval` runs too, which fails on a conflict and prints the references that are open.
Result<std::vector<Rendered>> render_partially(const BatchQuery& query) {
  TRY(auto results, export_outputs(query, concrete_parts));
  for (Rendered& each : results) {
    if (each.output) each.output = with_parsed_nodes(*std::move(each.output));
  }
  if (!std::ranges::all_of(results, [](const Rendered& each) { return each.output.has_value(); })) return results;
  std::map<std::size_t, std::vector<std::size_t>> open_nodes;
  bool held_back = false;
  for (std::size_t input = 0; input < results.size(); ++input) {
    Json& output = *results[input].output;
    held_back |= output.erase(open_flag) > 0;
    for (std::size_t index = 0; index < at(output, "nodes").size(); ++index) {
      if (output["nodes"][index].contains(open_flag)) open_nodes[input].push_back(index);
    }
  }
  if (!held_back && open_nodes.empty()) return results;

  TRY(const Evaluated open, query.ask("eval", open_parts(open_nodes)));
  if (!open.report.empty()) return blame(query, whole_output, open.report, /*is_of_export=*/false);
  std::string_view printed = open.output;
  std::map<std::size_t, OpenNode> doubtful;
  for (std::size_t input = 0; input < query.size(); ++input) {
    Result<Json>& output = results[input].output;
    const auto node = name_awaited(query.module(), at(query.input(input), "observed"), (*output)["nodes"], printed);
    if (!node) {
      output = node.error();
    } else if (*node) {
      doubtful[input] = **node;
    }
  }
  if (!doubtful.empty()) TRY_VOID(explain_nodes(query, doubtful, results));
  return results;
}

}  // namespace

Result<std::vector<Rendered>> render_batch(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                           const std::stop_token& stop) {
  TRY(const BatchQuery query, BatchQuery::open(cue, module, inputs, stop));
  if (module.observes || !module.status_schema.is_null()) return render_partially(query);
  return export_outputs(query, whole_output);
}

}  // namespace trimtab::platform
