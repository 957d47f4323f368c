# shellcheck shell=bash
mapfile -t crds < <(kubectl get crds --selector app.kubernetes.io/name=trimtab -o name)
delete_objects() {
  kubectl delete "$(basename -a "${crds[@]}" | paste -sd,)" --all --all-namespaces --timeout 120s >/dev/null
}

# All that is left, but for what Kubernetes puts in every namespace, and the key that seals what may outlive trimtab.
remains() {
  kubectl get clusterroles,clusterrolebindings,validatingwebhookconfigurations -o name | grep trimtab || true
  kubectl -n "$SYSTEM" get all,secrets,configmaps,serviceaccounts,roles,rolebindings,leases,pdb,networkpolicies -o name |
    grep -vxE 'serviceaccount/default|configmap/kube-root-ca.crt|secret/trimtab-checksum-key' || true
}

step "the namespaces of the earlier scenarios go away"
eventually no_namespace_is_going

step "helm uninstall leaves the CRDs and the Lease"
delete_objects
helm uninstall trimtab --namespace "$SYSTEM" --wait --timeout 120s >/dev/null
eventually prints lease.coordination.k8s.io/trimtab remains
kubectl delete "${crds[@]}" >/dev/null

step "the plain manifests install, refuse a bad manifest and reconcile a good one"
cp -r deploy "$WORK"
cat >"$WORK/kustomization.yaml" <<YAML
resources: [deploy]
images: [{name: trimtab, newName: ${IMAGE%:*}, newTag: "${IMAGE#*:}"}]
YAML
kubectl apply -k "$WORK" &>"$WORK/applied" || fail "$(<"$WORK/applied")"
kubectl -n "$SYSTEM" rollout status deployment/trimtab --timeout 120s >/dev/null
eventually refuses "denied the request: spec.ipam" network edge '{oops'
eventually network edge '{}'
ready sriovnetwork/edge

step "deleting operator.yaml leaves the same, and deleting the kustomization leaves nothing"
delete_objects
prints "" k get network-attachment-definitions -o name
kubectl delete -f deploy/operator.yaml >/dev/null
eventually prints lease.coordination.k8s.io/trimtab remains
kubectl get "${crds[@]}" >/dev/null
kubectl delete -k "$WORK" --ignore-not-found --timeout 120s >/dev/null
prints "" kubectl get crds --selector app.kubernetes.io/name=trimtab -o name
