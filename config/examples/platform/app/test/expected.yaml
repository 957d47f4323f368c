---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  name: storefront-db
  namespace: shop
spec:
  instances: 1
  storage:
    size: "20Gi"
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  maxReplicas: 10
  metrics:
    - resource:
        name: cpu
        target:
          averageUtilization: 70
          type: Utilization
      type: Resource
  minReplicas: 2
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: storefront
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
  selector:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  dnsNames:
    - shop.example.com
  issuerRef:
    kind: ClusterIssuer
    name: public
  secretName: storefront-tls
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  endpoints:
    - port: http
  selector:
    matchLabels:
      app.kubernetes.io/instance: storefront
      app.kubernetes.io/name: app
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: storefront
      app.kubernetes.io/name: app
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: storefront
        app.kubernetes.io/name: app
    spec:
      automountServiceAccountToken: false
      containers:
        - env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  key: uri
                  name: storefront-db-app
          image: registry.example.com/storefront:1.4.2
          name: app
          ports:
            - containerPort: 8080
              name: http
          readinessProbe:
            httpGet:
              path: /
              port: http
          resources:
            limits:
              memory: "256Mi"
            requests:
              cpu: "100m"
              memory: "256Mi"
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/storefront-app-4edb9c6a
  labels:
    app.kubernetes.io/instance: storefront
    app.kubernetes.io/name: app
  name: storefront
  namespace: shop
spec:
  hostnames:
    - shop.example.com
  parentRefs:
    - name: public
      namespace: gateways
  rules:
    - backendRefs:
        - name: storefront
          port: 80
