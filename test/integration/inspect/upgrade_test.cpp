#include "clinic.hpp"
#include "families/platform/api/names.hpp"

namespace trimtab::inspect {
namespace {

using Impacts = std::map<std::string, Strings>;

/// No operator runs. Its lease is as a leader of another release would keep it.
struct OutdatedClinic : Clinic {
  OutdatedClinic() : Clinic({.families = "nodetask,platform,spawner", .started = false}) {
    output_of(cluster().kubectl({"delete", "validatingwebhookconfiguration", trimtab.webhook_configuration()}));
    lead_as("");
    EVENTUALLY(try_apply("{apiVersion: kelos.dev/v1alpha2, kind: AgentConfig, metadata: {name: plain}, spec: {}}"));
  }

  /// Release 0.2.0 names no version.
  void lead_as(const std::string& version) const {
    Json profile = yaml("{families: [nodetask, platform, spawner]}");
    profile["namespaces"] = Strings{ns()};
    if (!version.empty()) profile["version"] = version;
    Json lease = kube::new_object(kube::builtin::leases, {home, "trimtab"});
    lease["metadata"]["annotations"]["trimtab.dev/profile"] = to_text(profile);
    lease["spec"] = yaml("{holderIdentity: old, leaseDurationSeconds: 3600}");
    lease["spec"]["renewTime"] = format_time(wall_clock()).substr(0, 19) + ".000000Z";
    apply(to_text(lease));
  }

  /// The lines under each change, without the sandbox's namespace.
  Impacts impacts() const {
    Impacts found;
    const Json report = doctor();
    for (const Json& finding : at(report, "findings")) {
      if (text_at(finding, "check") != "upgrade") continue;
      CHECK(text_at(finding, "severity") == "warning");
      for (std::string line : strings_of(at(finding, "details"))) {
        for (std::size_t start = 0; (start = line.find(ns() + "/")) != std::string::npos;)
          line.erase(start, ns().size() + 1);
        found[text_at(finding, "reason")].push_back(line);
      }
    }
    return found;
  }

  void spawner(const std::string& name, const std::string& when, const std::string& more = "",
               const std::string& annotations = "") const {
    apply(
        fmt::format("{{apiVersion: kelos.dev/v1alpha2, kind: TaskSpawner, metadata: {{name: {}, annotations: {{{}}}}}, "
                    "spec: {{when: {{{}}}, taskTemplate: {{type: codex, credentials: {{type: none}}, "
                    "workspaceRef: {{name: shop}}, {}}}}}}}",
                    name, annotations, when, more));
  }
};

TEST_CASE_METHOD(OutdatedClinic, "before an upgrade doctor lists the spawners, Tasks and budgets that it affects") {
  const std::string bounded = "podOverrides: {activeDeadlineSeconds: 60}";
  spawner("issues", "githubIssues: {}", bounded + ", ttlSecondsAfterFinished: 60");
  spawner("listed", "githubIssues: {commentPolicy: {triggerComment: /go, allowedUsers: [ann]}}", bounded);
  spawner("hook", "githubWebhook: {events: [issues], filters: [{event: issues, labels: [agent]}]}", bounded);
  spawner("triage", "githubIssues: {}", bounded, R"(trimtab.dev/allow-strangers: "true")");
  spawner("nightly", R"(cron: {schedule: "@daily"})");
  apply(R"(
{apiVersion: kelos.dev/v1alpha2, kind: Workspace, metadata: {name: shop}, spec: {repo: "https://git.example.com/a/b.git"}}
---
{apiVersion: kelos.dev/v1alpha2, kind: Workspace, metadata: {name: odd}, spec: {repo: "https://me:a/b@git.example.com/a/b.git"}}
---
{apiVersion: kelos.dev/v1alpha2, kind: TaskBudget, metadata: {name: cost}, spec: {taskSelector: {}, period: {type: Daily}, maxCostUSD: 5}}
---
{apiVersion: kelos.dev/v1alpha2, kind: TaskBudget, metadata: {name: tokens}, spec: {taskSelector: {}, period: {type: Daily}, maxInputTokens: 5}})");
  for (const char* owner : {"gone", "issues"}) {
    apply(
        fmt::format("{{apiVersion: kelos.dev/v1alpha2, kind: Task, metadata: {{name: of-{0}, labels: "
                    "{{kelos.dev/taskspawner: {0}}}}}, "
                    "spec: {{type: codex, prompt: hi, credentials: {{type: none}}, {1}}}}}",
                    owner, bounded));
  }

  Impacts found = impacts();
  CHECK_THAT(join(found["SpecRefused"], ""), Catch::Matchers::StartsWith("Workspace odd: spec.repo"));
  found.erase("SpecRefused");
  CHECK(found == Impacts{{"StrangersIgnored", {"TaskSpawner hook", "TaskSpawner issues"}},
                         {"AllowlistCoversText", {"TaskSpawner listed"}},
                         {"EditsMatchOnce", {"TaskSpawner hook"}},
                         {"ItemsWaitToRunAgain", {"TaskSpawner issues"}},
                         {"TaskDeadline", {"TaskSpawner nightly"}},
                         {"TaskHeldBySpawner", {"Task of-gone"}},
                         {"BudgetCountsRunningTasks", {"TaskBudget cost", "TaskBudget tokens"}},
                         {"BudgetBlocksOtherAgents", {"TaskBudget cost"}}});

  lead_as("0.10.0");
  CHECK(impacts().empty());
}

TEST_CASE_METHOD(OutdatedClinic, "before an upgrade doctor lists the graphs and restarts that it affects") {
  apply(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: i}]}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: i}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]
---
{apiVersion: sriovnetwork.openshift.io/v1, kind: OVSNetwork, metadata: {name: silent}, spec: {resourceName: cx6}}
---
{apiVersion: ops.trimtab.dev/v1alpha1, kind: NodeTask, metadata: {name: web}, spec: {kind: RollingRestart, target: {nodeRef: {kind: Deployment, name: web}}}}
---
{apiVersion: ops.trimtab.dev/v1alpha1, kind: NodeTask, metadata: {name: db}, spec: {kind: RollingRestart, target: {nodeRef: {name: db}}}}
---
apiVersion: platform.pequod.io/v1alpha1
kind: ResourceGraph
metadata: {name: shop}
spec:
  mistakes: [{node: web, message: "redyWhen: is unknown here"}]
  nodes:
    - {id: web, object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}}
    - {id: db, object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}}
    - {id: kept, object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: kept}}}
    - {id: scratch, object: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch}}, applyPolicy: {deletionPolicy: Delete}}
    - id: silent
      object: {apiVersion: sriovnetwork.openshift.io/v1, kind: OVSNetwork, metadata: {name: silent}}
      applyPolicy: {deletionPolicy: Delete}
      readyWhen: [{type: Healthy}])");
  patch(platform::graphs, "shop", R"(status:
  conditions: [{type: Ready, status: "True", reason: Completed, message: "", observedGeneration: 1, lastTransitionTime: "2026-01-01T00:00:00Z"}]
  inventory:
    - {id: web, group: apps, version: v1, kind: Deployment, resource: deployments, namespace: $NS, name: web}
    - {id: db, group: apps, version: v1, kind: StatefulSet, resource: statefulsets, namespace: $NS, name: db}
    - {id: kept, version: v1, kind: PersistentVolumeClaim, resource: persistentvolumeclaims, namespace: $NS, name: kept}
    - {id: scratch, version: v1, kind: PersistentVolumeClaim, resource: persistentvolumeclaims, namespace: $NS, name: scratch}
    - {id: silent, group: sriovnetwork.openshift.io, version: v1, kind: OVSNetwork, resource: ovsnetworks, namespace: $NS, name: silent})",
        "status");
  await(kube::builtin::pods, "db-0");
  patch(kube::builtin::stateful_sets, "db", "{spec: {template: {metadata: {annotations: {edited: again}}}}}");
  await(kube::builtin::stateful_sets, "db", [](const Json& set) {
    return integer_at(set, "status", "observedGeneration") == 2 && integer_at(set, "status", "replicas") == 1;
  });

  CHECK(impacts() == Impacts{{"NowGuarded", {"ResourceGraph shop: PersistentVolumeClaim kept"}},
                             {"MistakeStopsGraph", {"ResourceGraph shop: redyWhen: is unknown here"}},
                             {"HealthNeedsEvidence", {"ResourceGraph shop: OVSNetwork silent"}},
                             {"ReplicasSetBack", {"ResourceGraph shop: Deployment web"}},
                             {"ClaimsExpanded", {"ResourceGraph shop: StatefulSet db"}},
                             {"RestartLeavesGap", {"NodeTask web: Deployment web"}},
                             {"RestartChangesTemplate", {"NodeTask db: StatefulSet db"}}});
}

}  // namespace
}  // namespace trimtab::inspect
