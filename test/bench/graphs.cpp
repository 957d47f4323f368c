#include "bench/definitions.hpp"
#include "bench/floor.hpp"
#include "bench/workload.hpp"
#include "families/platform/api/names.hpp"
#include "kube/builtin.hpp"

namespace trimtab::bench {
namespace {

const kube::Resource sites{"bench.example.com", "v1alpha1", "Site", "sites"};

/// The three objects that both definitions make of a site.
std::vector<std::pair<kube::Resource, Json>> children_of(const Json& site) {
  const std::string name = kube::key_of(site).name;
  const Json& spec = at(site, "spec");
  const Json labels = {{"app", name}};
  Json container = {{"name", "web"}, {"image", at(spec, "image")}};
  container["envFrom"][0]["configMapRef"]["name"] = name;
  Json settings;
  settings["data"]["GREETING"] = at(spec, "greeting");
  Json deployment;
  deployment["spec"]["selector"]["matchLabels"] = labels;
  deployment["spec"]["template"]["metadata"]["labels"] = labels;
  deployment["spec"]["template"]["spec"]["containers"][0] = container;
  Json service;
  service["spec"] = {{"clusterIP", "None"}, {"selector", labels}};
  service["spec"]["ports"][0]["port"] = at(spec, "port");
  using namespace kube::builtin;
  return {{config_maps, settings}, {deployments, deployment}, {services, service}};
}

}  // namespace

Workload graphs(const Programs& programs) {
  Contender trimtab = trimtab_contender(programs);
  trimtab.definition = "site-transform.yaml";
  trimtab.prepare = [plain = trimtab](Stage& stage, Command& command) -> Result<> {
    TRY_VOID(plain.prepare(stage, command));
    TRY(const std::string transform, manifest(plain.definition));
    TRY_VOID(grant_transforms(stage, command.arguments.front(), transform));
    return define(stage, command, transform);
  };
  const Strings crd{"test/bench/manifests/floor-crds.yaml"};
  Workload workload{.name = "graphs",
                    .resource = sites,
                    .spec = {{"image", "example.com/site:1"}, {"greeting", "hello"}, {"port", 8080}},
                    .children = 3,
                    .contenders = {trimtab, floor_contender("floor", "sites", crd),
                                   floor_contender("floor with graphs", "sites-with-graphs", crd)}};
  workload.contenders.append_range(kro_contenders(programs, "site-kro.yaml"));
  return workload;
}

Result<> finish_site(const kube::Client& client, const Json& site) {
  const kube::Ref ref{sites, kube::key_of(site)};
  TRY_VOID(hold(client, ref));
  for (const auto& [resource, child] : children_of(site)) TRY_VOID(create_child(client, resource, site, child));
  return report(client, ref, true);
}

Result<> finish_site_with_graph(const kube::Client& client, const Json& site) {
  const kube::Ref ref{sites, kube::key_of(site)};
  const kube::Ref graph_ref{platform::graphs, ref.key};
  const auto children = children_of(site);
  Json graph;
  Json recorded;
  Json finished;
  graph["metadata"]["finalizers"] = Strings{platform::graph_finalizer};
  for (auto [resource, child] : children) {
    child.merge_patch(kube::new_object(resource, ref.key));
    graph["spec"]["nodes"].push_back({{"id", resource.plural}, {"object", child}});
    recorded["inventory"].push_back({{"id", resource.plural},
                                     {"group", resource.group},
                                     {"version", resource.version},
                                     {"kind", resource.kind},
                                     {"resource", resource.plural},
                                     {"namespace", ref.key.ns},
                                     {"name", ref.key.name}});
    finished["nodeStates"][resource.plural]["phase"] = "Ready";
  }
  TRY_VOID(hold(client, ref));
  TRY_VOID(create_child(client, platform::graphs, site, graph));
  TRY_VOID(report(client, graph_ref, false, recorded));
  for (const auto& [resource, child] : children) TRY_VOID(create_child(client, resource, site, child));
  TRY_VOID(report(client, graph_ref, true, finished));
  return report(client, ref, true);
}

}  // namespace trimtab::bench
