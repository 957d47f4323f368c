#include "graph_fixture.hpp"
#include "runtime/apply/ownership.hpp"
#include "support/backup.hpp"

namespace trimtab::platform {
namespace {

/// The objects of those kinds in the test's namespace, as saved. They are gone afterwards, and trimtab runs again.
std::map<kube::Resource, std::vector<Json>> lose(GraphPlatform& world, const std::vector<kube::Resource>& kinds) {
  REQUIRE(world.trimtab.stop() == 0);
  // All are saved before any is wiped, or the garbage collector would take some first.
  std::map<kube::Resource, std::vector<Json>> saved;
  for (const kube::Resource& kind : kinds) {
    for (const Json& listed : world.list(kind)) {
      if (kind == world.apps || !kube::label_of(listed, runtime::owner_uid_label).empty())
        saved[kind].push_back(world.get(kind, kube::key_of(listed).name));
    }
  }
  for (const kube::Resource& kind : kinds) saved[kind] = save_and_wipe(world.cluster(), saved[kind]);
  world.trimtab.start();
  return saved;
}

TEST_CASE("a restored instance takes its objects back in any order, and keeps its password and its held deletion") {
  const bool instance_first = GENERATE(true, false);
  GraphPlatform world({.webhook = true});
  world.serve();
  const Strings lasting{claim_node("data"), secret_node("login", "password: {generate: {}}"),
                        world.nested_node("inner", {secret_node("token", "token: {generate: {}}")})};
  Strings nodes = lasting;
  nodes.append_range(Strings{config_node("held", "applyPolicy: {deletionPolicy: Confirm}"),
                             config_node("spared", "applyPolicy: {deletionPolicy: Orphan}"), config_node("dropped")});
  world.want(nodes);
  world.await_ready(world.apps, "one");
  const std::string password = world.value_of("login", "password");
  const std::string token = world.value_of("token", "token");
  // The backup is taken while a prune is due and has not begun.
  world.patch(world.apps, "one", "metadata: {labels: {pequod.io/paused: ''}}");
  world.await_failure(graphs, world.graph_of("one"), "Paused");
  world.want(lasting);
  // Or no graph could be wiped while trimtab is stopped.
  Json admission = world.get(validating_webhooks, world.trimtab.webhook_configuration());
  for (Json& webhook : admission["webhooks"]) webhook["failurePolicy"] = "Ignore";
  must(world.client().update({validating_webhooks, kube::key_of(admission)}, admission));
  auto saved = lose(world, {config_maps, secrets, volume_claims, graphs, world.apps});
  std::vector<Json> outer{saved[world.apps].back()};
  saved[world.apps].pop_back();
  outer[0]["metadata"].erase("labels");

  if (instance_first) {
    restore(world.cluster(), outer);
    world.await_saying("/inner");
    CHECK_THAT(world.await_failure(world.apps, "one", "AwaitingRestore"),
               ContainsSubstring("/data") && ContainsSubstring("/login") && ContainsSubstring("existed before"));
    CHECK(world.list(volume_claims).empty());
    CHECK(world.list(secrets).empty());
  } else {
    restore(world.cluster(), saved[graphs]);
  }
  for (const kube::Resource& kind : {config_maps, world.apps, secrets, volume_claims})
    restore(world.cluster(), saved[kind]);
  const std::string claim = kube::uid_of(world.get(volume_claims, "data"));
  if (!instance_first) restore(world.cluster(), outer);

  CHECK_THAT(world.await_failure(world.apps, "one", "DeletionHeld"), ContainsSubstring("/held"));
  CHECK(world.value_of("login", "password") == password);
  CHECK(world.value_of("token", "token") == token);
  CHECK(kube::uid_of(world.get(volume_claims, "data")) == claim);
  EVENTUALLY(kube::label_of(world.get(volume_claims, "data"), runtime::owner_uid_label) ==
             kube::uid_of(world.get(graphs, world.graph_of("one"))));
  world.await_gone(config_maps, "dropped");
  CHECK(at(world.await(config_maps, "spared"), "metadata", "ownerReferences").is_null());

  world.want({config_node("held", "applyPolicy: {mode: Adopt, conflictPolicy: Force}")}, "thief");
  world.await_saying("belongs to", "thief");
  for (const char* name : {"thief", "one"}) {
    CHECK(!world.get(config_maps, "held").is_null());
    world.patch(world.apps, name, "metadata: {annotations: {trimtab.dev/deletion-protection: 'off'}}");
    world.remove(world.apps, name);
    world.await_gone(world.apps, name);
  }
  CHECK(world.get(config_maps, "held").is_null());
  CHECK(!world.get(config_maps, "spared").is_null());
}

TEST_CASE_METHOD(GraphPlatform,
                 "a restore neither prunes nor changes what a module renders only once it has seen something") {
  serve(R"cue(
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "first", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "first"}},
  if observed.first != _|_ {{id: "second", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "second"}}},
  {id: "db", object: {apiVersion: "apps/v1", kind: "StatefulSet", metadata: name: "db", spec: {
    replicas: 0, selector: matchLabels: app: "db"
    template: metadata: labels: {app: "db", if observed.first != _|_ {seen: "yes"}}
    template: spec: containers: [{name: "db", image: "db:1"}]}}},
]})cue");
  instance("one", "");
  await(config_maps, "second");
  await_ready(apps, "one");
  auto saved = lose(*this, {config_maps, stateful_sets, graphs, apps});
  restore(cluster(), saved[stateful_sets]);
  restore(cluster(), saved[config_maps]);
  const std::string uid = kube::uid_of(get(config_maps, "second"));
  restore(cluster(), saved[apps]);
  await(config_maps, "second", [](const Json& taken) { return !kube::controller_of(taken).is_null(); });
  await_ready(apps, "one");
  CHECK(kube::uid_of(get(config_maps, "second")) == uid);
  CHECK(kube::generation_of(get(stateful_sets, "db")) == 1);
  // Or the defaults that came with the backup would pass for someone's choices, and never follow a change.
  CHECK_THAT(to_text(at(get(stateful_sets, "db"), "metadata", "managedFields")), !ContainsSubstring("kubectl-create"));
}

TEST_CASE_METHOD(GraphPlatform, "a graph whose first status was never stored still removes what it has made") {
  serve(echo_module, "allowCrossNamespace: true, ");
  const std::string other = add_namespace("other");
  want({config_node("far", "", "namespace: " + other)});
  await_ready(apps, "one");
  REQUIRE(trimtab.stop() == 0);
  patch(graphs, graph_of("one"), "status: null", "status");
  const bool deleted = GENERATE(true, false);
  if (deleted) {
    remove(apps, "one");
    remove(graphs, graph_of("one"));
  } else {
    want({config_node("near")});
  }
  trimtab.start();
  await_gone(config_maps, other + "/far");
}

TEST_CASE_METHOD(GraphPlatform, "an orphaning delete also leaves an object whose making was never recorded") {
  serve(echo_module);
  want({config_node("kept")});
  await_ready(apps, "one");
  REQUIRE(trimtab.stop() == 0);
  patch(graphs, graph_of("one"), "status: null", "status");
  if (GENERATE(true, false)) {
    trimtab.start();
    await_ready(graphs, graph_of("one"));
    REQUIRE(trimtab.stop() == 0);
  }
  output_of(
      cluster().kubectl({"delete", "-n", ns(), "resourcegraph", graph_of("one"), "--cascade=orphan", "--wait=false"}));
  await(graphs, graph_of("one"), [](const Json& graph) { return !kube::has_finalizer(graph, "orphan"); });
  remove(apps, "one");
  trimtab.start();
  await_gone(apps, "one");
  CHECK(list(graphs).empty());
  CHECK(!get(config_maps, "kept").is_null());
}

TEST_CASE("an object that an orphaning delete has let go stays, if the operator dies before it can record that") {
  GraphPlatform world({.behind_proxy = true});
  world.serve(echo_module);
  world.want({config_node("kept")});
  world.await_ready(world.apps, "one");
  const std::string graph = world.graph_of("one");
  const auto orphan = [&](const std::string& kind, const std::string& name) {
    output_of(world.cluster().kubectl({"delete", "-n", world.ns(), kind, name, "--cascade=orphan", "--wait=false"}));
  };
  orphan(world.apps.full_name(), "one");
  world.await_gone(world.apps, "one");
  world.trimtab.proxy().inject("PATCH", "/resourcegraphs/", {.reply = status_reply(500, "InternalError")}, 1000);
  orphan("resourcegraph", graph);
  world.await(graphs, graph, [](const Json& found) { return !kube::has_finalizer(found, "orphan"); });
  EVENTUALLY(kube::label_of(world.get(config_maps, "kept"), runtime::owner_uid_label).empty());
  world.trimtab.kill();
  world.trimtab.proxy().heal();
  const Json released = world.get(config_maps, "kept");
  world.trimtab.start();
  world.await_gone(graphs, graph);
  CHECK(world.get(config_maps, "kept") == released);
}

}  // namespace
}  // namespace trimtab::platform
