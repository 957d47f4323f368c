# The module in ../shop in kro's terms. Each reference to another resource puts that one first.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata:
  name: shop
spec:
  schema:
    group: bench.example.com
    apiVersion: v1alpha1
    kind: Shop
    spec:
      image: string
      host: string
      port: integer | default=8080 minimum=1 maximum=65535
      replicas: {min: integer | default=2 minimum=1, max: integer | default=10}
      memory: string | default="256Mi"
      settings: map[string]string
  resources:
    - id: account
      template:
        apiVersion: v1
        kind: ServiceAccount
        metadata: &metadata
          name: ${schema.metadata.name}
          labels: &labels {app.kubernetes.io/name: shop, app.kubernetes.io/instance: "${schema.metadata.name}"}
        automountServiceAccountToken: false
    - id: session
      template:
        apiVersion: v1
        kind: Secret
        metadata: *metadata
        stringData: {SESSION_KEY: "${random.seededString(32, schema.metadata.uid)}"}
    - id: service
      template:
        apiVersion: v1
        kind: Service
        metadata: *metadata
        spec:
          selector: *labels
          ports: [{name: http, port: 80, targetPort: http}]
    - id: settings
      template:
        apiVersion: v1
        kind: ConfigMap
        metadata: *metadata
        data: '${schema.spec.settings.merge({"ADVERTISED_ADDRESS": service.spec.clusterIP})}'
    - id: deployment
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata: *metadata
        spec:
          selector: {matchLabels: *labels}
          template:
            metadata: {labels: *labels}
            spec:
              serviceAccountName: ${account.metadata.name}
              securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
              containers:
                - name: web
                  image: ${schema.spec.image}
                  ports: [{name: http, containerPort: "${schema.spec.port}"}]
                  envFrom:
                    - configMapRef: {name: "${settings.metadata.name}"}
                    - secretRef: {name: "${session.metadata.name}"}
                  readinessProbe: {httpGet: {path: /ready, port: http}}
                  livenessProbe: {httpGet: {path: /alive, port: http}}
                  resources:
                    requests: {cpu: 100m, memory: "${schema.spec.memory}"}
                    limits: {memory: "${schema.spec.memory}"}
                  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    - id: autoscaler
      template:
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: *metadata
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "${deployment.metadata.name}"}
          minReplicas: ${schema.spec.replicas.min}
          maxReplicas: ${schema.spec.replicas.max}
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
    - id: budget
      template:
        apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: *metadata
        spec:
          maxUnavailable: 1
          selector: {matchLabels: *labels}
    - id: ingress
      template:
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: *metadata
        spec:
          rules:
            - host: ${schema.metadata.name + "." + schema.spec.host}
              http:
                paths:
                  - path: /
                    pathType: Prefix
                    backend: {service: {name: "${service.metadata.name}", port: {name: http}}}
