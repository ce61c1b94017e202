"""Gives each thing the views that pick its series, and no other thing's."""

from collections import defaultdict

from opsagent.map.records import NOW, Labels, Thing, View
from opsagent.map.sightings import Placement


def add_views(placements: list[Placement]) -> dict[int, Labels]:
    """Returns, by the id of each view, the labels of one of its series."""
    by_convention: dict[int, list[Placement]] = defaultdict(list)
    for placement in placements:
        by_convention[id(placement.sighting.convention)].append(placement)
    examples: dict[int, Labels] = {}
    for group in by_convention.values():
        examples |= _add_views_of_one_convention(group)
    return examples


def _add_views_of_one_convention(placements: list[Placement]) -> dict[int, Labels]:
    convention = placements[0].sighting.convention

    def row(keys: tuple[str, ...], placement: Placement) -> tuple[str, ...]:
        return View(convention, list(keys), []).row_of(placement.sighting.labels)

    claims: dict[object, set[Thing]] = defaultdict(set)
    for keys in {tuple(placement.keys) for placement in placements}:
        for placement in placements:
            claims[keys, row(keys, placement)].add(placement.thing)
    views: dict[tuple[Thing, tuple[str, ...]], View] = {}
    examples = {}
    for placement in sorted(placements, key=lambda placement: -placement.sighting.seen):
        thing, sighting, keys = placement.thing, placement.sighting, tuple(placement.keys)
        # Where its name would let in another thing's series, its targets must pick it.
        if sighting.of_target and len(claims[keys, row(keys, placement)]) > 1:
            keys += tuple(key for key in ("job", "instance") if key in sighting.labels and key not in keys)
        if not (view := views.get((thing, keys))):
            view = views[thing, keys] = View(convention, list(keys), [], sighting.interval)
            examples[id(view)] = sighting.labels
            thing.views.append(view)
        if sighting.seen == NOW:
            view.interval = min(view.interval, sighting.interval)
        if (values := list(row(keys, placement))) not in view.rows:
            view.rows.append(values)
    return examples
