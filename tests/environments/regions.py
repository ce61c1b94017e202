"""The history of a small region, for a real Prometheus to hold."""

import time

GIB = 2**30


def region(memory_used, queues=None):
    """`memory_used` is each host's percentage. The samples run ahead of the clock, so that they stay fresh."""
    now = int(time.time())
    times = range(now - 900, now + 900, 30)
    levels = {
        f'queue_depth{{job="broker",queue="{queue}"}}': depth for queue, depth in (queues or {}).items()
    }
    for host, percent in memory_used.items():
        labels = f'{{job="node",instance="{host}:9100"}}'
        levels |= {
            f"up{labels}": 1,
            f"node_memory_MemTotal_bytes{labels}": 100 * GIB,
            f"node_memory_MemAvailable_bytes{labels}": (100 - percent) * GIB,
        }
    return {series: [(at, level) for at in times] for series, level in levels.items()}
