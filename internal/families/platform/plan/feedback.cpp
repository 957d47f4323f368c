#include "families/platform/plan/feedback.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "kube/object.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

/// A longer chain is not followed.
constexpr std::size_t max_graphs_in_chain = 64;

// Parts that are no node.
constexpr const char* list_part = "the nodes";
constexpr const char* status_part = "the status";

/// Empty if they are the same.
std::string changed_field(const Json& before, const Json& after) {
  const Json changes = Json::diff(before, after);
  if (changes.empty()) return "";
  Strings steps;
  for (Json::json_pointer place(text_at(changes.front(), "path")); !place.empty(); place.pop_back())
    steps.insert(steps.begin(), place.back());
  return truncate(join(steps, "."), 300);
}

std::string changed_field_of_node(const Json& before, const Json& after) {
  if (!before.contains("object") || !after.contains("object")) return "";
  if (at(before, "encrypted") != at(after, "encrypted")) return "data";
  if (at(before, "secretValues") != at(after, "secretValues")) return "secretValues";
  return changed_field(at(before, "object"), at(after, "object"));
}

/// `maker` has the object as a child. If it is an instance, its status comes from the render for `graph`.
Json sighting_of(const Json& object, const Json& given) {
  Json sighting = {{"hash", std::hash<Json>()(given)}};
  if (const auto maker = runtime::owner_key(object, graphs)) sighting["maker"] = maker->text();
  if (const Json& graph = at(object, "status", "resourceGraphRef"); !graph.is_null())
    sighting["graph"] = kube::Key{text_at(graph, "namespace"), text_at(graph, "name")}.text();
  return sighting;
}

/// The chain that a render goes on with: empty unless each value that has changed is an echo.
std::map<std::string, int> chain_behind(const Traces& traces, const LiveRender& render, Instant now) {
  const std::string self = render.graph.text();
  const Trace& own = traces.at(self);
  std::map<std::string, int> rounds;
  for (const auto& [name, sighting] : render.sightings.items()) {
    if (const auto seen = own.seen.find(name); seen != own.seen.end() && at(sighting, "hash") == seen->second) continue;
    bool is_echo = false;
    for (const char* role : {"maker", "graph"}) {
      const auto writer = traces.find(text_at(sighting, role));
      if (writer == traces.end() || (!writer->second.is_landing && now - writer->second.written_at > echo_time))
        continue;
      // Of its own nodes it knows which it has written. A status that only follows them feeds nothing.
      const bool is_own_node =
          text_at(sighting, "maker") == writer->first && writer->first == self && !true_at(sighting, "selected");
      if (is_own_node && !(own.parts.contains(name) && render.changes_objects)) continue;
      is_echo = true;
      for (const auto& [graph, count] : writer->second.rounds) rounds[graph] = std::max(rounds[graph], count);
    }
    if (!is_echo || rounds.size() > max_graphs_in_chain) return {};
  }
  return rounds;
}

}  // namespace

Json sightings_of(const Json& observed, const Json& given) {
  Json sightings = Json::object();
  for (const auto& [id, value] : given.items()) {
    const Json& selected = at(observed, id, "items");
    const Json& given_items = at(value, "items");
    if (at(observed, id).contains("metadata") || selected.size() != given_items.size()) {
      sightings[id] = sighting_of(at(observed, id), value);
      continue;
    }
    for (const auto& [object, part] : std::views::zip(selected, given_items)) {
      Json& sighting = sightings[id + " " + kube::key_of(object).name] = sighting_of(object, part);
      sighting["selected"] = true;
    }
  }
  return sightings;
}

LiveRender LiveRender::of(const Json& stored_graph, const Json& graph, const Json& stored_status, const Json& status) {
  const Json& before = at(stored_graph, "spec");
  const Json& after = at(graph, "spec");
  LiveRender render{
      .graph = kube::key_of(graph),
      .output = std::hash<Json>()({at(after, "renderHash"), status}),
      .has_new_input =
          at(before, "inputHash") != at(after, "inputHash") || at(before, "revision") != at(after, "revision"),
      .is_applied = integer_at(stored_graph, "status", "observedGeneration") == kube::generation_of(stored_graph)};
  if (render.has_new_input) return render;
  std::map<std::string, const Json*> earlier;
  for (const Json& node : at(before, "nodes")) earlier[text_at(node, "id")] = &node;
  for (const Json& node : at(after, "nodes")) {
    const std::string id = text_at(node, "id");
    if (!earlier.contains(id)) {
      render.changed.emplace(list_part, fmt::format("the list of nodes, now with {},", id));
    } else if (const std::string field = changed_field_of_node(*earlier.at(id), node); !field.empty()) {
      render.changed[id] = fmt::format("node {}: {}", id, field);
    }
  }
  render.changes_objects = !render.changed.empty();
  if (const std::string field = changed_field(stored_status, status); !render.changes_objects && !field.empty())
    render.changed[status_part] = "output.status." + field;
  return render;
}

Result<std::optional<FeedbackWait>> decide_feedback(Traces& traces, const LiveRender& render, Instant now) {
  const std::string self = render.graph.text();
  const auto parts = render.changed | std::views::keys;
  std::map<std::string, std::size_t> seen;
  for (const auto& [name, sighting] : render.sightings.items()) seen[name] = sighting.at("hash").get<std::size_t>();

  const auto [entry, is_new] = traces.try_emplace(self);
  Trace& trace = entry->second;
  if (trace.is_landing) trace.written_at = now;
  trace.is_landing &= !render.is_applied;
  if (is_new && render.was_stopped && !render.has_new_input) {
    trace.rounds[self] = max_echoes + 1;
    trace.parts.insert_range(parts);
  } else if (is_new || render.has_new_input) {
    trace.rounds.clear();
  } else if (seen != trace.seen) {
    trace.rounds = chain_behind(traces, render, now);
  }
  if (!trace.rounds.contains(self)) trace.parts.clear();
  trace.seen = std::move(seen);
  if (render.output == trace.output) return std::nullopt;

  const auto repeated =
      std::ranges::find_if(parts, [&](const std::string& part) { return trace.parts.contains(part); });
  if (repeated != parts.end()) {
    int& rounds = trace.rounds.at(self);
    const std::string finding = fmt::format("{} has changed {} times in a row, each time soon after the last",
                                            render.changed.at(*repeated), max_echoes);
    if (rounds > max_echoes) {
      return terminal_error(feedback_loop, finding +
                                               ". It is made of a live value that writing it changes, so it stays as "
                                               "it is until the module, the spec or that value changes");
    }
    if (const Instant until = trace.written_at + 2 * echo_time; rounds == max_echoes && now < until)
      return FeedbackWait{until, finding + ", and waits a few seconds to show whether it feeds itself"};
    ++rounds;
  }
  if (!parts.empty()) trace.rounds.try_emplace(self, 1);
  trace.parts.insert_range(parts);
  trace.output = render.output;
  trace.written_at = now;
  trace.is_landing |= render.changes_objects;
  return std::nullopt;
}

}  // namespace trimtab::platform
