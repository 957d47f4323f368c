#include "families/vm/cli/render.hpp"

#include <iostream>
#include <ranges>

#include "base/yaml.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/cli/mermaid.hpp"
#include "families/platform/cli/preview.hpp"
#include "families/sriov/render.hpp"
#include "subcommands.hpp"
#include "support/crd_fields.hpp"
#include "support/transform_fields.hpp"

namespace trimtab::cmd {
namespace {

struct RenderOptions {
  platform::DraftOptions draft;
  vm::RenderOptions machines;
  sriov::Settings networks;
  std::string output = "yaml";
  std::string kube_version;
  Strings api_versions;
  bool crd = false;
  bool fail_on_waiting = false;
};

void print_objects(const Json& objects, const std::string& format) {
  if (format == "json") {
    std::cout << to_text({{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}}, 2) << '\n';
  } else {
    for (const Json& object : objects) std::cout << "---\n" << to_yaml(object);
  }
}

void print_crds(const std::vector<platform::Draft>& drafts, const std::string& format) {
  Json crds = Json::array();
  for (const platform::Draft& draft : drafts)
    crds.push_back(platform::build_crd(draft.transform, draft.module.schema, draft.module.status_schema));
  if (crds.size() > 1) {
    print_objects(crds, format);
  } else {
    std::cout << (format == "json" ? to_text(crds.front(), 2) + "\n" : to_yaml(crds.front()));
  }
}

bool stands_alone(const platform::Manifest& manifest) {
  return sriov::is_network(manifest.object) || vm::is_machine(manifest.object);
}

/// The attachments of networks, and then the templates of machines.
Result<int> print_standalone(std::vector<platform::Manifest> manifests, const RenderOptions& options) {
  Strings warnings;
  for (const platform::Manifest& manifest : manifests) {
    if (const std::string kind = text_at(manifest.object, "kind"); !stands_alone(manifest) && kind != "ConfigMap")
      warnings.push_back(
          fmt::format("{}: {} {} is not checked", manifest.file, kind, kube::key_of(manifest.object).name));
  }
  for (const char* family : {"sriov", "vm"}) TRY_VOID(conform_to_crds(manifests, family));
  const auto documents = std::ranges::to<std::vector>(manifests | std::views::transform(&platform::Manifest::object));
  if (options.crd || options.output == "mermaid") return invalid("--crd and --output mermaid need a Transform");
  if (options.output != "yaml" && std::ranges::any_of(documents, vm::is_machine))
    return invalid("the template of a LimaVM or an App is printed only as YAML");

  const std::string ns = options.draft.ns.empty() ? "default" : options.draft.ns;
  TRY(const sriov::RenderedAttachments attachments, sriov::render_networks(documents, options.networks, ns));
  TRY(const vm::RenderedTemplates templates, vm::render_machines(documents, options.machines));
  warnings.append_range(attachments.warnings);
  warnings.append_range(templates.warnings);
  for (const std::string& warning : warnings) std::cerr << "warning: " << warning << '\n';
  print_objects(attachments.objects, options.output);
  std::cout << (attachments.objects.empty() || templates.text.empty() ? "" : "---\n") << templates.text;
  return 0;
}

Result<int> print_rendered(const RenderOptions& options) {
  if (options.output != "yaml" && options.output != "json" && (options.output != "mermaid" || options.crd))
    return invalid("--output must be yaml, json or, without --crd, mermaid");
  TRY(auto manifests, platform::read_draft_files(options.draft));
  TRY_VOID(check_transform_fields(manifests));
  // Beside a Transform, a network or a machine is a live object that its module may observe.
  if (std::ranges::any_of(manifests, stands_alone) &&
      std::ranges::none_of(manifests, platform::is_transform, &platform::Manifest::object))
    return print_standalone(std::move(manifests), options);

  platform::Cue cue(platform::preview_limits(options.draft.cue, options.draft.helm));
  TRY(const platform::Drafts drafts, platform::load_drafts(std::move(manifests), options.draft, cue));
  for (const std::string& warning : drafts.warnings) std::cerr << "warning: " << warning << '\n';
  if (options.crd) {
    print_crds(drafts.all, options.output);
    return 0;
  }

  TRY(const platform::OfflineRender rendered,
      platform::render_offline(cue, drafts, {options.kube_version, {std::from_range, options.api_versions}}));
  for (const std::string& remark : rendered.remarks) std::cerr << remark << '\n';
  if (options.fail_on_waiting && !rendered.waiting.empty())
    return invalid(join(rendered.waiting, "; ") + "; give the live objects with -f");
  for (const std::string& waiting : rendered.waiting) std::cerr << "note: " << waiting << '\n';
  if (options.output == "mermaid") {
    std::cout << platform::mermaid_of(rendered.instances);
  } else {
    print_objects(rendered.objects, options.output);
  }
  return 0;
}

}  // namespace

daemon::Subcommand render() {
  const auto options = std::make_shared<RenderOptions>();
  std::vector<Flag> flags = options->draft.flags();
  flags.append_range(std::vector<Flag>{
      {"-n,--namespace", &options->draft.ns, "For objects that name none. Default: default"},
      {"-o,--output", &options->output, "yaml, json or mermaid"},
      {"--kube-version", &options->kube_version, "What charts take for the cluster's. Default: helm's"},
      {"--api-versions", &options->api_versions, "APIs that charts find beside those of Kubernetes"},
      {"--crd", &options->crd, "Print the generated CRD instead"},
      {"--fail-on-waiting", &options->fail_on_waiting,
       "Fail if a node lacks a live value that the files do not give"}});
  flags.append_range(sriov::render_flags(options->networks));
  flags.append_range(options->machines.flags());
  return {"render",
          "Check a Transform's instances, a network, a LimaVM or an App without a cluster, and print what they make",
          flags, [options] { return print_rendered(*options); }};
}

}  // namespace trimtab::cmd
