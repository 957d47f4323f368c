---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
  labels:
    example.com/cost-center: retail
    pod-security.kubernetes.io/enforce: baseline
  name: shop
---
apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
  labels:
    example.com/cost-center: retail
  name: tenant
  namespace: shop
spec:
  hard:
    requests.cpu: "4"
    requests.memory: "8Gi"
    requests.storage: "50Gi"
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
  labels:
    example.com/cost-center: retail
  name: default-deny
  namespace: shop
spec:
  ingress:
    - from:
        - podSelector: {}
  podSelector: {}
  policyTypes:
    - Ingress
---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
    trimtab.dev/transforms: platform/database
  labels:
    example.com/cost-center: retail
  name: database-deployer
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
  labels:
    example.com/cost-center: retail
  name: tenant
  namespace: shop
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: edit
subjects:
  - kind: ServiceAccount
    name: database-deployer
    namespace: shop
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: shop-team
---
apiVersion: example.com/v1alpha1
kind: Database
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/platform/shop-tenant-6a23bb43
  labels:
    example.com/cost-center: retail
  name: main
  namespace: shop
spec:
  engine: postgres
  storage:
    size: "10Gi"
---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/main-database-67fa0029
  labels:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
    example.com/cost-center: retail
  name: main-login
  namespace: shop
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/main-database-67fa0029
  labels:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
    example.com/cost-center: retail
  name: main-data
  namespace: shop
spec:
  accessModes:
    - ReadWriteOnce
  resources:
    requests:
      storage: "10Gi"
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/main-database-67fa0029
  labels:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
    example.com/cost-center: retail
  name: main
  namespace: shop
spec:
  ports:
    - name: sql
      port: 5432
  selector:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/main-database-67fa0029
  labels:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
    example.com/cost-center: retail
  name: main
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: main
      app.kubernetes.io/name: database
  serviceName: main
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: main
        app.kubernetes.io/name: database
        example.com/cost-center: retail
    spec:
      automountServiceAccountToken: false
      containers:
        - env:
            - name: POSTGRES_USER
              value: app
            - name: POSTGRES_DB
              value: app
            - name: PGDATA
              value: /var/lib/postgresql/data/pgdata
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: password
                  name: main-login
          image: postgres:17
          name: server
          ports:
            - containerPort: 5432
              name: sql
          readinessProbe:
            periodSeconds: 5
            tcpSocket:
              port: sql
          resources:
            limits:
              memory: "512Mi"
            requests:
              cpu: "100m"
              memory: "512Mi"
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
          volumeMounts:
            - mountPath: /var/lib/postgresql/data
              name: data
            - mountPath: /docker-entrypoint-initdb.d
              name: scripts
      securityContext:
        fsGroup: 999
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: main-data
        - name: scripts
          projected:
            sources: []
---
apiVersion: v1
data:
  database: YXBw
  host: bWFpbi5zaG9wLnN2Yw==
  port: NTQzMg==
  username: YXBw
kind: Secret
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/main-database-67fa0029
  labels:
    app.kubernetes.io/instance: main
    app.kubernetes.io/name: database
    example.com/cost-center: retail
  name: main-connection
  namespace: shop
