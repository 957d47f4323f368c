#include <ranges>

#include "base/hash.hpp"
#include "graph_fixture.hpp"
#include "net/http_server.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

/// A Service that is ready once the test has given it the condition Open.
std::string gate_node(const std::string& id) {
  return fmt::format(
      "{{id: {0}, readyWhen: [{{type: ConditionMatch, conditionType: Open}}], object: {{apiVersion: v1, "
      "kind: Service, metadata: {{name: {0}}}, spec: {{type: ExternalName, externalName: example.com}}}}}}",
      id);
}

void set_gate(const Sandbox& sandbox, const std::string& name, const std::string& status) {
  sandbox.await(services, name);
  sandbox.patch(services, name,
                fmt::format("status: {{conditions: [{{type: Open, status: '{}', reason: Test, message: by hand, "
                            "lastTransitionTime: '2026-01-01T00:00:00Z'}}]}}",
                            status),
                "status");
}

std::string deployment_node(const std::string& image) {
  return fmt::format(R"({{id: web, readyWhen: [{{type: DeploymentAvailable}}], object: {{
    apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{replicas: 1,
      selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [
        {{name: web, image: "{}", env: [], resources: {{limits: {{cpu: 1000m, memory: 2048Mi}}}}}}]}}}}}}}}}})",
                     image);
}

void await_message(const Platform& platform, const std::string& name, const std::string& part) {
  INFO("waiting for a Ready message with: " << part);
  platform.await(platform.apps, name, [&](const Json& instance) {
    return text_at(kube::find_condition(at(instance, "status"), "Ready"), "message").contains(part);
  });
}

TEST_CASE_METHOD(Platform,
                 "an instance costs its nodes plus five writes at most, has its drift repaired, and goes in reverse") {
  define();
  trimtab.await_idle();
  const std::size_t before = trimtab.writes().size();
  instance("one", fmt::format("nodes: [{}, {}, {}]", config_node("c", "dependsOn: [b]"),
                              config_node("b", "dependsOn: [a]"), config_node("a")));
  await_ready(apps, "one");
  trimtab.expect_quiet([&] { trimtab.restart(); });
  const auto is_its_own = [](const Write& write) { return write.resource != "transforms/status"; };  // not the count
  CHECK(std::ranges::count_if(trimtab.writes() | std::views::drop(before), is_its_own) <=
        3 + 5);  // one is a first status, which only a slow start stores
  CHECK(trimtab.metric("trimtab_platform_renders_total") == 0);
  CHECK(written("patch", "configmaps") == Strings{"a", "b", "c"});

  const Json graph = get(graphs, graph_of("one"));
  CHECK(text_at(graph, "spec", "revision") == text_at(get(transforms, "app"), "status", "resolvedCueRef", "digest"));
  CHECK(kube::has_owner(graph, kube::uid_of(get(apps, "one"))));
  CHECK(kube::has_owner(get(config_maps, "a"), kube::uid_of(graph)));

  patch(config_maps, "a", "data: {key: edited}");
  remove(config_maps, "b");
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "key") == "rendered");
  await(config_maps, "b");
  CHECK(trimtab.metric("trimtab_platform_nodes_total", "repaired") == 1);

  patch(config_maps, "c", "metadata: {finalizers: [example.com/hold]}");
  remove(apps, "one");
  await_message(*this, "one", "ConfigMap " + ns() + "/c");
  CHECK(written("delete", "configmaps") == Strings{"c"});
  patch(config_maps, "c", "metadata: {finalizers: null}");
  await_gone(apps, "one");
  CHECK(written("delete", "configmaps") == Strings{"c", "b", "a"});
  CHECK(list(graphs).empty());
}

TEST_CASE_METHOD(Platform, "a waiting node holds up only its dependents and the pruning, and costs nothing") {
  define();
  instance("one", fmt::format("nodes: [{}]", config_node("old")));
  await_ready(apps, "one");
  instance("one", fmt::format("nodes: [{}, {}, {}]", gate_node("gate"), config_node("after", "dependsOn: [gate]"),
                              config_node("free")));
  CHECK_THAT(await_failure(apps, "one", "NodeWaiting"),
             ContainsSubstring("node gate") && ContainsSubstring("no condition Open"));
  trimtab.await_idle();
  // A watch may bring one more pass at any time. What must not happen is that a pass asks for the next.
  const auto polls = [&] { return trimtab.metric("controller_runtime_reconcile_total", R"(result="requeue)"); };
  const double before = polls();
  patch(config_maps, "free", "metadata: {labels: {wake: it}}");
  trimtab.expect_quiet();
  CHECK(polls() == before);
  CHECK(!get(config_maps, "free").is_null());
  CHECK(!get(config_maps, "old").is_null());
  CHECK(get(config_maps, "after").is_null());

  set_gate(*this, "gate", "True");
  await_ready(apps, "one");
  CHECK(get(config_maps, "old").is_null());

  // What has been applied is kept right while its dependency is down.
  set_gate(*this, "gate", "False");
  await_message(*this, "one", "Open is False: by hand");
  remove(config_maps, "after");
  await(config_maps, "after");

  patch(apps, "one", "metadata: {labels: {pequod.io/paused: ''}}");
  await_failure(graphs, graph_of("one"), "Paused");
  await_failure(apps, "one", "Paused");
  trimtab.expect_quiet([&] { remove(config_maps, "free"); }, 300ms);
  patch(apps, "one", "metadata: {labels: null}");
  await(config_maps, "free");
}

TEST_CASE_METHOD(Platform,
                 "a bad render or an Error violation shows on the instance, and the last graph keeps running") {
  define();
  instance("one", fmt::format("nodes: [{}], violations: [{{path: spec.x, message: odd, severity: Warning}}]",
                              config_node("a")));
  await_ready(apps, "one");
  CHECK(text_at(at(get(apps, "one"), "status", "violations").at(0), "message") == "odd");

  instance("one", fmt::format("nodes: [{}], violations: [{{path: spec.x, message: too big}}]", config_node("b")));
  CHECK(await_failure(apps, "one", "PolicyViolation") == "spec.x: too big");
  CHECK(trimtab.metric("trimtab_platform_violations_total", "Error") == 1);
  trimtab.expect_quiet([&] {
    trimtab.restart();
    EVENTUALLY(trimtab.metric("trimtab_platform_renders_total") == 1);
  });

  instance("one", fmt::format("nodes: [{}]", config_node("b", "dependsOn: [b]")));
  CHECK_THAT(await_failure(apps, "one", "InvalidGraph"), ContainsSubstring("b -> b"));
  instance("one",
           fmt::format("nodes: [{}]", config_node("b", "", "annotations: {a: " + std::string(1'100'000, 'x') + "}")));
  CHECK_THAT(await_failure(apps, "one", "GraphTooLarge"), ContainsSubstring("1024"));
  CHECK(get(config_maps, "b").is_null());
  remove(config_maps, "a");
  await(config_maps, "a");

  instance("one", fmt::format("nodes: [{}, {}]", config_node("a"), config_node("b", "", "labels: {a: 'not a label'}")));
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"),
             ContainsSubstring("node b failed") && ContainsSubstring("not a label"));
  instance("one", fmt::format("nodes: [{}, {}]", config_node("a"), config_node("b")));
  await_ready(apps, "one");
}

TEST_CASE_METHOD(Platform, "a module stays within its Transform's resources and namespace") {
  const std::string other = add_namespace("other");
  define();
  const std::string elsewhere = config_node("a", "", "namespace: " + other);
  instance("far", fmt::format("nodes: [{}]", elsewhere));
  instance("secret", "nodes: [{id: a, object: {apiVersion: v1, kind: Secret, metadata: {name: a}}}]");
  instance("home", fmt::format("nodes: [{}]", config_node("a", "", "namespace: " + home)));
  CHECK_THAT(await_failure(apps, "far", "NodeFailed"), ContainsSubstring("allowCrossNamespace"));
  CHECK_THAT(await_failure(apps, "secret", "NodeFailed"), ContainsSubstring("does not list secrets"));

  patch(transforms, "app", "spec: {allowCrossNamespace: true}");
  await_ready(apps, "far");
  CHECK(at(get(config_maps, other + "/a"), "metadata", "ownerReferences").is_null());
  CHECK_THAT(await_failure(apps, "home", "NodeFailed"), ContainsSubstring("trimtab's own"));
  CHECK(get(config_maps, home + "/a").is_null());

  patch(transforms, "app", "spec: {managedResources: [{resources: [services]}]}");
  await_message(*this, "far", "does not list configmaps");
  remove(apps, "far");
  await_gone(config_maps, other + "/a");

  apply(graph_text("by-hand", fmt::format("nodes: [{}]", config_node("by-hand"))));
  await_failure(graphs, "by-hand", "WebhookDisabled");
  CHECK(get(config_maps, "by-hand").is_null());
}

TEST_CASE_METHOD(Platform, "orphans and protected objects outlive a prune and a foreground deletion") {
  define();
  const std::string orphan = "applyPolicy: {deletionPolicy: Orphan}";
  const std::string kept = fmt::format("{}, {}, {}", config_node("database", orphan), config_node("plain"),
                                       config_node("guarded", "applyPolicy: {mode: Create}"));
  instance("one", fmt::format("nodes: [{}, {}]", kept, config_node("pruned", orphan)));
  await_ready(apps, "one");
  patch(config_maps, "guarded", "{metadata: {annotations: {pequod.io/prune-protection: 'yes'}}, data: {key: mine}}");
  EVENTUALLY(at(get(config_maps, "guarded"), "metadata", "ownerReferences").is_null());
  instance("one", fmt::format("nodes: [{}]", kept));
  await_ready(apps, "one");
  CHECK(kube::label_of(await(config_maps, "pruned"), runtime::owner_uid_label).empty());

  output_of(cluster().kubectl(
      {"delete", "-n", ns(), "resourcegraph", graph_of("one"), "--cascade=foreground", "--wait=false"}));
  remove(apps, "one");
  await_gone(apps, "one");
  EVENTUALLY(list(graphs).empty());
  CHECK(get(config_maps, "plain").is_null());
  CHECK(text_at(get(config_maps, "guarded"), "data", "key") == "mine");
  const std::string database = kube::uid_of(await(config_maps, "database"));

  instance("one", fmt::format("nodes: [{}]", config_node("database", orphan)));
  await_ready(apps, "one");
  CHECK(kube::uid_of(get(config_maps, "database")) == database);
}

TEST_CASE_METHOD(Platform, "a workload is applied once, keeps an autoscaler's number, and is ready only when updated") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  make_certificate(folder.path());
  const auto mutator =
      must(HttpServer::start({.address = "127.0.0.1:0", .tls = true}, [](const IncomingRequest& request) {
        Json review = parse_json(request.body).value();
        review["response"] = {
            {"uid", review["request"]["uid"]},
            {"allowed", true},
            {"patchType", "JSONPatch"},
            {"patch",
             base64_encode(
                 R"([{"op":"add","path":"/spec/template/spec/containers/0/resources/limits/cpu","value":"2"}])")}};
        review.erase("request");
        return HttpResponse{.headers = {{"Content-Type", "application/json"}}, .body = to_text(review)};
      }));
  const std::string certificate = must(read_file(folder.path() / "tls.crt"));
  must(mutator->set_certificate(certificate, must(read_file(folder.path() / "tls.key"))));
  apply(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: $NS}}
webhooks:
  - name: limits.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {{url: "https://127.0.0.1:{}/", caBundle: {}}}
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
    rules: [{{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}}])",
                    mutator->port(), base64_encode(certificate)));
  define();
  std::optional<Process> kubelet(kubelet_stand_in());
  instance("one", fmt::format("nodes: [{}]", deployment_node("web:1")));
  await_ready(apps, "one");
  trimtab.expect_quiet([&] { trimtab.restart(); });
  CHECK(written("patch", "deployments").size() == 1);
  CHECK(to_text(at(get(deployments, "web"), "spec")).contains(R"("cpu":"2")"));

  output_of(cluster().kubectl({"scale", "-n", ns(), "deployment/web", "--replicas=0"}));
  EVENTUALLY(integer_at(get(deployments, "web"), "spec", "replicas") == 1);
  apply(autoscaler_for("Deployment", "web"));
  await(graphs, graph_of("one"),
        [](const Json& graph) { return to_text(at(graph, "status")).contains("replicasHeldBy"); });
  must(client()
           .with({.field_manager = "autoscaler"})
           .patch(ref(deployments, "web").sub("scale"), yaml("spec: {replicas: 2}")));
  EVENTUALLY(integer_at(get(deployments, "web"), "status", "availableReplicas") == 2);
  kubelet.reset();
  instance("one", fmt::format("nodes: [{}]", deployment_node("web:2")));
  await_message(*this, "one", "1 of 2 replicas are updated");
  CHECK(kube::condition_holds(at(get(deployments, "web"), "status"), "Available"));
  trimtab.restart();
  kubelet.emplace(kubelet_stand_in());
  await_ready(apps, "one");
  CHECK(integer_at(get(deployments, "web"), "spec", "replicas") == 2);
  CHECK(integer_at(get(deployments, "web"), "status", "updatedReplicas") == 2);
}

TEST_CASE_METHOD(Platform,
                 "an object of kubectl apply is taken only as the policy says, and then loses a dropped field") {
  define();
  output_of(cluster().kubectl({"apply", "-n", ns(), "-f", "-"},
                              R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"},
                                  "data": {"key": "theirs", "extra": "shared"}})"));
  const auto want = [&](const std::string& policy, const std::string& data) {
    instance("one", fmt::format("nodes: [{{id: a, applyPolicy: {{{}}}, object: {{apiVersion: v1, kind: ConfigMap, "
                                "metadata: {{name: a}}, data: {{{}}}}}}}]",
                                policy, data));
  };
  want("", "key: ours, extra: shared");
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"), ContainsSubstring("already exists"));
  want("mode: Adopt", "key: ours, extra: shared");
  await_message(*this, "one", "conflict");
  CHECK(text_at(get(config_maps, "a"), "data", "key") == "theirs");

  want("mode: Adopt, conflictPolicy: Force", "key: ours, extra: shared");
  await_ready(apps, "one");
  CHECK(at(get(graphs, graph_of("one")), "status", "nodeStates", "a", "previousManagers") ==
        yaml("[kubectl-client-side-apply]"));
  CHECK(trimtab.metric("trimtab_platform_adoptions_total") == 1);
  want("mode: Adopt, conflictPolicy: Force", "key: ours");
  await_ready(apps, "one");
  CHECK(at(get(config_maps, "a"), "data") == yaml("key: ours"));

  instance("two", fmt::format("nodes: [{}]", config_node("a", "applyPolicy: {mode: Adopt, conflictPolicy: Force}")));
  CHECK_THAT(await_failure(apps, "two", "NodeFailed"), ContainsSubstring("belongs to"));
  remove(apps, "two");
  await_gone(apps, "two");
  CHECK(!get(config_maps, "a").is_null());
}

TEST_CASE_METHOD(Platform, "teardown ends from the inventory when the Transform and its revisions are gone") {
  define();
  instance("one", fmt::format("nodes: [{}, {}]", config_node("a"), config_node("b", "dependsOn: [a]")));
  await_ready(apps, "one");
  REQUIRE(trimtab.stop() == 0);
  patch(transforms, "app", "metadata: {finalizers: null}");
  remove(transforms, "app");
  output_of(cluster().kubectl({"delete", "-n", home, "configmaps", "-l", "trimtab.dev/revision"}));
  remove(config_maps, "b");
  remove(apps, "one");
  trimtab.start();
  await_gone(apps, "one");
  CHECK(get(config_maps, "a").is_null());
}

}  // namespace
}  // namespace trimtab::platform
