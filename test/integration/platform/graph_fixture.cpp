#include "graph_fixture.hpp"

namespace trimtab::platform {

std::string claim_node(const std::string& id, const std::string& more) {
  return fmt::format(
      "{{id: {0}, object: {{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {0}}}, "
      "spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}, {1}}}",
      id, more);
}

std::string secret_node(const std::string& id, const std::string& values, const std::string& more) {
  return fmt::format(
      "{{id: {0}, object: {{apiVersion: v1, kind: Secret, metadata: {{name: {0}}}}}, secretValues: {{{1}}}, {2}}}", id,
      values, more);
}

std::string node_port_node(const std::string& id, std::int64_t port, const std::string& spec) {
  return fmt::format(
      "{{id: {0}, object: {{apiVersion: v1, kind: Service, metadata: {{name: {0}}}, "
      "spec: {{type: NodePort, ports: [{{port: 80{1}}}], {2}}}}}}}",
      id, port == 0 ? "" : fmt::format(", nodePort: {}", port), spec);
}

std::string job_node(const std::string& image, const std::string& more, const std::string& spec) {
  return fmt::format(
      "{{id: job, object: {{apiVersion: batch/v1, kind: Job, metadata: {{name: job}}, spec: {{template: {{spec: "
      "{{restartPolicy: Never, containers: [{{name: main, image: '{}'}}]}}}}, {}}}}}, {}}}",
      image, spec, more);
}

std::string autoscaler_for(const std::string& kind, const std::string& name) {
  return fmt::format(
      "{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: scaler, namespace: $NS}}, "
      "spec: {{maxReplicas: 50, scaleTargetRef: {{apiVersion: apps/v1, kind: {}, name: {}}}}}}}",
      kind, name);
}

void GraphPlatform::serve(const std::string& module, const std::string& more) const {
  const std::string transform = transform_text(fmt::format(
      "{}{}, managedResources: [{{resources: [configmaps, services, secrets, persistentvolumeclaims, namespaces]}}, "
      "{{apiGroup: apps, resources: [deployments, statefulsets]}}, {{apiGroup: batch, resources: [jobs]}}, "
      "{{apiGroup: {}, resources: [apps]}}]",
      more, inline_source(module), apps.group));
  grant(transform);
  apply(transform);
  await_ready(transforms, "app");
}

void GraphPlatform::want(const Strings& nodes, const std::string& name) const {
  instance(name, fmt::format("nodes: [{}]", join(nodes, ", ")));
}

std::string GraphPlatform::nested_node(const std::string& id, const Strings& nodes) const {
  return fmt::format(
      "{{id: {0}, object: {{apiVersion: {1}, kind: App, metadata: {{name: {0}}}, spec: {{nodes: [{2}]}}}}}}", id,
      apps.api_version(), join(nodes, ", "));
}

std::string GraphPlatform::await_saying(const std::string& part, const std::string& name) const {
  const auto message = [&] {
    const Json now = get(apps, name);
    const Json& ready = kube::find_condition(at(now, "status"), "Ready");
    return integer_at(ready, "observedGeneration") == kube::generation_of(now) ? text_at(ready, "message") : "";
  };
  std::string seen;
  became_true([&] { return (seen = message()).contains(part); });
  REQUIRE_THAT(seen, ContainsSubstring(part));
  return seen;
}

Json GraphPlatform::node_state(const std::string& id, const std::string& name) const {
  return at(get(graphs, graph_of(name)), "status", "nodeStates", id);
}

std::string GraphPlatform::value_of(const std::string& secret, const std::string& key) const {
  return kube::secret_value(get(secrets, secret), key).value_or("");
}

void GraphPlatform::follow(const std::string& message) const {
  constexpr std::string_view program = "kubectl ";
  REQUIRE_THAT(message, ContainsSubstring(std::string(program)));
  const std::string rest = message.substr(message.find(program) + program.size());
  output_of(cluster().kubectl(split(rest.substr(0, rest.find(';')), ' ')));
}

}  // namespace trimtab::platform
