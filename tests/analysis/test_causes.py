"""The judging of one series, and the ranking of clues."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.causes.departures import departure
from opsagent.analysis.causes.ranking import Graph, conclude
from opsagent.analysis.causes.records import Clue, Symptom
from opsagent.core.readings import Finding
from opsagent.map.declaration import Convention, Identity
from opsagent.map.records import Thing, View
from opsagent.tools.builtin.cause.symptoms import Complaint, symptom_of

ONSET = 1_800_000_000
TILLS, LEDGER, STORE, OTHER = (Thing("service", name) for name in ("tills", "ledger", "store", "other"))
GRAPH = Graph([(TILLS, LEDGER), (LEDGER, STORE)], {})
FAILING = Symptom(
    TILLS, Finding(TILLS.entity, "alert_firing", "Fails."), frozenset({"error ratio"}), ONSET, ONSET + 200
)


def clue(thing, kind, weight, minutes_before=0):
    at = datetime.fromtimestamp(ONSET - 60 * minutes_before, UTC)
    quantity = "error ratio" if kind == "errors" else kind
    return Clue(thing, kind, Finding(thing.entity, kind, f"{thing.name} {kind}", at=at), weight, quantity)


def cause(*clues, symptom=FAILING):
    found = conclude(list(clues), GRAPH, symptom)
    return found.cause and found.cause.clues[0].finding.summary, found.confidence


@pytest.mark.parametrize(("minutes_before", "is_cause"), [(2, True), (25, True), (300, False), (-30, False)])
def test_only_a_change_just_before_the_onset_is_a_cause(minutes_before, is_cause):
    assert bool(cause(clue(TILLS, "deploy", 7.5, minutes_before))[0]) == is_cause


@pytest.mark.parametrize(("kind", "seconds_before"), [("resource", 3 * 3600), ("latency", 120)])
def test_an_alert_on_what_piles_up_is_dated_from_when_that_began(kind, seconds_before):
    fired = datetime.fromtimestamp(ONSET, UTC)
    complaint = Complaint(TILLS, Alert({"alertname": "QueueBacklog"}, started=fired))
    grown = replace(clue(TILLS, kind, 6, minutes_before=180), quantity="queue depth")
    assert symptom_of(complaint, [grown], GRAPH, ONSET + 60, fired).onset == ONSET - seconds_before


def test_the_symptom_is_never_its_own_cause():
    assert cause(clue(TILLS, "errors", 6), clue(TILLS, "notice", 3)) == (None, "low")


def test_a_callee_beats_its_caller_and_a_mechanism_beats_a_move():
    moves = [clue(thing, "errors", 6) for thing in (TILLS, LEDGER)]
    assert cause(*moves, clue(STORE, "errors", 5)) == ("store errors", "medium")
    found = conclude([*moves, clue(TILLS, "log", 6.5), clue(STORE, "tool", 9)], GRAPH, FAILING)
    assert found.confidence == "high"
    assert [finding.summary for finding in found.chain] == [
        "store tool",
        "ledger errors",
        "tills log",
        "tills errors",
        "Fails.",
    ]


def test_a_rival_mechanism_lowers_the_confidence():
    assert cause(clue(STORE, "limit", 7), clue(OTHER, "outage", 9)) == ("store limit", "low")


def test_a_harmless_deploy_does_not_outrank_the_trouble():
    assert cause(clue(OTHER, "deploy", 7.5, 1), clue(LEDGER, "errors", 5))[0] == "ledger errors"


def test_where_nothing_is_seen_to_be_wrong_only_a_breakage_is_named():
    suspected = Symptom(TILLS, FAILING.finding, frozenset(), ONSET, ONSET, is_seen=False)
    assert cause(clue(TILLS, "deploy", 7.5), clue(LEDGER, "resource", 4), symptom=suspected)[0] is None
    assert cause(clue(STORE, "outage", 9), symptom=suspected)[0] == "store outage"


def test_a_step_is_dated_while_it_lasts_and_noise_is_no_departure():
    for seed in range(100):
        noise = random.Random(seed)
        flat = [(60 * n, noise.gauss(100, 3)) for n in range(90)]
        assert departure(flat, 5) is None
        stepped = departure([(time, value + 200 * (time >= 4800)) for time, value in flat], 5)
        assert (stepped.began, stepped.now) == (pytest.approx(4800, abs=150), pytest.approx(300, abs=15))
        assert departure([(time, value + 200 * (3600 <= time < 4800)) for time, value in flat], 5) is None


def test_a_store_or_a_host_is_not_harmed_from_another_host_but_by_its_users():
    convention = Convention("up", Identity(port=6379))
    cache = Thing("service", "cache", views=[View(convention, [], [[]])])
    web, db = Thing("host", "web"), Thing("host", "db")
    graph = Graph([(TILLS, cache)], {TILLS: [web], cache: [db]})

    def blamed(troubled, *clues):
        symptom = Symptom(troubled, FAILING.finding, frozenset({"up"}), ONSET, ONSET + 200)
        found = conclude(list(clues), graph, symptom)
        return found.cause and found.cause.thing

    assert [blamed(cache, clue(host, "limit", 8)) for host in (web, db)] == [None, db]
    assert blamed(web, clue(cache, "outage", 9)) is None
    assert blamed(db, clue(TILLS, "tool", 9)) is TILLS


def test_a_resource_is_used_up_only_by_what_runs_there_and_takes_it():
    host = Thing("host", "db")
    graph = Graph([(TILLS, STORE)], {STORE: [host], TILLS: [Thing("host", "web")]})
    full = Symptom(host, FAILING.finding, frozenset({"disk"}), ONSET, ONSET + 200)

    def named(thing, kind, about):
        finding = Finding(thing.entity, about, about)
        found = conclude([Clue(thing, kind, finding, 8)], graph, full)
        return bool(found.cause or found.candidates)

    assert named(STORE, "tool", "table_bloated") and named(OTHER, "tool", "disk_hog")
    assert not named(OTHER, "tool", "backup_failed") and not named(TILLS, "limit", "disk_high")
    assert not named(STORE, "consumer", "cpu_hog") and not named(STORE, "log", "log_errors")
