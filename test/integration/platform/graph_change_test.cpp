#include "graph_fixture.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

const std::string with_confirm = "applyPolicy: {deletionPolicy: Confirm}";

TEST_CASE_METHOD(GraphPlatform, "a Create node takes back its orphan and leaves it as it is") {
  serve();
  const std::string node = config_node("seed", "applyPolicy: {mode: Create, deletionPolicy: Orphan}");
  want({node});
  await_ready(apps, "one");
  const std::string uid = kube::uid_of(patch(config_maps, "seed", "data: {key: mine}"));
  remove(apps, "one");
  await_gone(apps, "one");
  want({node});
  await_ready(apps, "one");
  const Json taken = get(config_maps, "seed");
  CHECK(kube::uid_of(taken) == uid);
  CHECK(text_at(taken, "data", "key") == "mine");
  CHECK(kube::label_of(taken, runtime::owner_uid_label) == kube::uid_of(get(graphs, graph_of("one"))));
}

TEST_CASE_METHOD(GraphPlatform, "the old makes way for a sound successor that needs its port or its place in a quota") {
  serve();
  want({node_port_node("old", 0), config_node("first")});
  await_ready(apps, "one");
  const std::int64_t port = integer_at(at(get(services, "old"), "spec", "ports").at(0), "nodePort");

  want({node_port_node("new", port, "sessionAffinity: Sticky"), config_node("first")});
  await_failure(apps, "one", "NodeFailed");
  CHECK(!get(services, "old").is_null());
  want({node_port_node("new", port), config_node("first")});
  await_ready(apps, "one");
  CHECK(get(services, "old").is_null());

  want({nested_node("inner", {node_port_node("newer", port)}), config_node("first")});
  await_ready(apps, "one");
  CHECK(integer_at(at(get(services, "newer"), "spec", "ports").at(0), "nodePort") == port);

  // The API server goes by the quota's status, which its controller would keep.
  apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/configmaps: 1}}}");
  const kube::Resource quotas{"", "v1", "ResourceQuota", "resourcequotas"};
  patch(quotas, "few", "status: {hard: {count/configmaps: 1}, used: {count/configmaps: 1}}", "status");
  want({config_node("second")});
  await_gone(config_maps, "first");
  remove(quotas, "few");
  await_ready(apps, "one");
}

TEST_CASE_METHOD(GraphPlatform, "a Service with a fixed node port is repaired, and never replaced by an invalid one") {
  serve();
  want({node_port_node("web", 0)});
  await_ready(apps, "one");
  const Json first = get(services, "web");
  const std::int64_t port = integer_at(at(first, "spec", "ports").at(0), "nodePort");
  const auto replaceable = [&](const std::string& more_ports, const std::string& spec) {
    return fmt::format(
        "{{id: web, applyPolicy: {{replacePolicy: IfImmutable}}, object: {{apiVersion: v1, kind: Service, metadata: "
        "{{name: web}}, spec: {{type: NodePort, ports: [{{name: a, port: 80, nodePort: {}}}, {}], {}}}}}}}",
        port, more_ports, spec);
  };
  want({replaceable("", "")});
  await_ready(apps, "one");
  const Json ports = at(get(services, "web"), "spec", "ports");

  patch(services, "web", fmt::format("spec: {{ports: [{{name: a, port: 81, nodePort: {}}}]}}", port));
  EVENTUALLY(at(get(services, "web"), "spec", "ports") == ports);

  want({replaceable("", "sessionAffinity: Sticky")});
  CHECK_THAT(await_saying("sessionAffinity"), !ContainsSubstring("immutable"));
  want({replaceable(fmt::format("{{name: b, port: 81, nodePort: {}}}", port), "")});
  await_saying("duplicate nodePort");
  CHECK(kube::uid_of(get(services, "web")) == kube::uid_of(first));

  want({replaceable("", "clusterIP: " + text_at(first, "spec", "clusterIP") + ", sessionAffinity: Sticky")});
  await_saying("sessionAffinity");
  CHECK(kube::uid_of(get(services, "web")) == kube::uid_of(first));
}

TEST_CASE_METHOD(GraphPlatform, "an object that has lost every mark is taken back, and another of its name is not") {
  serve();
  want({config_node("page")});
  await_ready(apps, "one");
  const Json made = get(config_maps, "page");
  const kube::Ref ref{config_maps, kube::key_of(made)};
  Json bare = kube::new_object(ref.resource, ref.key);
  bare["data"]["key"] = "by hand";
  must(client().update(ref, bare));
  const Json taken = await(config_maps, "page", [&](const Json& now) { return at(now, "data") == at(made, "data"); });
  CHECK(kube::uid_of(taken) == kube::uid_of(made));
  CHECK(kube::has_owner(taken, kube::uid_of(get(graphs, graph_of("one")))));

  REQUIRE(trimtab.stop() == 0);
  remove(config_maps, "page");
  must(client().create(config_maps, bare));
  trimtab.start();
  await_saying("was not made for this object");
  CHECK(text_at(get(config_maps, "page"), "data", "key") == "by hand");
}

TEST_CASE_METHOD(GraphPlatform, "an object moves into and out of a nested instance in place, and never to a stranger") {
  serve();
  const std::string moving = config_node("moving");
  want({moving});
  await_ready(apps, "one");
  const std::string uid = kube::uid_of(get(config_maps, "moving"));
  const auto moves_to = [&](const std::string& holder, const Strings& nodes) {
    want(nodes);
    await_ready(apps, "one");
    const Json now = get(config_maps, "moving");
    CHECK(kube::uid_of(now) == uid);
    CHECK(at(now, "metadata", "ownerReferences").size() == 1);
    CHECK(kube::has_owner(now, kube::uid_of(get(graphs, graph_of(holder)))));
  };
  moves_to("inner", {nested_node("inner", {moving})});
  moves_to("one", {nested_node("inner", {config_node("other")}), moving});
  moves_to("inner", {nested_node("inner", {moving})});
  moves_to("one", {moving});
  CHECK(get(apps, "inner").is_null());

  want({config_node("moving", with_confirm)});
  await_ready(apps, "one");
  want({config_node("other")});
  await_failure(apps, "one", "DeletionHeld");
  const Json graph = get(graphs, graph_of("one"));
  want({moving}, "stranger");
  patch(apps, "stranger",
        to_text({{"metadata", runtime::claim_of({{graphs, kube::key_of(graph)}, kube::uid_of(graph)}, {})}}));
  want({moving, config_node("more")}, "stranger");
  await_saying("belongs to", "stranger");
  CHECK(kube::label_of(get(config_maps, "moving"), runtime::owner_uid_label) == kube::uid_of(graph));
}

TEST_CASE_METHOD(GraphPlatform,
                 "a Job's new template names the field and replacePolicy, and Confirm holds its replacement") {
  serve();
  want({job_node("migrate:1")});
  await_ready(apps, "one");
  const std::string first = kube::uid_of(get(jobs, "job"));
  want({job_node("migrate:2")});
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"), ContainsSubstring("spec.template") &&
                                                           ContainsSubstring("immutable") &&
                                                           ContainsSubstring("replacePolicy"));

  const std::string replacing = "applyPolicy: {replacePolicy: IfImmutable}";
  want({job_node("migrate:2", replacing, "suspend: true, backoffLimit: -1")});
  await_saying("backoffLimit");
  CHECK(kube::uid_of(get(jobs, "job")) == first);
  want({job_node("migrate:2", replacing)});
  await_ready(apps, "one");
  const std::string second = kube::uid_of(get(jobs, "job"));
  CHECK(second != first);

  want({job_node("migrate:3", "applyPolicy: {replacePolicy: IfImmutable, deletionPolicy: Confirm}")});
  const std::string held = await_failure(apps, "one", "DeletionHeld");
  CHECK(kube::uid_of(get(jobs, "job")) == second);
  follow(held);
  await_ready(apps, "one");
  CHECK_THAT(to_text(at(get(jobs, "job"), "spec")), ContainsSubstring("migrate:3"));
}

TEST_CASE_METHOD(GraphPlatform,
                 "Confirm holds the prune of an object, and of a nested instance or Namespace with one") {
  serve(echo_module, "allowCrossNamespace: true, ");
  const std::string kept = config_node("kept");
  want(
      {kept, claim_node("data", with_confirm), secret_node("login", "password: {generate: {}}"), config_node("plain")});
  await_ready(apps, "one");
  want({kept});
  std::string held = await_failure(apps, "one", "DeletionHeld");
  CHECK_THAT(held, ContainsSubstring(kube::uid_of(get(volume_claims, "data"))));
  CHECK(get(config_maps, "plain").is_null());
  CHECK(!get(secrets, "login").is_null());
  trimtab.expect_quiet([&] { patch(apps, "one", "metadata: {annotations: {trimtab.dev/accept-deletion: 'true'}}"); },
                       300ms);
  follow(held);
  await_gone(secrets, "login");
  await_ready(apps, "one");
  CHECK(get(volume_claims, "data").is_null());

  want({kept, nested_node("inner", {nested_node("innermost", {config_node("deep", with_confirm)})})});
  await_ready(apps, "one");
  want({kept});
  held = await_failure(apps, "one", "DeletionHeld");
  CHECK_THAT(held, ContainsSubstring("/inner (which holds ConfigMap " + ns() + "/deep"));
  follow(held);
  await_ready(apps, "one");
  CHECK(get(config_maps, "deep").is_null());

  const std::string room = ns() + "-room";
  want({kept, fmt::format("{{id: room, applyPolicy: {{deletionPolicy: Delete}}, object: {{apiVersion: v1, kind: "
                          "Namespace, metadata: {{name: {}}}}}}}",
                          room)});
  await_ready(apps, "one");
  want({config_node("lodger", with_confirm, "namespace: " + room)}, "two");
  await_ready(apps, "two");
  want({kept});
  CHECK_THAT(await_failure(apps, "one", "DeletionHeld"),
             ContainsSubstring("which holds ConfigMap " + room + "/lodger"));
  CHECK(!kube::is_deleting(get(namespaces, room)));
  patch(apps, "two", "metadata: {annotations: {trimtab.dev/deletion-protection: 'off'}}");
  remove(apps, "two");
  await_gone(config_maps, room + "/lodger");
  const auto is_going = [](const Json& object) { return object.is_null() || kube::is_deleting(object); };
  EVENTUALLY(is_going(get(namespaces, room)));
}

TEST_CASE_METHOD(GraphPlatform, "a slip of a known key fails the render, and any other key is a warning") {
  serve();
  want({config_node("old", "owner: payments")});
  await_ready(apps, "one");
  CHECK(text_at(at(get(apps, "one"), "status", "violations").at(0), "path") == "output.nodes[old].owner");

  want({config_node("data", "deletionPolicy: Orphan")});
  CHECK_THAT(await_failure(apps, "one", "ModuleMistake"),
             ContainsSubstring("deletionPolicy belongs under applyPolicy"));
  CHECK(get(config_maps, "data").is_null());
  CHECK(!get(config_maps, "old").is_null());
}

}  // namespace
}  // namespace trimtab::platform
