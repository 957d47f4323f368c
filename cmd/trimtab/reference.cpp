#include <algorithm>
#include <iostream>

#include "subcommands.hpp"
#include "support/embedded.hpp"

namespace trimtab::cmd {
namespace {

std::string code_span(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

std::string table_row(const Strings& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + join(split(join(split(trim(cell), '\n'), " "), '|'), "\\|") + " |";
  return row + "\n";
}

struct FlagDefault {
  std::string operator()(const std::string* value) const { return *value; }
  std::string operator()(const bool* value) const { return *value ? "true" : "false"; }
  std::string operator()(const int* value) const { return std::to_string(*value); }
  std::string operator()(const Duration* value) const { return format_duration(*value); }
  std::string operator()(const std::optional<Duration>* /*unset*/) const { return ""; }
  std::string operator()(const Strings* value) const { return join(*value, ","); }
};

std::string commands_page(const std::vector<daemon::Subcommand>& all) {
  std::string page =
      "# Commands and flags\n\nA list takes commas, or the flag again. Of any other flag the last one counts. A name "
      "without dashes is an argument.\n";
  for (const daemon::Subcommand& subcommand : all) {
    page += fmt::format("\n## trimtab {}\n\n{}.\n", subcommand.name, subcommand.help);
    if (!subcommand.flags.empty()) page += "\n| Flag | Default | Meaning |\n|---|---|---|\n";
    for (const Flag& flag : subcommand.flags)
      page += table_row({code_span(flag.name), code_span(std::visit(FlagDefault(), flag.target)), flag.help});
  }
  return page;
}

std::string schema_type(const Json& schema) {
  if (schema.contains("enum")) {
    Strings choices;
    for (const Json& choice : at(schema, "enum")) choices.push_back(code_span(to_text(choice)));
    return join(choices, ", ");
  }
  if (true_at(schema, "x-kubernetes-int-or-string")) return "integer or string";
  if (schema.contains("items")) return "list of " + schema_type(at(schema, "items"));
  if (at(schema, "additionalProperties").is_object())
    return "map of " + schema_type(at(schema, "additionalProperties"));
  return schema.value("type", "any");
}

/// A row for each field below `path`, parents first.
std::string field_rows(const Json& schema, const std::string& path) {
  if (schema.contains("items")) return field_rows(at(schema, "items"), path + "[]");
  if (at(schema, "additionalProperties").is_object())
    return field_rows(at(schema, "additionalProperties"), path + ".*");
  std::string rows;
  const Strings required = strings_of(at(schema, "required"));
  for (const auto& [name, field] : at(schema, "properties").items()) {
    if (path.empty() && name != "spec" && name != "status") continue;
    const std::string full = path.empty() ? name : fmt::format("{}.{}", path, name);
    std::string fallback = std::ranges::contains(required, name) ? "required" : "";
    if (field.contains("default")) fallback = code_span(to_text(at(field, "default")));
    if (!path.empty())
      rows += table_row({code_span(full), schema_type(field), fallback, text_at(field, "description")});
    if (full != "status.conditions") rows += field_rows(field, full);
  }
  return rows;
}

Result<std::string> fields_page() {
  TRY(const std::vector<Json> crds, embedded_crds(""));
  std::string page =
      "# Fields of the custom resources\n\n`kubectl explain` shows the same for a cluster that has the CRDs.\n";
  for (const Json& crd : crds) {
    page += fmt::format("\n## {}\n", text_at(crd, "spec", "names", "kind"));
    std::map<std::string, Strings> versions;  // by what is said of them, which they often share
    for (const Json& version : at(crd, "spec", "versions")) {
      const Json& schema = at(version, "schema", "openAPIV3Schema");
      const std::string text = fmt::format("{}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n{}",
                                           trim(text_at(schema, "description")), field_rows(schema, ""));
      versions[text].push_back(code_span(text_at(crd, "spec", "group") + "/" + text_at(version, "name")));
    }
    for (const auto& [text, names] : versions) page += fmt::format("\n{}. {}", join(names, " and "), text);
  }
  return page;
}

}  // namespace

daemon::Subcommand reference(const std::vector<daemon::Subcommand>& all) {
  const auto topic = std::make_shared<std::string>();
  return {"reference",
          "Print a reference page, as Markdown",
          {{"topic", topic.get(), "commands, for every flag, or fields, for every field of the custom resources"}},
          [topic, &all]() -> Result<int> {
            if (*topic != "commands" && *topic != "fields") return invalid("name a topic: commands or fields");
            TRY(const std::string page, *topic == "fields" ? fields_page() : Result<std::string>(commands_page(all)));
            std::cout << page;
            return 0;
          },
          2};
}

}  // namespace trimtab::cmd
