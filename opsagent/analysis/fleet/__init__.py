"""Other hosts, and past days, from node_exporter's metrics in Prometheus."""
