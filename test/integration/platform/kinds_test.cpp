#include "graph_fixture.hpp"

namespace trimtab::platform {
namespace {

/// `spec` goes into the object's, and `more` into the node.
std::string workload_node(const std::string& kind, const std::string& spec, const std::string& more = "",
                          const std::string& image = "web:1", const std::string& label = "web") {
  return fmt::format(R"({{id: web, object: {{apiVersion: apps/v1, kind: {0}, metadata: {{name: web}}, spec: {{
    selector: {{matchLabels: {{app: {4}}}}},
    template: {{metadata: {{labels: {{app: {4}}}}}, spec: {{containers: [{{name: app, image: "{3}"}}]}}}}, {1}}}}}, {2}}})",
                     kind, spec, more, image, label);
}

std::string sized_claim(const std::string& size, const std::string& storage_class) {
  return fmt::format(
      "metadata: {{name: data}}, spec: {{accessModes: [ReadWriteOnce], storageClassName: {}, "
      "resources: {{requests: {{storage: {}}}}}}}",
      storage_class, size);
}

constexpr const char* healthy = "readyWhen: [{type: Healthy}]";

struct KnownKinds : GraphPlatform {
  using GraphPlatform::GraphPlatform;

  /// Also lets the Transform manage these, as YAML entries of `managedResources`.
  void serve_with(const std::string& resources) const {
    const std::string transform =
        transform_text(fmt::format("{}, managedResources: [{}]", inline_source(echo_module), resources));
    grant(transform);
    apply(transform);
    await_ready(transforms, "app");
  }

  /// A kind of this test's group, with that schema.
  kube::Resource define_kind(const std::string& kind, const std::string& schema) const {
    const kube::Resource resource{"other." + apps.group, "v1", kind, lowercase(kind) + "s"};
    apply(fmt::format(R"({{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {}}},
      spec: {{group: {}, scope: Namespaced, names: {{kind: {}, plural: {}}},
        versions: [{{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, {}}}}}}}]}}}})",
                      resource.full_name(), resource.group, kind, resource.plural, schema));
    EVENTUALLY(client().list({resource, ns()}).has_value());
    return resource;
  }

  void add_class(const std::string& more) const {
    apply(fmt::format(
        "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: $NS}}, provisioner: none.test, {}}}",
        more));
  }

  /// As a provisioner would.
  void bind(const std::string& claim, const std::string& size) const {
    apply(fmt::format(
        R"({{apiVersion: v1, kind: PersistentVolume, metadata: {{name: $NS-{0}}}, spec: {{storageClassName: $NS,
      accessModes: [ReadWriteOnce], capacity: {{storage: {1}}}, hostPath: {{path: /none}}, claimRef: {{namespace: $NS, name: {0}}}}}}})",
        claim, size));
    patch(volume_claims, claim, fmt::format("spec: {{volumeName: {}-{}}}", ns(), claim));
    await(volume_claims, claim, [](const Json& live) { return text_at(live, "status", "phase") == "Bound"; });
  }

  std::string size_of(const std::string& claim) const {
    return text_at(get(volume_claims, claim), "spec", "resources", "requests", "storage");
  }
  std::int64_t replicas(const kube::Resource& kind = deployments) const {
    return integer_at(get(kind, "web"), "spec", "replicas");
  }
  void scale(const kube::Resource& kind, int size) const {
    patch(kind, "web", fmt::format("spec: {{replicas: {}}}", size), "scale");
  }
};

TEST_CASE_METHOD(KnownKinds, "a custom resource is healthy on evidence, or if its kind has no status") {
  const auto plain = define_kind("Note", "properties: {spec: {type: object}}");
  const auto open = define_kind("Store", "x-kubernetes-preserve-unknown-fields: true");
  serve_with(fmt::format("{{resources: [configmaps]}}, {{apiGroup: {}, resources: [notes, stores]}}", open.group));
  const auto node = [](const kube::Resource& kind) {
    return fmt::format("{{id: {0}, {1}, object: {{apiVersion: {2}, kind: {0}, metadata: {{name: it}}}}}}", kind.kind,
                       healthy, kind.api_version());
  };
  want({node(plain), node(open), config_node("after", "dependsOn: [Note, Store]")});
  CHECK_THAT(await_saying("no status yet"), ContainsSubstring("node Store") && !ContainsSubstring("node Note"));
  patch(open, "it", "status: {url: x}");
  CHECK_THAT(await_saying("says nothing that trimtab knows"), ContainsSubstring("Expression"));
  patch(open, "it",
        "status: {conditions: [{type: Accepted, status: 'False', reason: Unsupported, message: no such tier}]}");
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"), ContainsSubstring("no such tier"));
  CHECK(get(config_maps, "after").is_null());
  patch(open, "it", "status: {conditions: null, phase: Running}");
  await_ready(apps, "one");
  trimtab.expect_quiet();
}

TEST_CASE("an administrator's table decides on health and on what is guarded") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "kinds.yaml",
                  "\xEF\xBB\xBF# ours\r\n- groups: ['*.example.com']\r\n  kinds: [Store]\r\n  holdsData: false\r\n"
                  "  healthyWhen: [{path: status.light, is: lit}]\r\n"));
  KnownKinds world({.flags = {"--kinds", folder.path() / "kinds.yaml"}});
  const auto stores = world.define_kind("Store", "x-kubernetes-preserve-unknown-fields: true");
  world.serve_with(fmt::format("{{apiGroup: {}, resources: [stores]}}", stores.group));
  world.want({fmt::format("{{id: it, {}, object: {{apiVersion: {}, kind: Store, metadata: {{name: it}}}}}}", healthy,
                          stores.api_version())});
  world.await_saying("status.light is not set");
  world.patch(stores, "it", "status: {light: lit}");
  world.await_ready(world.apps, "one");
  world.want({});
  world.await_gone(stores, "it");
}

TEST_CASE_METHOD(KnownKinds, "an Expression says why it waits, and may fail") {
  serve(R"cue(
#Input: {}
#Render: {input: _, observed: [string]: _, output: nodes: [{id: "it", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "it"}
  readyWhen: [{type: "Expression", holds: observed.it.data.done == "yes", failed: observed.it.data.error != ""
    message: *"it says \(observed.it.data.error)" | "it has not begun"}]}]})cue");
  instance("one", "");
  await_saying("it has not begun");
  patch(config_maps, "it", "data: {error: disk full}");
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"), ContainsSubstring("it says disk full"));
  patch(config_maps, "it", "data: {error: '', done: 'yes'}");
  await_ready(apps, "one");
}

TEST_CASE_METHOD(KnownKinds, "a workload's wait names its pod's trouble") {
  serve_with("{apiGroup: apps, resources: [deployments]}, {resources: [pods], readOnly: true}");
  want({workload_node("Deployment", "", healthy)});
  await_saying("0 of 1 replicas are available");
  EVENTUALLY(list(pods).size() == 1);
  const std::string pod = kube::key_of(list(pods).front()).name;
  patch(pods, pod,
        "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no memory}]}",
        "status");
  await_saying("Unschedulable: no memory");
  patch(pods, pod, R"(status: {containerStatuses: [{name: app, image: i, imageID: i, ready: false, restartCount: 3,
    state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: hunter2}}}]})",
        "status");
  CHECK_THAT(await_saying("container app exited with 137 (OOMKilled)"),
             ContainsSubstring(pod) && !ContainsSubstring("hunter2"));
  trimtab.expect_quiet();
}

TEST_CASE_METHOD(KnownKinds,
                 "a claim names a class that is missing, lets its first consumer start, and may be larger") {
  serve();
  const auto nodes = [&](const char* image) {
    return Strings{fmt::format("{{id: data, {}, object: {{apiVersion: v1, kind: PersistentVolumeClaim, {}}}}}", healthy,
                               sized_claim("1Gi", ns())),
                   workload_node("Deployment", "", "dependsOn: [data]", image)};
  };
  want(nodes("web:1"));
  await_saying("there is no StorageClass " + ns());
  CHECK(get(deployments, "web").is_null());
  add_class("volumeBindingMode: WaitForFirstConsumer, allowVolumeExpansion: true");
  await(deployments, "web");
  await_saying("until a pod that uses it");
  bind("data", "5Gi");
  await_ready(apps, "one");

  trimtab.expect_quiet([&] { patch(volume_claims, "data", "spec: {resources: {requests: {storage: 5Gi}}}"); });
  want(nodes("web:2"));
  await_ready(apps, "one");
  CHECK(size_of("data") == "5Gi");
}

TEST_CASE_METHOD(KnownKinds, "a size stays when its node drops it, and is an autoscaler's only while there is one") {
  serve();
  want({workload_node("Deployment", "paused: true, replicas: 20")});
  await_ready(apps, "one");
  want({workload_node("Deployment", "paused: true", "", "web:2")});
  await_ready(apps, "one");
  CHECK(replicas() == 20);

  apply(autoscaler_for("Deployment", "web"));
  EVENTUALLY(text_at(node_state("web"), "replicasHeldBy") == "scaler");
  trimtab.expect_quiet([&] { scale(deployments, 30); });
  want({workload_node("Deployment", "paused: true, replicas: 5", "", "web:3")});
  await_ready(apps, "one");
  trimtab.expect_quiet([&] { trimtab.restart(); });
  CHECK(replicas() == 30);
  remove(autoscalers, "scaler");
  EVENTUALLY(replicas() == 5);
}

TEST_CASE_METHOD(KnownKinds, "an ignored field is set once and then left, in plans too") {
  serve();
  const std::string policy = "applyPolicy: {ignore: ['spec.template.spec.containers[name=app].image']}";
  const auto image = [&] {
    return text_at(at(get(deployments, "web"), "spec", "template", "spec", "containers").at(0), "image");
  };
  want({workload_node("Deployment", "replicas: 0", policy)});
  await_ready(apps, "one");
  CHECK(image() == "web:1");
  trimtab.expect_quiet(
      [&] { output_of(cluster().kubectl({"-n", ns(), "set", "image", "deployment/web", "app=theirs:7"})); });
  want({workload_node("Deployment", "replicas: 0, minReadySeconds: 3", policy, "web:2")});
  await_ready(apps, "one");
  CHECK(image() == "theirs:7");
  CHECK(integer_at(get(deployments, "web"), "spec", "minReadySeconds") == 3);
  want({workload_node("Deployment", "replicas: 0", "", "web:2")});
  EVENTUALLY(image() == "web:2");
  want({config_node("named", "applyPolicy: {ignore: [metadata.labels]}")});
  await_saying("only one label or annotation can be ignored");
}

TEST_CASE_METHOD(KnownKinds, "a StatefulSet is replaced around its pods and claims, which grow with its template") {
  serve();
  add_class("allowVolumeExpansion: true");
  const Process kubelet = kubelet_stand_in();
  const auto node = [&](const char* size, const char* label = "web") {
    return workload_node(
        "StatefulSet",
        fmt::format(
            "serviceName: web, persistentVolumeClaimRetentionPolicy: {{whenDeleted: Delete, whenScaled: Delete}}, "
            "volumeClaimTemplates: [{{{}}}]",
            sized_claim(size, ns())),
        "applyPolicy: {replacePolicy: IfImmutable}", "web:1", label);
  };
  want({node("5Gi")});
  await_ready(apps, "one");
  scale(stateful_sets, 2);
  const std::string pod = kube::uid_of(await(pods, "web-1"));
  const std::string claim = kube::uid_of(get(volume_claims, "data-web-1"));
  const std::string first = kube::uid_of(get(stateful_sets, "web"));
  bind("data-web-0", "5Gi");

  want({node("20Gi")});
  CHECK_THAT(await_saying("/data-web-1 from 5Gi to 20Gi"), ContainsSubstring("bound"));
  bind("data-web-1", "5Gi");
  await_ready(apps, "one");
  CHECK(kube::uid_of(get(stateful_sets, "web")) != first);
  CHECK(replicas(stateful_sets) == 2);
  CHECK(kube::uid_of(get(pods, "web-1")) == pod);
  CHECK(kube::uid_of(get(volume_claims, "data-web-1")) == claim);
  CHECK(size_of("data-web-0") == "20Gi");
  CHECK(size_of("data-web-1") == "20Gi");

  want({node("20Gi", "other")});
  CHECK_THAT(await_failure(apps, "one", "DeletionHeld"),
             ContainsSubstring("spec.selector") && ContainsSubstring("claims go"));
  CHECK(kube::uid_of(get(pods, "web-1")) == pod);
}

TEST_CASE_METHOD(KnownKinds, "a Job runs once: not again after its TTL or a restore, but on request and for new data") {
  serve();
  const auto finish_run = [&] {
    EVENTUALLY(std::ranges::count(list(pods), "Pending",
                                  [](const Json& pod) { return text_at(pod, "status", "phase"); }) == 1);
    for (const Json& pod : list(pods)) {
      if (text_at(pod, "status", "phase") == "Pending")
        patch(pods, kube::key_of(pod).name, "status: {phase: Succeeded}", "status");
    }
    await_gone(jobs, "job");
    await_ready(apps, "one");
    trimtab.expect_quiet();
    CHECK(get(jobs, "job").is_null());
  };
  want({secret_node("login", "password: {generate: {}}"),
        job_node("migrate:1", "dependsOn: [login], readyWhen: [{type: Healthy}]", "ttlSecondsAfterFinished: 0"),
        config_node("after", "dependsOn: [job]")});
  finish_run();
  CHECK(!get(config_maps, "after").is_null());

  // A new graph knows what the instance's record does.
  remove(config_maps, "after");
  const std::string graph = kube::uid_of(get(graphs, graph_of("one")));
  remove(graphs, graph_of("one"));
  await(graphs, graph_of("one"),
        [&](const Json& now) { return kube::uid_of(now) != graph && text_at(now, "status", "phase") == "Completed"; });
  CHECK(get(jobs, "job").is_null());
  CHECK_THAT(kube::annotation_of(get(apps, "one"), "trimtab.dev/record"), ContainsSubstring("jobRuns"));

  patch(apps, "one", "metadata: {annotations: {trimtab.dev/rerun: job=1}}");
  finish_run();
  remove(secrets, "login");
  follow(await_failure(apps, "one", "AwaitingRestore"));
  finish_run();
  want({secret_node("login", "password: {generate: {}}"), claim_node("more"),
        job_node("migrate:1", "dependsOn: [login, more], readyWhen: [{type: Healthy}]", "ttlSecondsAfterFinished: 0")});
  finish_run();
}

TEST_CASE_METHOD(KnownKinds, "the items of a list are nodes") {
  serve();
  const auto list_of = [](const std::string& items) {
    return fmt::format("{{id: all, object: {{apiVersion: v1, kind: ConfigMapList, items: [{}]}}}}", items);
  };
  want({list_of("{metadata: {name: a}}, {metadata: {name: b}}"), config_node("after", "dependsOn: [all]")});
  await_ready(apps, "one");
  CHECK(written("patch", "configmaps").back().ends_with("after"));
  CHECK(text_at(node_state("all/ConfigMap/b"), "phase") == "Ready");
  const std::string uid = kube::uid_of(get(config_maps, "b"));
  want({list_of("{metadata: {name: b}}"), config_node("after", "dependsOn: [all]")});
  await_gone(config_maps, "a");
  CHECK(kube::uid_of(get(config_maps, "b")) == uid);
  want({list_of("{data: {}}")});
  await_saying("items[0]");
}

}  // namespace
}  // namespace trimtab::platform
