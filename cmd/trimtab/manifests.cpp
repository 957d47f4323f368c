#include "families/platform/cli/manifests.hpp"

#include <algorithm>
#include <iostream>
#include <ranges>

#include "admission/registration.hpp"
#include "base/yaml.hpp"
#include "daemon/operator.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/transform.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"
#include "subcommands.hpp"
#include "support/argocd.hpp"
#include "support/embedded.hpp"

namespace trimtab::cmd {
namespace {

/// Of the account, the roles, the Deployment and the webhook configuration in deploy/operator.yaml.
constexpr const char* install_name = "trimtab";

struct InstallOptions {
  std::string ns = daemon::default_namespace;
  std::string image;
  Strings families;
  bool crds_only = false;
  bool outside = false;
  bool argocd = false;
  Strings files;
  kube::ConfigChoice cluster;
};

/// The objects of deploy/, less those from the chart's templates/<family>/ of a family that is left out.
Result<std::vector<Json>> plain_manifests(const Strings& left_out) {
  TRY(std::vector<Json> objects, parse_yaml_documents(embedded_file("deploy/namespace.yaml")));
  for (const auto piece : std::views::split(embedded_file("deploy/operator.yaml"), std::string_view("\n---\n"))) {
    const std::string_view document(piece);
    const auto is_its_family = [&](const std::string& family) {
      return document.starts_with("# Source: trimtab/templates/" + family + "/");
    };
    if (std::ranges::any_of(left_out, is_its_family)) continue;
    TRY(auto parsed, parse_yaml_documents(document));
    objects.append_range(parsed);
  }
  return objects;
}

Json& operator_container_in(std::vector<Json>& objects) {
  Json& deployment = *std::ranges::find(objects, "Deployment", [](const Json& each) { return text_at(each, "kind"); });
  return deployment["spec"]["template"]["spec"]["containers"][0];
}

Json& families_argument(Json& container) {
  return *std::ranges::find_if(container["args"],
                               [](const Json& each) { return text_of(each).starts_with("--controllers="); });
}

void move_to_namespace(Json& value, const std::string& ns) {
  if (value.is_string() && text_of(value) == daemon::default_namespace) value = ns;
  if (!value.is_structured()) return;
  for (Json& member : value) move_to_namespace(member, ns);
}

/// Gives the roles and the webhook configuration what these families declare.
void fit_to_families(std::vector<Json>& objects, const daemon::Declarations& declarations, const std::string& ns) {
  runtime::Rules rules = daemon::core_rules();
  for (const auto& [name, declaration] : declarations) rules.append_range(daemon::rules_of(declaration));
  rules.append_range(admission::serving_rules(install_name));
  rules.append_range(admission::certificate_rules(install_name));
  for (Json& object : objects) {
    if (kube::key_of(object).name != install_name) continue;
    const std::string kind = text_at(object, "kind");
    if (kind == "Role" || kind == "ClusterRole") {
      runtime::Rules its_own = rules;
      std::erase_if(its_own, [&](const runtime::Rule& rule) { return rule.own_namespace != (kind == "Role"); });
      object["rules"] = runtime::rules_json(its_own);
    } else if (kind == kube::builtin::validating_webhooks.kind) {
      object["webhooks"] = admission::webhook_configuration(install_name, daemon::checks_of(declarations),
                                                            {.service = {ns, install_name}})["webhooks"];
    }
  }
}

bool is_for_access(const Json& object) {
  const std::string kind = text_at(object, "kind");
  // Users get their roles only where the webhook checks what they write.
  if (to_text(at(object, "metadata", "labels")).contains("rbac.authorization.k8s.io/aggregate-to-")) return false;
  return kind == "Namespace" || kind == "ServiceAccount" || kind.contains("Role");
}

Result<std::vector<Json>> install_objects(const daemon::Families& families, InstallOptions options) {
  if (!kube::is_dns_label(options.ns)) return invalid("--namespace must be a valid namespace name");
  if (!options.image.empty() && (options.crds_only || options.outside))
    return invalid("--image is for the Deployment, which --crds and --outside leave out");
  TRY(std::vector<Json> defaults, plain_manifests({}));
  const std::string argument = text_of(families_argument(operator_container_in(defaults)));
  const Strings sharing_a_pod = split(argument.substr(argument.find('=') + 1), ',');
  if (options.families.empty()) options.families = sharing_a_pod;
  TRY(const auto declarations, daemon::declare(families, options.families, {options.ns, !options.outside}));

  std::vector<Json> crds;
  Strings left_out;
  for (const daemon::Family& family : families) {
    if (!declarations.contains(family.name)) {
      left_out.push_back(family.name);
      continue;
    }
    if (!options.crds_only && !options.outside && !std::ranges::contains(sharing_a_pod, family.name))
      return invalid(family.name + " needs a Deployment of its own: install it with the chart, or add --outside");
    TRY(const auto its_crds, embedded_crds(family.name));
    crds.append_range(its_crds);
  }
  for (Json& crd : crds) crd["metadata"]["labels"]["app.kubernetes.io/name"] = install_name;
  if (options.crds_only) return crds;

  TRY(std::vector<Json> objects, plain_manifests(left_out));
  for (Json& object : objects) move_to_namespace(object, options.ns);
  // A namespace of the user's choice may hold other pods, which this profile could lock out.
  if (options.ns != daemon::default_namespace) objects.front()["metadata"].erase("labels");
  fit_to_families(objects, declarations, options.ns);
  Json& container = operator_container_in(objects);
  families_argument(container) = "--controllers=" + join(options.families, ",");
  if (!options.image.empty()) container["image"] = container["env"][0]["value"] = options.image;
  if (options.outside) std::erase_if(objects, std::not_fn(is_for_access));
  objects.insert_range(objects.begin() + 1, crds);
  return objects;
}

/// Those of the files or, if there are none, of the cluster.
Result<std::vector<Json>> transforms_to_cover(const InstallOptions& options) {
  std::vector<Json> found;
  for (const std::string& path : options.files) {
    TRY(const auto manifests, platform::read_manifests(path));
    for (const auto& [file, object] : manifests) {
      if (text_at(object, "kind") == platform::transforms.kind) found.push_back(object);
    }
  }
  if (!options.files.empty() && found.empty()) return invalid(join(options.files, ", ") + " holds no Transform");
  if (!options.files.empty()) return found;
  const auto client = kube::Client::open(options.cluster);
  auto listed = client ? client->list({platform::transforms}) : client.error();
  if (!listed)
    std::cerr << "warning: generated kinds are left out; give their Transforms with -f: " << listed.error().message
              << '\n';
  return std::move(listed).value_or(found);
}

Result<std::vector<Json>> argocd_objects(const daemon::Families& families, const InstallOptions& options) {
  if (options.crds_only || options.outside || !options.image.empty())
    return invalid("--argocd prints only health checks, and so goes with none of --crds, --outside and --image");
  TRY(const auto declarations, daemon::declare(families, options.families, {options.ns}));
  std::vector<kube::Resource> kinds;
  for (const auto& [name, declaration] : declarations)
    kinds.append_range(declaration.controllers | std::views::transform(&runtime::Controller::resource));
  TRY(const auto transforms, transforms_to_cover(options));
  for (const Json& transform : transforms) kinds.push_back(platform::transform_as_far_as_valid(transform).instances);
  return std::vector<Json>(1, argocd_health_checks(kinds));
}

}  // namespace

daemon::Subcommand manifests(const daemon::Families& families) {
  const auto options = std::make_shared<InstallOptions>();
  return {
      "manifests",
      "Print the CRDs and the whole install, for `kubectl apply --server-side -f -`",
      {{"--image", &options->image, "trimtab's image. Default: that of the chart"},
       {"-n,--namespace", &options->ns, "The namespace to install it in"},
       {"--controllers", &options->families, "The families to install. Default: all but vm"},
       {"--crds", &options->crds_only, "Print only the CRDs"},
       {"--outside", &options->outside,
        "Leave out the Deployment and the webhook, for a `trimtab run` outside the cluster"},
       {"--argocd", &options->argocd, "Print only Argo CD's health checks, as a patch for its ConfigMap argocd-cm"},
       {"-f,--filename", &options->files, "For --argocd: the Transforms whose kinds to cover. Default: the cluster's"},
       {"--kubeconfig", &options->cluster.kubeconfig, "For --argocd. Default: as kubectl finds it"},
       {"--context", &options->cluster.context, "For --argocd. Default: the current one"}},
      [options, &families]() -> Result<int> {
        if (!options->argocd && !options->files.empty()) return invalid("-f is only for --argocd");
        TRY(const std::vector<Json> objects,
            options->argocd ? argocd_objects(families, *options) : install_objects(families, *options));
        for (const Json& object : objects) std::cout << "---\n" << to_yaml(object);
        return 0;
      }};
}

}  // namespace trimtab::cmd
