#include "families/platform/cli/preview.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <ranges>
#include <thread>

#include "families/platform/api/names.hpp"
#include "families/platform/cue/batch.hpp"
#include "families/platform/plan/changes.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/inventory.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t preview_batch = 100;
constexpr std::size_t batch_with_charts = 5;
/// More failures than this share the report of their batch. Whoever previews them may read them all.
constexpr std::size_t explained_singly = 5;

Result<Graph> graph_of_output(Cue& cue, const Charts& charts, const ChartSetting& setting, const Past& past,
                              const Json& input, Json output) {
  const kube::Key key = kube::key_of(input);
  const HelmRelease release{{key.ns.empty() ? setting.home : key.ns, key.name}, at(input, "spec")};
  const auto render = [&](const ChartNode& node) {
    return render_chart(cue, charts.at(node.name), node, release, setting.capabilities, {});
  };
  TRY(Graph graph, graph_with_charts(std::move(output), charts, key, release.key.ns, past, setting.kinds, render));
  TRY_VOID(require_compliance(graph.violations));
  return graph;
}

/// Fills in the results at those places. What cue does not settle at once is tried again in smaller batches.
void render_places(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                   const std::vector<std::size_t>& places, std::vector<Result<Json>>& results) {
  const auto try_again = [&](const std::vector<std::size_t>& some, std::size_t at_a_time) {
    for (const auto part : some | std::views::chunk(at_a_time))
      render_places(cue, module, inputs, {part.begin(), part.end()}, results);
  };
  std::vector<Json> batch;
  batch.reserve(places.size());
  for (const std::size_t place : places) batch.push_back(inputs[place]);
  const auto rendered = render_batch(cue, module, batch, {});
  if (!rendered && places.size() == 1) {
    results[places.front()] = rendered.error();
  } else if (!rendered) {
    try_again(places, (places.size() + 9) / 10);  // halving would take twice as many runs when all are bad
  } else {
    std::map<Rendered::Standing, std::vector<std::size_t>> sorted;
    for (const auto& [place, each] : std::views::zip(places, *rendered)) {
      sorted[each.standing].push_back(place);
      results[place] = each.output;
    }
    try_again(sorted[Rendered::Standing::Untried], places.size());
    const auto& unexplained = sorted[Rendered::Standing::Unexplained];
    if (unexplained.size() <= explained_singly) try_again(unexplained, 1);
  }
}

/// The operator reads an object from its graph, in which the API server has turned 80.0 into 80.
Json as_stored(Json value) {
  if (value.is_number_float()) {
    const auto number = value.get<double>();
    if (std::abs(number) < 9e15 && std::trunc(number) == number) return static_cast<std::int64_t>(number);
  } else if (value.is_structured()) {
    for (Json& member : value) member = as_stored(std::move(member));
  }
  return value;
}

}  // namespace

CueLimits preview_limits(std::string cue, std::string helm) {
  return {.memory_mib = 512,
          .processes = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U)),
          .program = std::move(cue),
          .helm = std::move(helm)};
}

std::vector<Result<Graph>> render_all(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                      const ChartSetting& setting, const std::function<void(std::size_t)>& progress) {
  std::vector<Result<Graph>> results(inputs.size());
  std::vector<Result<Json>> outputs(inputs.size());
  // helm takes far longer than cue, and renders one at a time.
  const std::size_t batch = module.snapshot.charts.empty() ? preview_batch : batch_with_charts;
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::size_t done = 0;
  if (progress) progress(done);
  const auto work = [&] {
    for (std::size_t start = 0; (start = next.fetch_add(batch)) < inputs.size();) {
      const std::size_t size = std::min(batch, inputs.size() - start);
      render_places(cue, module, inputs, std::ranges::to<std::vector>(std::views::iota(start, start + size)), outputs);
      for (std::size_t place = start; place < start + size; ++place) {
        Result<Json>& output = outputs[place];
        results[place] =
            output ? graph_of_output(cue, module.snapshot.charts, setting, setting.past ? setting.past(place) : Past(),
                                     inputs[place], *std::move(output))
                   : output.error();
      }
      const std::scoped_lock lock(reporting);
      done += size;
      if (progress) progress(done);
    }
  };
  std::vector<std::jthread> threads(static_cast<std::size_t>(preview_limits().processes));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return results;
}

kube::Resource guessed_resource(const runtime::Kinds& kinds, const Json& object) {
  const std::string api_version = text_at(object, "apiVersion");
  const std::size_t slash = api_version.find('/');
  std::string plural = lowercase(text_at(object, "kind"));
  if (plural.ends_with("ss") || plural.ends_with('x') || plural.ends_with("us")) plural += 'e';
  if (plural.ends_with('y') && !plural.ends_with("ay")) plural.replace(plural.size() - 1, 1, "ie");
  if (!plural.ends_with('s')) plural += 's';
  return {slash == std::string::npos ? "" : api_version.substr(0, slash), api_version.substr(slash + 1),
          text_at(object, "kind"), plural, !kinds.of(object).cluster_scoped};
}

Json as_applied(const Node& node, const kube::Key& graph, const std::string& graph_uid, bool guarded) {
  const kube::Ref parent{graphs, graph};
  Json object = as_stored(guarded ? with_guard_marks(node.object) : node.object);
  if (graph_uid.empty()) {
    object = unmarked(std::move(object));
    object["metadata"]["annotations"][runtime::owner_annotation] = runtime::owner_name(parent);
    return object;
  }
  if (is_cluster_kind(object)) object["metadata"].erase("namespace");
  return runtime::with_ownership(
      {parent, graph_uid}, std::move(object),
      {.link = guarded || outlives_graph(node) ? runtime::Link::None : runtime::Link::Controller});
}

}  // namespace trimtab::platform
