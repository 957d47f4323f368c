// What a Task's spec, its namespace and the operator's settings make of its pod.

#include "runs.hpp"

namespace trimtab::spawner {
namespace {

std::string value_in(const Json& container, const std::string& variable) {
  return as_received(at(named(at(container, "env"), variable), "value"));
}

Strings names_in(const Json& list) {
  Strings names;
  for (const Json& entry : list) names.push_back(text_at(entry, "name"));
  return names;
}

TEST_CASE("every field of worker and podOverrides reaches the Job, and trimtab's own names win") {
  const Runs world;
  world.patch(workspaces, "shop", "spec: {setupCommand: [sh, -c, 'npm ci $(X)'], ghproxy: {}}");
  world.add(tasks, "t", R"(prompt: p, model: flat, effort: low, workspaceRef: {name: shop},
    podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {containerName: kelos-agent, operator: In, values: [9]}}]},
    podOverrides: {nodeSelector: {lost: whole}},
    worker: {type: codex, credentials: {type: none}, model: grouped, effort: '', podOverrides: {
      labels: {team: a, kelos.dev/task: forged},
      env: [{name: KELOS_SETUP_COMMAND, value: '["x"]'}, {name: KELOS_SESSION_SETUP_ONLY, value: '1'}],
      tolerations: [{key: gpu, operator: Exists}], imagePullSecrets: [{name: pull}],
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}},
      volumes: [{name: cache, emptyDir: {}}], volumeMounts: [{name: cache, mountPath: /cache}],
      podSecurityContext: {runAsUser: 1234}, containerSecurityContext: {readOnlyRootFilesystem: true},
      extraContainers: [{name: db, image: db}], extraInitContainers: [{name: warm, image: warm}]}})");
  const Json job = world.await(builtin::jobs, "t");
  const Json pod = world.pod_of("t");
  const Json agent = world.agent_of("t");
  CHECK(value_in(agent, "KELOS_MODEL") + " " + value_in(agent, "KELOS_EFFORT") == "grouped low");
  CHECK(value_in(agent, "KELOS_SETUP_COMMAND") == R"x(["sh","-c","npm ci $(X)"])x");
  CHECK(named(at(agent, "env"), "KELOS_SESSION_SETUP_ONLY").is_null());
  CHECK(at(agent, "command") == yaml("[/usr/bin/tini, -g, --, /kelos_entrypoint.sh]"));
  CHECK(names_in(at(agent, "volumeMounts")) == Strings{"workspace", "kelos-github-token", "cache"});
  CHECK(at(agent, "securityContext") == yaml("{readOnlyRootFilesystem: true}"));
  CHECK(names_in(at(pod, "containers")) == Strings{"kelos-agent", "db"});
  CHECK(names_in(at(pod, "initContainers")) == Strings{"git-clone", "warm"});
  CHECK(integer_at(at(pod, "initContainers").at(0), "securityContext", "runAsUser") == 1234);
  CHECK(at(pod, "securityContext") == yaml("{runAsUser: 1234, fsGroup: 61100}"));
  for (const char* member : {"tolerations", "affinity", "imagePullSecrets"}) CHECK(pod.contains(member));
  CHECK(!pod.contains("nodeSelector"));
  for (const Json& labelled : {job, at(job, "spec", "template")})
    CHECK(kube::label_of(labelled, "team") + kube::label_of(labelled, task_label) == "at");
  CHECK(text_at(at(job, "spec", "podFailurePolicy", "rules").at(0), "action") == "Ignore");

  world.add(tasks, "own", "prompt: p, worker: {type: codex, credentials: {type: none}, image: own}");
  CHECK(at(world.agent_of("own"), "command") == yaml("[/kelos_entrypoint.sh]"));
  CHECK(at(world.get(builtin::jobs, "own"), "spec", "podFailurePolicy", "rules").size() == 2);
}

TEST_CASE("overrides that give no valid pod are refused by the webhook, and without it fail the Task") {
  const bool webhook = GENERATE(true, false);
  const Runs world("", {.webhook = webhook});
  int count = 0;
  for (const auto& [overrides, cause] :
       TextMap{{"volumes: [{name: workspace, emptyDir: {}}]", "volumes[0].name"},
               {"extraContainers: [{name: a, image: i}], extraInitContainers: [{name: a, image: i}]", "unique"},
               {"affinity: {nodeAfinity: {}}", "nodeAfinity"},
               {"volumeMounts: [{name: absent, mountPath: /a}]", "absent"}}) {
    const std::string name = fmt::format("t{}", ++count);
    const auto applied = world.try_apply(task_manifest(name, "prompt: p, podOverrides: {" + overrides + "}"));
    CHECK_THAT(webhook ? error_of(applied).message : world.await_failure(tasks, name, "JobBuildFailed"),
               ContainsSubstring(cause));
  }
  world.add_task(
      "fine",
      "prompt: p, workspaceRef: {name: shop}, podOverrides: {volumeMounts: [{name: workspace, mountPath: /w}]}");
}

TEST_CASE("AgentConfigs merge in order, and MCP variables come from either form, Secrets and ConfigMaps") {
  const Runs world;
  world.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {url: u}}");
  world.add(agent_configs, "a", R"(agentsMD: one, mcpServers: [{name: old, type: stdio, command: c, env: {A: b}},
    {name: m, type: http, url: replaced}])");
  world.add(agent_configs, "b", "plugins: [{name: p, agents: [{name: x, content: x}]}]");
  world.add(agent_configs, "c", R"(agentsMD: two, mcpServers: [{name: m, type: stdio, command: c, env: [
    {name: PLAIN, value: v}, {name: URL, valueFrom: {configMapKeyRef: {name: plain, key: url}}},
    {name: TOKEN, valueFrom: {secretKeyRef: {name: github, key: GITHUB_TOKEN}}},
    {name: MAYBE, valueFrom: {secretKeyRef: {name: absent, key: k, optional: true}}}]}])");
  world.add_task("t", "prompt: p, agentConfigRefs: [{name: a}, {name: b}, {name: c}]");
  CHECK(value_in(world.agent_of("t"), "KELOS_AGENTS_MD") == "one\n\ntwo");
  CHECK(names_in(at(world.pod_of("t"), "initContainers")) == Strings{"plugin-setup"});
  CHECK(must(parse_json(kube::secret_value(world.get(builtin::secrets, "t-mcp"), "KELOS_MCP_SERVERS").value_or(""))) ==
        yaml(R"({mcpServers: {old: {type: stdio, command: c, env: {A: b}},
                              m: {type: stdio, command: c, env: {PLAIN: v, URL: u, TOKEN: "ghp_stand_in\n"}}}})"));

  world.remove(builtin::config_maps, "plain");
  world.add_task("lacking", "prompt: p, agentConfigRefs: [{name: c}]");
  CHECK_THAT(world.await_failure(tasks, "lacking", "MCPSecretFailed"), ContainsSubstring("ConfigMap plain"));
}

TEST_CASE("a Task runs where the restricted profile is enforced, and within OpenShift's range of UIDs") {
  const Runs world;
  world.add(agent_configs, "c", "skills: [{source: a/b}], plugins: [{name: p, agents: [{name: x, content: x}]}]");
  const std::string spec = "prompt: p, workspaceRef: {name: shop}, agentConfigRef: {name: c}, branch: ";
  world.patch(builtin::namespaces, world.ns(), "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}");
  world.add_task("restricted", spec + "a");
  world.await_phase("restricted", "Running");

  world.patch(builtin::namespaces, world.ns(), R"(metadata: {annotations: {
    openshift.io/sa.scc.uid-range: 1000680000/10000, openshift.io/sa.scc.supplemental-groups: 1000690000/10000}})");
  world.add_task("ranged", spec + "b");
  world.await_phase("ranged", "Running");
  const Json pod = world.pod_of("ranged");
  CHECK(integer_at(pod, "securityContext", "runAsUser") == 1000680000);
  CHECK(integer_at(pod, "securityContext", "fsGroup") == 1000690000);
  CHECK(!to_text(pod).contains("61100"));
  CHECK(value_in(world.agent_of("ranged"), "HOME") == "/kelos/home");
}

TEST_CASE("why a pod is refused is quoted in Ready, until it is no longer") {
  const Runs world;
  world.patch(builtin::namespaces, world.ns(), "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}");
  world.add_task("t", "prompt: p, podOverrides: {containerSecurityContext: {runAsUser: 0}}");
  const std::string refusal = world.await_failure(tasks, "t", "PodRefused");
  CHECK_THAT(refusal, ContainsSubstring("violates PodSecurity") && ContainsSubstring("runAsUser=0"));
  CHECK_THAT(refusal, !ContainsSubstring("\"t-"));
  world.patch(builtin::namespaces, world.ns(), "metadata: {labels: {pod-security.kubernetes.io/enforce: null}}");
  world.await_failure(tasks, "t", "Running");

  world.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: '0'}}}");
  world.patch({"", "v1", "ResourceQuota", "resourcequotas"}, "none", "status: {hard: {pods: '0'}, used: {pods: '1'}}",
              "status");
  world.add_spawner("s", "githubIssues: {}");
  CHECK_THAT(world.await_failure(task_spawners, "s", "PodRefused"), ContainsSubstring("exceeded quota"));
}

TEST_CASE("Tasks whose pods are refused share one watch of the events, and none asks again") {
  Runs world;
  world.patch(builtin::namespaces, world.ns(), "metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}");
  const auto refuse = [&](const Strings& names) {
    for (const std::string& name : names)
      world.add_task(name, "prompt: p, podOverrides: {containerSecurityContext: {runAsUser: 0}}");
    for (const std::string& name : names) world.await_failure(tasks, name, "PodRefused");
  };
  const auto lists_of_events = [&] { return world.trimtab.proxy().requests("GET", "/events?").size(); };
  refuse({"first"});
  world.trimtab.await_idle();
  const auto before = lists_of_events();
  refuse({"a", "b", "c", "d", "e"});
  CHECK(before > 0);
  CHECK(lists_of_events() == before);
}

TEST_CASE("a Task whose pod has no node, or lacks an image or a Secret, says so until the pod starts") {
  const Runs world;
  world.add_task("t");
  const auto has_pod = [](const Json& task) { return at(task, "status").contains("podName"); };
  const std::string pod = text_at(world.await(tasks, "t", has_pod), "status", "podName");
  const auto set_status = [&](const std::string& members) {
    world.patch(builtin::pods, pod, "status: {" + members + "}", "status");
  };
  const auto waiting = [](const std::string& state) {
    return "[{name: kelos-agent, image: i, imageID: i, ready: false, restartCount: 0, state: {waiting: {" + state +
           "}}}]";
  };

  set_status("conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient cpu}]");
  CHECK_THAT(world.await_failure(tasks, "t", "PodNotScheduled"), ContainsSubstring("Insufficient cpu"));
  set_status("conditions: [], containerStatuses: " +
             waiting("reason: CreateContainerConfigError, message: secret model not found"));
  CHECK_THAT(world.await_failure(tasks, "t", "PodCannotStart"), ContainsSubstring("secret model not found"));
  world.trimtab.expect_quiet();
  set_status("containerStatuses: " + waiting("reason: ContainerCreating"));
  world.await_failure(tasks, "t", "Running");
  world.end_agent("t");
  world.await_phase("t", "Succeeded");
}

TEST_CASE("a private CA, the proxy and the context settings reach the pods that need them") {
  const std::string ca = must(read_file(Cluster::shared()->client().config().ca.file));
  const std::string proxy = "http://127.0.0.1:9";
  Runs world("", {.family_flags = {"--spawner-pass-proxy", "--context-hosts=a.example,b.example"},
                  .environment = {{"TRIMTAB_EXTRA_CA", ca}, {"HTTPS_PROXY", proxy}, {"NO_PROXY", "127.0.0.1"}}});
  world.use_app();
  world.add_spawner("s", "githubIssues: {}", "", R"(contextSources: [{name: c, http: {url: 'https://a.example',
    headersFrom: [{header: H, secretName: key, secretKey: k}]}}])");
  const Json poller = at(world.await(builtin::deployments, "s"), "spec", "template", "spec");
  for (const char* list : {"containers", "initContainers"}) {
    CHECK(value_in(at(poller, list).at(0), "TRIMTAB_EXTRA_CA") == ca);
    CHECK(value_in(at(poller, list).at(0), "HTTPS_PROXY") == proxy);
  }
  CHECK_THAT(to_text(poller),
             ContainsSubstring("--context-hosts=a.example,b.example") && ContainsSubstring("/etc/context-secrets/key"));

  world.add_task("t", "prompt: p, workspaceRef: {name: shop}, podOverrides: {env: [{name: no_proxy, value: mine}]}");
  const Json agent = world.agent_of("t");
  for (const Json& container : {agent, named(at(world.pod_of("t"), "initContainers"), "git-clone")}) {
    CHECK(value_in(container, "https_proxy") == proxy);
    CHECK(value_in(container, "GIT_SSL_CAINFO") == "/kelos/ca/bundle.crt");
  }
  CHECK(value_in(agent, "no_proxy") + value_in(agent, "NO_PROXY") == "mine");

  world.add_task("bare");
  REQUIRE(world.prepare("bare", world.folder.path()).empty());
  const std::string bundle = must(read_file(world.folder.path() / "kelos/ca/bundle.crt"));
  CHECK((bundle.contains(ca) && bundle.size() > 10 * ca.size()));
}

}  // namespace
}  // namespace trimtab::spawner
