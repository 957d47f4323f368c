# shellcheck shell=bash
step "two restricted pods are Ready on their own credentials, and one leads"
eventually prints 2 kubectl -n "$SYSTEM" get deployment trimtab -o 'jsonpath={.status.readyReplicas}'
eventually prints 1 metric leader_election_master_status
pod=$(leader)
step "idle, it holds $(($(metric process_resident_memory_bytes) / 1024)) KiB resident"

step "helm test"
helm test trimtab --namespace "$SYSTEM" --timeout 120s >/dev/null

step "a bad manifest is refused through the Service, and a good one is reconciled"
refuses "denied the request: spec.ipam" network edge '{oops'
network edge '{"type": "dhcp"}' >/dev/null
ready sriovnetwork/edge
k get network-attachment-definition edge >/dev/null

step "doctor can check everything, and finds nothing once a node has the network's devices"
"$TRIMTAB" doctor --namespace "$NS" --output json >"$WORK/report.json" || true
grep -F ResourceNotOffered "$WORK/report.json" >/dev/null
# As a device plugin would. The kubelet copies it to what the node can allocate.
kubectl patch "$(kubectl get nodes -o name | head -1)" --subresource status --type merge \
  --patch '{"status": {"capacity": {"openshift.io/cx6": "8"}, "allocatable": {"openshift.io/cx6": "8"}}}' >/dev/null
healthy() {
  local report
  report=$("$TRIMTAB" doctor --namespace "$NS" --output json) || true
  echo "$report"
  [[ $report == *'"findings": []'* && $report == *'"unchecked": []'* && $report == *"led by $(leader)_"* ]]
}
eventually healthy
"$TRIMTAB" tree sriovnetwork/edge --namespace "$NS" | grep -F NetworkAttachmentDefinition/edge >/dev/null

step "the image runs cue, git and ssh"
kubectl -n "$SYSTEM" exec "$pod" -- sh -ec 'cd /tmp; echo "a: 1" | cue export cue: -; git init --quiet trial; ssh -TG host' >/dev/null

step "the binary trusts the CA roots that are where the image keeps them, and no others"
kubectl -n "$SYSTEM" exec "$pod" -- sh -c 'test -s /etc/ssl/certs/ca-certificates.crt'
api=https://kubernetes.default.svc/readyz
refuses "is not trusted" kubectl -n "$SYSTEM" exec "$pod" -- trimtab probe $api
k apply -f - >/dev/null <<YAML
apiVersion: v1
kind: Pod
metadata: {name: roots}
spec:
  restartPolicy: Never
  containers:
    - name: probe
      image: $IMAGE
      args: [probe, $api]
      volumeMounts: [{name: roots, mountPath: /etc/ssl/certs}]
  volumes:
    - name: roots
      configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca-certificates.crt}]}
YAML
eventually prints Succeeded k get pod roots -o 'jsonpath={.status.phase}'
