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
/// More failures than this share the report of their batch. Whoever previews them may read them all.
constexpr std::size_t explained_singly = 5;

Result<Graph> graph_of_output(const Json& output, const Json& input) {
  TRY(Graph graph, decode_output(output, kube::key_of(input).ns));
  TRY_VOID(require_compliance(graph.violations));
  return graph;
}

/// Fills in the results at those places. What cue does not settle at once is tried again in smaller batches.
void render_places(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                   const std::vector<std::size_t>& places, std::vector<Result<Graph>>& results) {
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
      results[place] = each.output ? graph_of_output(*each.output, inputs[place]) : each.output.error();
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

CueLimits preview_limits(std::string program) {
  return {.memory_mib = 512,
          .processes = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U)),
          .program = std::move(program)};
}

std::vector<Result<Graph>> render_all(Cue& cue, const Module& module, const std::vector<Json>& inputs,
                                      const std::function<void(std::size_t)>& progress) {
  std::vector<Result<Graph>> results(inputs.size());
  std::atomic<std::size_t> next = 0;
  std::mutex reporting;
  std::size_t done = 0;
  if (progress) progress(done);
  const auto work = [&] {
    for (std::size_t start = 0; (start = next.fetch_add(preview_batch)) < inputs.size();) {
      const std::size_t size = std::min(preview_batch, inputs.size() - start);
      render_places(cue, module, inputs, std::ranges::to<std::vector>(std::views::iota(start, start + size)), results);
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
