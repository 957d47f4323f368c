#include "families/sriov/attachment.hpp"
#include "support/operator.hpp"

namespace trimtab::sriov {
namespace {

using namespace test;

// doctor looks for sriov-network-operator in the whole cluster, so the test has one of its own.
TEST_CASE("beside sriov-network-operator, doctor explains why a network has no attachment, or a wrong one") {
  const Sandbox test(Cluster::own());
  const std::string upstream = test.add_namespace("upstream");
  const auto run_trimtab = [&](const Strings& mode) {
    return std::make_unique<Operator>(
        test,
        OperatorOptions{
            .families = "sriov", .family_flags = mode, .flags = {"--leader-elect=true"}, .also_watch = {upstream}});
  };
  const auto causes = [&] {
    const Finished asked = run({built("trimtab"), "doctor", "--kubeconfig", test.cluster().kubeconfig(), "-o=json",
                                "--operator-namespace", test.ns(), "-n", upstream, "sriovnetwork/edge"});
    Strings found;
    for (const Json report = must(parse_json(asked.output)); const Json& finding : at(report, "findings"))
      found.push_back(text_at(finding, "reason") + ": " + text_at(finding, "cause"));
    return join(found, "\n");
  };
  const auto change_upstream = [&](const char* change, const char* subresource = "") {
    test.patch(kube::builtin::deployments, upstream + "/helm-release", change, subresource);
  };

  auto trimtab = run_trimtab({"--network-check-only"});
  test.await(kube::builtin::leases, "trimtab");
  test.apply(R"({apiVersion: sriovnetwork.openshift.io/v1, kind: SriovNetwork,
    metadata: {name: edge, namespace: $NS-upstream}, spec: {resourceName: cx6, vlan: 7}})");
  CHECK_THAT(causes(), ContainsSubstring("AttachmentMissing") && ContainsSubstring("is not installed"));

  test.apply(R"({apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-release, namespace: $NS-upstream}, spec: {
    selector: {matchLabels: {name: sriov-network-operator}}, template: {metadata: {labels: {name: sriov-network-operator}},
    spec: {serviceAccountName: robot, containers: [{name: c, image: i, env: [{name: RESOURCE_PREFIX, value: example.com}]}]}}}})");
  CHECK_THAT(causes(), ContainsSubstring("helm-release has no pod available"));
  change_upstream("status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}", "status");
  CHECK_THAT(causes(),
             ContainsSubstring("robot may not") && ContainsSubstring("create network-attachment-definitions"));
  output_of(test.cluster().kubectl({"create", "clusterrolebinding", "robot", "--clusterrole=cluster-admin",
                                    "--serviceaccount=" + upstream + ":robot"}));
  EVENTUALLY(causes().contains("has the rights that it needs"));

  test.patch(sriov_networks, upstream + "/edge", "spec: {ipam: '{oops'}");
  CHECK_THAT(causes(), ContainsSubstring("InvalidNetwork") && ContainsSubstring("spec.ipam: not valid JSON"));
  test.patch(sriov_networks, upstream + "/edge", "spec: {ipam: null, networkNamespace: $NS-shop}");
  CHECK_THAT(causes(), ContainsSubstring("NamespaceNotFound"));

  const std::string shop = test.add_namespace("shop");
  const auto attach = [&](const std::string& owner, int vlan) {
    Json attachment = kube::new_object(attachments, {shop, "edge"});
    attachment["metadata"]["annotations"] = {{resource_name_annotation, "example.com/cx6"}, {owner_annotation, owner}};
    attachment["spec"]["config"] = to_text(yaml(fmt::format(
        "{{cniVersion: 0.3.1, name: edge, type: sriov, vlan: {}, vlanQoS: 0, logLevel: info, ipam: {{}}}}", vlan)));
    must(test.client().apply({attachments, {shop, "edge"}}, attachment));
  };
  attach("OVSNetwork.sriovnetwork.openshift.io/" + shop + "/edge", 7);
  CHECK_THAT(causes(), ContainsSubstring("NameClash") && ContainsSubstring("OVSNetwork"));
  attach("", 8);
  CHECK_THAT(causes(), ContainsSubstring("AttachmentWrong") && ContainsSubstring("differs at /vlan;"));
  attach("", 7);

  test.apply("{apiVersion: v1, kind: Node, metadata: {name: a}}");
  const auto offer = [&](const char* resources) {
    test.patch({"", "v1", "Node", "nodes", false}, "a", fmt::format("status: {{allocatable: {{{}}}}}", resources),
               "status");
  };
  offer("example.com/cx5: '8', example.com/cx6: '0'");
  CHECK_THAT(causes(),
             ContainsSubstring("no node offers example.com/cx6") && ContainsSubstring("offer example.com/cx5"));
  offer("example.com/cx6: '8'");
  CHECK_THAT(causes(), Catch::Matchers::StartsWith("WebhookOff") && !ContainsSubstring("\n"));
  CHECK(trimtab->writes().empty());

  trimtab.reset();
  test.remove(kube::builtin::leases, "trimtab");
  CHECK_THAT(causes(), ContainsSubstring("NoOperator") && !ContainsSubstring("TwoOperators"));
  trimtab = run_trimtab({});
  EVENTUALLY(
      causes().contains("both reconcile it, and undo each other's writes; run trimtab with --network-check-only"));

  INFO("a network that an earlier version has called Ready");
  trimtab.reset();
  change_upstream("spec: {replicas: 0}");
  test.patch(sriov_networks, upstream + "/edge", "spec: {resourceName: example.com/cx6}");
  test.patch(sriov_networks, upstream + "/edge",
             "status: {conditions: [{type: Ready, status: 'True', reason: NetworkReady, message: '', "
             "observedGeneration: 99, lastTransitionTime: '2020-01-01T00:00:00Z'}]}",
             "status");
  CHECK_THAT(causes(), ContainsSubstring("this version of trimtab refuses it: spec.resourceName"));
}

}  // namespace
}  // namespace trimtab::sriov
