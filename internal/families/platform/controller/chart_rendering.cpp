#include "families/platform/controller/chart_rendering.hpp"

#include <algorithm>

#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/graph/moving_in.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;

constexpr const char* crds_folder = "crds/";

/// Many instances wait for one chart at once, and share its files.
Result<Chart> load_chart(Context& context, Shared& shared, const RenderRequest& request, const std::string& name) {
  Chart chart = request.charts.at(name);
  TRY(chart.files, shared.chart_cache.files(chart.digest, [&]() -> Result<Chart> {
    TRY(const auto stored, get_revision(context, kube::key_of(request.stored), RevisionPart::Whole));
    return read_chart(stored.value_or(Json()), name, chart);
  }));
  return chart;
}

std::optional<Result<RenderedChart>> render_async(Context& context, Shared& shared, const RenderRequest& request,
                                                  const ChartNode& node) {
  const auto chart = load_chart(context, shared, request, node.name);
  if (!chart) return Result<RenderedChart>(chart.error());
  const kube::Key& key = context.self().key;
  HelmRelease release{{request.transform.home_of(key), key.name}, at(request.input, "spec")};
  const auto task = [&shared, &reader = context.api_reader(), &metrics = context.metrics(), chart = *chart, node,
                     release = std::move(release),
                     asked = now()](const std::stop_token& stop) -> Result<RenderedChart> {
    TRY(const Capabilities capabilities, shared.chart_cache.capabilities(reader.until(stop), asked));
    Result<RenderedChart> rendered = Error{trimtab::reasons::cancelled, "it has not had its turn"};
    const auto render = [&](const std::stop_token& cut) {
      const Instant started = now();
      rendered = render_chart(shared.cue, chart, node, release, capabilities, cut);
      if (!rendered && cut.stop_requested()) return;  // it starts again in the slow lane
      metrics.histogram("trimtab_platform_helm_seconds", "Duration of rendering one chart for one instance.")
          .observe(seconds_since(started));
    };
    if (!shared.lanes.run(Lanes::Lane::Quick, stop, render) && !rendered && !rendered.error().terminal)
      std::ignore = shared.lanes.run(Lanes::Lane::Slow, stop, render);
    return rendered;
  };
  return context.run_async<RenderedChart>(fmt::format("helm {} {}", node.id, node.input), task,
                                          "helm " + request.transform.key.text());
}

/// As Helm's, or as that of an earlier instance of this name.
Result<bool> is_released(Context& context, const RenderRequest& request, const Json& object) {
  const kube::Key& key = context.self().key;
  const auto ref = locate(context.discovery(), object);
  if (!ref || !permit_child(request.transform, key.ns, *ref)) return false;
  const auto live = context.get_live(*ref);
  if (!live && !kube::is_blocked(live.error())) return live.error();
  const Json found = live.value_or(std::nullopt).value_or(Json());
  const kube::Ref graph{graphs, {request.transform.home_of(key), graph_name(context.self())}};
  return kube::annotation_of(found, helm_release_annotation) == key.name ||
         kube::annotation_of(found, runtime::owner_annotation) == runtime::owner_name(graph);
}

Result<> provide_crds(Context& context, const Transform& transform, Expanded& expanded) {
  Strings absent;
  for (const Json& crd : expanded.crds) {
    const kube::Key key{.name = kube::key_of(crd).name};
    TRY(const auto live, context.get({.resource = kube::builtin::crds, .metadata_only = true}, key));
    if (live) continue;
    if (transform.may_write(kube::builtin::crds)) {
      TRY_VOID(context.create_if_absent(kube::builtin::crds, crd, "a chart has it in crds/"));
    } else {
      absent.push_back(key.name);
    }
  }
  if (absent.empty()) return {};
  expanded.output["violations"].push_back(
      {{"path", crds_folder},
       {"severity", "Warning"},
       {"message",
        fmt::format(
            "Transform {} does not list customresourcedefinitions in managedResources, so these were not made: {}",
            transform.key.text(), join(absent, ", "))}});
  return {};
}

}  // namespace

Result<std::optional<Expanded>> expand_live(Context& context, Shared& shared, const RenderRequest& request,
                                            const Json& graph, Json output) {
  if (!has_chart_nodes(output)) return Expanded{std::move(output)};
  TRY(const std::string key, installation_key(context, shared.settings, IfAbsent::Empty));
  Past past = past_of(graph, context.status(), key);
  const Json& told = at(graph, "spec", "violations");
  const auto lack = std::ranges::find(told, crds_folder, [](const Json& each) { return text_at(each, "path"); });
  const bool makes_crds = request.transform.may_write(kube::builtin::crds);
  if (lack != told.end() && makes_crds) past.graph_spec.erase("nodes");  // only a render gives the CRDs
  past.has_object = [&](const Json& object) { return is_released(context, request, object); };
  TRY(auto expanded, expand_charts(std::move(output), request.charts, request.transform.home_of(context.self().key),
                                   past, context.kinds(), [&](const ChartNode& node) {
                                     return render_async(context, shared, request, node);
                                   }));
  if (!expanded) return std::nullopt;
  TRY_VOID(provide_crds(context, request.transform, *expanded));
  if (lack != told.end() && !makes_crds && expanded->crds.empty() && at(graph, "spec", "charts") == expanded->charts)
    expanded->output["violations"].push_back(*lack);
  return expanded;
}

}  // namespace trimtab::platform
