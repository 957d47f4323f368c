#include <fcntl.h>

#include "clinic.hpp"
#include "families/platform/api/names.hpp"
#include "families/spawner/api/kinds.hpp"

namespace trimtab::inspect {
namespace {

using sriov::attachments;
using sriov::sriov_networks;

/// Serves the kind WebService, in a group of the test's own.
struct WebClinic : Clinic {
  WebClinic() : Clinic({.families = "platform"}) {
    apply(R"(
apiVersion: platform.pequod.io/v1alpha1
kind: Transform
metadata: {name: webservice}
spec:
  group: $NS.example.com
  cueRef: {type: embedded, ref: webservice}
  shortNames: [ws]
  managedResources: [{apiGroup: apps, resources: [deployments]}, {resources: [services]}])");
    await_failure(platform::transforms, "webservice", "MissingRights");
  }

  kube::Resource services{ns() + ".example.com", "v1alpha1", "WebService", "webservices"};
};

TEST_CASE_METHOD(WebClinic, "an instance's trouble is followed from its Transform's rights down to its pods") {
  apply(
      "{apiVersion: $NS.example.com/v1alpha1, kind: WebService, metadata: {name: hello}, spec: {image: absent, port: "
      "80, replicas: 2}}");
  const std::string hello = "ws." + services.group + "/hello";
  const Json rights = await_finding("PermissionMissing", {hello});
  CHECK(rights["object"] == "Transform " + ns() + "/webservice");
  CHECK(strings_of(rights["affects"]) == Strings{"WebService " + ns() + "/hello"});
  mend(rights);
  await_ready(platform::transforms, "webservice");
  await_failure(services, "hello", "NodeWaiting");
  EVENTUALLY(list(kube::builtin::pods).size() == 2);
  CHECK(await_findings({}, {hello})["underway"][0]["reason"] == "NodeWaiting");
  await_finding("Pending", {hello, "--grace=0s"});

  for (const Json& pod : list(kube::builtin::pods)) {
    patch(kube::builtin::pods, kube::key_of(pod).name,
          R"({status: {containerStatuses: [{name: web, image: absent, imageID: "",
      ready: false, restartCount: 0, state: {waiting: {reason: ImagePullBackOff, message: "no such image\e[2J\u009b"}}}]}})",
          "status");
  }
  const Json finding = await_finding("ImagePullBackOff");
  CHECK(text_at(finding, "object").starts_with("Pod "));
  CHECK_THAT(to_text(finding["affects"]), ContainsSubstring("WebService " + ns() + "/hello"));
  CHECK_THAT(to_text(finding["fixes"]), ContainsSubstring("kubectl edit " + services.full_name() + "/hello"));
  await_finding("ImagePullBackOff", {"deploy/hello"});

  const std::string tree = output_of(ask("tree", {"WebService.v1alpha1." + services.group + "/hello"}));
  INFO(tree);
  const Strings rows = split(tree, '\n');
  REQUIRE(rows.size() == 8);
  CHECK_THAT(rows[1], Catch::Matchers::Matches("WebService/hello +False +NodeWaiting .*"));
  CHECK(rows[2].starts_with("└─ ResourceGraph/hello-"));
  CHECK(rows[3].starts_with("   └─ Deployment/hello "));
  CHECK(rows[4].starts_with("      └─ ReplicaSet/hello-"));
  CHECK(rows[5].starts_with("         ├─ Pod/hello-"));
  for (const std::string& printed : {tree, ask("doctor", {hello}).output, ask("doctor", {hello, "-ojson"}).output})
    CHECK_THAT(printed, ContainsSubstring(R"(no such image\u001b[2J\u009b)"));

  output_of(cluster().kubectl({"label", "-n", ns(), hello, "pequod.io/paused=true"}));
  const Json paused = await_findings({"ImagePullBackOff", "Paused"}, {hello})["findings"][1];
  mend(paused);
  await_finding("ImagePullBackOff", {hello});
}

TEST_CASE_METHOD(Clinic, "a target namespace that is missing or terminating is named once, and its command makes it") {
  const std::string target = ns() + "-tenant";
  for (const char* name : {"/one", "/two"}) network(home + name, "networkNamespace: " + target);
  for (const char* name : {"/one", "/two"}) await_failure(sriov_networks, home + name, "NamespaceNotFound");
  const Json missing = await_finding("NamespaceMissing", {"-n", home});
  CHECK(missing["object"] == "Namespace " + target);
  CHECK(missing["affects"].size() == 2);
  mend(missing);
  for (const char* name : {"/one", "/two"}) await_ready(sriov_networks, home + name);
  await_findings({}, {"-n", home});
  CHECK_THAT(output_of(ask("tree", {"sriovnetworks/one", "-n", home})),
             ContainsSubstring("NetworkAttachmentDefinition/one in " + target));

  patch(kube::builtin::namespaces, target, "{metadata: {finalizers: [example.com/hold]}}");
  remove(kube::builtin::namespaces, target);
  await_finding("NamespaceTerminating", {"sriovnetwork/one", "-n", home});
  await_finding("NamespaceMissing", {"-n", ns() + "-mistyped"});
}

TEST_CASE_METHOD(Clinic, "a stuck deletion is traced to the finalizer on the child, and its command lets both go") {
  network("edge");
  await_ready(sriov_networks, "edge");
  patch(attachments, "edge", "{metadata: {finalizers: [example.com/hold]}}");
  remove(sriov_networks, "edge");
  await_failure(sriov_networks, "edge", "Deleting");
  CHECK(await_findings({})["underway"][0]["reason"] == "Deleting");

  const Json finding = await_finding("StuckDeleting", {"--grace=0s"});
  CHECK(finding["object"] == "NetworkAttachmentDefinition " + ns() + "/edge");
  CHECK(finding["cause"] == "it is held by example.com/hold");
  CHECK(strings_of(finding["affects"]) == Strings{"SriovNetwork " + ns() + "/edge"});
  mend(finding);
  await_gone(sriov_networks, "edge");
}

TEST_CASE("children whose parent is gone are named, to keep or to delete, and no Secret's data is printed") {
  const Clinic clinic({.families = "spawner,sriov"});
  clinic.network(clinic.home + "/edge", "networkNamespace: " + clinic.ns());
  clinic.await_ready(sriov_networks, clinic.home + "/edge");
  clinic.await_findings({});
  output_of(clinic.cluster().kubectl({"delete", "sriovnetwork/edge", "-n", clinic.home, "--cascade=orphan"}));
  const Json attachment = clinic.await_finding("Orphaned");
  CHECK_THAT(text_at(attachment, "cause"), ContainsSubstring("SriovNetwork " + clinic.home + "/edge"));
  clinic.mend(attachment, 0);
  clinic.await_findings({});
  CHECK(clinic.get(attachments, "edge").is_object());

  clinic.apply(R"({apiVersion: v1, kind: Secret, stringData: {token: hunter2}, metadata: {name: left,
    labels: {trimtab.dev/owner-uid: "1"}, annotations: {trimtab.dev/owner: Task.kelos.dev/$NS/gone}}})");
  const Json secret = clinic.await_finding("Orphaned", {"secret/left"});
  for (const Finished& each : {clinic.ask("doctor", {"-ojson"}), clinic.ask("tree", {"secret/left", "-ojson"})})
    CHECK_THAT(each.output,
               ContainsSubstring("left") && !ContainsSubstring("hunter2") && !ContainsSubstring("aHVudGVyMg"));
  clinic.mend(secret, 1);
  clinic.await_gone(kube::builtin::secrets, "left");

  // A parent of that name inherits it, and may be using it.
  clinic.apply(R"({apiVersion: v1, kind: Secret, metadata: {name: inherited, labels: {trimtab.dev/owner-uid: "1"},
    annotations: {trimtab.dev/owner: SriovNetwork.sriovnetwork.openshift.io/$NS/again}}})");
  clinic.await_finding("Orphaned");
  clinic.network("again", "");
  clinic.await_findings({});
}

TEST_CASE("a Task is followed to what it lacks, and one that just runs is no finding") {
  const Clinic clinic({.families = "spawner"});
  clinic.apply(R"({apiVersion: kelos.dev/v1alpha1, kind: Task, metadata: {name: review},
    spec: {type: claude-code, prompt: hi, credentials: {type: api-key, secretRef: {name: anthropic}}}})");
  clinic.await_failure(spawner::tasks, "review", "Running");
  CHECK(clinic.await_findings({})["underway"][0]["reason"] == "Running");

  clinic.patch(kube::builtin::pods, kube::key_of(clinic.list(kube::builtin::pods).at(0)).name,
               R"({status: {containerStatuses: [{name: agent, image: a, imageID: "", ready: false, restartCount: 0,
                 state: {waiting: {reason: CreateContainerConfigError, message: 'secret "anthropic" not found'}}}]}})",
               "status");
  const Json finding = clinic.await_finding("CreateContainerConfigError", {"task/review"});
  CHECK(strings_of(finding["affects"]) == Strings{"Task " + clinic.ns() + "/review"});
  CHECK_THAT(to_text(finding["fixes"]),
             ContainsSubstring("kubectl create secret generic anthropic") && !ContainsSubstring("kubectl edit"));
}

TEST_CASE("a suspended spawner is a warning only to one who asks about it") {
  const Clinic clinic({.families = "spawner"});
  clinic.apply(must(read_file("config/samples/spawner.yaml")));
  clinic.patch(spawner::task_spawners, "weekly-digest", "{spec: {suspend: true}}");
  clinic.await_condition(spawner::task_spawners, "weekly-digest", "Ready", "True", "Suspended");
  clinic.await_findings({});
  clinic.mend(clinic.await_finding("Suspended", {"taskspawner/weekly-digest"}));
  clinic.await_condition(spawner::task_spawners, "weekly-digest", "Ready", "True", "Scheduled");
}

TEST_CASE_METHOD(Clinic, "a write fight is reported with the field and the rival") {
  network("edge");
  await_ready(sriov_networks, "edge");
  const kube::Client rival = client().with({.field_manager = "meddler"});
  const Json meddling = yaml("{spec: {config: mine}}");
  Json report;
  REQUIRE(became_true([&] {
    must(rival.patch(ref(attachments, "edge"), meddling));
    const Json ready = kube::find_condition(get(sriov_networks, "edge")["status"], "Ready");
    return text_at(ready, "reason") == "WriteFight" && !reasons_in(report = doctor()).empty();
  }));
  REQUIRE(reasons_in(report) == Strings{"WriteFight"});
  CHECK_THAT(text_at(report["findings"][0], "cause"), ContainsSubstring("meddler keeps changing .spec.config"));
  CHECK_THAT(to_text(report["findings"][0]["fixes"]), ContainsSubstring("--show-managed-fields"));
}

TEST_CASE_METHOD(Clinic, "a recent warning below an object is a warning, and an old one is nothing") {
  network("edge");
  await_ready(sriov_networks, "edge");
  const auto warn = [&](Timestamp time) {
    apply(fmt::format(R"({{apiVersion: v1, kind: Event, metadata: {{name: noise}}, type: Warning, reason: NoDevice,
      message: none is free, lastTimestamp: "{}", involvedObject: {{namespace: $NS, name: edge, uid: {}}}}})",
                      format_time(time), to_text(kube::uid_of(get(attachments, "edge")))));
  };
  warn(wall_clock() - 2h);
  await_findings({});
  const Timestamp recently = wall_clock() + 1s;
  warn(recently);
  const Json finding = await_finding("NoDevice");
  CHECK(finding["severity"] == "warning");
  CHECK(finding["cause"] == "none is free");
  CHECK_THAT(to_text(finding["details"]), ContainsSubstring(format_time(recently)));
}

TEST_CASE_METHOD(Clinic, "a hundred objects take no more requests than one") {
  FaultProxy proxy(client().config(), cluster().token(trimtab.account()));
  must(write_file(
      folder.path() / "proxied",
      fmt::format(
          R"({{current-context: a, contexts: [{{name: a, context: {{cluster: a, user: a}}}}], users: [{{name: a, user: {{}}}}],
                    clusters: [{{name: a, cluster: {{server: "{}", certificate-authority: "{}"}}}}]}})",
          proxy.url(), client().config().ca.file.string())));
  const auto requests_for = [&](int count) {
    for (int index = 0; index < count; ++index) network(fmt::format("n{}", index));
    for (int index = 0; index < count; ++index) await_ready(sriov_networks, fmt::format("n{}", index));
    const std::size_t before = proxy.requests("GET", "").size();
    CHECK(doctor({"--kubeconfig", folder.path() / "proxied", "--controllers=sriov"})["objectsChecked"] == count);
    return proxy.requests("GET", "").size() - before;
  };
  const std::size_t for_one = requests_for(1);
  CHECK(requests_for(100) == for_one);
}

TEST_CASE_METHOD(Clinic, "tree follows an object through each change, and ends when it is gone") {
  apply("{apiVersion: k8s.cni.cncf.io/v1, kind: NetworkAttachmentDefinition, metadata: {name: edge}}");
  network("edge");
  await_condition(sriov_networks, "edge", "Ready", "False");
  const Path file = folder.path() / "frames";
  must(write_file(file, ""));
  const Descriptor output(open(file.c_str(), O_WRONLY | O_CLOEXEC));
  const Process watcher =
      must(Process::start({.arguments = {built("trimtab"), "tree", "sriovnetwork/edge", "-w", "-o", "json", "-n", ns(),
                                         "--kubeconfig", cluster().kubeconfig()}},
                          -1, output.get(), -1));
  const auto last_frame = [&] {
    const Strings lines = split(must(read_file(file)), '\n');
    return lines.size() < 2 ? Json() : must(parse_json(lines[lines.size() - 2]));
  };
  EVENTUALLY(text_at(last_frame(), "ready") == "False");
  CHECK(last_frame()["children"] == Json::array());

  remove(attachments, "edge");
  EVENTUALLY(text_at(last_frame(), "ready") == "True");
  EVENTUALLY(last_frame()["children"].size() == 1);
  remove(sriov_networks, "edge");
  CHECK(watcher.wait(patience) == 0);
}

TEST_CASE("the package works as a kubectl plugin, and its commands then begin with kubectl") {
  const Clinic clinic;
  const Path package = clinic.folder.path() / "package";
  output_of(run({"scripts/package.sh", built("trimtab").parent_path(), package}));
  const auto kubectl_trimtab = [&](Strings words) {
    words.insert(words.begin(), {"kubectl", "trimtab"});
    words.append_range(Strings{"-n", clinic.ns(), "--operator-namespace", clinic.home});
    return run(words, "",
               {{"PATH", (package / "bin").string() + ":" + environment_variable("PATH").value_or("")},
                {"KUBECONFIG", clinic.cluster().kubeconfig()}});
  };
  clinic.network("edge");
  clinic.await_ready(sriov_networks, "edge");
  CHECK_THAT(output_of(kubectl_trimtab({"tree", "sriovnetwork/edge"})), ContainsSubstring("NetworkReady"));
  CHECK_THAT(output_of(kubectl_trimtab({"doctor"})), ContainsSubstring("No problem"));

  clinic.trimtab.revoke(attachments, "delete");
  const Finished finished = kubectl_trimtab({"doctor"});
  CHECK(finished.exit_code == 1);
  CHECK_THAT(finished.output, ContainsSubstring("kubectl trimtab permissions"));
}

TEST_CASE("wrong usage, an unknown object and an absent cluster exit with 2 and one line") {
  const Sandbox sandbox;
  sandbox.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}");
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "dead",
                  fmt::format(R"({{current-context: a, contexts: [{{name: a, context: {{cluster: a, user: a}}}}],
    users: [{{name: a, user: {{}}}}], clusters: [{{name: a, cluster: {{server: "https://127.0.0.1:{}"}}}}]}})",
                              trim(output_of(run({"deploy/local/control-plane.sh", "free-port", folder.path()}))))));
  const std::map<Strings, std::string> causes{{{"doctor", "--kubeconfig", folder.path() / "dead"}, "127.0.0.1"},
                                              {{"doctor", "nonsense\x1b/x"}, R"(no kind "nonsense\u001b")"},
                                              {{"doctor", "sriovnetwork/absent"}, "there is no SriovNetwork"},
                                              {{"doctor", "cm/theirs"}, "not of trimtab's kinds"},
                                              {{"doctor", "a/b/c"}, "KIND/NAME"},
                                              {{"doctor", "-o", "xml"}, "--output"},
                                              {{"doctor", "--controllers=none"}, "no family"},
                                              {{"doctor", "--grace=soon"}, "--grace"},
                                              {{"tree"}, "KIND/NAME"},
                                              {{"tree", "tf/absent", "--watch"}, "there is no Transform"}};
  for (const auto& [arguments, cause] : causes) {
    Strings words{built("trimtab"),       arguments.front(), "-n",           sandbox.ns(),
                  "--operator-namespace", sandbox.ns(),      "--kubeconfig", sandbox.cluster().kubeconfig()};
    words.insert(words.end(), arguments.begin() + 1, arguments.end());
    const Finished finished = run(words);
    CAPTURE(arguments, finished.errors);
    CHECK(finished.exit_code == 2);
    CHECK(std::ranges::count(finished.errors, '\n') == 1);
    CHECK_THAT(finished.errors, ContainsSubstring(cause));
  }
}

}  // namespace
}  // namespace trimtab::inspect
