"""Reads faults as they are typed, and works out the shop's state under them at any time."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import yaml

from evals.shop.layout import CERTIFICATE_DAYS, DAY, GIB, HOSTS, MIB, QUEUES, SERVICES
from opsagent.core.errors import suggest
from opsagent.language.times import parse_duration

DECLARED = yaml.safe_load((Path(__file__).parent / "faults.yaml").read_text(encoding="utf-8"))
_PASSED_UP = 0.25
"""The share of a service's new errors that its callers pass on."""


def parse(text):
    """`bad_deploy:service=cart,ago=10m`. Raises ValueError."""
    kind, _, rest = text.partition(":")
    defaults = DECLARED["kinds"][_among(kind, DECLARED["kinds"])]
    given = dict(pair.strip().partition("=")[::2] for pair in rest.split(",") if pair.strip())
    keys = defaults | {_among(key, defaults): value for key, value in given.items()}
    service = SERVICES.get(keys.get("service"))
    # A default that does not suit another key's new value gives way to one that does.
    for key, choices in {
        "service": lambda: [*SERVICES, *["node"] * (kind == "target_down")],
        "host": lambda: list(service.hosts if service else HOSTS),
        "route": lambda: list(service.routes),
        "mount": lambda: list(HOSTS[keys["host"]].disks),
        "queue": lambda: list(QUEUES),
        "domain": lambda: list(CERTIFICATE_DAYS),
    }.items():
        if key in keys and keys[key] not in choices():
            keys[key] = _among(keys[key], choices()) if key in given or not choices() else choices()[-1]
    for key, default in defaults.items():
        if key in ("ago", "lasts"):
            keys[key] = parse_duration(keys[key])
        elif not isinstance(default, str):
            keys[key] = float(keys[key])
    return SimpleNamespace(kind=kind, **keys)


def _among(name, known):
    if name not in known:
        raise ValueError(f"{name!r} is not known here. {suggest(name, known)}")
    return name


class State:
    """Each method takes an array of Unix times, `t`, and gives an array of as many values."""

    def __init__(self, faults, start):
        self.faults, self.start = faults, start

    def of(self, *kinds, **keys):
        """The faults of these kinds. One without a key, such as a deploy without a host, fits any value."""
        return [
            fault
            for fault in self.faults
            if fault.kind in kinds and all(getattr(fault, key, value) == value for key, value in keys.items())
        ]

    def began(self, fault):
        return self.start - fault.ago

    def during(self, fault, t):
        return (t >= self.began(fault)) & (t < self.began(fault) + getattr(fault, "lasts", np.inf))

    def _sum(self, faults, t, size):
        return sum((self.during(fault, t) * size(fault) for fault in faults), np.zeros(len(t)))

    def _grown(self, faults, t, by_the_start):
        return self._sum(faults, t, lambda fault: by_the_start(fault) * (t - self.began(fault)) / fault.ago)

    def running(self, service, t):
        return self._sum(self.of("dependency_down", service=service), t, lambda _: 1) == 0

    def scraped(self, service, host, t):
        reached = self._sum(self.of("target_down", service=service, host=host), t, lambda _: 1) == 0
        # A database's exporter outlives the database, and says so in a metric.
        return (
            reached & self.running(service, t) if service != "node" and SERVICES[service].routes else reached
        )

    def deploys(self, service, host):
        return self.of("deploy", "bad_deploy", service=service, host=host)

    def upgraded(self, service, host, t):
        return self._sum(self.deploys(service, host), t, lambda _: 1) > 0

    def first_started(self, service):
        return self.start - (6 + list(SERVICES).index(service)) * DAY

    def started(self, service, host, t):
        times = [self.during(fault, t) * self.began(fault) for fault in self.deploys(service, host)]
        return np.max([np.full(len(t), self.first_started(service)), *times], axis=0)

    def requests(self, service, route, t):
        """Per second, on one instance."""
        about = SERVICES[service]
        change = self._sum(self.of("traffic", service=service), t, lambda fault: fault.times - 1)
        return about.routes[route] / len(about.hosts) * np.maximum(0, 1 + change) * wobble(t, route, 0.01)

    def own_errors(self, service, host, t):
        faults = self.of("bad_deploy", "overnight", service=service, host=host)
        return self._sum(faults, t, lambda fault: fault.error_percent - SERVICES[service].error_percent)

    def errors_from(self, dependency, t):
        """The percentage of a caller's requests that fail because of it."""
        down = self._sum(self.of("dependency_down", service=dependency), t, lambda fault: fault.error_percent)
        about = SERVICES[dependency]
        new = (
            np.mean([self.error_percent(dependency, host, t) for host in about.hosts], 0)
            - about.error_percent
        )
        return np.maximum(down, _PASSED_UP * new)

    def error_percent(self, service, host, t):
        about = SERVICES[service]
        passed = sum(self.errors_from(dependency, t) for dependency in about.depends_on)
        return np.minimum(100, about.error_percent + self.own_errors(service, host, t) + passed)

    def median_seconds(self, service, route, t):
        slower = self._sum(self.of("slow_route", service=service, route=route), t, lambda one: one.times - 1)
        return SERVICES[service].median_seconds * (1 + slower)

    def leaked(self, t, **where):
        return self._grown(self.of("memory_leak", **where), t, lambda fault: fault.gib * GIB)

    def resident_bytes(self, service, host, t):
        usual = (300 + 70 * list(SERVICES).index(service)) * MIB
        return usual * wobble(t, host, 0.01) + self.leaked(t, service=service, host=host)

    def cpu_percent(self, host, t):
        busy = self._sum(self.of("cpu_busy", host=host), t, lambda fault: fault.percent - HOSTS[host].cpu)
        return np.minimum(100, HOSTS[host].cpu * wobble(t, host, 0.01) + busy)

    def memory_percent(self, host, t):
        about = HOSTS[host]
        leaked = 100 * self.leaked(t, host=host) / (about.memory_gib * GIB)
        return np.minimum(99.5, about.memory * wobble(t, host, 0.002) + leaked)

    def disk_percent(self, host, mount, t):
        usual, faults = HOSTS[host].disks[mount][1], self.of("disk_filling", host=host, mount=mount)
        return np.minimum(100, usual + self._grown(faults, t, lambda fault: fault.percent - usual))

    def queue_depth(self, queue, t):
        faults = self.of("queue_growing", queue=queue)
        grown = self._grown(faults, t, lambda fault: fault.per_minute * fault.ago / 60)
        return np.round(QUEUES[queue] * wobble(t, queue, 0.02) + grown)

    def expiry(self, domain):
        days = [CERTIFICATE_DAYS[domain], *(fault.days for fault in self.of("cert_expiring", domain=domain))]
        # Two hours more, so that the count of whole days holds while the shop runs.
        return self.start + days[-1] * DAY + 7200


def wobble(t, name, share):
    """A factor near 1 that looks like noise, and is the same whenever it is asked for."""
    phase = sum(name.encode())
    return 1 + share * (np.sin(t / 47 + phase) + np.sin(t / 113 + 2 * phase) + np.sin(t / 19)) / 2
