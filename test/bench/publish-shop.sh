#!/usr/bin/env bash
# publish-shop.sh REGISTRY: publishes the schemas of KUBECONFIG's API server as the CUE module example.com/k8s, and then
# the module in shop/, which depends on it.
set -euo pipefail
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT # cue makes its cache read-only
cp -r "$(dirname "$0")/shop" "$work"
export CUE_REGISTRY=$1 CUE_CACHE_DIR=$work/cache
cd "$work"

for path in api/v1 apis/{apps/v1,autoscaling/v2,networking.k8s.io/v1,policy/v1}; do
  kubectl get --raw "/openapi/v3/$path" >"${path//\//_}.json"
done
mkdir k8s
cue export json: ./*.json --out json --outfile schemas \
  --expression '{openapi: "3.0.0", info: {title: "Kubernetes", version: "v1"}, "components": schemas: components.schemas}'
cue import --package k8s --outfile k8s/k8s.cue openapi+json: schemas
(cd k8s && cue mod init --source self --language-version v0.15.0 example.com/k8s@v0 && cue mod publish v0.1.0)
(cd shop && cue mod publish v0.1.0)
