#include "families/platform/cli/transform_diff.hpp"

#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/api/schema_notes.hpp"
#include "families/platform/controller/generated_crd.hpp"
#include "families/platform/controller/revisions.hpp"
#include "families/platform/plan/versions.hpp"
#include "families/platform/render/revision.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

Result<Json> read_if_allowed(const kube::Client& client, const kube::Ref& ref) {
  auto found = client.get(ref);
  if (!found && !kube::is_blocked(found.error())) return found.error();
  return std::move(found).value_or(std::nullopt).value_or(Json());
}

Result<> predict_revision(const kube::Client& client, const Draft& draft, const StoredApi& stored,
                          const std::string& revisions, const std::map<kube::Key, Json>& instances) {
  const Json& status = at(stored.transform, "status");
  const auto schema_of = [&](const std::string& digest) {
    const auto revision = live_revision(client, revisions, draft.transform.key, digest).value_or(std::nullopt);
    return revision ? revision_outline(*revision).value_or(Module()).schema : Json();
  };
  const LiveCrd crd{LiveCrd::Maker::ThisTransform, stored.crd};
  const Json in_use = schema_of(text_at(status, "resolvedCueRef", "digest"));
  const Json& schema = draft.module.schema;
  RevisionChange change{.digest = draft.digest.empty() ? "DIGEST" : draft.digest,
                        .is_way_back = has_used(status, draft.digest),
                        .has_instances = !instances.empty() || integer_at(status, "instances", "total") > 0};
  if (!in_use.is_null()) {
    change.breaking = breaking_changes(in_use, schema);
  } else if (!stored.crd.is_null()) {
    change.breaking = breaking_changes_to(crd, schema);
  }
  if (change.is_way_back || (!change.breaking.empty() && !stored.crd.is_null())) {
    ValuesAtStake values{with_renames(schema, stored.crd)};
    values.earlier.push_back(crd.schema_of("spec"));
    for (const History::Entry& entry : History::of(status).entries) values.earlier.push_back(schema_of(entry.revision));
    for (const Json& instance : instances | std::views::values) values.examine(instance);
    change.dropped = values.sentences();
    if (!change.breaking.empty()) change.breaking.append_range(change.dropped);
  }
  return decide_revision(change, RevisionConsent::of(stored.annotated(draft), status));
}

}  // namespace

Result<StoredApi> StoredApi::read(const kube::Client& client, const Draft& draft) {
  StoredApi stored;
  TRY(stored.transform, read_if_allowed(client, {transforms, draft.transform.key}));
  TRY(stored.crd, read_if_allowed(client, {kube::builtin::crds, {.name = draft.transform.instances.full_name()}}));
  if (stored.transform.is_null()) return stored;
  const kube::Resource before = transform_as_far_as_valid(stored.transform).instances;
  const kube::Resource& after = draft.transform.instances;
  Strings fixed;
  if (before.group != after.group) fixed.emplace_back("spec.group");
  if (before.namespaced != after.namespaced) fixed.emplace_back("spec.scope");
  if (at(stored.transform, "spec", "names") != at(draft.object, "spec", "names")) fixed.emplace_back("spec.names");
  if (fixed.empty()) return stored;
  return invalid(
      fmt::format("the cluster would refuse Transform {}: {} cannot change, because instances are stored under it",
                  draft.transform.key.text(), join(fixed, " and ")));
}

kube::Resource StoredApi::instances(const Draft& draft) const {
  kube::Resource kind = draft.transform.instances;
  if (!transform.is_null()) kind.version = text_at(transform, "spec", "version");
  if (!crd.is_null()) kind.version = text_at(stored_version(crd), "name");
  return kind;
}

Json StoredApi::annotated(const Draft& draft) const {
  Json merged = kube::new_object(transforms, draft.transform.key);
  for (const Json* each : {&transform, &draft.object}) {
    for (const auto& [name, value] : text_map_of(at(*each, "metadata", "annotations")))
      merged["metadata"]["annotations"][name] = value;
  }
  return merged;
}

void predict_holds(const kube::Client& client, const Draft& draft, const StoredApi& stored,
                   const std::string& revisions, const std::map<kube::Key, Json>& instances, DiffReport& report) {
  const std::string accepted = kube::annotation_of(stored.annotated(draft), accept_version_removal_annotation);
  if (VersionUsers users{plan_versions(draft.transform.versions, stored.crd, accepted).held}; !users.versions.empty()) {
    for (const Json& instance : instances | std::views::values) users.examine(instance);
    report.hold(users.hold(draft.transform.key, accepted));
  }
  if (!draft.digest.empty() && draft.digest == text_at(stored.transform, "status", "resolvedCueRef", "digest")) return;
  const auto& rollout = draft.transform.rollout;
  if (rollout && std::ranges::any_of(rollout->waves, &Wave::manual)) report.name_revision(draft.digest);
  const auto is_stored = [](const auto& each) { return !kube::uid_of(each.second).empty(); };
  if (stored.transform.is_null() && stored.crd.is_null() && std::ranges::any_of(instances, is_stored))
    report.warn("you may read neither the Transform nor its CRD, so a hold was not looked for");
  Result<> admitted = predict_revision(client, draft, stored, revisions, instances);
  if (admitted) return;
  report.name_revision(draft.digest);
  if (draft.digest.empty())
    admitted.error().message += ". To learn the digest, give the source itself, without --module";
  report.hold(std::move(admitted).error());
}

Strings immutable_changes(const Json& before, const Json& after, const Json& schema, const std::string& path) {
  if (before.is_null() || after.is_null() || before == after) return {};
  if (schema.contains(notes::immutable)) return {path};
  Strings changed;
  for (const auto& [name, member] : before.items()) {
    if (before.is_object())
      changed.append_range(
          immutable_changes(member, at(after, name), member_schema(schema, name), fmt::format("{}.{}", path, name)));
  }
  return changed;
}

}  // namespace trimtab::platform
