#include "families/platform/cli/fleet_diff.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "daemon/operator.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/cli/instance_diff.hpp"
#include "families/platform/cli/preview.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/plan/rollout.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// The live instances, with the given ones applied.
Result<std::map<kube::Key, Json>> instances_to_compare(const kube::Client& client, const Draft& draft,
                                                       const std::vector<Manifest>& given, const std::string& ns) {
  const kube::Resource& kind = draft.transform.instances;
  if (!kind.namespaced && !ns.empty())
    return invalid("--instances-in: the instances of a Transform with scope Cluster are in no namespace; leave it out");
  std::map<kube::Key, Json> instances;
  const auto listed = client.for_each({kind, ns}, [&](Json& each) { instances[kube::key_of(each)] = each; });
  if (!listed && !kube::is_not_found(listed.error())) return listed.error();
  for (const Manifest& each : given) {
    TRY_VOID(checked_input(draft, each.object).during(place_in_files(each)));
    if (!ns.empty() && kube::key_of(each.object).ns != ns)
      return invalid(place_in_files(each) + " is outside --instances-in");
    Json& instance = instances[kube::key_of(each.object)];
    instance["spec"] = Json::object();
    instance.merge_patch(each.object);
  }
  return instances;
}

Result<std::map<kube::Key, Json>> stored_graphs(const kube::Client& client, const Transform& transform,
                                                const std::string& ns) {
  std::map<kube::Key, Json> found;
  TRY_VOID(client.for_each({.resource = graphs,
                            .ns = transform.instances.namespaced ? ns : transform.key.ns,
                            .labels = kube::LabelSelector::equals(transform_label, transform.key.name)},
                           [&](Json& each) { found[kube::key_of(each)] = each; }));
  return found;
}

std::string operator_namespace(const kube::Client& client, const Transform& transform,
                               const FleetDiffOptions& options) {
  if (!options.operator_account.ns.empty()) return options.operator_account.ns;
  for (const Json& revision : client.list(revision_index("")).value_or(std::vector<Json>())) {
    if (kube::annotation_of(revision, runtime::owner_annotation) == runtime::owner_name({transforms, transform.key}))
      return kube::key_of(revision).ns;
  }
  return daemon::default_namespace;
}

/// Nothing if trimtab makes the Transform's roles: it then gives itself the rights that a new version lists.
std::optional<kube::Key> account_to_check(const kube::Client& client, const Transform& transform,
                                          const FleetDiffOptions& options) {
  const Json live = client.get({transforms, transform.key}).value_or(std::nullopt).value_or(Json());
  if (!at(live, "status", "generatedRBAC").is_null()) return std::nullopt;
  return kube::Key{operator_namespace(client, transform, options), options.operator_account.name};
}

/// Empty for a module that uses no checksum, whose user then need not be able to read the key.
std::function<Result<std::string>()> checksum_key_reader(LiveObjects& live, const Draft& draft,
                                                         const FleetDiffOptions& options) {
  const auto uses_one = [](const auto& file) {
    return !file.first.starts_with("cue.mod/") && file.second.contains("checksum");
  };
  if (!draft.module.observes || std::ranges::none_of(draft.module.snapshot.files, uses_one)) return {};
  const kube::Ref ref{kube::builtin::secrets,
                      {operator_namespace(live.client(), draft.transform, options), checksum_key_secret}};
  return [&live, ref]() -> Result<std::string> {
    TRY(const auto secret, live.get(ref, false).during("reading the key of checksums"));
    return kube::secret_value(secret.value_or(Json()), "key").value_or("");
  };
}

/// The CRD is the author's to vouch for, so this has the user's rights.
Result<> dry_run_crd(const kube::Client& client, const Draft& draft, const Json& schema, DiffReport& report) {
  const Json crd = build_crd(draft.transform, schema, draft.module.status_schema);
  const auto applied = client.apply({kube::builtin::crds, kube::key_of(crd)}, crd, {.dry_run = true});
  if (applied) return {};
  if (!is_verdict(applied.error())) return applied.error();
  if (kube::is_blocked(applied.error())) {
    report.warn("you may not write the CRD, so it was not checked");
  } else {
    report.refuse_crd(explain_refusal(applied.error(), schema).message);
  }
  return {};
}

bool has_value_at(const Json& value, std::span<const std::string> path) {
  if (path.empty() || !value.is_structured()) return path.empty() && !value.is_null();
  const auto has_rest = [&](const Json& inner) { return has_value_at(inner, path.subspan(1)); };
  return is_collection_step(path.front()) ? std::ranges::any_of(value, has_rest) : has_rest(at(value, path.front()));
}

/// A sentence for each field that the spec gives under the name that `@formerly` records.
Strings former_names_in(const Json& spec, const Json& schema) {
  Strings found;
  for (const auto& [from, to] : renames_in(schema)) {
    if (has_value_at(spec, from))
      found.push_back(fmt::format("{} is renamed to {}, and its value carries over", field_path(from), field_path(to)));
  }
  return found;
}

/// An instance, and its stored graph, which is null if it has none.
struct FleetMember {
  const Json& instance;
  const Json& graph;
};

}  // namespace

Result<DiffReport> diff_fleet(const kube::Client& client, Cue& cue, const Draft& draft,
                              const std::vector<Manifest>& given, const FleetDiffOptions& options) {
  const Transform& transform = draft.transform;
  TRY(const auto instances, instances_to_compare(client, draft, given, options.instances_in));
  TRY(auto graphs_by_key, stored_graphs(client, transform, options.instances_in));
  // Whoever may not read the CRD learns nothing of the renames that a rollback would keep.
  const auto crd = client.get({kube::builtin::crds, {.name = transform.instances.full_name()}});
  if (!crd && !kube::is_blocked(crd.error())) return crd.error();
  const Json live_crd = crd.value_or(std::nullopt).value_or(Json());
  const Json schema = with_renames(draft.module.schema, live_crd);

  DiffReport report;
  for (const Json& version : at(live_crd, "spec", "versions")) {
    const Json& served = at(version, "schema", "openAPIV3Schema", "properties", "spec");
    for (const std::string& change : changed_defaults(served, schema, "spec")) report.warn(change);
  }
  LiveObjects live(client, draft.kinds, options.instances_in,
                   [&] { return operator_namespace(client, transform, options); });
  const auto checksum_key = checksum_key_reader(live, draft, options);
  std::vector<FleetMember> members;
  std::vector<Json> inputs;
  for (const auto& [key, instance] : instances) {
    if (kube::is_deleting(instance) || !kube::annotation_of(instance, pin_annotation).empty()) {
      report.add(key, {});
      continue;
    }
    auto input = render_input(instance, schema, transform.source.ref, !draft.module.instance_fields.empty());
    if (!input) {
      report.add(key, {.failure = input.error().message});
      continue;
    }
    const Json& graph = graphs_by_key[{transform.home_of(key), graph_name({transform.instances, key})}];
    if (draft.module.observes) {
      TRY((*input)["observed"], live.observed_by(graph, checksum_key));
    }
    members.emplace_back(instance, graph);
    inputs.push_back(*std::move(input));
  }
  auto rendered =
      render_all(cue, draft.module, inputs, [&](std::size_t done) { options.progress(done, inputs.size()); });

  std::optional<DryRunClients> dry_runs;
  if (options.server) {
    dry_runs.emplace(client, transform, account_to_check(client, transform, options), report);
    TRY_VOID(dry_run_crd(client, draft, schema, report));
  }
  for (auto&& [member, graph] : std::views::zip(members, rendered)) {
    const kube::Key key = kube::key_of(member.instance);
    if (!graph && !graph.error().terminal) return graph.error();
    if (!graph) {
      report.add(key, {.failure = graph.error().message});
      continue;
    }
    TRY(InstanceDiff diff,
        diff_instance(live, transform, member.instance, member.graph, *graph, dry_runs ? &*dry_runs : nullptr));
    diff.warnings.append_range(former_names_in(at(member.instance, "spec"), draft.module.schema));
    report.add(key, diff);
  }
  return report;
}

}  // namespace trimtab::platform
