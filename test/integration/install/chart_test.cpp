#include <ranges>
#include <set>

#include "helm.hpp"
#include "support/sandbox.hpp"

namespace trimtab {
namespace {

using namespace test;

Strings families() {
  const Json values = must(parse_yaml(must(read_file(Path(chart) / "values.yaml"))));
  Strings names;
  for (const auto& [name, settings] : at(values, "controllers").items()) names.push_back(name);
  return names;
}

Strings enabling(const Strings& wanted) {
  Strings settings;
  for (const std::string& family : families()) {
    settings.push_back(fmt::format("controllers.{}.enabled={}", family, std::ranges::contains(wanted, family)));
  }
  return settings;
}

bool lists_flag(const std::string& help, const std::string& flag) { return help.contains("  " + flag + " "); }

/// What the binary prints for the arguments of a Deployment of `trimtab run`.
Objects declared_for(const Json& deployment) {
  const std::string help = output_of(run({built("trimtab"), "permissions", "--help"}));
  Strings permissions{built("trimtab"), "permissions"};
  Strings webhook{built("trimtab"), "webhook", "--service", kube::key_of(deployment).name};
  bool serves = false;
  for (const std::string& argument : strings_of(deployment["spec"]["template"]["spec"]["containers"][0]["args"])) {
    const std::string flag = argument.substr(0, argument.find('='));
    if (flag.starts_with("--") && lists_flag(help, flag)) {
      permissions.push_back(argument);
      webhook.push_back(argument);
    }
    if (flag == "--webhook-configuration") webhook.push_back(argument);
    if (flag == "--webhook-cert-dir") webhook.emplace_back("--outside-certificate");
    serves = serves || flag == "--webhook-bind-address";
  }
  return must(parse_yaml_documents(output_of(run(permissions)) + "---\n" + (serves ? output_of(run(webhook)) : "")));
}

void expect_as_declared(const Strings& settings) {
  INFO(join(settings, " "));
  const Objects objects = rendered(settings);
  Objects operators = of_kind(objects, "Deployment");
  std::erase_if(operators, [](const Json& deployment) {
    return text_of(deployment["spec"]["template"]["spec"]["containers"][0]["args"][0]) != "run";
  });
  REQUIRE(!operators.empty());
  for (const Json& deployment : operators) {
    const std::string name = kube::key_of(deployment).name;
    const Objects declared = declared_for(deployment);
    CHECK(rights_in(objects, name) == rights_in(declared));

    const auto webhooks_in = [&](const Objects& all) {
      TextMap webhooks;
      for (const Json& configuration : of_kind(all, "ValidatingWebhookConfiguration")) {
        if (kube::key_of(configuration).name != name) continue;
        for (const Json& webhook : configuration["webhooks"]) webhooks[text_at(webhook, "name")] = to_text(webhook);
      }
      return webhooks;
    };
    CHECK(webhooks_in(objects) == webhooks_in(declared));
  }
}

TEST_CASE("the generated part of the chart, the plain manifests and the reference pages are current") {
  CHECK(output_of(run({"scripts/manifests.sh", built("trimtab"), "--check"})).empty());
}

TEST_CASE("the chart's rules and webhooks are those that the enabled families declare") {
  expect_as_declared({});
  expect_as_declared(enabling(families()));
  expect_as_declared({"webhook.enabled=false"});
  expect_as_declared({"controllers.sriov.checkOnly=true", "controllers.platform.generateRBAC=true"});
  expect_as_declared({"webhook.certificate.source=cert-manager"});
  for (const std::string& family : families()) expect_as_declared(enabling({family}));
}

TEST_CASE("the program knows every flag that a value can add") {
  Strings settings{"proxy.https=http://proxy:3128", "watchNamespaces={shop}",
                   "webhook.certificate.source=cert-manager"};
  for (const char* setting : {"platform.cue.program=/opt/cue",
                              "platform.cueRegistry=a.example",
                              "platform.allowedSourceHosts={a.example}",
                              "sriov.checkOnly=true",
                              "sriov.operatorNamespace=net",
                              "sriov.requireAuthorRights=false",
                              "vm.enabled=true",
                              "vm.requireAuthorRights=false",
                              "spawner.contextHosts={a.example}",
                              "spawner.receiver.enabled=true",
                              "spawner.receiver.secretName=s",
                              "spawner.receiver.namespaces={shop}",
                              "spawner.receiver.unauthenticatedSources={ci}",
                              "spawner.receiver.githubApi=https://a.example",
                              "platform.generateRBAC=true",
                              "vm.allow={mounts}",
                              "vm.appTemplate=x",
                              "spawner.agentImagePullPolicy=Always",
                              "spawner.gitImage=git",
                              "spawner.skillsImage=node",
                              "spawner.agentImages.codex=codex",
                              "spawner.githubApis.git=https://a.example",
                              "spawner.resources.requests.cpu=1",
                              "spawner.resources.limits.cpu=1",
                              "spawner.refresherResources.requests.cpu=1",
                              "spawner.refresherResources.limits.cpu=1"})
    settings.push_back(std::string("controllers.") + setting);
  for (const Json& deployment : of_kind(rendered(settings), "Deployment")) {
    const Strings arguments = strings_of(deployment["spec"]["template"]["spec"]["containers"][0]["args"]);
    const std::string help = output_of(run({built("trimtab"), arguments.front(), "--help"}));
    for (const std::string& argument : arguments | std::views::drop(1)) {
      CAPTURE(argument);
      CHECK(lists_flag(help, argument.substr(0, argument.find('='))));
    }
  }
}

TEST_CASE("no role has a wildcard, escalate, bind or impersonate") {
  const auto rights = rights_in(rendered(enabling(families())));
  REQUIRE(!rights.empty());
  for (const std::string& right : rights) {
    CHECK_THAT(right, !ContainsSubstring("*") && !ContainsSubstring(" escalate ") && !ContainsSubstring(" bind ") &&
                          !ContainsSubstring(" impersonate "));
  }
}

TEST_CASE("impersonate is granted on request, for the named accounts alone") {
  CHECK(rights_in(rendered({"controllers.platform.impersonate={deployer}"}), "trimtab-impersonate") ==
        std::set<std::string>{"ClusterRole impersonate  serviceaccounts deployer"});
}

TEST_CASE("a webhook covers only the chart's own kinds, or objects with a label") {
  const Objects objects = rendered(enabling(families()));
  std::set<std::string> own_groups;
  for (const Json& crd : of_kind(objects, "CustomResourceDefinition")) own_groups.insert(text_at(crd, "spec", "group"));
  const Objects configurations = of_kind(objects, "ValidatingWebhookConfiguration");
  REQUIRE(!configurations.empty());
  for (const Json& configuration : configurations) {
    for (const Json& webhook : at(configuration, "webhooks")) {
      INFO(to_text(webhook));
      CHECK((own_groups.contains(text_of(webhook["rules"][0]["apiGroups"][0])) || webhook.contains("objectSelector")));
      CHECK(!webhook["clientConfig"].contains("caBundle"));
    }
  }
}

TEST_CASE("a family brings exactly its own CRDs, which Helm keeps, unless they are left out") {
  for (const std::string& family : families()) {
    INFO(family);
    std::map<std::string, Json> expected;
    for (const auto& file : std::filesystem::directory_iterator("config/crd/" + family)) {
      const Json crd = must(parse_yaml(must(read_file(file))));
      expected[kube::key_of(crd).name] = without_nulls(crd["spec"]);
    }
    Strings settings = enabling({family});
    std::map<std::string, Json> found;
    for (const Json& crd : of_kind(rendered(settings), "CustomResourceDefinition")) {
      found[kube::key_of(crd).name] = crd["spec"];
      CHECK(kube::annotation_of(crd, "helm.sh/resource-policy") == "keep");
      CHECK(kube::annotation_of(crd, "argocd.argoproj.io/sync-options") == "Prune=false,Delete=false");
    }
    CHECK(found == expected);
    settings.push_back(fmt::format("controllers.{}.crds=false", family));
    CHECK(of_kind(rendered(settings), "CustomResourceDefinition").empty());
  }
}

TEST_CASE("the API server stores each field of the chart's CRDs as it is written, so no tool sees a difference") {
  const Objects crds = of_kind(rendered(enabling(families())), "CustomResourceDefinition");
  REQUIRE(!crds.empty());
  for (const Json& crd : crds) {
    const Json stored =
        must(Cluster::shared()->client().apply({kube::builtin::crds, kube::key_of(crd)}, crd, {.dry_run = true}));
    for (const Json& change : Json::diff(crd["spec"], stored["spec"])) {
      CAPTURE(kube::key_of(crd).name, change);
      CHECK(text_at(change, "op") == "add");
    }
  }
}

TEST_CASE("a task, a network or a machine that trimtab has not seen says so, unless trimtab only checks it") {
  const auto defaults = [](const Strings& settings) {
    std::set<Json> found;
    for (const Json& crd : of_kind(rendered(settings), "CustomResourceDefinition"))
      found.insert(at(crd["spec"]["versions"][0], "schema", "openAPIV3Schema", "properties", "status", "default"));
    return found;
  };
  CHECK(defaults(enabling({"nodetask", "sriov", "vm"})) == std::set{yaml("observedGeneration: -1")});
  Strings only_checking = enabling({"sriov"});
  only_checking.emplace_back("controllers.sriov.checkOnly=true");
  CHECK(defaults(only_checking) == std::set{Json()});
}

TEST_CASE("with the webhook on, a namespace's admin may write tasks and not budgets, and its viewer may read them") {
  const auto user_roles = [](const Strings& settings) {
    Objects roles = of_kind(rendered(settings), "ClusterRole");
    std::erase_if(roles, [](const Json& role) { return !to_text(role["metadata"]).contains("k8s.io/aggregate-to-"); });
    return roles;
  };
  CHECK(user_roles({"webhook.enabled=false"}).empty());
  CHECK(user_roles({"aggregateRoles=false"}).empty());
  CHECK(user_roles(enabling({"sriov"})).empty());

  const Sandbox sandbox(Cluster::own("clusterrole-aggregation"));
  for (const Json& role : user_roles({})) sandbox.apply(to_text(role));
  for (const std::string role : {"admin", "view"}) {
    output_of(sandbox.cluster().kubectl({"create", "rolebinding", role, "-n", sandbox.ns(), "--clusterrole", role,
                                         "--serviceaccount", sandbox.ns() + ":" + role}));
  }
  const auto may = [&](const char* role, const char* verb, const char* group, const char* plural) {
    return sandbox.cluster().allows({sandbox.ns(), role}, verb, {.group = group, .plural = plural}, sandbox.ns());
  };
  EVENTUALLY(may("admin", "create", "ops.trimtab.dev", "nodetasks"));
  EVENTUALLY(may("admin", "watch", "ops.trimtab.dev", "nodetasks"));
  for (const char* plural : {"tasks", "taskspawners"}) EVENTUALLY(may("admin", "create", "kelos.dev", plural));
  EVENTUALLY(may("view", "list", "kelos.dev", "taskbudgets"));
  CHECK(!may("admin", "delete", "kelos.dev", "taskbudgets"));
  CHECK(!may("view", "create", "ops.trimtab.dev", "nodetasks"));
}

TEST_CASE("wrong values are refused by name") {
  const auto refusal = [](const Strings& settings) { return helm_template(settings).errors; };
  CHECK_THAT(refusal({"controllers.sirov.enabled=true"}), ContainsSubstring("sirov"));
  CHECK_THAT(refusal({"workers=0"}), ContainsSubstring("workers"));
  CHECK_THAT(refusal({"webhook.certificate.source=secret"}), ContainsSubstring("secretName"));
  CHECK_THAT(refusal({"webhook.port=8080"}), ContainsSubstring("must differ"));
  CHECK_THAT(refusal({"webhook.port=10250", "hostNetwork=true"}), ContainsSubstring("kubelet"));
  CHECK_THAT(refusal({"proxy.https=proxy:3128"}), ContainsSubstring("https"));
  CHECK_THAT(refusal({"extraCA=ca.crt"}), ContainsSubstring("extraCA"));
  CHECK_THAT(refusal(enabling({})), ContainsSubstring("no family is enabled"));
}

TEST_CASE("the API server takes every optional object of its own kinds, and the pods are restricted") {
  const Sandbox sandbox;
  sandbox.patch(kube::builtin::namespaces, sandbox.ns(),
                "{metadata: {labels: {pod-security.kubernetes.io/warn: restricted}}}");
  Objects objects =
      rendered({"networkPolicy.enabled=true", "networkPolicy.apiServer[0].ipBlock.cidr=10.0.0.0/28",
                "networkPolicy.extraEgress[0].ports[0].port=22", "proxy.https=http://proxy:3128",
                "monitoring.dashboard.enabled=true", "watchNamespaces={shop}", "nodeSelector.pool=system",
                "priorityClassName=high", "imagePullSecrets[0].name=pull", "webhook.certificate.source=secret",
                "webhook.certificate.secretName=mine", "webhook.certificate.caBundle=PEM"},
               sandbox.ns());
  std::string manifest;
  for (const Json& object : objects) {
    const std::string kind = text_at(object, "kind");
    if (kind != "CustomResourceDefinition" && kind != "Pod") manifest += "---\n" + to_yaml(object);
  }
  const Finished applied = sandbox.cluster().kubectl(
      {"apply", "--server-side", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"}, manifest);
  CHECK_THAT(output_of(applied), ContainsSubstring("networkpolicy") && ContainsSubstring("trimtab-dashboard"));
}

TEST_CASE("kustomize changes the image everywhere that the plain manifests name it") {
  const TemporaryFolder overlay = must(TemporaryFolder::make());
  must(write_file(overlay.path() / "kustomization.yaml",
                  fmt::format("resources: [{}]\nimages: [{{name: trimtab, newName: example.com/op, newTag: v9}}]",
                              std::filesystem::relative("deploy", overlay.path()).string())));
  const Objects objects = must(parse_yaml_documents(output_of(run({"kubectl", "kustomize", overlay.path()}))));
  const Json container = of_kind(objects, "Deployment").at(0)["spec"]["template"]["spec"]["containers"][0];
  CHECK(container["image"] == "example.com/op:v9");
  CHECK(container["env"][0] == yaml("{name: TRIMTAB_IMAGE, value: 'example.com/op:v9'}"));
}

TEST_CASE("the chart names the binary's version") {
  const Json about = must(parse_yaml(must(read_file(Path(chart) / "Chart.yaml"))));
  CHECK(output_of(run({built("trimtab"), "version"})) == "trimtab " + text_at(about, "appVersion") + "\n");
}

}  // namespace
}  // namespace trimtab
