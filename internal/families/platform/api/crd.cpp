#include "families/platform/api/crd.hpp"

#include <algorithm>

#include "base/yaml.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/deprecations.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/rules.hpp"
#include "families/platform/api/schema_notes.hpp"
#include "kube/builtin.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* version_template = R"yaml(
subresources: {status: {}}
additionalPrinterColumns:
  - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
  - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
  - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
schema:
  openAPIV3Schema:
    type: object
    properties:
      status:
        type: object
        x-kubernetes-preserve-unknown-fields: true
        default: {observedGeneration: -1}
        properties:
          phase: {type: string, description: 'Pending, Executing, Completed or Failed.'}
          observedGeneration: {type: integer, format: int64}
          revision: {type: string, description: 'Under a rollout or a pin: the revision that this status speaks of.'}
          lastMove:
            type: object
            description: Under a rollout, whether it was Ready when it last changed revision, and a hash of its spec then.
            properties: {wasReady: {type: boolean}, spec: {type: string}}
          resourceGraphRef:
            type: object
            description: The ResourceGraph that holds the rendered objects and the state of each.
            properties: {name: {type: string}, namespace: {type: string}}
          guardedObjects:
            type: array
            description: The objects that may hold data. None is deleted, or made a second time, without consent.
            items: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spentConsents:
            type: array
            description: The entries of trimtab.dev/accept-deletion that have been used.
            items: {type: string}
          jobRuns:
            type: object
            description: By node id, the form in which a Job has completed, and the last request to run it again.
            x-kubernetes-map-type: atomic
            x-kubernetes-preserve-unknown-fields: true
          chartReleases:
            type: object
            description: By node id, a hash of the chart and the values that were last applied. It tells which hooks are due.
            x-kubernetes-map-type: atomic
            additionalProperties: {type: string}
          violations:
            type: array
            description: What the module has to say against this spec. One of severity Error blocks it.
            items:
              type: object
              properties: {path: {type: string}, message: {type: string}, severity: {type: string}}
          conditions:
            type: array
            description: The latest observations, one for each type.
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [type]
            items:
              type: object
              required: [type, status]
              properties:
                type: {type: string}
                status: {type: string}
                reason: {type: string}
                message: {type: string}
                lastTransitionTime: {type: string, format: date-time}
                observedGeneration: {type: integer, format: int64}
)yaml";

/// The Transform's key follows it.
constexpr std::string_view status_description =
    "How far trimtab has come with this instance, and what its module reports. That is the module of Transform ";

/// Adds the positions of the rules that a refusal of `field` is about. `path` is the schema's, as the server writes it.
void find_refused_rules(const Json& schema, const std::string& path, std::string_view field, Strings& positions) {
  if (!field.starts_with(path)) return;
  for (std::size_t index = 0; const Json& rule : at(schema, validations_key)) {
    if (field.starts_with(fmt::format("{}.{}[{}]", path, validations_key, index++)) ||
        (field.starts_with(path + ".default") && schema.contains(notes::rules)))
      positions.push_back(text_at(rule, "position"));
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (schema.contains(key)) find_refused_rules(at(schema, key), fmt::format("{}.{}", path, key), field, positions);
  }
  for (const auto& [name, member] : at(schema, "properties").items())
    find_refused_rules(member, fmt::format("{}.properties[{}]", path, name), field, positions);
}

}  // namespace

bool is_reserved_status(std::string_view field) {
  return field == "phase" || field == "observedGeneration" || field == "revision" || field == "resourceGraphRef" ||
         field == "violations" || field == "guardedObjects" || field == "spentConsents" || field == "jobRuns" ||
         field == "lastMove" || field == "chartReleases" || field == "conditions";
}

std::optional<kube::Key> transform_in_schema(const Json& crd) {
  for (const Json& version : at(crd, "spec", "versions")) {
    const std::string text = text_at(version, "schema", "openAPIV3Schema", "properties", "status", "description");
    const Strings key =
        text.starts_with(status_description) ? split(text.substr(status_description.size()), '/') : Strings();
    if (key.size() == 2) return kube::Key{key[0], key[1]};
  }
  return std::nullopt;
}

Error explain_refusal(const Error& error, const Json& spec_schema) {
  const std::string spec_path = "openAPIV3Schema.properties[spec]";
  const Json schema = with_validations(spec_schema);
  Strings refusals;
  for (const FieldError& field : error.fields) {
    Strings positions;
    if (const std::size_t start = field.path.find(spec_path); start != std::string::npos)
      find_refused_rules(schema, spec_path, std::string_view(field.path).substr(start), positions);
    if (positions.empty()) continue;
    // The server quotes the whole rule as a Go value before it comes to the cause.
    const std::size_t cause = field.message.find("compilation failed");
    refusals.push_back(fmt::format("{}: the API server refuses the rule: {}", join(positions, ", "),
                                   truncate(field.message.substr(cause == std::string::npos ? 0 : cause), 600)));
  }
  if (refusals.empty()) return error;
  const bool too_costly = std::ranges::any_of(refusals, [](const std::string& each) { return each.contains("cost"); });
  const char* remedy =
      too_costly ? ". In CUE, set limits with list.MaxItems, struct.MaxFields and strings.MaxRunes" : "";
  return terminal_error("InvalidSchema", truncate(join(refusals, "; "), 4000) + remedy);
}

Json build_crd(const Transform& transform, Json spec_schema, const Json& status_schema) {
  const kube::Resource& kind = transform.instances;
  // The API server would give a new default to all instances at once, or store an old one in them for good.
  if (transform.rollout) spec_schema = without_staged_defaults(std::move(spec_schema));
  Json renames = Json::array();
  for (const auto& [from, to] : renames_in(spec_schema)) renames.push_back({{"from", from}, {"to", to}});
  const Json deprecated = deprecations_in(spec_schema);
  // The server would judge an empty default by the rules, and an absent spec by none.
  const bool has_rules = spec_schema.contains(notes::rules);
  spec_schema = without_notes(with_validations(std::move(spec_schema)));
  Strings required = strings_of(at(spec_schema, "required"));
  std::erase(required, "platformRef");  // trimtab fills it in
  spec_schema.erase("required");

  Json version = parse_yaml(version_template).value();
  Json& root = version["schema"]["openAPIV3Schema"];
  root["description"] = spec_schema.value("description", "Defined by the Transform " + transform.key.text() + ".");
  if (!required.empty()) spec_schema["required"] = required;
  if (required.empty() && !has_rules && !spec_schema.contains("minProperties")) {
    spec_schema["default"] = Json::object();
  } else {
    root["required"] = Strings{"spec"};
  }
  root["properties"]["spec"] = std::move(spec_schema);
  root["properties"]["status"]["description"] = std::string(status_description) + transform.key.text();
  for (const auto& [name, member] : at(status_schema, "properties").items()) {
    if (!is_reserved_status(name))
      root["properties"]["status"]["properties"][name] = without_notes(without_defaults(member));
  }
  for (const Json& column : transform.printer_columns) {
    Json& columns = version["additionalPrinterColumns"];
    columns.insert(columns.end() - 2, column);  // before Message and Age
  }

  Json crd = kube::new_object(kube::builtin::crds, {.name = kind.full_name()});
  crd["spec"] = {{"group", kind.group},
                 {"scope", kind.namespaced ? "Namespaced" : "Cluster"},
                 {"names", {{"kind", kind.kind}, {"plural", kind.plural}, {"singular", transform.singular}}}};
  for (const auto& [name, warning, served] : transform.versions) {
    Json& entry = crd["spec"]["versions"].emplace_back(version);
    entry.update({{"name", name}, {"served", served}, {"storage", name == transform.versions.front().name}});
    if (!warning.empty()) entry.update({{"deprecated", true}, {"deprecationWarning", warning}});
  }
  if (!deprecated.empty()) crd["metadata"]["annotations"][deprecations_annotation] = to_text(deprecated);
  if (!renames.empty()) crd["metadata"]["annotations"][renames_annotation] = to_text(renames);
  if (!transform.short_names.empty()) crd["spec"]["names"]["shortNames"] = transform.short_names;
  if (!transform.categories.empty()) crd["spec"]["names"]["categories"] = transform.categories;
  return crd;
}

}  // namespace trimtab::platform
