#include "families/platform/controller/graph/preview.hpp"

#include <ranges>

#include "families/platform/api/encryption.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/status.hpp"
#include "runtime/apply/left_fields.hpp"
#include "runtime/apply/refusal.hpp"

namespace trimtab::platform {

Result<Fate> fate_of(const Reader& reader, const Json& graph, const Json& instance, const Node& node, Cause cause) {
  const kube::Key key = kube::key_of(node.object);
  for (Entry entry : read_inventory(at(graph, "status")) | std::views::values) {
    if (entry.ref.resource.group != kube::group_of(node.object) ||
        entry.ref.resource.kind != text_at(node.object, "kind") || entry.ref.key.name != key.name ||
        (!entry.ref.key.ns.empty() && entry.ref.key.ns != key.ns))
      continue;
    if (cause == Cause::Replacement) entry.policy = node.deletion;
    auto candidate = observe_candidate(reader, owner_for(graph), entry);
    if (!candidate && !kube::is_blocked(candidate.error())) return candidate.error();
    // Whoever may not read the object still learns what the graph knows of it.
    if (!candidate) candidate = Candidate{entry, Candidate::Presence::Live, entry.uid};
    if (candidate->uid.empty()) break;
    if (const auto live = cause == Cause::Replacement ? reader.get(entry).value_or(std::nullopt) : std::nullopt)
      note_replacement(*candidate, reader.kinds.of(*live), node.object, *live);
    const Verdict verdict =
        judge(*candidate, cause, Consent::of(instance, strings_of(at(graph, "status", "spentConsents"))));
    if (std::holds_alternative<Release>(verdict)) return Fate::Left;
    return std::holds_alternative<Hold>(verdict) ? Fate::Held : Fate::Deleted;
  }
  // It is not there yet, and may be by the time of the change.
  if (outlives_graph(node)) return Fate::Left;
  return is_guarded(node.deletion, may_hold_data(reader.kinds, node)) ? Fate::Held : Fate::Deleted;
}

Graph stored_nodes(const Json& graph, const std::string& home, const std::string& key) {
  if (graph.is_null()) return {};
  Json spec = at(graph, "spec");
  if (decrypt_values(spec, key, kube::key_of(graph))) {
    for (Json& node : spec["nodes"]) node.erase("encrypted");
  }
  Problems overlooked;
  return decode_graph(Field(spec, overlooked), home);
}

Result<bool> needs_replacing(const kube::Client& dry_run, const runtime::Kinds& kinds, const kube::Ref& ref,
                             const Node& node, const Json& rendered, const Json& live) {
  const runtime::Kind& kind = kinds.of(ref.resource);
  const Json desired = live.is_null()
                           ? rendered
                           : runtime::yield_to_others(rendered, live, node.field_manager, kind, node.ignore).object;
  const auto applied = dry_run.apply(ref, desired, {.field_manager = node.field_manager, .dry_run = true});
  if (!applied && (live.is_null() || !runtime::is_refusal(applied.error()))) return applied.error();
  const auto refusal = applied ? runtime::unspoken_refusal(desired, live, node.field_manager, kind) : applied.error();
  if (!refusal) return false;
  // The operator clears leftovers out of the way by itself.
  auto cleared = runtime::diagnose_refusal(dry_run, ref, desired, live, node.field_manager, kind, *refusal);
  if (cleared) return false;
  if (!cleared.error().is(runtime::reasons::immutable_field)) return cleared.error();
  if (node.replace_if_immutable) return true;
  cleared.error().message += "; keep its value, or set applyPolicy.replacePolicy to IfImmutable";
  return cleared.error();
}

}  // namespace trimtab::platform
