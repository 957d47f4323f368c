#include "families/platform/render/rendering.hpp"

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/locate.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/runs.hpp"
#include "families/platform/cue/reads.hpp"
#include "families/platform/render/lint.hpp"
#include "kube/object.hpp"
#include "kube/status.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* last_applied_annotation = "kubectl.kubernetes.io/last-applied-configuration";

constexpr std::string_view gzip_in_base64 = "H4sI";
/// A shorter one may be in an annotation by chance.
constexpr std::size_t shortest_telling_value = 6;

bool is_own_mark(const std::string& name) {
  return name.starts_with("trimtab.dev/") || name == paused_label || name == last_applied_annotation;
}

bool is_unreadable(const Error& error) {
  return error.terminal || kube::is_blocked(error) || error.is(kube::reasons::not_served);
}

Result<> add_checksum(Json& secret, const Observer& observer) {
  std::string key = kube::annotation_of(secret, checksum_key_annotation);
  if (key.empty() && observer.checksum_key) {
    auto shared = observer.checksum_key();
    if (!shared && !is_unreadable(shared.error())) return shared.error();
    key = shared.value_or("");
  }
  // With its name, or a guess could be tried out in another Secret.
  if (!key.empty()) secret["checksum"] = keyed_digest(key, kube::key_of(secret).text() + to_text(at(secret, "data")));
  return {};
}

/// Tools keep a copy of what they have applied in an annotation: as it is, as JSON, or compressed.
void drop_copies_of_data(Json& secret) {
  Strings values;
  for (const auto& [key, encoded] : text_map_of(at(secret, "data"))) {
    const std::string value = base64_decode(encoded).value_or("");
    const std::string escaped = to_text(value);
    if (!value.empty()) values.append_range(Strings{encoded, value, escaped.substr(1, escaped.size() - 2)});
  }
  for (const auto& [name, text] : text_map_of(at(secret, "metadata", "annotations"))) {
    const auto is_copied = [&](const std::string& value) {
      return text.contains(value.size() < shortest_telling_value ? to_text(value) : value) || text == value;
    };
    const bool is_manifest = text.starts_with(gzip_in_base64) || text.contains(R"(ata":{)");
    if (is_manifest || std::ranges::any_of(values, is_copied)) secret["metadata"]["annotations"].erase(name);
  }
}

Result<Json> as_observed(Json object, const Observer& observer) {
  if (is_secret(object)) {
    TRY_VOID(add_checksum(object, observer));
    drop_copies_of_data(object);
    for (const char* content : {"data", "stringData"}) object.erase(content);
  }
  Json& metadata = object["metadata"];
  for (const char* restless : {"managedFields", "resourceVersion"}) metadata.erase(restless);
  if (metadata.contains("annotations")) {
    // Each follows from the content, a Secret's data included, or helps to guess it.
    for (const char* telling : {last_applied_annotation, runtime::hash_annotation, checksum_key_annotation,
                                generated_annotation, made_up_annotation})
      metadata["annotations"].erase(telling);
  }
  return object;
}

/// The items of a list come without it.
Json type_of(const kube::Resource& resource) {
  return {{"apiVersion", resource.api_version()}, {"kind", resource.kind}};
}

Result<Json> observe_selected(const kube::Ref& place, const Json& selector, const Observer& observer) {
  TRY(const kube::LabelSelector labels, kube::LabelSelector::from_json(selector));
  TRY(auto objects, observer.list(place, labels));
  if (objects.size() > max_selected) return Json();
  std::ranges::sort(objects, {}, kube::key_of);
  Json items = Json::array();
  for (Json& object : objects) {
    if (!place.resource.kind.empty()) object.update(type_of(place.resource));
    TRY(items.emplace_back(), as_observed(std::move(object), observer));
  }
  return Json{{"items", std::move(items)}};
}

/// Null if the node has no object.
Result<Json> observe_node(const Json& graph, const Json& node, kube::Discovery& discovery, const Observer& observer) {
  // Only the status tells where the graph has been allowed to look.
  const Json& place = at(graph, "status", "nodeStates", text_at(node, "id"), "resourceRef");
  const bool selects = node.contains("selector");
  if (place.is_null() || selects != text_at(place, "name").empty()) return Json();
  TRY(const kube::Ref ref, locate(discovery, text_at(place, "apiVersion"), text_at(place, "kind"),
                                  {text_at(place, "namespace"), text_at(place, "name")}));
  if (selects) return observe_selected(ref, at(node, "selector"), observer);
  const bool owned = text_at(node, "applyPolicy", "mode") != "Observe";
  TRY(auto live, observer.get(ref, owned));
  if (!live || (owned && kube::label_of(*live, runtime::owner_uid_label) != kube::uid_of(graph))) return Json();
  live->update(type_of(ref.resource));
  return as_observed(*std::move(live), observer);
}

void keep_undecided(Graph& rendered, const Json& stored_graph, const Json& editions) {
  const auto unseen =
      std::ranges::find_if(rendered.nodes, [&](const Node& node) { return !editions.contains(node.id); });
  if (unseen == rendered.nodes.end()) return;
  const std::string awaited = "observed." + unseen->id;
  std::set<std::string> ids;
  for (const Node& node : rendered.nodes) ids.insert(node.id);
  for (const Json& node : at(stored_graph, "spec", "nodes")) {
    if (!ids.contains(text_at(node, "id")))
      rendered.nodes.push_back({.id = text_at(node, "id"), .waiting_for = awaited});
  }
}

void date_expressions(Graph& rendered, const Json& editions) {
  for (Node& node : rendered.nodes) {
    if (node.only_reads() || !editions.contains(node.id)) continue;
    for (ReadyWhen& check : node.ready_when) {
      if (check.holds || check.failed) check.judged_on = text_at(editions, node.id);
    }
  }
}

}  // namespace

Result<Json> render_input(const Json& instance, const Json& schema, const std::string& source_ref, bool with_instance) {
  const kube::Key key = kube::key_of(instance);
  TRY(Json spec, spec_for(at(instance, "spec"), schema));
  if (at(schema, "properties").contains("platformRef")) spec["platformRef"] = source_ref;
  Json input = {{"metadata", {{"name", key.name}, {"namespace", key.ns}}}, {"spec", std::move(spec)}};
  if (with_instance) input["instance"] = instance_input(instance);
  return input;
}

Json instance_input(const Json& instance) {
  Json input = {{"uid", kube::uid_of(instance)}};
  for (const char* part : {"labels", "annotations"}) {
    TextMap entries = text_map_of(at(instance, "metadata", part));
    std::erase_if(entries, [](const auto& entry) { return is_own_mark(entry.first); });
    input[part] = entries;
  }
  return input;
}

Result<Json> observe(const Json& graph, kube::Discovery& discovery, const Observer& observer) {
  Json observed = Json::object();
  for (std::size_t read = 0; const Json& node : at(graph, "spec", "nodes")) {
    auto live = observe_node(graph, node, discovery, observer);
    if (!live && live.error().is(trimtab::reasons::output_too_large)) return too_much_observed(text_at(node, "id"));
    if (!live && !is_unreadable(live.error())) return live.error();
    if (live && text_at(node, "applyPolicy", "mode") == "Observe") read += to_text(*live).size();
    if (read > max_observed_bytes) return too_much_observed(text_at(node, "id"));
    if (live && live->is_null()) live = finished_run(graph, node);
    if (live && !live->is_null()) observed[text_at(node, "id")] = *std::move(live);
  }
  return observed;
}

Result<Json> observe_among(const Node& node, const std::vector<Json>& objects) {
  const kube::Key wanted = kube::key_of(node.object);
  const auto list = [&](const kube::Ref&, const kube::LabelSelector& labels) -> Result<std::vector<Json>> {
    std::vector<Json> found = objects;
    std::erase_if(found, [&](const Json& object) {
      const kube::Key key = kube::key_of(object);
      return at(object, "apiVersion") != at(node.object, "apiVersion") ||
             at(object, "kind") != at(node.object, "kind") || (!key.ns.empty() && key.ns != wanted.ns) ||
             (!wanted.name.empty() && key.name != wanted.name) || !labels.matches(kube::FlatLabels(object));
    });
    return found;
  };
  const Observer observer{.list = list, .checksum_key = [] { return Result<std::string>("offline"); }};
  if (!node.selector.is_null()) return observe_selected({}, node.selector, observer);
  TRY(const auto named, list({}, {}));
  return named.empty() ? Json() : as_observed(named.front(), observer);
}

Result<Graph> decode_output(const Json& output, const std::string& home) {
  Problems problems;
  const Field field(output, problems, "output");
  for (const auto& [name, member] : field["status"].members()) {
    if (is_reserved_status(name)) member.refuse("is written by trimtab; choose another name");
  }
  Graph graph = decode_graph(field, home);
  Problems mistakes{report_unknown_keys(output, graph)};
  mistakes.errors.append_range(report_waits(graph));
  if (!require_compliance(graph.violations)) return graph;
  TRY_VOID(problems.verdict("InvalidGraph"));
  TRY_VOID(mistakes.verdict("ModuleMistake"));
  return graph;
}

Json given_to_module(const Json& observed, const Json& reads, const Json& stored_graph) {
  Json given = parts_read(observed, reads);
  // A wait for a hidden field is told from a mistake by whether the node's dependencies have their objects.
  for (const Json& node : at(stored_graph, "spec", "nodes")) {
    for (const std::string& id :
         text_at(node, "waitingFor").starts_with('_') ? strings_of(at(node, "dependsOn")) : Strings()) {
      if (observed.contains(id)) given.emplace(id, Json::object());
    }
  }
  return given;
}

Json editions_of(const Json& observed) {
  Json editions = Json::object();
  for (const auto& [id, live] : observed.items()) editions[id] = edition_of(live);
  return editions;
}

void complete_render(Graph& rendered, const Json& stored_graph, const Json& editions) {
  keep_order_warnings(rendered, at(stored_graph, "spec", "violations"));
  // It matters only after a restore, and is not worth a write to clear before.
  rendered.incomplete =
      std::ranges::any_of(rendered.nodes, [&](const Node& node) { return !editions.contains(node.id); }) ||
      (true_at(stored_graph, "spec", "provisional") && !true_at(stored_graph, "status", "restored"));
  keep_undecided(rendered, stored_graph, editions);
  date_expressions(rendered, editions);
}

}  // namespace trimtab::platform
