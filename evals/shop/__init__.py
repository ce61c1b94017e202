"""A small shop in a real Prometheus, with faults that can be staged in any combination."""
