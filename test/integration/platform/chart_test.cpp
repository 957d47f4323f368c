#include <cmath>
#include <mutex>
#include <ranges>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/helm/chart_object.hpp"
#include "families/platform/render/rendering.hpp"
#include "graph_fixture.hpp"
#include "net/http_server.hpp"
#include "support/backup.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* traps = "test/charts/traps";

constexpr const char* passing_on = R"(
#Input: {...}
#Render: {input: _, output: nodes: [{id: "c", chart: {name: "traps", values: input.spec}}]})";

/// A chart repository and an OCI registry in one, as their protocols describe them.
class ChartServer {
 public:
  std::string host() const { return fmt::format("127.0.0.1:{}", server_->port()); }

  void publish(const std::string& version, const TextMap& more = {}) {
    const TemporaryFolder folder = must(TemporaryFolder::make());
    std::filesystem::copy(traps, folder.path() / "traps", std::filesystem::copy_options::recursive);
    std::filesystem::create_directory(folder.path() / "traps/crds");
    for (const auto& [path, content] : more) must(write_file(folder.path() / "traps" / path, content));
    output_of(run({"helm", "package", "--version", version, "-d", folder.path(), folder.path() / "traps"}));
    const std::string name = "traps-" + version + ".tgz";
    const std::string archive = must(read_file(folder.path() / name));
    output_of(run({"helm", "repo", "index", folder.path()}));
    const std::string digest = "sha256:" + sha256_hex(archive);
    const Json layer = {{"mediaType", "application/vnd.cncf.helm.chart.content.v1.tar+gzip"}, {"digest", digest}};
    const std::scoped_lock lock(mutex_);
    files_["/repo/" + name] = files_["/v2/traps/blobs/" + digest] = archive;
    files_["/repo/index.yaml"] = must(read_file(folder.path() / "index.yaml"));
    files_["/v2/traps/manifests/" + version] = to_text({{"layers", Json::array({layer})}});
  }

  void withdraw_all() {
    const std::scoped_lock lock(mutex_);
    files_.clear();
  }

 private:
  std::mutex mutex_;
  TextMap files_;
  std::unique_ptr<HttpServer> server_ =
      must(HttpServer::start({.address = "127.0.0.1:0"}, [this](const IncomingRequest& request) {
        const std::scoped_lock lock(mutex_);
        return files_.contains(request.path) ? HttpResponse{200, {}, files_.at(request.path)} : HttpResponse{404};
      }));
};

struct Charted : GraphPlatform {
  explicit Charted(const OperatorOptions& options = {}) : GraphPlatform(options) { server.publish("1.0.0"); }

  std::string charts(const std::string& version = "1.0.0") const {
    return fmt::format("charts: {{traps: {{ref: 'oci://{}/traps', version: {}}}}}, ", server.host(), version);
  }
  double helm_runs() const { return trimtab.metric("trimtab_platform_helm_seconds_count"); }
  Finished helm(Strings arguments) const {
    arguments.insert(arguments.begin(), "helm");
    arguments.append_range(Strings{"-n", ns(), "--kubeconfig", cluster().kubeconfig()});
    return run(arguments);
  }

  /// What must not change without need: UIDs, data and pod templates.
  Json lasting(bool with_uids = true) const {
    Json all;
    for (const kube::Resource& kind : {secrets, config_maps, deployments, stateful_sets}) {
      for (const Json& each : list(kind)) {
        if (!kube::key_of(each).name.starts_with("one")) continue;
        all[kind.kind + "/" + kube::key_of(each).name] = {with_uids ? kube::uid_of(each) : "", at(each, "data"),
                                                          at(each, "spec", "template")};
      }
    }
    return all;
  }

  void finish_job(const std::string& name) const {
    const auto pods_of_job = [&] {
      return must(client().list(
          {pods, ns(), "",
           kube::LabelSelector::equals("batch.kubernetes.io/controller-uid", kube::uid_of(get(jobs, name)))}));
    };
    await(jobs, name, [](const Json& job) { return !kube::condition_holds(at(job, "status"), "Complete"); });
    EVENTUALLY(pods_of_job().size() == 1);
    const std::string pod = kube::key_of(pods_of_job().front()).name;
    await(pods, pod, [](const Json& each) { return text_at(each, "status", "phase") == "Running"; });
    patch(pods, pod, "status: {phase: Succeeded}", "status");
  }

  Strings jobs_made() const {
    Strings names;
    for (const Write& write : trimtab.writes()) {
      if (write.resource == "jobs" && write.status == 201) names.push_back(write.key.name);
    }
    return names;
  }

  ChartServer server;
  Process kubelet = kubelet_stand_in();
};

TEST_CASE_METHOD(Charted, "an edit, a new chart and a restart keep what a chart has made up, and show it nowhere") {
  serve(passing_on, charts());
  instance("one", "");
  await_ready(apps, "one");
  const Json first = lasting();
  const std::string password = value_of("one", "password");
  CHECK_THAT(text_at(get(config_maps, "one"), "data", "cluster"), ContainsSubstring("34 true"));
  CHECK(helm_runs() == 1);
  trimtab.expect_quiet();

  instance("one", "replicas: 2");
  await_ready(apps, "one");
  CHECK(lasting() == first);
  server.publish("2.0.0");
  const std::string next = transform_text(charts("2.0.0") + inline_source(passing_on));
  const Finished previewed = run({built("trimtab"), "diff", "-f", "-", "--kubeconfig", cluster().kubeconfig()}, next);
  CHECK_THAT(previewed.output, ContainsSubstring("traps-2.0.0"));
  serve(passing_on, charts("2.0.0"));
  EVENTUALLY(kube::label_of(get(secrets, "one"), "helm.sh/chart") == "traps-2.0.0");
  await_ready(apps, "one");
  CHECK(lasting() == first);

  server.withdraw_all();
  trimtab.expect_quiet([&] { trimtab.restart(); });
  serve(passing_on + std::string("\n// the same chart"), charts("2.0.0"));
  EVENTUALLY(at(get(graphs, graph_of("one")), "spec", "revision") ==
             at(get(transforms, "app"), "status", "resolvedCueRef", "digest"));
  await_ready(apps, "one");
  CHECK(std::isnan(helm_runs()));
  CHECK(lasting() == first);

  instance("one", "tls: {host: other.example.com}, database: {port: 1}");
  const std::string held = await_failure(apps, "one", "DeletionHeld");
  CHECK_THAT(held, ContainsSubstring(R"(one-tls, in data["ca.crt"] and data["tls.crt"])"));
  CHECK(lasting()["Secret/one-tls"] == first["Secret/one-tls"]);
  follow(held);
  await_ready(apps, "one");
  CHECK(lasting()["Secret/one-tls"] != first["Secret/one-tls"]);
  CHECK(text_at(get(config_maps, "one-trust"), "data", "caBundle") ==
        text_at(get(secrets, "one-tls"), "data", "ca.crt"));
  CHECK(value_of("one", "url") == "postgres://app:" + password + "@db:1/app");

  const std::string shown =
      to_text({get(graphs, graph_of("one")), get(apps, "one"), events("one"), trimtab.log(), previewed.output});
  CHECK_THAT(shown, !ContainsSubstring(password) && !ContainsSubstring(base64_encode(password)));
  remove(apps, "one");
  CHECK_THAT(await_failure(apps, "one", "DeletionHeld"), ContainsSubstring("Secret " + ns() + "/one"));
}

TEST_CASE_METHOD(Charted, "install hooks run once, upgrade hooks at each change, and neither after a restore") {
  serve(passing_on, charts());
  instance("one", "hooks: true");
  await(jobs, "one-seed");
  trimtab.await_idle();
  CHECK(get(secrets, "one").is_null());
  for (const char* job : {"one-seed", "one-announce"}) finish_job(job);
  await_ready(apps, "one");
  for (const char* greeting : {"second", "third"}) {
    instance("one", fmt::format("hooks: true, greeting: {}", greeting));
    await_saying("one-migrate");
    CHECK_THAT(text_at(get(config_maps, "one"), "data", "app.conf"), !ContainsSubstring(greeting));
    for (const char* job : {"one-migrate", "one-announce"}) finish_job(job);
    await_ready(apps, "one");
  }
  const Strings ran{"one-seed", "one-announce", "one-migrate", "one-announce", "one-migrate", "one-announce"};
  CHECK(jobs_made() == ran);

  const Json before = lasting(false);
  trimtab.await_idle();
  REQUIRE(trimtab.stop() == 0);
  std::map<std::string, std::vector<Json>> saved;
  for (const kube::Resource& kind : {jobs, secrets, config_maps, deployments, stateful_sets, graphs, apps}) {
    std::vector<Json> objects = list(kind);
    std::erase_if(objects, [](const Json& each) { return !kube::key_of(each).name.starts_with("one"); });
    for (Json& object : objects) object.update({{"apiVersion", kind.api_version()}, {"kind", kind.kind}});
    saved[kind.kind] = save_and_wipe(cluster(), objects);
  }
  remove(secrets, home + "/" + checksum_key_secret);
  trimtab.start();
  restore(cluster(), saved["App"]);
  await_failure(apps, "one", "AwaitingRestore");
  for (const char* kind : {"Deployment", "StatefulSet", "ConfigMap", "Secret"}) restore(cluster(), saved[kind]);
  await_ready(apps, "one");
  CHECK(lasting(false) == before);
  CHECK(jobs_made() == ran);
}

TEST_CASE_METHOD(Charted, "an instance takes over a release of Helm's with every UID and password, and runs no hook") {
  output_of(helm({"install", "one", traps, "--no-hooks", "--set", "hooks=true,exporter=true"}));
  output_of(helm({"upgrade", "one", traps, "--no-hooks", "--reuse-values"}));
  const Json before = lasting();
  serve(passing_on, charts() + "adoptFrom: Helm, ");
  instance("one", "hooks: true, exporter: true");
  await_saying("belongs to the Helm release one");
  CHECK(lasting() == before);
  output_of(cluster().kubectl(
      {"annotate", "-n", ns(), "-f", "-", fmt::format("trimtab.dev/adopted-by=App.{}/{}/one", apps.group, ns())},
      output_of(helm({"get", "manifest", "one"}))));
  await_ready(apps, "one");
  CHECK(lasting() == before);
  CHECK(jobs_made().empty());

  // What Helm has left of its last upgrade.
  apply(
      "{apiVersion: batch/v1, kind: Job, metadata: {name: one-migrate, annotations: {helm.sh/hook: pre-upgrade, "
      "trimtab.dev/adopted-by: App." +
      apps.group +
      "/$NS/one}}, spec: {suspend: true, template: {spec: "
      "{restartPolicy: Never, containers: [{name: hook, image: old}]}}}}");
  instance("one", "hooks: true, exporter: true, tls: {host: other.example.com}");
  const std::string held = await_failure(apps, "one", "DeletionHeld");
  trimtab.await_idle();
  CHECK(jobs_made().empty());
  follow(held);
  EVENTUALLY(jobs_made() == Strings{"one-migrate"});
}

TEST_CASE_METHOD(Charted, "a module observes and patches a chart's objects, and helm runs only for new values") {
  serve(R"(
#Input: {note: string}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "c", chart: {name: "traps", patches: [{kind: "Deployment", object: spec: revisionHistoryLimit: 1}]}},
  {id: "told", dependsOn: ["c"], object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "told"
    data: {note: input.spec.note, uid: observed["c/Deployment/one"].metadata.uid}}}]})",
        charts());
  for (const char* note : {"first", "second"}) {
    instance("one", fmt::format("note: {}", note));
    await_ready(apps, "one");
    CHECK(at(get(config_maps, "told"), "data") == Json{{"note", note}, {"uid", kube::uid_of(get(deployments, "one"))}});
  }
  CHECK(integer_at(get(deployments, "one"), "spec", "revisionHistoryLimit") == 1);
  CHECK(helm_runs() == 1);
  CHECK(written("patch", "deployments").size() == 1);
  trimtab.expect_quiet([&] { trimtab.restart(); });
  CHECK(std::isnan(helm_runs()));
}

TEST_CASE("the operator runs the helm that --helm names, and says so if there is none") {
  Charted world({.flags = {"--helm=/no/helm"}});
  world.serve(R"(
#Input: {}
#Render: {input: _, output: nodes: [{id: "c", chart: name: "traps"}]})",
              world.charts());
  world.instance("one", "");
  CHECK_THAT(world.await_failure(world.apps, "one", "StartFailed"),
             ContainsSubstring("/no/helm") && ContainsSubstring("--helm"));
}

TEST_CASE_METHOD(Charted, "a chart's CRDs are made only if the Transform may, and are then left alone") {
  const std::string name = "widgets." + apps.group;
  const auto with_crd = [&](const char* short_name) {
    return TextMap{{"crds/widgets.yaml",
                    fmt::format("{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: "
                                "{{name: {}}}, spec: {{group: {}, scope: Namespaced, "
                                "names: {{kind: Widget, plural: widgets, shortNames: [{}]}}, versions: [{{name: v1, "
                                "served: true, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}}",
                                name, apps.group, short_name)}};
  };
  const auto crd = [&] { return must(client().get({crds, {.name = name}})).value_or(Json()); };
  server.publish("2.0.0", with_crd("first"));
  serve(passing_on, fmt::format("charts: {{traps: {{ref: 'http://{}/repo/traps', version: 2.0.0}}}}, ", server.host()));
  instance("one", "");
  await_ready(apps, "one");
  CHECK_THAT(to_text(at(get(apps, "one"), "status", "violations")), ContainsSubstring("these were not made: " + name));
  CHECK(crd().is_null());

  Json managed = at(get(transforms, "app"), "spec", "managedResources");
  managed.push_back({{"apiGroup", crds.group}, {"resources", Strings{crds.plural}}});
  patch(transforms, "app", to_text({{"spec", {{"managedResources", managed}}}}));
  EVENTUALLY(!crd().is_null());
  EVENTUALLY(!at(get(apps, "one"), "status").contains("violations"));
  server.publish("3.0.0", with_crd("second"));
  patch(transforms, "app", "spec: {charts: {traps: {version: 3.0.0}}}");
  EVENTUALLY(kube::label_of(get(secrets, "one"), "helm.sh/chart") == "traps-3.0.0");
  patch(apps, "one", "metadata: {annotations: {trimtab.dev/deletion-protection: 'off'}}");
  remove(apps, "one");
  await_gone(apps, "one");
  CHECK(at(crd(), "spec", "names", "shortNames") == Json(Strings{"first"}));
  CHECK(!kube::is_deleting(crd()));

  patch(transforms, "app", "spec: {charts: {traps: {version: 4.0.0}}}");
  EVENTUALLY(to_text(get(transforms, "app")).contains("chart traps: the repository lists no version 4.0.0 of traps"));
}

TEST_CASE_METHOD(Charted,
                 "what init writes for a chart or for manifests passes its test, and runs as its own account") {
  const TemporaryFolder scratch = must(TemporaryFolder::make());
  const Path plain = scratch.path() / "plain";
  std::filesystem::create_directory(plain);
  for (const Json& object :
       must(read_chart_objects(output_of(run({"helm", "template", "hello", traps, "--skip-tests"})))))
    must(write_file(plain / (text_at(object, "kind") + kube::key_of(object).name + ".yaml"), to_yaml(object)));
  const Strings from =
      GENERATE(Strings{"--from-chart", traps}, Strings{"--from-chart", "oci", "--chart-version", "1.0.0"},
               Strings{"--from-manifests", "plain"});
  const Path folder = scratch.path() / "app";
  Strings arguments{built("trimtab"), "init", "app", "--group", apps.group, "--folder", folder, "-n", ns()};
  arguments.append_range(from);
  std::ranges::replace(arguments, "oci", "oci://" + server.host() + "/traps");
  std::ranges::replace(arguments, "plain", plain.string());
  output_of(run(arguments));
  const TextMap with_trimtab{
      {"PATH", built("trimtab").parent_path().string() + ":" + environment_variable("PATH").value()}};
  CHECK(output_of(run({folder / "test/run.sh"}, "", with_trimtab)) == "ok\n");

  Json transform = yaml(must(read_file(folder / "transform.yaml")));
  transform["metadata"]["namespace"] = ns();
  grant(to_text(transform));
  output_of(cluster().kubectl({"apply", "--server-side", "-n", ns(), "-k", folder}));
  await_ready(transforms, "app");
  instance("hello", from.back() == "plain" ? "hello: {replicas: 2}" : "replicas: 2");
  await_ready(apps, "hello");
  CHECK(integer_at(get(deployments, "hello"), "spec", "replicas") == 2);
  CHECK(text_at(get(graphs, graph_of("hello")), "status", "serviceAccountName") == "app-installer");
  CHECK(!try_apply(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: typo}}, spec: {{replica: 2}}}}",
                               apps.api_version())));
}

TEST_CASE("trimtab's own chart gives the objects that helm template does") {
  const TemporaryFolder scratch = must(TemporaryFolder::make());
  const Path folder = scratch.path() / "app";
  output_of(run({built("trimtab"), "init", "app", "--folder", folder, "--from-chart", "charts/trimtab"}));
  const auto by_name = [](const std::string& text) {
    Json objects;
    for (Json& object : must(read_chart_objects(text))) {
      const std::string name = name_in_chart(object);
      object["metadata"] = at(object, "metadata", "labels");
      objects[name] = std::move(object);
    }
    return objects;
  };
  const Json expected =
      by_name(output_of(run({"helm", "template", "hello", "charts/trimtab", "--skip-tests", "-n", "default"})));
  CHECK(expected.size() > 10);
  CHECK(Json::diff(by_name(must(read_file(folder / "test/expected.yaml"))), expected) == Json::array());
}

}  // namespace
}  // namespace trimtab::platform
