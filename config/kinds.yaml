# What trimtab knows about kinds. It is compiled into the program; docs/kinds.md explains each key.
#
# An entry is for the listed kinds of its groups or, with no `kinds`, for all of them. Entries add up, and of two that
# set the same key the later one counts.

- groups: ["*"]
  holdsData: true
  immutableWhen: [is immutable, are immutable, self == oldSelf, cannot be changed, cannot change, may not be changed]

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

# A new object would be accepted, and would not be what was asked for: a smaller claim is an empty one.
- {groups: [""], kinds: [PersistentVolumeClaim], notImmutableWhen: [less than]}
- {groups: [""], kinds: [Service], notImmutableWhen: [duplicate nodePort]}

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
