#include <csignal>

#include "admission/registration.hpp"
#include "base/hash.hpp"
#include "families/platform/plan/gate.hpp"
#include "families/platform/plan/rollout.hpp"
#include "graph_fixture.hpp"
#include "runtime/apply/ownership.hpp"
#include "support/backup.hpp"

namespace trimtab::platform {
namespace {

const std::string login_node = secret_node("login", "url: ['pg://app:', {generate: {}}, '@db']");

std::string server_node(const std::string& disk) {
  return fmt::format(
      "{{id: server, object: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: server}}, data: {{claimName: "
      "{}}}}}}}",
      disk);
}

struct GuardedPlatform : GraphPlatform {
  explicit GuardedPlatform(OperatorOptions options = {}) : GraphPlatform(std::move(options)) {}

  void annotate(const std::string& annotation, const Json& value, const std::string& name = "one") const {
    patch(apps, name, to_text({{"metadata", {{"annotations", {{annotation, value}}}}}}));
  }
  std::string claim_uid(const std::string& name = "data") const {
    const Json claim = get(volume_claims, name);
    return kube::is_deleting(claim) ? "" : kube::uid_of(claim);
  }
  void start_database(const std::string& more = "") const {
    serve(echo_module, more);
    want({claim_node("data"), login_node, server_node("data")});
    await_ready(apps, "one");
  }
};

struct AdmittingGuardedPlatform : GuardedPlatform {
  AdmittingGuardedPlatform() : GuardedPlatform({.webhook = true}) {
    apply(to_text(kube::new_object(validating_webhooks,
                                   {.name = admission::plans_configuration(trimtab.webhook_configuration())})));
  }
  Finished try_delete(const std::string& flag) const {
    return cluster().kubectl({"delete", apps.full_name(), "one", "-n", ns(), flag});
  }
};

TEST_CASE_METHOD(GuardedPlatform,
                 "a dropped claim is held with what used it, and one consent by name deletes it once") {
  start_database();
  const Json claim = get(volume_claims, "data");
  CHECK(at(claim, "metadata", "ownerReferences").is_null());
  CHECK_THAT(kube::annotation_of(claim, "argocd.argoproj.io/sync-options"), ContainsSubstring("Prune=false"));
  CHECK(kube::annotation_of(claim, "argocd.argoproj.io/compare-options") == "IgnoreExtraneous");

  want({login_node, server_node("none")});
  await_failure(apps, "one", "DeletionHeld");
  trimtab.expect_quiet([&] { trimtab.restart(); }, 300ms);
  CHECK(text_at(get(config_maps, "server"), "data", "claimName") == "data");
  annotate(accept_deletion_annotation, "PersistentVolumeClaim/data");
  await_gone(volume_claims, "data");
  await_ready(apps, "one");
  CHECK(text_at(get(config_maps, "server"), "data", "claimName") == "none");

  want({claim_node("data"), login_node});
  await_ready(apps, "one");
  remove(graphs, graph_of("one"));
  want({login_node});
  follow(await_failure(apps, "one", "DeletionHeld"));
  await_gone(volume_claims, "data");

  want({claim_node("scratch", "applyPolicy: {deletionPolicy: Delete}"), login_node});
  await_ready(apps, "one");
  want({login_node});
  await_gone(volume_claims, "scratch");
}

TEST_CASE_METHOD(GuardedPlatform,
                 "a consent that an instance is created with is spent, and one command accepts all holds") {
  serve();
  apply(
      fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: one, namespace: $NS, annotations: {{{}: "
                  "PersistentVolumeClaim/data}}}}, "
                  "spec: {{nodes: [{}, {}]}}}}",
                  apps.api_version(), accept_deletion_annotation, claim_node("data"), login_node));
  await_ready(apps, "one");
  patch(apps, "one", "spec: {nodes: [" + login_node + "]}");
  await_failure(apps, "one", "DeletionHeld");
  remove(secrets, "login");
  follow(await_saying("to accept all of that"));
  await_ready(apps, "one");
  await_gone(volume_claims, "data");
}

TEST_CASE_METHOD(GuardedPlatform, "deleting the graph of a living instance deletes nothing") {
  start_database();
  const auto uids = [&] {
    return Strings{claim_uid(), kube::uid_of(get(secrets, "login")), kube::uid_of(get(config_maps, "server"))};
  };
  const Strings before = uids();
  const std::string name = graph_of("one");
  const std::string graph = kube::uid_of(get(graphs, name));
  remove(graphs, name);
  await(config_maps, "server", [&](const Json& now) { return kube::label_of(now, runtime::owner_uid_label) != graph; });
  await_ready(graphs, name);
  CHECK(uids() == before);

  annotate(deletion_protection_annotation, "off");
  remove(apps, "one");
  await_gone(apps, "one");
  CHECK(uids() == Strings(3));
}

TEST_CASE_METHOD(AdmittingGuardedPlatform, "the delete of an instance with data is refused, and held if it gets past") {
  serve();
  want({nested_node("inner", {claim_node("data")}), config_node("page")});
  await_ready(apps, "one");
  const std::string claim = claim_uid();
  std::string said;
  EVENTUALLY((said = try_delete("--dry-run=server").errors).contains("denied"));
  CHECK_THAT(said, ContainsSubstring("which holds PersistentVolumeClaim " + ns() + "/data") &&
                       ContainsSubstring("deletion-protection=off"));

  trimtab.kill();
  output_of(try_delete("--wait=false"));
  trimtab.start();
  const std::string held = await_failure(apps, "one", "DeletionHeld");
  CHECK(!get(config_maps, "page").is_null());
  CHECK(!kube::is_deleting(get(apps, "inner")));

  follow(held.substr(held.find("successor")));
  await_gone(apps, "one");
  CHECK(get(config_maps, "page").is_null());
  want({nested_node("inner", {claim_node("data")})});
  await_ready(apps, "one");
  CHECK(claim_uid() == claim);

  follow(said);
  output_of(try_delete("--wait=false"));
  await_gone(apps, "one");
  CHECK(get(volume_claims, "data").is_null());
}

TEST_CASE_METHOD(GuardedPlatform, "a claim that vanishes is made anew only when that is asked for") {
  start_database();
  remove(volume_claims, "data");
  await_failure(apps, "one", "AwaitingRestore");
  remove(graphs, graph_of("one"));
  await(graphs, graph_of("one"), [](const Json& graph) { return true_at(graph, "status", "restored"); });
  const std::string message = await_failure(apps, "one", "AwaitingRestore");
  CHECK(get(volume_claims, "data").is_null());
  follow(message);
  await_ready(apps, "one");
  CHECK(!claim_uid().empty());
}

TEST_CASE("the deletion of a namespace finishes, and takes nothing guarded that lies elsewhere") {
  const Sandbox sandbox;
  const std::string home = sandbox.add_namespace("system");
  const std::string team = sandbox.add_namespace("team");
  const Operator trimtab(
      sandbox,
      {.families = "platform", .family_flags = {"--generate-rbac"}, .also_watch = {team}, .own_namespace = home});
  const bool cluster_scoped = GENERATE(true, false);
  const kube::Resource kind{sandbox.ns() + ".example.com", "v1alpha1", "App", "apps", !cluster_scoped};
  const std::string transform = fmt::format(
      "{{apiVersion: platform.pequod.io/v1alpha1, kind: Transform, metadata: {{name: app, namespace: {}}}, spec: "
      "{{group: {}, scope: {}, "
      "allowCrossNamespace: true, managedResources: [{{resources: [persistentvolumeclaims]}}], {}}}}}",
      team, kind.group, cluster_scoped ? "Cluster" : "Namespaced", Platform::inline_source(echo_module));
  sandbox.apply(
      fmt::format("{{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {{name: $NS}}, "
                  "roleRef: {{apiGroup: "
                  "rbac.authorization.k8s.io, kind: ClusterRole, name: 'pequod:transform:{}.app'}}, subjects: [{{kind: "
                  "ServiceAccount, namespace: {}, name: trimtab}}]}}",
                  team, home));
  sandbox.apply(transform);
  sandbox.await_ready(transforms, team + "/app");
  Json instance = kube::new_object(kind, {cluster_scoped ? "" : team, "one"});
  instance["spec"]["nodes"] = Json::array({yaml(claim_node("data"))});
  instance["spec"]["nodes"][0]["object"]["metadata"]["namespace"] = sandbox.ns();
  instance["metadata"]["annotations"][deletion_protection_annotation] = "off";
  must(sandbox.client().create(kind, instance));
  const std::string name = kube::key_of(instance).text();
  sandbox.await_ready(kind, name);
  const std::string claim = kube::uid_of(sandbox.get(volume_claims, "data"));

  sandbox.remove(namespaces, team);
  sandbox.await_gone(namespaces, team);
  CHECK(!kube::is_deleting(sandbox.await(volume_claims, "data")));
  if (!cluster_scoped) return;
  sandbox.await_failure(kind, name, "TransformGone");
  sandbox.add_namespace("team");
  sandbox.apply(transform);
  sandbox.await_ready(kind, name);
  CHECK(kube::uid_of(sandbox.get(volume_claims, "data")) == claim);
}

TEST_CASE_METHOD(GuardedPlatform, "a Namespace stays when its instance goes, if it holds an object that is to stay") {
  serve(echo_module, "allowCrossNamespace: true, ");
  const std::string room = ns() + "-room";
  want({fmt::format("{{id: room, object: {{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}}}", room),
        config_node("kept", "dependsOn: [room], applyPolicy: {deletionPolicy: Orphan}", "namespace: " + room)});
  await_ready(apps, "one");
  annotate(deletion_protection_annotation, "off");
  remove(apps, "one");
  await_gone(apps, "one");
  CHECK(!kube::is_deleting(await(namespaces, room)));
  CHECK(!get(config_maps, room + "/kept").is_null());
}

TEST_CASE_METHOD(GuardedPlatform, "forged marks and a forged record never have a claim deleted") {
  const bool has_a_node = GENERATE(true, false);
  serve();
  Json victim = at(yaml(claim_node("data")), "object");
  victim["metadata"].update(runtime::claim_of({{graphs, {ns(), graph_name({apps, {ns(), "one"}})}}, "earlier"}, {}));
  victim["metadata"]["annotations"].update({{"trimtab.dev/seal", "guess"}, {deletion_policy_annotation, "Delete"}});
  const std::string uid = kube::uid_of(apply(to_text(victim)));
  Json instance = kube::new_object(apps, {ns(), "one"});
  instance["spec"]["nodes"] = Json::array({yaml(has_a_node ? claim_node("data") : config_node("page"))});
  instance["metadata"]["annotations"] = {
      {accept_deletion_annotation, uid},
      {"trimtab.dev/served", to_text({{"persistentvolumeclaims " + ns() + "/data",
                                       {{"apiVersion", "v1"}, {"kind", "PersistentVolumeClaim"}, {"for", uid}}}})}};
  must(client().create(apps, instance));
  if (has_a_node) {
    await_ready(apps, "one");
    patch(apps, "one", "spec: {nodes: []}");
  }
  await_saying("cannot tell that it has made");
  annotate(deletion_protection_annotation, "off");
  remove(apps, "one");
  await_saying("cannot tell that it has made");
  CHECK(claim_uid() == uid);
}

TEST_CASE_METHOD(GuardedPlatform, "a password outlasts kubectl replace, and is not dropped without consent") {
  start_database();
  const std::string url = value_of("login", "url");
  Json bare = kube::new_object(secrets, {ns(), "login"});
  bare["data"]["url"] = base64_encode(url);
  must(client().update(ref(secrets, "login"), bare));
  await(secrets, "login", [](const Json& now) { return !kube::annotation_of(now, generated_annotation).empty(); });
  CHECK(value_of("login", "url") == url);

  want({claim_node("data"), secret_node("login", "other: {generate: {}}")});
  CHECK_THAT(await_failure(apps, "one", "DeletionHeld"), ContainsSubstring("under the key url"));
  CHECK(value_of("login", "url") == url);

  want({claim_node("data"), login_node});
  await_ready(apps, "one");
  bare.erase("data");
  must(client().update(ref(secrets, "login"), bare));
  const std::string held = await_failure(apps, "one", "DeletionHeld");
  CHECK(value_of("login", "url").empty());
  follow(held);
  await_ready(apps, "one");
  CHECK(value_of("login", "url").size() == url.size());
}

TEST_CASE("a password outlasts a crash in the middle of its Secret's replacement") {
  GuardedPlatform world({.behind_proxy = true});
  world.serve();
  const auto typed = [](const char* type) {
    return fmt::format(
        "{{id: login, applyPolicy: {{replacePolicy: IfImmutable}}, secretValues: {{password: {{generate: {{}}}}}}, "
        "object: {{apiVersion: v1, kind: Secret, type: {}, metadata: {{name: login}}}}}}",
        type);
  };
  world.want({typed("Opaque")});
  world.await_ready(world.apps, "one");
  const std::string password = world.value_of("login", "password");
  world.want({typed("example.com/other")});
  const std::string held = world.await_failure(world.apps, "one", "DeletionHeld");
  world.trimtab.proxy().inject("DELETE", "/secrets/login", {.after = [&] { world.trimtab.process().signal(SIGKILL); }});
  world.follow(held);
  REQUIRE(world.trimtab.process().wait(patience));
  REQUIRE(world.get(secrets, "login").is_null());
  world.trimtab.kill();
  world.trimtab.proxy().heal();
  world.trimtab.start();
  world.await_ready(world.apps, "one");
  CHECK(world.value_of("login", "password") == password);
  CHECK(world.list(secrets).size() == 1);
}

TEST_CASE_METHOD(GuardedPlatform, "a rule that refuses a change never has a nested instance replaced") {
  serve(R"cue(
#Input: {nodes: [...{...}], size: *5 | int @validate(rule="self >= oldSelf")}
#Render: {input: _, output: nodes: input.spec.nodes})cue");
  const auto sized = [&](int size) {
    return fmt::format(
        "{{id: inner, applyPolicy: {{replacePolicy: IfImmutable}}, object: {{apiVersion: {}, kind: App, "
        "metadata: {{name: inner}}, spec: {{nodes: [], size: {}}}}}}}",
        apps.api_version(), size);
  };
  want({sized(5)});
  await_ready(apps, "one");
  const std::string uid = kube::uid_of(get(apps, "inner"));
  want({sized(4)});
  CHECK_THAT(await_failure(apps, "one", "NodeFailed"), ContainsSubstring("self >= oldSelf"));
  CHECK(kube::uid_of(get(apps, "inner")) == uid);
}

TEST_CASE_METHOD(GuardedPlatform, "no graph, event or log line has a Secret's value, and no event an instance's") {
  serve(R"cue(
#Input: {token: string, word: *"ok" | string, if word != "ok" {token: =~"^x"}}
#Render: {input: _, observed: [string]: _, output: {
  nodes: [{id: "a", object: {apiVersion: "v1", kind: "Secret", metadata: name: "a", stringData: token: input.spec.token}},
          {id: "given", applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "Secret", metadata: name: "given"}}]
  status: seen: observed.given.metadata.annotations
}})cue");
  apply(R"({apiVersion: v1, kind: Secret, stringData: {key: given-value},
            metadata: {name: given, annotations: {kept: plain, kapp.k14s.io/original: '{"stringData":{"key":"given-value"}}'}}})");
  instance("one", "token: first-literal");
  await_ready(apps, "one");
  CHECK(at(get(apps, "one"), "status", "seen") == yaml("kept: plain"));
  remove(secrets, home + "/trimtab-checksum-key");
  remove(secrets, "a");
  EVENTUALLY(value_of("a", "token") == "first-literal");

  instance("one", "token: second-literal, word: bad");
  CHECK_THAT(await_failure(apps, "one", "InvalidInput"), ContainsSubstring("second-literal"));
  EVENTUALLY(to_text(events("one")).contains("spec.token"));
  const std::string shown = to_text(list(graphs)) + to_text(list(kube::builtin::events)) + trimtab.log();
  for (const std::string value : {"first-literal", "second-literal", "given-value"})
    CHECK_THAT(shown, !ContainsSubstring(value) && !ContainsSubstring(base64_encode(value)));
}

std::string module_taking_fields(const std::string& fields) {
  return fmt::format("#Input: {{{}}}\n#Render: {{input: _, output: nodes: []}}", fields);
}

TEST_CASE_METHOD(GuardedPlatform, "going back is held once a field holds a value that someone has set") {
  const std::string rollout = GENERATE("", "rollout: {}, ");
  const std::string first = module_taking_fields("");
  const std::string second = module_taking_fields("size: *1 | int");
  const auto in_use = [&] { return text_at(get(transforms, "app"), "status", "resolvedCueRef", "digest"); };
  define(first, rollout);
  instance("one", "");
  define(second, rollout);
  EVENTUALLY(instance("one", "size: 1").at("spec").contains("size"));
  define(first, rollout);

  for (int round = 0; round < 2; ++round) {
    define(second, rollout);
    EVENTUALLY(try_apply(fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: one}}, spec: {{size: 7}}}}",
                                     apps.api_version()))
                   .has_value());
    const std::string before = in_use();
    submit(rollout + inline_source(first));
    const std::string held = await_failure(transforms, "app", "BreakingChange");
    CHECK_THAT(held, ContainsSubstring("spec.size is set in " + ns() + "/one"));
    CHECK(in_use() == before);
    CHECK(integer_at(get(apps, "one"), "spec", "size") == 7);
    const std::string offered = held.substr(held.find("=sha256:") + 1);
    patch(transforms, "app",
          to_text({{"metadata", {{"annotations", {{accept_annotation, offered.substr(0, offered.find(' '))}}}}}}));
    EVENTUALLY(!at(get(apps, "one"), "spec").contains("size"));
  }
}

TEST_CASE_METHOD(GuardedPlatform,
                 "a pin to a held revision moves no one, and an instance that is not served is not Ready") {
  define(module_taking_fields("size?: int"), "rollout: {}, ");
  for (const char* name : {"one", "two"}) instance(name, "size: 7");
  await_ready(apps, "two");
  const std::string first = text_at(get(apps, "two"), "status", "revision");
  submit("rollout: {}, " + inline_source(module_taking_fields("")));
  const std::string held = await_failure(transforms, "app", "BreakingChange");
  annotate(pin_annotation, held.substr(held.find("=sha256:") + 1, 71));
  await_failure(apps, "one", "RevisionNotInUse");
  trimtab.await_idle();
  CHECK(await_failure(transforms, "app", "BreakingChange") == held);
  CHECK(integer_at(get(apps, "two"), "spec", "size") == 7);

  patch(crds, apps.full_name(), "metadata: {labels: null, annotations: null}");
  instance("two", "size: 8");
  await_ready(apps, "two");
  for (const Json& revision : must(client().list({config_maps, home}))) {
    if (text_at(revision, "data", "digest") == first) remove(config_maps, kube::key_of(revision).text());
  }
  await_failure(apps, "two", "RevisionMissing");
}

TEST_CASE_METHOD(AdmittingGuardedPlatform, "a plan names a claim that only a render with live values has") {
  serve(R"cue(
#Input: {disk: bool}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "first", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "first"}},
  if input.spec.disk if observed.first != _|_ {{id: "data", object: {apiVersion: "v1", kind: "PersistentVolumeClaim"
    metadata: name: "data", spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}}}},
]})cue",
        "admission: Enforce, ");
  instance("one", "disk: true");
  await(volume_claims, "data");
  await_ready(apps, "one");
  const Strings change{"patch",
                       apps.full_name(),
                       "one",
                       "-n",
                       ns(),
                       "--type=merge",
                       "--dry-run=server",
                       "-p",
                       R"({"spec": {"disk": false}})"};
  EVENTUALLY(cluster().kubectl(change).errors.contains("this deletes PersistentVolumeClaim " + ns() +
                                                       "/data, once you accept it"));
}

}  // namespace
}  // namespace trimtab::platform
