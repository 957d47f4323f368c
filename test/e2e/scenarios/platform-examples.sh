# shellcheck shell=bash
# The Database and the Tenant of config/examples/platform. The server is a real PostgreSQL.
examples=config/examples/platform
in_shop() { kubectl --namespace shop "$@"; }

step "the example APIs install with the rights that trimtab rbac prints"
mkdir -m 777 "$WORK/volume"
cp -r test/e2e/postgres "$WORK/server"
root=$WORK/server/root
prefix=$root$E2E_CACHE/env # the programs have this path compiled in
mkdir -p "$root"/{etc,opt} "$prefix"/{bin,lib,share}
ln -s "$E2E_CACHE/env" "$root/opt/postgres"
cp "$E2E_CACHE"/env/bin/{initdb,postgres,psql} "$prefix/bin"
cp "$E2E_CACHE"/env/lib/{dict_snowball,plpgsql}.so "$prefix/lib"
cp -rL "$E2E_CACHE"/env/share/{extension,zoneinfo,timezonesets,tsearch_data,postgres*,pg_*,*.sql,sql_features.txt} "$prefix/share"
for library in $(ldd "$E2E_CACHE"/env/bin/{initdb,postgres,psql} | grep -v ':$' | grep -o '/[^ ]*' | sort -u); do
  if [[ $library == "$E2E_CACHE"/* ]]; then cp -L "$library" "$prefix/lib"; else cp -L --parents "$library" "$root"; fi
done
echo postgres:x:999:999::/tmp:/bin/sh >"$root/etc/passwd"
build_image localhost/database:e2e "$WORK/server"
kubectl create namespace platform >/dev/null
"$TRIMTAB" rbac -f $examples/database/transform.yaml -f $examples/tenant/transform.yaml >"$WORK/roles.yaml"
kubectl apply -f "$WORK/roles.yaml" >/dev/null
kubectl apply -k $examples >/dev/null
NS=platform ready transform/database transform/tenant

step "a Tenant's Database runs with the password of its connection Secret"
kubectl apply -f - >/dev/null <<YAML
apiVersion: v1
kind: PersistentVolume
metadata: {name: shop}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: "$WORK/volume", type: DirectoryOrCreate}}
YAML
tenant() { kubectl apply -f - <<<"{apiVersion: example.com/v1alpha1, kind: Tenant, metadata: {name: shop}, spec: {owners: [shop-team], $1}}"; }
eventually tenant "database: {image: 'localhost/database:e2e'}"
ready tenant/shop
url=$(in_shop get secret main-connection -o 'jsonpath={.data.url}' | base64 -d)
sql() { in_shop exec main-0 -- psql --quiet --tuples-only --no-align "${url/main.shop.svc/127.0.0.1}" --command "$1"; }
eventually sql "create table orders (item text); insert into orders values ('anchor')"
has_its_row() { eventually prints anchor sql "select item from orders"; }
reason_of() { in_shop get "$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].reason}'; }

step "the row outlasts the deletion of its graph, and the delete of the instance is refused"
pod=$(in_shop get pod main-0 -o 'jsonpath={.metadata.uid}')
in_shop delete resourcegraphs --all --timeout 120s >/dev/null
eventually prints Completed reason_of database/main
prints "$pod" in_shop get pod main-0 -o 'jsonpath={.metadata.uid}'
refuses "PersistentVolumeClaim shop/main-data" in_shop delete database main
refuses deletion-protection=off kubectl delete tenant shop
has_its_row

step "the row outlasts a restore that brings the instance before its claim and password"
save() { in_shop get "$@" -o json | jq 'del(.status, (.metadata | .uid, .resourceVersion, .ownerReferences, .managedFields))'; }
save database/main >"$WORK/instance.json"
{ save secret/main-login; save persistentvolumeclaim/main-data; } >"$WORK/data.json"
in_shop annotate database main trimtab.dev/abandon=true >/dev/null
in_shop delete database/main --timeout 120s >/dev/null
in_shop delete secret/main-login persistentvolumeclaim/main-data --timeout 120s >/dev/null
eventually prints AwaitingRestore reason_of tenant/shop
kubectl patch persistentvolume shop --type merge --patch '{"spec": {"claimRef": null}}' >/dev/null
kubectl create -f "$WORK/instance.json" >/dev/null
eventually prints AwaitingRestore reason_of database/main
prints "" in_shop get persistentvolumeclaims -o name
kubectl create -f "$WORK/data.json" >/dev/null
eventually prints Completed reason_of tenant/shop
has_its_row

step "its engine is fixed, and its claim outlasts a change that drops it"
refuses "spec.database.engine" tenant "database: {engine: mysql}"
tenant "" >/dev/null 2>&1
eventually prints DeletionHeld kubectl get tenant shop -o 'jsonpath={.status.conditions[?(@.type=="Ready")].reason}'
prints Bound in_shop get persistentvolumeclaim main-data -o 'jsonpath={.status.phase}'

has_its_row

kubectl annotate tenant shop trimtab.dev/deletion-protection=off >/dev/null
kubectl delete tenant shop --timeout 120s >/dev/null
refuses NotFound kubectl get namespace shop
kubectl delete -k $examples --timeout 120s >/dev/null
kubectl delete -f "$WORK/roles.yaml" >/dev/null
kubectl delete persistentvolume/shop namespace/platform --wait=false >/dev/null
