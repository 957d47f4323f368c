#include "families/platform/cue/blame.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "families/platform/api/defaults.hpp"
#include "families/platform/cue/plain_words.hpp"

namespace trimtab::platform {
namespace {

constexpr std::string_view nodes_path = "output.nodes.";
/// cue will not count or walk a list that holds an error. It gives the elements by index, until it has met the error.
constexpr std::size_t nodes_searched = 64;

std::optional<std::size_t> node_index(const CueReport& report) {
  for (const CueProblem& problem : report) {
    if (!problem.path.starts_with(nodes_path)) continue;
    const std::string rest = problem.path.substr(nodes_path.size());
    if (const auto index = parse_integer(rest.substr(0, rest.find('.')))) return static_cast<std::size_t>(*index);
  }
  return std::nullopt;
}

/// For each input `{sound, specSound, ids, broken}`. The last two are by index: of all nodes, and of those that are not
/// concrete. Null if even that fails.
Result<Json> examine(const BatchQuery& query, std::string_view body, const CueReport& report) {
  std::vector<std::size_t> searched(nodes_searched);
  std::ranges::iota(searched, 0U);
  for (const CueProblem& problem : report) {
    if (const auto index = node_index({problem}); index && !std::ranges::contains(searched, *index))
      searched.push_back(*index);
  }
  TRY(const Evaluated examined, query.ask("export", fmt::format(R"cue(
    sound: json.Marshal({{{0}}}) != _|_
    specSound: json.Marshal(trimtabSpec) != _|_ || json.Marshal(trimtabRender.input.spec) != _|_
    if !sound {{
      ids: {{for trimtabItem in {1} {{"\(trimtabItem)": *"\(trimtabSpare.output.nodes[trimtabItem].id)" | ""}}}}
      broken: {{for trimtabItem in {1} if ids["\(trimtabItem)"] != ""
        if json.Marshal(trimtabSpare.output.nodes[trimtabItem]) == _|_ {{"\(trimtabItem)": ids["\(trimtabItem)"]}}}}
    }})cue",
                                                                body, to_text(searched))));
  if (!examined.report.empty()) return Json();
  return query.answers(examined);
}

/// The problems with what `#Render` itself asks of its input, under the paths that they have in an instance.
CueReport refused_by_render(CueReport report) {
  constexpr std::string_view prefix = "input.";
  std::erase_if(report, [](const CueProblem& each) {
    return !each.path.starts_with("input.spec.") &&
           (!each.path.starts_with("input.metadata.") || each.message == "field not allowed");
  });
  for (CueProblem& problem : report) problem.path.erase(0, prefix.size());
  return report;
}

Error input_error(const Module& module, const CueReport& report, const Json& input) {
  return terminal_error(invalid_input, in_plain_words(report, input, module.schema));
}

Error error_in_render(const Module& module, const Json& input, const CueReport& report, const Json& finding) {
  if (const CueReport refused = refused_by_render(report); !refused.empty()) return input_error(module, refused, input);
  if (const auto index = node_index(report))
    return module_error(text_at(finding, "ids", std::to_string(*index)), report);
  // The error is in a value that nodes use. Where nodes may also wait, one that is not concrete proves nothing.
  Strings ids;
  for (const Json& id : at(finding, "broken")) ids.push_back(text_of(id));
  return module_error(module.observes ? "" : join(ids, ", "), report);
}

}  // namespace

Error module_error(const std::string& node, CueReport report) {
  if (node.empty()) return terminal_error(cue_error, report_text(report));
  if (const auto index = node_index(report)) {
    const std::string prefix = fmt::format("{}{}.", nodes_path, *index);
    for (CueProblem& problem : report) {
      if (problem.path.starts_with(prefix)) problem.path.erase(0, prefix.size());
    }
  }
  return terminal_error(cue_error, fmt::format("node {}: {}", truncate(node, 200), report_text(report)));
}

Result<> explain_singly(const BatchQuery& query, std::string_view body, std::vector<Rendered>& results,
                        const std::function<Error(std::size_t, const CueReport&)>& explain) {
  std::vector<std::size_t> inputs;
  for (std::size_t input = 0; input < results.size(); ++input) {
    if (results[input].standing == Rendered::Standing::Unexplained) inputs.push_back(input);
  }
  if (inputs.empty()) return {};
  TRY(const auto reports, query.errors_of_each(inputs, body));
  for (const auto& [input, report] : std::views::zip(inputs, reports.value_or(std::vector<CueReport>()))) {
    if (!report.empty()) results[input] = {Rendered::Standing::Final, explain(input, report)};
  }
  return {};
}

Result<std::vector<Rendered>> blame(const BatchQuery& query, std::string_view body, const CueReport& report,
                                    bool is_of_export) {
  TRY(const Json findings, examine(query, body, report));
  const auto finding = [&](std::size_t input) { return findings.is_null() ? Json() : findings[input]; };
  const bool alone = query.size() == 1;
  std::map<std::size_t, std::vector<std::size_t>> bad_specs;
  for (std::size_t input = 0; input < query.size(); ++input) {
    if (at(finding(input), "specSound") == false) bad_specs[input] = {input};
  }
  Evaluated specs;
  if (!bad_specs.empty()) {
    TRY(specs, query.ask("export", for_items_of_input(bad_specs) + " {spec: trimtabSpec}"));
  }

  const auto is_pinned = [](const CueProblem& problem) { return problem.input.has_value(); };
  const bool any_pinned = std::ranges::any_of(report, is_pinned) || std::ranges::any_of(specs.report, is_pinned);
  std::vector<Rendered> results(query.size());
  for (std::size_t input = 0; input < query.size(); ++input) {
    const CueReport of_spec = alone ? specs.report : problems_of_input(specs.report, input);
    const CueReport of_render = alone ? report : problems_of_input(report, input);
    if (!of_spec.empty()) {
      results[input] = {Rendered::Standing::Final, input_error(query.module(), of_spec, query.input(input))};
    } else if (!of_render.empty() && (alone || !bad_specs.contains(input))) {
      results[input] = {Rendered::Standing::Final,
                        error_in_render(query.module(), query.input(input), of_render, finding(input))};
    } else if (!any_pinned && at(finding(input), "sound") == false) {
      // An error in a value that all inputs share, or in the argument of a function, has no input in its path.
      results[input] = {Rendered::Standing::Unexplained, module_error("", report)};
    }
  }
  const auto explain = [&](std::size_t input, const CueReport& own) {
    return error_in_render(query.module(), query.input(input), own, finding(input));
  };
  if (is_of_export) TRY_VOID(explain_singly(query, body, results, explain));
  const auto is_untried = [](const Rendered& each) { return each.standing == Rendered::Standing::Untried; };
  if (std::ranges::all_of(results, is_untried)) return module_error("", report);
  return results;
}

}  // namespace trimtab::platform
