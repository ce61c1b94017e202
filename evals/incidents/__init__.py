"""Real faults on loopback, each a YAML file here, that `opsagent investigate` must find the cause of."""
