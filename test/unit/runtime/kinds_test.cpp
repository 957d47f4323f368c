#include <random>

#include "base/yaml.hpp"
#include "runtime/apply/left_fields.hpp"
#include "runtime/cache/store.hpp"
#include "runtime/kinds/health.hpp"
#include "support/expect.hpp"

namespace trimtab::runtime {
namespace {

using test::error_of;
using test::must;
using test::yaml;

TEST_CASE("the compiled-in table passes the checks that an administrator's entries must") {
  CHECK(Kinds::load("config/kinds.yaml"));
}

TEST_CASE("an administrator's entries count over the compiled-in ones") {
  const Kinds kinds = must(Kinds::extended_by(yaml(R"([
    {groups: ["*.acme.test"], holdsData: false, healthyWhen: [{path: status.light, is: [lit, dim]}]},
    {groups: [cert-manager.io], kinds: [Issuer], health: Exists}])")));
  const Kind& lamp = kinds.of("home.acme.test", "Lamp");
  CHECK(!lamp.holds_data);
  CHECK(kinds.of("acme.test", "Lamp").holds_data);
  CHECK(health_of(yaml("status: {light: dim}"), lamp).state == Health::State::Current);
  CHECK(health_of(yaml("status: {light: dark}"), lamp).message == R"(status.light is "dark")");
  CHECK(health_of({}, kinds.of("cert-manager.io", "Issuer")).state == Health::State::Current);
  CHECK(health_of({}, Kinds().of("cert-manager.io", "Issuer")).state == Health::State::InProgress);
}

TEST_CASE("a wrong entry of the table is refused by its path") {
  const auto [entry, message] = GENERATE(table<std::string, std::string>({
      {"kinds: [A]", "kinds[0].groups: must list"},
      {"groups: [a.test/v1]", "without its version"},
      {"groups: [a.test], holdData: false", "kinds[0].holdData: is none of"},
      {"groups: [a.test], health: Fine", "kinds[0].health"},
      {"groups: [a.test], healthyWhen: [{is: up}]", "healthyWhen[0].path"},
      {"groups: [a.test], growsOnly: ['a..b']", "growsOnly[0]: must be a path"},
  }));
  CHECK_THAT(error_of(Kinds::extended_by(yaml("[{" + entry + "}]"))).message,
             Catch::Matchers::ContainsSubstring(message));
}

TEST_CASE("a field path finds what it names") {
  const Json object = yaml("{a: {x.y/z: 1, list: [{name: p, v: 2}, {name: q, v: 3, port: 80}]}}");
  const auto [path, values] = GENERATE(table<const char*, const char*>({
      {R"(a["x.y/z"])", "[1]"},
      {".a.list[1].v", "[3]"},
      {"a.list[*].v", "[2, 3]"},
      {"a.list[name=p].v", "[2]"},
      {"*.list[port=80].name", "[q]"},
      {"a.list.v", "[]"},
      {"a.list[2]", "[]"},
  }));
  CHECK(must(FieldPath::parse(path)).values(object) == yaml(values));
}

TEST_CASE("any text is a path or is refused, and what a path erases it no longer finds") {
  for (const char* wrong : {"", "a.", "a[", "a[b]", "a[0]b", "/spec/replicas", "$.a", "a[?(@.b=='c')]", R"(a\.b)"})
    CHECK(!FieldPath::parse(wrong));
  std::mt19937 random(GENERATE(1U, 2U));
  const Strings pieces{"a", "b", ".", ".", "*", "[", "]", "[*]", "[a=1]", "[\"a\"]", "\"", "="};
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (auto length = random() % 6; length > 0; --length) text += pieces[random() % pieces.size()];
    const auto path = FieldPath::parse(text);
    if (!path) continue;
    Json object = {{"a", {{"a", 1}, {"b", {{{"a", 1}}, {{"a", 2}}}}}}, {"b", {1, 2}}};
    path->erase(object);
    CAPTURE(text);
    REQUIRE(path->find(object).empty());
  }
}

TEST_CASE("a desired object yields what is others' to set") {
  const auto [type, desired, live, ignored, expected] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
          {"v1, kind: ConfigMap", "data: {a: x, b: x}", "data: {a: w, b: w}", "data.a", "data: {a: w, b: x}"},
          {"v1, kind: ConfigMap", "data: {a: x}", "data: {b: w}", "data.*", "data: {}"},
          {"v1, kind: Pod", "c: [{name: a, i: 1}, {name: b, i: 1}]", "c: [{name: z, i: 3}, {name: a, i: 2}]", "c[*].i",
           "c: [{name: a, i: 2}, {name: b, i: 1}]"},
          {"rbac.authorization.k8s.io/v1, kind: ClusterRole", "rules: []", "aggregationRule: {a: b}, rules: [r]", "",
           "rules: [r]"},
          {"rbac.authorization.k8s.io/v1, kind: ClusterRole", "rules: []", "rules: [r]", "", "rules: []"},
          {"networking.k8s.io/v1, kind: NetworkPolicy", "spec: {ingress: []}", "spec: {ingress: [{}]}", "",
           "spec: {ingress: []}"},
          {"apiregistration.k8s.io/v1, kind: APIService", "spec: {caBundle: Cg==}", "spec: {caBundle: c}", "",
           "spec: {caBundle: c}"},
          {"apiregistration.k8s.io/v1, kind: APIService", "spec: {caBundle: m}", "spec: {caBundle: c}", "",
           "spec: {caBundle: m}"},
          {"v1, kind: PersistentVolume", "spec: {capacity: {storage: 900Mi}}", "spec: {capacity: {storage: 1G}}", "",
           "spec: {capacity: {storage: 1G}}"},
          {"v1, kind: PersistentVolume", "spec: {capacity: {storage: 1Gi}}", "spec: {capacity: {storage: 1G}}", "",
           "spec: {capacity: {storage: 1Gi}}"},
      }));
  const auto object = [&](const std::string& members) { return yaml("{apiVersion: " + type + ", " + members + "}"); };
  std::vector<FieldPath> paths;
  if (!ignored.empty()) paths.push_back(must(FieldPath::parse(ignored)));
  CHECK(yield_to_others(object(desired), object(live), "trimtab", Kinds().of(object(live)), paths).object ==
        object(expected));
}

TEST_CASE("a blank clears a value that was once desired, although another tool holds it too") {
  const auto [annotations, holders, stays] = GENERATE(table<TextMap, Strings, bool>({
      {{{hash_annotation, "1"}}, {"trimtab"}, false},
      {{{hash_annotation, "1"}}, {"trimtab", "helm"}, false},
      {{{hash_annotation, "1"}}, {"injector"}, true},
      {{{hash_annotation, "1"}, {left_fields_annotation, R"([".imagePullSecrets"])"}}, {"trimtab", "injector"}, true},
      {{}, {"trimtab", "injector"}, true},
  }));
  const Json desired = yaml("{apiVersion: v1, kind: ServiceAccount, imagePullSecrets: []}");
  Json live = desired;
  live["imagePullSecrets"] = yaml("[{name: pull}]");
  live["metadata"]["annotations"] = annotations;
  for (const std::string& holder : holders) {
    live["metadata"]["managedFields"].push_back(
        {{"manager", holder}, {"operation", "Apply"}, {"fieldsV1", yaml("'f:imagePullSecrets': {}")}});
  }
  CAPTURE(live);
  CHECK(at(yield_to_others(desired, live, "trimtab", Kinds().of(live), {}).object, "imagePullSecrets") ==
        at(stays ? live : desired, "imagePullSecrets"));
}

}  // namespace
}  // namespace trimtab::runtime
