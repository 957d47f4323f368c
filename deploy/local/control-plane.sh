#!/usr/bin/env bash
# A throwaway control plane on free loopback ports: etcd, kube-apiserver and kube-controller-manager.
#   control-plane.sh up DIR                   start it and install the CRDs; DIR/admin.kubeconfig reaches it
#   control-plane.sh down DIR                 stop it; the logs stay in DIR
#   control-plane.sh restart DIR NAME         restart etcd or kube-apiserver, with its data
#   control-plane.sh save DIR                 keep a copy of etcd's data
#   control-plane.sh roll-back DIR            put that copy back, and restart etcd and kube-apiserver
#   control-plane.sh kubeconfig DIR NS NAME   print a kubeconfig for that service account
#   control-plane.sh free-port DIR            print a loopback port that nothing uses
# CONTROLLERS is passed to the controller manager's --controllers; "none" leaves it out.
# AUDIT_POLICY names a file that says what goes into DIR/audit.log, in place of the writes of service accounts.
# With OWNER_PID set, the control plane stops by itself once that process is gone.
set -euo pipefail

self=$(readlink -f "$0")
root=${self%/deploy/local/*}
[[ $# -ge 2 ]] || { sed -n '2,12s/^# //p' "$self" >&2; exit 2; }
dir=$(readlink -m "$2")
export KUBECONFIG=$dir/admin.kubeconfig KUBECACHEDIR=$dir/kubectl-cache

die() { echo "control plane: $*" >&2; exit 1; }

stat_of() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null; }

# The start time tells our process from a later one that was given the same id.
# A zombie has not ended while another of its threads may still hold its port.
started_at() { stat_of "$1" | awk '$1 != "Z" || $18 > 1 { print $20 }' || true; }

running() {
  local pid started
  [[ -f $dir/$1.pid ]] && read -r pid started <"$dir/$1.pid" && [[ -n $started && $(started_at "$pid") == "$started" ]]
}

start() { # NAME COMMAND...
  local name=$1
  shift
  printf '%s\0' "$@" >"$dir/$name.command"
  (cd "$dir" && exec setsid "$@") </dev/null >>"$dir/$name.log" 2>&1 &
  echo "$! $(started_at $!)" >"$dir/$name.pid"
  # Our caller may kill our process group as soon as we end, so the server must have left it.
  while running "$name" && [[ $(stat_of $! | cut -d ' ' -f 3) != "$!" ]]; do sleep 0.01; done
}

stop() {
  local pid
  if running "$1"; then
    read -r pid _ <"$dir/$1.pid"
    kill -KILL "$pid"
    while running "$1"; do sleep 0.05; done
  fi
}

# Ports below the ephemeral range, so that no outgoing connection can take one before its server binds it.
free_port() {
  local port
  while port=$((10000 + SRANDOM % 22000)); grep -qs ":$(printf %04X $port) " /proc/net/tcp /proc/net/tcp6; do :; done
  echo $port
}

await_ready() {
  local deadline=$((SECONDS + 180))
  until kubectl get --raw /readyz --request-timeout 5s >/dev/null 2>&1; do
    if ! running etcd || ! running kube-apiserver || ((SECONDS > deadline)); then
      die "the API server did not start; see the logs in $dir"
    fi
    sleep 0.3
  done
}

start_again() { # NAME...
  local name command
  for name; do
    mapfile -d '' command <"$dir/$name.command"
    start "$name" "${command[@]}"
  done
  await_ready
}

certificate() { # NAME SUBJECT [OPTION...]
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj "$2" \
    -keyout "$dir/$1.key" -out "$dir/$1.crt" "${@:3}" 2>/dev/null
}

kubeconfig() { # USER, as JSON
  cat <<YAML
apiVersion: v1
kind: Config
current-context: local
clusters:
  - name: local
    cluster: {server: "$(<"$dir/server")", certificate-authority: "$dir/ca.crt"}
users:
  - {name: local, user: $1}
contexts:
  - {name: local, context: {cluster: local, user: local}}
YAML
}

up() {
  down
  rm -rf "$dir/etcd" "$dir"/{etcd,kube-apiserver,kube-controller-manager,audit}.log "$KUBECACHEDIR"
  mkdir -p "$dir"
  chmod 700 "$dir"
  trap down EXIT

  local signed=(-CA "$dir/ca.crt" -CAkey "$dir/ca.key" -addext basicConstraints=CA:FALSE)
  certificate ca /CN=trimtab-local
  certificate apiserver /CN=apiserver "${signed[@]}" -addext subjectAltName=IP:127.0.0.1,IP:::1,DNS:kubernetes.default.svc
  certificate admin /O=system:masters/CN=admin "${signed[@]}"
  openssl ecparam -name prime256v1 -genkey -noout -out "$dir/accounts.key"

  local etcd peer port
  etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
  echo "https://127.0.0.1:$port" >"$dir/server"
  kubeconfig "{client-certificate: \"$dir/admin.crt\", client-key: \"$dir/admin.key\"}" >"$KUBECONFIG"
  chmod 600 "$KUBECONFIG"

  if [[ -n ${OWNER_PID:-} ]]; then start owner-watch "$self" down-after "$dir" "$OWNER_PID"; fi
  start etcd etcd --data-dir etcd --unsafe-no-fsync --logger zap --log-level warn \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  start kube-apiserver kube-apiserver --etcd-servers "$etcd" --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16 \
    --tls-cert-file apiserver.crt --tls-private-key-file apiserver.key --client-ca-file ca.crt \
    --authorization-mode RBAC --allow-privileged --service-account-issuer https://kubernetes.default.svc \
    --service-account-key-file accounts.key --service-account-signing-key-file accounts.key \
    --disable-admission-plugins ServiceAccount,TaintNodesByCondition --feature-gates WatchList=false \
    --audit-policy-file "${AUDIT_POLICY:-$root/deploy/local/audit-policy.yaml}" --audit-log-path audit.log --audit-log-maxsize 100000
  await_ready

  kubectl apply --server-side -k "$root/config/crd" >/dev/null
  kubectl apply --server-side -f "$root/config/rbac" >/dev/null
  kubectl apply --server-side -f "$root/deploy/local/network-attachment-definitions.yaml" >/dev/null
  until ! kubectl get crd -o 'jsonpath={range .items[*]}[{.status.conditions[?(@.type=="Established")].status}]{end}' |
    grep -qE '\[(False)?\]'; do sleep 0.2; done

  # Started after the CRDs, so that the garbage collector knows them at once. No kubelet reports, so no node is judged.
  local controllers=${CONTROLLERS:-*,-node-lifecycle-controller}
  if [[ $controllers != none ]]; then
    start kube-controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers "$controllers" \
      --leader-elect=false --secure-port 0 --root-ca-file ca.crt --service-account-private-key-file accounts.key \
      --kube-api-qps 500 --kube-api-burst 1000 --flex-volume-plugin-dir volume-plugins --feature-gates WatchListClient=false
  fi
  trap - EXIT
}

down() {
  local name
  for name in "$@" kube-controller-manager kube-apiserver etcd; do stop "$name"; done
}

case $1 in
  up) stop owner-watch; up ;;
  down) down owner-watch ;;
  down-after) while [[ -n $(started_at "$3") ]]; do sleep 1; done; down ;;
  restart) stop "$3"; start_again "$3" ;;
  save) stop etcd; rm -rf "$dir/etcd.saved"; cp -a "$dir/etcd" "$dir/etcd.saved"; start_again etcd ;;
  roll-back)
    stop kube-apiserver
    stop etcd
    rm -rf "$dir/etcd"
    cp -a "$dir/etcd.saved" "$dir/etcd"
    start_again etcd kube-apiserver
    ;;
  kubeconfig)
    token=$(kubectl create token --namespace "$3" "$4" --duration 720h)
    kubeconfig "{token: \"$token\"}"
    ;;
  free-port) free_port ;;
  *) die "unknown command $1" ;;
esac
