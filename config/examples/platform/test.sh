#!/bin/sh
# Tests the modules Database, Tenant and App without a cluster. After a change that you meant, record it: ./test.sh --update
set -eu
cd "$(dirname "$0")"
update=${1:-}

database() { trimtab render -f database/transform.yaml --module database --fail-on-waiting "$@"; }
app() { trimtab render -f app/transform.yaml --module app --fail-on-waiting "$@"; }
tenant() {
  trimtab render -f tenant/transform.yaml --module tenant --fail-on-waiting \
    -f database/transform.yaml --module-of database=database "$@"
}

# renders FILE COMMAND...: it prints what the file holds.
renders() {
  expected=$1
  shift
  rendered=$("$@")
  if [ "$update" = --update ]; then printf '%s\n' "$rendered" >"$expected"; fi
  printf '%s\n' "$rendered" | diff -u "$expected" -
}

# refuses TEXT MODULE KIND NAME SPEC: that instance fails, with an error that holds the text.
refuses() {
  if said=$(echo "{apiVersion: example.com/v1alpha1, kind: $3, metadata: {name: $4}, spec: $5}" | "$2" -f - 2>&1); then
    echo "$3 $4 was accepted with $5" >&2
    return 1
  fi
  case $said in
    *"$1"*) ;;
    *) echo "expected \"$1\", but got: $said" >&2; return 1 ;;
  esac
}

renders database/test/expected.yaml database -f database/test/scratch.yaml
renders tenant/test/expected.yaml tenant -f tenant/instance.yaml
renders app/test/expected.yaml app -f app/instance.yaml

refuses spec.host app App web '{image: web, host: "*.example.com"}'
refuses spec.engine database Database orders '{engine: oracle}'
refuses spec.storage.size database Database orders '{storage: {size: 5GB}}'
refuses metadata.name database Database orders.eu '{}'
refuses spec.owners tenant Tenant shop '{owners: []}'
refuses metadata.name tenant Tenant kube-system '{owners: [shop-team]}'
refuses spec.database.sizeGiB tenant Tenant shop '{owners: [shop-team], database: {sizeGiB: 51}}'
echo ok
