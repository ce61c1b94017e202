"""A violated or unseen condition is never OK, and a healthy, fully seen one always is.

Seeded fleets lie in a real Prometheus, and are read by the real tools, checks and brief.
"""

import random
import time
from contextlib import contextmanager

import pytest
import requests

from opsagent.service import Service
from opsagent.shift.brief import gather
from tests.support import services
from tests.support.asking import healthy_if
from tests.support.needs import free_port

GIB, HOURS = 1 << 30, 7
LIMIT = {"critical": {"above": 90}}
SHARE = "100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)"
EVERY_HOST = {"tool": "query_mem_usage", "params": {"host": "all"}}
OVER_SIX_HOURS = {"tool": "query_mem_usage", "params": {"host": "all", "window": "6h"}}
STAYED_UNDER = {"every": "host", "quantity": "memory", "below": "90%", "since": "6h", "steady": True}
UNSEEN = {"left", "erased", "blind"}
NOW = UNSEEN | {"full", "down", "stale"}
# Each check, and the kinds of damage that it must notice. It must be OK under any other that is not in `either`.
CHECKS = {
    "share": ({"promql": SHARE, **LIMIT}, UNSEEN | {"full", "down"}),
    "selector": ({"promql": "node_memory_MemAvailable_bytes", "critical": {"below": GIB}}, NOW),
    "peak": ({"promql": f"max_over_time(({SHARE})[6h:1m])", **LIMIT}, {"full", "spiked", "erased", "blind"}),
    "down": ({"promql": "up == 0", "no_data": "ok", "critical": {"below": 1}}, {"down", "blind"}),
    "fleet": (EVERY_HOST | {"value": "used_percent", **LIMIT}, NOW),
    "period": (OVER_SIX_HOURS | {"quantity": "memory_used", "unit": "percent", **LIMIT}, NOW | {"spiked"}),
    "targets": ({"tool": "targets", "value": "down", "critical": {"above": 0}}, UNSEEN | {"down", "stale"}),
    "job": ({"tool": "targets", "params": {"job": "node"}, "value": "down", **LIMIT}, UNSEEN | {"stale"}),
    "risks": ({"tool": "risks", "value": "risks", "warning": {"above": 0}}, UNSEEN | {"down"}),
    "alerts": ({"tool": "alerts", "value": "firing", "warning": {"above": 0}}, {"blind"}),
    "question": ({"question": "Did memory on all hosts stay under 90% for the last 6 hours?"}, NOW | {"spiked"}),
}  # fmt: skip
EITHER = {"risks": {"full", "spiked", "stale"}}
"""What these make of it is a matter of their own tests."""
DAMAGE = ["full", "spiked", "down", "stale", "left", "erased", "blind"]
RULES = {"groups": [{"name": "g", "rules": [{"alert": "Never", "expr": "up > 1"}]}]}


def generated(seed):
    """Each host's share of memory in use."""
    chance = random.Random(seed)
    names = [f"{role}-{n}" for role in chance.sample(["db", "web", "cache", "queue"], 2) for n in (1, 2, 3)]
    return {name: chance.uniform(10, 70) for name in chance.sample(names, chance.randint(4, 6))}


def history(fleet, damage, now):
    series = {}
    for host, share in fleet.items():
        kind = "blind" if "blind" in damage.values() else damage.get(host)
        quiet = {"stale": 240, "left": 900, "down": 900, "blind": 600, "erased": HOURS * 3600 + 1}.get(
            kind, 0
        )
        every = range(now - HOURS * 3600, now + 1, 60)
        times = [at for at in every if at <= now - quiet]
        high = {"full": range(now - 600, now + 1), "spiked": range(now - 9000, now - 7800)}.get(kind, ())
        labels = f'{{job="node",instance="{host}:9100"}}'
        series[f"up{labels}"] = [(at, int(at in times)) for at in (every if kind == "down" else times)]
        series[f"node_memory_MemTotal_bytes{labels}"] = [(at, 16 * GIB) for at in times]
        series[f"node_memory_MemAvailable_bytes{labels}"] = [
            (at, 16 * GIB * (100 - (97 if at in high else share)) / 100) for at in times
        ]
    return series


@pytest.fixture
def serving(configure, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    @contextmanager
    def serving(fleet, damage):
        with services.prometheus(history(fleet, damage, int(time.time())), rules=RULES) as url:
            yield configure(prometheus={"url": url})

    return serving


@pytest.mark.parametrize("seed", range(len(DAMAGE) + 1))
def test_only_a_healthy_and_fully_seen_fleet_is_ok(serving, write, script, checks, seed):
    fleet, chance = generated(seed), random.Random(seed)
    spared, *victims = chance.sample(list(fleet), 3)
    # Each kind alone, and then two together.
    kinds = DAMAGE[seed : seed + 1] or chance.sample(DAMAGE[:-1], 2)
    for name, (keys, _) in CHECKS.items():
        write(f"checks.d/{name}.yaml", keys)
    write("checks.d/spared.yaml", EVERY_HOST | {"params": {"host": spared}, "value": "used_percent", **LIMIT})
    noticing = {name: must for name, (_, must) in CHECKS.items()} | {"spared": {"blind"}}

    for damage in ({}, dict(zip(victims, kinds, strict=False))):
        script(healthy_if(STAYED_UNDER), OVER_SIX_HOURS, {"answer": "All is well.", "verdict": "ok"})
        with serving(fleet, damage):
            results = checks().results
        done = set(damage.values())
        wrong = [
            f"{result.name} is {result.status} with {damage}: {result.summary}"
            for result in results
            if (result.status == "ok") == bool(done & noticing[result.name])
            and (result.status == "ok" or not done & EITHER.get(result.name, set()))
        ]
        assert not wrong, "\n".join(wrong)
    if done in ({"left"}, {"erased"}):
        named = [result.name for result in results if victims[0] in result.summary and result.status != "ok"]
        assert {"share", "fleet", "targets", "job", "risks"} <= set(named)


def test_the_brief_of_a_healthy_fleet_exits_0_and_a_blind_one_does_not(serving, cli):
    fleet = generated(0)
    with serving(fleet, {}):
        done = cli("brief", "--since", "6h")
    assert (done.returncode, "Changes: No change was found" in done.stdout) == (0, True), done.stdout
    with serving(fleet, {"all": "blind"}) as config:
        brief = gather(Service(config), "6h")
    assert (brief.failed, brief.status, brief.sections[0].status) == (True, "unknown", "unread")


def test_a_silenced_alert_does_not_hide_a_dead_prometheus(configure):
    with services.alertmanager() as url:
        requests.post(
            f"{url}/api/v2/alerts", json=[{"labels": {"alertname": "Lag"}}], timeout=30
        ).raise_for_status()
        silence = {
            "matchers": [{"name": "alertname", "value": "Lag", "isRegex": False}],
            "createdBy": "a",
            "comment": "b",
        }
        silence |= {"startsAt": "2020-01-01T00:00:00Z", "endsAt": "2099-01-01T00:00:00Z"}
        requests.post(f"{url}/api/v2/silences", json=silence, timeout=30).raise_for_status()
        config = configure(alertmanager={"url": url}, prometheus={"url": f"http://127.0.0.1:{free_port()}"})
        firing = gather(Service(config)).sections[0]
    assert (firing.status, firing.lead, "Prometheus" in firing.missing) == (
        "unread",
        "Could not check.",
        True,
    )


def test_pods_and_status_codes_come_and_go(configure, write, checks):
    write("checks.d/q.yaml", {"promql": "errors", **LIMIT})
    now, statuses = int(time.time()), []
    for labels in (
        ['app="a",pod="a-1",instance="10.0.0.1"', 'app="b",code="500"', 'app="b",code="502"'],
        ['app="a",pod="a-2",instance="10.0.0.2"', 'app="b",code="500"'],
        ['app="b",code="500"'],
    ):
        with services.prometheus({f"errors{{{each}}}": [(now, 1)] for each in labels}) as url:
            configure(prometheus={"url": url})
            statuses += [result.status for result in checks().results]
    assert statuses == ["ok", "ok", "unknown"]


def test_no_password_in_a_label_is_remembered(configure, write, checks):
    write("checks.d/q.yaml", {"promql": "probe_success", "critical": {"below": 1}})
    series = 'probe_success{instance="https://probe:hunter2222@shop.example.com"}'
    with services.prometheus({series: [(int(time.time()), 1)]}) as url:
        config = configure(prometheus={"url": url})
        assert [checks().results[0].status for _ in range(2)] == ["ok", "ok"]
    stored = (config.state_dir / "checks.db").read_bytes()
    assert b"shop.example.com" in stored and b"hunter2222" not in stored
