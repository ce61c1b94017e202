"""Each bundled convention against its sample. All are in one store, so that none may take another's series."""

import time
from datetime import UTC, datetime

import pytest

from opsagent.analysis import levels
from opsagent.clients.prometheus.client import Prometheus
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.map.learning import learn
from opsagent.map.reading import Reader
from tests.map import samples
from tests.support import services

SAMPLES = samples.samples()
TESTED_WITH_THE_HOST_TOOLS = {"node", "windows"}


@pytest.fixture(scope="module", params=[services.prometheus, services.victoria_metrics])
def seen(request, tmp_path_factory):
    """The map, and every level and gap of it."""
    now, history = int(time.time()) - 60, {}
    for name, sample in SAMPLES.items():
        history |= samples.history(sample["targets"], now, env=name)
    with request.param(history) as url:
        path = tmp_path_factory.mktemp("samples") / "config.yaml"
        path.write_text(f"prometheus: {{url: '{url}'}}")
        config = load_config(path)
        with Prometheus(config.settings.prometheus, Deadline.after(120)) as prometheus:
            system = learn(prometheus, config, datetime.fromtimestamp(now, UTC))
            things = [thing for thing in system.things if thing.kind not in ("host", "exporter")]
            found, gaps = Reader(prometheus, system).levels(
                [s for thing in things for s in thing.signals()], now
            )
            assert not prometheus.warnings
    return system, found, gaps


def things_of(system, name):
    """By the names that its sample calls them."""
    expected = SAMPLES[name]["things"]
    own = [thing for thing in system.things if thing.scope.get("environment") == name]
    return {
        thing: next((key for key in (thing.name.split("/")[-1], *thing.names) if key in expected), thing.name)
        for thing in own
        if thing.kind != "exporter"
    }


def key_of(level):
    is_whole = level.subject == level.signal.thing.entity
    return level.signal.quantity + ("" if is_whole else f" of {level.subject.name}")


def near(figure):
    return figure if figure is None or isinstance(figure, str) else pytest.approx(figure, rel=0.02)


def figure_of(level):
    if level.signal.measure.label:
        return level.text
    if level.signal.measure.unit == "timestamp":
        return level.sampled - level.value
    return [level.value, level.limit] if level.limit else level.value


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_its_things_figures_trouble_and_links(seen, name):
    (system, found, gaps), sample = seen, SAMPLES[name]
    things = things_of(system, name)
    assert sorted(things.values()) == sorted(sample["things"])
    own = {
        (things[level.signal.thing], key_of(level)): level for level in found if level.signal.thing in things
    }
    for thing, figures in sample["things"].items():
        given = {key: figure_of(own[thing, key]) if (thing, key) in own else None for key in figures}
        assert given == {key: near(figure) for key, figure in figures.items()}
    trouble = {f"{thing}: {key}" for (thing, key), level in own.items() if levels.finding(level)}
    assert trouble == {f"{thing}: {key}" for thing, keys in sample.get("trouble", {}).items() for key in keys}
    called = {thing.name: key for thing, key in things.items()}
    links = {
        f"{called[link.source]} -> {called.get(link.target)}"
        for link in system.calls
        if link.source in called
    }
    assert links == set(sample.get("links", []))
    assert [gap for gap in gaps if gap.subject.lineage[0].name in called] == []


@pytest.mark.parametrize(
    "name", sorted({path.stem for path in samples.BUNDLED.iterdir()} - TESTED_WITH_THE_HOST_TOOLS)
)
def test_every_quantity_of_a_convention_has_a_figure_in_its_sample(name):
    expected = {key.partition(" of ")[0] for figures in SAMPLES[name]["things"].values() for key in figures}
    declared = {quantity for convention in samples.bundled(name) for quantity in convention.quantities}
    assert declared - expected == set()
