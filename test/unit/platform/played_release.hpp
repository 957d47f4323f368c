#pragma once

#include <ranges>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/plan/keeping.hpp"
#include "families/platform/render/charts.hpp"
#include "kube/object.hpp"
#include "support/cluster.hpp"

namespace trimtab::platform {

using namespace test;

inline Chart chart_with(TextMap files) {
  files.emplace(chart_file, "{apiVersion: v2, name: small, version: 1.0.0}");
  return must(chart_of(std::move(files)));
}

/// A release of a chart, in a cluster that is a map.
struct PlayedRelease {
  Result<Graph> render(const std::string& settings, const Past& past = {}, const std::string& beside = "") {
    const Json output = yaml(fmt::format("nodes: [{{id: c, chart: {{name: it, {}}}}}, {}]", settings, beside));
    const HelmRelease release{{"home", release_name}, at(output["nodes"][0], "chart", "values")};
    return graph_with_charts(output, {{"it", chart}}, release.key, "home", past, {},
                             [&](const ChartNode& node) { return render_chart(cue, chart, node, release, {}, {}); });
  }

  /// Gives what is held, and then changes nothing.
  std::string change(const Json& values, bool accepted = false, const std::string& more = "") {
    const Graph graph = must(render(fmt::format("values: {}, {}", to_text(values), more)));
    std::vector<Holder> holders;
    holders.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) holders.push_back({&node, live[name_in_chart(node.object)], accepted});
    const std::vector<Kept> all = keep_made_up(holders);
    Strings held;
    for (const Kept& kept : all) {
      if (!(kept.lost + kept.disputed).empty())
        held.push_back(name_in_chart(kept.object) + " " + kept.lost + kept.disputed);
    }
    if (!held.empty()) return join(held, ", ");
    live = {};
    for (const Kept& kept : all) live[name_in_chart(kept.object)] = kept.object;
    return "";
  }

  std::string secret(const std::string& object, const std::string& key) const {
    return kube::secret_value(at(live, "Secret/" + object), key).value_or("");
  }
  const Json& pods_of(const std::string& workload) const { return at(live, workload, "spec", "template"); }

  /// By openssl.
  bool is_signed_by_ca(const std::string& name) const {
    const TemporaryFolder folder = must(TemporaryFolder::make());
    must(write_file(folder.path() / "ca",
                    must(base64_decode(text_at(live, "ConfigMap/one-trust", "data", "caBundle")))));
    return run({"openssl", "verify", "-CAfile", folder.path() / "ca"}, secret(name, "tls.crt")).exit_code == 0;
  }

  Cue cue{{.deadline = patience}};
  Chart chart = must(chart_in_folder("test/charts/traps"));
  std::string release_name = "one";
  Json live;
};

inline Strings ids_of(const Graph& graph) {
  return std::ranges::to<Strings>(graph.nodes | std::views::transform(&Node::id));
}

}  // namespace trimtab::platform
