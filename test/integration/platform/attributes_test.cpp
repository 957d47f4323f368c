#include "families/platform/render/revision.hpp"
#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// Renders one ConfigMap that says the value of `expression`, in which `spec` is the instance's.
std::string module_with_inputs(const std::string& input, const std::string& expression = R"("")") {
  return fmt::format(R"cue(import ("encoding/json", "strings", "struct")
{}
_used: [strings.ToUpper, struct.MaxFields]
#Render: {{input: _, let spec = input.spec, _all: spec, output: nodes: [{{id: "a", object: {{
  apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name, data: says: json.Marshal({})}}}}]}}
)cue",
                     input, expression);
}

struct InputsPlatform : Platform {
  using Platform::Platform;

  /// What the API server has against the instance; empty if it stores it.
  std::string refusal(const std::string& name, const std::string& spec) const {
    const auto stored = try_apply(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: {}}}, spec: {{{}}}}}",
                                              apps.api_version(), name, spec));
    return stored ? "" : stored.error().message;
  }

  std::string says(const std::string& name) const { return text_at(get(config_maps, name), "data", "says"); }
  std::string digest() const { return text_at(get(transforms, "app"), "status", "resolvedCueRef", "digest"); }
};

const std::string quick_rollout = "rollout: {maxInFlight: 1}, ";

TEST_CASE_METHOD(InputsPlatform, "an immutable field cannot be changed, set or removed") {
  define(module_with_inputs(R"(
#Zone: string @immutable()
#Input: {
  engine: *"pg" | "mysql" @immutable()
  place?: "the-zone"?: #Zone
  namespace?: [...int] @immutable()
  disks: {[string]: class: string @immutable()} & struct.MaxFields(8)
  free: *1 | int
})"),
         GENERATE(std::string(), quick_rollout));
  const std::string fixed = "place: {the-zone: a}, namespace: [1], ";
  instance("bare", "");
  instance("full", fixed + "disks: {d: {class: fast}}");
  CHECK(text_at(get(apps, "bare"), "spec", "engine") == "pg");
  CHECK_THAT(refusal("bare", "engine: mysql"), ContainsSubstring("spec.engine") && ContainsSubstring("is immutable"));
  CHECK_THAT(refusal("bare", "place: {the-zone: a}"), ContainsSubstring("the-zone"));
  CHECK_THAT(refusal("full", "namespace: [1]"), ContainsSubstring("the-zone"));
  CHECK_THAT(refusal("full", "place: {the-zone: a}, namespace: [2]"), ContainsSubstring("spec.namespace"));
  CHECK_THAT(refusal("full", fixed + "disks: {d: {class: slow}}"), ContainsSubstring("class"));
  CHECK(refusal("bare", "engine: pg, free: 2, place: {}").empty());
  CHECK(refusal("full", fixed + "disks: {d: {class: fast}, e: {class: slow}}").empty());
}

TEST_CASE_METHOD(InputsPlatform, "a rule judges what the module would get, whether or not defaults are stored") {
  define(module_with_inputs(R"cue(
#Range: {min: *1 | int, max: *5 | int} @validate(rule="self.min <= self.max", message="is upside down")
#Input: {
  name: *"app" | string & strings.MaxRunes(9) @validate(rule="!self.startsWith('kube')", message="is reserved")
  range: #Range
  ratio: *1.0 | float
  twice: *(range.max * 2) | int
  ports: [...{port: *80 | int}]
  @validate(rule="self.ratio <= double(self.range.max)")
  @validate(rule="self.twice > 0", message="must be positive")
} @validate(rule="self.ports.all(each, each.port != 22)", message="leave ssh alone"))cue"),
         GENERATE(std::string(), quick_rollout));
  CHECK(refusal("a", "").empty());
  CHECK(refusal("b", "range: {min: 5}, ratio: 4.5, ports: [{}]").empty());
  CHECK_THAT(refusal("c", "name: kubelet"), ContainsSubstring("spec.name") && ContainsSubstring("is reserved"));
  CHECK_THAT(refusal("c", "range: {min: 6}"), ContainsSubstring("is upside down"));
  CHECK_THAT(refusal("c", "ratio: 6"), ContainsSubstring("self.ratio <= double(self.range.max)"));
  CHECK_THAT(refusal("c", "twice: 0"), ContainsSubstring("must be positive"));
  CHECK_THAT(refusal("c", "ports: [{port: 22}]"), ContainsSubstring("leave ssh alone"));
}

TEST_CASE_METHOD(InputsPlatform, "a rule on the old value follows a field to its other name and to its default") {
  define(module_with_inputs(R"cue(#Input: {
  disk: size: *5 | int @formerly(gigabytes) @validate(rule="self >= oldSelf", message="cannot shrink")
  cache?: size: *5 | int @validate(rule="self >= oldSelf")
})cue"),
         GENERATE(std::string(), quick_rollout));
  instance("a", "gigabytes: 8, cache: {size: 8}");
  for (const char* spec : {"gigabytes: 7", "disk: {size: 7}", ""})
    CHECK_THAT(refusal("a", spec), ContainsSubstring("cannot shrink"));
  CHECK(refusal("a", "disk: {size: 8}").empty());
}

TEST_CASE_METHOD(InputsPlatform, "a rule that the API server refuses or finds too costly names its line") {
  const TextMap cases{
      {R"(a?: int @validate(rule="self.nothing > 1"))", "compilation failed"},
      {R"(b: *0 | int @validate(rule="self > 1", message="is too small"))", "is too small"},
      {R"cue(c: [...string] @validate(rule="self.all(x, self.all(y, x.contains(y)))"))cue", "list.MaxItems"},
  };
  for (const auto& [field, words] : cases) {
    submit(inline_source(module_with_inputs(fmt::format("#Input: {{\n{}\n}}", field))));
    CHECK_THAT(await_failure(transforms, "app", "InvalidSchema"),
               ContainsSubstring("module.cue:3: ") && ContainsSubstring(words));
  }
}

TEST_CASE_METHOD(InputsPlatform, "a field is renamed and rolled back with no instance edited") {
  const std::string staged = GENERATE(std::string(), quick_rollout);
  const std::string before = module_with_inputs(R"(#Input: {size: int @immutable(), net?: {id: int} @immutable()})",
                                                R"(["before", spec.size])");
  const std::string after = module_with_inputs(
      R"(#Input: {disk: gigabytes: int @formerly(size) @immutable(), network?: {id: int} @formerly(net) @immutable()})",
      R"(["after", spec.disk.gigabytes])");
  define(before, staged);
  instance("old", "size: 1, net: {id: 1}");
  instance("moved", "size: 2, net: {id: 1}");
  EVENTUALLY(says("old") == R"(["before",1])");
  EVENTUALLY(says("moved") == R"(["before",2])");
  const Finished preview = diff(after);
  CHECK_THAT(preview.output + preview.errors,
             ContainsSubstring("after") && !ContainsSubstring("is removed") && !ContainsSubstring("required"));

  define(after, staged);
  EVENTUALLY(says("old") == R"(["after",1])");
  EVENTUALLY(says("moved") == R"(["after",2])");
  EVENTUALLY(refusal("new", "disk: {gigabytes: 3}").empty());
  EVENTUALLY(refusal("moved", "disk: {gigabytes: 2}, network: {id: 1}").empty());
  CHECK_THAT(refusal("old", "disk: {gigabytes: 9}, net: {id: 1}"), ContainsSubstring("is immutable"));
  CHECK_THAT(refusal("old", "size: 1, network: {id: 9}"), ContainsSubstring("is immutable"));
  instance("both", "size: 1, disk: {gigabytes: 2}");
  CHECK_THAT(await_failure(apps, "both", "InvalidInput"),
             ContainsSubstring("spec.disk.gigabytes: differs from spec.size"));
  remove(apps, "both");
  await_gone(apps, "both");
  EVENTUALLY(says("new") == R"(["after",3])");

  define(before, staged);
  EVENTUALLY(says("old") == R"(["before",1])");
  EVENTUALLY(says("moved") == R"(["before",2])");
  EVENTUALLY(says("new") == R"(["before",3])");
  trimtab.restart();
  instance("late", "disk: {gigabytes: 4}");
  EVENTUALLY(says("late") == R"(["before",4])");
  CHECK(kube::generation_of(get(apps, "old")) == 1);
  CHECK(kube::generation_of(get(apps, "new")) == 1);
}

TEST_CASE("an instance that is created just after a default has been dropped does not keep it from the old watch") {
  InputsPlatform world({.behind_proxy = true});
  world.define(module_with_inputs("#Input: {size: *1 | int}", "spec"));
  // So that the watch is quicker than the replies, which have the new schema.
  world.trimtab.proxy().inject("PATCH", "/apps/fresh", {.after = [] { std::this_thread::sleep_for(100ms); }});
  world.apply(world.transform_text(Platform::inline_source(module_with_inputs("#Input: {size?: int}", "spec"))));
  const Json bare = yaml(
      fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: fresh}}, spec: {{}}}}", world.apps.api_version()));
  EVENTUALLY(at(must(world.client().apply(world.ref(world.apps, "fresh"), bare, {.dry_run = true})), "spec").empty());
  world.instance("fresh", "");
  EVENTUALLY(world.says("fresh") == "{}");
}

TEST_CASE_METHOD(InputsPlatform,
                 "a schema that the first release stored is corrected, and its instances keep their meaning") {
  const std::string module =
      module_with_inputs("#Input: {ratio: *1.0 | float, cache: *null | {size: *1 | int}}", "[spec.ratio, spec.cache]");
  define(module);
  const kube::Key key = revision_key(home, kube::uid_of(get(transforms, "app")), digest());
  // As that release stores the revision, and an instance without a spec.
  Json revision = get(config_maps, key.text());
  revision["data"].erase("schemaVersion");
  revision["data"]["schema.json"] = to_text(yaml(R"(
type: object
properties:
  ratio: {type: number, default: 1.0}
  cache: {type: object, nullable: true, default: {}, properties: {size: {type: integer, default: 1}}})"));
  for (const char* field : {"uid", "resourceVersion", "managedFields"}) revision["metadata"].erase(field);
  trimtab.stop();
  remove(config_maps, key.text());
  must(client().create(config_maps, revision));
  instance("stored", "ratio: 1, cache: {size: 1}");

  trimtab.start();
  EVENTUALLY(says("stored") == R"([1.0,{"size":1}])");
  await_ready(transforms, "app");
  // The API server serves a changed schema a moment later.
  const Json bare = yaml(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: fresh}}}}", apps.api_version()));
  EVENTUALLY(at(must(client().apply(ref(apps, "fresh"), bare, {.dry_run = true})), "spec").empty());
  instance("fresh", "");
  EVENTUALLY(says("fresh") == "[1.0,null]");
  await_ready(apps, "stored");
  await_ready(apps, "fresh");
  CHECK(get(config_maps, key.text())["binaryData"] == revision["binaryData"]);
  trimtab.expect_quiet([&] { trimtab.restart(); });
}

}  // namespace
}  // namespace trimtab::platform
