#include "families/platform/api/encryption.hpp"
#include "families/platform/api/schema_change.hpp"
#include "families/platform/plan/rollout.hpp"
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
                      {has("accepted") ? next : "", has("spent") ? next : ""});
  CHECK(decided.has_value() == goes);
  if (decided) return;
  const std::string offered = decided.error().message.substr(decided.error().message.rfind('=') + 1);
  CHECK(RevisionConsent{offered, has("spent") ? next : ""}.accepts(next));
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

TEST_CASE("a pin or a record may name only a revision that has been in use") {
  Json transform = yaml("{metadata: {name: app}, spec: {rollout: {}}}");
  transform["status"] = {{"resolvedCueRef", {{"digest", digest_like('2')}}},
                         {"usedRevisions", Strings{digest_like('1')}}};
  for (const char* place : {"/metadata/annotations/trimtab.dev~1pinned-revision", "/status/revision"}) {
    Json instance;
    instance[Json::json_pointer(place)] = digest_like('1');
    CHECK(must(revision_for(transform, instance, "")) == digest_like('1'));
    instance[Json::json_pointer(place)] = digest_like('3');
    CHECK(error_of(revision_for(transform, instance, "")).reason == "RevisionNotInUse");
  }
}

TEST_CASE(
    "a rollout moves one step at a time, and halts on a failure, a deadline or an instance that is not restored") {
  const std::string target = digest_like('2');
  // An instance is old or new, and Ready unless it is slow, failed or pinned.
  const auto [fleet, step, minutes, restoring, next, state] =
      GENERATE(table<const char*, const char*, int, bool, const char*, std::size_t>({
          {"a=old b=old c=old", "", 0, false, "a b", 1},
          {"a=old-slow b=old c=old", "", 0, false, "b c", 1},
          {"a=old-pinned b=old", "", 0, false, "b", 1},
          {"a=new b=new-slow c=old", "a b", 9, false, "a b", 1},
          {"a=new b=new-slow c=old", "a b", 11, false, "a b", 2},
          {"a=new b=new-failed c=old", "a b", 0, false, "a b", 2},
          {"a=new b=new c=old", "a b", 11, false, "c", 1},
          {"a=new c=old", "a b", 0, false, "c", 1},
          {"a=new c=old", "a b", 0, true, "a b", 2},
          {"a=new b=new", "a b", 0, false, "", 0},
      }));
  CAPTURE(fleet, step, minutes, restoring);
  std::vector<InstanceReport> instances;
  for (const std::string& word : split(fleet, ' ')) {
    const std::string revision = word.contains("new") ? target : digest_like('1');
    instances.push_back({.name = word.substr(0, 1),
                         .movable = !word.contains("pinned"),
                         .reached = revision,
                         .revision = revision,
                         .ready = !word.contains('-'),
                         .failed = word.contains("failed")});
  }
  const RolloutDecision decision =
      decide_rollout({.max_in_flight = 2, .progress_deadline = 10min}, {target, split(step, ' ')}, target, instances,
                     restoring, Timestamp() + minutes * 1min);
  CHECK(join(decision.rollout.step, " ") == next);
  CHECK(decision.state.index() == state);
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
