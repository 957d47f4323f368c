#include "families/platform/cue/query.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "families/platform/api/schema_notes.hpp"

namespace trimtab::platform {
namespace {

/// The API server stores 2.0 as 2, which to CUE is no float. Where the schema may want one, cue gets the choice.
/// `floats` holds for what the schema does not describe.
void print_spec(const Json& value, const Json& schema, bool floats, std::string& text) {
  if (!schema.is_null()) floats = true_at(schema, notes::floats);
  if (!value.is_structured()) {
    text += floats && value.is_number_integer() ? fmt::format("*{0}|{0}.0", to_text(value)) : to_text(value);
    return;
  }
  text += value.is_object() ? '{' : '[';
  for (const auto& [name, member] : value.items()) {
    if (value.is_object()) text += to_text(name) + ":";
    print_spec(member, value.is_object() ? member_schema(schema, name) : at(schema, "items"), floats, text);
    text += ',';
  }
  text += value.is_object() ? '}' : ']';
}

/// With every struct and list open: `#Render` would close plain JSON, and a field that is not there yet would be an
/// error.
void print_open(const Json& value, std::string& text) {
  if (!value.is_structured()) {
    text += to_text(value);
    return;
  }
  text += value.is_object() ? '{' : '[';
  for (const auto& [name, member] : value.items()) {
    if (value.is_object()) text += to_text(name) + ":";
    print_open(member, text);
    text += ',';
  }
  text += value.is_object() ? "...}" : "...]";
}

Json declared_instance(const Module& module, const Json& instance) {
  Json declared = Json::object();
  for (const std::string& name : module.instance_fields) {
    const Json& given = at(instance, name);
    declared[name] = name == "uid" ? Json(text_of(given)) : Json(text_map_of(given));
  }
  return declared;
}

/// A module that has never heard of a Secret's checksum may have closed what it observes.
Json without_checksums(Json observed) {
  const auto drop = [](Json& object) {
    if (text_at(object, "kind") == "Secret") object.erase("checksum");
  };
  for (Json& object : observed) {
    drop(object);
    if (at(object, "items").is_array()) std::ranges::for_each(object["items"], drop);
  }
  return observed;
}

std::string inputs_text(const Module& module, const std::vector<Json>& inputs) {
  const auto mentions_checksum = [](const auto& file) { return file.second.contains("checksum"); };
  const bool takes_checksums = module.observes && std::ranges::any_of(module.snapshot.files, mentions_checksum);
  std::string text = "_trimtabInputs: [\n";
  for (const Json& input : inputs) {
    text += fmt::format("{{metadata: {}, spec: ", to_text(at(input, "metadata")));
    print_spec(at(input, "spec"), module.schema, false, text);
    if (module.observes) {
      text += ", observed: ";
      const Json observed = at(input, "observed").is_object() ? at(input, "observed") : Json::object();
      print_open(takes_checksums ? observed : without_checksums(observed), text);
    }
    if (!module.instance_fields.empty())
      text += ", instance: " + to_text(declared_instance(module, at(input, "instance")));
    text += "},\n";
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";  // which CUE, unlike JSON, refuses within a string
  return replace_all(text, byte_order_mark, R"(\ufeff)") + "]\n";
}

/// The names that a query has added mean nothing to a module's author.
void drop_scaffold(CueProblem& problem) {
  Strings steps = split(problem.path, '.');
  if (!steps.empty() && steps.front() == "trimtabSpec") steps.front() = "spec";
  if (steps.size() > 1 && steps.front() == "_trimtabInputs") steps.erase(steps.begin(), steps.begin() + 2);
  if (!steps.empty() && steps.front().starts_with("trimtab")) steps.erase(steps.begin());
  problem.path = join(steps, ".");
}

}  // namespace

Result<BatchQuery> BatchQuery::open(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                    const std::stop_token& stop) {
  const std::string text = inputs_text(module, inputs);
  TRY(Cue::Workspace workspace, cue.open(module.snapshot, stop));
  TRY_VOID(workspace.add_to_package("inputs", text));
  // No input can hold the hash of all inputs, so none can pass off its own text as an error about another.
  return BatchQuery(std::move(workspace), module, inputs, "trimtab" + sha256_hex(text).substr(0, 32));
}

std::string BatchQuery::expression(std::string_view body, std::string_view filter) const {
  // The `let`s stand within the element, so that the path of an error in them has the input's index. cue refuses one
  // that is not used.
  std::string element(body);
  const auto bind = [&](std::string_view name, const std::string& value) {
    if (element.contains(name)) element = fmt::format("let {} = {}\n{}", name, value, element);
  };
  const std::string spec = module_->definition + " & trimtabInput.spec";
  bind("trimtabStatus",
       fmt::format("trimtabRender.output.status{}", module_->status_schema.is_null() ? "" : " & #Status"));
  bind("trimtabSpec", spec);
  const std::string render = fmt::format("#Render & {{input: {{metadata: trimtabInput.metadata, spec: {}}}{}{}}}", spec,
                                         module_->observes ? ", observed: trimtabInput.observed" : "",
                                         module_->instance_fields.empty() ? "" : ", instance: trimtabInput.instance");
  bind("trimtabRender", render);
  bind("trimtabSpare", render);
  return fmt::format("{{{0}: [for trimtabIndex, trimtabInput in _trimtabInputs {1} {{{2}}}]}}.{0}", list_, filter,
                     element);
}

Result<Evaluated> BatchQuery::ask(const char* verb, std::string_view body) const {
  TRY(Evaluated evaluated, workspace_.evaluate({verb, ".", "-e", expression(body)}, list_));
  std::ranges::for_each(evaluated.report, drop_scaffold);
  return evaluated;
}

Result<std::optional<std::vector<CueReport>>> BatchQuery::errors_of_each(const std::vector<std::size_t>& inputs,
                                                                         std::string_view body) const {
  // Unlike an export, this goes on after an expression that fails. One that always does closes each input's errors.
  const std::string end = list_ + "End";
  Strings arguments{"eval", "--concrete", "--out", "json", "."};
  for (const std::size_t input : inputs)
    arguments.append_range(Strings{"-e", expression(body, fmt::format("if trimtabIndex == {}", input)), "-e",
                                   fmt::format("{{{}: 1 & 2}}", end)});
  TRY(Evaluated evaluated, workspace_.evaluate(std::move(arguments), list_));
  std::vector<CueReport> reports(1);
  for (CueProblem& problem : evaluated.report) {
    if (problem.path == end) {
      reports.emplace_back();
      continue;
    }
    drop_scaffold(problem);
    reports.back().push_back(std::move(problem));
  }
  reports.pop_back();
  return reports.size() == inputs.size() ? std::optional(std::move(reports)) : std::nullopt;
}

Result<Json> BatchQuery::answers(const Evaluated& exported) const {
  TRY(Json list, parse_json(exported.output).during("the module's output"));
  if (list.size() != size()) return terminal_error(cue_error, "the module must not define _trimtabInputs");
  return list;
}

std::string for_items_of_input(const std::map<std::size_t, std::vector<std::size_t>>& items) {
  Json table = Json::object();
  for (const auto& [input, numbers] : items) table[std::to_string(input)] = numbers;
  return fmt::format(R"cue(for trimtabItem in *{}["\(trimtabIndex)"] | [])cue", to_text(table));
}

}  // namespace trimtab::platform
