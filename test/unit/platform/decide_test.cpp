#include "families/platform/api/encryption.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/plan/history.hpp"
#include "families/platform/plan/versions.hpp"
#include "kube/object.hpp"
#include "support/expect.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

std::string digest_like(char digit) { return "sha256:" + std::string(64, digit); }

TEST_CASE("a revision is held if it could break instances, and a way back if it would drop a value") {
  const std::string next = digest_like('2');
  const auto [words, goes] = GENERATE(table<const char*, bool>({
      {"instances", true},
      {"breaking", true},
      {"breaking instances", false},
      {"breaking restoring", false},
      {"breaking instances accepted", true},
      {"breaking instances accepted spent", false},
      {"back breaking instances", true},
      {"back breaking dropped", false},
      {"back breaking dropped accepted", true},
      {"back breaking dropped accepted spent", false},
      {"back breaking restoring", false},
  }));
  CAPTURE(words);
  const auto has = [&](const char* word) { return std::ranges::contains(split(words, ' '), word); };
  const auto some = [&](const char* word) { return has(word) ? Strings{"spec.size"} : Strings(); };
  const Result<> decided =
      decide_revision({next, has("back"), some("breaking"), some("dropped"), has("instances"), has("restoring")},
                      {{}, has("accepted") ? next : "", has("spent") ? next : ""});
  CHECK(decided.has_value() == goes);
  if (decided) return;
  const std::string offered = decided.error().message.substr(decided.error().message.rfind('=') + 1);
  CHECK(RevisionConsent{{}, offered, has("spent") ? next : ""}.accepts(next));
}

TEST_CASE("a value counts as dropped unless it is a default, however deep it lies") {
  const Json before = yaml(R"(
type: object
properties:
  size: {type: integer, default: 1}
  disk: {type: object, default: {}, properties: {class: {type: string, default: plain}}}
  ports: {type: array, items: {type: object, properties: {name: {type: string}, port: {type: integer}}}}
  labels: {type: object, additionalProperties: {type: string}}
  free: {type: object, properties: {a: {type: integer}}})");
  const Json after = yaml(R"(
type: object
properties:
  ports: {type: array, items: {type: object, properties: {port: {type: integer}}}}
  labels: {type: string}
  free: {type: object, x-kubernetes-preserve-unknown-fields: true})");
  const auto dropped = [&](const char* spec) { return dropped_values(yaml(spec), after, {&before}); };
  CHECK(dropped("{size: 1, disk: {class: plain}, ports: [{port: 80}], free: {a: 1}}").empty());
  CHECK(dropped("{size: 2, disk: {class: fast}}") == Strings{"spec.disk.class", "spec.size"});
  CHECK(dropped("{ports: [{name: web, port: 80}], labels: {private: x}}") ==
        Strings{"spec.labels.*", "spec.ports[].name"});
}

TEST_CASE("an undo lasts until the source changes, and does not begin again when it changes back") {
  const auto [a, b, c] = std::tuple(digest_like('a'), digest_like('b'), digest_like('c'));
  Undo undo = decide_undo({}, a, "", b);  // the source cannot be read
  CHECK(undo.instead_of == b);
  CHECK((undo = decide_undo(undo, a, b, a)).is_active());
  CHECK((undo = decide_undo(undo, a, "", a)).is_active());
  CHECK(!(undo = decide_undo(undo, a, c, a)).is_active());
  CHECK(!(undo = decide_undo(undo, a, b, c)).is_active());
  CHECK((undo = decide_undo(undo, a + "/again", b, b)).revision() == a);
  CHECK(undo.is_active());
  CHECK(!decide_undo(undo, "", b, a).is_active());
  CHECK(!decide_undo(decide_undo({}, a, b, ""), a, b, b).is_active());  // a new Transform
}

TEST_CASE("the ten newest revisions are kept, and one from a backup for a day") {
  History history;
  const Timestamp start = Timestamp() + 1000h;
  for (const char digit : std::string("0123456789ab")) history.put_in_use({digest_like(digit), start});
  const auto is_kept = [&](char digit, Duration created, std::size_t rank, Duration now) {
    return is_worth_keeping({digest_like(digit), start + created}, rank, history, start + now);
  };
  CHECK(is_kept('2', 0h, 11, 100h));
  CHECK(!is_kept('1', 0h, 0, 1h));
  CHECK(is_kept('1', 50h, 12, 51h));
  CHECK(!is_kept('1', 50h, 12, 75h));
  CHECK(is_kept('f', 0h, 9, 100h));
  CHECK(!is_kept('f', 0h, 10, 100h));
}

TEST_CASE("a version leaves only with consent, and one stage at a time") {
  // A star marks the stored version, and a dash one that is not served.
  const auto [live, wanted, accepted, versions, stage] =
      GENERATE(table<const char*, const char*, const char*, const char*, const char*>({
          {"", "v1", "", "v1", ""},
          {"v0*", "v1 v0", "", "v1 v0", ""},
          {"v0*", "v1", "", "v1 v0", "held"},
          {"v0*", "v1", "v2, v0", "v1 v0", "awaiting storage"},
          {"v1* v0", "v1", "v0", "v1 v0-", "closing"},
          {"v1* v0-", "v1", "v0", "v1 v0-", "closed"},
          {"v1* v0-", "v1", "", "v1 v0", "held"},
          {"v1* v0-", "v1 v0", "v0", "v1 v0", ""},
      }));
  CAPTURE(live, wanted, accepted);
  Json crd;
  for (const std::string& word : split(live, ' '))
    crd["spec"]["versions"].push_back(
        {{"name", word.substr(0, 2)}, {"storage", word.ends_with('*')}, {"served", !word.ends_with('-')}});
  std::vector<Version> asked;
  for (const std::string& name : split(wanted, ' ')) asked.push_back({name});
  const VersionPlan plan = plan_versions(asked, crd, accepted);
  Strings planned;
  for (const Version& version : plan.versions) planned.push_back(version.name + (version.served ? "" : "-"));
  CHECK(join(planned, " ") == versions);
  for (const auto& [name, list] : std::map<std::string, Strings>{{"held", plan.held},
                                                                 {"awaiting storage", plan.awaiting_storage},
                                                                 {"closing", plan.closing},
                                                                 {"closed", plan.closed}})
    CHECK(list == (name == stage ? Strings{"v0"} : Strings()));
}

TEST_CASE("a manager keeps all its fields when its entries of two versions become one") {
  const Json instance = yaml(R"(metadata: {managedFields: [
    {manager: a, operation: Update, apiVersion: g.io/v0, fieldsV1: {"f:spec": {"f:x": {}}}},
    {manager: a, operation: Update, apiVersion: g.io/v1, fieldsV1: {"f:spec": {"f:y": {}}}},
    {manager: b, operation: Apply, apiVersion: g.io/v2, fieldsV1: {"f:spec": {"f:z": {}}}}]})");
  CHECK(managed_fields_without(instance, {"v0"}, {"g.io", "v1"}) == yaml(R"([
    {manager: a, operation: Update, apiVersion: g.io/v1, fieldsV1: {"f:spec": {"f:x": {}, "f:y": {}}}},
    {manager: b, operation: Apply, apiVersion: g.io/v2, fieldsV1: {"f:spec": {"f:z": {}}}}])"));
}

TEST_CASE("a plural follows Kubernetes' convention, and a default that is not English is doubted") {
  const auto [name, plural, doubted] = GENERATE(table<const char*, const char*, bool>({{"gateway", "gateways", true},
                                                                                       {"policy", "policies", false},
                                                                                       {"sandbox", "sandboxes", true},
                                                                                       {"batch", "batches", true},
                                                                                       {"ingress", "ingresses", false},
                                                                                       {"cache", "caches", false}}));
  CHECK(conventional_plural(name) == plural);
  CHECK(doubt_about_plural(kube::new_object({}, {"shop", name})).has_value() == doubted);
}

TEST_CASE("a Secret's values are encrypted for one graph under one key, and the same each time") {
  const Json spec = yaml(R"(nodes:
  - {id: a, object: {apiVersion: v1, kind: Secret, data: {x: aHVudGVyMg==}, stringData: {y: hunter2}}, secretValues: {z: [hunter2, {generate: {}}]}}
  - {id: b, object: {apiVersion: v1, kind: ConfigMap, data: {x: open}}})");
  const auto encrypted = [&] {
    Json copy = spec;
    must(encrypt_values(copy, "key", {"shop", "one"}));
    return copy;
  };
  Json stored = encrypted();
  CHECK(stored == encrypted());
  CHECK_THAT(to_text(stored),
             !ContainsSubstring("hunter2") && !ContainsSubstring("aHVudGVy") && ContainsSubstring("open"));
  CHECK(!decrypt_values(stored, "other", {"shop", "one"}));
  CHECK(!decrypt_values(stored, "key", {"shop", "two"}));
  must(decrypt_values(stored, "key", {"shop", "one"}));
  stored["nodes"][0].erase("encrypted");
  CHECK(stored == spec);
}

}  // namespace
}  // namespace trimtab::platform
