#include "support/backup.hpp"

#include <ranges>

#include "families/platform/plan/rollout.hpp"
#include "families/platform/render/revision.hpp"
#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// One ConfigMap, named after the instance. With `stuck` it is never ready.
std::string module_taking(const std::string& input, const std::string& word, bool stuck = false) {
  return fmt::format(R"(
#Input: {{{}}}
#Render: {{input: _, output: nodes: [{{id: "a", object: {{
  apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name, data: says: "{}"}}
  {}}}]}})",
                     input, word, stuck ? R"(readyWhen: [{type: "ConditionMatch", conditionType: "Never"}])" : "");
}

struct RestoredPlatform : Platform {
  RestoredPlatform() : Platform({.webhook = true}) {}

  std::vector<Json> revisions() const {
    return must(client().list({config_maps, home, "", kube::LabelSelector::exists(revision_label)}));
  }
  std::string says(const std::string& name) const { return text_at(get(config_maps, name), "data", "says"); }
  std::string digest() const { return text_at(get(transforms, "app"), "status", "resolvedCueRef", "digest"); }

  /// Saves everything and empties the cluster of it, while trimtab is down.
  void back_up_and_wipe() {
    trimtab.await_idle();
    REQUIRE(trimtab.stop() == 0);
    const auto save = [&](const std::string& part, const kube::Resource& kind, std::vector<Json> objects) {
      for (Json& object : objects) object.update({{"apiVersion", kind.api_version()}, {"kind", kind.kind}});
      saved[part] = save_and_wipe(cluster(), objects);
    };
    const std::vector<Json> generated = list(graphs);
    const Json transform = get(transforms, "app");
    // The webhook fails closed, and a finalizer cannot be taken off a graph without it.
    const Json registration =
        must(client().get({validating_webhooks, {.name = trimtab.webhook_configuration()}})).value();
    must(client().patch({validating_webhooks, kube::key_of(registration)}, {{"webhooks", nullptr}}));
    save("children", config_maps, must(client().list({config_maps, ns(), "", runtime::owned(config_maps).labels})));
    save("graphs", graphs, generated);
    save("instances", apps, list(apps));
    save("crd", crds, {must(client().get({crds, {.name = apps.full_name()}})).value()});
    save("revisions", config_maps, revisions());
    save("transform", transforms, {transform});
    must(client().patch({validating_webhooks, kube::key_of(registration)},
                        {{"webhooks", at(registration, "webhooks")}}));
    trimtab.start();
  }

  /// Lets trimtab do all that it will with each part before the next arrives.
  void restore_in_order(const Strings& parts) {
    for (const std::string& part : parts) {
      const kube::Ref crd{crds, {.name = apps.full_name()}};
      if (part == "crd" && must(client().get(crd))) continue;
      if (part == "instances") EVENTUALLY(client().list({apps, ns()}).has_value());
      for (const Json& object : saved.at(part)) {
        restore(cluster(), {object});
        if (part == "transform")
          await(transforms, "app", [](const Json& each) { return at(each, "status").contains("conditions"); });
        trimtab.await_idle();
      }
    }
  }

  std::map<std::string, std::vector<Json>> saved;
};

TEST_CASE_METHOD(RestoredPlatform, "a held change stays held after a restore, in any order, and no field is lost") {
  const Strings order = GENERATE(Strings{"transform", "revisions", "crd", "children", "graphs", "instances"},
                                 Strings{"crd", "children", "instances", "transform", "revisions"});
  define(module_taking("size: int", "old"));
  instance("one", "size: 3");
  await_ready(apps, "one");
  submit(inline_source(module_taking("count: int", "new")));
  const std::string held = await_failure(transforms, "app", "BreakingChange");

  back_up_and_wipe();
  restore_in_order(order);
  await_ready(apps, "one");
  EVENTUALLY(await_failure(transforms, "app", "BreakingChange") == held);
  CHECK(integer_at(get(apps, "one"), "spec", "size") == 3);
  CHECK(says("one") == "old");
  CHECK(kube::has_owner(get(config_maps, "one"), kube::uid_of(get(graphs, graph_of("one")))));
  CHECK(kube::annotation_of(get(transforms, "app"), restoring_annotation).empty());
  trimtab.expect_quiet([] {}, 500ms);
}

TEST_CASE_METHOD(RestoredPlatform, "a halted rollout and a pin are where they were after a restore") {
  const Strings order = GENERATE(Strings{"revisions", "transform", "children", "instances"},
                                 Strings{"crd", "graphs", "children", "instances", "transform", "revisions"});
  const std::string rollout = "rollout: {maxInFlight: 1, progressDeadline: 1s}, ";
  define(module_taking("size?: int", "good"), rollout);
  for (const char* name : {"a", "b", "c"}) instance(name, "size: 1");
  for (const char* name : {"a", "b", "c"}) await_ready(apps, name);
  patch(apps, "c", to_text({{"metadata", {{"annotations", {{pin_annotation, digest()}}}}}}));
  submit(rollout + inline_source(module_taking("size?: int, more?: int", "bad", true)));
  await_failure(transforms, "app", "RolloutHalted");
  EVENTUALLY(says("a") == "bad");

  back_up_and_wipe();
  std::ranges::reverse(saved["instances"]);  // the one that halts it comes last
  restore_in_order(order);
  await_ready(apps, "b");
  await_ready(apps, "c");
  await_failure(apps, "a", "NodeWaiting");
  EVENTUALLY(await_failure(transforms, "app", "RolloutHalted").contains("/a is not Ready"));
  trimtab.await_idle();
  CHECK(Strings{says("a"), says("b"), says("c")} == Strings{"bad", "good", "good"});

  submit(rollout + inline_source(module_taking("count?: int", "breaking")));
  EVENTUALLY(await_failure(transforms, "app", "BreakingChange").contains("/a is not Ready"));

  submit(rollout + inline_source(module_taking("size?: int, more?: int", "mended")));
  EVENTUALLY(says("b") == "mended");
  CHECK(says("c") == "good");
}

TEST_CASE_METHOD(RestoredPlatform, "a change stays held when the revision in use is deleted, or every record of it") {
  define(module_taking("size: int", "old"));
  instance("one", "size: 3");
  await_ready(apps, "one");
  const std::string old = digest();
  submit(inline_source(module_taking("count?: int", "new")));
  await_failure(transforms, "app", "BreakingChange");

  for (const Json& revision : revisions()) {
    if (text_at(revision, "data", "digest") == old) remove(config_maps, kube::key_of(revision).text());
  }
  EVENTUALLY(await_failure(transforms, "app", "BreakingChange").contains("is no longer stored"));
  CHECK(digest() == old);

  back_up_and_wipe();
  saved["transform"].front()["metadata"].erase("annotations");
  restore_in_order({"crd", "transform", "children", "instances"});
  const std::string message = await_failure(transforms, "app", "BreakingChange");
  CHECK_THAT(message, ContainsSubstring("spec.size is removed"));
  CHECK(integer_at(get(apps, "one"), "spec", "size") == 3);
  CHECK(says("one") == "old");

  const std::string next = message.substr(message.find("=sha256:") + 1, 71);
  patch(transforms, "app", to_text({{"metadata", {{"annotations", {{accept_annotation, next}}}}}}));
  EVENTUALLY(says("one") == "new");
}

TEST_CASE_METHOD(RestoredPlatform,
                 "what is only in the status, as the first release kept it, is copied to annotations") {
  const std::string rollout = "rollout: {progressDeadline: 1s}, ";
  define(module_taking("", "good"), rollout);
  for (const char* name : {"a", "b"}) instance(name, "");
  for (const char* name : {"a", "b"}) await_ready(apps, name);
  submit(rollout + inline_source(module_taking("", "bad", true)));
  await_failure(transforms, "app", "RolloutHalted");
  trimtab.await_idle();
  const std::string record = kube::annotation_of(get(transforms, "app"), runtime::record_annotation);
  const std::string reached = kube::annotation_of(get(apps, "b"), runtime::record_annotation);
  REQUIRE_THAT(reached, ContainsSubstring("sha256:"));

  trimtab.kill();
  patch(transforms, "app", "metadata: {annotations: null}");
  for (const char* name : {"a", "b"}) patch(apps, name, "metadata: {annotations: null}");
  trimtab.start();
  EVENTUALLY(kube::annotation_of(get(transforms, "app"), runtime::record_annotation) == record);
  EVENTUALLY(kube::annotation_of(get(apps, "b"), runtime::record_annotation) == reached);
  CHECK(says("b") == "good");
}

TEST_CASE_METHOD(RestoredPlatform, "a graph that only says it is from a backup makes nothing") {
  define(module_taking("", "real"));
  instance("one", "");
  await_ready(apps, "one");
  const std::string name = graph_of("one");
  back_up_and_wipe();
  Json& edited = saved["graphs"].front();
  edited["spec"]["nodes"] = yaml("[" + config_node("smuggled") + "]");
  edited["spec"]["instanceStatus"] = {{"url", "smuggled"}};
  saved["instances"].front()["metadata"]["labels"][paused_label] = "true";
  restore_in_order({"transform", "crd", "children", "instances"});

  Json current = edited;
  current["spec"]["sourceRef"]["uid"] = kube::uid_of(get(apps, "one"));
  CHECK_THAT(error_of(client().create(graphs, current)).message, ContainsSubstring("only trimtab sets this"));
  restore_in_order({"graphs"});
  CHECK_THAT(error_of(client().patch(ref(graphs, name), {{"spec", current["spec"]}})).message,
             ContainsSubstring("edit its instance"));

  patch(apps, "one", "metadata: {labels: null}");
  await_ready(apps, "one");
  CHECK(!to_text(get(graphs, name)).contains("smuggled"));
  CHECK(!to_text(get(apps, "one")).contains("smuggled"));
  CHECK(get(config_maps, "smuggled").is_null());
}

TEST_CASE_METHOD(Platform, "a Transform takes over Pequod's CRD only when asked, and only if no field is lost") {
  const Json theirs = apply(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {}, labels: {{app.kubernetes.io/managed-by: pequod, pequod.io/transform: app}}}}
spec:
  group: {}
  scope: Namespaced
  names: {{kind: App, plural: apps, singular: app}}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {{status: {{}}}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {{type: object, required: [word], properties: {{word: {{type: string}}}}}}
            status: {{type: object, x-kubernetes-preserve-unknown-fields: true}})",
                                        apps.full_name(), apps.group));
  EVENTUALLY(client().list({apps, ns()}).has_value());
  const Json one = instance("one", "word: kept");
  const std::string same = inline_source(module_taking(R"(word: =~"^[a-z]+$")", "hi"));
  submit(same);
  await_failure(transforms, "app", "NameClash");
  submit("adoptFrom: Pequod, " + inline_source(module_taking("other?: string", "hi")));
  CHECK_THAT(await_failure(transforms, "app", "BreakingChange"), ContainsSubstring("spec.word is removed"));

  submit("adoptFrom: Pequod, " + same);
  await_ready(apps, "one");
  CHECK(kube::uid_of(get(crds, apps.full_name())) == kube::uid_of(theirs));
  CHECK(kube::uid_of(get(apps, "one")) == kube::uid_of(one));
  CHECK(text_at(get(apps, "one"), "spec", "word") == "kept");
}

}  // namespace
}  // namespace trimtab::platform
