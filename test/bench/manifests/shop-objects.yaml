# What the module in ../shop makes of the shop ITEM, for the floor. It reads no reply, so the address is made up.
apiVersion: v1
kind: ServiceAccount
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
stringData: {SESSION_KEY: thirty-two-characters-of-a-floor}
---
apiVersion: v1
kind: Service
spec:
  selector: {app.kubernetes.io/name: shop, app.kubernetes.io/instance: ITEM}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: ConfigMap
data: {CURRENCY: EUR, ADVERTISED_ADDRESS: 10.96.0.2}
---
apiVersion: apps/v1
kind: Deployment
spec:
  selector:
    matchLabels: &labels {app.kubernetes.io/name: shop, app.kubernetes.io/instance: ITEM}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: ITEM
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: web
          image: example.com/shop:1
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: ITEM}}, {secretRef: {name: ITEM}}]
          readinessProbe: {httpGet: {path: /ready, port: http}}
          livenessProbe: {httpGet: {path: /alive, port: http}}
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 256Mi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: ITEM}
  minReplicas: 2
  maxReplicas: 10
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: shop, app.kubernetes.io/instance: ITEM}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
spec:
  rules:
    - host: ITEM.example.com
      http:
        paths: [{path: /, pathType: Prefix, backend: {service: {name: ITEM, port: {name: http}}}}]
