# shellcheck shell=bash
password() { k get secret hello -o 'go-template={{.data.password | base64decode}}'; }
pod_uids() { k get pods --selector '!app.kubernetes.io/component' -o 'jsonpath={.items[*].metadata.uid}'; }
traps() { k apply -f - <<<"{apiVersion: example.com/v1alpha1, kind: Traps, metadata: {name: hello}, spec: {hooks: true, $1}}" >/dev/null; }

step "init wraps a chart, and the image's own helm renders it"
"$TRIMTAB" init traps --from-chart test/charts/traps --folder "$WORK/traps" --namespace "$NS" >/dev/null
"$TRIMTAB" rbac --namespace "$NS" -f "$WORK/traps/transform.yaml" >"$WORK/role.yaml"
k apply -f "$WORK/role.yaml" >/dev/null
k apply --server-side -k "$WORK/traps" >/dev/null
ready transform/traps
eventually traps ""
ready traps/hello
prints 1 k get job hello-seed -o 'jsonpath={.status.succeeded}'
first=$(password)
prints "$first" k exec deployment/hello -- sh -c "echo \"\$PASSWORD\""

step "an edit runs the upgrade hook, keeps the password, and restarts no pod"
pods=$(pod_uids)
traps "exporter: true"
eventually prints 1 k get job hello-migrate -o 'jsonpath={.status.succeeded}'
ready traps/hello
prints "$first" password
prints "$pods" pod_uids
prints "exporter:$first" k get secret hello-exporter -o 'go-template={{.data.login | base64decode}}'

step "a value that the chart refuses is refused at kubectl apply, and so is the deletion of the password"
eventually refuses "greeting must not be empty" traps "greeting: ''"
refuses "deletion-protection" k delete traps hello
k annotate traps hello trimtab.dev/deletion-protection=off >/dev/null
k delete traps,transforms --all --timeout 120s >/dev/null
kubectl delete -f "$WORK/role.yaml" >/dev/null
