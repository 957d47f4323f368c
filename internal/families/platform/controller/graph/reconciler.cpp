#include "families/platform/controller/graph/reconciler.hpp"

#include "families/platform/api/encryption.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/graph/adoption.hpp"
#include "families/platform/controller/graph/execution.hpp"
#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/teardown.hpp"
#include "families/platform/controller/identity.hpp"

namespace trimtab::platform {
namespace {

using runtime::Context;
using runtime::Outcome;

/// The instance that a graph was generated for, and the Transform of its kind.
struct Origin {
  UserObject instance;
  Transform transform;
};

/// A graph from a backup names an earlier UID, and does nothing until its instance has rendered it again.
Result<Origin> origin_of(Context& context) {
  TRY(const kube::Ref ref, source_of(context.discovery(), context.object()));
  TRY(const Json stored, transform_behind(context, ref.resource));
  // A mistake elsewhere in the Transform must not stop its graphs; one in the limits only narrows them.
  Problems overlooked;
  Transform transform = decode_transform(Field(stored, overlooked));

  TRY(auto instance, context.get({ref.resource}, ref.key));
  if (!instance || kube::uid_of(*instance) != text_at(context.object(), "spec", "sourceRef", "uid") ||
      context.self().key != kube::Key{transform.home_of(ref.key), graph_name(ref)})
    return terminal_error("InstanceGone", fmt::format("this is not the graph of a living {}", ref.text()));
  return Origin{{ref, *std::move(instance)}, std::move(transform)};
}

/// Only admission knows a hand-written graph's author, so a spec that it has not seen is never run.
Result<> require_admitted(Context& context, const Settings& settings) {
  Json& status = context.status();
  const std::int64_t generation = kube::generation_of(context.object());
  if (!settings.webhook_enabled) {
    if (integer_at(status, "observedGeneration") != generation) status["uncheckedGeneration"] = generation;
    return terminal_error("WebhookDisabled",
                          "a hand-written graph needs the admission webhook, which checks its author's rights");
  }
  if (integer_at(status, "uncheckedGeneration") == generation)
    return terminal_error("WebhookDisabled", "this spec was stored while the webhook was off; edit it or make it anew");
  status.erase("uncheckedGeneration");
  return {};
}

Result<Graph> decode_stored_graph(Context& context, const Json& spec, const std::string& home) {
  Problems problems;
  Graph graph = decode_graph(Field(spec, problems, "spec"), home);
  for (const Node& node : graph.nodes) {
    if (is_secret(node.object)) context.conceal({at(node.object, "data"), at(node.object, "stringData")});
  }
  TRY_VOID(problems.verdict("InvalidGraph"));
  TRY_VOID(require_compliance(graph.violations));
  return graph;
}

Result<Outcome> reconcile_hand_written(GraphState& state, const Settings& settings) {
  Context& context = state.context;
  TRY_VOID(require_admitted(context, settings));
  if (auto paused = pause(context, is_paused(context.object()))) return *paused;
  TRY(Graph graph, decode_stored_graph(context, at(context.object(), "spec"), context.self().key.ns));
  TRY(graph.nodes, nodes_with_adopted(context, graph));
  TRY_VOID(context.ensure_finalizer());
  const auto permit = [&](const kube::Ref& child, const Node&) {
    return permit_anywhere(child, settings.own_namespace);
  };
  return execute(state, graph, {settings, {context.self(), context.object()}, permit});
}

Result<Outcome> reconcile_generated(GraphState& state, const Settings& settings) {
  Context& context = state.context;
  TRY(const Origin origin, origin_of(context));
  const auto& [instance, transform] = origin;
  context.conceal(at(instance.object, "spec"));
  if (auto paused = pause(context, is_paused(context.object()) || is_paused(instance.object))) return *paused;
  Json spec = at(context.object(), "spec");
  if (has_encrypted_values(spec)) {
    TRY(const std::string key, installation_key(context, settings, IfAbsent::Empty));
    if (!decrypt_values(spec, key, context.self().key))
      return Outcome::waiting("KeyChanged",
                              "the installation's key has changed, so the instance must be rendered again");
  }
  TRY(const Graph graph, decode_stored_graph(context, spec, instance.ref.key.ns));
  TRY(const auto account, writer_of(context, transform, context.self().key.ns));
  TRY_VOID(context.ensure_finalizer());
  context.status()["serviceAccountName"] = transform.service_account;
  if (!account) context.status().erase("serviceAccountName");
  const auto permit = [&](const kube::Ref& child, const Node& node) -> Result<> {
    TRY_VOID(permit_anywhere(child, settings.own_namespace));
    if (node.only_reads()) return permit_child(transform, instance.ref.key.ns, child, Use::Read);
    TRY_VOID(permit_child(transform, instance.ref.key.ns, child));
    return node.object.is_null() ? Result<>() : permit_binding(transform, child, node.object);
  };
  return execute(state, graph, {settings, instance, permit, transform.namespace_scope, account, transform.adopt_from});
}

Result<Outcome> reconcile_graph(Context& context, const Settings& settings) {
  TRY(GraphState state, GraphState::load(context, settings));
  if (context.status().contains("inventory")) state.store();
  if (!at(context.object(), "spec").contains("sourceRef")) return reconcile_hand_written(state, settings);
  auto outcome = reconcile_generated(state, settings);
  TRY_VOID(recover_first_inventory(state));
  return outcome;
}

void record_phase(Context& context, const Result<Outcome>& result, Timestamp now) {
  Json& status = context.status();
  if (integer_at(status, "observedGeneration") != kube::generation_of(context.object())) {
    status["startedAt"] = format_time(now);
    status.erase("completedAt");
  }
  if (!result) {
    status["phase"] = "Failed";
  } else if (result->is_ready()) {
    status["phase"] = "Completed";
    status.emplace("completedAt", format_time(now));
  } else {
    status["phase"] = result->state == Outcome::State::Idle ? "Pending" : "Executing";
  }
}

}  // namespace

runtime::Controller graph_controller(Shared& shared) {
  return {.name = "resourcegraph",
          .resource = graphs,
          .reconcile =
              [&shared](Context& context) {
                auto result = reconcile_graph(context, shared.settings);
                record_phase(context, result, shared.settings.clock());
                return result;
              },
          .finalizer = graph_finalizer,
          .cleanup = [&shared](Context& context) { return tear_down(context, shared.settings); },
          .watches = {{transforms}, generated_crds()},
          .record = graph_record()};
}

}  // namespace trimtab::platform
