#include "base/yaml.hpp"
#include "support/cluster.hpp"

namespace trimtab::test {
namespace {

Finished render_text(const std::string& text, const Strings& flags = {}) {
  Strings arguments{built("trimtab"), "render", "--limactl=no-such-program", "-f", "-"};
  arguments.append_range(flags);
  return run(arguments, text, {{"KUBECONFIG", "/dev/null"}});
}

std::string network_text(const std::string& spec, const std::string& kind = "SriovNetwork") {
  return fmt::format(
      "---\n{{apiVersion: sriovnetwork.openshift.io/v1, kind: {}, metadata: {{name: a}}, spec: {{{}}}}}\n", kind, spec);
}

std::string app_text(const std::string& spec, const std::string& name = "app") {
  return fmt::format(
      "---\n{{apiVersion: app.rancherdesktop.io/v1alpha1, kind: App, metadata: {{name: {}}}, spec: {{{}}}}}\n", name,
      spec);
}

TEST_CASE("render prints a network's attachment with the defaults of its CRD, however the file was saved") {
  const std::string clean = must(read_file("config/samples/sriov.yaml"));
  const Strings flags{"-n", "lab", "--resource-prefix=intel.com"};
  const std::string printed = output_of(render_text(clean, flags));
  const auto attachments = must(parse_yaml_documents(printed));
  REQUIRE(attachments.size() == 3);
  CHECK(kube::key_of(attachments[0]) == kube::Key{"lab", "storage"});
  CHECK(kube::annotation_of(attachments[0], "k8s.v1.cni.cncf.io/resourceName") == "intel.com/ethernet_vfs");
  CHECK_THAT(text_at(attachments[0], "spec", "config"), ContainsSubstring(R"("logLevel": "info")"));
  CHECK(output_of(render_text("\xEF\xBB\xBF# saved on Windows\r\n---\r\n---\r\n" + join(split(clean, '\n'), "\r\n"),
                              flags)) == printed);
}

TEST_CASE("render prints the App's template, and says what it could not check without limactl") {
  const Finished rendered = render_text(app_text("kubernetes: {enabled: true, version: 1.32.2}"));
  CHECK_THAT(output_of(rendered), ContainsSubstring("v1.32.2+k3s1"));
  CHECK_THAT(rendered.errors, ContainsSubstring("not validated"));
  CHECK(must(parse_yaml_documents(output_of(render_text(app_text("") + network_text("resourceName: a"))))).size() == 2);
}

TEST_CASE("render refuses a network or an App that the cluster would refuse, and names the field") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {network_text("resourceName: intel.com/nics"), "SriovNetwork default/a: spec.resourceName"},
      {network_text("resourceName: a, vlan: 5000"), "spec.vlan"},
      {network_text("resourceName: a, metaPluginsConfig: x"), "has no field spec.metaPluginsConfig"},
      {network_text("resourceName: a") + network_text("resourceName: a", "OVSNetwork"), "makes the attachment"},
      {app_text("", "mine"), "must be named 'app'"},
      {app_text("namespace: A"), "spec.namespace"},
      {app_text("containerEngine: {name: docker}"), "spec.containerEngine.name"},
      {app_text("virtualMachine: {cpus: 2}"), "has no field spec.virtualMachine"},
  }));
  const Finished refused = render_text(text);
  CHECK((refused.exit_code == 1 && refused.output.empty()));
  CHECK_THAT(refused.errors, ContainsSubstring(cause));
}

TEST_CASE("standard input is read from its descriptor, and not opened by name") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "input", "]: no YAML\n" + network_text("resourceName: a")));
  // To open it anew would be to read the first line again.
  CHECK_THAT(output_of(run({"bash", "-c", R"({ read -r && "$0" render -f -; } <"$1")", built("trimtab"),
                            folder.path() / "input"})),
             ContainsSubstring("NetworkAttachmentDefinition"));
}

}  // namespace
}  // namespace trimtab::test
