---
apiVersion: v1
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/scratch-database-ac9c35cb
  labels:
    app.kubernetes.io/instance: scratch
    app.kubernetes.io/name: database
  name: scratch-login
  namespace: shop
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/scratch-database-ac9c35cb
  labels:
    app.kubernetes.io/instance: scratch
    app.kubernetes.io/name: database
  name: scratch
  namespace: shop
spec:
  ports:
    - name: sql
      port: 3306
  selector:
    app.kubernetes.io/instance: scratch
    app.kubernetes.io/name: database
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/scratch-database-ac9c35cb
  labels:
    app.kubernetes.io/instance: scratch
    app.kubernetes.io/name: database
  name: scratch
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: scratch
      app.kubernetes.io/name: database
  serviceName: scratch
  template:
    metadata:
      annotations:
        example.com/environment: "7164fd0ab237f852bd07e57aa23ed7f1"
      labels:
        app.kubernetes.io/instance: scratch
        app.kubernetes.io/name: database
    spec:
      automountServiceAccountToken: false
      containers:
        - env:
            - name: MYSQL_USER
              value: app
            - name: MYSQL_DATABASE
              value: app
            - name: MYSQL_RANDOM_ROOT_PASSWORD
              value: "yes"
            - name: MYSQL_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: password
                  name: scratch-login
          envFrom:
            - secretRef:
                name: tuning
          image: mysql:8.4
          name: server
          ports:
            - containerPort: 3306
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
            - mountPath: /var/lib/mysql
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
        - emptyDir:
            sizeLimit: "2Gi"
          name: data
        - name: scripts
          projected:
            sources:
              - configMap:
                  name: tables
---
apiVersion: v1
data:
  database: YXBw
  host: c2NyYXRjaC5zaG9wLnN2Yw==
  port: MzMwNg==
  username: YXBw
kind: Secret
metadata:
  annotations:
    trimtab.dev/owner: ResourceGraph.platform.pequod.io/shop/scratch-database-ac9c35cb
  labels:
    app.kubernetes.io/instance: scratch
    app.kubernetes.io/name: database
  name: scratch-connection
  namespace: shop
