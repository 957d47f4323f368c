#!/usr/bin/env bash
# run.sh BUILD: runs BUILD/trimtab and config/samples on a local control plane, until interrupted.
# With ONCE=1 it ends by itself, with 0 if the samples became Ready.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../..")
build=$(readlink -f "$1")
dir=$build/run
namespace=trimtab-system
control_plane=$root/deploy/local/control-plane.sh
export KUBECONFIG=$dir/admin.kubeconfig KUBECACHEDIR=$dir/kubectl-cache

mkdir -p "$dir"
exec 9>"$dir/lock"
flock --nonblock 9 || { echo "Another 'make run' is using $dir." >&2; exit 1; }

groups=()
start() { # LOG COMMAND...: in a process group of its own, which the clean-up ends
  setsid "${@:2}" >"$dir/$1" 2>&1 9>&- &
  groups+=($!)
}
clean_up() {
  trap '' INT TERM
  for group in "${groups[@]}"; do kill -TERM -- "-$group" 2>/dev/null || true; done
  wait
  "$control_plane" down "$dir"
  echo "Stopped. The logs are in $dir."
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

echo "Starting etcd, kube-apiserver and kube-controller-manager on loopback, and installing the CRDs."
OWNER_PID=$$ "$control_plane" up "$dir" 9>&-

echo "There is no kubelet: a stand-in marks pods as running, and no container runs."
start kubelet-stand-in.log env FINISHING_COMPONENT=migration "$root/deploy/local/kubelet-stand-in.sh"
# It offers the devices that the sample networks ask for.
kubectl create -f - >/dev/null <<<'{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "stand-in"}, "status": {"allocatable":
  {"openshift.io/ethernet_vfs": "8", "openshift.io/infiniband_vfs": "8", "openshift.io/offloaded_vfs": "8"}}}'

echo "Starting trimtab as the service account $namespace/trimtab, with its webhook on and only the RBAC that it asks for."
kubectl create namespace $namespace >/dev/null
"$build/trimtab" permissions --namespace $namespace | kubectl apply -f - >/dev/null
webhook=127.0.0.1:$("$control_plane" free-port "$dir")
"$build/trimtab" webhook --namespace $namespace --url "https://$webhook" --plans | kubectl apply -f - >/dev/null
helm template trimtab "$root/charts/trimtab" --namespace $namespace --show-only templates/platform/roles.yaml |
  kubectl apply -f - >/dev/null
"$build/trimtab" rbac -f "$root/config/samples/platform-3-backend-transform.yaml" | kubectl apply -f - >/dev/null
examples=$root/config/examples/platform
kubectl create namespace platform >/dev/null
"$build/trimtab" rbac -f "$examples/database/transform.yaml" -f "$examples/tenant/transform.yaml" | kubectl apply -f - >/dev/null
"$control_plane" kubeconfig "$dir" $namespace trimtab >"$dir/trimtab.kubeconfig"
start trimtab.log "$build/trimtab" run --kubeconfig "$dir/trimtab.kubeconfig" --namespace $namespace \
  --metrics-bind-address 127.0.0.1:0 --health-probe-bind-address 127.0.0.1:0 --webhook-bind-address "$webhook"
operator=$!

echo "Applying config/samples, and the example Tenant with its Database."
# The webhook may not be up yet, and a sample may be of a kind that another one defines, so the first tries may fail.
deadline=$((SECONDS + 120))
apply_all() { kubectl apply -k "$examples" >/dev/null && kubectl apply -f "$root/config/samples" -f "$examples/tenant/instance.yaml" -o name; }
until applied=$(apply_all 2>"$dir/apply.log"); do
  if ((SECONDS > deadline)) || ! kill -0 $operator 2>/dev/null; then
    tail -n 20 "$dir/apply.log" "$dir/trimtab.log" >&2
    exit 1
  fi
  sleep 1
done

# The samples of a custom kind; the rest are what those act on.
mapfile -t samples < <(grep -E '^[^/]+\.[^/]+\.[^/]+/' <<<"$applied" | grep -v '\.k8s\.io/')
ready=0
kubectl wait --for condition=Ready --timeout 120s "${samples[@]}" >/dev/null || ready=$?
echo
condition='.status.conditions[?(@.type=="Ready")]'
columns="custom-columns=KIND:.kind,NAME:.metadata.name,READY:$condition.status,REASON:$condition.reason"
{
  kubectl get "${samples[@]}" -o "$columns"
  kubectl get databases --namespace shop --no-headers -o "$columns" # its Tenant is Ready only when it is
} | awk '{ printf "%-16s %-22s %-7s %s\n", $1, $2, $3, $4 }'
echo
if ((ready != 0)); then echo "Not every sample became Ready; see $dir/trimtab.log." >&2; fi
if [[ ${ONCE:-0} != 0 ]]; then exit $ready; fi

cat <<TEXT
To look around, in another terminal:
  export KUBECONFIG=$KUBECONFIG PATH=$build:$(dirname "$(command -v kubectl)"):\$PATH
  kubectl get transforms,webservices,backends,resourcegraphs,sriovnetworks,network-attachment-definitions,nodetasks
  trimtab tree webservice/hello && trimtab doctor
The log is $dir/trimtab.log, and the metrics are at http://127.0.0.1:$(sed -n 's/.*what=metrics port=//p' "$dir/trimtab.log")/metrics.
Ctrl-C stops everything.
TEXT
wait $operator
