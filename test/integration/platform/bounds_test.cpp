#include <cmath>

#include "base/hash.hpp"
#include "families/platform/api/graph.hpp"
#include "graph_fixture.hpp"

namespace trimtab::platform {
namespace {

double renders(const Platform& platform) { return platform.trimtab.metric("trimtab_platform_renders_total"); }

TEST_CASE_METHOD(GraphPlatform, "a change to what a module does not read costs no render, and few reconciles") {
  apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {key: first}}");
  serve(R"(
#Input: {}
#Render: {input: _, observed: [string]: _, let Shared = observed.shared, output: nodes: [
  {id: "shared", applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "shared"}},
  {id: "copy", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "copy", data: key: Shared.data.key}}]})");
  instance("one", "");
  await_ready(apps, "one");
  trimtab.await_idle();
  CHECK(renders(*this) == 2);
  const auto reconciles = [&] { return trimtab.metric("controller_runtime_reconcile_total"); };
  trimtab.expect_quiet([&] {
    const double before = reconciles();
    const Instant started = now();
    for (int beat = 0; beat < 200; ++beat)
      patch(config_maps, "shared", fmt::format("metadata: {{annotations: {{beat: '{}'}}}}", beat));
    const double spent = reconciles() - before;
    CHECK(spent < 2 * (30 + seconds_since(started)));  // of the instance and its graph: a few, then one a second
  });
  CHECK(renders(*this) == 2);
  patch(config_maps, "shared", "data: {key: second}");
  EVENTUALLY(text_at(get(config_maps, "copy"), "data", "key") == "second");
}

TEST_CASE_METHOD(GraphPlatform, "a live value and a guarded object cost two renders, and no status that says nothing") {
  serve(R"(
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "key", object: {apiVersion: "v1", kind: "Secret", metadata: name: "key"}, secretValues: KEY: generate: {}},
  {id: "web", object: {apiVersion: "v1", kind: "Service", metadata: name: "web", spec: ports: [{port: 80}]}},
  {id: "address", dependsOn: ["web"],
   object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "address", data: ip: observed.web.spec.clusterIP}},
  {id: "last", dependsOn: ["key", "address"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "last"}}]})");
  instance("one", "");
  await_ready(apps, "one");
  trimtab.await_idle();
  CHECK(renders(*this) == 2);
  CHECK(written("patch", "resourcegraphs").size() == 2);
  CHECK(written("patch", "resourcegraphs/status").size() == 4);  // before and after each spec's new objects
  CHECK(written("patch", "apps").size() == 2);                   // the finalizer and the record
  CHECK_THAT(trimtab.log(), !ContainsSubstring("Ready= "));
}

TEST_CASE_METHOD(GraphPlatform, "making, editing and deleting an instance lists no graphs a second time") {
  serve();
  for (const char* node : {"a", "b"}) {
    want({config_node(node)});
    EVENTUALLY(!get(config_maps, node).is_null());
  }
  remove(apps, "one");
  EVENTUALLY(list(apps).empty());
  const std::string watch = fmt::format(R"(watch="{} in {})", graphs.full_name(), ns());
  CHECK_THAT(trimtab.log(), ContainsSubstring(watch + '"') && !ContainsSubstring(watch + " with"));
}

TEST_CASE_METHOD(GraphPlatform, "a selector for more bytes than the limit is refused, until there are fewer") {
  for (int number = 0; number < 6; ++number) {
    Json large = kube::new_object(config_maps, {ns(), fmt::format("large-{}", number)});
    large["metadata"]["labels"]["size"] = "large";
    large["data"]["bytes"] = random_hex(500'000);
    must(client().create(config_maps, large));
  }
  serve(R"(
#Input: {}
#Render: {input: _, observed: [string]: _, output: {status: count: len(observed.all.items), nodes: [
  {id: "all", applyPolicy: mode: "Observe", selector: matchLabels: size: "large", object: {apiVersion: "v1", kind: "ConfigMap"}}]}})");
  instance("one", "");
  CHECK_THAT(await_failure(apps, "one", "ObservedTooLarge"),
             ContainsSubstring("node all") && ContainsSubstring("4 MiB"));
  for (const char* name : {"large-0", "large-1"}) remove(config_maps, name);
  EVENTUALLY(integer_at(get(apps, "one"), "status", "count") == 4);
  await_ready(apps, "one");
}

TEST_CASE_METHOD(GraphPlatform, "a kind that nests itself makes no more under an instance that is being removed") {
  serve(fmt::format(R"(
#Input: {{more: *true | bool}}
#Render: {{input: _, output: nodes: [
  {{id: "gate", applyPolicy: mode: "Observe", object: {{apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name}}}},
  if input.spec.more {{id: "inner", dependsOn: ["gate"]
    object: {{apiVersion: "{}", kind: "App", metadata: name: input.metadata.name + "x", spec: {{}}}}}}]}})",
                    apps.api_version()));
  apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}");
  instance("one", "");
  await_failure(apps, "onex", "NodeWaiting");
  // The pause keeps the removal from catching up.
  patch(graphs, graph_of("one"), fmt::format("metadata: {{labels: {{{}: 'true'}}}}", paused_label));
  instance("one", "more: false");
  EVENTUALLY(at(get(graphs, graph_of("one")), "spec", "nodes").size() == 1);
  apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: onex}}");
  await_failure(apps, "onexx", "NestedInLeaving");
  patch(graphs, graph_of("one"), fmt::format("metadata: {{labels: {{{}: null}}}}", paused_label));
  EVENTUALLY(list(apps).size() == 1);
}

TEST_CASE_METHOD(GraphPlatform, "a module that nests its own kind is stopped at the depth that render allows") {
  serve(fmt::format(R"(
#Input: {{}}
#Render: {{input: _, output: nodes: [{{id: "inner", object: {{apiVersion: "{}", kind: "App", metadata: name: input.metadata.name + "x"}}}}]}})",
                    apps.api_version()));
  instance("one", "");
  await_saying("instances would nest more than 10 deep");
  trimtab.await_idle();
  CHECK(std::ssize(list(apps)) == 1 + max_nested_levels);
}

TEST_CASE_METHOD(GraphPlatform, "the instances that are nested in one are counted together") {
  serve();
  want({nested_node("left", {nested_node("first", {})}), nested_node("right", {})});
  await_ready(apps, "one");
  // In place of that many real ones.
  patch(graphs, graph_of("left"), fmt::format("spec: {{nesting: {{instances: {}}}}}", max_nested_instances - 2));
  want({nested_node("left", {nested_node("first", {})}), nested_node("right", {nested_node("second", {})})});
  await_failure(apps, "right", "NestedTooWide");
  CHECK(get(apps, "second").is_null());
}

TEST_CASE("a status that the API server cannot store is told, and the objects stay") {
  const GraphPlatform platform({.flags = {"--qps=0"}});
  platform.serve(R"cue(import ("list", "strings")
#Input: {name: string, count: int}
let Gate = strings.Repeat("g", 250)
#Render: {input: _, output: nodes: [
{id: Gate, applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.spec.name}},
for n in list.Range(0, input.spec.count, 1) {
  dependsOn: [Gate]
  let Name = "\(strings.Repeat(input.spec.name, 240))-\(n)"
  id: Name, object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: Name, data: filler: strings.Repeat("x", 1200)}}]})cue");
  platform.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
  platform.instance("one", "name: a, count: 2");
  platform.await_ready(platform.apps, "one");
  platform.instance("one", "name: b, count: 499");
  CHECK_THAT(platform.await_failure(platform.apps, "one", "StatusTooLarge"), ContainsSubstring("KiB does not fit"));
  platform.instance("one", "name: a, count: 2");
  platform.await_ready(platform.apps, "one");
  CHECK(std::ranges::count_if(platform.list(config_maps),
                              [](const Json& each) { return at(each, "data").contains("filler"); }) == 2);
}

TEST_CASE("a forged record of a thousand kinds costs a few requests") {
  const GraphPlatform platform;
  platform.apply(platform.transform_text(Platform::inline_source(echo_module)));
  platform.grant(platform.transform_text(Platform::inline_source(echo_module) + ", " + usual_resources));
  platform.await_ready(transforms, "app");
  Json record = {{"namespace", platform.ns()}, {"name", "one"}, {"uid", "earlier"}};
  for (int number = 0; number < 1000; ++number) {
    record["status"]["guardedObjects"].push_back({{"group", fmt::format("g{}.example.com", number)},
                                                  {"version", "v1"},
                                                  {"kind", "K"},
                                                  {"resource", "ks"},
                                                  {"namespace", platform.ns()},
                                                  {"name", "k"},
                                                  {"uid", "u"}});
  }
  Json forged = kube::new_object(platform.apps, {platform.ns(), "one"});
  forged["metadata"]["annotations"]["trimtab.dev/record"] = to_text(record);
  // It also tries to watch the kinds of other tests, which is forbidden.
  const auto requests = [&] {
    const double forbidden = platform.trimtab.metric("rest_client_requests_total", R"(code="403")");
    return platform.trimtab.metric("rest_client_requests_total") - (std::isnan(forbidden) ? 0 : forbidden);
  };
  const double before = requests();
  must(platform.client().create(platform.apps, forged));
  platform.await_saying("g0.example.com");
  CHECK(requests() - before < 500);
}

}  // namespace
}  // namespace trimtab::platform
