#include "families/platform/plan/rollout.hpp"

#include "fixture.hpp"

namespace trimtab::platform {
namespace {

/// One ConfigMap, named after the instance, with that data.
std::string module_with(const std::string& input, const std::string& data, const std::string& node = "") {
  return fmt::format(R"(
#Input: {{{}}}
#Render: {{input: _, output: nodes: [{{id: "a", object: {{
  apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name, data: {{{}}}}}
  {}}}]}})",
                     input, data, node);
}

constexpr const char* never_ready = R"(readyWhen: [{type: "ConditionMatch", conditionType: "Never"}])";

std::ptrdiff_t count_saying(const Platform& platform, const std::string& word) {
  return std::ranges::count(platform.list(config_maps), word,
                            [](const Json& each) { return text_at(each, "data", "says"); });
}

std::int64_t counted(const Platform& platform, const char* field) {
  return integer_at(platform.get(transforms, "app"), "status", "rollout", field);
}

std::size_t revisions_stored(const Platform& platform) {
  return must(platform.client().list(
                  {config_maps, platform.home, "", kube::LabelSelector::exists("trimtab.dev/revision")}))
      .size();
}

TEST_CASE("a broken module reaches five of 100 instances, as diff predicts, and the rollback restores them") {
  Platform platform({.flags = {"--qps=0"}});
  const std::string rollout = "rollout: {maxInFlight: 5, progressDeadline: 2s}, ";
  const std::string good = module_with("", R"(says: "good")");
  const std::string broken = module_with("added?: string", R"(says: "broken")", never_ready);
  platform.define(good, rollout);
  for (int number = 100; number < 200; ++number) platform.instance(fmt::format("app-{}", number), "");
  EVENTUALLY(counted(platform, "ready") == 100);
  CHECK(platform.diff(good).exit_code == 0);

  const Finished predicted = platform.diff(broken);
  CHECK(predicted.exit_code == 1);
  CHECK_THAT(predicted.output,
             ContainsSubstring("100 instances: this change") && ContainsSubstring(R"(+ data.says: "broken")"));

  platform.submit(rollout + Platform::inline_source(broken));
  CHECK_THAT(platform.await_failure(transforms, "app", "RolloutHalted"), ContainsSubstring(platform.ns() + "/app-100"));
  EVENTUALLY(count_saying(platform, "broken") == 5);
  platform.trimtab.kill();
  platform.trimtab.start();
  EVENTUALLY(counted(platform, "ready") == 95);
  platform.trimtab.await_idle();
  CHECK(counted(platform, "updated") == 5);
  CHECK(counted(platform, "total") == 100);
  Strings shown =
      split(trim(output_of(platform.cluster().kubectl({"get", "tf", "-n", platform.ns(), "--no-headers"}))), ' ');
  std::erase(shown, "");
  CHECK_THAT(join(shown, " "), ContainsSubstring(" 5 95 100 "));

  // It removes a field, and is not held. Past a short deadline the rollout would stop waiting for the five.
  platform.submit("rollout: {maxInFlight: 5}, " + Platform::inline_source(good));
  platform.await_ready(transforms, "app");
  CHECK(count_saying(platform, "good") == 100);
  CHECK(counted(platform, "ready") == 100);
  CHECK(platform.written("patch", "configmaps").size() == 100 + 5 + 5);
  CHECK(revisions_stored(platform) == 2);
}

TEST_CASE_METHOD(Platform, "a changed default comes with each step, a failure halts them, and a pin holds") {
  const std::string rollout = "rollout: {maxInFlight: 25%}, ";
  define(module_with(R"(word: string | *"old", size: int | *1)", "says: input.spec.word"), rollout);
  for (const std::string name : {"a", "b", "c", "d"}) instance(name, name == "b" ? "size: 9" : "");
  EVENTUALLY(counted(*this, "ready") == 4);
  const std::string first = text_at(get(transforms, "app"), "status", "resolvedCueRef", "digest");
  patch(apps, "d", fmt::format("metadata: {{annotations: {{{}: '{}'}}}}", pin_annotation, first));
  EVENTUALLY(kube::label_of(get(graphs, graph_of("d")), pin_annotation) == "true");
  await_ready(apps, "b");

  submit(rollout + inline_source(module_with(R"(word: string | *"new", size: int | *1, added: int | *1)",
                                             R"cue(says: input.spec.word, size: "\(input.spec.size & <5)")cue")));
  CHECK_THAT(await_failure(transforms, "app", "RolloutHalted"), ContainsSubstring(ns() + "/b has failed"));
  CHECK(count_saying(*this, "new") == 1);
  instance("c", "added: 2");  // the CRD takes the new field, and the old revision never sees it
  CHECK_THAT(await_failure(apps, "c", "FieldNotInEffect"), ContainsSubstring("lacks spec.added"));
  CHECK(count_saying(*this, "new") == 1);

  trimtab.kill();
  instance("b", "size: 2");
  trimtab.start();
  await_ready(transforms, "app");
  CHECK(count_saying(*this, "new") == 3);
  CHECK(text_at(get(config_maps, "d"), "data", "says") == "old");
  CHECK(revisions_stored(*this) == 2);

  patch(apps, "d", fmt::format("metadata: {{annotations: {{{}: null}}}}", pin_annotation));
  EVENTUALLY(count_saying(*this, "new") == 4);
}

TEST_CASE_METHOD(Platform, "a rollout that is killed in each step goes on there, and no step starts early") {
  const std::string rollout = "rollout: {maxInFlight: 2}, ";
  // An instance is ready at the new revision once its gate exists.
  const std::string gated = R"cue(
#Input: {}
#Render: {input: _, output: nodes: [
  {id: "a", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name, data: says: "new"}},
  {id: "gate", applyPolicy: mode: "Observe"
   object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(input.metadata.name)-gate"}},
]})cue";
  define(module_saying("old"), rollout);
  for (const char* name : {"a", "b", "c", "d"}) instance(name, "");
  EVENTUALLY(counted(*this, "ready") == 4);
  const auto open_gate = [&](const std::string& name) {
    apply(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}-gate}}}}", name));
  };
  submit(rollout + inline_source(gated));
  for (const auto& [first, second, moved] : {std::tuple("a", "b", 2), std::tuple("c", "d", 4)}) {
    EVENTUALLY(count_saying(*this, "new") == moved);
    trimtab.kill();
    open_gate(first);
    trimtab.start();
    await_ready(apps, first);
    EVENTUALLY((counted(*this, "updated") == moved && counted(*this, "ready") == 3));
    trimtab.await_idle();
    CHECK(count_saying(*this, "new") == moved);
    CHECK(at(get(transforms, "app"), "status", "rollout", "step") == Strings{ns() + "/" + first, ns() + "/" + second});
    await_failure(transforms, "app", "RollingOut");
    open_gate(second);
  }
  await_ready(transforms, "app");
  CHECK(written("patch", "configmaps").size() == 4 + 4);
}

TEST_CASE_METHOD(Platform, "without a rollout a pin holds an instance and its revision, and ten others are kept") {
  define(module_with(R"(word: string | *"first")", "says: input.spec.word"));
  for (const char* name : {"free", "held"}) instance(name, "");
  await_ready(apps, "held");
  const auto pin = [&](const Json& digest) {
    patch(apps, "held", to_text({{"metadata", {{"annotations", {{pin_annotation, digest}}}}}}));
  };
  const std::string first = text_at(get(graphs, graph_of("held")), "spec", "revision");
  pin(first);
  EVENTUALLY(text_at(get(apps, "held"), "status", "revision") == first);
  const auto says = [&](const char* name) { return text_at(get(config_maps, name), "data", "says"); };
  for (int edit = 1; edit <= 11; ++edit) {
    const std::string module = module_with("word?: string", fmt::format(R"(says: "edit {}")", edit));
    apply(transform_text(inline_source(module) + ", " + usual_resources));
    EVENTUALLY(says("free") == fmt::format("edit {}", edit));
  }
  EVENTUALLY(revisions_stored(*this) <= 11);
  CHECK(revisions_stored(*this) >= 10);
  instance("held", "word: second");
  EVENTUALLY(says("held") == "second");

  pin("latest");
  CHECK_THAT(await_failure(apps, "held", "Invalid"), ContainsSubstring("whole digest"));
  pin("sha256:" + std::string(64, '0'));
  await_failure(apps, "held", "RevisionNotInUse");
  CHECK(says("held") == "second");
  pin(nullptr);
  EVENTUALLY(says("held") == "edit 11");
}

TEST_CASE_METHOD(Platform, "a breaking schema change is held until it is accepted, and the old revision serves") {
  define(module_with("gone?: string, size: int & <10", R"(says: "old")"));
  instance("one", "size: 1");
  await_ready(apps, "one");
  submit(inline_source(module_with("size: int & <5", R"(says: "new")")));
  const std::string message = await_failure(transforms, "app", "BreakingChange");
  CHECK_THAT(message, ContainsSubstring("spec.gone is removed; spec.size accepts less"));
  instance("two", "size: 2, gone: here");
  await_ready(apps, "two");
  trimtab.expect_quiet([&] { trimtab.restart(); });
  CHECK(count_saying(*this, "old") == 2);

  patch(transforms, "app",
        fmt::format("metadata: {{annotations: {{{}: '{}'}}}}", accept_annotation,
                    message.substr(message.find("=sha256:") + 1, 71)));
  await_ready(transforms, "app");
  EVENTUALLY(count_saying(*this, "new") == 2);
}

TEST_CASE("a change is held or staged for an instance that the Transform's watch has yet to show") {
  const bool breaks = GENERATE(true, false);
  const std::string rollout = breaks ? "" : "rollout: {waves: [{name: all, approval: Manual}]}, ";
  Platform platform({.behind_proxy = true});
  platform.trimtab.proxy().delay_watches(platform.apps.api_version() + "/apps", 10min);
  platform.define(module_with("size: int", R"(says: "old")"), rollout);
  platform.trimtab.await_idle();
  platform.instance("one", "size: 1");
  platform.await_ready(platform.apps, "one");

  platform.submit(rollout + Platform::inline_source(module_with(breaks ? "" : "size: int", R"(says: "new")")));
  EVENTUALLY(revisions_stored(platform) == 2);
  platform.trimtab.await_idle();
  CHECK(count_saying(platform, "old") == 1);
  platform.trimtab.proxy().heal();
  platform.await_failure(transforms, "app", breaks ? "BreakingChange" : "AwaitingApproval");
  CHECK(count_saying(platform, "old") == 1);
}

}  // namespace
}  // namespace trimtab::platform
