#include <fstream>

#include "admission/certificates.hpp"
#include "clinic.hpp"

namespace trimtab::inspect {
namespace {

using kube::builtin::validating_webhooks;
using sriov::sriov_networks;

TEST_CASE("a healthy cluster with every family has no finding, and doctor stores nothing in it") {
  const TemporaryFolder disks = must(TemporaryFolder::make());
  const Clinic clinic({.families = "nodetask,platform,spawner,sriov,vm", .flags = {"--lima-home", disks.path()}});
  clinic.apply(must(read_file("config/samples/sriov.yaml")));
  clinic.await_ready(sriov_networks, "storage");
  clinic.apply(R"(
{apiVersion: v1, kind: ServiceAccount, metadata: {name: admin}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: $NS-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: admin, namespace: $NS}])");
  EVENTUALLY(clinic.cluster().allows({clinic.ns(), "admin"}, "get", kube::builtin::secrets, ""));
  const Strings as_admin{"--kubeconfig", clinic.kubeconfig_of("admin")};

  const Json report = clinic.await_findings({}, as_admin);
  CHECK(report["unchecked"] == Json::array());
  CHECK(report["objectsChecked"] == 3);
  CHECK_THAT(to_text(report["operators"]), ContainsSubstring("nodetask, platform, spawner, sriov, vm"));
  CHECK_THAT(output_of(clinic.ask("doctor", as_admin)), ContainsSubstring("No problem"));
  for (const char* family : {"nodetask", "platform", "spawner", "sriov", "vm"})
    CHECK(clinic.trimtab.metric("trimtab_admission_reviews_total", fmt::format(".{}.", family)) > 0);

  std::set<std::string> requests;
  std::ifstream audit(clinic.cluster().folder() / "audit.log");
  for (std::string line; std::getline(audit, line) && !audit.eof();) {
    if (!line.contains(fmt::format(R"("username":"system:serviceaccount:{}:admin")", clinic.ns()))) continue;
    const std::string uri = text_at(must(parse_json(line)), "requestURI");
    requests.insert(uri.ends_with("?dryRun=All") ? "dry run" : uri.substr(0, uri.find('?')));
  }
  CHECK(requests == std::set<std::string>{"dry run", "/apis/authorization.k8s.io/v1/subjectaccessreviews"});
}

TEST_CASE("an operator that is down is the one cause of held deletions and refused writes") {
  Clinic clinic({.families = "sriov", .flags = {"--leader-election-lease=6s"}});
  clinic.network("going");
  clinic.await_ready(sriov_networks, "going");
  SECTION("killed") { clinic.trimtab.kill(); }
  SECTION("stopped") { REQUIRE(clinic.trimtab.stop() == 0); }
  clinic.remove(sriov_networks, "going");

  const Json finding = clinic.await_finding("OperatorDown");
  CHECK(strings_of(finding["affects"]) == Strings{"SriovNetwork " + clinic.ns() + "/going"});
  CHECK_THAT(to_text(finding["details"]), ContainsSubstring("failed calling webhook"));
  CHECK_THAT(to_text(finding["fixes"]), ContainsSubstring("trimtab run") && ContainsSubstring("--controllers=sriov"));
}

TEST_CASE_METHOD(Clinic, "a family that is off, a namespace that is not watched and a wrong home are named") {
  apply("{apiVersion: platform.pequod.io/v1alpha1, kind: ResourceGraph, metadata: {name: lone}, spec: {nodes: []}}");
  const Json disabled = await_finding("FamilyDisabled", {"rg/lone"});
  CHECK(disabled["severity"] == "problem");
  CHECK_THAT(to_text(disabled["fixes"]), ContainsSubstring("--controllers=sriov,platform"));
  await_finding("FamilyDisabled");
  await_findings({}, {"--controllers", "sriov"});

  const std::string far = add_namespace("far");
  network(far + "/one");
  network(far + "/two");
  const Json unwatched = await_finding("NamespaceNotWatched", {"-n", far});
  CHECK(unwatched["affects"].size() == 2);
  CHECK_THAT(to_text(unwatched["fixes"]), ContainsSubstring("," + far));

  CHECK(await_finding("NoOperator", {"-n", far, "--operator-namespace", far})["affects"].size() == 2);
}

TEST_CASE_METHOD(Clinic, "a second operator for the same objects is a problem, and its lack of a webhook a warning") {
  const Operator second(
      *this, {.families = "sriov",
              .flags = {"--leader-elect=true", "--leader-election-id=second", "--webhook-configuration=" + ns()},
              .own_namespace = home,
              .account = "second"});
  CHECK(await_findings({"OperatorsOverlap", "WebhookOff"})["findings"][1]["severity"] == "warning");
}

TEST_CASE_METHOD(Clinic, "a family that runs outside the cluster, beside the main install, is found by its lease") {
  const std::string desk = add_namespace("desk");
  const TemporaryFolder disks = must(TemporaryFolder::make());
  Operator machines(
      *this, {.families = "vm",
              .flags = {"--leader-elect=true", "--leader-election-id=trimtab-vm", "--leader-election-lease=6s",
                        "--lima-home", disks.path(), "--webhook-configuration=" + trimtab.webhook_configuration()},
              .own_namespace = desk,
              .account = "machines"});
  await(kube::builtin::leases, desk + "/trimtab-vm");
  apply(
      "{apiVersion: lima.rancherdesktop.io/v1alpha1, kind: LimaVM, metadata: {name: a}, spec: {templateRef: {name: "
      "b}}}");
  await_condition({"lima.rancherdesktop.io", "v1alpha1", "LimaVM", "limavms"}, "a", "Ready", "False");
  CHECK(!std::ranges::contains(reasons_in(doctor()), "FamilyDisabled"));

  const Json off = await_finding("WebhookOff", {"--operator-namespace", desk, "-n", desk});
  CHECK(off["severity"] == "warning");
  CHECK_THAT(to_text(off["fixes"]), !ContainsSubstring("delete") && ContainsSubstring(desk + "-trimtab-vm"));

  REQUIRE(machines.stop() == 0);
  CHECK(
      std::ranges::contains(at(doctor(), "findings"), "OperatorDown Lease " + desk + "/trimtab-vm",
                            [](const Json& each) { return text_at(each, "reason") + " " + text_at(each, "object"); }));
}

TEST_CASE_METHOD(Clinic, "a network that trimtab reconciles is a problem if no node offers its resource") {
  network("edge");
  patch(sriov_networks, "edge", "spec: {resourceName: cx7}");
  await_ready(sriov_networks, "edge");
  CHECK_THAT(text_at(await_finding("ResourceNotOffered"), "cause"),
             ContainsSubstring("no node offers openshift.io/cx7") && ContainsSubstring("offer openshift.io/cx6"));
}

TEST_CASE("a generation that a running operator has not seen is a problem once the grace has passed") {
  Clinic clinic({.families = "sriov", .behind_proxy = true});
  clinic.network("edge");
  clinic.await_ready(sriov_networks, "edge");
  // It keeps its lease, and cannot get its status writes through.
  clinic.trimtab.proxy().inject("PATCH", "/status", {.reply = status_reply(500, "InternalError")}, 1000);
  clinic.network("edge", "vlan: 7");

  const Json finding = clinic.await_finding("NotSeen", {"sriovnetwork/edge", "--grace", "0s"});
  CHECK(finding["check"] == "generation");
  CHECK(finding["cause"] == "its status is of generation 1, and its spec of generation 2");
}

TEST_CASE_METHOD(Clinic, "a missing permission is the cause of the failures that follow, and its command grants it") {
  trimtab.revoke(sriov::attachments, "patch");
  network("edge");
  await_condition(sriov_networks, "edge", "Ready", "False");

  const Json finding = await_finding("PermissionMissing");
  CHECK_THAT(to_text(finding["details"]), ContainsSubstring("patch on network-attachment-definitions.k8s.cni.cncf.io"));
  CHECK(strings_of(finding["affects"]) == Strings{"SriovNetwork " + ns() + "/edge"});
  mend(finding);
  await_ready(sriov_networks, "edge");
  await_findings({});
}

TEST_CASE_METHOD(Clinic, "rights that reach the watched namespaces are enough until an object targets another") {
  for (const std::string& watched : {ns(), home}) {
    apply(fmt::format(R"(
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: local, namespace: {0}}}
rules: [{{apiGroups: [k8s.cni.cncf.io], resources: ["*"], verbs: [patch]}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: local, namespace: {0}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: local}}
subjects: [{{kind: ServiceAccount, name: $NS, namespace: $NS-home}}])",
                      watched));
  }
  Json rules = get(kube::builtin::cluster_roles, trimtab.cluster_role())["rules"];
  for (Json& rule : rules) {
    if (rule["resources"][0] == sriov::attachments.plural)
      rule["verbs"] = Strings{"create", "delete", "get", "list", "watch"};
  }
  patch(kube::builtin::cluster_roles, trimtab.cluster_role(), to_text({{"rules", rules}}));
  EVENTUALLY(!cluster().allows(trimtab.account(), "patch", sriov::attachments, ""));
  await_findings({}, {"-n", home});

  const std::string tenant = add_namespace("tenant");
  network(home + "/edge", "networkNamespace: " + tenant);
  CHECK(strings_of(await_finding("PermissionMissing", {"sriovnetwork/edge", "-n", home})["details"]) ==
        Strings{"patch on network-attachment-definitions.k8s.cni.cncf.io in " + tenant});
}

TEST_CASE_METHOD(Clinic,
                 "a webhook that is open, leads nowhere or is not registered is named, and its command mends it") {
  const auto change = [&](const std::string& operation) {
    output_of(cluster().kubectl({"patch", validating_webhooks.plural, trimtab.webhook_configuration(), "--type=json",
                                 "-p", "[" + operation + "]"}));
  };
  change(
      "{op: add, path: /webhooks/0/failurePolicy, value: Ignore}, "
      "{op: add, path: /webhooks/1/namespaceSelector, value: {matchLabels: {checked: only}}}");
  const Json open = await_finding("WebhookFailsOpen");
  CHECK_THAT(to_text(open["details"]), ContainsSubstring("lets writes through") && ContainsSubstring("leaves out"));
  mend(open);
  await_findings({});

  const int closed_port = std::stoi(output_of(run({"deploy/local/control-plane.sh", "free-port", folder.path()})));
  change(fmt::format("{{op: add, path: /webhooks/2/clientConfig/url, value: 'https://127.0.0.1:{}/validate/x'}}",
                     closed_port));
  const Json unreachable = await_finding("WebhookUnreachable");
  CHECK_THAT(text_at(unreachable, "cause"), ContainsSubstring("connection refused"));
  mend(unreachable);
  await_findings({});

  remove(validating_webhooks, trimtab.webhook_configuration());
  CHECK_THAT(to_text(await_finding("WebhookNotRegistered")["fixes"]),
             ContainsSubstring(fmt::format("--url https://127.0.0.1:{}", trimtab.webhook_port())));
}

TEST_CASE("a certificate that is not trusted, or has expired, is named, and the command publishes its CA") {
  const TemporaryFolder files = must(TemporaryFolder::make());
  const auto serve = [&](Timestamp expiry) {
    const admission::Issued issued = must(admission::issue_certificate({"127.0.0.1"}, expiry, wall_clock() - 48h));
    must(write_file(files.path() / "tls.key", issued.pair.key));
    must(write_file(files.path() / "tls.crt", issued.pair.certificate));
    must(write_file(files.path() / "ca.crt", issued.authority));
  };
  serve(wall_clock() + 24h);
  Clinic clinic({.families = "sriov", .flags = {"--webhook-cert-dir", files.path()}, .started = false});
  clinic.trimtab.launch();
  clinic.await(kube::builtin::leases, clinic.home + "/trimtab");

  Json finding = clinic.await_finding("CertificateInvalid");
  CHECK_THAT(text_at(finding, "cause"), ContainsSubstring("unknown authority"));
  Json& command = finding["fixes"][0]["command"];
  command = "cd " + files.path().string() + " && " + text_of(command);
  clinic.mend(finding);
  clinic.await_findings({});

  serve(wall_clock() - 24h);
  clinic.mend(finding);
  CHECK_THAT(text_at(clinic.await_finding("CertificateInvalid"), "cause"), ContainsSubstring("expired"));
}

TEST_CASE("a Helm release of any name is examined through its Deployment, and mended with its own manifests") {
  const Clinic clinic({.families = "sriov", .started = false}, Cluster::own());
  const std::string ns = clinic.add_namespace("ops");
  must(clinic.client().send({.method = "DELETE", .target = kube::path_of({validating_webhooks})}));
  const Strings there{"--operator-namespace", ns, "-A"};
  output_of(
      run({"helm", "install", "blue", "charts/trimtab", "-n", ns, "--kubeconfig", clinic.cluster().kubeconfig(),
           "--set", "controllers.nodetask.enabled=false,controllers.platform.enabled=false", "--set",
           "controllers.spawner.enabled=false,controllers.sriov.crds=false,replicas=1",
           // No Service is dialled: with an unusable bundle the API server never calls.
           "--set",
           "webhook.certificate.source=secret,webhook.certificate.secretName=tls,webhook.certificate.caBundle=none"}));
  CHECK_THAT(to_text(clinic.await_finding("NoOperator")["fixes"]), ContainsSubstring("--operator-namespace " + ns));

  clinic.patch(kube::builtin::deployments, ns + "/blue-trimtab", "{spec: {replicas: 0}}");
  const Json down = clinic.await_finding("OperatorDown", there);
  CHECK(down["object"] == "Deployment " + ns + "/blue-trimtab");
  clinic.mend(down);
  CHECK(clinic.get(kube::builtin::deployments, ns + "/blue-trimtab")["spec"]["replicas"] == 1);

  // Each of these keeps it from starting, so it is they that are reported.
  clinic.remove(validating_webhooks, "blue-trimtab");
  clinic.mend(clinic.await_finding("WebhookNotRegistered", there));
  clinic.remove(kube::builtin::role_bindings, ns + "/blue-trimtab");
  clinic.mend(clinic.await_finding("PermissionMissing", there));

  clinic.remove(kube::builtin::crds, sriov::ovs_networks.full_name());
  clinic.remove(kube::builtin::crds, sriov::attachments.full_name());
  const Json report = clinic.await_findings({"CRDMissing", "CRDMissing", "OperatorDown"}, there);
  clinic.await_findings({"CRDMissing", "CRDMissing", "OperatorDown"}, {"ovsnetwork/any", "--operator-namespace", ns});
  clinic.mend(report["findings"][0]);
  clinic.mend(report["findings"][1]);
  clinic.await_finding("OperatorDown", there);

  clinic.crash_pod_of(ns + "/blue-trimtab");
  const Json crashing = clinic.await_finding("OperatorDown", there);
  CHECK_THAT(to_text(crashing["details"]), ContainsSubstring("exited with 137 (OOMKilled)"));
  CHECK_THAT(to_text(crashing["fixes"]), ContainsSubstring("-c trimtab --tail=50 --previous"));

  clinic.apply("{apiVersion: kelos.dev/v1alpha1, kind: AgentConfig, metadata: {name: lone}, spec: {}}");
  const Json disabled = clinic.await_finding("FamilyDisabled", {"agentconfig/lone", "--operator-namespace", ns});
  CHECK_THAT(to_text(disabled["fixes"]),
             ContainsSubstring("helm upgrade blue") && ContainsSubstring("controllers.spawner.enabled=true"));
}

TEST_CASE_METHOD(Clinic, "a user with few rights learns what is wrong with an object, and what could not be checked") {
  apply("{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {name: edge}}");
  network("edge");
  user("tenant", "[{apiGroups: [sriovnetwork.openshift.io], resources: [sriovnetworks], verbs: [get]}]");

  const Json report = await_findings({"NetworkAttachmentDefinitionInvalid"},
                                     {"sriovnetwork", "edge", "--kubeconfig", kubeconfig_of("tenant")});
  const std::string unchecked = to_text(report["unchecked"]);
  for (const char* what : {"holds its lease", "operator's permissions", "webhook is registered", "webhook answers",
                           "target namespaces", "recent warnings", "is forbidden"})
    CHECK_THAT(unchecked, ContainsSubstring(what));
}

TEST_CASE_METHOD(Clinic,
                 "an operator that has left no profile on its lease is found, and the rest is said to be unchecked") {
  patch(kube::builtin::leases, home + "/trimtab", "{metadata: {annotations: null}}");
  const Json report = await_findings({});
  CHECK(report["operators"].size() == 1);
  CHECK_THAT(to_text(report["unchecked"]), ContainsSubstring("which families and namespaces"));
}

}  // namespace
}  // namespace trimtab::inspect
