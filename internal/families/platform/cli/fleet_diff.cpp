#include "families/platform/cli/fleet_diff.hpp"

#include <algorithm>
#include <ranges>

#include "daemon/operator.hpp"
#include "families/platform/api/crd.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/deprecations.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/cli/instance_diff.hpp"
#include "families/platform/cli/preview.hpp"
#include "families/platform/cli/transform_diff.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/plan/instance_report.hpp"
#include "families/platform/plan/versions.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// The live instances, with the given ones applied.
Result<std::map<kube::Key, Json>> instances_to_compare(const kube::Client& client, const Draft& draft,
                                                       const kube::Resource& kind, const std::vector<Manifest>& given,
                                                       const std::string& ns) {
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
    const auto as_module_sees = [&](const Json& object) {
      return spec_for(at(object, "spec"), draft.module.schema).value_or(Json());
    };
    const Strings fixed = instance.is_null() ? Strings()
                                             : immutable_changes(as_module_sees(instance), as_module_sees(each.object),
                                                                 draft.module.schema);
    if (!fixed.empty())
      return invalid(fmt::format("{}: the cluster would refuse it, since {} cannot change", place_in_files(each),
                                 join(fixed, ", ")));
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
std::optional<kube::Key> account_to_check(const kube::Client& client, const Transform& transform, const Json& live,
                                          const FleetDiffOptions& options) {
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
Result<> dry_run_crd(const kube::Client& client, const Draft& draft, const Json& live_crd, const Json& schema,
                     DiffReport& report) {
  Transform planned = draft.transform;
  planned.versions = plan_versions(planned.versions, live_crd, "").versions;
  const Json crd = build_crd(planned, schema, draft.module.status_schema);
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

/// An instance, and its stored graph, which is null if it has none.
struct FleetMember {
  const Json& instance;
  const Json& graph;
};

}  // namespace

Result<DiffReport> diff_fleet(const kube::Client& client, Cue& cue, const Draft& draft,
                              const std::vector<Manifest>& given, const FleetDiffOptions& options) {
  const Transform& transform = draft.transform;
  TRY(const StoredApi stored, StoredApi::read(client, draft));
  TRY(const auto instances, instances_to_compare(client, draft, stored.instances(draft), given, options.instances_in));
  TRY(auto graphs_by_key, stored_graphs(client, transform, options.instances_in));
  // Whoever may not read the CRD learns nothing of the renames that a rollback would keep.
  const Json schema = with_renames(draft.module.schema, stored.crd);
  const Json deprecations = deprecations_in(draft.module.schema);

  DiffReport report;
  predict_holds(client, draft, stored, operator_namespace(client, transform, options), instances, report);
  const Json& served = at(stored_version(stored.crd), "schema", "openAPIV3Schema", "properties", "spec");
  for (const std::string& change : changed_defaults(served, schema, "spec")) report.warn(change);
  LiveObjects live(client, draft.kinds, options.instances_in,
                   [&] { return operator_namespace(client, transform, options); });
  const auto checksum_key = checksum_key_reader(live, draft, options);
  std::vector<FleetMember> members;
  std::vector<Json> inputs;
  for (const auto& [key, instance] : instances) {
    if (kube::is_deleting(instance) || !kube::annotation_of(instance, pin_annotation).empty()) {
      report.add(key, {.warnings = deprecated_uses(at(instance, "spec"), deprecations)});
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
  ChartSetting setting{.kinds = draft.kinds, .home = transform.key.ns};
  if (!draft.module.snapshot.charts.empty()) {
    TRY(setting.capabilities, read_capabilities(client));
    setting.past = [&members, key = live.key()](std::size_t place) {
      return past_of(members[place].graph, at(members[place].instance, "status"), key);
    };
  }
  auto rendered =
      render_all(cue, draft.module, inputs, setting, [&](std::size_t done) { options.progress(done, inputs.size()); });

  std::optional<DryRunClients> dry_runs;
  if (options.server) {
    dry_runs.emplace(client, transform, account_to_check(client, transform, stored.transform, options), report);
    TRY_VOID(dry_run_crd(client, draft, stored.crd, schema, report));
  }
  for (auto&& [member, graph] : std::views::zip(members, rendered)) {
    const kube::Key key = kube::key_of(member.instance);
    if (!graph && !graph.error().terminal) return graph.error();
    if (!graph) {
      const bool is_given =
          std::ranges::contains(given, key, [](const Manifest& each) { return kube::key_of(each.object); });
      const bool is_judged = graph.error().is(invalid_input) ||
                             (transform.admission == Admission::Enforce && !graph.error().is(cue_error));
      report.add(key, {.failure = graph.error().message, .refused_by_cluster = is_given && is_judged});
      continue;
    }
    TRY(InstanceDiff diff,
        diff_instance(live, transform, member.instance, member.graph, *graph, dry_runs ? &*dry_runs : nullptr));
    diff.warnings.append_range(deprecated_uses(at(member.instance, "spec"), deprecations));
    report.add(key, diff);
  }
  return report;
}

}  // namespace trimtab::platform
