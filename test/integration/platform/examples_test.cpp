#include "fixture.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* examples_folder = "config/examples/platform";

/// Runs a bash script that finds this build's trimtab.
Finished run_with_trimtab(const std::string& script, TextMap environment = {}) {
  environment["PATH"] = built("trimtab").parent_path().string() + ":" + environment_variable("PATH").value();
  environment["CUE_REGISTRY"] = "none";
  return run({"bash", "-euo", "pipefail", "-c", script}, "", environment);
}

/// The example APIs, installed as their page says, but under this test's own group and namespaces.
struct ExampleApis : Sandbox {
  ExampleApis() {
    const TemporaryFolder folder = must(TemporaryFolder::make());
    output_of(run_with_trimtab(R"(
cp -r "$EXAMPLES/." "$COPY" && cd "$COPY"
sed -i -e "s/namespace: platform/namespace: $NS/" -e "s|platform/database|$NS/database|" \
  -e "s/roup: example.com/roup: $NS.example.com/" -e "s|example.com/v1alpha1|$NS.&|" kustomization.yaml */transform.yaml */main.cue
trimtab rbac -f database/transform.yaml -f tenant/transform.yaml | kubectl apply -f -
for api in database tenant; do
  kubectl create clusterrolebinding "$NS-$api" --clusterrole "pequod:transform:$NS.$api" --serviceaccount "$SYSTEM:trimtab"
done
kubectl apply -k .)",
                               {{"EXAMPLES", examples_folder},
                                {"COPY", folder.path()},
                                {"NS", ns()},
                                {"SYSTEM", home},
                                {"KUBECONFIG", cluster().kubeconfig()},
                                {"KUBECACHEDIR", folder.path() / "cache"}}));
    await_ready(transforms, "database");
    await_ready(transforms, "tenant");
  }

  std::string inside(const std::string& name) const { return shop + "/" + name; }
  Result<Json> try_tenant(const std::string& spec) const {
    return try_apply(fmt::format(
        "{{apiVersion: {}, kind: Tenant, metadata: {{name: {}, labels: {{example.com/cost-center: retail}}}}, "
        "spec: {{{}}}}}",
        tenants.api_version(), shop, spec));
  }
  std::string secret_value(const std::string& name, const std::string& key) const {
    return output_of(cluster().kubectl({"get", "secret", name, "--namespace", shop, "--output",
                                        fmt::format("go-template={{{{.data.{} | base64decode}}}}", key)}));
  }

  std::string home = add_namespace("system");
  std::string shop = ns() + "-shop";
  kube::Resource tenants{ns() + ".example.com", "v1alpha1", "Tenant", "tenants", false};
  kube::Resource databases{ns() + ".example.com", "v1alpha1", "Database", "databases"};
  kube::Resource claims{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
  Operator trimtab{*this, {.families = "platform", .also_watch = {shop}, .own_namespace = home}};
};

TEST_CASE("the example APIs pass their own offline tests") {
  CHECK(output_of(run_with_trimtab(fmt::format("{}/test.sh", examples_folder))) == "ok\n");
}

TEST_CASE_METHOD(ExampleApis, "the example Tenant runs a Database as its own account, and guards its data") {
  CHECK_THAT(error_of(try_tenant("owners: ['system:authenticated']")).message,
             ContainsSubstring("cannot own a tenant"));
  must(try_tenant("owners: [shop-team], database: {}"));
  await(pods, inside("main-0"));
  CHECK(get(secrets, inside("main-connection")).is_null());
  patch(pods, inside("main-0"), "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", "status");
  await_ready(tenants, shop);
  EVENTUALLY(text_at(get(tenants, shop), "status", "connectionSecret") == "main-connection");
  const std::string password = secret_value("main-login", "password");
  CHECK(password.size() == 32);
  const std::string url = fmt::format("postgres://app:{}@main.{}.svc:5432/app", password, shop);
  CHECK(secret_value("main-connection", "url") == url);
  const Json claim = get(claims, inside("main-data"));
  CHECK(text_at(claim, "metadata", "labels", "example.com/cost-center") == "retail");
  CHECK_FALSE(cluster().allows(trimtab.account(), "create", secrets, shop));
  trimtab.expect_quiet();

  CHECK_THAT(error_of(try_tenant("owners: [shop-team], database: {engine: mysql}")).message,
             ContainsSubstring("spec.database.engine"));
  must(try_tenant("owners: [shop-team]"));
  CHECK_THAT(await_failure(tenants, shop, "DeletionHeld"), ContainsSubstring("accept-deletion"));
  must(try_tenant("owners: [shop-team], database: {}"));
  await_ready(tenants, shop);
  CHECK(text_at(get(claims, inside("main-data")), "metadata", "uid") == text_at(claim, "metadata", "uid"));
  CHECK(secret_value("main-connection", "url") == url);

  remove(tenants, shop);
  await_failure(tenants, shop, "DeletionHeld");
  patch(tenants, shop, "metadata: {annotations: {trimtab.dev/deletion-protection: 'off'}}");
  await_gone(tenants, shop);
  CHECK(get(databases, inside("main")).is_null());
  CHECK(get(namespaces, shop).is_null());
}

/// The other operators are played by hand, with the statuses that their docs give.
TEST_CASE("the example App is Ready only once the operators of its parts say so, and guards its database") {
  const Sandbox world(Cluster::own("*,-node-lifecycle-controller"));
  const kube::Resource clusters{"postgresql.cnpg.io", "v1", "Cluster", "clusters"};
  const kube::Resource certificates{"cert-manager.io", "v1", "Certificate", "certificates"};
  const kube::Resource routes{"gateway.networking.k8s.io", "v1", "HTTPRoute", "httproutes"};
  const kube::Resource monitors{"monitoring.coreos.com", "v1", "ServiceMonitor", "servicemonitors"};
  const kube::Resource apps{"example.com", "v1alpha1", "App", "apps"};
  for (const kube::Resource& kind : {clusters, certificates, routes, monitors}) {
    world.apply(fmt::format(R"({{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
      metadata: {{name: {}, annotations: {{api-approved.kubernetes.io: unapproved}}}},
      spec: {{group: {}, scope: Namespaced, names: {{kind: {}, plural: {}}}, versions: [{{name: v1, served: true, storage: true,
        subresources: {{status: {{}}}}, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}})",
                            kind.full_name(), kind.group, kind.kind, kind.plural));
  }
  world.apply("{apiVersion: v1, kind: Namespace, metadata: {name: platform}}");
  Operator trimtab(
      world, {.families = "platform", .also_watch = {"platform"}, .own_namespace = world.add_namespace("system")});
  output_of(run_with_trimtab(R"(
cd "$EXAMPLES/app"
trimtab rbac -f transform.yaml | kubectl apply -f -
kubectl create clusterrolebinding app --clusterrole pequod:transform:platform.app --serviceaccount "$NS-system:trimtab"
kubectl apply -k .)",
                             {{"EXAMPLES", examples_folder},
                              {"NS", world.ns()},
                              {"KUBECONFIG", world.cluster().kubeconfig()},
                              {"KUBECACHEDIR", world.cluster().folder() / "cache"}}));
  world.await_ready(transforms, "platform/app");
  const Process kubelet = world.kubelet_stand_in();
  const auto want = [&](const std::string& more) {
    world.apply(
        "{apiVersion: example.com/v1alpha1, kind: App, metadata: {name: web, namespace: $NS}, "
        "spec: {image: 'web:1', host: shop.example.com, " +
        more + "}}");
  };
  const auto report = [&](const kube::Resource& kind, const std::string& name, const std::string& status) {
    world.await(kind, name);
    world.patch(kind, name, "status: {" + status + "}", "status");
  };
  const auto route_status = [](const char* condition) {
    return fmt::format(
        "parents: [{{parentRef: {{name: public, namespace: gateways}}, conditions: [{{type: Accepted, {}}}]}}]",
        condition);
  };
  const std::string ready = "conditions: [{type: Ready, status: 'True'}]";

  want("database: {}");
  report(certificates, "web", ready);
  report(clusters, "web-db",
         "phase: Setting up primary, conditions: [{type: Ready, status: 'False', reason: ClusterIsNotReady}]");
  EVENTUALLY(world.await_failure(apps, "web", "NodeWaiting").contains("ClusterIsNotReady"));
  CHECK(world.get(deployments, "web").is_null());
  report(clusters, "web-db", "phase: Cluster in healthy state, " + ready);
  report(routes, "web", route_status("status: 'False', reason: NotAllowedByListeners"));
  CHECK_THAT(world.await_failure(apps, "web", "NodeFailed"), ContainsSubstring("NotAllowedByListeners"));
  report(routes, "web", route_status("status: 'True'"));
  world.await_ready(apps, "web");

  want("");
  CHECK_THAT(world.await_failure(apps, "web", "DeletionHeld"), ContainsSubstring("/web-db"));
  CHECK_THAT(to_text(at(world.get(deployments, "web"), "spec")), ContainsSubstring("DATABASE_URL"));
}

}  // namespace
}  // namespace trimtab::platform
