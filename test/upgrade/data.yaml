# Applied under a release that has deletionPolicy Confirm and secretValues.
apiVersion: platform.pequod.io/v1alpha1
kind: Transform
metadata: {name: store, namespace: default}
spec:
  group: upgrade.example.com
  managedResources: [{resources: [persistentvolumeclaims, secrets]}]
  cueRef:
    type: inline
    ref: |
      #Input: {old: *true | bool}
      #Claim: {id: string, object: {
        apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: name: id
        spec: {accessModes: ["ReadWriteOnce"], resources: requests: storage: "1Gi"}
      }, ...}
      #Render: {
        input: _
        output: nodes: [
          #Claim & {id: "data"},
          #Claim & {id: "scratch", applyPolicy: deletionPolicy: "Delete"},
          if input.spec.old {#Claim & {id: "old", applyPolicy: deletionPolicy: "Confirm"}},
          {id: "login", secretValues: password: generate: {}
           object: {apiVersion: "v1", kind: "Secret", metadata: name: "login", stringData: token: "literal-token"}},
        ]
      }
