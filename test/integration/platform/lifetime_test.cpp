#include "admission/registration.hpp"
#include "families/platform/controller/shared.hpp"
#include "families/platform/plan/gate.hpp"
#include "families/platform/plan/rollout.hpp"
#include "families/platform/plan/versions.hpp"
#include "graph_fixture.hpp"

namespace trimtab::platform {
namespace {

std::string module_of(const std::string& word, const std::string& input = "") {
  return fmt::format(R"cue(
#Input: {{size: *1 | int, {}}}
#Render: {{input: _, output: nodes: [{{id: "a", object: {{
  apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name
  data: {{says: "{}", size: "\(input.spec.size)"}}}}}}]}})cue",
                     input, word);
}

struct Team : GraphPlatform {
  using GraphPlatform::GraphPlatform;

  Finished ask(Strings arguments, const std::string& input = "") const {
    arguments.insert(arguments.begin(), built("trimtab"));
    arguments.append_range(Strings{"-n", ns(), "--kubeconfig", cluster().kubeconfig()});
    return run(arguments, input);
  }
  Json findings() const {
    const Finished asked = ask({"doctor", "-o", "json", "--controllers", "platform", "--operator-namespace", home});
    Json found = must(parse_json(asked.output))["findings"];
    std::erase_if(found.get_ref<Json::array_t&>(),
                  [](const Json& each) { return text_at(each, "check") != "objects"; });
    return found;
  }
  /// The first letter of what each ConfigMap says, by name.
  std::string words() const {
    std::string letters;
    for (const Json& each : list(config_maps)) letters += text_at(each, "data", "says").substr(0, 1);
    return letters;
  }
  void label(const std::string& name, const std::string& wave) const {
    patch(apps, name, "metadata: {labels: {wave: " + wave + "}}");
  }
  std::string event_saying(const std::string& name, const std::string& reason) const {
    std::string message;
    EVENTUALLY(std::ranges::any_of(events(name), [&](const Json& each) {
      message = text_at(each, "message");
      return text_at(each, "reason") == reason && text_at(each, "type") == "Normal";
    }));
    return message;
  }
};

struct AdmittingTeam : Team {
  AdmittingTeam() : Team({.webhook = true}) {
    apply(to_text(kube::new_object(validating_webhooks,
                                   {.name = admission::plans_configuration(trimtab.webhook_configuration())})));
  }
};

TEST_CASE_METHOD(Team, "without a rollout, an undo passes over a revision under which every instance failed") {
  define(module_of("old"));
  instance("a", "");
  await_ready(apps, "a");
  submit(inline_source(module_of("broken") + "\n#Render: output: violations: [{message: \"no\"}]"));
  EVENTUALLY(integer_at(get(transforms, "app"), "status", "instances", "failing") == 1);
  submit(inline_source(module_of("new")));
  EVENTUALLY(words() == "n");
  output_of(ask({"rollout", "undo", "transform/app"}));
  EVENTUALLY(words() == "o");
}

TEST_CASE_METHOD(Team, "a rollout goes by waves, halts for a canary that fails later, and is promoted and undone") {
  const auto waves = [](const char* soak) {
    return fmt::format(
        "rollout: {{waves: [{{name: canaries, selector: {{matchLabels: {{wave: early}}}}, soak: {}}}, "
        "{{name: production, approval: Manual}}]}}, ",
        soak);
  };
  define(module_of("old"), waves("1h"));
  for (const char* name : {"a", "b", "c"}) instance(name, "");
  label("c", "early");
  for (const char* name : {"a", "b", "c"}) await_ready(apps, name);

  const std::string spoilable = R"(
#Input: {size: *1 | int, added?: string}
#Render: {input: _, observed: [string]: _, output: {
  nodes: [{id: "a", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.name, data: says: "new"}}]
  violations: [if observed.a.data.spoilt != _|_ {{message: "it is spoilt"}}]}})";
  submit(waves("1h") + inline_source(spoilable));
  EVENTUALLY(await_failure(transforms, "app", "RollingOut").contains("canaries soaks until"));
  CHECK(words() == "oon");
  instance("d", "added: early");
  CHECK_THAT(await_failure(apps, "d", "FieldNotInEffect"), ContainsSubstring("spec.added"));

  patch(config_maps, "c", "data: {spoilt: 'yes'}");
  CHECK_THAT(await_failure(transforms, "app", "RolloutHalted"), ContainsSubstring("/c has failed"));
  CHECK(ask({"rollout", "status", "transform/app", "--watch"}).exit_code == 1);
  CHECK_THAT(run({built("trimtab"), "rollout", "status", "tf/absent", "--kubeconfig", cluster().kubeconfig()}).errors,
             ContainsSubstring("there is no Transform default/absent"));
  EVENTUALLY(trimtab.metric("trimtab_platform_transforms", R"(reason="RolloutHalted",transform="app")") == 1);
  CHECK(trimtab.metric("trimtab_platform_instances", R"(ready="true")") == 2);
  trimtab.expect_quiet([&] { trimtab.restart(); }, 500ms);

  patch(config_maps, "c", "data: {spoilt: null}");
  submit(waves("1s") + inline_source(spoilable));
  await_failure(transforms, "app", "AwaitingApproval");
  CHECK(words() == "oono");
  CHECK_THAT(output_of(ask({"rollout", "promote", "transform/app"})), ContainsSubstring("production"));
  CHECK_THAT(output_of(ask({"rollout", "status", "transform/app", "--watch"})), ContainsSubstring("3 of 3 updated"));
  CHECK(words() == "nnnn");

  submit(waves("1h") + inline_source(spoilable));
  CHECK_THAT(ask({"rollout", "undo", "transform/app"}).errors,
             ContainsSubstring("spec.added is set in " + ns() + "/d"));
  instance("d", "");
  EVENTUALLY(words() == "oooo");
  CHECK_THAT(text_at(await_condition(transforms, "app", "Ready", "True"), "message"),
             ContainsSubstring("until the source changes"));
  const Strings history = split(trim(output_of(ask({"rollout", "history", "tf/app"}))), '\n');
  REQUIRE(history.size() == 3);
  CHECK_THAT(history[2], ContainsSubstring(" 4 ") && ContainsSubstring("in use"));
  trimtab.expect_quiet([&] { trimtab.restart(); }, 500ms);

  patch(transforms, "app", fmt::format("metadata: {{annotations: {{{}: 'true'}}}}", abandon_annotation));
  remove(transforms, "app");
  await_gone(transforms, "app");
  submit(waves("1h") + inline_source(spoilable));
  EVENTUALLY(
      text_at(await_condition(transforms, "app", "Ready", "True"), "message").contains("until the source changes"));
  CHECK(words() == "oooo");

  submit(waves("1h") + inline_source(module_of("mended")));
  EVENTUALLY(words() == "oomo");
  CHECK_THAT(event_saying("app", "NewRevision"), ContainsSubstring("sha256:"));
}

TEST_CASE_METHOD(Team, "a step of a rollout reconciles only the instances that move") {
  const auto rollout = [](const char* approval) {
    return fmt::format(
        "rollout: {{waves: [{{name: few, selector: {{matchLabels: {{wave: early}}}}, approval: {}}}, "
        "{{name: many, approval: Manual}}]}}, ",
        approval);
  };
  define(module_of("old"), rollout("Manual"));
  for (int number = 10; number < 40; ++number) instance(fmt::format("app-{}", number), "");
  EVENTUALLY(integer_at(get(transforms, "app"), "status", "instances", "ready") == 30);
  submit(rollout("Automatic") + inline_source(module_of("new")));
  await_failure(transforms, "app", "AwaitingApproval");
  trimtab.await_idle();
  const auto reconciles = [&] {
    return trimtab.metric("controller_runtime_reconcile_total", R"(controller="instance")") +
           trimtab.metric("controller_runtime_reconcile_total", R"(controller="resourcegraph")");
  };
  const double before = reconciles();
  label("app-20", "early");
  EVENTUALLY(words().contains('n'));
  await_failure(transforms, "app", "AwaitingApproval");
  trimtab.await_idle();
  CHECK(reconciles() - before < 20);
}

TEST_CASE_METHOD(AdmittingTeam, "an API moves to another version and drops the first, and nothing is made anew") {
  const std::string module =
      module_of("hi", R"cue(flavour?: string @deprecated("use spec.size"), taste?: string @formerly(aroma))cue");
  define(module);
  const std::string one =
      "{apiVersion: " + apps.api_version() + ", kind: App, metadata: {name: one}, spec: {flavour: a, aroma: b}}";
  const auto git_applies = [&](const std::string& manifest) {
    return cluster().kubectl({"apply", "--server-side", "--field-manager=git", "-n", ns(), "-f", "-"}, manifest);
  };
  output_of(git_applies(one));
  instance("two", "");
  for (const char* name : {"one", "two"}) await_ready(apps, name);
  patch(apps, "two", fmt::format("metadata: {{labels: {{{}: ''}}}}", paused_label));
  const Json child = get(config_maps, "one");

  const Finished told = ask({"diff", "-f", "-"}, transform_text("version: v1, " + inline_source(module)));
  CHECK(told.exit_code == 1);
  CHECK_THAT(told.output, ContainsSubstring("would be held: v1alpha1 is still served") &&
                              ContainsSubstring("spec.flavour is deprecated: use spec.size") &&
                              ContainsSubstring("spec.aroma is renamed to spec.taste"));

  define(module, "version: v1, versions: [{name: v1alpha1, deprecationWarning: use v1}], ");
  const std::string three =
      "{apiVersion: " + apps.api_version() + ", kind: App, metadata: {name: three}, spec: {flavour: a, aroma: b}}";
  const Finished warned = cluster().kubectl({"create", "--dry-run=server", "-n", ns(), "-f", "-"}, three);
  CHECK_THAT(warned.errors, ContainsSubstring("use v1") &&
                                ContainsSubstring("spec.flavour is deprecated: use spec.size") &&
                                ContainsSubstring("spec.aroma is renamed"));
  CHECK_THAT(to_text(get(crds, apps.full_name())), ContainsSubstring("Deprecated: use spec.size"));

  submit("version: v1, " + inline_source(module));
  const std::string held = await_failure(transforms, "app", "VersionRemovalHeld");
  CHECK_THAT(held, ContainsSubstring("git (" + ns() + "/one)"));
  output_of(git_applies(one));
  follow(held);
  await_ready(transforms, "app");
  const Json crd = get(crds, apps.full_name());
  CHECK(at(crd, "spec", "versions").size() == 1);
  CHECK(at(crd, "status", "storedVersions") == Strings{"v1"});

  apps.version = "v1";
  for (const Json& each : {Json(list(apps)), Json(list(graphs))})
    CHECK(!to_text(each).contains(apps.group + "/v1alpha1"));
  output_of(git_applies("{apiVersion: " + apps.api_version() + ", kind: App, metadata: {name: one}, spec: {size: 2}}"));
  EVENTUALLY(text_at(get(config_maps, "one"), "data", "size") == "2");
  CHECK(kube::uid_of(get(config_maps, "one")) == kube::uid_of(child));
  remove(apps, "two");
  await_gone(config_maps, "two");
}

TEST_CASE_METHOD(Team, "diff gives the digest of a change that would be held, and fails for what the cluster refuses") {
  define(module_of("old", "gone?: string, name?: string @immutable()"));
  instance("one", "name: first, gone: soon");
  await_ready(apps, "one");
  const std::string next = inline_source(module_of("old", "name?: string @immutable()"));
  const Finished told = ask({"diff", "-f", "-", "-o", "json"}, transform_text(next));
  CHECK(told.exit_code == 1);
  const Json report = must(parse_json(told.output));
  CHECK_THAT(to_text(at(report, "holds")),
             ContainsSubstring("spec.gone is removed; spec.gone is set in " + ns() + "/one"));

  Json accepted = yaml(transform_text(next + ", " + usual_resources));
  accepted["metadata"]["annotations"][accept_annotation] = at(report, "revision");
  CHECK(ask({"diff", "-f", "-"}, to_text(accepted)).exit_code == 0);
  apply(to_text(accepted));
  await_ready(transforms, "app");

  CHECK(ask({"diff", "-f", "-"}, transform_text(next + ", scope: Cluster")).exit_code == 2);
  const std::string renamed =
      "{apiVersion: " + apps.api_version() + ", kind: App, metadata: {name: one}, spec: {name: other}}";
  CHECK_THAT(ask({"diff", "-f", "-"}, transform_text(next) + "\n---\n" + renamed).errors,
             ContainsSubstring("spec.name cannot change"));
}

TEST_CASE_METHOD(Team, "a repository that is deleted goes in any order") {
  const std::string order = GENERATE("rti", "rit", "tri", "irt");
  define(module_of("hi"));
  instance("one", "");
  await_ready(apps, "one");
  const std::string role = "pequod:transform:" + ns() + ".app";
  for (const char part : order) {
    if (part == 'r') remove(cluster_roles, role);
    if (part == 't') remove(transforms, "app");
    if (part == 'i') remove(apps, "one");
    if (part == 'r' && order.front() == 'r') await_failure(transforms, "app", "RoleDeleted");
    trimtab.await_idle();
  }
  await_gone(transforms, "app");
  await_gone(cluster_roles, role);
  CHECK(get(config_maps, "one").is_null());
  CHECK(get(crds, apps.full_name()).is_null());
}

TEST_CASE_METHOD(Team, "a Transform that is deleted by mistake goes on serving, and its successor loses nothing") {
  define(module_of("old", "gone?: string"));
  const Json one = instance("one", "gone: kept");
  await_ready(apps, "one");
  remove(transforms, "app");
  await_failure(transforms, "app", "InstancesRemain");
  submit(inline_source(module_of("new", "gone?: string")));
  EVENTUALLY(words() == "n");
  const std::string breaking = inline_source(module_of("breaking"));
  submit(breaking);
  EVENTUALLY(await_failure(transforms, "app", "InstancesRemain").contains("spec.gone is removed"));
  const Json history = at(get(transforms, "app"), "status", "history");

  patch(transforms, "app", fmt::format("metadata: {{annotations: {{{}: 'true'}}}}", abandon_annotation));
  await_gone(transforms, "app");
  patch(crds, apps.full_name(), "metadata: {labels: null, annotations: {trimtab.dev/owner: null}}");
  await(crds, apps.full_name(), [](const Json& crd) { return transform_named_by(crd).has_value(); });
  submit(breaking);
  await_failure(transforms, "app", "BreakingChange");
  CHECK(at(get(transforms, "app"), "status", "history") == history);
  instance("one", "gone: kept, size: 2");
  EVENTUALLY(text_at(get(config_maps, "one"), "data", "size") == "2");
  CHECK(kube::uid_of(get(apps, "one")) == kube::uid_of(one));
  CHECK(words() == "n");
}

TEST_CASE_METHOD(Team, "every kind has a status from its creation, which tools read as not yet seen") {
  define(module_of("hi"));
  CHECK(at(instance("one", ""), "status") == yaml("observedGeneration: -1"));

  // Nor does a status that is filled from a record pass for up to date.
  Json restored = kube::new_object(apps, {ns(), "restored"});
  restored["metadata"]["annotations"][runtime::record_annotation] = to_text(
      {{"namespace", ns()}, {"name", "restored"}, {"uid", "earlier"}, {"status", {{"spentConsents", Strings{"a"}}}}});
  const auto watch = must(client().open_watch({apps, ns(), "restored"}, "", 300s));
  must(client().create(apps, restored));
  std::string seen;
  must(watch->read_to_end([&](std::string_view bytes) { return !seen.append(bytes).contains("Completed"); },
                          now() + patience, {}));
  for (const std::string& line : split(seen, '\n')) {
    if (const auto event = parse_json(line)) CHECK(at(*event, "object", "status").contains("observedGeneration"));
  }
  CHECK_THAT(seen, ContainsSubstring("Completed"));
  for (const std::string& manifest :
       {transform_text(inline_source(echo_module), "other"), graph_text("hand", "nodes: []")})
    CHECK(at(apply(manifest), "status") == yaml("observedGeneration: -1"));
}

TEST_CASE_METHOD(Team, "one typo is one problem, of the module, and the Transform counts what it breaks") {
  define(module_of("old"));
  for (const char* name : {"a", "b", "c"}) instance(name, fmt::format("size: {}", name[0] - 'a'));
  for (const char* name : {"a", "b", "c"}) await_ready(apps, name);
  submit(inline_source(R"(#Input: {size: *1 | int}
#Render: {input: _, output: nodes: [{id: "a", object: {apiVersion: "v1", kind: "ConfigMap", metadata: name: input.metadata.nmae}}]})"));
  EVENTUALLY(at(get(transforms, "app"), "status", "instances") == yaml("{total: 3, ready: 0, failing: 3}"));
  const Json found = findings();
  CAPTURE(to_text(found));
  REQUIRE(std::ranges::count(found, Json("problem"), [](const Json& each) { return at(each, "severity"); }) == 1);
  CHECK(text_at(found[0], "object") == "Transform " + ns() + "/app");
  CHECK_THAT(to_text(at(found[0], "fixes")), ContainsSubstring("rollout undo") && !ContainsSubstring("edit"));
}

TEST_CASE_METHOD(Team,
                 "a repair, a prune and a replacement are events of the instance, and doctor lists what people add") {
  serve();
  const std::string fixed =
      "{id: fixed, applyPolicy: {replacePolicy: IfImmutable}, object: {apiVersion: v1, kind: ConfigMap, "
      "metadata: {name: fixed}, immutable: true, data: {key: ";
  want({config_node("page"), config_node("spare"), fixed + "first}}}"});
  await_ready(apps, "one");
  output_of(
      cluster().kubectl({"patch", "configmap/page", "-n", ns(), "-p", R"({"data": {"key": "edited", "more": "x"}})"}));
  CHECK_THAT(event_saying("one", "Repaired"), ContainsSubstring("kubectl-patch had changed .data."));
  want({config_node("page"), fixed + "second}}}"});
  CHECK_THAT(event_saying("one", "Pruned"), ContainsSubstring(ns() + "/spare is deleted"));
  CHECK_THAT(event_saying("one", "Replaced"), ContainsSubstring("to be made anew"));
  await_ready(apps, "one");
  CHECK_THAT(to_text(findings()), ContainsSubstring("kubectl-patch has added .data.more to ConfigMap"));
}

TEST_CASE_METHOD(Team, "doctor finds a restored volume beside a new password, and offers to delete nothing") {
  serve();
  want({claim_node("data"), secret_node("login", "password: {generate: {}}")});
  await_ready(apps, "one");
  const auto problems = [&] {
    Json found = findings();
    std::erase_if(found.get_ref<Json::array_t&>(),
                  [](const Json& each) { return text_at(each, "severity") != "problem"; });
    return found;
  };
  CHECK(problems().empty());
  patch(volume_claims, "data", "metadata: {labels: {velero.io/backup-name: nightly}}");
  const Json found = problems();
  REQUIRE(found.size() == 1);
  CHECK_THAT(to_text(found), ContainsSubstring("NewPasswordOldVolume") && ContainsSubstring("--from-backup nightly"));
  output_of(run({"sh", "-c", text_at(at(found[0], "fixes").back(), "command")}));
  CHECK(problems().empty());

  // As in the middle of a restore: the instance is there, and its graph is not.
  const std::string graph = graph_of("one");
  patch(apps, "one", fmt::format("metadata: {{labels: {{{}: ''}}}}", paused_label));
  await_failure(apps, "one", "Paused");
  trimtab.await_idle();
  patch(graphs, graph, "metadata: {finalizers: null}");
  remove(graphs, graph);
  await_gone(graphs, graph);
  CHECK(problems().empty());
  trimtab.kill();
  patch(apps, "one", "metadata: {finalizers: null}");
  remove(apps, "one");
  trimtab.start();
  CHECK_THAT(to_text(problems()), ContainsSubstring("Orphaned") && !ContainsSubstring("kubectl delete"));
}

TEST_CASE_METHOD(Team, "doctor's command for an orphaned graph keeps its objects, and leaves no finding") {
  serve();
  want({config_node("page")});
  await_ready(apps, "one");
  const std::string graph = graph_of("one");
  const std::string uid = kube::uid_of(get(config_maps, "page"));
  output_of(cluster().kubectl({"delete", "-n", ns(), apps.full_name(), "one", "--cascade=orphan"}));
  await_failure(graphs, graph, "InstanceGone");
  const Json found = findings();
  REQUIRE(found.size() == 1);
  CHECK_THAT(text_at(found[0], "object"), ContainsSubstring(graph));
  output_of(run({"sh", "-c", text_at(at(found[0], "fixes").back(), "command")}));
  CHECK(findings().empty());
  CHECK(kube::uid_of(get(config_maps, "page")) == uid);
}

TEST_CASE("schema describes an instance for an editor and for a reader") {
  const std::string transform = to_text(
      yaml("{apiVersion: platform.pequod.io/v1alpha1, kind: Transform, metadata: {name: gateway}, spec: {versions: "
           "[{name: v1}], " +
           Platform::inline_source("#Input: {\n// How | many.\nsize: int & >0, tier: *\"a\" | \"b\", old?: string | "
                                   "null @deprecated(\"use size\")}\n#Render: {input: _, output: nodes: []}") +
           "}}"));
  const Finished printed = run({built("trimtab"), "schema", "-f", "-"}, transform);
  CHECK_THAT(printed.errors, ContainsSubstring("gatewaies"));
  const Json schema = at(must(parse_json(output_of(printed))), "properties");
  CHECK(at(schema, "apiVersion", "enum") == Strings{"pequod.io/v1alpha1", "pequod.io/v1"});
  CHECK(at(schema, "spec", "additionalProperties") == false);
  CHECK(at(schema, "spec", "properties", "old") ==
        yaml("{type: [string, 'null'], deprecated: true, description: 'Deprecated: use size'}"));
  CHECK_THAT(to_text(schema), !ContainsSubstring("\"x-"));
  CHECK_THAT(output_of(run({built("trimtab"), "schema", "-f", "-", "-o", "markdown"}, transform)),
             ContainsSubstring("| `spec.size` | integer | required |") && ContainsSubstring("How \\| many.") &&
                 ContainsSubstring("| `spec.tier` | string | `\"a\"` |"));
}

TEST_CASE_METHOD(Team, "the health checks for Argo CD cover trimtab's kinds and the generated ones") {
  define(module_of("hi"));
  const std::string key = "resource.customizations.health." + apps.group + "_App";
  for (const Finished& printed :
       {run({built("trimtab"), "manifests", "--argocd", "--kubeconfig", cluster().kubeconfig()}),
        run({built("trimtab"), "manifests", "--argocd", "-f", "-"}, transform_text(inline_source(echo_module)))}) {
    const Json stored = apply(output_of(printed));
    CHECK_THAT(text_at(stored, "data", key), ContainsSubstring("Suspended"));
    CHECK(at(stored, "data").contains("resource.customizations.health.platform.pequod.io_Transform"));
  }
}

}  // namespace
}  // namespace trimtab::platform
