# shellcheck shell=bash
render() { helm template trimtab charts/trimtab --namespace "$SYSTEM" --show-only templates/monitoring.yaml --set "$1"; }
render monitoring.prometheusRule.enabled=true | sed '1,/^spec:/d' >"$WORK/rules.yaml"
render monitoring.dashboard.enabled=true | sed -n 's/.*"expr": "\(.*\)"}]$/\1/p' >"$WORK/queries"
prints "$(grep -c '"expr"' charts/trimtab/monitoring/dashboard.json)" wc -l <"$WORK/queries"

# Passes fail for a moment while an earlier scenario's namespace goes, and one such error would keep an alert pending.
eventually no_namespace_is_going

# So that the dashboard has an API to show.
k apply -f config/samples/platform-1-transform.yaml >/dev/null
ready transform/webservice

# Prometheus reaches the pods through the API server, which works on any cluster. It labels them as a ServiceMonitor does.
background kubectl proxy --port 0 >"$WORK/proxy.log" 2>&1
eventually grep -q 'Starting to serve' "$WORK/proxy.log"
proxy=$(grep -om1 '127.0.0.1:[0-9]*' "$WORK/proxy.log")
cat >"$WORK/prometheus.yaml" <<YAML
global: {scrape_interval: 2s, evaluation_interval: 2s}
rule_files: [rules.yaml]
scrape_configs:
  - job_name: trimtab
    kubernetes_sd_configs: [{role: endpoints, api_server: "http://$proxy", namespaces: {names: [$SYSTEM]}}]
    relabel_configs:
      - {source_labels: [__meta_kubernetes_service_name, __meta_kubernetes_endpoint_port_name], regex: trimtab;metrics, action: keep}
      - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
      - {source_labels: [pod], target_label: instance}
      - {source_labels: [pod], target_label: __metrics_path__, replacement: "/api/v1/namespaces/$SYSTEM/pods/\$1:8080/proxy/metrics"}
      - {target_label: __address__, replacement: "$proxy"}
YAML
address=127.0.0.1:$((11000 + RANDOM % 19000))
background prometheus --config.file "$WORK/prometheus.yaml" --storage.tsdb.path "$WORK/data" \
  --web.listen-address $address 2>"$WORK/prometheus.log"

api() { curl --silent --show-error --fail --noproxy '*' "http://$address/api/v1/$1" "${@:2}"; }
has_data() { [[ $(api query --data-urlencode "query=$1") == *'"value"'* ]]; }
rules() { api rules | grep -o "$1" | wc -l; }

step "Prometheus scrapes both pods, and one leads"
eventually has_data 'sum(up) == 2'
eventually has_data 'sum(leader_election_master_status) == 1'

step "every query of the dashboard gives data"
while read -r query; do
  query=${query//\$transform/webservice}
  eventually has_data "${query//\$__rate_interval/1m}"
done <"$WORK/queries"

step "the alert rules load and evaluate, read metrics that exist, and are quiet"
alerts=$(grep -c 'alert: ' charts/trimtab/monitoring/alerts.yaml)
eventually prints "$alerts" rules '"health":"ok"'
eventually prints "$alerts" rules '"state":"inactive"'
grep -o '[a-z_]*{RELEASE' charts/trimtab/monitoring/alerts.yaml | cut -d'{' -f1 | while read -r name; do
  has_data "$name" || fail "no series is called $name"
done
k delete transform/webservice --timeout 120s >/dev/null
