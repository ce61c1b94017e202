"""One host or all of them, now or on one day: where to look, and what is missing there."""

import math
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from urllib.parse import urlsplit

from opsagent.analysis.fleet.day import Day
from opsagent.clients.machine import is_this_machine, machine_name
from opsagent.clients.prometheus.client import LOOKBACK_SECONDS, Prometheus, Series, any_of
from opsagent.core.errors import InvalidCallError
from opsagent.core.text import first_few
from opsagent.language.amounts import span
from opsagent.map.hosts import NODE_METRICS, Directory
from opsagent.map.names import means_all

STALE_SECONDS = 180
DAY_STEP_SECONDS = 60
FLEET_STEP_SECONDS = 300
COVERED_SHARE = 0.9
"""With data for less of a day than this, its mean and peak are partial."""
_RECENT = timedelta(days=7)
"""How far back a name is looked for that the window lacks. A store may hold years, and is slow to list them."""

Key = tuple[str, str]
"""An instance, and a mount point or empty text."""


def key_of(series: Series) -> Key:
    return series.labels.get("instance", ""), series.labels.get("mountpoint", "")


class View:
    def __init__(self, prometheus: Prometheus, host: str, day: Day | None, now: datetime) -> None:
        self.prometheus, self.day, self.now = prometheus, day, now.astimezone(UTC)
        self.zone = now.tzinfo or UTC
        self.looks_back = DAY_STEP_SECONDS
        """Seconds that the measure reads back. So much of a day is skipped: it would tell of the day before."""
        self._gaps: list[str] = []
        self.is_fleet = means_all(host)
        self._start, self._end = (day.start, day.end) if day else (self.now - timedelta(hours=1), self.now)
        self._directory = Directory.read(prometheus, self._start, self._end)
        self._current: set[str] | None = None
        self._instances = [] if self.is_fleet else self._find(host)
        self.where = 'instance!=""' if self.is_fleet else f"instance=~{any_of(self._instances)}"
        self.host = (
            "all hosts" if self.is_fleet else machine_name() if is_this_machine(host) else host.strip()
        )

    @property
    def when(self) -> str:
        return f"on {self.day.name}{'' if self.day.over else ' so far'}" if self.day else ""

    @property
    def subject(self) -> str:
        return f"{self.host} {self.when}".strip()

    @property
    def missing(self) -> list[str]:
        """A sentence for each thing found missing or stale so far."""
        return [*self._gaps, *self.prometheus.warnings]

    def name(self, instance: str) -> str:
        return self._directory.names.get(instance, instance) if self.is_fleet else self.host

    def _find(self, host: str) -> list[str]:
        found = self._matching(self._directory, host)
        if not found:
            # A host that is down, or was not there that day, has no data. That is not a slip in its name.
            lately = Directory.read(self.prometheus, self.now - _RECENT, self.now, "up")
            if not (found := self._matching(lately, host)):
                known = self._directory if self._directory.nodenames else lately
                raise known.unknown(machine_name() if is_this_machine(host) else host)
        if len(found) > 1:
            # The index also lists an address that the host has since left.
            window = f"[{self.day.seconds if self.day else LOOKBACK_SECONDS}s]"
            seen = " or ".join(
                f"count_over_time({name}{{instance=~{any_of(found)}}}{window})" for name in NODE_METRICS
            )
            live = sorted(
                key_of(one)[0] for one in self.prometheus.query(f"count by (instance) ({seen})", self._end)
            )
            if len(live) > 1:
                raise InvalidCallError(
                    f"{host or machine_name()!r} could be {some(live)}. Give one of these."
                )
            return live or found
        return found

    def _matching(self, directory: Directory, host: str) -> list[str]:
        if not is_this_machine(host):
            return directory.matching(host)
        if found := directory.matching(machine_name()):
            return found
        # To Prometheus, localhost is the machine that it runs on.
        if not is_this_machine(urlsplit(self.prometheus.url).hostname or ""):
            return []
        loopback = directory.matching("localhost") or directory.matching("127.0.0.1")
        return [instance for instance in loopback if not directory.nodenames[instance]]

    def check_freshness(self, metric: str) -> None:
        """Note who is down or stale. From here on, `read` leaves out hosts that no longer send the metric."""
        selector = f"{metric}{{{self.where}}}"
        ages = self._by_instance(f"min by (instance) (time() - timestamp({selector}))")
        self._current = set(ages)
        # In the fleet, only the targets of jobs that scrape hosts.
        peers = f" and on (job) last_over_time({selector}[1h])" if self.is_fleet else ""
        down = self._by_instance(f"max by (instance) (up{{{self.where}}}{peers}) == 0")
        if down:
            self._gaps.append(f"Prometheus cannot scrape {self._some(list(down))}, which may be down.")
        if stale := [instance for instance, age in ages.items() if age > STALE_SECONDS]:
            age = span(round(max(ages.values())))
            self._gaps.append(f"The figures of {self._some(stale)} are stale: {age} old.")
        if self.is_fleet:
            recent = self._by_instance(f"count by (instance) (last_over_time({selector}[1h]))")
            if gone := [instance for instance in recent if instance not in ages and instance not in down]:
                self._gaps.append(f"No current data from {self._some(gone)}.")

    def check_mounts(self, query: str) -> dict[Key, float]:
        """Note, and return, the mounts that the query finds unreadable."""
        if broken := self.read(query):
            places = some([f"{mount} on {self.name(instance)}" for instance, mount in sorted(broken)])
            self._gaps.append(f"node_exporter cannot read {places}; the mount may be hung.")
        return broken

    def _by_instance(self, query: str) -> dict[str, float]:
        return {key_of(series)[0]: series.value for series in self.prometheus.query(query)}

    def _some(self, instances: list[str]) -> str:
        return some(sorted(set(map(self.name, instances))))

    def over_day(self, function: str, query: str) -> str:
        """`function` is avg, max, min or count."""
        assert self.day
        seconds = max(1, self.day.seconds - max(LOOKBACK_SECONDS, self.looks_back))
        step = FLEET_STEP_SECONDS if self.is_fleet else DAY_STEP_SECONDS
        return f"{function}_over_time(({query})[{seconds}s:{step}s])"

    def typical(self, query: str) -> str:
        """The present value, or the day's mean."""
        return self.over_day("avg", query) if self.day else query

    def read(self, query: str) -> dict[Key, float]:
        found = self.prometheus.query(query, self.day.end if self.day else None)
        return {
            key_of(series): series.value
            for series in found
            if math.isfinite(series.value) and (self._current is None or key_of(series)[0] in self._current)
        }

    def read_one(self, query: str) -> float | None:
        return next(iter(self.read(query).values()), None)

    def day_points(self, query: str) -> list[tuple[float, float]]:
        """A query with one series, minute by minute. Notes a day that is only partly covered."""
        assert self.day
        first = min(self.day.start + timedelta(seconds=self.looks_back), self.day.end)
        found = self.prometheus.query_range(query, first, self.day.end, DAY_STEP_SECONDS)
        points = [point for series in found for point in series.points if math.isfinite(point[1])]
        if not points or (self.day.over and points[-1][0] <= self.day.start.timestamp() + LOOKBACK_SECONDS):
            return []  # at most an echo of the day before
        steps = (after - before for (before, _), (after, _) in pairwise(points))
        covered = DAY_STEP_SECONDS + sum(
            step for step in steps if step <= max(LOOKBACK_SECONDS, self.looks_back)
        )
        if covered < COVERED_SHARE * (self.day.seconds - self.looks_back):
            self._gaps.append(f"There is data for only {span(covered)} of that day.")
        return points

    def check_coverage(self, query: str) -> None:
        """Note the fleet's hosts that have data for only a part of the day."""
        assert self.day
        counts = self.read(f"max by (instance) ({self.over_day('count', query)})")
        enough = COVERED_SHARE * ((self.day.seconds - self.looks_back) // FLEET_STEP_SECONDS - 1)
        if thin := [instance for (instance, _), count in counts.items() if count < enough]:
            self._gaps.append(f"There is data for only part of that day from {self._some(thin)}.")


def some(names: list[str]) -> str:
    return first_few(names, 4)
