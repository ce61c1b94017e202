"""A user's conventions.d, and the map as the command and the API give it."""

import json
import re
import time

import jsonschema
import pytest
import yaml

from opsagent.core.deadline import Deadline
from opsagent.doctor.catalog import probe_catalog
from opsagent.map.declaration import BUNDLED, load_conventions
from opsagent.service import Service
from tests.map import samples
from tests.support import services
from tests.support.needs import ROOT

POSTGRES = """\
when: pg_up
thing: {kind: service, type: postgres, aliases: [postgresql]}
quantities:
  up:          {promql: "pg_up{$it}"}
  connections: {promql: "sum(pg_stat_activity_count{$it})", limit: "max(pg_settings_max_connections{$it})"}
  commits:     {promql: "sum(rate(pg_stat_database_xact_commit{$it}[$window]))", unit: per_second}
look_with: [pg_locks, pg_connections, pg_long_queries]
"""
MANUAL = (ROOT / "docs/conventions.md").read_text(encoding="utf-8")
FROM_THE_MANUAL = MANUAL.split("```yaml\n")[1].partition("```")[0]


@pytest.fixture(scope="module")
def store_url():
    memcached = "memcached_up 1\nmemcached_current_connections 990\nmemcached_max_connections 1000"
    targets = [
        samples.samples()["postgres"]["targets"][0],
        *samples.samples()["grpc"]["targets"],
        {"labels": {"job": "memcached-exporter", "instance": "db-1:9150"}, "series": memcached},
        {"labels": {"job": "mystery", "instance": "db-1:7000"}},
    ]
    with services.prometheus(samples.history(targets, int(time.time()))) as url:
        yield url


@pytest.fixture
def store(store_url, configure):
    return configure(prometheus={"url": store_url}, logs={"allow": []})


@pytest.mark.parametrize(("name", "is_replaced"), [("postgres", True), ("ours", False)])
def test_a_file_with_a_bundled_name_replaces_it_and_another_adds_to_it(store, write, call, name, is_replaced):
    assert call("metric", name="rollbacks", subject="postgres").status == "ok"
    write(f"conventions.d/{name}.yaml", POSTGRES)
    step = call("metric", name="connections", subject="postgresql")
    assert (step.lead, step.partial) == ("The connections of postgres are 9 of a limit of 40 (22.5%).", False)
    assert call("metric", name="commits", subject="postgres").values["value"] == pytest.approx(4.08, rel=0.1)
    assert (call("metric", name="exclusive lock age", subject="postgres").status != "ok") == is_replaced


def test_the_manuals_example_makes_an_exporter_known(store, write, call):
    write("conventions.d/memcached.yaml", FROM_THE_MANUAL)
    findings = call("service_health", service="memcached").findings
    assert [(found.subject.name, found.cause) for found in findings] == [
        ("memcached", "connections_near_limit")
    ]


@pytest.mark.parametrize(
    ("good", "bad", "told"),
    [
        ("when: pg_up\n", "", ":1: when: is missing"),
        ("when: pg_up", """when: 'pg_up{a=~"("}'""", ":1: when: is not PromQL"),
        ("kind: service", "kind: database", ":2: thing.kind: must be one of"),
        ("kind: service", "kind: pod", ":2: thing.name: is missing"),
        ("kind: service", "patterns: ['.*']", ":2: thing.patterns[0]: needs a group"),
        ("limit:", "limt:", ":5: quantities.connections.limt: unknown key. Did you mean limit?"),
        ("connections{$it}", "connections", ":5: quantities.connections.limit: would read every thing's"),
        ("[$window]))", "[$window])", ":6: quantities.commits.promql: is not PromQL"),
        ("[$window]", "[$range]", ":6: quantities.commits.promql: is not PromQL"),
        ('"pg_up{$it}"', '"1"', ":4: quantities.up.promql: reads no metric"),
        ("unit: per_second", "per: database", "quantities.commits.per: is not in `parts`"),
        ("unit: per_second", "timer: x", "quantities.commits: needs either promql or timer"),
        ("look_with:", "links: [{when: pg_up}]\nlook_with:", ":7: links[0].callee: is missing"),
    ],
)
def test_an_error_names_its_file_line_and_key(configure, write, good, bad, told):
    path = write("conventions.d/ours.yaml", POSTGRES.replace(good, bad))
    [problem] = load_conventions(configure())[1]
    assert str(path) in problem
    assert told in problem.replace(", line ", ":")


@pytest.mark.parametrize("name", ["postgres.yaml", "ours.yaml.txt"])
def test_a_convention_that_is_not_read_is_told_everywhere_and_gives_no_all_clear(
    store, write, call, cli, name
):
    assert not call("service_health", service="cart").partial
    write(f"conventions.d/{name}", POSTGRES.replace("limit:", "limt:"))
    for step in (call("service_health", service="cart"), call("metric", name="up", subject="postgres")):
        assert (step.status, step.partial, name in step.lead) == ("ok", True, True)
    status, detail = probe_catalog(Service(store), Deadline.after(30))
    assert (status, name in detail) == ("warning", True)
    checked = cli("tools", "check")
    assert (checked.returncode, name in checked.stderr) == (2, True)


@pytest.mark.parametrize(
    ("good", "bad", "told"),
    [
        ("when: pg_up", "when: pg_upp", "when: Prometheus has no pg_upp"),
        ("xact_commit", "xact_comit", "quantities.commits"),
    ],
)
def test_doctor_names_a_misspelt_metric(store, write, good, bad, told):
    write("conventions.d/ours.yaml", POSTGRES.replace(good, bad))
    status, detail = probe_catalog(Service(store), Deadline.after(30))
    assert (status, told in detail, "Did you mean pg_" in detail) == ("warning", True, True)


def test_the_schema_takes_every_bundled_convention_and_no_unknown_key():
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "schemas/convention.json").read_text()))
    for text in (POSTGRES, FROM_THE_MANUAL, *(path.read_text() for path in BUNDLED.iterdir())):
        # Editors read YAML 1.2, where 20e6 is a number.
        for document in yaml.safe_load_all(re.sub(r"\b(\d+)e(\d)\b", r"\1.0e+\2", text)):
            validator.validate(document)
    assert not validator.is_valid({"when": "up", "quantites": {}})


def test_the_command_and_the_api_give_the_same_map(store, cli, host):
    found = json.loads(cli("map", "--json").stdout)
    [postgres] = [thing for thing in found["things"] if thing["type"] == "postgres"]
    assert (
        postgres["kind"],
        "postgresql" in postgres["aliases"],
        "connections" in postgres["quantities"],
    ) == ("service", True, True)
    assert {"from": "web", "to": "cart", "kind": "calls", "seen_in": "grpc_client_handled_total"} in found[
        "links"
    ]
    assert {"from": "postgres", "to": "db-1", "kind": "runs_on", "seen_in": "pg_up"} in found["links"]
    assert [gap["name"] for gap in found["gaps"]] == ["mystery"]
    assert host().get("/api/map").json() == found


def test_one_thing_is_shown_with_its_neighbours_and_a_wrong_name_with_near_ones(store, cli, host):
    shown = cli("map", "web").stdout
    assert ("calls: cart (seen in grpc_client_handled_total)" in shown, "postgres" in shown) == (True, False)
    wrong = cli("map", "postgers")
    assert (wrong.returncode, "Did you mean postgres?" in wrong.stderr) == (1, True)
    assert host().get("/api/map", params={"name": "postgers"}).status_code in (400, 404)


def test_a_prometheus_that_fails_gives_no_map(configure, cli):
    configure(prometheus={"url": f"http://127.0.0.1:{services.free_port()}"})
    done = cli("map", "--json")
    assert (done.returncode, '"things"' in done.stdout) == (1, False)
