#include <regex>

#include "base/yaml.hpp"
#include "bench/definitions.hpp"
#include "bench/floor.hpp"
#include "bench/workload.hpp"

namespace trimtab::bench {
namespace {

const kube::Resource shop_kind{"bench.example.com", "v1alpha1", "Shop", "shops"};

/// Of the shop's kinds, only Ingress has a plural that is more than an "s" longer.
kube::Resource resource_of(const Json& object) {
  const std::string kind = text_at(object, "kind");
  return {kube::group_of(object), split(text_at(object, "apiVersion"), '/').back(), kind,
          lowercase(kind) + (kind.ends_with('s') ? "es" : "s")};
}

Result<std::string> shop_objects_as_json() {
  TRY(const std::string text, manifest("shop-objects.yaml"));
  TRY(const auto objects, parse_yaml_documents(text));
  return to_text(objects);
}

}  // namespace

Workload shops(const Programs& programs) {
  Contender trimtab = trimtab_contender(programs);
  trimtab.prepare = [grant = trimtab.prepare](Stage& stage, Command& command) -> Result<> {
    TRY_VOID(grant(stage, command));
    TRY(const std::string registry, stage.start_registry());
    TRY_VOID(
        output_of({"env", "KUBECONFIG=" + stage.admin_kubeconfig().string(), "test/bench/publish-shop.sh", registry}));
    command.arguments.append_range(Strings{"--cue-registry", registry});
    TRY(const std::string transform, manifest("shop-transform.yaml", "REGISTRY", registry));
    TRY_VOID(grant_transforms(stage, command.arguments.front(), transform));
    return define(stage, command, transform);
  };
  Workload workload{
      .name = "shops",
      .resource = shop_kind,
      .spec = {{"image", "example.com/shop:1"}, {"host", "example.com"}, {"settings", {{"CURRENCY", "EUR"}}}},
      .children = 8,
      .contenders = {trimtab, floor_contender("floor", "shops", {"test/bench/manifests/floor-crds.yaml"})}};
  workload.contenders.append_range(kro_contenders(programs, "shop-kro.yaml"));
  return workload;
}

Result<> finish_shop(const kube::Client& client, const Json& shop) {
  static const Result<std::string> objects = shop_objects_as_json();
  static const std::regex placeholder("ITEM");
  if (!objects) return objects.error();
  const kube::Ref ref{shop_kind, kube::key_of(shop)};
  TRY(const Json children, parse_json(std::regex_replace(*objects, placeholder, ref.key.name)));
  TRY_VOID(hold(client, ref));
  for (const Json& child : children) TRY_VOID(create_child(client, resource_of(child), shop, child));
  return report(client, ref, true);
}

}  // namespace trimtab::bench
