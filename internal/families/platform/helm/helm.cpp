#include "families/platform/helm/helm.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/yaml.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/helm/comparison.hpp"
#include "families/platform/helm/sketch.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_helm_output = 24 * mebibyte;
constexpr std::size_t max_helm_message = 1500;

/// What follows "Error: ", on one line.
std::string helm_complaint(std::string_view errors) {
  constexpr std::string_view mark = "Error: ";
  if (!errors.starts_with(mark) && errors.contains("\nError: ")) errors.remove_prefix(errors.find("\nError: ") + 1);
  if (errors.starts_with(mark)) errors.remove_prefix(mark.size());
  std::string text(trim(errors.substr(0, errors.find("Use --debug flag"))));
  static const RE2 gap(R"(\s+)");
  RE2::GlobalReplace(&text, gap, " ");
  return truncate(text, max_helm_message);
}

bool holds_value(const Json& tree, const Json& value) {
  return tree == value || (tree.is_structured() &&
                           std::ranges::any_of(tree, [&](const Json& member) { return holds_value(member, value); }));
}

/// Whether a value that the chart's schema refuses has come from the spec. A dependency's paths lack its name.
bool is_from_spec(const std::string& complaint, const Json& values, const Json& spec) {
  static const RE2 place("at '([^']*)'");
  re2::StringPiece rest(complaint);
  for (std::string path; RE2::FindAndConsume(&rest, place, &path);) {
    const auto comes_from_spec = [&](const Json& root) {
      const Json* value = &root;
      for (const std::string& step : split(path, '/') | std::views::drop(1)) {
        if (!value->is_array()) value = &at(*value, step);
      }
      return !value->is_null() && holds_value(spec, *value);
    };
    if (comes_from_spec(values) || std::ranges::any_of(values, comes_from_spec)) return true;
  }
  return false;
}

void add_served_by(const Json& crd, Capabilities& capabilities) {
  for (const Json& version : at(crd, "spec", "versions")) {
    const std::string api_version = text_at(crd, "spec", "group") + "/" + text_at(version, "name");
    capabilities.api_versions.insert({api_version, api_version + "/" + text_at(crd, "spec", "names", "kind")});
  }
}

/// Only for hooks. With `--is-upgrade` many charts refuse to make a password up, and others would roll their pods.
std::string as_in_an_upgrade(std::string_view text) {
  // The actions right before a document's start say whether there is one.
  static const RE2 next_document(R"((?s)(.+?)((?:\n[ \t]*\{\{[^\n]*\}\}[ \t\r]*)*\n---|$))", RE2::Latin1);
  static const RE2 upgrade(R"([$.\w]*\.Release\.IsUpgrade\b)", RE2::Latin1);
  static const RE2 install(R"([$.\w]*\.Release\.IsInstall\b)", RE2::Latin1);
  re2::StringPiece rest(text.data(), text.size());
  std::string result;
  std::string start;
  for (std::string body, next; RE2::Consume(&rest, next_document, &body, &next); start = next) {
    std::string document = start + body;
    if (document.contains(hook_annotation) || !document.contains("kind:")) {
      RE2::GlobalReplace(&document, upgrade, "true");
      RE2::GlobalReplace(&document, install, "false");
    }
    result += document;
  }
  return result + start;
}

bool is_in_crds(const std::string& path) {
  return (path.starts_with("crds/") || path.contains("/crds/")) && !is_template(path);
}

/// One chart in a workspace.
class Templating {
 public:
  Templating(const Cue::Workspace& workspace, const TextMap& files, const ChartNode& node, const HelmRelease& release,
             Capabilities capabilities)
      : workspace_(workspace), files_(files), node_(node), release_(release), capabilities_(std::move(capabilities)) {}

  Result<RenderedChart> render() {
    TRY_VOID(write(files_));
    RenderedChart rendered;
    TRY(std::string printed, print(node_.values, /*with_crds=*/true));
    TRY(rendered.crds, take_crds(printed));
    // `helm install` makes them first, so the templates see their kinds.
    const std::size_t served = capabilities_.api_versions.size();
    for (const Json& crd : rendered.crds) add_served_by(crd, capabilities_);
    if (capabilities_.api_versions.size() > served) {
      TRY(printed, print(node_.values));
    }
    TRY(std::vector<Json> drawn, objects_in(printed));
    for (const ChartNode::Patch& patch : node_.patches) {
      if (std::ranges::any_of(drawn, [&](const Json& object) { return patch.is_for(object); })) continue;
      return terminal_error("ModuleMistake",
                            fmt::format("the module patches the {} {}, which the chart does not render", patch.kind,
                                        patch.name.empty() ? "objects" : patch.name));
    }

    const TextMap sketch = sketch_of(files_);
    const Json values = sketch_of_values(node_.values);
    std::vector<Json> sketched = drawn;
    if (sketch.size() > 1 || values != node_.values) {
      TRY_VOID(write(sketch));
      TRY(const Finished finished, run(values, false));
      if (finished.exit_code != 0)
        return unkeepable("it fails with a stand-in for one: " + helm_complaint(finished.errors));
      TRY(sketched, objects_in(finished.output));
    }
    auto objects = compare_renders(std::move(sketched), std::move(drawn), release_.key, node_.certificate_rotation);
    if (!objects) return unkeepable(objects.error().message);
    rendered.objects = *std::move(objects);
    return rendered;
  }

 private:
  static Error unkeepable(const std::string& why) {
    return terminal_error(chart_error,
                          "the values that the chart makes up cannot be kept, so give them in its values; " + why);
  }

  Result<> write(const TextMap& files) const {
    for (const auto& [path, content] : files) {
      std::string text = is_template(path) ? with_sorted_keys(content) : content;
      if (node_.is_upgrade && is_template(path) && text.contains(hook_annotation)) text = as_in_an_upgrade(text);
      TRY_VOID(workspace_.write("chart/" + path, text));
    }
    return {};
  }

  Result<Finished> run(const Json& values, bool with_crds) const {
    TRY_VOID(workspace_.write("values.yaml", to_yaml(values)));
    Strings arguments{"template", "--values=values.yaml", "--namespace=" + release_.key.ns};
    if (with_crds) arguments.emplace_back("--include-crds");
    if (!capabilities_.kube_version.empty()) arguments.push_back("--kube-version=" + capabilities_.kube_version);
    for (const std::string& each : capabilities_.api_versions) arguments.push_back("--api-versions=" + each);
    arguments.append_range(Strings{"--", release_.key.name, "./chart"});
    auto finished = workspace_.run_helm(std::move(arguments), max_helm_output);
    if (!finished && finished.error().is(trimtab::reasons::start_failed))
      return finished.error().during("install helm, or name the program with --helm");
    return finished;
  }

  Result<std::string> print(const Json& values, bool with_crds = false) const {
    TRY(Finished finished, run(values, with_crds));
    if (finished.exit_code != 0) return blame(helm_complaint(finished.errors));
    return std::move(finished.output);
  }

  Error blame(const std::string& complaint) const {
    if (complaint.contains("invalid release name"))
      return terminal_error(invalid_input,
                            "metadata.name: names the chart's release, and so may have at most 53 characters");
    if (complaint.starts_with("values don't meet")) {
      const std::string refused = complaint.substr(std::min(complaint.find("): ") + 3, complaint.size()));
      if (is_from_spec(complaint, node_.values, release_.spec))
        return terminal_error(invalid_input, "the chart's schema refuses a value of this spec: " + refused);
      return terminal_error("ModuleMistake", "the chart's schema refuses the values that the module gives: " + refused);
    }
    if (complaint.starts_with("execution error at"))
      return terminal_error(invalid_input, "the chart refuses the values that this spec leads to: " + complaint);
    const auto by_default = run(Json::object(), false);
    if (!by_default) return by_default.error();
    if (helm_complaint(by_default->errors) == complaint)
      return terminal_error(chart_error, "the chart fails, also with its own defaults: " + complaint);
    return terminal_error(invalid_input, "the chart fails with the values that this spec leads to: " + complaint);
  }

  /// They are known by their text, which no value can reach, and not by a comment that a template could print too.
  Result<std::vector<Json>> take_crds(std::string& printed) const {
    std::vector<Json> crds;
    for (const auto& [path, content] : files_) {
      const std::size_t start = is_in_crds(path) && !content.empty() ? printed.find(content) : std::string::npos;
      if (start == std::string::npos) continue;
      printed.erase(start, content.size());
      auto objects = read_chart_objects(content);
      if (!objects) return terminal_error(chart_error, path + objects.error().message);
      for (Json& object : *objects) {
        if (text_at(object, "kind") != "CustomResourceDefinition")
          return terminal_error(chart_error, fmt::format("{} holds {}, which is no CRD", path, name_in_chart(object)));
        crds.push_back(std::move(object));
      }
    }
    return crds;
  }

  Result<std::vector<Json>> objects_in(std::string_view printed) const {
    auto objects = read_chart_objects(printed);
    if (!objects) return terminal_error(chart_error, "the chart's template " + objects.error().message);
    for (Json& object : *objects) {
      for (const ChartNode::Patch& patch : node_.patches) {
        if (patch.is_for(object)) patch_object(object, patch.object);
      }
    }
    return objects;
  }

  const Cue::Workspace& workspace_;
  const TextMap& files_;
  const ChartNode& node_;
  const HelmRelease& release_;
  Capabilities capabilities_;
};

}  // namespace

Result<Capabilities> read_capabilities(const kube::Client& client) {
  const auto read = [&](const char* target) -> Result<Json> {
    TRY(const std::string body,
        client
            .send(
                {.target = target,
                 .headers = {{"Accept",
                              "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"}},
                 .deadline = client.options().deadline})
            .during("reading the cluster's APIs"));
    return parse_json(body);
  };
  TRY(const Json version, read("/version"));
  Capabilities capabilities{.kube_version = text_at(version, "gitVersion")};
  for (const char* target : {"/api", "/apis"}) {
    TRY(const Json groups, read(target));
    for (const Json& group : at(groups, "items")) {
      const std::string name = text_at(group, "metadata", "name");
      for (const Json& served : at(group, "versions")) {
        const std::string api_version = (name.empty() ? "" : name + "/") + text_at(served, "version");
        capabilities.api_versions.insert(api_version);
        for (const Json& resource : at(served, "resources"))
          capabilities.api_versions.insert(api_version + "/" + text_at(resource, "responseKind", "kind"));
      }
    }
  }
  return capabilities;
}

Result<RenderedChart> render_chart(Cue& cue, const Chart& chart, const ChartNode& node, const HelmRelease& release,
                                   Capabilities capabilities, const std::stop_token& stop) {
  TRY(const Cue::Workspace workspace, cue.open({}, stop));
  return Templating(workspace, *chart.files, node, release, std::move(capabilities))
      .render()
      .during(fmt::format("node {}, chart {}", node.id, node.name));
}

}  // namespace trimtab::platform
