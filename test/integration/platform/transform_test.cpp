#include "base/yaml.hpp"
#include "families/platform/render/revision.hpp"
#include "fixture.hpp"

namespace trimtab::platform {
namespace {

TEST_CASE_METHOD(Platform,
                 "the sample WebService gets its rights from trimtab rbac, and holds up its Transform's deletion") {
  Json sample = must(parse_yaml(must(read_file("config/samples/platform-1-transform.yaml"))));
  const auto chart_objects = must(parse_yaml_documents(output_of(
      run({"helm", "template", "trimtab", "charts/trimtab", "--show-only", "templates/platform/roles.yaml"}))));
  const Json chart_role = std::ranges::find_last(chart_objects, "trimtab-webservice", [](const Json& object) {
                            return kube::key_of(object).name;
                          }).front();
  const auto printed =
      must(parse_yaml_documents(output_of(run({built("trimtab"), "rbac", "-f", "-"}, to_text(sample)))));
  Json needed = at(printed.at(0), "rules");  // but for the role's right to keep itself, as the chart's must go with it
  std::erase_if(needed.get_ref<Json::array_t&>(), [](const Json& rule) { return rule.contains("resourceNames"); });
  CHECK(chart_role["rules"] == needed);

  sample["metadata"]["namespace"] = ns();
  sample["spec"]["group"] = apps.group;
  const kube::Resource web_services{apps.group, "v1alpha1", "WebService", "webservices"};
  apply(to_text(sample));
  CHECK_THAT(text_at(await_condition(transforms, "webservice", "RBACConfigured", "False"), "message"),
             ContainsSubstring("on deployments.apps") &&
                 ContainsSubstring("patch on " + web_services.full_name() + "/status"));
  grant(to_text(sample));
  await_ready(transforms, "webservice");

  Json hello = must(parse_yaml(must(read_file("config/samples/platform-2-webservice.yaml"))));
  hello["apiVersion"] = web_services.api_version();
  apply(to_text(hello));
  await_failure(web_services, "hello", "NodeWaiting");
  CHECK(get(services, "hello").is_null());
  const Process kubelet = kubelet_stand_in();
  await_ready(web_services, "hello");
  CHECK(integer_at(at(get(services, "hello"), "spec", "ports").at(0), "port") == 80);
  CHECK_THAT(output_of(cluster().kubectl({"get", "-n", ns(), web_services.full_name()})),
             ContainsSubstring("READY") && ContainsSubstring("AGE"));
  hello["spec"]["port"] = 70000;
  CHECK_THAT(error_of(try_apply(to_text(hello))).message, ContainsSubstring("65535"));

  remove(transforms, "webservice");
  CHECK_THAT(await_failure(transforms, "webservice", "InstancesRemain"), ContainsSubstring(ns() + "/hello"));
  remove(web_services, "hello");
  await_gone(transforms, "webservice");
  CHECK(get(deployments, "hello").is_null());
  CHECK(must(client().get({crds, {.name = web_services.full_name()}})) == std::nullopt);
  CHECK(must(client().list(revision_index(home))).empty());
  const auto watches_of_the_kind = [&](const std::string& event) {
    return std::ranges::count_if(split(trimtab.log(), '\n'), [&](const std::string& line) {
      return line.contains(event) && line.contains(web_services.full_name());
    });
  };
  CHECK(watches_of_the_kind("controller stopped") == 1);
}

TEST_CASE_METHOD(Platform, "the API server takes the schema of a demanding module, and fills in its defaults") {
  define(must(read_file("test/unit/platform/demanding.cue")));
  const Json spec =
      instance("one", "image: abc, owner: me, mode: tls, certificate: x, labels: {a: b}, open: {z: 1}")["spec"];
  CHECK(spec == yaml(R"({image: abc, owner: me, mode: tls, certificate: x, labels: {a: b}, open: {z: 1}, port: 80,
                         size: 1Gi, resources: {cpu: "1"}, args: [serve], volume: {kind: memory}})"));
  await_ready(apps, "one");
  const auto refusal = [&](const std::string& more) {
    return error_of(try_apply(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: two}}, spec: {{image: abc, "
                                          "owner: me, {}}}}}",
                                          apps.api_version(), more)))
        .message;
  };
  CHECK_THAT(refusal("size: big"), ContainsSubstring("spec.size"));
  CHECK_THAT(refusal("port: 0"), ContainsSubstring("spec.port"));
  CHECK_THAT(refusal("mode: other"), ContainsSubstring("Unsupported value"));
  const auto explained = [&] {
    return cluster().kubectl({"explain", "apps.spec.port", "--api-version", apps.api_version()}).output;
  };
  EVENTUALLY(explained().contains("Where it listens."));
}

TEST_CASE_METHOD(Platform, "the tutorial's Transform greets") {
  Json example = must(parse_yaml(must(read_file("config/examples/platform/greeting.yaml"))));
  example["metadata"]["namespace"] = ns();
  example["spec"]["group"] = apps.group;
  grant(to_text(example));
  apply(to_text(example));
  await_ready(transforms, "greeting");
  apply(fmt::format("{{apiVersion: {}, kind: Greeting, metadata: {{name: a}}, spec: {{who: world}}}}",
                    apps.api_version()));
  CHECK(text_at(await(config_maps, "a"), "data", "text") == "Hello, world");
}

TEST_CASE_METHOD(Platform, "a CRD that is someone else's is neither changed nor deleted, and names are checked") {
  const Json theirs = apply(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {}}}
spec:
  group: {}
  scope: Namespaced
  names: {{kind: App, plural: apps}}
  versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}])",
                                        apps.full_name(), apps.group));
  submit(inline_source(echo_module));
  await_condition(transforms, "app", "CRDGenerated", "False", "NameClash");
  CHECK_THAT(error_of(client().patch(ref(transforms, "app"), yaml("spec: {group: other.example.com}"))).message,
             ContainsSubstring("cannot change"));
  remove(transforms, "app");
  await_gone(transforms, "app");
  CHECK(kube::generation_of(must(client().get({crds, kube::key_of(theirs)})).value()) == 1);

  apply(transform_text(inline_source(echo_module), "3.d"));
  CHECK_THAT(await_failure(transforms, "3.d", "InvalidTransform"), ContainsSubstring("start with a letter"));
}

TEST_CASE_METHOD(Platform, "a ConfigMap module is watched, and a broken edit leaves the last revision in use") {
  submit("cueRef: {type: configmap, ref: module}");
  await_condition(transforms, "app", "CueFetched", "False", "ModuleNotFound");
  const auto store = [&](const std::string& text) {
    apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: module}}, data: {}}}",
                      to_text({{"main.cue", module_saying("\\(word)")}, {"word.cue", text}, {"README", "not CUE"}})));
  };
  store("word: \"one\"");
  await_ready(transforms, "app");
  instance("a", "");
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "says") == "one");
  store("\xEF\xBB\xBF// As saved on Windows.\r\nword: \"two\"\r\n");
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "says") == "two");

  store("\nword: {");
  CHECK_THAT(await_failure(transforms, "app", "CueError"),
             ContainsSubstring("word.cue:2") && ContainsSubstring("stays in use"));
  trimtab.expect_quiet([&] { trimtab.restart(); });
  instance("b", "");
  EVENTUALLY(text_at(get(config_maps, "b"), "data", "says") == "two");
  const auto revisions = must(client().list({config_maps, home, "", kube::LabelSelector::exists(revision_label)}));
  REQUIRE(revisions.size() == 2);
  CHECK(true_at(revisions.front(), "immutable"));
}

TEST_CASE("with --generate-rbac trimtab makes a Transform's roles, and removes them") {
  const std::string scope = GENERATE("Cluster", "Namespace");
  const Platform platform({.family_flags = {"--generate-rbac"}});
  const std::string name = "pequod:transform:" + platform.ns() + ".app";
  // The chart's aggregated role, narrowed to this test's.
  const Json transform = platform.apply(platform.transform_text(
      fmt::format("rbacScope: {}, {}, {}", scope, usual_resources, Platform::inline_source(module_saying("hi")))));
  platform.apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: $NS}}
aggregationRule:
  clusterRoleSelectors: [{{matchLabels: {{pequod.io/aggregate-to-manager: "true", trimtab.dev/owner-uid: "{}"}}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: $NS}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS}}
subjects: [{{kind: ServiceAccount, namespace: {}, name: trimtab}}])",
                             kube::uid_of(transform), platform.home));
  platform.await_ready(transforms, "app");
  platform.instance("one", "");
  platform.await_ready(platform.apps, "one");
  CHECK(platform.cluster().allows(platform.trimtab.account(), "create", deployments, "default") ==
        (scope == "Cluster"));

  // One edit drops ConfigMaps from the module and from the list: the right stays until the last is pruned.
  platform.apply(platform.transform_text(
      fmt::format("rbacScope: {}, managedResources: [{{resources: [services]}}], {}", scope,
                  Platform::inline_source("#Input: {}\n#Render: {input: _, output: nodes: []}"))));
  platform.await_gone(config_maps, "one");
  EVENTUALLY(
      !to_text(at(platform.get(scope == "Cluster" ? cluster_roles : roles, name), "rules")).contains("configmaps"));

  platform.remove(platform.apps, "one");
  platform.remove(transforms, "app");
  platform.await_gone(transforms, "app");
  CHECK(must(platform.client().get({cluster_roles, {.name = name}})) == std::nullopt);
  CHECK(platform.get(roles, name).is_null());
}

TEST_CASE_METHOD(Platform, "a namespace goes away although trimtab's Role in it goes first") {
  define(module_saying("hi"), "rbacScope: Namespace, ");
  instance("one", "");
  await_ready(apps, "one");
  const std::string binding = "pequod:transform:" + ns() + ".app";
  remove(role_bindings, binding);
  patch(role_bindings, binding, "metadata: {finalizers: null}");
  EVENTUALLY(!cluster().allows(trimtab.account(), "delete", config_maps, ns()));
  remove(namespaces, ns());
  await_gone(apps, "one");
}

}  // namespace
}  // namespace trimtab::platform
