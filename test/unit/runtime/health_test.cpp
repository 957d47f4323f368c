#include "runtime/kinds/health.hpp"

#include <fmt/format.h>

#include "support/expect.hpp"

namespace trimtab::runtime {
namespace {

using enum Health::State;

Health judge(const std::string& api_version, const std::string& kind, const std::string& spec,
             const std::string& status) {
  const Json live =
      test::yaml(fmt::format("{{apiVersion: {}, kind: {}, metadata: {{generation: 2}}, spec: {{{}}}, status: {{{}}}}}",
                             api_version, kind, spec, status));
  return health_of(live, Kinds().of(live));
}

TEST_CASE("a workload is healthy only once all of its new pods are available") {
  const auto [kind, spec, status, state] = GENERATE(table<const char*, const char*, const char*, Health::State>({
      {"Deployment", "replicas: 2", "replicas: 2, updatedReplicas: 2, availableReplicas: 2", Current},
      {"Deployment", "replicas: 2", "replicas: 3, updatedReplicas: 2, availableReplicas: 2", InProgress},
      {"Deployment", "replicas: 0", "replicas: 0", Current},
      {"Deployment", "replicas: 2",
       "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]", Failed},
      {"StatefulSet", "replicas: 2", "replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2",
       InProgress},
      {"StatefulSet", "replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}",
       "replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2", Current},
      {"DaemonSet", "", "desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberAvailable: 2", InProgress},
      {"ReplicaSet", "replicas: 1", "replicas: 1, availableReplicas: 1", Current},
  }));
  CAPTURE(kind, spec, status);
  CHECK(judge("apps/v1", kind, spec, fmt::format("observedGeneration: 2, {}", status)).state == state);
  CHECK(judge("apps/v1", kind, spec, fmt::format("observedGeneration: 1, {}", status)).state == InProgress);
}

TEST_CASE("a failure carries its cause") {
  const Health job =
      judge("batch/v1", "Job", "",
            "conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded, message: gave up}]");
  CHECK(job.state == Failed);
  CHECK(job.reason == "BackoffLimitExceeded");
  CHECK(job.message == "gave up");
  CHECK(judge("v1", "Pod", "", "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]")
            .message == "container app exited with 3");
}

TEST_CASE("another kind is healthy only when its status says so, and nothing in it says otherwise") {
  const auto [status, state] = GENERATE(table<const char*, Health::State>({
      {"", Unknown},
      {"observedGeneration: 2, url: x, conditions: [{type: Seen, status: 'True'}]", Unknown},
      {"conditions: [{type: Ready, status: 'True'}, {type: LastBackupSucceeded, status: 'False'}]", Current},
      {"conditions: [{type: Ready, status: 'True'}, {type: Synced, status: 'False'}]", InProgress},
      {"conditions: [{type: Available, status: 'True'}, {type: Degraded, status: 'False'}]", Current},
      {"conditions: [{type: Available, status: 'True'}, {type: Degraded, status: 'True'}]", InProgress},
      {"conditions: [{type: ClusterAvailable, status: 'True'}, {type: NoWarnings, status: 'False'}]", Current},
      {"conditions: [{type: NotReady, status: 'True'}]", InProgress},
      {"conditions: [{type: Ready, status: 'False'}, {type: Ready, status: true}]", Current},
      {"conditions: [{type: Accepted, status: 'False', reason: Pending}]", InProgress},
      {"conditions: [{type: Accepted, status: 'False', reason: UnsupportedValue}]", Failed},
      {"conditions: 3, parents: x, phase: {}", Unknown},
      {"phase: Running", Current},
      {"phase: Running, observedGeneration: '1'", InProgress},
      {"state: NOT_READY", InProgress},
      {"state: Rebalancing", InProgress},
      {"phase: Ready, health: yellow", InProgress},
      {"phase: UpdateFailed", Failed},
      {"state: ready, error: disk full", InProgress},
      {"readyToUse: true", Current},
      {"replicas: 3, readyReplicas: 3", Current},
      {"replicas: 3, readyReplicas: 2, phase: Running", InProgress},
      {"replicas: 3", Unknown},
      {"observedGeneration: 1", InProgress},
      {"conditions: [{type: Ready, status: 'True', observedGeneration: 1}]", InProgress},
      {"conditions: [{type: Ready, status: 'False'}]", InProgress},
      {"conditions: [{type: Ready, status: 'True'}, {type: Reconciling, status: 'True'}]", InProgress},
      {"conditions: [{type: Stalled, status: 'True'}]", Failed},
      {"observedGeneration: 1, conditions: [{type: Stalled, status: 'True'}]", InProgress},
  }));
  CAPTURE(status);
  CHECK(judge("example.test/v1", "Deployment", "", status).state == state);
}

TEST_CASE("the table knows where a kind departs from the conventions") {
  const std::string ready = "{type: Ready, status: 'True'}";
  const auto with = [](const std::string& conditions) { return "conditions: [" + conditions + "]"; };
  const auto parent = [&](const char* name, const char* status, const char* reason) {
    return fmt::format("{{parentRef: {{name: {}}}, conditions: [{{type: Accepted, status: '{}', reason: {}}}]}}", name,
                       status, reason);
  };
  const std::string route = "gateway.networking.k8s.io/HTTPRoute";
  const std::string two_parents = "parentRefs: [{name: a}, {name: b}]";
  const std::string first = "parents: [" + parent("a", "True", "Accepted");
  const std::vector<std::tuple<std::string, std::string, std::string, Health::State>> rows{
      {route, two_parents, first + "]", InProgress},
      {route, two_parents, first + ", " + parent("b", "True", "Accepted") + "]", Current},
      {route, two_parents, first + ", " + parent("b", "False", "NotAllowedByListeners") + "]", Failed},
      {"monitoring.coreos.com/ServiceMonitor", "", "", Current},
      {"argoproj.io/Workflow", "", "phase: Running", InProgress},
      {"cert-manager.io/Certificate", "", with(ready + ", {type: Issuing, status: 'True'}"), Current},
      {"cert-manager.io/Certificate", "", with("{type: Issuing, status: 'False', reason: Failed}"), Failed},
      {"postgresql.cnpg.io/Cluster", "", with(ready) + ", phase: Cluster in healthy state", Current},
      {"postgresql.cnpg.io/Cluster", "", with(ready) + ", phase: Switchover in progress", InProgress},
      {"rds.aws.upbound.io/Instance", "", with("{type: Synced, status: 'True'}"), InProgress},
      {"aws.upbound.io/ProviderConfig", "", "users: 3", Current},
      {"s3.services.k8s.aws/Bucket", "", with("{type: ACK.ResourceSynced, status: 'True'}"), Current},
      {"s3.services.k8s.aws/Bucket", "", with("{type: ACK.Terminal, status: 'True'}"), Failed},
      {"sql.cnrm.cloud.google.com/SQLInstance", "", with("{type: Ready, status: 'False', reason: ManagementConflict}"),
       Failed},
      {"source.toolkit.fluxcd.io/HelmRepository", "type: oci", "", Current},
      {"source.toolkit.fluxcd.io/HelmRepository", "", "", InProgress},
  };
  for (const auto& [kind, spec, status, state] : rows) {
    CAPTURE(kind, status);
    CHECK(judge(split(kind, '/').front() + "/v1", split(kind, '/').back(), spec, status).state == state);
  }
}

}  // namespace
}  // namespace trimtab::runtime
