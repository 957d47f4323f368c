#include "families/platform/controller/instance_reconciler.hpp"

#include "base/hash.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/api/encryption.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/chart_rendering.hpp"
#include "families/platform/controller/fleet.hpp"
#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/observation.hpp"
#include "families/platform/controller/live_values.hpp"
#include "families/platform/controller/render_request.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/plan/feedback.hpp"
#include "families/platform/plan/versions.hpp"
#include "families/platform/render/rendering.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

/// The metadata of the instance's CRD.
Result<Json> own_crd(Context& context) {
  TRY(auto crd, context.get(generated_crds(), {.name = context.self().resource.full_name()}));
  return std::move(crd).value_or(Json());
}

/// A cluster-scoped instance's graph is beside its Transform.
kube::Key graph_key(const Context& context, const Json& crd) {
  const std::string& ns = context.self().key.ns;
  return {ns.empty() ? transform_named_by(crd).value_or(kube::Key()).ns : ns, graph_name(context.self())};
}

void show_violations(Context& context, const Json& violations) {
  if (violations.empty()) {
    context.status().erase("violations");
    return;
  }
  if (at(context.status(), "violations") == violations) return;
  context.status()["violations"] = violations;
  for (const Json& violation : violations) {
    context.metrics()
        .counter("trimtab_platform_violations_total", "Violations that modules have reported.",
                 {{"severity", text_at(violation, "severity")}})
        .add();
  }
}

Json module_status(Json status) {
  std::erase_if(status.get_ref<Json::object_t&>(), [](const auto& entry) { return is_reserved_status(entry.first); });
  return status;
}

void show_module_status(Context& context, const Json& fields) {
  std::erase_if(context.status().get_ref<Json::object_t&>(),
                [](const auto& entry) { return !is_reserved_status(entry.first); });
  if (fields.is_object()) context.status().update(fields);
}

/// Anyone may have written a graph that says it is from a backup, so nothing of its spec may outlast the apply.
Result<> clear_restored_graph(Context& context, const Json& restored, const Json& desired) {
  const runtime::Ownership ownership = context.ownership_of(restored);
  const bool will_be_taken = ownership == runtime::Ownership::Ours || ownership == runtime::Ownership::Inherited;
  if (!will_be_taken || !at(restored, "spec").contains("sourceRef")) return {};
  Json dropped = Json::object();
  for (const auto& [name, value] : at(restored, "spec").items()) {
    if (!at(desired, "spec").contains(name)) dropped[name] = nullptr;
  }
  if (!dropped.empty())
    TRY_VOID(context.patch({graphs, kube::key_of(restored)}, restored, {{"spec", dropped}}, "it was restored"));
  return {};
}

/// The request has only the outline of its revision.
Result<Module> load_module(Context& context, const RenderRequest& request) {
  RenderRequest whole = request;
  if (!request.stored.is_null()) {
    TRY(auto stored, get_revision(context, kube::key_of(request.stored), RevisionPart::Whole));
    whole.stored = std::move(stored).value_or(Json());
  }
  return whole.load();
}

/// What the instance should have.
struct Desired {
  Json graph;
  Json status;
  Json sightings;  ///< Of the live values that these come from.
};

/// Nothing until the render has finished.
Result<std::optional<Desired>> render_graph(Context& context, Shared& shared, const RenderRequest& request,
                                            const Json& before) {
  if (request.revision.empty()) return std::nullopt;
  const Json& instance = context.object();
  const Json trusted = is_graph_of(before, instance) ? before : Json();
  Json input = request.input;
  Json seen;
  if (request.observes) {
    TRY(const Json observed, observe_live(context, shared.settings, request.transform, trusted));
    input["observed"] = given_to_module(observed, request.reads, trusted);
    seen = {{"editions", editions_of(observed)}, {"sightings", sightings_of(observed, input["observed"])}};
  }
  const Renderer::Order order{
      .instance = kube::uid_of(instance),
      .revision = request.revision + (is_outdated(at(request.stored, "data")) ? " outdated" : ""),
      .input = std::move(input),
      .finished = context.waker(),
      .more_to_come = context.backlog() > 0,
      .has_failed = has_failed(instance),
      .context = std::move(seen)};
  auto rendered = shared.renderer.render(order, [&] { return load_module(context, request); });
  if (!rendered) return std::nullopt;
  if (!rendered->output) return attributed(rendered->output.error(), request.transform.key.text());

  TRY(const auto expanded, expand_live(context, shared, request, trusted, *std::move(rendered->output)));
  if (!expanded) return std::nullopt;
  const Json& output = expanded->output;
  TRY(Graph graph, decode_output(output, context.self().key.ns));
  graph.charts = expanded->charts;
  if (request.observes) complete_render(graph, trusted, at(rendered->context, "editions"));
  show_violations(context, violations_json(graph.violations));
  TRY_VOID(require_compliance(graph.violations));
  const auto key = [&] { return installation_key(context, shared.settings, IfAbsent::Create); };
  TRY(Json desired, build_graph(request, instance, output, graph, key, shared.settings.clock()));
  TRY(Json nesting, place_in_nesting(context, kube::key_of(desired), graph.nodes));
  if (!nesting.is_null() && trusted.is_null()) TRY_VOID(require_recursion_wanted(context, desired));
  if (!nesting.is_null()) desired["spec"]["nesting"] = std::move(nesting);
  const Json& status = at(output, "status");
  return Desired{std::move(desired), status.is_object() ? status : Json::object(), at(rendered->context, "sightings")};
}

/// Nothing if what has come of live values may be stored.
Result<std::optional<Outcome>> check_feedback(Context& context, Shared& shared, const Json& before,
                                              const Desired& desired) {
  LiveRender render = LiveRender::of(before, desired.graph, module_status(context.status()), desired.status);
  render.sightings = desired.sightings;
  render.was_stopped = Outcome::of(at(context.object(), "status")).is(feedback_loop);
  const std::scoped_lock lock(shared.traces_mutex);
  TRY(const auto wait, decide_feedback(shared.traces, render, now()));
  if (!wait) return std::nullopt;
  context.requeue_after(time_until(wait->until));
  context.status()["phase"] = "Pending";
  return Outcome::waiting(runtime::reasons::progressing, wait->why);
}

Result<Json> store_graph(Context& context, const RenderRequest& request, const Json& before, Json desired) {
  const Json& instance = context.object();
  if (is_rendered_from(before, request, instance) &&
      at(before, "spec", "renderHash") == at(desired, "spec", "renderHash"))
    return before;
  if (!before.is_null() && !is_graph_of(before, instance)) TRY_VOID(clear_restored_graph(context, before, desired));
  const auto was_ours = [&](const Json& existing) {
    return context.ownership_of(existing) == runtime::Ownership::Inherited &&
           at(existing, "spec").contains("sourceRef") && kube::uid_of(existing) == kube::uid_of(before);
  };
  TRY(runtime::Applied applied, context.apply(graphs, std::move(desired), {.may_adopt = was_ours}));
  return std::move(applied.object);
}

Result<bool> is_current(Context& context, const Settings& settings, const RenderRequest& request, const Json& graph) {
  if (!is_rendered_from(graph, request, context.object()) || kube::is_deleting(graph)) return false;
  if (!has_encrypted_values(at(graph, "spec"))) return true;
  TRY(const std::string key, installation_key(context, settings, IfAbsent::Empty));
  Json spec = at(graph, "spec");
  return decrypt_values(spec, key, kube::key_of(graph)).has_value();
}

/// Keeps what the next graph must know, should this one be deleted or not be in a backup.
void record_guarded(Context& context, const Json& graph) {
  if (!is_graph_of(graph, context.object()) || !is_seeded(graph, context.object())) return;
  Json& status = context.status();
  write_guarded(status, read_inventory(at(graph, "status")));
  status["chartReleases"] = applied_releases(graph, at(status, "chartReleases"));
  for (const char* field : {"spentConsents", "jobRuns"}) status[field] = at(graph, "status", field);
  for (const char* field : {"spentConsents", "jobRuns", "chartReleases"}) {
    if (status[field].empty()) status.erase(field);
  }
}

/// One state from the render to the graph's first result, so that these steps cost one status write at most.
Outcome progressing(Context& context) {
  if (!context.status().contains("violations")) context.mark_status_as_passing();  // each is counted once it is stored
  context.status()["phase"] = "Pending";
  return Outcome::waiting("Progressing", "the spec is being rendered and applied");
}

/// The stored outcome of this generation, to keep while a change of live values is rendered.
Outcome as_before(Context& context) {
  const Json& stored = kube::find_condition(at(context.object(), "status"), "Ready");
  const auto ready = kube::Condition::of(stored);
  if (integer_at(stored, "observedGeneration") != kube::generation_of(context.object()) || ready.is(paused_reason))
    return progressing(context);
  return Outcome::of(at(context.object(), "status"));
}

Result<Outcome> outcome_of_graph(Context& context, const Json& graph) {
  show_violations(context, at(graph, "spec", "violations"));
  const Json& status = at(graph, "status");
  const auto ready = kube::Condition::of(kube::find_condition(status, "Ready"));
  if (integer_at(status, "observedGeneration") != kube::generation_of(graph) || ready.is(starting_reason) ||
      ready.is(paused_reason))
    return progressing(context);
  context.status()["phase"] = text_at(status, "phase");
  if (text_at(status, "phase") == "Failed" || ready.is(runtime::reasons::status_too_large))
    return terminal_error(ready.reason, ready.message);
  return Outcome::of(status);
}

/// Notes in the status which revision it speaks of, and how the instance has come to that.
Result<RenderRequest> read_request(Context& context, const Settings& settings, const Json& crd, const Json& graph) {
  const Json& instance = context.object();
  TRY(const Json transform, own_transform(context, crd));
  const auto read_namespace = [&](const std::string& name) -> Result<Json> {
    TRY(auto found, context.get(namespace_labels(), {.name = name}));
    return std::move(found).value_or(Json());
  };
  const std::string reached = graph_revision(graph, instance);
  TRY(std::string revision, revision_for(transform, instance, reached, read_namespace));

  Json& status = context.status();
  const bool pinned = !kube::annotation_of(instance, pin_annotation).empty();
  const bool rolls = at(transform, "spec").contains("rollout");
  const std::string from = status.value("revision", reached);
  if (pinned || !rolls) {
    status.erase("lastMove");
  } else if (!from.empty() && !revision.empty() && from != revision) {
    status["lastMove"] = note_move(instance, from, revision, History::of(at(transform, "status")));
  }
  status["revision"] = revision;
  if (revision.empty() || !(pinned || rolls)) status.erase("revision");
  return render_request(transform, crd, instance, std::move(revision), [&](const std::string& digest) {
    return find_revision(context, revisions_namespace(crd, settings), transform, digest, RevisionPart::Outline);
  });
}

Result<std::optional<Json>> read_graph(Context& context, const kube::Key& key) {
  TRY(auto graph, context.get({graphs}, key));
  if (!graph || !is_graph_of(*graph, context.object())) return graph;
  if (Json change = references_in(context.self().resource, *graph); !change.is_null()) {
    TRY(graph, context.patch({graphs, key}, *graph, std::move(change), "its instance has another stored version"));
  }
  return graph;
}

Result<Outcome> reconcile_instance(Context& context, Shared& shared) {
  context.conceal(at(context.object(), "spec"));
  TRY(const Json crd, own_crd(context));
  const kube::Key key = graph_key(context, crd);
  TRY(auto graph, read_graph(context, key));
  const Json before = graph.value_or(Json());
  record_guarded(context, before);
  if (auto paused = pause(context, is_paused(context.object()))) return *paused;
  context.status()["resourceGraphRef"] = {{"name", key.name}, {"namespace", key.ns}};
  TRY(const RenderRequest request, read_request(context, shared.settings, crd, before));
  const bool same_revision = at(context.status(), "revision") == at(context.object(), "status", "revision");
  TRY_VOID(context.ensure_finalizer());
  if (!request.revision.empty()) TRY_VOID(request.require_stored());
  // Until a graph has an inventory, its spec is the only record of what it may have made.
  const bool is_own = is_graph_of(before, context.object());
  if (kube::is_deleting(before) ? !is_own : is_own && !at(before, "status").contains("inventory"))
    return progressing(context);

  TRY(const bool current, is_current(context, shared.settings, request, before));
  if (!current || request.observes) {
    TRY(auto desired, render_graph(context, shared, request, before));
    if (!desired) {
      if (!same_revision) return progressing(context);
      if (current) return as_before(context);
      const auto failure = standing_failure(context);
      return failure ? *failure : progressing(context);
    }
    if (request.observes) {
      TRY(const auto waiting, check_feedback(context, shared, before, *desired));
      if (waiting) return *waiting;
      show_module_status(context, desired->status);
    }
    if (kube::is_deleting(before)) {
      context.status()["phase"] = "Pending";
      return Outcome::waiting(graph_deleted_reason,
                              "its graph has been deleted, and another will take the objects back");
    }
    TRY(graph, store_graph(context, request, before, std::move(desired->graph)));
  }
  // The renderer's answer is kept for a module that observes, so that unchanged live values are not rendered again.
  if (!request.observes) {
    shared.renderer.forget(kube::uid_of(context.object()));
    show_module_status(context, at(*graph, "spec", "instanceStatus"));
  }
  TRY(Outcome outcome, outcome_of_graph(context, *graph));
  if (!outcome.is_ready() || request.lacking.empty()) return outcome;
  return Outcome::waiting(field_not_in_effect_reason, request.lack_in_words());
}

/// While this fails the graph is not deleted, and so goes on keeping the objects right.
Result<> require_consent(Context& context, const Settings& settings, const kube::Key& graph_key, const Json& graph) {
  if (context.orphaning()) return {};
  TRY(const Consent consent, consent_to_deletion(context, context.self(), context.object()));
  if (consent.abandons || (consent.unprotected && kube::is_deleting(graph))) return {};
  const auto holds = holds_on_deletion(Reader::of(context, settings), graph_key, graph, context.object(), consent);
  if (holds && holds->empty()) return {};
  TRY(const bool namespace_goes, is_namespace_going(context, graph_key.ns));
  if (namespace_goes && !context.self().key.ns.empty()) return {};
  if (!holds) return holds.error();
  context.requeue_after(30s);  // nothing else may tell that its namespace is being deleted
  return terminal_error(reasons::deletion_held, describe(*holds, context.self(), consent));
}

Result<Outcome> clean_up_instance(Context& context, Shared& shared) {
  shared.renderer.forget(kube::uid_of(context.object()));
  context.conceal(at(context.object(), "spec"));
  TRY(const Json crd, own_crd(context));
  const kube::Ref ref{graphs, graph_key(context, crd)};
  {
    const std::scoped_lock lock(shared.traces_mutex);
    shared.traces.erase(ref.key.text());
  }
  TRY(const auto stored, context.get({graphs}, ref.key));
  const Json graph = stored.value_or(Json());
  record_guarded(context, graph);
  TRY_VOID(require_consent(context, shared.settings, ref.key, graph));

  TRY(const runtime::Removal removal, context.delete_child(ref));
  const Outcome of_graph = Outcome::of(at(graph, "status"));
  if (removal != runtime::Removal::Terminating || !kube::is_deleting(graph) || of_graph.is_ready())
    return Outcome::cleaned_up();  // the runtime waits for the graph
  if (of_graph.is(reasons::deletion_held)) return terminal_error(of_graph.reason, of_graph.message);
  return Outcome::waiting("Deleting", of_graph.message);
}

runtime::Controller instance_controller(const kube::Resource& instances, Shared& shared) {
  return {.name = "instance",
          .resource = instances,
          .reconcile =
              [&shared](Context& context) {
                auto result = reconcile_instance(context, shared);
                if (!result) context.status()["phase"] = "Failed";
                return result;
              },
          .finalizer = instance_finalizer,
          .cleanup = [&shared](Context& context) { return clean_up_instance(context, shared); },
          .watches = {{transforms}, {graphs}, generated_crds()},
          .record = instance_record()};
}

/// Nothing for a CRD that is no Transform's, or is not yet served.
std::optional<kube::Resource> generated_kind(const Json& crd) {
  const Json& spec = at(crd, "spec");
  if (!transform_named_by(crd) || !kube::condition_holds(at(crd, "status"), "Established")) return std::nullopt;
  return kube::Resource{text_at(spec, "group"), text_at(stored_version(crd), "name"), text_at(spec, "names", "kind"),
                        text_at(spec, "names", "plural"), text_at(spec, "scope") == "Namespaced"};
}

}  // namespace

runtime::ControllerFactory instance_controllers(Shared& shared) {
  return {.source = runtime::owned(kube::builtin::crds), .make = [&shared](const Json& crd) {
            return generated_kind(crd).transform([&](const auto& kind) { return instance_controller(kind, shared); });
          }};
}

}  // namespace trimtab::platform
