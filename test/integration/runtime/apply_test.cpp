// Quiet when converged, and no fights.

#include "base/hash.hpp"
#include "integration/runtime/widgets.hpp"
#include "net/http_server.hpp"

namespace trimtab::test {
namespace {

using kube::builtin::deployments;

std::string awkward_children(const std::string& image = "app:1") {
  return R"(children: [
    {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, creationTimestamp: null}, status: {}, spec: {
      replicas: 0, strategy: {}, selector: {matchLabels: {app: web}},
      template: {metadata: {labels: {app: web}, annotations: {}}, spec: {
        nodeSelector: {disk: fast}, tolerations: [], volumes: [{name: key, secret: {secretName: key}}, {name: tmp, emptyDir: {}}],
        initContainers: [{name: init, image: "init:1", env: [{name: A, value: ""}]}],
        containers: [{name: app, image: ")" +
         image + R"(", imagePullPolicy: "", args: [a], env: [], ports: [{containerPort: 80}],
                      resources: {limits: {cpu: 1000m, memory: 2048Mi}, requests: {cpu: 0.5}}}]}}}},
    {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 53, name: tcp}, {port: 53, name: udp, protocol: UDP}]}},
    {apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {password: hunter2}}])";
}

/// While it lives, a real mutating webhook injects a container into the sandbox's Deployments and rewrites an image.
class Injector {
 public:
  explicit Injector(const Sandbox& sandbox) : sandbox_(sandbox) {
    const auto pem = [&](const char* name) { return must(read_file(sandbox.cluster().folder() / name)); };
    must(server_->set_certificate(pem("apiserver.crt"), pem("apiserver.key")));
    sandbox.apply(fmt::format(R"(
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {{name: $NS}}
      webhooks:
        - name: inject.test.trimtab.dev
          admissionReviewVersions: [v1]
          sideEffects: None
          timeoutSeconds: 30
          clientConfig: {{url: "https://127.0.0.1:{}", caBundle: {}}}
          namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
          rules: [{{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE, UPDATE]}}])",
                              server_->port(), base64_encode(pem("ca.crt"))));
    const Json probe = yaml(awkward_children())["children"][0];
    EVENTUALLY(to_text(must(sandbox.client().apply(sandbox.ref(deployments, "web"), probe, {.dry_run = true})))
                   .contains("injected"));
  }
  ~Injector() { std::ignore = sandbox_.cluster().kubectl({"delete", "mutatingwebhookconfiguration", sandbox_.ns()}); }

 private:
  static HttpResponse mutate(const IncomingRequest& request) {
    Json review = parse_json(request.body).value();
    Json patch = Json::array(
        {{{"op", "replace"}, {"path", "/spec/template/spec/initContainers/0/image"}, {"value", "mirror/init:1"}}});
    if (at(review, "request", "object", "spec", "template", "spec", "containers").size() == 1) {
      patch.push_back({{"op", "add"},
                       {"path", "/spec/template/spec/containers/-"},
                       {"value", {{"name", "injected"}, {"image", "mesh"}}}});
    }
    review["response"] = {{"uid", at(review, "request", "uid")},
                          {"allowed", true},
                          {"patchType", "JSONPatch"},
                          {"patch", base64_encode(to_text(patch))}};
    return {.headers = {{"Content-Type", "application/json"}}, .body = to_text(review)};
  }

  const Sandbox& sandbox_;
  std::unique_ptr<HttpServer> server_ =
      must(HttpServer::start({.address = "127.0.0.1:0", .tls = true, .request_deadline = patience}, mutate));
};

TEST_CASE_METHOD(
    Widgets,
    "odd quantities, empty lists, defaults and a mutating webhook cost one apply, then silence, also after a restart") {
  const Injector injector(*this);
  widget("a", awkward_children());
  await_ready(widgets, "a");
  CHECK(at(get(deployments, "web"), "spec", "template", "spec", "containers").size() == 2);
  trimtab.expect_quiet([&] {
    patch(deployments, "web", "metadata: {labels: {team: blue}}");
    output_of(cluster().kubectl({"-n", ns(), "rollout", "restart", "deployment/web"}));
    trimtab.await_idle();
    trimtab.restart();
  });
  for (const char* resource : {"deployments", "services", "secrets"}) CHECK(writes_to(resource) == 1);
  CHECK_THAT(trimtab.log(), !ContainsSubstring("hunter2"));
}

TEST_CASE_METHOD(Widgets, "each kind of hand edit is undone with one write") {
  widget("a", awkward_children());
  await_ready(widgets, "a");
  const Json original = at(get(deployments, "web"), "spec");
  const std::string pod = "/spec/template/spec";
  const auto edits = GENERATE_COPY(
      Strings{"op: replace, value: evil, path: " + pod + "/initContainers/0/image",
              "op: replace, value: b, path: " + pod + "/containers/0/args/0",
              "op: replace, value: other, path: " + pod + "/volumes/0/secret/secretName",
              "op: replace, value: 3, path: " + pod + "/containers/0/resources/limits/cpu"},
      Strings{"op: remove, path: " + pod + "/initContainers/0/env", "op: remove, path: " + pod + "/nodeSelector",
              "op: remove, path: /metadata/labels", "op: replace, value: [{}], path: /metadata/managedFields"});
  std::ptrdiff_t expected = 1;
  for (const std::string& edit : edits) {
    CAPTURE(edit);
    output_of(cluster().kubectl(
        {"-n", ns(), "patch", "deployment/web", "--type=json", "-p", to_text(yaml("[{" + edit + "}]"))}));
    ++expected;
    EVENTUALLY(writes_to("deployments", 200) + 1 == expected);
    CHECK(at(get(deployments, "web"), "spec") == original);
  }
  patch(kube::builtin::secrets, "key", "stringData: {password: guessed}");
  EVENTUALLY(kube::secret_value(get(kube::builtin::secrets, "key"), "password") == "hunter2");
  trimtab.expect_quiet([] {}, 300ms);
  CHECK(writes_to("deployments", 200) + 1 == expected);
}

TEST_CASE_METHOD(Widgets, "the only member of a map without a schema is repaired too, when changed or removed") {
  widget("a",
         "children: [{apiVersion: test.trimtab.dev/v1, kind: Widget, metadata: {name: inner}, spec: {map: {only: "
         "mine}, empty: {}}}]");
  await_ready(widgets, "inner");
  for (const char* edit : {"spec: {map: {only: theirs}}", "spec: {map: {only: null}}"}) {
    patch(widgets, "inner", edit);
    EVENTUALLY(text_at(get(widgets, "inner"), "spec", "map", "only") == "mine");
  }
  await_ready(widgets, "inner");
  trimtab.expect_quiet([&] { trimtab.restart(); });
}

TEST_CASE_METHOD(Widgets, "a child that keeps losing its marks is adopted ever more slowly") {
  widget("a", "adopt: true, children: [" + config_map("a") + "]");
  await_ready(widgets, "a");
  for (int round = 0; round < 7; ++round) {
    patch(config_maps, "a", "metadata: {labels: null, ownerReferences: null}");
    EVENTUALLY(!at(get(config_maps, "a"), "metadata", "labels").empty());
  }
  CHECK_THAT(await_failure(widgets, "a", "WriteFight"), ContainsSubstring("keeps removing the mark"));
}

TEST_CASE_METHOD(Widgets, "a field that the server never records costs no loop") {
  widget("a",
         "children: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}, status: "
         "{loadBalancer: {ingress: [{hostname: a.test}]}}}]");
  await_ready(widgets, "a");
  trimtab.expect_quiet([&] { patch(kube::builtin::services, "web", "metadata: {labels: {poke: a}}"); });
  CHECK(writes_to("services") == 1);
}

TEST_CASE_METHOD(Widgets,
                 "a field that an adopted object shared with kubectl goes when it is dropped, and kubectl's own stay") {
  const auto map = [](const char* data) {
    return fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{{}}}}}", data);
  };
  output_of(cluster().kubectl({"-n", ns(), "apply", "-f", "-"}, to_text(yaml(map("kept: a, dropped: b, theirs: c")))));
  widget("a", "adopt: true, children: [" + map("kept: a, dropped: b") + "]");
  await_ready(widgets, "a");
  widget("a", "adopt: true, children: [" + map("kept: a") + "]");
  await_ready(widgets, "a");
  CHECK(at(get(config_maps, "a"), "data") == yaml("{kept: a, theirs: c}"));
}

TEST_CASE_METHOD(Widgets,
                 "when another controller keeps undoing a field, repairs slow down, a condition names both, and the "
                 "last repair lands") {
  converge("a");
  const bool deletes = GENERATE(false, true);
  const kube::Client rival = client().with({.field_manager = "rival-controller"});
  for (int round = 0; round < 8; ++round) {
    if (deletes)
      remove(config_maps, "a");
    else
      must(rival.patch(ref(config_maps, "a"), yaml("data: {value: theirs}")));
    EVENTUALLY(value_of("a") == "1");
  }
  const auto repairs = proxy().requests("PATCH", "/configmaps/a");
  REQUIRE(repairs.size() == 9);
  CHECK(repairs[8].time - repairs[7].time >= 2s);
  CHECK_THAT(await_failure(widgets, "a", "WriteFight"),
             ContainsSubstring(deletes ? "keeps deleting ConfigMap" : "rival-controller keeps changing .data.value"));
  CHECK(events("a").size() == 1);
  CHECK(trimtab.metric("trimtab_write_fights_total") == 1);
  await_ready(widgets, "a");
}

}  // namespace
}  // namespace trimtab::test
