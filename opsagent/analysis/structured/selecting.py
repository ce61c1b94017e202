"""Which metric a name means, and which of its series. Whatever is not known is refused with near matches."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache

from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.promql import equals, label_name, quote, select
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.readings import Entity
from opsagent.language.vocabulary import table
from opsagent.map import conventions
from opsagent.map.records import Catalog, Family, Metric, Service
from opsagent.map.search import search_metrics, terms_of

_CLAUSE = re.compile(
    r"""\s*"?([^\s=!~,"]+)"?\s*(=~|!~|!=|==?)\s*("(?:[^"\\]|\\.)*+"|'[^']*+'|[^,]*+)\s*(?:,|$)"""
)
_MOST_LABELS = 12


class AmbiguousError(InvalidCallError):
    def __init__(self, name: str, candidates: list[str]) -> None:
        super().__init__(f"{name!r} could be any of {len(candidates):,} metrics.")
        self.candidates = candidates


@dataclass
class Selection:
    name: str
    metric: Metric
    matchers: list[str] = field(default_factory=list)
    subject: Entity | None = None
    fixed: dict[str, str] = field(default_factory=dict)
    """The labels that the caller held to one value, which belong to the subject's name."""
    errors: str = ""
    """The matchers for failures, where the name asked for those."""
    statistic: str = ""
    """Such as p99, where the name asked for one."""
    ignored: list[str] = field(default_factory=list)


class Selector:
    def __init__(self, prometheus: Prometheus, catalog: Catalog, at: datetime, seconds: float) -> None:
        self._catalog = catalog
        start = at - timedelta(seconds=max(seconds, 86400))
        self._index = cache(lambda path, *selectors: list(prometheus.index(path, start, at, *selectors)))

    def labels(self, selection: Selection) -> list[str]:
        return [one for one in self._index("labels", select(self._stored(selection))) if one != "__name__"]

    def values(self, selection: Selection, label: str) -> list[str]:
        return self._index(f"label/{_in_a_path(label)}/values", select(self._stored(selection)))

    def _stored(self, selection: Selection) -> str:
        return selection.name + "_count" * (selection.metric.type in ("histogram", "summary"))

    def choose(self, name: str, subject: str) -> Selection:
        catalog, name = self._catalog, name.strip()
        if subject and not (catalog.service(subject) or catalog.host(subject)):
            raise catalog.unknown(subject, "service or host")
        if exact := next((one for one in (name, f"{name}_total") if one in catalog.metrics), None):
            family = exact.removesuffix("_bucket")
            return self._narrowed(
                Selection(family, catalog.metrics.get(family) or catalog.metrics[exact]), subject
            )
        tokens = re.findall(r"[^\s,?]+", re.sub(r"'s\b", "", name))
        named = [token for token in tokens if catalog.service(token) or catalog.host(token)]
        rest = " ".join(token for token in tokens if token not in named)
        subjects = list(dict.fromkeys(filter(None, [subject, *named])))
        service = next(filter(None, map(catalog.service, subjects)), None)
        if service and (signal := self._signal(service, rest)):
            return self._narrowed(signal, *subjects)
        if re.fullmatch(r"\w+[_:.][\w:.]+", name, re.ASCII):
            holding = [one for one in catalog.metrics if name.lower() in one.lower()]
            if len(holding) > 1:
                raise AmbiguousError(name, holding)
            raise InvalidCallError(
                f"Prometheus has no metric {name!r}. {suggest(name, holding or catalog.metrics)}"
            )
        return self._by_words(name, tokens, subject, named)

    def _signal(self, service: Service, text: str) -> Selection | None:
        """Words such as `error rate` mean a service's own metric, whatever its name."""
        concepts, said = table("concepts"), set()
        for concept in ("error", "latency", "request", "rate", "p50", "p90", "p95", "p99"):
            for word in sorted(concepts[concept], key=len, reverse=True):
                pattern = rf"(?<![a-z\d]){re.escape(word)}s?(?![a-z\d])"
                text, found = re.subn(pattern, " ", text.lower())
                said |= {concept} if found else set()
        statistic = next((one for one in said if one.startswith("p")), "")
        family = service.latency if "latency" in said or statistic else service.requests
        if terms_of(text) or not said - {"rate"} or not family or family.metric not in self._catalog.metrics:
            return None
        selection = Selection(family.metric, self._catalog.metrics[family.metric], statistic=statistic)
        if "error" in said:
            if not service.errors or family is not service.requests:
                return None
            selection.errors = service.errors
        return selection

    def _by_words(self, name: str, tokens: list[str], subject: str, named: list[str]) -> Selection:
        metrics = self._catalog.metrics
        for one in filter(None, [subject, *named]):
            # A word such as `redis` may be a part of the metric's name, and only by chance a service's too.
            if scope := self._scope(one):
                its = {
                    re.sub("_bucket$", "", stored)
                    for stored in self._index("label/__name__/values", f"{{{scope}}}")
                }
                narrower = {
                    key: metric for key, metric in metrics.items() if key in its or f"{key}_count" in its
                }
                metrics = narrower if narrower or one == subject else metrics
        whole = _without_parts(metrics)
        text = " ".join(token for token in tokens if token not in named) or name
        matches = search_metrics(whole, text) if terms_of(text) else []
        if not matches:
            where = f" of {subject}" if subject else ""
            raise InvalidCallError(
                f"No metric{where} matches {name!r}. {suggest(name.replace(' ', '_'), whole)}"
            )
        most = max(len(one.terms) for one in matches)
        best = [one for one in matches if len(one.terms) == most]
        best = [one for one in best if one.is_whole] or best
        if len(best) > 1:
            raise AmbiguousError(name, [one.name for one in best])
        selection = self._narrowed(Selection(best[0].name, metrics[best[0].name]), subject, *named)
        for token in tokens:
            if token not in named and not (
                terms_of(token).keys() <= best[0].terms or self._hold(selection, token)
            ):
                selection.ignored += terms_of(token).keys() - best[0].terms
        if len(selection.ignored) >= most:
            raise InvalidCallError(f"No metric matches {name!r}. The nearest is {selection.name}.")
        return selection

    def _hold(self, selection: Selection, word: str) -> bool:
        """Makes a matcher of a word that is a label's value."""
        for label in self.labels(selection)[:_MOST_LABELS]:
            for value in self.values(selection, label):
                if conventions.folded(value) == conventions.folded(word):
                    selection.matchers.append(equals(label, value))
                    selection.fixed[label] = value
                    return True
        return False

    def _scope(self, subject: str) -> str:
        if service := self._catalog.service(subject):
            return service.scope
        host = self._catalog.host(subject)
        return equals("instance", *self._catalog.instances_on(host.name)) if host else ""

    def _narrowed(self, selection: Selection, *subjects: str) -> Selection:
        for name in dict.fromkeys(filter(None, subjects)):
            if service := self._catalog.service(name):
                own = [
                    one
                    for one in (service.requests, service.latency)
                    if one and selection.name.startswith(one.metric.removesuffix("_count"))
                ]
                selection.matchers += own[0].matchers if own else [service.scope or equals("job", name)]
                selection.subject = service.entity
            elif host := self._catalog.host(name):
                selection.matchers.append(self._scope(name))
                selection.subject = Entity("host", host.name, selection.subject, host.aliases)
        selection.matchers = list(dict.fromkeys(filter(None, selection.matchers)))
        return selection

    def families(self, selection: Selection) -> list[tuple[Service, Family]]:
        """The services whose requests or latency it is: the subject alone, where that is one."""
        named = (
            {one.name for one in selection.subject.lineage if one.kind == "service"}
            if selection.subject
            else set()
        )
        return [
            (service, family)
            for service in self._catalog.services.values()
            for family in (service.requests, service.latency)
            if family
            and family.metric.removesuffix("_count") == selection.name.removesuffix("_count")
            and named <= {service.name}
        ]

    def version_source(self, selection: Selection) -> tuple[str, str] | None:
        """The info metric of its instances that has their version, and the label."""
        scope = equals("job", *self.values(selection, "job") or [""])
        scope = next((service.scope for service, _ in self.families(selection) if selection.subject), scope)
        names = self._catalog.versions.keys() & self._index("label/__name__/values", f"{{{scope}}}")
        best = min(names, key=conventions.version_metric_order, default=None)
        return (best, self._catalog.versions[best]) if best else None

    def label(self, selection: Selection, word: str) -> str:
        """A label by its own name, or by its part: service, host, route, status or version."""
        labels = self.labels(selection)
        if word in labels:
            return word
        families = [family for _, family in self.families(selection)]
        routes = [*(one.route for one in families), conventions.route_label(dict.fromkeys(labels, ""))]
        statuses = [*(one.status for one in families), *filter(conventions.is_status_label, labels)]
        roles: dict[str, Sequence[str | None]] = {
            "service": [
                self._catalog.service_label,
                *(one.label for one in families),
                *conventions.SERVICE_LABELS,
            ],
            "host": [*conventions.HOST_LABELS, "instance"],
            "version": [conventions.version_label(labels)],
            **dict.fromkeys(("route", "path", "endpoint", "handler"), routes),
            **dict.fromkeys(("status", "code"), statuses),
        }
        lower = word.lower()
        for one in (
            lower,
            lower.removesuffix("s"),
            *roles.get(lower, roles.get(lower.removesuffix("s"), ())),
        ):
            if one and one in labels:
                return one
        raise InvalidCallError(f"{selection.name} has no label {word!r}. {suggest(word, labels)}")

    def matchers(self, selection: Selection, text: str, may_be_absent: bool = False) -> list[str]:
        """From `job=api,code=5xx`. A status that has not occurred yet `may_be_absent`."""
        inside, found = text.strip().removeprefix("{").removesuffix("}").strip(), []
        if _CLAUSE.sub("", inside):
            raise InvalidCallError(f"Write labels as job=api,code=5xx, not {text!r}.")
        for word, operator, written in _CLAUSE.findall(inside):
            value = written.strip()
            if value[:1] in ("'", '"') and value[-1:] == value[:1]:
                value = value[1:-1].replace('\\"', '"').replace("\\\\", "\\")
            if word in ("service", "host") and operator[0] == "=" and word not in self.labels(selection):
                if not (self._catalog.service(value) or self._catalog.host(value)):
                    raise self._catalog.unknown(value, word)
                narrowed = self._narrowed(
                    Selection(selection.name, selection.metric, subject=selection.subject), value
                )
                found += narrowed.matchers
                selection.subject = selection.subject if may_be_absent else narrowed.subject
            else:
                found.append(
                    self._matcher(selection, self.label(selection, word), operator, value, may_be_absent)
                )
        return found

    def _matcher(
        self, selection: Selection, label: str, operator: str, value: str, may_be_absent: bool
    ) -> str:
        known, is_negative = self.values(selection, label), operator[0] == "!"
        if "~" in operator:
            pattern = value
        elif value in known or not value:
            if not (is_negative or may_be_absent):
                selection.fixed[label] = value
            return label_name(label) + ("!=" if is_negative else "=") + quote(value)
        elif label == "instance" and (host := self._catalog.host(value)) and ":" not in value:
            pattern = "|".join(map(re.escape, self._catalog.instances_on(host.name)))
        else:
            classes = "class" in conventions.words_of(label)
            pattern = "|".join(
                one[0] + ".." * (not classes) if re.fullmatch("[1-5](xx|XX)", one) else re.escape(one)
                for one in value.split("|")
            )
        matcher = label_name(label) + ("!~" if is_negative else "=~") + quote(pattern)
        is_a_status = bool(re.fullmatch(r"[\d.|]+", pattern)) and any(one[:1].isdigit() for one in known)
        # The server judges a pattern: it has another dialect, and cannot be made to backtrack for ever.
        if not (
            is_negative
            or (may_be_absent and is_a_status)
            or self._index("labels", select(self._stored(selection), matcher))
        ):
            raise InvalidCallError(
                f"No series of {selection.name} has {label}={value!r}. {suggest(value, known)}"
            )
        return matcher


def _without_parts(metrics: dict[str, Metric]) -> dict[str, Metric]:
    """A histogram once, and not its buckets, sum and count as well."""
    stems = {name: re.sub("_(bucket|sum|count)$", "", name) for name in metrics}
    return {
        name: metric for name, metric in metrics.items() if stems[name] == name or stems[name] not in metrics
    }


def _in_a_path(label: str) -> str:
    """Prometheus 3's escape for a label's name that has dots or the like."""
    if label_name(label) == label:
        return label
    return "U__" + re.sub("[^A-Za-z0-9]", lambda one: "__" if one[0] == "_" else f"_{ord(one[0]):x}_", label)
