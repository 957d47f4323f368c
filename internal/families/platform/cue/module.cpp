#include "families/platform/cue/module.hpp"

namespace trimtab::platform {
namespace {

/// Raise it when the same module would get another schema. The first release stored none.
constexpr std::int64_t schema_version = 2;

}  // namespace

Error attributed(const Error& error, std::string_view transform) {
  return error.is(cue_error) ? error.during(fmt::format("the module of Transform {}", transform)) : error;
}

TextMap outline_data(const Module& module) {
  TextMap data{{"definition", module.definition}, {"schema.json", to_text(module.schema)}};
  data["schemaVersion"] = std::to_string(schema_version);
  if (!module.status_schema.is_null()) data["status.json"] = to_text(module.status_schema);
  if (module.observes) data.insert({{"observes", "true"}, {"reads.json", to_text(module.reads)}});
  if (!module.instance_fields.empty()) data["instance"] = join(module.instance_fields, ",");
  if (!module.warnings.empty()) data["warnings"] = join(module.warnings, "\n");
  Json charts;
  for (const auto& [name, chart] : module.snapshot.charts)
    charts[name] = {{"digest", chart.digest}, {"origin", chart.origin}};
  if (!charts.is_null()) data["charts.json"] = to_text(charts);
  return data;
}

bool is_outdated(const Json& data) {
  return parse_integer(text_at(data, "schemaVersion")).value_or(1) < schema_version;
}

Result<Module> read_outline(const Json& data) {
  Module module{.definition = text_at(data, "definition"),
                .observes = text_at(data, "observes") == "true",
                .instance_fields = split(text_at(data, "instance"), ','),
                .warnings = split(text_at(data, "warnings"), '\n')};
  TRY(module.schema, parse_json(text_at(data, "schema.json")));
  if (data.contains("status.json")) {
    TRY(module.status_schema, parse_json(text_at(data, "status.json")));
  }
  module.reads = parse_json(text_at(data, "reads.json")).value_or(true);
  if (data.contains("charts.json")) {
    TRY(const Json charts, parse_json(text_at(data, "charts.json")));
    for (const auto& [name, chart] : charts.items())
      module.snapshot.charts[name] = {text_at(chart, "digest"), text_at(chart, "origin")};
  }
  return module;
}

}  // namespace trimtab::platform
