# What trimtab knows about kinds. It is compiled into the program; docs/kinds.md explains each key.
#
# An entry is for the listed kinds of its groups or, with no `kinds`, for all of them. A name may begin with `*`.
# Entries add up, and of two that set the same key the later one counts.

- groups: ["*"]
  holdsData: true
  immutableWhen: [is immutable, are immutable, self == oldSelf, cannot be changed, cannot change, may not be changed]

- {groups: ["*"], kinds: ["*Run", "*Job", "*Workflow", "*Backup", "*Restore", "*Snapshot", "*Experiment", "*Migration"], runsToCompletion: true}

# Kubernetes itself.

- groups:
    - ""
    - admissionregistration.k8s.io
    - apiextensions.k8s.io
    - apiregistration.k8s.io
    - apps
    - autoscaling
    - batch
    - certificates.k8s.io
    - coordination.k8s.io
    - discovery.k8s.io
    - events.k8s.io
    - flowcontrol.apiserver.k8s.io
    - networking.k8s.io
    - node.k8s.io
    - policy
    - rbac.authorization.k8s.io
    - resource.k8s.io
    - scheduling.k8s.io
    - storage.k8s.io
  builtIn: true
  holdsData: false
  health: Exists
  derivedDefaults:
    - {from: image, field: imagePullPolicy}
    - {from: reference, field: pullPolicy}
    - {from: egress, field: policyTypes}
    - {from: parallelism, field: completions}
    - {from: completions, field: parallelism}
    - {from: serviceAccountName, field: serviceAccount, alias: true}
    - {from: serviceAccount, field: serviceAccountName, alias: true}

- {groups: [""], kinds: [Namespace, Node, PersistentVolume], clusterScoped: true}
- {groups: [rbac.authorization.k8s.io], kinds: [ClusterRole, ClusterRoleBinding], clusterScoped: true}
- {groups: [networking.k8s.io], kinds: [IngressClass], clusterScoped: true}
- {groups: [storage.k8s.io], kinds: [CSIDriver, StorageClass], clusterScoped: true}
- {groups: [gateway.networking.k8s.io], kinds: [GatewayClass], clusterScoped: true}
- groups: [admissionregistration.k8s.io, apiextensions.k8s.io, apiregistration.k8s.io, node.k8s.io, scheduling.k8s.io]
  clusterScoped: true

- {groups: [""], kinds: [Namespace, PersistentVolume, PersistentVolumeClaim], holdsData: true}
- {groups: [apiextensions.k8s.io], holdsData: true}
- groups: [apps]
  kinds: [StatefulSet]
  holdsDataWhen:
    - {path: spec.persistentVolumeClaimRetentionPolicy.whenDeleted, is: Delete}
    - {path: spec.volumeClaimTemplates}

- {groups: [apps], kinds: [Deployment], health: Deployment, podSelector: spec.selector, scalable: true}
- {groups: [apps], kinds: [ReplicaSet], health: ReplicaSet, podSelector: spec.selector, scalable: true}
- {groups: [apps], kinds: [DaemonSet], health: DaemonSet, podSelector: spec.selector}
- groups: [apps]
  kinds: [StatefulSet]
  health: StatefulSet
  podSelector: spec.selector
  scalable: true
  claimTemplates: spec.volumeClaimTemplates
  readoptsPodsUnless: [spec.selector, spec.serviceName, "spec.volumeClaimTemplates[*].metadata.name"]
- {groups: [batch], kinds: [Job], health: Job, podSelector: spec.selector, timeToLive: spec.ttlSecondsAfterFinished}
- {groups: [""], kinds: [Pod], health: Pod}
- {groups: [""], kinds: [Node], health: Conventions}
- {groups: [autoscaling], healthyWhen: [{condition: AbleToScale}]}
- {groups: [policy], kinds: [PodDisruptionBudget], health: Observed}

- groups: [""]
  kinds: [PersistentVolumeClaim]
  health: Claim
  growsOnly: [spec.resources.requests.storage]
  filledByOthers: [{path: spec.volumeName}]
  # A new object would be accepted, and would not be what was asked for: a smaller claim is an empty one.
  notImmutableWhen: [less than]
- groups: [""]
  kinds: [PersistentVolume]
  growsOnly: [spec.capacity.storage]
  filledByOthers: [{path: spec.claimRef}]
- groups: [""]
  kinds: [Service]
  health: Service
  allocated: [spec.clusterIP, spec.clusterIPs, spec.healthCheckNodePort, "spec.ports[*].nodePort"]
  notImmutableWhen: [duplicate nodePort]
  keptSilently:
    - {path: spec.clusterIP, when: [{path: spec.clusterIP, is: None}], unless: [{path: spec.type, is: ExternalName}]}

- {groups: [""], kinds: [ServiceAccount], filledByOthers: [{path: imagePullSecrets}]}
- groups: [""]
  kinds: [Secret]
  filledByOthers: [{path: data.*, when: [{path: type, is: [kubernetes.io/service-account-token, kubernetes.io/tls]}]}]
- groups: [rbac.authorization.k8s.io]
  kinds: [ClusterRole]
  filledByOthers: [{path: rules, when: [{path: aggregationRule}]}]
- {groups: [admissionregistration.k8s.io], filledByOthers: [{path: "webhooks[*].clientConfig.caBundle"}]}
- groups: [apiextensions.k8s.io]
  health: Definition
  filledByOthers: [{path: spec.conversion.webhook.clientConfig.caBundle}]
- {groups: [apiregistration.k8s.io], health: Conventions, filledByOthers: [{path: spec.caBundle}]}

# Custom kinds that can be made again from their spec.

- holdsData: false
  groups:
    # Routes
    - gateway.networking.k8s.io
    - gateway.envoyproxy.io
    - networking.istio.io
    - route.openshift.io
    - traefik.io
    - traefik.containo.us
    - projectcontour.io
    - getambassador.io
    - k8s.nginx.org
    - configuration.konghq.com
    - serving.knative.dev
    - externaldns.k8s.io
    # Certificates
    - cert-manager.io
    - trust.cert-manager.io
    # Policies
    - security.istio.io
    - telemetry.istio.io
    - policy.linkerd.io
    - policy.networking.k8s.io
    - kyverno.io
    - constraints.gatekeeper.sh
    - k8s.cni.cncf.io
    # Scalers
    - autoscaling.k8s.io
    - keda.sh

- {groups: [cilium.io], kinds: [CiliumNetworkPolicy, CiliumClusterwideNetworkPolicy], holdsData: false}
- groups: [projectcalico.org, crd.projectcalico.org]
  kinds: [NetworkPolicy, GlobalNetworkPolicy, NetworkSet]
  holdsData: false
- {groups: [networking.gke.io], kinds: [ManagedCertificate, FrontendConfig, HealthCheckPolicy], holdsData: false}
- {groups: [cloud.google.com], kinds: [BackendConfig], holdsData: false}
- {groups: [elbv2.k8s.aws], kinds: [TargetGroupBinding], holdsData: false}
- {groups: [argoproj.io], kinds: [Rollout, AnalysisTemplate], holdsData: false}
- {groups: [flagger.app], kinds: [Canary, MetricTemplate], holdsData: false}
- groups: [monitoring.coreos.com]
  kinds: [ServiceMonitor, PodMonitor, Probe, PrometheusRule, ScrapeConfig, AlertmanagerConfig]
  holdsData: false
- {groups: [monitoring.googleapis.com], kinds: [PodMonitoring, ClusterPodMonitoring, Rules], holdsData: false}
- {groups: [operator.victoriametrics.com], kinds: [VMServiceScrape, VMPodScrape, VMProbe, VMRule], holdsData: false}
- {groups: [grafana.integreatly.org], kinds: [GrafanaDashboard, GrafanaDatasource], holdsData: false}

# Kinds whose status no controller fills, or not by default.

- health: Exists
  groups: [networking.istio.io, security.istio.io, telemetry.istio.io, traefik.io, traefik.containo.us, k8s.cni.cncf.io,
           projectcalico.org, crd.projectcalico.org, getambassador.io, externaldns.k8s.io, autoscaling.k8s.io]
- groups: [monitoring.coreos.com]
  kinds: [ServiceMonitor, PodMonitor, Probe, PrometheusRule, ScrapeConfig, AlertmanagerConfig]
  health: Exists
- {groups: [cilium.io], kinds: ["*NetworkPolicy"], health: Exists}
- {groups: [configuration.konghq.com], kinds: ["*Plugin"], health: Exists}
- {groups: [cloud.google.com, networking.gke.io], kinds: [BackendConfig, FrontendConfig], health: Exists}
- {groups: [elbv2.k8s.aws], health: Observed, kinds: [TargetGroupBinding]}
- {groups: [keda.sh], kinds: ["*TriggerAuthentication"], health: Exists}
- {groups: [argoproj.io], kinds: ["*Template", AppProject], health: Exists}
- {groups: [argoproj.io], kinds: [CronWorkflow], health: Exists, failedWhen: [{condition: SpecError}, {condition: SubmissionError}]}
- {groups: [argoproj.io], kinds: [Rollout], podSelector: spec.selector, scalable: true}

# trimtab's own.

- {groups: [app.rancherdesktop.io, kelos.dev, lima.rancherdesktop.io, ops.trimtab.dev, platform.pequod.io], health: ReadyCondition}

# Gateway API. Its conditions, those of each parent included, follow the conventions.

- {groups: [gateway.networking.k8s.io], kinds: [ReferenceGrant], health: Exists}

# cert-manager. A certificate stays Ready while it is renewed, and a failed order is tried again only after an hour.

- groups: [cert-manager.io]
  healthyWhen: [{condition: Ready}]
  failedWhen:
    - {condition: Denied}
    - {condition: InvalidRequest}
    - {condition: Ready, status: "False", reasons: [Failed, Denied]}
    - {condition: Issuing, status: "False", reasons: [Failed, Denied]}

# CloudNativePG. A cluster stays Ready through a switchover or an upgrade, which only its phase tells.

- groups: [postgresql.cnpg.io]
  kinds: [Cluster]
  healthyWhen: [{condition: Ready}, {path: status.phase, is: Cluster in healthy state}]
  failedWhen:
    - path: status.phase
      is: [Cluster is unrecoverable and needs manual intervention, "Cluster is in an unrecoverable state, needs manual intervention"]
  growsOnly: [spec.storage.size, spec.walStorage.size]
- {groups: [postgresql.cnpg.io], kinds: [ScheduledBackup, Pooler, "*ImageCatalog"], health: Exists}

# Crossplane. A managed resource is Synced long before it is Ready, and stays Ready while a change is refused.

- {groups: ["*.crossplane.io", "*.upbound.io"], healthyWhen: [{condition: Synced}, {condition: Ready}]}
- groups: [pkg.crossplane.io, apiextensions.crossplane.io, ops.crossplane.io, protection.crossplane.io]
  health: Conventions
- {groups: [pkg.crossplane.io], kinds: [Provider, Configuration, Function], healthyWhen: [{condition: Installed}, {condition: Healthy}]}
- {groups: ["*.crossplane.io", "*.upbound.io"], kinds: ["*ProviderConfig", "*ProviderConfigUsage"], health: Exists}
- groups: [pkg.crossplane.io, apiextensions.crossplane.io]
  kinds: [Composition, CompositionRevision, "*Config"]
  health: Exists

# AWS Controllers for Kubernetes.

- {groups: ["*.services.k8s.aws"], healthyWhen: [{condition: ACK.ResourceSynced}], failedWhen: [{condition: ACK.Terminal}]}

# Config Connector. It tries a failed update again.

- groups: ["*.cnrm.cloud.google.com"]
  healthyWhen: [{condition: Ready}]
  failedWhen: [{condition: Ready, status: "False", reasons: [ManagementConflict, DependencyInvalid]}]
- {groups: [core.cnrm.cloud.google.com], health: Conventions}

# Flux.

- {groups: ["*.toolkit.fluxcd.io"], health: ReadyCondition}
- {groups: [source.toolkit.fluxcd.io], kinds: [HelmRepository], noStatusWhen: [{path: spec.type, is: oci}]}
- {groups: [notification.toolkit.fluxcd.io], kinds: [Alert, Provider], health: Exists}
