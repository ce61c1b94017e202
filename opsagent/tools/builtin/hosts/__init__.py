"""The tools that tell about hosts: this machine through psutil, and others through Prometheus."""
