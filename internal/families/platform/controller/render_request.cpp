#include "families/platform/controller/render_request.hpp"

#include "base/hash.hpp"
#include "families/platform/api/encryption.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/controller/resolution.hpp"
#include "families/platform/plan/rollout.hpp"
#include "families/platform/render/rendering.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/names.hpp"
#include "runtime/apply/managed_fields.hpp"

namespace trimtab::platform {
namespace {

/// The fields of the spec that `later` has and `own` has not.
Strings fields_lacking(const Json& spec, const Json& own, const Json& later) {
  Strings lacking = dropped_values(spec, own, {&later});
  const Strings in_neither = dropped_values(spec, later, {&later});
  std::erase_if(lacking, [&](const std::string& field) { return std::ranges::contains(in_neither, field); });
  return std::ranges::to<Strings>(std::ranges::to<std::set>(lacking));
}

}  // namespace

std::string RenderRequest::input_hash() const {
  // With the format, so that a graph which an earlier one has stored is rendered again.
  const bool makes_crds = !charts.empty() && transform.may_write(kube::builtin::crds);
  return sha256_hex(fmt::format("3 {} {}{}", pinned, to_text(input), makes_crds ? " crds" : "")).substr(0, 32);
}

Result<Module> RenderRequest::load() const {
  TRY_VOID(require_stored());
  return read_revision(stored, revision);
}

std::string RenderRequest::lack_in_words() const {
  return fmt::format("the instance is at revision {}, which lacks {}; that takes effect once {}", abbreviated(revision),
                     truncate(join(lacking, ", "), 1000), pinned ? "the pin is removed" : "the rollout moves it");
}

Result<> RenderRequest::require_stored() const {
  if (!stored.is_null()) return {};
  return terminal_error("RevisionMissing",
                        fmt::format("the revision {} of Transform {} is not stored; {}", revision, transform.key.text(),
                                    pinned ? "restore its ConfigMap, or change the pin" : "see that Transform"));
}

Result<RenderRequest> render_request(const Json& transform, const Json& crd, const Json& instance, std::string revision,
                                     const RevisionReader& read) {
  const Json& resolved = at(transform, "status", "resolvedCueRef");
  RenderRequest request{.transform = transform_as_far_as_valid(transform),
                        .revision = std::move(revision),
                        .pinned = !kube::annotation_of(instance, pin_annotation).empty()};
  if (request.revision.empty()) return request;

  TRY(auto stored, read(request.revision));
  if (!stored) return request;
  request.stored = *std::move(stored);
  TRY(Module outline, revision_outline(request.stored));
  request.observes = outline.observes;
  request.reads = std::move(outline.reads);
  request.charts = outline.snapshot.charts;
  // An edited `cueRef` must not reach an instance before the revision that it leads to does.
  const bool lags = request.is_staged() || text_at(resolved, "sourceHash") != hash_of(request.transform.source);
  const std::string stored_ref = lags ? text_at(request.stored, "data", "platformRef") : "";
  const Json schema = with_renames(std::move(outline.schema), crd);
  TRY(request.input, render_input(instance, schema, stored_ref.empty() ? request.transform.source.ref : stored_ref,
                                  !outline.instance_fields.empty()));
  if (request.revision == text_at(resolved, "digest")) return request;
  TRY(const auto latest, read(text_at(resolved, "digest")));
  if (!latest) return request;
  TRY(Module later, revision_outline(*latest));
  request.lacking = fields_lacking(at(instance, "spec"), schema, with_renames(std::move(later.schema), crd));
  return request;
}

std::string graph_revision(const Json& graph, const Json& instance) {
  return is_graph_of(graph, instance) ? text_at(graph, "spec", "revision") : "";
}

bool is_graph_of(const Json& graph, const Json& instance) {
  const Json& source = at(graph, "spec", "sourceRef");
  return !graph.is_null() && text_at(source, "uid") == kube::uid_of(instance) &&
         text_at(source, "name") == kube::key_of(instance).name && at(source, "kind") == at(instance, "kind") &&
         kube::group_of(source) == kube::group_of(instance);
}

bool is_rendered_from(const Json& graph, const RenderRequest& request, const Json& instance) {
  const bool unedited =
      runtime::applied_fields(graph, kube::default_field_manager).field("spec").field("nodes").is_held();
  return is_graph_of(graph, instance) && kube::label_of(graph, runtime::owner_uid_label) == kube::uid_of(instance) &&
         unedited && text_at(graph, "spec", "revision") == request.revision &&
         text_at(graph, "spec", "inputHash") == request.input_hash();
}

Result<Json> build_graph(const RenderRequest& request, const Json& instance, const Json& output, const Graph& content,
                         const std::function<Result<std::string>()>& key, Timestamp now) {
  const kube::Resource& kind = request.transform.instances;
  const kube::Key name = kube::key_of(instance);
  Json built = kube::new_object(graphs, {request.transform.home_of(name), graph_name({kind, name})});
  built["metadata"]["finalizers"] = Strings{graph_finalizer};  // saves the graph a write
  built["metadata"]["labels"] = {{"pequod.io/instance", kube::label_value(name.name)},
                                 {"pequod.io/instance-kind", kind.kind},
                                 {"pequod.io/instance-group", kube::label_value(kind.group)},
                                 {transform_label, request.transform.key.name}};
  if (request.pinned) built["metadata"]["labels"][pin_annotation] = "true";
  Json& spec = built["spec"] = content_json(content);
  // Live values stay out of the graph: each change of its spec starts it anew.
  if (!request.observes && !at(output, "status").empty()) spec["instanceStatus"] = at(output, "status");
  std::string text = to_text(spec);
  if (text.size() > max_graph_bytes) {
    return terminal_error("GraphTooLarge",
                          fmt::format("the rendered objects take {} KiB, and the API server stores a graph of {}",
                                      text.size() / kibibyte, max_graph_bytes / kibibyte));
  }
  if (has_secret_literals(spec)) {
    TRY(const std::string secret, key());
    TRY_VOID(encrypt_values(spec, secret, kube::key_of(built)));
    text = to_text(spec);
  }
  spec["sourceRef"] = {{"apiVersion", at(instance, "apiVersion")},
                       {"kind", kind.kind},
                       {"name", name.name},
                       {"uid", kube::uid_of(instance)}};
  if (!name.ns.empty()) spec["sourceRef"]["namespace"] = name.ns;
  for (const char* field : {"name", "version", "platformRef"}) {
    if (at(output, "metadata", field).is_string())
      spec["metadata"][field] = truncate(text_at(output, "metadata", field), 1024);
  }
  spec["revision"] = request.revision;
  spec["inputHash"] = request.input_hash();
  spec["renderHash"] = sha256_hex(text).substr(0, 32);
  spec["renderedAt"] = format_time(now);
  return built;
}

}  // namespace trimtab::platform
