#!/usr/bin/env bash
# run.sh BUILD [PREVIOUS]: installs an earlier release's chart on a local control plane, fills it with every kind in
# mid-life, upgrades to this checkout's chart and BUILD/trimtab, and checks that nothing is lost, made again or restarted.
# PREVIOUS is that release's program. Without it, it is built from git, once. RELEASE is its commit.
set -euo pipefail
cd "$(dirname "$0")/../.."
release=${RELEASE:?}
build=$(readlink -f "$1")
old=$build/release-$release
dir=$build/upgrade
export KUBECONFIG=$dir/admin.kubeconfig KUBECACHEDIR=$dir/kubectl-cache
# shellcheck source=test/e2e/lib.sh
source test/e2e/lib.sh
NS=default

get_release() {
  git cat-file -e "$release^{commit}" || fail "this clone lacks the commit $release: run git fetch --unshallow"
  mkdir -p "$old/source"
  git archive "$release" | tar -x -C "$old/source"
  previous=$(readlink -m "${1:-$old/build/trimtab}")
  [[ $# -gt 0 || -x $previous ]] && return
  step "building $release, with no optimisation and no debug information"
  cmake -S "$old/source" -B "$old/build" -G Ninja --log-level WARNING -DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD=ON \
    -DTRIMTAB_TESTS=OFF -DCMAKE_PREFIX_PATH="$(readlink -f .toolchain)/env" -DCMAKE_LINKER_TYPE=MOLD \
    -DCMAKE_CXX_COMPILER="$(uname -m)-conda-linux-gnu-g++" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache >/dev/null
  cmake --build "$old/build" -j "${JOBS:-$(nproc)}" --target trimtab >"$old/build.log" || fail "$(tail -n 30 "$old/build.log")"
}

control_plane() { "$old/source/deploy/local/control-plane.sh" "$1" "$dir" "${@:2}"; }

# start_operators PROGRAM: a process for each of the chart's Deployments, with that one's account and arguments.
operators=()
declare -A webhook_ports
start_operators() {
  local name arguments webhook
  for name in trimtab trimtab-vm; do
    mapfile -t arguments < <(kubectl -n "$SYSTEM" get deployment $name \
      -o 'jsonpath={range .spec.template.spec.containers[0].args[*]}{@}{"\n"}{end}')
    webhook=127.0.0.1:${webhook_ports[$name]:=$(control_plane free-port)}
    "$1" webhook "${arguments[1]}" --service-account $name --webhook-configuration $name --url "https://$webhook" |
      kubectl apply -f - >/dev/null
    control_plane kubeconfig "$SYSTEM" $name >"$dir/$name.kubeconfig"
    "$1" "${arguments[@]}" --kubeconfig "$dir/$name.kubeconfig" --namespace "$SYSTEM" \
      --metrics-bind-address 127.0.0.1:0 --health-probe-bind-address 127.0.0.1:0 \
      --webhook-bind-address "$webhook" --webhook-configuration $name \
      --limactl "$PWD/test/vm/limactl.sh" --lima-home "$dir/lima" --app-template "$dir/app-template" 2>>"$dir/$name.log" &
    operators+=($!)
  done
}

stop_operators() {
  kill "${operators[@]}"
  for pid in "${operators[@]}"; do wait "$pid" || fail "an operator exited with $?"; done
  operators=()
}

clean_up() {
  [[ ${#operators[@]} == 0 ]] || { kill "${operators[@]}" || true; wait "${operators[@]}" || true; }
  [[ -z ${kubelet:-} ]] || kill -- "-$kubelet" || true
  control_plane down
}

metrics() {
  for log in "$dir"/trimtab{,-vm}.log; do
    curl --fail --silent --noproxy '*' "http://127.0.0.1:$(sed -n 's/.*what=metrics port=//p' "$log" | tail -1)/metrics" || return
  done
}
metric_names() { metrics | awk '/^# TYPE / { print $3, $4 }' | sort -u; }

# Succeeds once the operators have reconciled every object, and have nothing left to do.
is_idle() {
  metrics | awk -v objects="$(kubectl get "$reconciled" -o name | wc -l)" '
    /^(workqueue_depth|controller_runtime_active_workers)/ { busy += $NF }
    /^trimtab_objects/ { seen += $NF }
    END { print busy, "busy, and", seen, "of", objects, "seen"; exit busy > 0 || seen < objects }'
}

reason() { k get "$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].reason}'; }
notes() { k get configmaps note-{a,b,c} -o 'jsonpath={.items[*].data.says}'; }
transform() { sed -n '1,/^---$/p' test/upgrade/before.yaml | sed "s/^metadata: {name: note}/metadata: {name: $1, namespace: $NS}/; ${2:-}"; }
module() { transform "$@" | k apply -f - >/dev/null; }
instance() { k apply -f - <<<"{apiVersion: upgrade.example.com/v1alpha1, kind: $1, metadata: {name: $2}, spec: {${3:-}}}"; }
memo() { k get configmap memo -o 'jsonpath={.data.says}'; }

# finds PROBLEM...: succeeds if the new doctor reports exactly those problems, which are in order. Its report is kept.
finds() {
  "$build/trimtab" doctor >"$dir/doctor" || [[ $? == 1 ]] || return
  cat "$dir/doctor"
  prints "$(printf '%s\n' "$@")" sort <(sed -n 's/^PROBLEM //p' "$dir/doctor")
}
# warns REASON PATTERN: succeeds if that report lists such a line under that change.
warns() { sed -n "/^WARNING $1: the upgrade to /,/^\$/p" "$dir/doctor" | grep -q -- "^  - $2" || fail "doctor lacks $*"$'\n'"$(<"$dir/doctor")"; }

written=webservices,notes,memos,taskspawners,tasks,nodetasks,limavms,sriovnetworks,sriovibnetworks,ovsnetworks
[[ $release == b8572f9 ]] || written+=,backends
reconciled=$written,transforms,resourcegraphs,apps

# A line for each object. A new UID means that it was made again, and a new generation that its spec was changed.
snapshot() {
  local identity='{.kind}/{.metadata.name} {.metadata.uid}' ready='{.status.conditions[?(@.type=="Ready")].status}'
  k get "$reconciled,workspaces,agentconfigs" -o "jsonpath={range .items[*]}$identity $ready{'\n'}{end}"
  k get tasks,nodetasks -o "jsonpath={range .items[*]}$identity {.status.phase}{'\n'}{end}"
  # Each graph is rendered once more.
  k get "${reconciled/,resourcegraphs/},deployments,statefulsets,jobs,network-attachment-definitions" \
    -o "jsonpath={range .items[*]}$identity {.metadata.generation}{'\n'}{end}"
  k get pods,replicasets,services,cronjobs,configmaps,secrets,persistentvolumeclaims -o "jsonpath={range .items[*]}$identity {.data}{'\n'}{end}"
  stat -c '%n %i' "$dir"/lima/[!_]*/{.,disk,lima.yaml}
  grep -cE '^(create|delete)$' "$dir/lima/_script/calls"
}

# The digest is that of the files. A revision of b8572f9 is stored anew, since its schema is derived again and it is immutable.
revisions() {
  local kept='{.metadata.name} {.data.digest}'
  [[ $release == b8572f9 ]] || kept+=' {.metadata.uid}'
  kubectl -n "$SYSTEM" get configmaps -o "jsonpath={range .items[*]}$kept{'\n'}{end}"
}

# missing BEFORE AFTER: fails with the lines that only the first file has.
missing() { ! grep -vxFf "$2" "$1" >&2; }

flags() { # PROGRAM
  for subcommand in $("$previous" --help | sed -n '/^SUBCOMMANDS/,$s/^  \([a-z-]*\) .*/\1/p' | grep .); do
    "$1" "$subcommand" --help | grep -oE '^ +(-[a-zA-Z], +)?--[a-z-]+' | grep -oE -- '-[a-zA-Z-]+' | sed "s/^/$subcommand /"
  done
}

get_release "${@:2}"
rm -rf "$dir"
mkdir -p "$dir/lima/_script"
printf 'plain: true\nimages:\n  - location: /images/disk\n' >"$dir/app-template"

step "every subcommand and flag of $release is still there"
flags "$previous" >"$dir/flags"
grep -qx 'run --workers' "$dir/flags" || fail "could not read the flags of $previous"
missing "$dir/flags" <(flags "$build/trimtab") || fail "those flags are gone"

step "installing $release"
trap clean_up EXIT
OWNER_PID=$$ control_plane up
FINISHING_COMPONENT=migration setsid deploy/local/kubelet-stand-in.sh $NS >/dev/null 2>&1 &
kubelet=$!
kubectl delete -k "$old/source/config/crd" >/dev/null # so that the release owns them
kubectl delete -f "$old/source/config/rbac" >/dev/null
helm install trimtab "$old/source/charts/trimtab" --namespace "$SYSTEM" --create-namespace --values test/upgrade/values.yaml >/dev/null
start_operators "$previous"

step "filling it with every kind, in mid-life"
for name in note memo; do transform $name | "$previous" rbac -f - | kubectl apply -f - >/dev/null; done
for transform in "$old"/source/config/samples/*-backend-transform.yaml; do
  [[ ! -f $transform ]] || "$previous" rbac -f "$transform" | kubectl apply -f - >/dev/null
done
eventually k apply -f test/upgrade/before.yaml -f "$old/source/config/samples"
eventually kubectl apply -f test/upgrade/elsewhere.yaml
module memo
for name in a b c; do eventually instance Note note-$name; done
eventually instance Memo memo
ready notes/note-{a,b,c} memo/memo transform/memo webservice/hello limavm/builder nodetask/restart-ledger-0 taskspawner/weekly-digest transform/note
if [[ $release != b8572f9 ]]; then # which holds no deletion
  "$previous" rbac -f test/upgrade/data.yaml | kubectl apply -f - >/dev/null
  written+=,stores reconciled+=,stores
  k apply -f test/upgrade/data.yaml >/dev/null
  eventually instance Store orders "old: true"
  ready store/orders
  instance Store orders "old: false" >/dev/null
  eventually prints DeletionHeld reason store/orders
fi
module memo 's/word: string | \*"hello"/word: int | *7/'
eventually prints BreakingChange reason transform/memo
module note 's/first/second/; s|// readyWhen|readyWhen: [{type: "ConditionMatch", conditionType: "Never"}]|'
eventually prints RolloutHalted reason transform/note
eventually prints "hello, second hello, first hello, first" notes
eventually prints Running reason task/running
eventually prints WaitingForDependency reason task/waiting
eventually test -e "$dir/lima/rd/disk"
eventually prints Stopped reason limavm/rd
eventually is_idle
snapshot >"$dir/before"
revisions >"$dir/revisions"
metric_names >"$dir/metrics"

step "the new doctor lists what the upgrade affects, and no problem but those that were staged"
staged=("BreakingChange: Transform default/memo" "RolloutHalted: Transform default/note")
if [[ $release == b8572f9 ]]; then
  eventually finds # that release does not tell a failure from a wait
  warns NewCRDs "CustomResourceDefinition taskbudgets.kelos.dev"
else
  eventually finds "${staged[@]}"
  warns NowGuarded "Store default/orders: PersistentVolumeClaim default/data, PersistentVolumeClaim default/old, "
  warns NowGuarded "Store default/orders: .*, Secret default/login$"
fi
warns NewRights "ServiceAccount $SYSTEM/trimtab: "
warns TaskDeadline "Task default/waiting"
warns TaskDeadline "TaskSpawner default/weekly-digest"
warns NetworkAuthorNeedsRights "SriovNetwork $SYSTEM/lent: it writes in the namespace default"
warns AppAuthorNeedsRights "App app: it writes in the namespace default"
cp "$dir/doctor" "$dir/doctor-before"

step "upgrading the chart, with the release's own values, and then the program"
helm upgrade trimtab charts/trimtab --namespace "$SYSTEM" --reuse-values >/dev/null
stop_operators
start_operators "$build/trimtab"
eventually is_idle

step "nothing is lost, made again or restarted"
is_unchanged() { is_idle && snapshot | diff "$dir/before" -; }
has_booted_again() { (($(<"$dir/lima/builder/disk") > 1)); } # a guest stops with its operator, and its disk counts boots
eventually has_booted_again
eventually prints RolloutHalted reason transform/note
eventually prints BreakingChange reason transform/memo
eventually is_unchanged
missing "$dir/revisions" <(revisions) || fail "those revisions are gone"

if [[ $release != b8572f9 ]]; then
  step "what may hold data is guarded, and the records are converted"
  owners() { k get "$@" -o 'jsonpath={..ownerReferences[*].kind}'; }
  eventually prints "" owners pvc/data pvc/old secret/login
  eventually prints ResourceGraph owners pvc/scratch
  has_none() { ! k get "$1" -o json | grep -E "$2"; }
  eventually has_none resourcegraphs literal-token
  eventually has_none stores,notes,tasks,nodetasks 'trimtab.dev/(served|current-revision|run)"|ops.trimtab.dev/record'
  prints DeletionHeld reason store/orders
  k annotate store orders trimtab.dev/accept-deletion=PersistentVolumeClaim/old >/dev/null
  ready store/orders
  k annotate store orders trimtab.dev/deletion-protection=off >/dev/null
fi

step "what was under way goes on"
prints "hello, first" memo
digest=$(k get transform memo -o 'jsonpath={.status.conditions[?(@.type=="Ready")].message}' | grep -oP 'accept-revision=\Ksha256:[0-9a-f]+')
k annotate transform memo "trimtab.dev/accept-revision=$digest" >/dev/null
eventually prints "7, first" memo
module note 's/first/third/'
eventually prints "hello, third hello, third hello, third" notes
k patch "$(k get pods --selector kelos.dev/task=running -o name)" --subresource status --type merge \
  --patch '{"status": {"phase": "Succeeded"}}' >/dev/null
eventually prints Succeeded k get task running -o 'jsonpath={.status.phase}'
eventually prints Running reason task/waiting
ready transform/note

step "doctor finds no problem, and nothing left to upgrade"
eventually finds
! grep 'the upgrade to' "$dir/doctor" || fail "doctor still awaits the upgrade"

step "every metric of $release is still there"
has_metrics() { missing "$dir/metrics" <(metric_names); }
eventually has_metrics

step "what $release made is cleaned up"
kubectl -n "$SYSTEM" delete sriovnetwork lent --timeout 120s >/dev/null
kubectl delete app app --timeout 120s >/dev/null # its LimaVM cannot go alone
k annotate "$written" --all --overwrite trimtab.dev/deletion-protection=off >/dev/null
k delete "$written" --all --timeout 120s >/dev/null
k delete transforms --all --timeout 120s >/dev/null
eventually prints "" k get resourcegraphs,deployments,jobs,cronjobs,persistentvolumeclaims,network-attachment-definitions -o name
prints "" find "$dir/lima" -name disk
stop_operators
echo "The upgrade from $release passed in ${SECONDS}s"
