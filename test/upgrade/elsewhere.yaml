# What before.yaml needs outside its namespace.
apiVersion: v1
kind: Node
metadata: {name: stand-in}
status:
  allocatable: {openshift.io/ethernet_vfs: "8", openshift.io/infiniband_vfs: "8", openshift.io/offloaded_vfs: "8"}
---
apiVersion: sriovnetwork.openshift.io/v1
kind: SriovNetwork
metadata: {name: lent, namespace: trimtab-system}
spec: {resourceName: ethernet_vfs, networkNamespace: default}
