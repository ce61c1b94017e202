"""What a Prometheus holds, and the services that it and the config file tell of."""
