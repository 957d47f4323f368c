# Made by `make manifests`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: transforms.platform.pequod.io
spec:
  group: platform.pequod.io
  scope: Namespaced
  names:
    kind: Transform
    plural: transforms
    singular: transform
    shortNames: [tf]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Source, type: string, jsonPath: .spec.cueRef.type}
        - {name: CRD, type: string, jsonPath: .status.generatedCRD.name}
        - {name: Updated, type: integer, jsonPath: .status.rollout.updated}
        - {name: Ready-Instances, type: integer, jsonPath: .status.instances.ready}
        - {name: Total, type: integer, jsonPath: .status.instances.total}
        - {name: Failing, type: integer, jsonPath: .status.instances.failing}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: Turns a CUE module into a Kubernetes API, whose instances become the objects that it renders.
          required: [spec]
          properties:
            spec:
              type: object
              required: [cueRef]
              x-kubernetes-validations:
                - rule: has(self.names) == has(oldSelf.names) && (!has(self.names) || self.names == oldSelf.names)
                  message: names cannot change, because instances are stored under them
                - rule: "(has(self.scope) ? self.scope : 'Namespaced') == (has(oldSelf.scope) ? oldSelf.scope : 'Namespaced')"
                  message: scope cannot change, because instances are stored under it
              properties:
                cueRef:
                  type: object
                  description: Where the module comes from.
                  required: [type, ref]
                  properties:
                    type:
                      type: string
                      enum: [inline, embedded, configmap, git, oci]
                    ref:
                      type: string
                      minLength: 1
                      description: >-
                        The CUE text (inline), a module that ships with trimtab (embedded), a ConfigMap beside this
                        Transform (configmap), URL?ref=REVISION&path=FOLDER (git), or HOST/REPOSITORY[:TAG][@DIGEST]
                        (oci).
                    path:
                      type: string
                      description: The package's folder within a git repository or an OCI artifact.
                    pullSecretRef:
                      type: object
                      description: A Secret beside this Transform with the credentials for git or the registry.
                      required: [name]
                      properties:
                        name: {type: string}
                charts:
                  type: object
                  description: The Helm charts that the module uses, by the name that its nodes call them.
                  maxProperties: 16
                  additionalProperties:
                    type: object
                    required: [ref]
                    properties:
                      ref:
                        type: string
                        description: >-
                          oci://HOST/REPOSITORY, the https URL of a chart repository followed by /NAME, or the https
                          URL of a .tgz.
                      version: {type: string, description: 'One version, not a range. A new one makes a new revision.'}
                      pullSecretRef:
                        type: object
                        description: A Secret beside this Transform with the credentials for the registry or repository.
                        required: [name]
                        properties:
                          name: {type: string}
                interval:
                  type: string
                  description: How often a branch or a tag is read again, such as 30s. The default is 5m.
                group:
                  type: string
                  default: pequod.io
                  maxLength: 253
                  description: The API group of the generated kind.
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: 'cannot change, because instances are stored under it'}
                version:
                  type: string
                  default: v1alpha1
                  maxLength: 63
                  description: The API version in which instances are stored. It may change.
                versions:
                  type: array
                  description: >-
                    The versions that are also served, with the same schema. One that is dropped stays served until the
                    annotation trimtab.dev/accept-version-removal names it.
                  maxItems: 8
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, maxLength: 63}
                      deprecationWarning: {type: string, maxLength: 256, description: What a client of this version is told.}
                names:
                  type: object
                  description: For where the names that follow from the Transform's own are poor English.
                  properties:
                    kind: {type: string, maxLength: 63}
                    plural: {type: string, maxLength: 63}
                    singular: {type: string, maxLength: 63}
                scope:
                  type: string
                  enum: [Namespaced, Cluster]
                  description: >-
                    Whether instances live in a namespace, which is the default. The objects of a cluster-scoped
                    instance name their own namespaces, and its graph is kept beside this Transform.
                serviceAccountName:
                  type: string
                  maxLength: 253
                  description: >-
                    The account that writes an instance's objects, in place of trimtab's own. It is looked up in the
                    instance's namespace, or in this one for a cluster-scoped kind.
                admission:
                  x-kubernetes-preserve-unknown-fields: true
                  description: >-
                    Off (the default), Warn or Enforce. With Warn or Enforce, kubectl apply shows what a change to an
                    instance would delete or replace. Enforce also refuses an instance that the module rejects.
                adoptFrom:
                  type: string
                  enum: [Pequod, Helm]
                  description: The tool whose running objects the instances take over, under the same names.
                shortNames:
                  type: array
                  description: Abbreviations for kubectl.
                  maxItems: 32
                  items: {type: string}
                categories:
                  type: array
                  description: Groups for kubectl get, such as all.
                  maxItems: 32
                  items: {type: string}
                rollout:
                  type: object
                  description: Moves instances to a new revision in steps. Without it they all move at once.
                  properties:
                    maxInFlight:
                      x-kubernetes-int-or-string: true
                      description: The instances in one step, such as 5 or 10%. The default is 1.
                    progressDeadline:
                      type: string
                      description: How long a step may take before the rollout halts. The default is 10m.
                    waves:
                      type: array
                      description: >-
                        Groups of instances that move one after another. An instance is in the first that matches, and
                        those that match none go last.
                      maxItems: 20
                      items:
                        type: object
                        required: [name]
                        properties:
                          name: {type: string, maxLength: 63}
                          selector:
                            type: object
                            description: On the instance's labels.
                            properties:
                              matchLabels: {type: object, additionalProperties: {type: string}}
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key: {type: string}
                                    operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                    values: {type: array, items: {type: string}}
                          namespaceSelector:
                            type: object
                            description: On the labels of its namespace.
                            properties:
                              matchLabels: {type: object, additionalProperties: {type: string}}
                              matchExpressions:
                                type: array
                                items:
                                  type: object
                                  required: [key, operator]
                                  properties:
                                    key: {type: string}
                                    operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                                    values: {type: array, items: {type: string}}
                          soak:
                            type: string
                            description: How long to watch the wave once it has moved, such as 30m. The default is 0s.
                          approval:
                            type: string
                            enum: [Automatic, Manual]
                            description: With Manual, the wave waits for trimtab rollout promote.
                printerColumns:
                  type: array
                  description: What kubectl get shows of an instance, after Ready.
                  maxItems: 16
                  items:
                    type: object
                    required: [name, jsonPath]
                    properties:
                      name: {type: string}
                      jsonPath: {type: string, description: Such as .status.url.}
                      type: {type: string, enum: [string, integer, number, boolean, date]}
                      priority: {type: integer, description: 'Above 0, it shows only with -o wide.'}
                managedResources:
                  type: array
                  description: >-
                    All that the module may create or observe. An empty list sets no limit, and only a cluster administrator may
                    write one.
                  maxItems: 64
                  items:
                    type: object
                    required: [resources]
                    properties:
                      apiGroup: {type: string, description: Empty for the core group.}
                      resources:
                        type: array
                        description: Plurals, such as deployments.
                        minItems: 1
                        maxItems: 64
                        items: {type: string}
                      readOnly:
                        type: boolean
                        description: The module only observes these, so trimtab needs no right to write them.
                      bindRoles:
                        type: array
                        description: >-
                          For rolebindings and clusterrolebindings: the names of the roles that they may refer to, such
                          as edit. Without it they may refer to any role.
                        maxItems: 64
                        items: {type: string, minLength: 1}
                allowCrossNamespace:
                  type: boolean
                  description: Lets the module create objects outside its instance's namespace, and cluster-scoped ones.
                rbacScope:
                  type: string
                  enum: [Cluster, Namespace]
                  default: Cluster
                  description: Whether trimtab's rights over the children hold everywhere, or only in this namespace.
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                phase: {type: string, description: 'Pending, Fetching, Generating, Ready or Failed.'}
                observedGeneration: {type: integer, format: int64}
                generatedCRD:
                  type: object
                  description: The kind that this Transform serves.
                  properties:
                    apiVersion: {type: string}
                    kind: {type: string}
                    name: {type: string}
                    plural: {type: string}
                    uid: {type: string}
                instances:
                  type: object
                  description: How the instances fare.
                  properties:
                    total: {type: integer}
                    ready: {type: integer}
                    failing: {type: integer, description: 'Those with an error, or a hold.'}
                history:
                  type: array
                  description: The last 50 revisions that have been in use, the oldest first. A pin or an undo may name these.
                  items:
                    type: object
                    properties:
                      revision: {type: string}
                      since: {type: string, format: date-time, description: When it last came into use.}
                      origin: {type: string, description: The commit or the OCI manifest that it was read from.}
                      tag: {type: string, description: The branch or tag that led there.}
                      unfinished: {type: boolean, description: "Its rollout has never come to its end, or it was replaced while all instances failed."}
                undo:
                  type: object
                  description: What has come of the annotation trimtab.dev/undo.
                  properties:
                    request: {type: string, description: Its value.}
                    insteadOf: {type: string, description: 'While the undo is in force, the revision that the source has.'}
                versionsClosedAt:
                  type: string
                  format: date-time
                  description: When a version that is being removed ceased to be served.
                instanceRevisions:
                  type: array
                  description: The revisions that pinned instances, and those under a rollout, are at.
                  items: {type: string}
                expectedInstances: {type: integer, description: How many such instances a restore must bring back.}
                spentAcceptance:
                  type: string
                  description: The value of trimtab.dev/accept-revision, once the revision that it names has been left.
                generatedRBAC:
                  type: object
                  description: The roles that trimtab has made, if it runs with --generate-rbac.
                  properties:
                    clusterRoleName: {type: string}
                    roleName: {type: string}
                    roleBindingName: {type: string}
                    ruleCount: {type: integer}
                rollout:
                  type: object
                  description: How far the instances have come, if spec.rollout is set.
                  properties:
                    revision: {type: string, description: The digest that they move to.}
                    updated: {type: integer, description: Instances at that revision.}
                    ready: {type: integer, description: 'Instances that are Ready, at any revision.'}
                    total: {type: integer}
                    step: {type: array, description: The instances that may move now., items: {type: string}}
                    stepStartedAt: {type: string, format: date-time}
                    halted: {type: boolean}
                    wayBack: {type: boolean, description: 'That revision has finished before, so nothing soaks or needs approval.'}
                    waves:
                      type: array
                      items:
                        type: object
                        properties:
                          name: {type: string}
                          state: {type: string, description: 'Pending, AwaitingApproval, Moving, Soaking, Done or Skipped.'}
                          revision: {type: string, description: Where its new instances start.}
                          soakStartedAt: {type: string, format: date-time}
                          updated: {type: integer}
                          ready: {type: integer}
                          total: {type: integer}
                resolvedCueRef:
                  type: object
                  description: The revision from which instances are rendered.
                  properties:
                    digest: {type: string, description: Of the module's files.}
                    previousDigest: {type: string, description: The one before.}
                    fetchedAt: {type: string, format: date-time, description: When this digest came into use.}
                    origin: {type: string, description: The commit or the OCI manifest that it was read from.}
                    sourceHash: {type: string, description: Of the cueRef that led to it.}
                    takesPlatformRef: {type: boolean, description: Whether its schema has the field platformRef.}
                conditions:
                  type: array
                  description: The latest observations, one for each type.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer, format: int64, minimum: 0}
