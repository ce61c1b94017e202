"""A log file per service, each in its own format, that tells of the same faults as the metrics."""

import json
import random
from datetime import UTC, datetime

import numpy as np

from evals.shop.layout import GIB, HOSTS, SERVICES

_EVERY_SECONDS = 20
_OWN_ERRORS = {
    "bad_deploy": "KeyError: 'currency' in price_order, request failed",
    "overnight": "upstream provider timed out after 5000 ms",
}


def append(folder, state, start, end):
    """The lines from `start` until before `end`."""
    t = np.arange(start + -start % _EVERY_SECONDS, end, _EVERY_SECONDS)
    for name, service in SERVICES.items():
        events = sorted(one for host in service.hosts for one in _events(state, name, host, t, start, end))
        with open(folder / f"{name}.log", "a", encoding="utf-8") as file:
            file.writelines(_line(name, *event) + "\n" for event in events)


def _events(state, name, host, t, start, end):
    about, chance = SERVICES[name], random.Random(f"{name}{host}{start}")
    running = state.running(name, t)

    def each(holds, level, message):
        return [(int(time), host, level, message()) for time in t[holds & running]]

    for fault in state.deploys(name, host):
        if start <= state.began(fault) < end:
            yield int(state.began(fault)), host, "INFO", f"starting {name} version {about.next_version}"
    for fault in state.of("dependency_down", service=name):
        if start <= state.began(fault) < end:
            yield int(state.began(fault)), host, "FATAL", f"{name} terminated by signal 9"
    for fault in state.of(*_OWN_ERRORS, service=name, host=host):
        yield from each(state.during(fault, t), "ERROR", lambda fault=fault: _OWN_ERRORS[fault.kind])
    for other in about.depends_on:
        refused = f"cannot reach {other} at {HOSTS[SERVICES[other].hosts[0]].address}: connection refused"
        yield from each(~state.running(other, t), "ERROR", lambda text=refused: text)
        failing = (state.errors_from(other, t) > 1) & state.running(other, t)
        yield from each(failing, "WARN", lambda other=other: f"call to {other} failed with a server error")
    for fault in state.of("slow_route", service=name):
        yield from each(
            state.during(fault, t),
            "WARN",
            lambda fault=fault: (
                f"slow request {fault.route}: cache miss, took {chance.randint(700, 1500)} ms"
            ),
        )
    leaking = state.leaked(t, service=name, host=host) > 4 * GIB
    yield from each(leaking & (t % 300 == 0), "WARN", lambda: f"GC pause of {chance.randint(200, 900)} ms")
    if name == "mailer":
        for fault in state.of("queue_growing"):
            yield from each(
                state.during(fault, t) & (t % 60 == 0), "WARN", lambda: "SMTP relay throttles us: 421"
            )
    usual = list(about.routes) or ["checkpoint"]
    yield from each(
        t % 120 == 0, "INFO", lambda: f"{chance.choice(usual)} done in {chance.randint(8, 140)} ms"
    )


def _line(name, time, host, level, message):
    at = datetime.fromtimestamp(time, UTC)
    stamp = f"{at:%Y-%m-%dT%H:%M:%SZ}"
    match SERVICES[name].convention:
        case "otel" | "client":
            return json.dumps({"time": stamp, "level": level.lower(), "host": host, "message": message})
        case "grpc":
            return f"ts={stamp} level={level.lower()} host={host} msg={json.dumps(message)}"
        case "micrometer":
            return f"{at:%Y-%m-%dT%H:%M:%S}.000+00:00 {level:>5} 1 --- [{host}] c.shop.Search : {message}"
    return f"{stamp} {host} {name}: {level} {message}"
