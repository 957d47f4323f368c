#include "families/platform/plan/planner.hpp"

#include "families/platform/api/names.hpp"
#include "families/platform/plan/guard.hpp"
#include "kube/builtin.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;
using Presence = Candidate::Presence;

const kube::Ref planned_user{{"example.com", "v1", "App", "apps"}, {"shop", "one"}};

kube::Ref claim_named(const std::string& name, const std::string& ns = "shop") {
  return {kube::builtin::persistent_volume_claims, {ns, name}};
}

/// A live claim called "data", with what the words add.
Candidate candidate_that(const std::string& words) {
  Candidate candidate{
      .entry = {.node_id = "data", .ref = claim_named("data"), .uid = "uid"}, .presence = Presence::Live, .uid = "uid"};
  for (const std::string& word : split(words, ' ')) {
    if (word == "data") candidate.holds_data = candidate.entry.guarded = true;
    if (word == "stripped") candidate.entry.guarded = true;
    if (word == "readopts") candidate.readopts_pods = true;
    if (word == "unfollowable") candidate.unfollowable = "spec.selector";
    if (word == "unproven") candidate.unproven = true;
    if (word == "instance") candidate.is_instance = candidate.holds_data = true;
    if (word == "terminating") candidate.presence = Presence::Terminating;
    if (word == "accepted") candidate.entry.accepted = true;
    if (word.starts_with("policy=")) candidate.entry.policy = deletion_named(word.substr(7));
    if (word.starts_with("marked=")) candidate.marked = deletion_named(word.substr(7));
    if (word.starts_with("holds="))
      candidate.contents.push_back({claim_named("inner"), "inner-uid", deletion_named(word.substr(6))});
  }
  return candidate;
}

/// The words are "off", "abandon", tokens, and spent tokens, which end in "!".
Consent consent_of(const std::string& words) {
  Consent consent;
  for (const std::string& word : split(words, ' ')) {
    consent.unprotected |= word == "off";
    consent.abandons |= word == "abandon";
    const std::string token = word.substr(0, word.find('!'));
    consent.tokens.insert(token);
    if (word.ends_with('!')) consent.spent.insert(token);
  }
  return consent;
}

TEST_CASE("the gate lets an object go only as its policy and its user allow") {
  using enum Cause;
  const auto [object, cause, consent, expected] = GENERATE(table<const char*, Cause, const char*, const char*>({
      {"", Prune, "", "permit"},
      {"", Teardown, "", "permit"},
      {"data", Prune, "", "hold"},
      {"data", Replacement, "", "hold"},
      {"data readopts", Replacement, "", "acceptance"},
      {"data readopts accepted", Replacement, "", "permit"},
      {"data readopts policy=Confirm", Replacement, "", "hold"},
      {"readopts unfollowable", Replacement, "", "hold"},
      {"readopts unfollowable", Replacement, "uid", "acceptance"},
      {"data", Teardown, "", "hold"},
      {"stripped", Prune, "", "hold"},
      {"data policy=Delete", Prune, "", "permit"},
      {"data policy=Delete marked=Confirm", Replacement, "", "hold"},
      {"policy=Confirm", Prune, "", "hold"},
      {"data policy=Orphan", Teardown, "off", "release"},
      {"marked=Orphan", Prune, "uid", "release"},
      {"data", Prune, "uid", "acceptance"},
      {"data", Prune, "persistentvolumeclaim/data", "acceptance"},
      {"data", Prune, "PersistentVolumeClaim/data!", "hold"},
      {"data", Prune, "PersistentVolumeClaim/other uid2 true", "hold"},
      {"data", Prune, "off abandon", "hold"},
      {"data accepted", Prune, "PersistentVolumeClaim/data!", "permit"},
      {"data accepted", Prune, "", "hold"},
      {"data terminating", Prune, "", "permit"},
      {"data", Teardown, "uid", "hold"},
      {"data", Teardown, "off", "permit"},
      {"data", Teardown, "off abandon", "release"},
      {"data unproven", Prune, "uid", "hold"},
      {"data unproven", Teardown, "off", "hold"},
      {"data unproven", Teardown, "abandon", "release"},
      {"instance", Prune, "", "permit"},
      {"instance holds=", Prune, "", "hold"},
      {"instance holds= terminating", Prune, "", "hold"},
      {"instance holds=", Prune, "inner-uid", "acceptance"},
      {"instance holds=", Teardown, "off", "acceptance"},
      {"instance holds= accepted", Teardown, "off", "permit"},
      {"instance holds=Orphan accepted", Prune, "", "permit"},
      {"instance holds= policy=Delete", Prune, "", "acceptance"},
      {"instance holds=Confirm policy=Delete", Prune, "", "hold"},
      {"data holds= policy=Delete", Prune, "", "hold"},
      {"data holds=", Prune, "inner-uid", "hold"},
      {"data holds=", Teardown, "off", "permit"},
      {"data holds=Orphan", Teardown, "off", "release"},
  }));
  CAPTURE(object, cause, consent);
  CHECK(Strings{"permit", "acceptance", "release", "hold"}.at(
            judge(candidate_that(object), cause, consent_of(consent)).index()) == expected);
}

TEST_CASE("a spent consent counts again once it has left the annotation") {
  const Json instance = yaml("metadata: {annotations: {trimtab.dev/accept-deletion: ' a, b,'}}");
  CHECK(Consent::of(instance, {"b", "c"}).tokens == std::set<std::string>{"a", "b"});
  CHECK(Consent::of(instance, {"b", "c"}).spent == std::set<std::string>{"b"});
}

Candidate leaving_node(const std::string& id, int wave, const std::string& words = "", const Strings& needed_by = {}) {
  Candidate candidate = candidate_that(words);
  candidate.entry.node_id = candidate.entry.ref.key.name = id;
  candidate.entry.uid = candidate.uid = id + "-uid";
  candidate.entry.wave = wave;
  candidate.entry.needed_by = needed_by;
  return candidate;
}

Strings ids_in(const RemovalPlan& plan) {
  return std::ranges::to<Strings>(plan.steps |
                                  std::views::transform([](const Removal& step) { return step.entry.node_id; }));
}

TEST_CASE("a held prune spares what the object depended on and what depended on it, and a held teardown all") {
  const std::vector leaving{leaving_node("base", 0), leaving_node("disk", 1, "data", {"server"}),
                            leaving_node("server", 2), leaving_node("other", 2)};
  const RemovalPlan held = plan_removals(leaving, Cause::Prune, {});
  CHECK(ids_in(held) == Strings{"other"});
  CHECK(held.keeps("server"));
  CHECK(ids_in(plan_removals(leaving, Cause::Teardown, {})).empty());
  CHECK(ids_in(plan_removals(leaving, Cause::Prune, consent_of("disk-uid"))) ==
        Strings{"server", "other", "disk", "base"});
}

TEST_CASE("one consent by name does not delete two objects of that name") {
  std::vector leaving{leaving_node("disk", 0, "data"), leaving_node("disk", 0, "data")};
  leaving[1].entry.ref.key.ns = "other";
  CHECK(plan_removals(leaving, Cause::Prune, consent_of("PersistentVolumeClaim/disk")).holds.size() == 1);
}

TEST_CASE("a missing object that was due to go is forgotten, unless a restore may yet bring it") {
  Candidate missing = leaving_node("disk", 0, "data");
  missing.presence = Presence::Missing;
  CHECK(plan_removals({missing}, Cause::Prune, {}).holds.empty());
  missing.entry.origin = Entry::Origin::Recorded;
  CHECK(plan_removals({missing}, Cause::Prune, {}).holds.at(0).why == Hold::Why::Missing);
  CHECK(plan_removals({missing}, Cause::Teardown, {}).holds.empty());
}

TEST_CASE("a node is made, kept as it is or held by what is known of it") {
  const auto [words, consent, expected] = GENERATE(table<const char*, const char*, const char*>({
      {"", "", "apply"},
      {"awaits", "", "wait"},
      {"awaits applied exists", "", "apply"},
      {"guarded", "", "apply"},
      {"existed", "", "apply"},
      {"guarded existed", "", "hold"},
      {"guarded existed", "off", "hold"},
      {"guarded existed", "uid", "acceptance"},
      {"guarded existed", "uid!", "hold"},
      {"guarded existed accepted", "", "apply"},
      {"kept exists", "", "keep"},
      {"kept exists applied", "", "apply"},
      {"kept", "", "wait"},
      {"unseen exists", "", "keep"},
      {"job existed", "", "apply"},
      {"job existed completed", "", "ready"},
      {"job awaits applied", "", "wait"},
      {"job awaits applied exists outdated", "", "wait"},
      {"job awaits applied exists", "", "apply"},
  }));
  CAPTURE(words, consent);
  const auto has = [&](const char* word) { return std::ranges::contains(split(words, ' '), word); };
  const Entry entry{.ref = claim_named("data"),
                    .guarded = has("guarded"),
                    .uid = has("existed") ? "uid" : "",
                    .accepted = has("accepted")};
  const NodeFacts facts{has("awaits") ? Strings{"other"} : Strings(),
                        has("applied"),
                        has("exists"),
                        has("kept"),
                        has("unseen"),
                        has("job"),
                        has("completed"),
                        has("outdated")};
  CHECK(Strings{"ready", "wait", "hold", "acceptance", "read", "apply", "keep"}.at(
            plan_node({}, &entry, facts, consent_of(consent)).index()) == expected);
}

TEST_CASE("a completed Job that goes between the plan and the write is not made again") {
  const Entry entry{.uid = "uid"};
  for (const bool completed : {false, true}) {
    const NodeStep step = plan_node({}, &entry, {.exists = true, .runs_once = true, .completed = completed}, {});
    CHECK(std::get<Apply>(step).must_exist == completed);
  }
}

TEST_CASE("the command that accepts a deletion keeps the unused consents, and none of a tenant's other text") {
  const Consent consent = consent_of("uid! Secret/login $(reboot)");
  const Hold hold = std::get<Hold>(judge(candidate_that("data"), Cause::Prune, consent));
  CHECK(describe({hold}, planned_user, consent)
            .ends_with("kubectl annotate --field-manager=trimtab-cli -n shop apps.example.com/one --overwrite "
                       "trimtab.dev/accept-deletion=PersistentVolumeClaim/data,Secret/login"));
}

TEST_CASE("what may hold data is known by its kind, and any kind that is not listed may") {
  const auto [object, expected] = GENERATE(table<const char*, bool>({
      {"{apiVersion: v1, kind: PersistentVolumeClaim}", true},
      {"{apiVersion: v1, kind: PersistentVolume}", true},
      {"{apiVersion: v1, kind: Namespace}", true},
      {"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}", true},
      {"{apiVersion: v1, kind: Secret}", false},
      {R"({apiVersion: v1, kind: Secret, metadata: {annotations: {trimtab.dev/generated: '{"a":[{"rotation":""}]}'}}})",
       true},
      {"{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}]}}", false},
      {"{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], "
       "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}",
       true},
      {"{apiVersion: postgresql.cnpg.io/v1, kind: Cluster}", true},
      {"{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot}", true},
      {"{apiVersion: monitoring.coreos.com/v1, kind: Prometheus}", true},
      {"{apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor}", false},
      {"{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute}", false},
      {"{apiVersion: example.com/v1, kind: Deployment}", true},
  }));
  CAPTURE(object);
  CHECK(may_hold_data({}, yaml(object)) == expected);
}

TEST_CASE("a node depends on an object by dependsOn, by naming it, or through another node") {
  const std::vector<Node> nodes{
      {.id = "disk", .object = yaml("metadata: {name: orders-data}")},
      {.id = "pod", .object = yaml("spec: {volumes: [{claimName: orders-data}]}")},
      {.id = "link", .depends_on = {"pod"}},
      {.id = "other", .object = yaml("{metadata: {name: orders-data}, data: {text: orders-data}}")}};
  CHECK(dependents_of(nodes, {"disk"}).at("disk") == Strings{"pod", "link"});
}

TEST_CASE("the annotations of format 2 become an instance's record, which can only add guards") {
  Json instance = yaml("metadata: {namespace: shop, name: one, uid: new}");
  instance["metadata"]["annotations"] = {
      {"trimtab.dev/current-revision", "sha256:1"},
      {"trimtab.dev/served",
       R"({"clusters.postgresql.cnpg.io shop/db": {"apiVersion": "postgresql.cnpg.io/v1", "kind": "Cluster", "for": "old"},
                                 "namespaces room": {"apiVersion": "v1", "kind": "Namespace", "for": "old"}})"}};
  Json status = runtime::recalled_status(instance, instance_record());
  CHECK(text_at(status, "revision") == "sha256:1");
  status["guardedObjects"][0].update(yaml("{deletionPolicy: Delete, accepted: true, origin: Made}"));
  const Inventory guarded = read_guarded(status);
  CHECK(guarded.at("namespaces room").ref.resource == kube::builtin::namespaces);
  const Entry& cluster = guarded.at("clusters.postgresql.cnpg.io shop/db");
  CHECK(cluster.ref.resource.api_version() == "postgresql.cnpg.io/v1");
  CHECK(std::tuple(cluster.guarded, cluster.accepted, cluster.policy, cluster.origin) ==
        std::tuple(true, false, Deletion::Default, Entry::Origin::Recorded));
}

}  // namespace
}  // namespace trimtab::platform
