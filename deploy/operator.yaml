# Made by `make manifests`. Do not edit.
---
# Source: trimtab/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    app.kubernetes.io/component: operator
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: trimtab
      app.kubernetes.io/instance: "trimtab"
      app.kubernetes.io/component: operator

---
# Source: trimtab/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
---
# Source: trimtab/templates/nodetask/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-nodetask-edit
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups:
    - ops.trimtab.dev
    resources:
    - nodetasks
    verbs:
    - create
    - delete
    - deletecollection
    - patch
    - update
---
# Source: trimtab/templates/nodetask/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-nodetask-view
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups:
    - ops.trimtab.dev
    resources:
    - nodetasks
    verbs:
    - get
    - list
    - watch

---
# Source: trimtab/templates/platform/roles.yaml
# trimtab's rights over instances and their children: the sum of the roles with this label.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-transforms
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {pequod.io/aggregate-to-manager: "true"}
---
# Source: trimtab/templates/platform/roles.yaml
# What the sample Transform needs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-webservice
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    pequod.io/aggregate-to-manager: "true"
rules:
  - {apiGroups: [""], resources: [services], verbs: [create, delete, get, list, patch, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, delete, get, list, patch, watch]}
  - {apiGroups: [pequod.io], resources: [webservices], verbs: [get, list, patch, watch]}
  - {apiGroups: [pequod.io], resources: [webservices/status], verbs: [patch]}

---
# Source: trimtab/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
rules:
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - get
    - patch
  - apiGroups:
    - ""
    resources:
    - pods
    verbs:
    - delete
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - pods/eviction
    verbs:
    - create
  - apiGroups:
    - apps
    resources:
    - controllerrevisions
    verbs:
    - list
  - apiGroups:
    - apps
    resources:
    - daemonsets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - replicasets
    verbs:
    - get
  - apiGroups:
    - apps
    resources:
    - statefulsets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ops.trimtab.dev
    resources:
    - nodetasks
    verbs:
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ops.trimtab.dev
    resources:
    - nodetasks/status
    verbs:
    - patch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - persistentvolumeclaims
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - get
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - apiextensions.k8s.io
    resources:
    - customresourcedefinitions/status
    verbs:
    - patch
  - apiGroups:
    - authorization.k8s.io
    resources:
    - subjectaccessreviews
    verbs:
    - create
  - apiGroups:
    - autoscaling
    resources:
    - horizontalpodautoscalers
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - platform.pequod.io
    resources:
    - resourcegraphs
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - platform.pequod.io
    resources:
    - resourcegraphs/status
    verbs:
    - patch
  - apiGroups:
    - platform.pequod.io
    resources:
    - transforms
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - platform.pequod.io
    resources:
    - transforms/status
    verbs:
    - patch
  - apiGroups:
    - platform.platform.example.com
    resources:
    - resourcegraphs
    verbs:
    - get
  - apiGroups:
    - storage.k8s.io
    resources:
    - storageclasses
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - namespaces
    verbs:
    - get
  - apiGroups:
    - ""
    resources:
    - pods/log
    verbs:
    - get
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - ""
    resources:
    - serviceaccounts
    verbs:
    - create
  - apiGroups:
    - ""
    resourceNames:
    - kelos-spawner
    resources:
    - serviceaccounts
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - batch
    resources:
    - cronjobs
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - batch
    resources:
    - jobs
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - agentconfigs
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - taskbudgets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - taskbudgets/status
    verbs:
    - patch
  - apiGroups:
    - kelos.dev
    resources:
    - taskrecords
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - taskrecords/status
    verbs:
    - patch
  - apiGroups:
    - kelos.dev
    resources:
    - tasks
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - update
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - tasks/status
    verbs:
    - patch
  - apiGroups:
    - kelos.dev
    resources:
    - taskspawners
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - kelos.dev
    resources:
    - taskspawners/status
    verbs:
    - get
    - patch
    - update
  - apiGroups:
    - kelos.dev
    resources:
    - workspaces
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - rolebindings
    verbs:
    - create
  - apiGroups:
    - rbac.authorization.k8s.io
    resourceNames:
    - kelos-spawner
    resources:
    - rolebindings
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - k8s.cni.cncf.io
    resources:
    - network-attachment-definitions
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - ovsnetworks
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - ovsnetworks/status
    verbs:
    - patch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - sriovibnetworks
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - sriovibnetworks/status
    verbs:
    - patch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - sriovnetworks
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - sriovnetwork.openshift.io
    resources:
    - sriovnetworks/status
    verbs:
    - patch
  - apiGroups:
    - admissionregistration.k8s.io
    resourceNames:
    - trimtab
    resources:
    - validatingwebhookconfigurations
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - admissionregistration.k8s.io
    resourceNames:
    - trimtab-plans
    resources:
    - validatingwebhookconfigurations
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - admissionregistration.k8s.io
    resourceNames:
    - trimtab
    resources:
    - validatingwebhookconfigurations
    verbs:
    - update
---
# Source: trimtab/templates/spawner/role.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kelos-spawner-role
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
rules:
  - {apiGroups: [kelos.dev], resources: [taskspawners], verbs: [get, list, watch]}
  - {apiGroups: [kelos.dev], resources: [taskspawners/status], verbs: [get, patch, update]}
  - {apiGroups: [kelos.dev], resources: [tasks], verbs: [create, delete, get, list, patch, update, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}

---
# Source: trimtab/templates/spawner/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-spawner-edit
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups:
    - kelos.dev
    resources:
    - agentconfigs
    - tasks
    - taskspawners
    - workspaces
    verbs:
    - create
    - delete
    - deletecollection
    - patch
    - update
---
# Source: trimtab/templates/spawner/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trimtab-spawner-view
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups:
    - kelos.dev
    resources:
    - agentconfigs
    - tasks
    - taskspawners
    - workspaces
    - taskbudgets
    - taskrecords
    verbs:
    - get
    - list
    - watch

---
# Source: trimtab/templates/platform/roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab-transforms
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: trimtab-transforms}
subjects:
  - {kind: ServiceAccount, namespace: "trimtab-system", name: trimtab}
---
# Source: trimtab/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: trimtab
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: trimtab}
subjects:
  - {kind: ServiceAccount, namespace: "trimtab-system", name: trimtab}
---
# Source: trimtab/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - create
    - get
    - update
  - apiGroups:
    - ""
    resources:
    - configmaps
    verbs:
    - create
    - delete
    - patch
  - apiGroups:
    - ""
    resources:
    - secrets
    verbs:
    - create
  - apiGroups:
    - ""
    resourceNames:
    - trimtab-checksum-key
    resources:
    - secrets
    verbs:
    - get
    - list
    - watch
  - apiGroups:
    - ""
    resourceNames:
    - trimtab-webhook-tls
    resources:
    - secrets
    verbs:
    - get
    - update
---
# Source: trimtab/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: trimtab}
subjects:
  - {kind: ServiceAccount, namespace: "trimtab-system", name: trimtab}

---
# Source: trimtab/templates/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    app.kubernetes.io/component: operator
spec:
  selector:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    app.kubernetes.io/component: operator
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
    - {name: probes, port: 8081, targetPort: probes}
    - {name: webhook, port: 443, targetPort: webhook}
---
# Source: trimtab/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trimtab
  namespace: "trimtab-system"
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
    app.kubernetes.io/component: operator
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: trimtab
      app.kubernetes.io/instance: "trimtab"
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: trimtab
        app.kubernetes.io/name: trimtab
        app.kubernetes.io/version: 0.3.0
    spec:
      serviceAccountName: trimtab
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: trimtab
              app.kubernetes.io/instance: "trimtab"
              app.kubernetes.io/component: operator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: trimtab
              app.kubernetes.io/instance: "trimtab"
              app.kubernetes.io/component: operator
      containers:
        - name: trimtab
          image: "trimtab:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --controllers=nodetask,platform,spawner,sriov
            - --workers=8
            - --leader-election-id=trimtab
            - --leader-election-lease=15s
            - --log-level=info
            - --log-format=json
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
            - --webhook-bind-address=:9443
            - --webhook-configuration=trimtab
            - "--cue-timeout=20s"
            - "--cue-memory-mib=192"
            - "--cue-processes=2"
            - "--spawner-image=$(TRIMTAB_IMAGE)"
            - "--spawner-image-pull-policy=IfNotPresent"
            - "--resource-prefix=openshift.io"
          env:
            - name: TRIMTAB_IMAGE
              value: "trimtab:0.3.0"
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 5
          lifecycle:
            # Keeps answering until the Service has stopped sending it new connections.
            preStop:
              sleep: {seconds: 5}
          resources:
            limits:
              memory: 640Mi
            requests:
              cpu: 10m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
# Source: trimtab/templates/platform/plans.yaml
# trimtab fills this in, with entries for each generated kind.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: trimtab-plans
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
  annotations:
    admissions.enforcer/disabled: "true"

---
# Source: trimtab/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: trimtab
  labels:
    app.kubernetes.io/name: trimtab
    app.kubernetes.io/instance: "trimtab"
  annotations:
    # Otherwise AKS rewrites each namespaceSelector, and the next server-side apply conflicts with it.
    admissions.enforcer/disabled: "true"
webhooks:
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/nodetasks.nodetask.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: nodetasks.nodetask.trimtab.dev
    rules:
    - apiGroups:
      - ops.trimtab.dev
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - nodetasks
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/resourcegraphs.platform.trimtab.dev
    failurePolicy: Fail
    name: resourcegraphs.platform.trimtab.dev
    rules:
    - apiGroups:
      - platform.pequod.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - resourcegraphs
      scope: Namespaced
    - apiGroups:
      - platform.pequod.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - resourcegraphs/status
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/transforms.platform.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: transforms.platform.trimtab.dev
    rules:
    - apiGroups:
      - platform.pequod.io
      apiVersions:
      - v1alpha1
      operations:
      - CREATE
      - UPDATE
      resources:
      - transforms
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/agentconfigs.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: agentconfigs.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - agentconfigs
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/sessions.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: sessions.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - sessions
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/sessionspawners.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: sessionspawners.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - sessionspawners
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/taskbudgets.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: taskbudgets.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - taskbudgets
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/tasks.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: tasks.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - tasks
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/taskspawners.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: taskspawners.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - taskspawners
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/workerpools.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: workerpools.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - workerpools
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/workspaces.spawner.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: workspaces.spawner.trimtab.dev
    rules:
    - apiGroups:
      - kelos.dev
      apiVersions:
      - v1alpha2
      operations:
      - CREATE
      - UPDATE
      resources:
      - workspaces
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/ovsnetworks.sriov.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: ovsnetworks.sriov.trimtab.dev
    rules:
    - apiGroups:
      - sriovnetwork.openshift.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - ovsnetworks
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/sriovibnetworks.sriov.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: sriovibnetworks.sriov.trimtab.dev
    rules:
    - apiGroups:
      - sriovnetwork.openshift.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - sriovibnetworks
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
  - admissionReviewVersions:
    - v1
    clientConfig:
      service:
        name: trimtab
        namespace: trimtab-system
        path: /validate/sriovnetworks.sriov.trimtab.dev
    failurePolicy: Fail
    matchConditions:
    - expression: request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation
      name: changes-more-than-metadata
    name: sriovnetworks.sriov.trimtab.dev
    rules:
    - apiGroups:
      - sriovnetwork.openshift.io
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - sriovnetworks
      scope: Namespaced
    sideEffects: None
    timeoutSeconds: 10
