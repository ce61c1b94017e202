#!/usr/bin/env bash
# node_exporter, Prometheus and opsagent on loopback, until Ctrl-C. Usage: demo.sh PYTHON
set -euo pipefail

python=$1
deploy=$(dirname "$0")
opsagent_port=${PORT:-8080}
# Not the usual ports, which Debian's packages take for their own services.
prometheus_address=127.0.0.1:${PROMETHEUS_PORT:-19090}
exporter_address=127.0.0.1:${EXPORTER_PORT:-19100}

if ! prometheus=$(command -v prometheus) ||
  ! exporter=$(command -v prometheus-node-exporter || command -v node_exporter); then
  echo 'The demo needs Prometheus and node_exporter.' \
    'On Debian or Ubuntu: sudo apt install prometheus prometheus-node-exporter' >&2
  exit 2
fi

scratch=$(mktemp -d)
children=()
finish() {
  trap '' INT TERM HUP
  kill "${children[@]}" 2>/dev/null || true
  wait
  rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 0' INT TERM HUP

cp "$deploy/alerts.yml" "$scratch"
sed -e "s/node-exporter:9100/$exporter_address/" -e "s/opsagent:8080/127.0.0.1:$opsagent_port/" \
  "$deploy/prometheus.yml" >"$scratch/prometheus.yml"

# Only the collectors that the tools read: some of the others log an error at every scrape.
"$exporter" --web.listen-address="$exporter_address" --log.level=error --collector.disable-defaults \
  --collector.{cpu,meminfo,filesystem,loadavg,uname} &
children+=($!)
"$prometheus" --web.listen-address="$prometheus_address" --log.level=error \
  --config.file="$scratch/prometheus.yml" --storage.tsdb.path="$scratch/data" &
children+=($!)
PROMETHEUS_URL=http://$prometheus_address \
  "$python" -m opsagent serve --config "$deploy/../config.yaml" --port "$opsagent_port" &
children+=($!)
echo "Prometheus is at http://$prometheus_address. Ctrl-C stops everything." >&2

# `wait -n` would do, but macOS's bash lacks it.
while sleep 1; do
  for child in "${children[@]}"; do
    kill -0 "$child" 2>/dev/null || { echo 'A part of the demo has ended; its error is above.' >&2; exit 1; }
  done
done
