// The CRDs and admission.

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

kube::Resource older(kube::Resource resource) {
  resource.version = "v1alpha1";
  return resource;
}

Json crd_in(const std::string& plural) { return yaml(must(read_file("config/crd/spawner/" + plural + ".yaml"))); }

TEST_CASE("a template's schema has each field of a Task's as it is there") {
  const auto spec_of = [](const std::string& plural) {
    return at(at(crd_in(plural), "spec", "versions").at(0), "schema", "openAPIV3Schema", "properties", "spec",
              "properties");
  };
  const Json task = spec_of("tasks");
  const Json pattern = at(spec_of("taskspawners"), "taskTemplate", "properties");
  for (const auto& [name, schema] : task.items()) {
    if (name != "prompt" && name != "branch") CHECK(at(pattern, name) == schema);
  }
}

TEST_CASE("with trimtab down, a write through either version keeps the fields of the other") {
  const Sandbox world;
  for (const auto& [resource, spec] : std::vector<std::pair<kube::Resource, std::string>>{
           {agent_configs, R"(skills: [{source: a/b, secretRef: {name: s}}], mcpServers: [
              {name: map, type: stdio, command: c, env: {A: b}},
              {name: list, type: stdio, command: c, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]}])"},
           {task_spawners, R"(pollInterval: 1m, credentials: [{name: a, type: oauth, secretRef: {name: s}}],
              when: {githubIssues: {triggerComment: /go, reporting: {comments: {mode: Sticky}}}}, taskTemplate: {
              nameTemplate: x, agentConfigRef: {name: c}, worker: {type: codex, workspaceRef: {name: w}}})"}}) {
    const Json stored = world.apply(manifest_of(resource, "x", spec));
    for (const kube::Resource& version : {older(resource), resource}) {
      Json seen = world.get(version, "x");
      seen["metadata"]["labels"]["through"] = version.version;
      CHECK(at(must(world.client().update(world.ref(version, "x"), seen)), "spec") == at(stored, "spec"));
    }
  }
}

TEST_CASE("kubectl get shows the type and the Workspace that count, in either form") {
  const Sandbox world;
  const auto row = [&](const kube::Resource& resource, const std::string& name, const std::string& spec) {
    world.apply(manifest_of(resource, name, spec));
    return output_of(
        world.cluster().kubectl({"get", resource.plural + ".kelos.dev", name, "-n", world.ns(), "--no-headers"}));
  };
  const std::string agent = "type: codex, credentials: {type: none}, workspaceRef: {name: shop}";
  const std::string policy =
      "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";
  CHECK_THAT(row(tasks, "flat", "prompt: p, " + agent), ContainsSubstring("codex"));
  CHECK_THAT(row(tasks, "grouped", "prompt: p, worker: {" + agent + "}, " + policy), ContainsSubstring("codex"));
  const std::string source = "when: {githubIssues: {}}, ";
  CHECK_THAT(row(task_spawners, "flat", source + "taskTemplate: {" + agent + "}"), ContainsSubstring("shop"));
  CHECK_THAT(row(task_spawners, "both", source + "taskTemplate: {workspaceRef: {name: old}, worker: {" + agent + "}}"),
             ContainsSubstring("shop"));
}

TEST_CASE("an object that trimtab has not seen yet has a status that says so") {
  const Sandbox world;
  for (const std::string& manifest :
       {task_manifest("t", "prompt: p"), spawner_manifest("s", "githubIssues: {}"),
        manifest_of(task_budgets, "b", "taskSelector: {}, period: {type: Daily}, maxTasks: 1"),
        manifest_of(task_records, "r", "taskRef: {name: t}, completionTime: '2026-01-01T00:00:00Z'")})
    CHECK(at(world.apply(manifest), "status") == yaml("observedGeneration: -1"));
}

TEST_CASE("the schema alone refuses what trimtab lacks, by name, and what contradicts itself") {
  const Sandbox world;
  const std::string agent = "type: codex, credentials: {type: none}";
  const auto refused = [&](const kube::Resource& resource, const std::string& spec, const std::string& cause) {
    for (const kube::Resource& version : {resource, older(resource)})
      CHECK_THAT(error_of(world.try_apply(manifest_of(version, "x", spec))).message, ContainsSubstring(cause));
  };
  refused(tasks, "prompt: p, workerPoolRef: {name: pool}", "no worker pools");
  refused(task_spawners, "when: {cron: {schedule: '@daily'}}, taskTemplate: {workerPoolRef: {name: p}}",
          "no worker pools");
  refused(task_spawners, "when: {slack: {channels: [C123456789]}}, taskTemplate: {" + agent + "}", "no Slack");
  refused(tasks, "prompt: p, worker: {type: '', credentials: {type: none}}", "type is needed");
  refused(tasks, "prompt: p, worker: {type: codex}", "credentials is needed");
  refused(tasks, "prompt: p, worker: {model: m}, " + agent, "belong inside it");
  refused(tasks, "prompt: p, agentConfigRef: {name: a}, agentConfigRefs: [{name: b}], " + agent, "not both");
  refused(tasks, "prompt: p, podFailurePolicy: {rules: [{action: FailIndex}]}, " + agent, "FailIndex");
  refused(tasks, "prompt: p, podOverrides: {extraInitContainers: [{name: git-clone}]}, " + agent, "is kept");
  refused(task_spawners,
          "credentials: [{name: a, type: oauth, secretRef: {name: s}}], when: {cron: {schedule: '@daily'}}, "
          "taskTemplate: {" +
              agent + "}",
          "either in taskTemplate or");
  refused(agent_configs, "mcpServers: [{name: m, type: stdio}]", "command is required");
}

TEST_CASE("kubectl apply takes over a CRD that has a dead conversion webhook, and its objects stay whole") {
  const Sandbox world;
  Json ours = crd_in("taskspawners");
  const kube::Resource spawners{world.ns() + ".example", "v1alpha2", "TaskSpawner", "taskspawners"};
  ours["metadata"]["name"] = spawners.full_name();
  ours["spec"]["group"] = spawners.group;
  Json theirs = ours;
  theirs["spec"]["conversion"] = yaml(
      "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "
      "'https://127.0.0.1:9/convert'}}}");
  for (Json& version : theirs["spec"]["versions"])
    version["schema"] = yaml("openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}");
  must(world.client().create(builtin::crds, theirs));
  const Json spec = yaml(
      "{when: {slack: {channels: [C123456789], triggers: [{pattern: a}]}}, taskTemplate: {workerPoolRef: {name: "
      "pool}}}");
  Json object = kube::new_object(spawners, {world.ns(), "s"});
  object["spec"] = spec;
  EVENTUALLY(world.client().create(spawners, object).has_value());

  output_of(world.cluster().kubectl({"apply", "-f", "-"}, to_text(ours)));
  const auto seen = [&] {
    return world.client().get(world.ref(older(spawners), "s")).value_or(std::nullopt).value_or(Json());
  };
  EVENTUALLY(at(seen(), "spec", "when") == at(spec, "when"));
  CHECK(at(world.patch(spawners, "s", "status: {phase: Failed}", "status"), "spec", "taskTemplate") ==
        at(spec, "taskTemplate"));
  world.patch(spawners, "s", "metadata: {finalizers: null, labels: {still: writable}}");
  must(world.client().remove(
      {builtin::crds, {.name = spawners.full_name()}},
      kube::uid_of(must(world.client().get({builtin::crds, {.name = spawners.full_name()}})).value_or(Json()))));
}

TEST_CASE("admission refuses 137 KiB of MCP servers, an unknown time zone and a changed Task") {
  const Runs world("", {.webhook = true});
  const auto refusal = [&](const std::string& manifest) { return error_of(world.try_apply(manifest)).message; };
  std::string servers;
  for (int n = 0; n < 137; ++n)
    servers += fmt::format("{{name: s{}, type: http, url: {}}},", n, std::string(1024, 'u'));
  CHECK_THAT(refusal(manifest_of(agent_configs, "c", "mcpServers: [" + servers + "]")),
             ContainsSubstring("spec.mcpServers: the MCP servers take"));
  CHECK_THAT(
      refusal(manifest_of(agent_configs, "c", "mcpServers: [{name: m, type: sse, url: u, env: [{name: A, valu: b}]}]")),
      ContainsSubstring("env[0].valu"));
  CHECK_THAT(refusal(manifest_of(task_budgets, "b",
                                 "taskSelector: {}, maxCostUSD: 1, period: {type: Daily, timezone: Paris}")),
             ContainsSubstring("spec.period.timezone"));
  world.add_task("t", "prompt: p, podOverrides: {volumes: [{name: v, emptyDir: {}}]}");
  CHECK_THAT(refusal(task_manifest("t", "prompt: p, podOverrides: {volumes: [{name: v, secret: {secretName: s}}]}")),
             ContainsSubstring("immutable"));
}

TEST_CASE("the fields of v1alpha2 lend no one a pod, a Secret or a ConfigMap") {
  const Runs world("", {.webhook = true});
  const kube::Client author = world.user("author", R"([
    {apiGroups: [kelos.dev], resources: [tasks, workspaces, agentconfigs, taskspawners/status], verbs: [create, patch]}])");
  const auto refused = [&](const kube::Resource& resource, const std::string& name, const std::string& spec,
                           const char* cause) {
    CHECK_THAT(error_of(world.try_apply(manifest_of(resource, name, spec), &author)).message, ContainsSubstring(cause));
  };
  refused(workspaces, "w", "repo: 'https://h/a/b', setupCommand: [env]", "spec.setupCommand");
  refused(agent_configs, "c", "skills: [{source: a/b, secretRef: {name: github}}]", "secrets");
  const std::string server = "mcpServers: [{name: m, type: sse, url: u, env: [{name: A, valueFrom: {";
  refused(agent_configs, "c", server + "secretKeyRef: {name: github, key: k}}}]}]", "secrets");
  refused(agent_configs, "c", server + "configMapKeyRef: {name: c, key: k}}}]}]", "configmaps");

  const Json spawner = world.add(task_spawners, "s", R"(when: {cron: {schedule: '@yearly'}},
    credentials: [{name: a, type: oauth, secretRef: {name: a}}], taskTemplate: {worker: {type: codex}, image: flat})");
  const std::string owned = fmt::format(
      "s-1, ownerReferences: [{{apiVersion: kelos.dev/v1alpha2, kind: TaskSpawner, name: s, uid: {}, controller: "
      "true}}]",
      kube::uid_of(spawner));
  const auto task = [](const std::string& secret, const std::string& more) {
    return fmt::format(
        "prompt: p, image: flat, worker: {{type: codex, credentials: {{type: oauth, secretRef: {{name: {}}}}}, {}}}",
        secret, more);
  };
  refused(tasks, owned, task("other", ""), "spec.worker.credentials");
  refused(tasks, owned, task("a", "image: other"), "spec.worker.image");
  refused(tasks, owned, task("a", "agentConfigRefs: [{name: c}]"), "spec.worker.agentConfigRefs");
  refused(tasks, owned, task("a", "podOverrides: {extraContainers: [{name: c, image: i}]}"),
          "spec.worker.podOverrides");
  must(world.try_apply(manifest_of(tasks, owned, task("a", "")), &author));
}

}  // namespace
}  // namespace trimtab::spawner
