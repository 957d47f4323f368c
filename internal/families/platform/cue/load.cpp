#include <algorithm>

#include "families/platform/cue/attributes.hpp"
#include "families/platform/cue/cue.hpp"
#include "families/platform/cue/language.hpp"
#include "families/platform/cue/reads.hpp"
#include "families/platform/cue/schema.hpp"

namespace trimtab::platform {
namespace {

// With these in the package every name resolves, and one that the module does not define still takes any value.
constexpr const char* placeholders = "#Input: _\n#Spec: _\n#Status: _\n#Render: _\n";

// A module may have an `instance` of its own making. One that it declares has room for what it would be given.
constexpr const char* declarations = R"cue({
  defines: {for trimtabName, trimtabValue in {"#Input": #Input, "#Spec": #Spec, "#Status": #Status, "#Render": #Render} {
    (trimtabName): (trimtabValue & null) == _|_ || (trimtabValue & 1) == _|_
  }}
  observes: #Render.observed != _|_
  names: [for trimtabName in ["labels", "annotations"] if #Render.instance[trimtabName] != _|_ {trimtabName}]
  takes: [
    if #Render.instance != _|_ || (#Render & {trimtabAny: 1}).trimtabAny == _|_
    for trimtabName, trimtabValue in {labels: trimtab: "a", annotations: trimtab: "a", uid: "a"}
    if (#Render & {instance: (trimtabName): trimtabValue}).instance[trimtabName] != _|_ {trimtabName},
  ]
})cue";

/// The newest language version that the module or one of its dependencies declares.
std::string newest_language(const Snapshot& snapshot) {
  std::string newest;
  for (const auto& [path, content] : snapshot.files) {
    const std::string_view declared = path.ends_with(cue_module_file) ? declared_language(content) : "";
    if (is_newer_version(declared, newest)) newest = declared;
  }
  return newest;
}

Result<Json> read_declarations(const Cue::Workspace& workspace) {
  TRY_VOID(workspace.add_to_package("placeholders", placeholders));
  TRY(const std::string printed, workspace.run({"export", ".", "-e", declarations}));
  TRY_VOID(workspace.add_to_package("placeholders", ""));
  return parse_json(printed);
}

Result<> write_marked_files(const Cue::Workspace& workspace, const Snapshot& snapshot) {
  for (const auto& [path, content] : snapshot.files) {
    if (!path.ends_with(".cue")) continue;
    if (const auto marked = with_marked_attributes(path, content)) TRY_VOID(workspace.write(path, *marked));
  }
  return {};
}

Result<ExtractedSchema> read_schema(const Cue::Workspace& workspace, const std::string& definition, SchemaUse use) {
  TRY(const std::string printed,
      workspace.run({"def", ".", "--inline-imports", "-e", fmt::format("{{#TrimtabSchema: {}}}", definition)}));
  const auto ask_cue = [&](const std::string& text) { return workspace.export_data(text); };
  return structural_schema(printed, "#TrimtabSchema", use, ask_cue).during(definition);
}

Result<Module> inspect_module(const Cue::Workspace& workspace, Snapshot snapshot) {
  TRY(const Json declared, read_declarations(workspace));
  const auto defines = [&](const char* name) { return true_at(declared, "defines", name); };
  if (!defines("#Input") && !defines("#Spec"))
    return terminal_error(cue_error, "the module defines neither #Input nor #Spec");
  Module module{.snapshot = std::move(snapshot),
                .definition = defines("#Input") ? "#Input" : "#Spec",
                .observes = true_at(declared, "observes"),
                .instance_fields = strings_of(at(declared, "takes"))};
  if (module.observes) module.reads = reads_of(module.snapshot.files);
  TRY_VOID(write_marked_files(workspace, module.snapshot));
  TRY(ExtractedSchema spec, read_schema(workspace, module.definition, SchemaUse::Spec));
  module.schema = std::move(spec.schema);
  module.warnings = std::move(spec.warnings);
  for (const std::string& name : strings_of(at(declared, "names"))) {
    if (std::ranges::contains(module.instance_fields, name)) continue;
    module.warnings.push_back(fmt::format(
        "#Render.instance.{} is not filled in from the instance; for that, declare it as [string]: string", name));
  }
  if (!defines("#Render")) return terminal_error(cue_error, "the module does not define #Render");
  if (defines("#Status")) {
    TRY(ExtractedSchema status, read_schema(workspace, "#Status", SchemaUse::Status));
    module.status_schema = std::move(status.schema);
  }
  return module;
}

}  // namespace

Result<Module> Cue::load(Snapshot snapshot, const std::stop_token& stop, std::optional<Duration> patience) {
  TRY(const Workspace workspace, open(snapshot, stop, patience));
  const std::string& known = workspace.language_;
  const std::string declared = newest_language(snapshot);
  auto module = inspect_module(workspace, std::move(snapshot));
  if (!is_newer_version(declared, known)) return module;

  if (module) {
    module->warnings.push_back(fmt::format(
        "the module is written for CUE {}, and is evaluated as {}; --cue can name a newer program", declared, known));
  } else if (module.error().is(cue_error)) {
    return module.error().during(
        fmt::format("the module is written for CUE {}, and does not compile as {}; --cue can name a newer program",
                    declared, known));
  }
  return module;
}

}  // namespace trimtab::platform
