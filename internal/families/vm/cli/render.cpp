#include "families/vm/cli/render.hpp"

#include <algorithm>

#include "families/vm/api/names.hpp"
#include "families/vm/controller/template_copy.hpp"
#include "families/vm/lima/bases.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::vm {
namespace {

bool is_of_kind(const Json& document, const kube::Resource& resource) {
  return text_at(document, "apiVersion") == resource.api_version() && text_at(document, "kind") == resource.kind;
}

/// A file without a namespace goes wherever it is applied. Of two that match, the later would be the one that stays.
Result<Json> source_among(const std::vector<Json>& documents, const Json& vm) {
  const kube::Key wanted = source_of(vm);
  const auto found = std::ranges::find_last_if(documents, [&](const Json& document) {
    const kube::Key key = kube::key_of(document);
    return is_of_kind(document, kube::builtin::config_maps) && key.name == wanted.name &&
           (key.ns == wanted.ns || key.ns.empty() || wanted.ns.empty());
  });
  if (!found.empty()) return found.front();
  return invalid(fmt::format("spec.templateRef: no file holds the ConfigMap \"{}\"; add it with -f", wanted.text()));
}

/// The ConfigMap that the App would make for its LimaVM.
Result<Json> source_of_app(const Json& object, const HostSettings& settings) {
  if (kube::key_of(object).name != "app") return invalid("metadata.name: App resource must be named 'app'");
  TRY(const App app, decode(object, reasons::invalid, decode_app));
  if (!kube::is_dns_label(app.machine.ns)) return invalid("spec.namespace: must be the name of a namespace");
  Json source = kube::new_object(kube::builtin::config_maps, app.machine);
  TRY(source["data"][template_key], settings.first_template(app).during("--app-template"));
  return source;
}

Result<> render_machine(const std::vector<Json>& documents, const Json& machine, const HostSettings& settings,
                        RenderedTemplates& rendered) {
  const bool is_app = is_of_kind(machine, apps);
  const std::string name = is_app ? app_machine_name : kube::key_of(machine).name;
  const Driver driver(settings.driver);
  TRY(const Json source, is_app ? source_of_app(machine, settings) : source_among(documents, machine));
  TRY(const Draft draft, settings.screen(source, name));
  const Result<Template> screened = resolve_bases(driver, draft);

  const auto warn = [&](std::string_view text) {
    rendered.warnings.push_back(fmt::format("LimaVM {}: {}", name, text));
  };
  if (const Result<> valid = screened ? driver.validate(*screened) : screened.error(); !valid) {
    if (!valid.error().is(lima_unavailable)) return valid;
    warn("the template was screened but not validated: " + valid.error().message);
  }
  if (screened && !screened->dropped().empty()) warn(screened->dropped());
  if (!rendered.text.empty()) rendered.text += rendered.text.ends_with('\n') ? "---\n" : "\n---\n";
  rendered.text += screened ? screened->text() : text_at(source, "data", template_key);
  return {};
}

}  // namespace

std::vector<Flag> RenderOptions::flags() {
  return {{"--limactl", &limactl, "For a LimaVM or an App: Lima's program"},
          {"--lima-allow", &allowed_keys, "For a LimaVM or an App: template keys that may reach the host"},
          {"--app-template", &app_template, "For an App: a file with its Lima template, in place of the built-in one"}};
}

bool is_machine(const Json& document) { return is_of_kind(document, lima_vms) || is_of_kind(document, apps); }

Result<RenderedTemplates> render_machines(const std::vector<Json>& documents, const RenderOptions& options) {
  HostSettings settings{.driver = {.limactl = options.limactl, .home = default_lima_home()},
                        .allowed_keys = options.allowed_keys,
                        .app_template = options.app_template};
  std::erase(settings.allowed_keys, "");
  RenderedTemplates rendered;
  for (const Json& document : documents) {
    if (!is_machine(document)) continue;
    const std::string subject = fmt::format("{} {}", text_at(document, "kind"), kube::key_of(document).name);
    TRY_VOID(render_machine(documents, document, settings, rendered).during(subject));
  }
  return rendered;
}

}  // namespace trimtab::vm
