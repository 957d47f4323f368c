#include "families/sriov/attachment.hpp"
#include "support/backup.hpp"
#include "support/operator.hpp"

namespace trimtab::sriov {
namespace {

using namespace test;

constexpr const char* invalid_reason = "NetworkAttachmentDefinitionInvalid";
constexpr const char* record = "operator.sriovnetwork.openshift.io/last-network-namespace";

std::string manifest(const std::string& name, const std::string& spec, const kube::Resource& kind = sriov_networks,
                     const std::string& ns = "$NS") {
  return fmt::format(
      "{{apiVersion: sriovnetwork.openshift.io/v1, kind: {}, metadata: {{name: {}, namespace: {}}}, spec: {{{}}}}}",
      kind.kind, name, ns, spec);
}

std::string handmade_attachment(const std::string& name, const std::string& resource_name) {
  return fmt::format(R"({{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, spec: {{config: mine}},
    metadata: {{name: {}, annotations: {{k8s.v1.cni.cncf.io/resourceName: {}}}}}}})",
                     name, resource_name);
}

/// A merge patch that gives an attachment the owner annotation, as sriov-network-operator writes it.
std::string owned_by_network(const std::string& name) {
  return fmt::format("{{metadata: {{annotations: {{{}: SriovNetwork.sriovnetwork.openshift.io/$NS/{}}}}}}}",
                     owner_annotation, name);
}

struct Networks : Sandbox {
  explicit Networks(std::shared_ptr<Cluster> cluster = Cluster::shared(), bool started = true)
      : Sandbox(std::move(cluster)),
        trimtab(*this, {.families = "sriov", .also_watch = {ns() + "-tenant"}, .started = started}) {}

  /// A failure must show in three places: the condition, an event and the log.
  void expect_reported(const kube::Resource& kind, const std::string& name, const std::string& reason,
                       const std::string& cause) const {
    CHECK_THAT(await_failure(kind, name, reason), ContainsSubstring(cause));
    const auto warnings = events(name);
    CHECK(std::ranges::any_of(warnings, [&](const Json& event) {
      return text_at(event, "type") == "Warning" && text_at(event, "reason") == reason &&
             text_at(event, "message").contains(cause);
    }));
    const auto lines = split(trimtab.log(), '\n');
    CHECK(std::ranges::any_of(
        lines, [&](const std::string& line) { return line.contains("reconcile failed") && line.contains(cause); }));
  }

  Operator trimtab;
};

TEST_CASE_METHOD(Networks, "a new network of any kind costs three writes and no event, and then nothing") {
  const kube::Resource kind = GENERATE(sriov_networks, ib_networks, ovs_networks);
  const Json network = apply(manifest("edge", "resourceName: cx6", kind));
  await_ready(kind, "edge");
  trimtab.expect_quiet([&] { trimtab.restart(); });

  const kube::Key key{ns(), "edge"};
  CHECK(trimtab.writes() == std::vector<Write>{{"patch", kind.plural, key, 200},
                                               {"patch", attachments.plural, key, 201},
                                               {"patch", kind.plural + "/status", key, 200}});
  CHECK(events("edge").empty());
  CHECK(integer_at(network, "status", "observedGeneration") == -1);
  CHECK(integer_at(get(kind, "edge"), "status", "observedGeneration") == 1);
  const Json attachment = get(attachments, "edge");
  CHECK(kube::annotation_of(attachment, resource_name_annotation) == "openshift.io/cx6");
  CHECK(kube::annotation_of(attachment, owner_annotation) ==
        kind.kind + ".sriovnetwork.openshift.io/" + ns() + "/edge");
  CHECK(at(attachment, "metadata", "labels").is_null());
  CHECK(at(attachment, "metadata", "ownerReferences") == Json::array({{{"apiVersion", kind.api_version()},
                                                                       {"kind", kind.kind},
                                                                       {"name", "edge"},
                                                                       {"uid", kube::uid_of(network)}}}));

  remove(kind, "edge");
  await_gone(kind, "edge");
  CHECK(get(attachments, "edge").is_null());
}

TEST_CASE_METHOD(Networks, "an attachment follows its network to another namespace, and goes with it") {
  const std::string first = add_namespace("a");
  const std::string second = add_namespace("b");
  apply(manifest("edge", "resourceName: cx6, networkNamespace: " + first));
  patch(sriov_networks, "edge", "{metadata: {annotations: {team: blue}}}");
  await_ready(sriov_networks, "edge");
  CHECK(at(await(attachments, first + "/edge"), "metadata", "ownerReferences").is_null());

  patch(sriov_networks, "edge", "{spec: {networkNamespace: $NS-b}}");
  await_ready(sriov_networks, "edge");
  CHECK(get(attachments, first + "/edge").is_null());
  CHECK(!get(attachments, second + "/edge").is_null());
  CHECK(kube::annotation_of(get(sriov_networks, "edge"), record) == second);
  CHECK(kube::annotation_of(get(sriov_networks, "edge"), "team") == "blue");

  // With no operator watching, the spec moves on, and only the record says where the attachment is.
  REQUIRE(trimtab.stop() == 0);
  patch(sriov_networks, "edge", "{spec: {networkNamespace: $NS-a}}");
  remove(sriov_networks, "edge");
  trimtab.start();
  await_gone(sriov_networks, "edge");
  CHECK(get(attachments, second + "/edge").is_null());
}

TEST_CASE_METHOD(Networks,
                 "an orphaning delete leaves the attachment, also one that happens while the operator is down") {
  add_namespace("a");
  const auto orphan = [&](const char* name) {
    output_of(cluster().kubectl({"-n", ns(), "delete", "sriovnetwork", name, "--cascade=orphan", "--wait=false"}));
  };
  for (const char* name : {"near", "unseen"}) apply(manifest(name, "resourceName: cx6"));
  apply(manifest("far", "resourceName: cx6, networkNamespace: $NS-a"));
  for (const char* name : {"near", "far", "unseen"}) await_ready(sriov_networks, name);
  for (const char* name : {"near", "far"}) {
    orphan(name);
    await_gone(sriov_networks, name);
  }
  REQUIRE(trimtab.stop() == 0);
  orphan("unseen");
  await(sriov_networks, "unseen", [](const Json& found) { return !kube::has_finalizer(found, "orphan"); });
  trimtab.start();
  await_gone(sriov_networks, "unseen");
  for (const std::string& name : Strings{"near", "unseen", ns() + "-a/far"}) {
    CHECK(at(await(attachments, name), "metadata", "ownerReferences").is_null());
  }
}

TEST_CASE_METHOD(Networks, "an edited attachment is repaired and a deleted one made again, and what others add stays") {
  apply(manifest("edge", "resourceName: cx6, vlan: 7"));
  await_ready(sriov_networks, "edge");
  const Json original = get(attachments, "edge");
  CHECK_THAT(text_at(original, "spec", "config"), ContainsSubstring(R"("logLevel": "info")"));

  patch(attachments, "edge",
        "{spec: {config: '{}'}, metadata: {labels: {team: blue}, annotations: {sriovnetwork.openshift.io/owner-ref: "
        "null}}}");
  const Json repaired =
      await(attachments, "edge", [&](const Json& found) { return at(found, "spec") == at(original, "spec"); });
  CHECK(at(repaired, "metadata", "annotations") == at(original, "metadata", "annotations"));
  CHECK(kube::label_of(repaired, "team") == "blue");

  remove(attachments, "edge");
  await(attachments, "edge", [&](const Json& found) { return kube::uid_of(found) != kube::uid_of(original); });
}

TEST_CASE_METHOD(Networks, "bad JSON names its field, keeps the attachment, and heals with the next edit") {
  const std::string field = GENERATE("ipam", "capabilities", "metaPlugins");
  apply(manifest("edge", "resourceName: cx6"));
  await_ready(sriov_networks, "edge");
  const Json before = get(attachments, "edge");
  patch(sriov_networks, "edge", fmt::format("{{spec: {{{}: '{{oops'}}}}", field));
  expect_reported(sriov_networks, "edge", invalid_reason, "spec." + field + ": not valid JSON");
  CHECK(get(attachments, "edge") == before);
  trimtab.expect_quiet([&] { trimtab.restart(); });
  patch(sriov_networks, "edge", fmt::format("{{spec: {{{}: ''}}}}", field));
  await_ready(sriov_networks, "edge");
}

TEST_CASE_METHOD(Networks, "only a network in the operator's namespace may name another") {
  const std::string tenant = add_namespace("tenant");
  apply(manifest("edge", "resourceName: cx6, networkNamespace: $NS", sriov_networks, tenant));
  expect_reported(sriov_networks, tenant + "/edge", invalid_reason, "spec.networkNamespace: must be empty");
  CHECK(get(attachments, "edge").is_null());
  CHECK_THAT(await_failure(sriov_networks, tenant + "/edge", invalid_reason),
             ContainsSubstring("--network-operator-namespace=" + tenant));
}

TEST_CASE_METHOD(Sandbox, "a flag names the namespace whose networks may name another") {
  const std::string upstream = add_namespace("upstream");
  const Operator trimtab(
      *this, {.families = "sriov", .flags = {"--network-operator-namespace", upstream}, .also_watch = {upstream}});
  apply(manifest("edge", "resourceName: cx6, networkNamespace: $NS", sriov_networks, upstream));
  apply(manifest("near", "resourceName: cx6, networkNamespace: " + upstream));
  await_ready(sriov_networks, upstream + "/edge");
  CHECK(!get(attachments, "edge").is_null());
  CHECK_THAT(await_failure(sriov_networks, "near", invalid_reason), ContainsSubstring("takes to be " + upstream));
}

TEST_CASE_METHOD(Networks,
                 "another operator's attachment with another prefix is left as it is, and the network says why") {
  apply(handmade_attachment("edge", "example.com/cx6"));
  if (GENERATE(false, true)) patch(attachments, "edge", owned_by_network("edge"));
  const Json before = get(attachments, "edge");
  apply(manifest("edge", "resourceName: cx6"));
  expect_reported(sriov_networks, "edge", "ResourcePrefixMismatch", "--resource-prefix=example.com");
  CHECK(get(attachments, "edge") == before);
  remove(attachments, "edge");
  await_ready(sriov_networks, "edge");
}

TEST_CASE("a network that is being deleted at takeover takes its attachment with it, and no other") {
  Networks test(Cluster::shared(), false);
  const std::string tenant = test.add_namespace("tenant");
  const auto deleting = [&](const std::string& name, const std::string& spec, const std::string& ns = "$NS") {
    const kube::Key key = kube::key_of(test.apply(manifest(name, "resourceName: cx6, " + spec, sriov_networks, ns)));
    test.patch(sriov_networks, key.text(),
               "{metadata: {finalizers: [netattdef.finalizers.sriovnetwork.openshift.io]}}");
    test.remove(sriov_networks, key.text());
  };
  for (const char* name : {"unowned", "unlinked", "victim"}) test.apply(handmade_attachment(name, "openshift.io/cx6"));
  test.patch(attachments, "unlinked", owned_by_network("unlinked"));
  test.apply(handmade_attachment("far, namespace: " + tenant, "openshift.io/cx6"));
  test.apply(handmade_attachment("foreign", "example.com/mine"));
  for (const char* name : {"unowned", "unlinked", "foreign"}) deleting(name, "");
  deleting("far", "networkNamespace: " + tenant);
  deleting("victim", "networkNamespace: $NS", tenant);

  test.trimtab.start();
  for (const std::string& name : Strings{"unowned", "unlinked", "foreign", "far", tenant + "/victim"})
    test.await_gone(sriov_networks, name);
  for (const std::string& name : Strings{"unowned", "unlinked", tenant + "/far"})
    CHECK(test.get(attachments, name).is_null());
  for (const char* name : {"foreign", "victim"}) CHECK(!test.get(attachments, name).is_null());
}

TEST_CASE_METHOD(Networks, "a network whose attachment another operator keeps replacing names the check-only mode") {
  apply(manifest("edge", "resourceName: cx6"));
  await_ready(sriov_networks, "edge");
  const auto replace_as_upstream = [&] {
    patch(attachments, "edge", "{metadata: {annotations: {trimtab.dev/applied-hash: null}}}");
    return text_at(kube::find_condition(at(get(sriov_networks, "edge"), "status"), "Ready"), "message");
  };
  EVENTUALLY(replace_as_upstream().contains("both reconcile this network: run trimtab with --network-check-only"));
}

TEST_CASE_METHOD(Networks, "a restored network takes back its own attachment, in either order, and not a namesake's") {
  apply(manifest("edge", R"(resourceName: cx6, ipam: '{"type": "whereabouts"}')"));
  CHECK_THAT(text_at(await_condition(sriov_networks, "edge", "Ready", "True"), "message"),
             ContainsSubstring("spec.ipam: has no range"));
  apply(manifest("edge", "resourceName: cx6", ovs_networks));
  await_failure(ovs_networks, "edge", invalid_reason);
  REQUIRE(trimtab.stop() == 0);
  auto saved =
      save_and_wipe(cluster(), {get(attachments, "edge"), get(ovs_networks, "edge"), get(sriov_networks, "edge")});
  const bool attachment_first = GENERATE(false, true);
  restore(cluster(), {saved.at(attachment_first ? 0 : 2), saved.at(attachment_first ? 1 : 0)});
  const std::string uid = kube::uid_of(get(attachments, "edge"));
  trimtab.start();
  if (attachment_first) await_failure(ovs_networks, "edge", invalid_reason);
  restore(cluster(), {saved.at(attachment_first ? 2 : 1)});
  await_ready(sriov_networks, "edge");
  await_failure(ovs_networks, "edge", invalid_reason);
  const Json attachment = get(attachments, "edge");
  CHECK((kube::uid_of(attachment) == uid && at(attachment, "spec") == at(saved.at(0), "spec")));
  CHECK(kube::has_owner(attachment, kube::uid_of(get(sriov_networks, "edge"))));
}

TEST_CASE_METHOD(Sandbox, "in check-only mode networks and their authors are checked, and nothing is written") {
  const bool strict = GENERATE(false, true);
  Strings flags{"--network-check-only"};
  if (!strict) flags.emplace_back("--network-require-author-rights=false");
  const Operator trimtab(*this, {.families = "sriov", .family_flags = flags, .webhook = true});
  const auto create = [&](const std::string& spec, const Strings& more = {}) {
    Strings arguments{"create", "--validate=false", "-f", "-"};
    arguments.append_range(more);
    return cluster().kubectl(arguments, "---\n" + manifest("edge", "resourceName: cx6, " + spec, sriov_networks, ns()));
  };
  CHECK_THAT(create("ipam: '{oops'").errors, ContainsSubstring("spec.ipam: not valid JSON"));
  CHECK_THAT(create("vlanQoS: 1").errors, ContainsSubstring("denied the request: spec.vlanQoS: needs a vlan"));
  CHECK_THAT(create(R"(ipam: '{"type": "whereabouts"}')", {"--dry-run=server"}).errors,
             ContainsSubstring("Warning: spec.ipam: has no range"));

  user("tenant", "[{apiGroups: [sriovnetwork.openshift.io], resources: [sriovnetworks], verbs: [create]}]");
  const Finished borrowed = create("", {"--dry-run=server", "--as=system:serviceaccount:" + ns() + ":tenant"});
  CHECK_THAT(borrowed.errors, ContainsSubstring("tenant may not create network-attachment-definitions"));
  CHECK((borrowed.exit_code != 0) == strict);

  CHECK(create("vlan: 5, vlanQoS: 1, vlanProto: 802.1ad").errors.empty());
  CHECK(!became_true([&] { return !trimtab.writes().empty(); }, 300ms));
  CHECK(!cluster().allows(trimtab.account(), "create", attachments, ns()));
}

TEST_CASE("under a CRD that has no observedGeneration, as that of sriov-network-operator, a network is quiet") {
  Networks test(Cluster::own(), false);
  const std::string crds = output_of(run({"helm", "template", "charts/trimtab", "--show-only", "templates/crds.yaml",
                                          "--set", "controllers.sriov.checkOnly=true"}));
  output_of(test.cluster().kubectl({"apply", "--server-side", "--force-conflicts", "-f", "-"}, crds));
  EVENTUALLY(!test.apply(manifest("edge", "resourceName: cx6")).contains("status"));
  test.trimtab.start();
  test.await_ready(sriov_networks, "edge");
  test.trimtab.expect_quiet([&] { test.trimtab.restart(); }, 300ms);
}

TEST_CASE_METHOD(Networks, "a missing namespace is reported, and the attachment comes when it does") {
  const kube::Resource kind = GENERATE(sriov_networks, ib_networks, ovs_networks);
  apply(manifest("edge", "resourceName: cx6, networkNamespace: $NS-late", kind));
  expect_reported(kind, "edge", "NamespaceNotFound", "there is no namespace " + ns() + "-late");
  trimtab.expect_quiet();
  const std::string late = add_namespace("late");
  await_ready(kind, "edge");
  CHECK(!get(attachments, late + "/edge").is_null());
}

TEST_CASE_METHOD(Networks, "a terminating namespace is reported, and the network heals when it is made anew") {
  const std::string doomed = add_namespace("doomed");
  apply(
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: pin, namespace: $NS-doomed, finalizers: "
      "[test.trimtab.dev/pin]}}");
  remove(kube::builtin::namespaces, doomed);
  apply(manifest("edge", "resourceName: cx6, networkNamespace: " + doomed));
  await(sriov_networks, "edge",
        [](const Json& found) { return to_text(at(found, "status")).contains("is terminating"); });
  expect_reported(sriov_networks, "edge", invalid_reason, "is terminating");
  patch(kube::builtin::config_maps, doomed + "/pin", "{metadata: {finalizers: null}}");
  await_failure(sriov_networks, "edge", "NamespaceNotFound");
  add_namespace("doomed");
  await_ready(sriov_networks, "edge");
}

TEST_CASE_METHOD(Networks, "a missing permission is reported with its verb and resource, and heals") {
  trimtab.revoke(attachments, "patch");
  apply(manifest("edge", "resourceName: cx6"));
  expect_reported(sriov_networks, "edge", invalid_reason, "cannot patch resource");
  CHECK_THAT(await_failure(sriov_networks, "edge", invalid_reason),
             ContainsSubstring("network-attachment-definitions"));
  trimtab.grant();
  await_ready(sriov_networks, "edge");
  CHECK(events("edge").size() == 1);
}

TEST_CASE("a missing attachment CRD is reported on each network, which can be deleted meanwhile, and heals") {
  Networks test(Cluster::own(), false);
  output_of(test.cluster().kubectl({"delete", "-f", "deploy/local/network-attachment-definitions.yaml"}));
  test.trimtab.start();
  test.apply(manifest("edge", "resourceName: cx6"));
  test.apply(manifest("brief", "resourceName: cx6"));
  test.patch(sriov_networks, "brief", "{metadata: {finalizers: [netattdef.finalizers.sriovnetwork.openshift.io]}}");
  test.expect_reported(sriov_networks, "edge", "NetworkAttachmentDefinitionNotFound", "CustomResourceDefinition");
  CHECK_THAT(test.trimtab.fetch("/readyz/sriov").body, ContainsSubstring("network-attachment-definitions"));
  test.remove(sriov_networks, "brief");
  test.await_gone(sriov_networks, "brief");

  output_of(test.cluster().kubectl({"apply", "-f", "deploy/local/network-attachment-definitions.yaml"}));
  test.await_ready(sriov_networks, "edge");
}

TEST_CASE_METHOD(Networks,
                 "the loser of a name clash neither overwrites nor deletes, and takes over when the winner goes") {
  apply(manifest("edge", "resourceName: cx6"));
  await_ready(sriov_networks, "edge");
  const Json winners = get(attachments, "edge");
  for (const auto& kind : {ib_networks, ovs_networks}) {
    apply(manifest("edge", "resourceName: cx6", kind));
    expect_reported(kind, "edge", invalid_reason,
                    "belongs to SriovNetwork.sriovnetwork.openshift.io/" + ns() + "/edge");
  }
  remove(ib_networks, "edge");
  await_gone(ib_networks, "edge");
  CHECK(get(attachments, "edge") == winners);

  remove(sriov_networks, "edge");
  await_ready(ovs_networks, "edge");
  CHECK_THAT(text_at(get(attachments, "edge"), "spec", "config"), ContainsSubstring(R"("type": "ovs")"));
}

TEST_CASE("networks that race for one name leave exactly one owner") {
  Networks test(Cluster::shared(), false);
  const std::array kinds{sriov_networks, ib_networks, ovs_networks};
  for (int i = 0; i < 10; ++i) {
    for (const auto& kind : kinds) test.apply(manifest(fmt::format("net-{}", i), "resourceName: cx6", kind));
  }
  test.trimtab.start();
  EVENTUALLY(test.trimtab.metric("trimtab_objects") == 30);
  test.trimtab.await_idle();
  CHECK(test.trimtab.metric("trimtab_objects", R"(ready="true")") == 10);
  for (const Json& attachment : test.list(attachments)) CHECK(kube::generation_of(attachment) == 1);
}

TEST_CASE_METHOD(Networks, "an attachment without an owner is adopted only if its resource name matches") {
  apply(handmade_attachment("same", "openshift.io/cx6"));
  const Json foreign = apply(handmade_attachment("other", "example.com/mine"));
  apply(manifest("same", "resourceName: cx6"));
  apply(manifest("other", "resourceName: cx6"));
  await_ready(sriov_networks, "same");
  CHECK(text_at(get(attachments, "same"), "spec", "config") != "mine");
  expect_reported(sriov_networks, "other", invalid_reason, "already exists");

  for (const char* name : {"same", "other"}) {
    remove(sriov_networks, name);
    await_gone(sriov_networks, name);
  }
  CHECK(get(attachments, "same").is_null());
  CHECK(get(attachments, "other") == foreign);
}

TEST_CASE_METHOD(Networks, "a tenant who forges the namespace record deletes nobody's attachment") {
  const std::string tenant = add_namespace("tenant");
  apply(manifest("edge", "resourceName: cx6"));
  apply(manifest("edge", "resourceName: cx6", sriov_networks, tenant));
  await_ready(sriov_networks, "edge");
  await_ready(sriov_networks, tenant + "/edge");
  const Json victim = get(attachments, "edge");
  for (const std::string& forged : {ns(), std::string("../x"), std::string()}) {
    patch(sriov_networks, tenant + "/edge", to_text({{"metadata", {{"annotations", {{record, forged}}}}}}));
    await(sriov_networks, tenant + "/edge",
          [&](const Json& found) { return kube::annotation_of(found, record) == tenant; });
  }
  CHECK(get(attachments, "edge") == victim);
}

}  // namespace
}  // namespace trimtab::sriov
