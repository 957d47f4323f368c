#include "page_reader.hpp"
#include "support/operator.hpp"

namespace trimtab::test {
namespace {

TEST_CASE_METHOD(Sandbox, "the commands of the page on restarts work from the archive") {
  const Operator trimtab(*this, {.families = "nodetask"});
  const Process kubelet = kubelet_stand_in();
  apply(R"({apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3,
    selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: i}]}}}})");
  PageReader reader("nodetask.md", cluster(), ns());
  await(kube::builtin::stateful_sets, "db",
        [](const Json& set) { return integer_at(set, "status", "readyReplicas") == 3; });
  CHECK_THAT(reader.follow("Restart a workload"), ContainsSubstring("3 of 3 pods restarted"));
  reader.try_manifest("Restart a workload");
  CHECK_THAT(reader.follow("Restart one pod"), ContainsSubstring("pod db-1 was removed"));
  CHECK_THAT(reader.follow("Keep to a maintenance window"), ContainsSubstring("created"));
  reader.finish_page();
}

TEST_CASE("the commands of the page on networks work from the archive, and its check-only install has few rights") {
  const Sandbox sandbox(Cluster::own());
  const std::string home = sandbox.add_namespace("home");
  PageReader reader("sriov.md", sandbox.cluster(), sandbox.ns());
  {
    const Operator trimtab(sandbox, {.families = "sriov", .flags = {"--leader-elect=true"}, .own_namespace = home});
    CHECK_THAT(reader.follow("Write a network"), ContainsSubstring("openshift.io/ethernet_vfs"));
    CHECK_THAT(reader.shell(fmt::format("! {} --operator-namespace {}",
                                        trim(reader.blocks("Find out why pods get no network")), home)),
               ContainsSubstring("no node offers openshift.io/ethernet_vfs"));
  }
  reader.follow("Run beside sriov-network-operator");
  reader.finish_page();
  const auto rights =
      rights_in(must(parse_yaml_documents(reader.shell("helm get manifest trimtab -n trimtab-system"))));
  REQUIRE(!rights.empty());
  for (const std::string& right : rights) {
    CAPTURE(right);
    CHECK((!right.contains(" pods") && !right.contains("network-attachment") && !right.contains("sriovnetwork")));
    CHECK((!right.contains(" secrets") || right.starts_with("Role ")));
  }
}

TEST_CASE("the commands of the page on machines work from the archive, with a scripted limactl") {
  const auto cluster = bare_cluster();
  PageReader reader("vm.md", *cluster, "default");
  const Path lima = reader.home() / ".trimtab/lima";
  for (const char* folder : {"_script", "_templates"}) create_directories(lima / folder);
  must(write_file(lima / "_templates/debian-13.yaml", "images: [{location: /no/disk}]\n"));
  std::filesystem::copy_file("test/vm/limactl.sh", reader.archive() / "bin/limactl");
  // Its default ports may be taken, and no test may listen beyond loopback. The scripted guest has no shell.
  const std::string prelude = R"(trap 'kill $(jobs -p); wait' EXIT
trimtab() {
  [[ $1 != run ]] || exec trimtab "$@" --lima-allow=images --metrics-bind-address 0 --health-probe-bind-address 0
  [[ $1 != render ]] || set -- "$@" --lima-allow=images
  command trimtab "$@"
}
limactl() { cat "$LIMA_HOME/$2/serial.log"; }
)";
  CHECK_THAT(reader.shell(prelude + reader.blocks("Run a machine")), ContainsSubstring("guest: boot 1"));
  reader.try_manifest("Get Docker or Kubernetes with the App");
  reader.shell(
      "kubectl patch limavm builder --type merge -p '{\"metadata\": {\"finalizers\": null}}' && "
      "trimtab manifests --crds --controllers vm | kubectl delete -f -");
  CHECK_THAT(reader.follow("Run the family in a cluster"), ContainsSubstring("trimtab-vm runs: vm"));
  reader.parse_only("Get Docker or Kubernetes with the App");
  reader.finish_page();
}

}  // namespace
}  // namespace trimtab::test
