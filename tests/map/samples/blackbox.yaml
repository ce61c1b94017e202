# Recorded from blackbox_exporter 0.23.
targets:
  - labels: {job: blackbox, instance: "https://shop.example.com/healthz"}
    series: |
      probe_dns_lookup_time_seconds 1.0686e-05
      probe_duration_seconds 0.02367174
      probe_http_status_code 200
      probe_ssl_earliest_cert_expiry now+5183144
      probe_success 1
things:
  shop.example.com: {up: 1, latency: 0.02367, certificate: 5183144, dns time: 0.00001069, status code: 200}
