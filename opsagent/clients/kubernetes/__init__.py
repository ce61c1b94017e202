"""A Kubernetes cluster, read through the user's own kubectl."""
