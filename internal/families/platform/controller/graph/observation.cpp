#include "families/platform/controller/graph/observation.hpp"

#include <ranges>

#include "families/platform/controller/graph/nesting.hpp"
#include "families/platform/controller/graph/options.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/builtin.hpp"
#include "kube/status.hpp"

namespace trimtab::platform {
namespace {

/// A tenant can write the records by which nested instances are found.
constexpr std::size_t max_nested_reads = 100;

std::vector<Entry> guarded_by(const Json& graph) {
  std::vector<Entry> guarded;
  for (const Entry& entry : read_inventory(at(graph, "status")) | std::views::values) {
    if ((entry.guarded || entry.policy == Deletion::Orphan) && entry.has_existed()) guarded.push_back(entry);
  }
  return guarded;
}

Inventory recorded_by(const Json& instance) {
  return read_guarded(runtime::recalled_status(instance, instance_record()));
}

/// By the instances' records, which are there even while their graphs are not.
Result<std::vector<Content>> contents_of_instance(const Reader& reader, const Json& instance, std::size_t& reads) {
  std::vector<Content> contents;
  for (const Entry& entry : recorded_by(instance) | std::views::values) {
    std::optional<Json> nested;
    if (entry.policy == Deletion::Default && !reader.kinds.of(entry.ref.resource).built_in &&
        ++reads < max_nested_reads) {
      TRY(const bool is_instance, reader.is_instance_kind(entry.ref.resource));
      if (is_instance) nested = reader.get(entry).value_or(std::nullopt);
    }
    if (nested) {
      TRY(const auto inner, contents_of_instance(reader, *nested, reads));
      contents.append_range(inner);
    } else {
      contents.push_back({entry.ref, entry.uid, entry.policy});
    }
  }
  return contents;
}

/// What graphs guard there, and the claims that they have left there.
Result<std::vector<Content>> contents_of_namespace(const Reader& reader, const std::string& ns) {
  TRY(const auto guarded, reader.all_guarded());
  std::vector<Content> contents;
  for (const Entry& entry : guarded) {
    if (entry.ref.key.ns == ns) contents.push_back({entry.ref, entry.uid, entry.policy});
  }
  const kube::Resource& claims = kube::builtin::persistent_volume_claims;
  const auto listed =
      reader.client.for_each({.resource = claims, .ns = ns, .metadata_only = true}, [&](const Json& claim) {
        const bool was_left = !kube::annotation_of(claim, runtime::owner_annotation).empty() &&
                              kube::label_of(claim, runtime::owner_uid_label).empty();
        if (was_left || is_protected(claim))
          contents.push_back({{claims, kube::key_of(claim)}, kube::uid_of(claim), Deletion::Orphan});
      });
  if (!listed && !kube::is_blocked(listed.error())) return listed.error();
  return contents;
}

}  // namespace

Reader Reader::of(runtime::Context& context, const Settings& settings) {
  const auto get = [&context](const Entry& entry) -> Result<std::optional<Json>> {
    auto found = context.get_live(entry.ref);
    if (found || found.error().http_status != 403 || !entry.local) return found;
    TRY(const bool going, is_namespace_going(context, entry.ref.key.ns));
    return going ? std::optional<Json>() : found;
  };
  const auto all_guarded = [&context]() -> Result<std::vector<Entry>> {
    TRY(const auto by_graph, context.list_summaries(guarded_by, {graphs}));
    return std::ranges::to<std::vector>(by_graph | std::views::join);
  };
  return {context.api_reader(),
          context.kinds(),
          get,
          [&context](const kube::Resource& resource) { return platform::is_instance_kind(context, resource); },
          all_guarded,
          [&context, &settings] { return installation_key(context, settings, IfAbsent::Empty); }};
}

Reader Reader::of(const kube::Client& client, runtime::Kinds kinds) {
  const auto is_instance_kind = [client](const kube::Resource& resource) -> Result<bool> {
    if (!resource.group.contains('.')) return false;
    const auto crd = client.get({kube::builtin::crds, {.name = resource.full_name()}});
    if (!crd && !kube::is_blocked(crd.error())) return crd.error();
    return crd && *crd && transform_named_by(**crd);
  };
  const auto all_guarded = [client]() -> Result<std::vector<Entry>> {
    std::vector<Entry> entries;
    const auto listed = client.for_each({graphs}, [&](const Json& graph) { entries.append_range(guarded_by(graph)); });
    if (!listed && !kube::is_blocked(listed.error())) return listed.error();
    return entries;
  };
  return {client, std::move(kinds), [client](const Entry& entry) { return client.get(entry.ref); }, is_instance_kind,
          all_guarded};
}

bool is_from_backup(const runtime::Owner& graph, const Json& live) {
  return !kube::label_of(live, runtime::owner_uid_label).empty() &&
         runtime::ownership_of(live, graph) == runtime::Ownership::Inherited;
}

bool belongs_to(const runtime::Owner& graph, const Entry& entry, const Json& live) {
  const runtime::Ownership ownership = runtime::ownership_of(live, graph);
  return ownership == runtime::Ownership::Ours || is_from_backup(graph, live) ||
         (ownership != runtime::Ownership::Foreign && entry.origin != Entry::Origin::Recorded &&
          kube::uid_of(live) == entry.uid);
}

Result<bool> holds_data(const Reader& reader, const kube::Resource& resource, const Json& live) {
  if (!may_hold_data(reader.kinds, live)) return false;
  TRY(const bool is_instance, reader.is_instance_kind(resource));
  return !is_instance || !recorded_by(live).empty();
}

Result<bool> is_proven(const Reader& reader, const kube::Key& graph, const Entry& entry, const Json& live) {
  if (!reader.kinds.of(live).holds_data) return true;
  if (entry.origin == Entry::Origin::Made && entry.uid == kube::uid_of(live)) return true;
  const std::string seal = kube::annotation_of(live, seal_annotation);
  if (!reader.key || seal.empty()) return !reader.key;
  TRY(const std::string key, reader.key());
  return !key.empty() && seal == seal_of(key, graph, entry.ref);
}

Result<Candidate> observe_candidate(const Reader& reader, const runtime::Owner& graph, const Entry& entry) {
  using enum Candidate::Presence;
  TRY(const auto live, reader.get(entry));
  if (!live || !belongs_to(graph, entry, *live)) return Candidate{entry, live ? Foreign : Missing};
  Candidate candidate{.entry = entry,
                      .presence = kube::is_deleting(*live) ? Terminating : Live,
                      .uid = kube::uid_of(*live),
                      .marked = is_protected(*live) ? Deletion::Orphan : marked_deletion(*live),
                      .holds_data = may_hold_data(reader.kinds, *live)};
  if (!reader.kinds.of(*live).holds_data) return candidate;
  TRY(const bool proven, is_proven(reader, graph.ref.key, entry, *live));
  candidate.unproven = !proven;
  TRY(candidate.is_instance, reader.is_instance_kind(entry.ref.resource));
  if (std::size_t reads = 0; candidate.is_instance) {
    TRY(candidate.contents, contents_of_instance(reader, *live, reads));
  } else if (entry.is_namespace()) {
    TRY(candidate.contents, contents_of_namespace(reader, entry.ref.key.name));
  }
  return candidate;
}

Result<std::vector<Candidate>> observe_candidates(const Reader& reader, const runtime::Owner& graph,
                                                  const std::vector<Entry>& entries) {
  std::vector<Candidate> candidates;
  for (const Entry& entry : entries) {
    TRY(candidates.emplace_back(), observe_candidate(reader, graph, entry).during("node " + entry.node_id));
  }
  return candidates;
}

Result<std::vector<Hold>> holds_on_deletion(const Reader& reader, const kube::Key& graph_key, const Json& graph,
                                            const Json& instance, const Consent& consent) {
  Inventory inventory = read_inventory(at(graph, "status"));
  if (!is_seeded(graph, instance)) inventory.merge(recorded_by(instance));
  const auto at_risk =
      std::ranges::to<std::vector>(inventory | std::views::values | std::views::filter(&Entry::may_be_held));
  TRY(auto candidates,
      observe_candidates(reader, {{graphs, graph_key}, graph.is_null() ? "none" : kube::uid_of(graph)}, at_risk));
  return plan_removals(std::move(candidates), Cause::Teardown, consent).holds;
}

}  // namespace trimtab::platform
