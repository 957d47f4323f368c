#include "rig.hpp"
#include "support/backup.hpp"

// The App is a singleton, so each test has a control plane of its own, which runs no garbage collector.
namespace trimtab::vm {
namespace {

using namespace test;
using kube::builtin::config_maps;

struct Apps : Vms {
  explicit Apps(bool webhook = false) : Apps(must(TemporaryFolder::make()), webhook) {}
  Apps(TemporaryFolder folder, bool webhook)
      : Vms({.flags = {"--app-template", folder.path() / "app.yaml"}, .behind_proxy = true, .webhook = webhook},
            Cluster::own()),
        templates(std::move(folder)) {
    must(write_file(template_file(), lima.guest()));
  }

  Path template_file() const { return templates.path() / "app.yaml"; }

  Result<Json> try_app(const std::string& spec, const std::string& name = "app") const {
    return try_apply(fmt::format(
        "{{apiVersion: app.rancherdesktop.io/v1alpha1, kind: App, metadata: {{name: {}}}, {}}}", name, spec));
  }
  void app(bool running) const { must(try_app(fmt::format("spec: {{namespace: $NS, running: {}}}", running))); }

  void expect_mirrored(const std::string& type, const std::string& status, const std::string& reason) const {
    const Json shown = await_condition(apps, "app", type, status, reason);
    const Json original = await_condition(lima_vms, "rd", type, status, reason);
    CHECK(at(shown, "message") == at(original, "message"));
    CHECK(at(shown, "lastTransitionTime") == at(original, "lastTransitionTime"));
  }

  void expect_all_gone() const {
    await_gone(apps, "app");
    CHECK(list(lima_vms).empty());
    CHECK(get(config_maps, "rd").is_null());
    CHECK(get(config_maps, "rd-template").is_null());
    CHECK(!exists(lima.folder("rd")));
  }

  void delete_app() const {
    remove(apps, "app");
    expect_all_gone();
  }

  /// Fails these requests until `heal`. The path of the template copy starts like the input's, and is spared.
  void break_input(const Strings& verbs) {
    trimtab.proxy().inject([verbs](const Passing& request) -> std::optional<Fault> {
      for (const std::string& verb : verbs) {
        if (request.is(verb, "/configmaps/rd") && !request.target.contains("rd-template"))
          return Fault{.reply = status_reply(500, "InternalError", "injected " + verb)};
      }
      return std::nullopt;
    });
  }

  void expect_retried(const std::string& verb) {
    EVENTUALLY(await_failure(apps, "app", "InternalError").contains("injected " + verb));
    const auto tried = trimtab.proxy().requests(verb, "/configmaps/rd").size();
    EVENTUALLY(trimtab.proxy().requests(verb, "/configmaps/rd").size() > tried);
    CHECK(kube::has_finalizer(get(apps, "app"), cleanup_finalizer));
    CHECK(!get(config_maps, "rd").is_null());
  }

  TemporaryFolder templates;
};

struct GuardedApps : Apps {
  GuardedApps() : Apps(true) {}
};

TEST_CASE_METHOD(GuardedApps,
                 "with either limactl, an App's guest boots, stops, follows edits, recovers and vanishes") {
  app(false);
  await_ready(apps, "app");
  expect_mirrored("Created", "True", "Created");
  expect_mirrored("Running", "False", "Stopped");
  const Json vm = get(lima_vms, "rd");
  CHECK(kube::has_finalizer(get(apps, "app"), cleanup_finalizer));
  CHECK(kube::has_finalizer(vm, cleanup_finalizer));
  CHECK(kube::has_finalizer(vm, "rdd.rancherdesktop.io/owned-by-App"));
  CHECK(text_at(kube::controller_of(vm), "uid") == kube::uid_of(get(apps, "app")));
  CHECK(at(vm, "spec") == yaml(fmt::format("{{running: false, templateRef: {{name: rd, namespace: {}}}}}", ns())));
  CHECK(text_at(get(config_maps, "rd-template"), "data", "template") == lima.guest());
  CHECK(get(config_maps, "rd").is_null());
  CHECK_THAT(error_of(client().remove(ref(lima_vms, "rd"), kube::uid_of(vm))).message,
             ContainsSubstring("owned by App"));

  lima.set("hold-boot");
  app(true);
  await_condition(apps, "app", "Running", "False", "Starting");
  lima.set("hold-boot", false);
  await_boots("rd", 1);
  expect_mirrored("Running", "True", "Started");
  CHECK_THAT(lima.console("rd"), ContainsSubstring("guest: GREETING=hello"));
  trimtab.expect_quiet();

  patch(config_maps, "rd-template", new_template(lima.guest("edited")));
  await_boots("rd", 2);
  CHECK_THAT(lima.console("rd"), ContainsSubstring("guest: GREETING=edited"));

  pid_t qemu = lima.pid("rd", "qemu.pid");
  lima.kill("rd", "ha.pid");
  await_boots("rd", 3);
  CHECK(!is_alive(qemu));

  app(false);
  await_condition(apps, "app", "Running", "False", "Stopped");
  CHECK(lima.pid("rd", "ha.pid") == 0);
  CHECK_THAT(lima.console("rd"), ContainsSubstring("guest: powering off"));

  app(true);
  await_boots("rd", 4);
  CHECK_THAT(lima.console("rd"), ContainsSubstring("guest: boot 4"));
  qemu = lima.pid("rd", "qemu.pid");
  delete_app();
  CHECK(!is_alive(qemu));
}

TEST_CASE_METHOD(GuardedApps,
                 "an App gets its engine and Kubernetes, shows what the guest answers, and can be restored") {
  const auto ask_for = [&](const std::string& features) {
    must(try_app(fmt::format("spec: {{namespace: $NS, running: true, {}}}", features)));
  };
  const auto await_unready = [&](const char* type, const char* reason) {
    return text_at(await_condition(apps, "app", type, "False", reason), "message");
  };
  const auto node = [](const char* version, const char* ready) {
    return to_text(
        yaml(fmt::format("items: [{{status: {{nodeInfo: {{kubeletVersion: {}}}, conditions: [{{type: Ready, "
                         "status: '{}'}}]}}}}]",
                         version, ready)));
  };
  INFO("an author who could not make its children is refused");
  output_of(cluster().kubectl({"create", "clusterrole", "apps", "--verb=create", "--resource=apps"}));
  output_of(cluster().kubectl({"create", "clusterrolebinding", "apps", "--clusterrole=apps", "--user=tenant"}));
  const Strings as_tenant{"create",           "--as=tenant", "--dry-run=server",
                          "--validate=false", "-f",          "config/examples/vm/app.yaml"};
  EVENTUALLY(cluster().kubectl(as_tenant).errors.contains("denied the request"));
  CHECK_THAT(cluster().kubectl(as_tenant).errors,
             ContainsSubstring("tenant may not create limavms.lima.rancherdesktop.io in desktop") &&
                 ContainsSubstring("namespaces"));
  CHECK_THAT(error_of(try_app("spec: {kubernetes: {enabled: true, version: 'latest; x'}}")).message,
             ContainsSubstring("spec.kubernetes.version"));

  INFO("without either field it is plain");
  ask_for("");
  await_condition(apps, "app", "Settled", "True");
  await_unready("ContainerEngineReady", "NotApplicable");
  CHECK(lima.calls("shell") == 0);
  patch(config_maps, "rd-template", new_template(lima.guest("mine")));
  await_boots("rd", 2);

  ask_for("containerEngine: {}, kubernetes: {enabled: true, version: 1.32.2}");
  CHECK_THAT(await_unready("ContainerEngineReady", "ConnectFailed"), ContainsSubstring("docker: command not found"));
  await_unready("Settled", "WaitingForEngine");
  CHECK_THAT(lima.file("rd", "lima.yaml"), ContainsSubstring("GREETING: mine") && ContainsSubstring("hostPort: 7443"));
  lima.answer("docker", "");
  lima.answer("k3s", node("v1.31.0+k3s1", "True"));
  await_unready("KubernetesReady", "WrongVersion");
  lima.answer("k3s", node("v1.32.2+k3s1", "True"));
  await_condition(apps, "app", "Settled", "True");
  await_ready(apps, "app");
  await_boots("rd", 3);
  CHECK(integer_at(get(apps, "app"), "status", "kubernetesPort") == 7443);
  CHECK_THAT(output_of(cluster().kubectl({"get", "all", "-n", ns(), "-o", "name"})),
             ContainsSubstring("app.app.rancherdesktop.io/app"));

  INFO("restored in any order, past admission, it keeps its disk and its template");
  const std::string copy = text_at(get(config_maps, "rd-template"), "data", "template");
  for (const std::vector<std::size_t>& order : {std::vector<std::size_t>{0, 1, 2}, {2, 1, 0}, {1, 0, 2}}) {
    REQUIRE(trimtab.stop() == 0);
    const kube::Ref webhook{kube::builtin::validating_webhooks, {.name = trimtab.webhook_configuration()}};
    const Json registered = save_and_wipe(cluster(), {must(client().get(webhook)).value()}).front();
    EVENTUALLY(client().dry_run().remove(ref(lima_vms, "rd"), kube::uid_of(get(lima_vms, "rd"))).has_value());
    const auto saved =
        save_and_wipe(cluster(), {get(config_maps, "rd-template"), get(lima_vms, "rd"), get(apps, "app")});
    restore(cluster(), {registered});
    trimtab.start();
    for (const std::size_t index : order) {
      const auto made = client().create(std::array{config_maps, lima_vms, apps}.at(index), saved.at(index));
      CHECK((made || made.error().is(kube::reasons::already_exists)));
    }
    await_condition(apps, "app", "Settled", "True");
    await_boots("rd", 1);
    CHECK(text_at(get(config_maps, "rd-template"), "data", "template") == copy);
    CHECK(kube::has_owner(get(lima_vms, "rd"), kube::uid_of(get(apps, "app"))));
  }
  CHECK(lima.calls("create") == 1);

  INFO("another engine, and then none");
  lima.answer("nerdctl", "");
  patch(apps, "app", "{spec: {containerEngine: {name: containerd}, kubernetes: null}}");
  await_condition(apps, "app", "Settled", "True");
  await_condition(apps, "app", "ContainerEngineReady", "True");
  await_unready("KubernetesReady", "NotApplicable");
  CHECK(!at(get(apps, "app"), "status").contains("kubernetesPort"));
  patch(apps, "app", "{spec: {containerEngine: null}}");
  await_condition(apps, "app", "Settled", "True");
  CHECK(lima.file("rd", "lima.yaml") == must(screen_whole(lima.guest("mine"))).text());
  delete_app();
}

TEST_CASE_METHOD(Apps, "an App keeps to its schema, to its own objects, and to what it is told") {
  CHECK_THAT(error_of(try_app("spec: {}", "other")).message, ContainsSubstring("App resource must be named 'app'"));

  INFO("created with running: true, it undoes direct edits and replaces a deleted LimaVM");
  app(true);
  await_ready(apps, "app");
  expect_mirrored("Running", "True", "Started");
  CHECK_THAT(error_of(try_app("spec: {namespace: moved}")).message, ContainsSubstring("spec.namespace is immutable"));
  patch(lima_vms, "rd", "{spec: {running: false}}");
  const std::string first =
      kube::uid_of(await(lima_vms, "rd", [](const Json& vm) { return true_at(vm, "spec", "running"); }));
  remove(lima_vms, "rd");
  await(lima_vms, "rd", [&](const Json& vm) { return kube::uid_of(vm) != first; });
  await_boots("rd", 1);

  INFO("restored from a backup, under a new UID, it keeps its machine");
  REQUIRE(trimtab.stop() == 0);
  patch(apps, "app", "{metadata: {finalizers: null}}");
  remove(apps, "app");
  patch(lima_vms, "rd", "{metadata: {ownerReferences: null}}");
  app(true);
  trimtab.start();
  await_boots("rd", 2);
  await_ready(apps, "app");
  CHECK(kube::has_owner(get(lima_vms, "rd"), kube::uid_of(get(apps, "app"))));
  delete_app();

  INFO("deleted with --cascade=orphan, it only lets go");
  app(false);
  await_ready(apps, "app");
  output_of(cluster().kubectl({"delete", "app", "app", "--cascade=orphan", "--wait=false"}));
  await(apps, "app", [](const Json& found) { return !kube::has_finalizer(found, cleanup_finalizer); });
  patch(apps, "app", "{metadata: {finalizers: null}}");  // the garbage collector's part
  CHECK(strings_of(at(get(lima_vms, "rd"), "metadata", "finalizers")) == Strings{cleanup_finalizer});
  CHECK(exists(lima.folder("rd") / "disk"));
  remove(lima_vms, "rd");
  await_gone(lima_vms, "rd");
  expect_all_gone();

  INFO("deleted while its instance is being created");
  lima.set("hold-create");
  app(true);
  EVENTUALLY(exists(lima.folder("rd") / "disk"));
  delete_app();
  lima.set("hold-create", false);

  INFO("objects named rd that are someone else's");
  const Json foreign = apply(config_map("rd", lima.guest("foreign")));
  app(false);
  CHECK_THAT(text_at(await_condition(apps, "app", "Created", "False", "CreateFailed"), "message"),
             ContainsSubstring("ConfigMap " + ns() + "/rd already exists"));
  CHECK(list(lima_vms).empty());
  apply(lima_vm("rd", false, "rd"));
  await_ready(lima_vms, "rd");
  EVENTUALLY(await_failure(apps, "app", "NameClash").contains("LimaVM"));
  const Json foreign_vm = get(lima_vms, "rd");
  remove(apps, "app");
  await_gone(apps, "app");
  CHECK(get(config_maps, "rd") == foreign);
  CHECK(get(lima_vms, "rd") == foreign_vm);
  remove(lima_vms, "rd");
  await_gone(lima_vms, "rd");

  INFO("a namespace that is missing is made");
  must(try_app("spec: {namespace: $NS-other}"));
  await_ready(apps, "app");
  await_ready(lima_vms, ns() + "-other/rd");
  trimtab.expect_quiet([&] { trimtab.restart(); });
  remove(apps, "app");
  await_gone(apps, "app");

  REQUIRE(trimtab.stop() == 0);
  CHECK(at(must(try_app("status: {}")), "spec") == yaml("{namespace: default, running: false}"));
  remove(apps, "app");

  INFO("the examples and the built-in template, with no limactl to fetch their images");
  const Operator bare(*this, {.families = "vm",
                              .flags = {"--limactl=/no/such/limactl", "--lima-home", lima.settings().home},
                              .also_watch = {"desktop"}});
  output_of(cluster().kubectl({"apply", "--namespace", ns(), "--filename", "config/examples/vm"}));
  CHECK_THAT(await_message("builder", "Created", "CreateFailed"), ContainsSubstring("limactl cannot be run"));
  CHECK_THAT(text_at(await_condition(apps, "app", "Created", "False", "CreateFailed"), "message"),
             ContainsSubstring("limactl cannot be run"));
  CHECK(text_at(get(config_maps, "desktop/rd-template"), "data", "template") == built_in_template());
}

TEST_CASE_METHOD(Apps, "an App reports each failure around its input ConfigMap, retries, and orphans nothing") {
  INFO("Pending is stored before any child is made");
  trimtab.proxy().inject("PATCH", "/limavms/rd", {.reply = status_reply(500, "InternalError", "no room")});
  app(false);
  CHECK_THAT(text_at(await_condition(apps, "app", "Created", "False", "CreateFailed"), "message"),
             ContainsSubstring("no room"));
  const Passing first_status = trimtab.proxy().requests("PATCH", "/apps/app/status").at(0);
  const Json pending = kube::find_condition(at(must(parse_json(first_status.body)), "status"), "Created");
  CHECK(text_at(pending, "status") + "/" + text_at(pending, "reason") == "Unknown/Pending");
  CHECK(first_status.time < trimtab.proxy().requests("PATCH", "/configmaps/rd").at(0).time);

  INFO("during normal work");
  break_input({"DELETE"});
  expect_retried("DELETE");
  await_condition(apps, "app", "Created", "True");
  break_input({"GET", "DELETE"});  // a pass that is past its reads would delete the input
  patch(apps, "app", "{metadata: {labels: {nudge: first}}}");
  EVENTUALLY(await_failure(apps, "app", "InternalError").contains("injected GET"));
  break_input({"GET"});
  expect_retried("GET");

  INFO("during deletion");
  remove(apps, "app");
  await_gone(lima_vms, "rd");
  trimtab.restart();  // which starts the backoff afresh
  expect_retried("GET");
  break_input({"DELETE"});
  expect_retried("DELETE");
  trimtab.proxy().heal();
  expect_all_gone();

  INFO("messages are cut by code point");
  constexpr std::size_t limit = 32'768;
  const std::string start = fmt::format("get Namespace {}: ", ns());
  for (const std::string letter : {"x", "語"}) {
    const auto repeated = [&](std::size_t count) { return join(Strings(count, letter), ""); };
    for (const std::size_t length : {limit, limit + 1}) {
      const std::string cause = repeated(length - start.size());
      trimtab.proxy().inject([this, cause](const Passing& request) -> std::optional<Fault> {
        if (request.target != "/api/v1/namespaces/" + ns()) return std::nullopt;
        return Fault{.reply = status_reply(500, "InternalError", cause)};
      });
      app(false);
      const std::string shown = text_at(await_condition(apps, "app", "Created", "False", "CreateFailed"), "message");
      const bool as_expected =
          shown == start + (length == limit ? cause : repeated(32'755 - start.size()) + "… (truncated)");
      INFO(shown.substr(0, 80) << " and so on, " << shown.size() << " bytes");
      CHECK(as_expected);
      delete_app();
    }
  }
}

}  // namespace
}  // namespace trimtab::vm
