#!/usr/bin/env bash
# run.sh BUILD [SCENARIO...]: builds the image from that build's binary, installs the chart, and runs those files of
# scenarios/, or all. It brings up a cluster of its own, which on cgroup v2 is kind's, unless it is given a disposable one:
#   E2E_KUBECONFIG   that cluster's kubeconfig
#   E2E_LOAD         a command that loads the image archive given as its last argument, as `kind load image-archive` does
# E2E_KEEP=1 leaves its own cluster running after a failure, and says how to enter it.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$(readlink -f "$1")
shift
toolchain=$(readlink -f .toolchain)
export E2E_CACHE=$toolchain/e2e E2E_WORK=$build/e2e NODE_STATE=$build/e2e/node TRIMTAB=$build/trimtab
kind_name=trimtab-e2e-$$

cannot() {
  echo "make e2e cannot run: $*" >&2
  exit 1
}

need() { # FILE-OR-COMMAND:DEBIAN-PACKAGE...
  local wanted missing=()
  for wanted in "$@"; do command -v "${wanted%:*}" >/dev/null || missing+=("${wanted#*:}"); done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  if [[ ${CI:-} != true ]]; then
    echo "make e2e needs these Debian packages, which it installs itself with CI=true: ${missing[*]}" >&2
    exit 1
  fi
  apt-get update -qq || true # one broken source among several need not matter
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_programs() {
  if ! cmp -s test/e2e/environment.yml "$E2E_CACHE/installed.yml"; then
    HOME=$toolchain "$(command -v micromamba || echo "$toolchain/micromamba")" create --quiet --yes \
      --root-prefix "$toolchain/mamba" --prefix "$E2E_CACHE/env" --file test/e2e/environment.yml
    cp test/e2e/environment.yml "$E2E_CACHE/installed.yml"
  fi
  export PATH=$PATH:$E2E_CACHE/env/bin
}

start_own_cluster() {
  export PAUSE_ARCHIVE=$E2E_WORK/pause.tar
  test/e2e/images.sh buildah push --quiet localhost/busybox:e2e "docker-archive:$PAUSE_ARCHIVE:localhost/busybox:e2e"
  trap stop_own_cluster EXIT
  test/e2e/node.sh up 9>&-
}

start_kind() {
  export E2E_KUBECONFIG=$E2E_WORK/kind.kubeconfig E2E_LOAD="kind load image-archive --name $kind_name"
  trap stop_kind EXIT
  kind create cluster --name "$kind_name" --kubeconfig "$E2E_KUBECONFIG" --wait 3m 9>&-
}

stop_kind() {
  if [[ $? != 0 && -n ${E2E_KEEP:-} ]]; then
    echo "The cluster still runs: use KUBECONFIG=$E2E_KUBECONFIG, and then kind delete cluster --name $kind_name" >&2
  else
    kind delete cluster --name "$kind_name" --kubeconfig "$E2E_KUBECONFIG"
  fi
}

stop_own_cluster() {
  if [[ $? != 0 && -n ${E2E_KEEP:-} ]]; then
    echo "The cluster still runs: NODE_STATE=$NODE_STATE test/e2e/node.sh exec kubectl ..., and then node.sh down" >&2
  else
    test/e2e/node.sh down
  fi
}

for scenario in "$@"; do
  [[ -f test/e2e/scenarios/$scenario.sh ]] || { echo "there is no test/e2e/scenarios/$scenario.sh" >&2; exit 2; }
done
if [[ -n ${E2E_KUBECONFIG:-} ]]; then
  cluster=given
  [[ -n ${E2E_LOAD:-} ]] || cannot "E2E_KUBECONFIG needs E2E_LOAD, a command that loads an image archive into that cluster"
elif [[ $(stat -fc %T /sys/fs/cgroup) == tmpfs ]]; then
  cluster=own
else
  cluster=kind
  command -v kind >/dev/null || cannot "on cgroup v2 it needs kind on the PATH, or a disposable cluster in E2E_KUBECONFIG"
fi
[[ $EUID == 0 ]] || cannot "it needs root, to build the image"
unshare --net --mount --pid --cgroup --fork true 2>/dev/null || cannot "this host does not let it make namespaces"
need buildah:buildah debootstrap:debootstrap busybox:busybox-static curl:curl socat:socat
[[ $cluster != own ]] || need containerd:containerd runc:runc /usr/lib/cni/bridge:containernetworking-plugins \
  iptables:iptables conntrack:conntrack ip:iproute2

# Checkouts that share a toolchain share the image store, and so take turns.
mkdir -p "$E2E_CACHE"
exec 9>"$E2E_CACHE/lock"
flock --nonblock 9 || { echo "Waiting for another make e2e to end"; flock 9; }

test/e2e/node.sh down
rm -rf --one-file-system "$E2E_WORK"
mkdir -p "$E2E_WORK"
install_programs
test/e2e/images.sh bases
test/e2e/images.sh trimtab "$build" >/dev/null
echo "Built the image after ${SECONDS}s"

[[ $cluster != kind ]] || start_kind
if [[ $cluster != own ]]; then
  KUBECONFIG=$E2E_KUBECONFIG test/e2e/suite.sh "$@" 9>&-
else
  start_own_cluster
  E2E_LOAD="ctr images import" test/e2e/node.sh exec test/e2e/suite.sh "$@" 9>&-
fi
echo "make e2e passed in ${SECONDS}s"
