# docs/reference/values.md is generated from this file. Each value has a comment, and its default on one line.

image:
  # Where the image that the Dockerfile builds has been pushed.
  repository: trimtab
  # The image's tag. Empty means the chart's appVersion.
  tag: ""
  # A digest, which takes the place of the tag.
  digest: ""
  # The pull policy of trimtab's own pods.
  pullPolicy: IfNotPresent
# Secrets for pulling the image, such as `[{name: pull}]`.
imagePullSecrets: []

controllers:
  nodetask:
    # Runs the family, with its CRDs, RBAC and webhook rules.
    enabled: true
    # Set it to false if something else installs the family's CRDs.
    crds: true

  platform:
    # Runs the family. It must be false where Pequod runs.
    enabled: true
    # Set it to false if something else installs the family's CRDs.
    crds: true
    # Lets trimtab make each Transform's roles. That needs `escalate`, with which it could grant itself anything.
    generateRBAC: false
    # Installs the role for the sample WebService, which covers Deployments and Services.
    sampleRole: true
    # The names of the service accounts, in any namespace, that trimtab may act as for a Transform's `serviceAccountName`.
    impersonate: []
    # The hosts that modules may come from, such as `[github.com, "*.example.com"]`. Empty means any.
    allowedSourceHosts: []
    # The registries that the dependencies of modules may come from, in the syntax of `CUE_REGISTRY`. Empty means none.
    cueRegistry: ""
    cue:
      # The path of another `cue`, such as a newer one from `extraVolumes`. Empty means the image's own.
      program: ""
      # The deadline of one run of `cue`.
      timeout: 20s
      # The memory cap of one run. trimtab lowers it, and `processes`, to fit `resources.limits.memory` less 128 MiB.
      memoryMiB: 192
      # How many runs there may be at once.
      processes: 2

  spawner:
    # Runs the family. It must be false where Kelos runs.
    enabled: true
    # Set it to false if something else installs the family's CRDs.
    crds: true
    # The image of the pods that poll. Empty means the operator's own.
    image: ""
    # The `requests` and `limits` of the container that polls.
    resources: {}
    # The `requests` and `limits` of the sidecar that renews a GitHub App's token.
    refresherResources: {}
    # The image for each agent type, for Tasks that name none. Empty means Kelos's images.
    agentImages: {}
    # The pull policy of agents' containers.
    agentImagePullPolicy: ""
    # The image that prepares a Task's files. Empty means alpine/git.
    gitImage: ""
    # The image that installs a Task's skills. Empty means node.
    skillsImage: ""
    # For each git host whose GitHub API is not at the usual address, that API's URL.
    githubApis: {}
    # The hosts that `contextSources` may ask.
    contextHosts: []
    receiver:
      # Takes webhook deliveries in plain HTTP, on port 8443 of the Service `<fullname>-receiver`.
      enabled: false
      # The namespaces whose spawners it serves. They must exist, and it has no rights elsewhere.
      namespaces: []
      # The Secret with its shared secrets and tokens, such as `WEBHOOK_SECRET`. docs/spawner-sources.md lists the keys.
      secretName: ""
      # The GitHub API at which it looks up the branch of a pull request.
      githubApi: ""
      # The generic webhook sources that need no shared secret.
      unauthenticatedSources: []
      # The names of the Secrets, in those namespaces, that the `contextSources` of webhook spawners may use.
      contextSecrets: []
      # The receiver's requests and limits.
      resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 1Gi}}

  sriov:
    # Runs the family. Where sriov-network-operator runs, set it to false or set `checkOnly`.
    enabled: true
    # Set it to false if something else installs the family's CRDs.
    crds: true
    # The device plugin's prefix for resource names.
    resourcePrefix: openshift.io
    # Only validates networks and explains them in `doctor`. Another operator reconciles them, so set `crds` to false too.
    checkOnly: false
    # The namespace whose networks may set `networkNamespace`. Empty means the release's.
    operatorNamespace: ""
    # Refuses a network whose author may not create its attachment. With false that is only a warning.
    requireAuthorRights: true

  vm:
    # Runs the family, in a Deployment of its own whose pod hosts the guests. See docs/vm.md.
    enabled: false
    # Set it to false if something else installs the family's CRDs.
    crds: true
    image:
      # Where the image that `docker build --target vm` builds has been pushed.
      repository: trimtab-vm
      # The image's tag. Empty means the chart's appVersion.
      tag: ""
      # A digest, which takes the place of the tag.
      digest: ""
    # The template keys that may reach the pod, such as `[mounts]`.
    allow: []
    # The text of a Lima template for the App. Empty means the built-in one.
    appTemplate: ""
    # Refuses an App whose author may not create its LimaVM. With false that is only a warning.
    requireAuthorRights: true
    # A boot that takes longer has failed.
    bootTimeout: 10m
    # A guest that takes longer to shut down is killed.
    stopTimeoutSeconds: 30
    persistence:
      # The size of the claim for the disks and the image cache. The claim outlives the release.
      size: 50Gi
      # That claim's storage class. Empty means the cluster's default.
      storageClassName: ""
      # A claim to use in its place.
      existingClaim: ""
    kvm:
      # A device plugin's resource that gives the pod /dev/kvm, such as `devices.kubevirt.io/kvm`. Without KVM guests are slow.
      resource: ""
      # Gets /dev/kvm through a privileged container, which has all of the node's devices.
      privileged: false
      # The ID of the group that may use /dev/kvm on the nodes, or 0 if everyone may.
      group: 0
    # The pod's requests and limits, which must cover the guests' processors and memory.
    resources: {requests: {cpu: 500m, memory: 2560Mi}}
    # The pod's node selector. Empty means that of the other pods.
    nodeSelector: {}
    # The pod's tolerations. Empty means those of the other pods.
    tolerations: []
    # The pod's affinity. Empty means that of the other pods.
    affinity: {}

# Reconciles and checks only objects in these namespaces, and in the release's. Empty means all. The roles stay cluster-wide.
watchNamespaces: []
# How many objects are reconciled at once.
workers: 8
# How long the standby waits for a leader that has died.
leaseDuration: 15s
log:
  # One of debug, info, warn and error.
  level: info
  # Either text or json.
  format: json

webhook:
  # Without the webhook, nothing checks that an object's author may do what the object asks for.
  enabled: true
  # The pods' port for the API server's calls. The firewall of a private GKE cluster lets 10250 through.
  port: 9443
  # Installs the second webhook configuration, which shows plans and refuses deletes of instances that hold data.
  plans: true
  certificate:
    # Who makes the certificate: `trimtab`, `cert-manager`, or you, with `secret`.
    source: trimtab
    # With `cert-manager`, the issuer. Empty means a CA that is made for the release.
    issuerRef: {}
    # With `secret`, the name of the TLS Secret.
    secretName: ""
    # With `secret`, the CA that vouches for it, as PEM. Leave it empty if something else injects one.
    caBundle: ""
# With the webhook on, lets the roles `edit` and `admin` write NodeTasks, Tasks, TaskSpawners, Workspaces and AgentConfigs, and `view` read them.
aggregateRoles: true
# The pods' port for /metrics.
metricsPort: 8080
# The pods' port for /healthz and /readyz.
probePort: 8081
# Puts the operator on the node's network, for an API server that cannot reach pods, as on EKS with another CNI.
hostNetwork: false

proxy:
  # The proxy for https:// addresses, such as `http://proxy.example.com:3128`.
  https: ""
  # The proxy for http:// addresses.
  http: ""
  # The hosts, domains and address ranges that are reached directly. The API server and Services always are.
  noProxy: []
# CAs to trust besides the public ones, as PEM, for git hosts, registries, trackers and proxies.
extraCA: ""

# The operator's pods. One leads, and all serve the webhook.
replicas: 2
podDisruptionBudget:
  # Lets a drain take only one of the operator's pods at a time.
  enabled: true
# The operator's requests and limits, which are enough for thousands of objects. docs/operations.md has the sizing.
resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 640Mi}}

# The start of every object's name. Empty means the release's name, with "-trimtab" added unless it has that word.
fullnameOverride: ""
# The pods' priority class.
priorityClassName: ""
# The pods' node selector.
nodeSelector: {}
# The pods' tolerations.
tolerations: []
# The pods' affinity.
affinity: {}
# More labels for the pods.
podLabels: {}
# Annotations for the pods.
podAnnotations: {}
# Where the cluster assigns user IDs, as OpenShift does, set `runAsUser`, `runAsGroup` and `fsGroup` to null.
podSecurityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
# More entries for the table of kinds, which says how a kind shows health and whether it holds data. See docs/kinds.md.
kinds: []
# More flags for `trimtab run`. They override the chart's.
extraArgs: []
# More environment variables for the operator.
extraEnv: []
# More volumes for the operator's pod.
extraVolumes: []
# Where those volumes are mounted.
extraVolumeMounts: []

networkPolicy:
  # Lets in only the operator's three ports, and out only DNS, the API server, the proxy and `extraEgress`.
  enabled: false
  # The API server's addresses, such as `[{ipBlock: {cidr: 10.0.0.0/28}}]`. Empty means any peer, on those ports alone.
  apiServer: []
  # Adds a CiliumNetworkPolicy for the API server, since Cilium matches no node by `ipBlock`. `auto` does if the cluster has that kind.
  cilium: auto
  # The API server's ports.
  apiServerPorts: [443, 6443]
  # More peers that may call the webhook, besides `apiServer`, konnectivity's agents and OpenShift's host network.
  webhookFrom: []
  # The peers that may read the metrics. Empty means any.
  metricsFrom: []
  # More egress rules.
  extraEgress: []

monitoring:
  serviceMonitor:
    # Makes a ServiceMonitor for the Prometheus operator.
    enabled: false
    # How often the metrics are scraped.
    interval: 30s
    # The labels by which your Prometheus selects it.
    labels: {}
  prometheusRule:
    # Makes a PrometheusRule with the alerts of docs/operations.md.
    enabled: false
    # The labels by which your Prometheus selects it.
    labels: {}
  dashboard:
    # Makes a ConfigMap for Grafana's dashboard sidecar.
    enabled: false
    # The labels by which the sidecar selects it.
    labels: {grafana_dashboard: "1"}
