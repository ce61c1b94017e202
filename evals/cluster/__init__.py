"""A real Kubernetes control plane on loopback, a stand-in for its kubelets, and faults to put in it."""
