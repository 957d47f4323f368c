#include "clinic.hpp"

namespace trimtab::inspect {
namespace {

OperatorOptions as_installed(OperatorOptions options, const Sandbox& sandbox, const std::string& home) {
  options.own_namespace = home;
  options.account = sandbox.ns();
  options.webhook = true;
  options.flags.insert(options.flags.begin(), "--leader-elect=true");
  return options;
}

}  // namespace

Strings reasons_in(const Json& report) {
  Strings reasons;
  for (const Json& finding : at(report, "findings")) reasons.push_back(text_at(finding, "reason"));
  return reasons;
}

Clinic::Clinic(const OperatorOptions& options, std::shared_ptr<Cluster> cluster)
    : Sandbox(std::move(cluster)), trimtab(*this, as_installed(options, *this, home)) {
  apply(R"({apiVersion: v1, kind: Node, metadata: {name: clinic}, status: {allocatable: {openshift.io/cx6: "8",
    openshift.io/ethernet_vfs: "8", openshift.io/infiniband_vfs: "8", openshift.io/offloaded_vfs: "8"}}})");
  if (options.started) await(kube::builtin::leases, home + "/trimtab");
}

Finished Clinic::ask(const char* subcommand, const Strings& arguments) const {
  Strings words{built("trimtab"),       subcommand, "--kubeconfig", cluster().kubeconfig(),
                "--operator-namespace", home,       "-n",           ns()};
  words.append_range(arguments);
  return run(words);
}

Json Clinic::doctor(Strings arguments) const {
  arguments.emplace_back("-o=json");
  const Finished finished = ask("doctor", arguments);
  if (finished.exit_code > 1) FAIL(finished.errors);
  Json report = must(parse_json(finished.output));
  const bool has_problem = std::ranges::any_of(
      at(report, "findings"), [](const Json& finding) { return text_at(finding, "severity") == "problem"; });
  if (finished.exit_code != (has_problem ? 1 : 0))
    FAIL("exit code " << finished.exit_code << " for " << finished.output);
  return report;
}

Json Clinic::await_findings(const Strings& reasons, const Strings& arguments) const {
  Json report;
  became_true([&] { return reasons_in(report = doctor(arguments)) == reasons; }, 60s);
  INFO(to_text(report, 2));
  REQUIRE(reasons_in(report) == reasons);
  return report;
}

void Clinic::mend(const Json& finding, std::size_t fix) const {
  const std::string command = text_at(at(finding, "fixes").at(fix), "command");
  INFO(command);
  const std::string path = built("trimtab").parent_path().string() + ":" + environment_variable("PATH").value_or("");
  output_of(run({"bash", "-o", "pipefail", "-c", command}, "",
                {{"PATH", path}, {"KUBECACHEDIR", cluster().folder() / "kubectl-cache"}}));
}

std::string Clinic::kubeconfig_of(const std::string& account) const {
  const Path file = folder.path() / account;
  must(write_file(file,
                  output_of(run({"deploy/local/control-plane.sh", "kubeconfig", cluster().folder(), ns(), account}))));
  return file;
}

Json Clinic::network(const std::string& name, const std::string& more_spec) const {
  const kube::Key key = ref(sriov::sriov_networks, name).key;
  return apply(
      fmt::format("{{apiVersion: sriovnetwork.openshift.io/v1, kind: SriovNetwork, "
                  "metadata: {{name: {}, namespace: {}}}, spec: {{resourceName: cx6, {}}}}}",
                  key.name, key.ns, more_spec));
}

void Clinic::crash_pod_of(const std::string& deployment) const {
  const Json stored = get(kube::builtin::deployments, deployment);
  const kube::Key key = kube::key_of(stored);
  const auto make_below = [&](const Json& owner, const kube::Resource& resource, const Json& spec) {
    Json child = kube::new_object(resource, key);
    child["spec"] = spec;
    child["metadata"]["ownerReferences"].push_back(TextMap{{"apiVersion", "apps/v1"},
                                                           {"kind", text_at(owner, "kind")},
                                                           {"name", kube::key_of(owner).name},
                                                           {"uid", kube::uid_of(owner)}});
    return must(client().create(resource, child));
  };
  make_below(make_below(stored, kube::builtin::replica_sets, stored["spec"]), kube::builtin::pods,
             yaml("{containers: [{name: trimtab, image: a}]}"));
  patch(kube::builtin::pods, deployment, R"({status: {containerStatuses: [{name: trimtab, image: a, imageID: "",
    ready: false, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}},
    lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}})",
        "status");
}

}  // namespace trimtab::inspect
