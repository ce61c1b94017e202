"""Chooses what the model studies next, since a CPU has time for only a part of the episodes."""

import sys
import zlib
from collections import Counter
from dataclasses import dataclass
from random import Random

from opsagent.models.base import Job
from training import corpus, samples
from training.corpus import Episode, Site
from training.samples import Listing, Said

# How many times an episode is studied for each time that an invented one is.
_WEIGHTS = {"invented": 1, "recorded": 5, "corrected": 12}
# Many mistakes are in the first call, and a question with its call is a fifth as long as a whole episode.
_WHOLE, _OPENINGS = 10, 12
_CONDITIONS = 30
_ONE_SET_ASIDE_IN = 40
_LONGEST_CHARS = 2600


@dataclass(frozen=True)
class Lesson:
    """Samples under one tool list, which is then read once for them all."""

    listing: Listing
    samples: list[list[Said]]


class Syllabus:
    def __init__(self, seen: Counter[str], job: Job = "answers") -> None:
        """`seen` counts what was studied, and is kept up."""
        self._seen = seen
        self._job = job
        self._chance = Random(seen.total())
        self._told: set[str] = set()
        self._sites: list[tuple[Site, int]] = []

    def lessons(self, count: int) -> list[Lesson]:
        """The files are read anew, so episodes can be added while it trains."""
        self._read()
        lessons = []
        for _ in range(count):
            needs = [sum(self._need(one, weight) for one in _studied(site)) for site, weight in self._sites]
            [(site, _)] = self._chance.choices(self._sites, needs)
            counts = (_CONDITIONS, 0) if site.states_conditions else (_WHOLE, _OPENINGS)
            whole, openings = (
                self._least_seen(site, "whole", counts[0]),
                self._least_seen(site, "", counts[1]),
            )
            lessons.append(self._lesson(site, whole, openings))
        return lessons

    def test(self, most: int) -> list[Lesson]:
        """Episodes that are never studied, the same ones each time."""
        self._read()
        self._chance = Random(0)
        lessons: list[Lesson] = []
        for site, _ in sorted(self._sites, key=lambda pair: (-pair[1], -len(pair[0].episodes))):
            if (aside := [one for one in site.episodes if _is_set_aside(one)][:most]) and most:
                lessons.append(self._lesson(site, aside, []))
                most -= len(aside)
        return lessons

    def _read(self) -> None:
        complaints: list[str] = []
        self._sites = [
            (site, _WEIGHTS.get(file.parent.name, max(_WEIGHTS.values())))
            for file in sorted(corpus.EPISODES.rglob("*.txt"))
            for site in corpus.read(file, complaints)
            if site.states_conditions == (self._job == "conditions")
        ]
        for complaint in sorted(set(complaints) - self._told)[:5]:
            print(f"Left out: {complaint}", file=sys.stderr)
        self._told |= set(complaints)

    def _need(self, episode: Episode, weight: int) -> float:
        return (
            weight / (1 + self._seen[_key(episode, "" if _is_an_opening(episode) else "whole")] / weight) ** 2
        )

    def _least_seen(self, site: Site, part: str, count: int) -> list[Episode]:
        def turn(episode: Episode) -> float:
            # What takes several turns can be learnt only whole.
            is_long = bool(part and (episode[1:] or episode[0].turns[1:]))
            return self._seen[_key(episode, part)] + self._chance.random() * (0.4 if is_long else 1)

        fitting = [one for one in _studied(site) if not (part and _is_an_opening(one))]
        chosen = sorted(fitting, key=turn)[:count]
        self._seen.update(_key(episode, part) for episode in chosen)
        return chosen

    def _lesson(self, site: Site, whole: list[Episode], openings: list[Episode]) -> Lesson:
        strangers = {name: tool for other, _ in self._sites for name, tool in other.tools.items()}
        listing = samples.listing(site, whole + openings, strangers, self._chance)
        made = [list(samples.messages(one, site, listing, self._chance)) for one in whole + openings]
        made[len(whole) :] = [said[:2] for said in made[len(whole) :]]
        for said in made:
            while said and (not said[-1].is_taught or sum(len(one.text) for one in said) > _LONGEST_CHARS):
                said.pop()
        return Lesson(listing, [said for said in made if said])


def _key(episode: Episode, part: str) -> str:
    return f"{part} {episode[0].asks[0]}"


def _is_an_opening(episode: Episode) -> bool:
    """It is cut at its first call, so it would only take the place of an episode that has results."""
    return episode[0].end == "cut" and not episode[0].turns[1:]


def _is_set_aside(episode: Episode) -> bool:
    return not zlib.crc32(episode[0].asks[0].encode()) % _ONE_SET_ASIDE_IN


def _studied(site: Site) -> list[Episode]:
    return [episode for episode in site.episodes if not _is_set_aside(episode)]
