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

}  // namespace
}  // namespace trimtab::platform
