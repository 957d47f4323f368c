#include "admission/registration.hpp"
#include "fixture.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* engine_module = R"cue(
#Input: {engine: string, key: *"a" | string, size: *1 | int}
#Render: {input: _, output: {
  nodes: [
    {id: "data", applyPolicy: deletionPolicy: "Confirm"
     object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "orders-\(input.spec.engine)"}},
    {id: "server", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "orders", data: engine: input.spec.engine}},
    {id: "fixed", applyPolicy: replacePolicy: "IfImmutable"
     object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "fixed", immutable: true, data: key: input.spec.key}},
  ]
  violations: [if input.spec.size > 9 {path: "spec.size", message: "is too large", severity: "Error"}]
}})cue";

struct PlanningPlatform : Platform {
  PlanningPlatform() : Platform({.webhook = true}) {}

  void install_plans() const { apply(to_text(kube::new_object(validating_webhooks, {.name = plans}))); }
  Finished kubectl_apply(const std::string& spec, const Strings& flags = {}, const std::string& metadata = "") const {
    Strings arguments{"apply", "-n", ns(), "-f", "-"};
    arguments.append_range(flags);
    return cluster().kubectl(arguments,
                             fmt::format("{{apiVersion: {}, kind: App, metadata: {{name: orders, {}}}, spec: {{{}}}}}",
                                         apps.api_version(), metadata, spec));
  }
  /// What a dry run says, once it holds `wanted`: on a loaded machine a plan may miss its deadline.
  std::string plan_with(const std::string& spec, const std::string& wanted) const {
    std::string said;
    EVENTUALLY((said = kubectl_apply(spec, {"--dry-run=server"}).errors).contains(wanted));
    return said;
  }

  std::string plans = admission::plans_configuration(trimtab.webhook_configuration());
};

TEST_CASE_METHOD(PlanningPlatform, "kubectl apply shows what a change deletes or replaces, and refuses bad input") {
  define(engine_module, "admission: Enforce, ");
  CHECK_THAT(text_at(await_condition(transforms, "app", "AdmissionConfigured", "False"), "message"),
             ContainsSubstring("webhook.plans"));
  install_plans();
  await_condition(transforms, "app", "AdmissionConfigured", "True");
  plan_with("engine: postgres", "this creates ConfigMap");
  output_of(kubectl_apply("engine: postgres"));
  await_ready(apps, "orders");

  const std::string deletion =
      fmt::format("Warning: this deletes ConfigMap {}/orders-postgres, once you accept it (it may hold data)\n", ns());
  trimtab.expect_quiet(
      [&] {
        CHECK(plan_with("engine: mysql", "deletes") ==
              deletion +
                  fmt::format("Warning: this creates ConfigMap {0}/orders-mysql, and changes ConfigMap {0}/orders\n",
                              ns()));
        CHECK_THAT(plan_with("engine: postgres, size: 10", "denied"), ContainsSubstring("is too large"));
      },
      200ms);
  CHECK(plan_with("engine: postgres, key: b", "replaces") ==
        fmt::format("Warning: this replaces ConfigMap {}/fixed\n", ns()));
  CHECK(kubectl_apply("engine: mysql").errors == deletion);

  define(engine_module, "admission: Warn, ");
  CHECK_THAT(plan_with("engine: mysql, size: 10", "is too large"), !ContainsSubstring("denied"));
  define(engine_module, "admission: Off, ");
  EVENTUALLY(at(get(validating_webhooks, plans), "webhooks").size() == 1);
  CHECK(text_at(at(get(validating_webhooks, plans), "webhooks").front(), "name").starts_with("delete."));
}

TEST_CASE_METHOD(PlanningPlatform,
                 "a plan never stands in the way of a restore, a deletion or a trimtab that is down") {
  install_plans();
  define(engine_module, "admission: Enforce, ");
  plan_with("engine: a, size: 10", "denied");
  const Finished restored =
      kubectl_apply("engine: a, size: 10", {}, fmt::format("finalizers: [{}]", instance_finalizer));
  CHECK(restored.exit_code == 0);
  await_failure(apps, "orders", "PolicyViolation");
  patch(apps, "orders", "metadata: {labels: {a: b}}");
  remove(apps, "orders");
  await_gone(apps, "orders");

  trimtab.kill();
  CHECK(kubectl_apply("engine: a, size: 10", {"--dry-run=server"}).exit_code == 0);
  trimtab.start();
  remove(transforms, "app");
  await_gone(transforms, "app");
  CHECK(at(get(validating_webhooks, plans), "webhooks").empty());
}

TEST_CASE_METHOD(PlanningPlatform,
                 "a new instance gets a plan though a node waits, unless two names of a field differ") {
  install_plans();
  define(R"cue(
#Input: {word: string @formerly(text)}
#Render: {input: _, observed: [string]: _, output: nodes: [
  {id: "plain", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.spec.word}},
  {id: "copy", dependsOn: ["plain"]
   object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: observed.plain.metadata.uid}},
]})cue",
         "admission: Enforce, ");
  CHECK_THAT(plan_with("word: a", "this creates ConfigMap"), ContainsSubstring("need live values: copy"));
  CHECK_THAT(plan_with("word: a, text: b", "denied"), ContainsSubstring("spec.word: differs from spec.text"));
}

TEST_CASE("a standby makes plans, which quote no live value") {
  Platform platform({.flags = {"--leader-elect=true"}, .webhook = true});
  const std::string plans = admission::plans_configuration(platform.trimtab.webhook_configuration());
  platform.apply(to_text(kube::new_object(validating_webhooks, {.name = plans})));
  platform.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: source}, data: {word: confidential}}");
  platform.define(R"cue(
#Input: {name: string}
#Render: {input: _, observed: [string]: _, output: {
  nodes: [
    {id: "source", applyPolicy: mode: "Observe", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "source"}},
    {id: "plain", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.spec.name}},
    {id: "copy", dependsOn: ["source"]
     object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: "\(input.spec.name)-\(observed.source.data.word)"}},
  ]
  violations: [if observed.source != _|_ {message: "saw \(observed.source.data.word)", severity: "Warning"}]
}})cue",
                  "admission: Warn, ");
  platform.instance("one", "name: first");
  platform.await(config_maps, "first-confidential");

  platform.trimtab.kill();
  const Json lease = must(platform.client().list({leases, platform.home})).at(0);
  platform.patch(leases, kube::key_of(lease).text(), "spec: {holderIdentity: another, leaseDurationSeconds: 3600}");
  platform.trimtab.start();
  std::string said;
  const Strings change{
      "patch", platform.apps.full_name(),        "one", "-n", platform.ns(), "--type=merge", "--dry-run=server",
      "-p",    R"({"spec": {"name": "second"}})"};
  EVENTUALLY((said = platform.cluster().kubectl(change).errors).contains("this deletes ConfigMap"));
  CHECK_THAT(said, ContainsSubstring("need live values: copy") && !ContainsSubstring("confidential"));
  CHECK(platform.trimtab.metric("leader_election_master_status") != 1);
}

}  // namespace
}  // namespace trimtab::platform
