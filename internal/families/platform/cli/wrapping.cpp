#include "families/platform/cli/wrapping.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/yaml.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/cli/account.hpp"
#include "families/platform/cli/manifest_nodes.hpp"
#include "families/platform/cli/offline_render.hpp"
#include "families/platform/cli/values_schema.hpp"
#include "families/platform/helm/sketch.hpp"
#include "families/platform/source/embedded.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// What a module is made of.
struct ModuleParts {
  Json schema;        ///< Of `#Input`, as a JSON Schema.
  std::string nodes;  ///< In CUE.
  std::vector<Json> objects;
  bool has_crds = false;
  std::string charts;  ///< For the Transform's spec.
  TextMap files;
  Strings warnings;
};

std::string indented(const std::string& text, std::string_view indent) {
  std::string result;
  for (const std::string& line : split(trim(text), '\n'))
    result += fmt::format("{}{}\n", line.empty() ? "" : indent, line);
  return result;
}

Result<Chart> read_named_chart(Cue& cue, const WrapOptions& options) {
  const Remote remote = remote_of_user(cue);
  if (options.chart.contains("://")) return fetch_chart({options.chart, options.chart_version}, remote);
  if (!options.chart_version.empty()) return invalid("--chart-version is only for a chart that is fetched");
  std::error_code absent;
  if (std::filesystem::is_regular_file(options.chart, absent)) {
    TRY(const std::string archive, read_file(options.chart));
    return chart_of_archive(archive);
  }
  const Path folder = std::filesystem::canonical(options.chart, absent);
  if (absent) return invalid("there is no such folder; a chart to fetch begins with oci:// or https://");
  TRY(Chart chart, chart_in_folder(folder));
  TRY_VOID(complete_chart(chart, remote));
  return chart;
}

/// Everyday kinds that the templates have and that other values turn on.
void add_optional_kinds(const TextMap& files, std::vector<Json>& objects) {
  static const TextMap everyday{{"ConfigMap", "v1"},
                                {"CronJob", "batch/v1"},
                                {"DaemonSet", "apps/v1"},
                                {"Deployment", "apps/v1"},
                                {"HorizontalPodAutoscaler", "autoscaling/v2"},
                                {"Ingress", "networking.k8s.io/v1"},
                                {"Job", "batch/v1"},
                                {"NetworkPolicy", "networking.k8s.io/v1"},
                                {"PersistentVolumeClaim", "v1"},
                                {"PodDisruptionBudget", "policy/v1"},
                                {"Secret", "v1"},
                                {"Service", "v1"},
                                {"ServiceAccount", "v1"},
                                {"StatefulSet", "apps/v1"}};
  static const RE2 declared(R"((?m)^kind: *"?(\w+))");
  for (const auto& [path, content] : files) {
    re2::StringPiece rest(content);
    for (std::string kind;
         is_template(path) && !path.contains("/tests/") && RE2::FindAndConsume(&rest, declared, &kind);) {
      if (everyday.contains(kind)) objects.push_back({{"apiVersion", everyday.at(kind)}, {"kind", kind}});
    }
  }
}

Result<ModuleParts> content_of_chart(Cue& cue, const WrapOptions& options, const Json& values) {
  TRY(const Chart chart, read_named_chart(cue, options));
  TRY(const Json declared, yaml_in_chart(*chart.files, chart_file));
  const std::string name = text_at(declared, "name");
  if (!is_chart_name(name)) return invalid("its Chart.yaml has no usable name");
  auto rendered = render_chart(cue, chart, {.id = "chart", .name = name, .values = values},
                               {{options.ns, "hello"}, values}, {}, {});
  if (!rendered && rendered.error().is(invalid_input))
    rendered.error().message += "; give the values for a first instance with --values FILE";
  if (!rendered) return rendered.error();

  ModuleParts content{
      .nodes = fmt::format("[{{\n\tid: \"chart\"\n\tchart: {{name: {}, values: Spec}}\n}}]", to_text(name)),
      .has_crds = !rendered->crds.empty()};
  TRY(content.schema, schema_of_values(*chart.files));
  for (ChartObject& each : rendered->objects) {
    if (!is_left_out(each.object)) content.objects.push_back(std::move(each.object));
  }
  add_optional_kinds(*chart.files, content.objects);
  if (chart.origin.empty()) {
    add_dependency(content.files, name, chart);
    return content;
  }
  Json source = {{"ref", options.chart}};
  if (!options.chart_version.empty()) source["version"] = options.chart_version;
  content.charts = indented(to_yaml({{"charts", {{name, source}}}}), "  ");
  return content;
}

Result<ModuleParts> content_of_manifests(Cue& cue, const std::string& folder) {
  TRY(ManifestNodes made, nodes_of_manifests(cue, folder));
  return ModuleParts{.schema = std::move(made.schema),
                     .nodes = std::move(made.nodes),
                     .objects = std::move(made.objects),
                     .warnings = std::move(made.warnings)};
}

/// `cue import` wraps each closed struct in `close()`, which a definition needs not, and the outermost in another.
std::string as_definition(const std::string& imported) {
  std::string text;
  std::vector<std::size_t> closing;  // the indents of the calls that are open
  bool is_in_outermost = false;
  for (std::string line : split(trim(imported), '\n')) {
    const std::size_t indent = line.find_first_not_of('\t');
    if (line.starts_with("\t@jsonschema(")) continue;
    if (line == "\tclose({" || (is_in_outermost && line == "\t})")) {
      is_in_outermost = !is_in_outermost;
      continue;
    }
    if (line.ends_with(": close({") && !trim(line).starts_with("//")) {
      line.erase(line.size() - std::string_view("close({").size()) += '{';
      closing.push_back(indent);
    } else if (!closing.empty() && indent == closing.back() && trim(line).starts_with("})")) {
      line.erase(indent + 1, 1);
      closing.pop_back();
    }
    text += line.substr(is_in_outermost && !line.empty() ? 1 : 0) + "\n";
  }
  return text;
}

Result<std::string> input_file(Cue& cue, Json schema, const std::string& package) {
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema.erase("description");
  TRY(const Cue::Workspace workspace, cue.open({}, {}));
  TRY_VOID(workspace.write("schema.json", to_text(schema)));
  TRY(const std::string text, workspace.run({"import", "--package", package, "--path", "#Input:", "--outfile", "-",
                                             "jsonschema:", "schema.json"}));
  return as_definition(text);
}

std::string managed_resources(const Rights& rights) {
  std::string text;
  for (const auto& [group, plurals] : rights.managed) {
    text += group.empty() ? "    - " : fmt::format("    - apiGroup: {}\n      ", group);
    text += fmt::format("resources: [{}]\n", join({plurals.begin(), plurals.end()}, ", "));
  }
  return text;
}

/// The entries of a `configMapGenerator`.
std::string listed_files(const TextMap& chart, Strings& warnings) {
  constexpr std::size_t most_in_a_config_map = 900 * kibibyte;
  std::string text = "      - input.cue\n      - main.cue\n";
  std::size_t size = 0;
  bool has_keys = true;
  for (const auto& [path, content] : chart) {
    const std::string key = join(split(path, '/'), slash_in_key);
    has_keys &= is_made_of(key, "-_.") && key.size() <= 253 && !path.contains(slash_in_key) && !path.contains("_/");
    size += content.size();
    text += "      - " + to_yaml(fmt::format("{}={}", key, path));
  }
  if (!has_keys || size > most_in_a_config_map)
    warnings.emplace_back(
        "a ConfigMap cannot hold this chart, so give the Transform a git or OCI source, or the chart an entry in "
        "spec.charts");
  return text;
}

Result<std::string> expected_output(Cue& cue, const TextMap& files) {
  TRY(const TemporaryFolder scratch, TemporaryFolder::make());
  TRY_VOID(write_starter(scratch.path(), files));
  const DraftOptions options{.files = {scratch.path() / "transform.yaml", scratch.path() / "instance.yaml"},
                             .module_folder = scratch.path()};
  TRY(auto manifests, read_draft_files(options));
  TRY(const Drafts drafts, load_drafts(std::move(manifests), options, cue));
  TRY(const OfflineRender rendered, render_offline(cue, drafts));
  std::string text;
  for (const Json& object : rendered.objects) text += "---\n" + to_yaml(object);
  return text;
}

}  // namespace

Result<Wrapped> wrap(Cue& cue, const StarterNames& names, const WrapOptions& options) {
  Json values = Json::object();
  if (!options.values_file.empty()) {
    TRY(const std::string text, read_file(options.values_file));
    TRY(const Json given, parse_yaml(text).during(options.values_file));
    if (!given.is_null() && !given.is_object()) return invalid(options.values_file + ": must hold a map of values");
    if (given.is_object()) values = given;
  }
  TRY(ModuleParts content, options.chart.empty()
                               ? content_of_manifests(cue, options.manifests).during(options.manifests)
                               : content_of_chart(cue, options, values).during(options.chart));
  Rights rights = rights_for(content.objects, {options.ns, names.at("%NAME%") + "-installer"}, runtime::Kinds());
  if (content.has_crds) rights.managed[kube::builtin::crds.group].insert(kube::builtin::crds.plural);

  StarterNames blanks = names;
  blanks["%SPEC_ALIAS%"] = content.nodes.contains("Spec[") || !options.chart.empty()
                               ? "\tlet Spec = input.spec\n\n"
                               : "";  // cue refuses one that is unused
  blanks.insert(
      {{"%CHARTS%", content.charts},
       {"%CROSS_NAMESPACE%",
        rights.leaves_namespace
            ? "  # Some objects are in no namespace, or in another than the instance's.\n  allowCrossNamespace: true\n"
            : ""},
       {"%MANAGED%", managed_resources(rights)},
       {"%FILES%", listed_files(content.files, content.warnings)},
       {"%SPEC%", to_yaml({{"spec", values}})},
       {"%NODES%", std::string(trim(indented(content.nodes, "\t\t")))}});
  Wrapped wrapped{starter_files(names), std::move(content.warnings)};
  TextMap& files = wrapped.files;
  for (const auto& [path, text] : embedded_files("kit/wrapper")) files[path] = with_blanks_filled(text, blanks);
  TRY(files["input.cue"], input_file(cue, std::move(content.schema), names.at("%PACKAGE%")));
  files["account.yaml"] = fmt::format(
      "# For another namespace than the Transform's, apply this there too, and annotate the account with\n# "
      "trimtab.dev/transforms={}/{}.\n",
      options.ns, names.at("%NAME%"));
  for (const Json& object : rights.account) files["account.yaml"] += "---\n" + to_yaml(object);
  files.merge(content.files);
  TRY(files["test/expected.yaml"], expected_output(cue, files));
  return wrapped;
}

}  // namespace trimtab::platform
