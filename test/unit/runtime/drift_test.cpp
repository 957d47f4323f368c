#include "runtime/apply/drift.hpp"

#include "runtime/apply/leftovers.hpp"
#include "runtime/apply/ownership.hpp"
#include "support/expect.hpp"

namespace trimtab::runtime {
namespace {

using test::yaml;

/// An object with that spec, of which trimtab and someone else hold those fields.
Json held(const std::string& spec, const std::string& ours, const std::string& theirs = "") {
  return yaml(fmt::format(R"({{apiVersion: v1, spec: {{{}}}, metadata: {{managedFields: [
      {{manager: trimtab, operation: Apply, fieldsV1: {{"f:spec": {{{}}}}}}},
      {{manager: other, operation: Update, fieldsV1: {{"f:spec": {{".": {{}}, {}}}}}}}]}}}})",
                          spec, ours, theirs));
}

Strings drift_of(const std::string& spec, const Json& live) {
  return drifted_paths(yaml("{apiVersion: v1, spec: {" + spec + "}}"), live, "trimtab", {.built_in = true});
}

TEST_CASE("a field has drifted when it is no longer held, whatever its value looks like") {
  CHECK(drift_of("cpu: 0.5", held("cpu: 500m, extra: 1", "'f:cpu': {}", "'f:extra': {}")) == Strings{});
  CHECK(drift_of("cpu: 1, size: 2", held("cpu: 1, size: 2", "'f:cpu': {}", "'f:size': {}")) == Strings{".spec.size"});
}

TEST_CASE("an empty list is a statement where it is merged whole, and open to additions where it is not") {
  const std::string ours = "'f:size': {}";
  CHECK(drift_of("size: 1, rules: []", held("size: 1, rules: [{}]", ours, "'f:rules': {}")) == Strings{".spec.rules"});
  CHECK(drift_of("size: 1, env: []", held("size: 1, env: [{name: a}]", ours, R"('f:env': {'k:{"name":"a"}': {}})")) ==
        Strings{});
}

TEST_CASE("the items of a keyed list must keep their order, around those of others") {
  const std::string ours = R"('f:env': {'k:{"name":"a"}': {'f:name': {}}, 'k:{"name":"b"}': {'f:name': {}}})";
  const std::string desired = "env: [{name: a}, {name: b}]";
  CHECK(drift_of(desired, held("env: [{name: a}, {name: x}, {name: b}]", ours)) == Strings{});
  CHECK(drift_of(desired, held("env: [{name: b}, {name: a}]", ours)) == Strings{".spec.env"});
}

TEST_CASE("only the leftover that stands in the way is removed") {
  const Json live = held("type: old, blocker: 1, harmless: 2, nested: {blocker: 3, harmless: 4}", "'f:type': {}");
  const auto count_blockers = [](const Json& object) -> Result<std::size_t> {
    return at(object, "spec").count("blocker") + at(object, "spec", "nested").count("blocker");
  };
  const auto cleared = test::must(clear_the_way(merge(yaml("{apiVersion: v1, spec: {type: new}}"), live, "trimtab"),
                                                {{.path = "spec.type"}, {.path = "spec.nested"}}, count_blockers));
  REQUIRE(cleared);
  CHECK(at(cleared->object, "spec") == yaml("{type: new, harmless: 2, nested: {harmless: 4}}"));
}

TEST_CASE("a child is inherited only by a parent of the name that it records") {
  const kube::Resource apps{"example.test", "v1", "App", "apps"};
  const Owner first{{apps, {"shop", "web"}}, "uid-1"};
  Json child = with_ownership(first, yaml("metadata: {namespace: shop, name: child}"), {});
  CHECK(ownership_of(child, first) == Ownership::Ours);
  CHECK(ownership_of(child, {first.ref, "uid-2"}) == Ownership::Inherited);
  child["metadata"].erase("ownerReferences");
  CHECK(ownership_of(child, {first.ref, "uid-2"}) == Ownership::Inherited);
  CHECK(ownership_of(child, {{apps, {"other", "web"}}, "uid-2"}) == Ownership::Foreign);
  CHECK(ownership_of(yaml("metadata: {name: child}"), first) == Ownership::Unowned);
}

}  // namespace
}  // namespace trimtab::runtime
