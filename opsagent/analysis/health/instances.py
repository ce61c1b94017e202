"""Which of a service's instances answer, and which version each runs."""

from collections.abc import Iterable

from opsagent.clients.prometheus.batch import Answers
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.promql import by, equals, in_groups, select
from opsagent.map.conventions import version_metric_order
from opsagent.map.records import Catalog, Service


def liveness_metrics(catalog: Catalog) -> list[str]:
    """`up`, and those such as pg_up by which an exporter says that what it watches answers."""
    own = [name for name, one in catalog.metrics.items() if name.endswith("_up") and one.type == "gauge"]
    return ["up", *(name for name in own if not name.startswith(("node_", "kube_")))]


def liveness_queries(catalog: Catalog, scope: str) -> list[str]:
    return [select(name, scope) for name in liveness_metrics(catalog)]


def version_queries(catalog: Catalog, scope: str, over: str = "") -> list[str]:
    """Each gives a series per instance and version, now or in the time `over`."""
    naming = {one.requests.label for one in catalog.services.values() if one.requests}
    queries = []
    for label in sorted(set(catalog.versions.values())):
        for names in in_groups(name for name, its in catalog.versions.items() if its == label):
            series = f"{{{','.join(filter(None, [equals('__name__', *names), scope]))}}}"
            kept = by(["__name__", "job", "instance", label, *sorted(naming)])
            queries.append(f"count{kept}({f'last_over_time({series}[{over}])' if over else series})")
    return queries


def by_service(catalog: Catalog, answers: Answers, queries: Iterable[str]) -> dict[str, list[Series]]:
    found: dict[str, list[Series]] = {}
    for query in queries:
        for series in answers[query]:
            if service := catalog.service_of(series.labels):
                found.setdefault(service.name, []).append(series)
    return found


def telling_versions(catalog: Catalog, found: list[Series]) -> dict[tuple[str, str], list[Series]]:
    """By job and instance, the series of the one metric that best tells its version."""
    by_target: dict[tuple[str, str], list[Series]] = {}
    for series in found:
        if version_in(catalog, series):
            by_target.setdefault(
                (series.labels.get("job", ""), series.labels.get("instance", "")), []
            ).append(series)
    for target, its in by_target.items():
        names = {series.labels["__name__"] for series in its}
        best = min(names, key=version_metric_order)
        by_target[target] = [series for series in its if series.labels["__name__"] == best]
    return by_target


def version_in(catalog: Catalog, series: Series) -> str:
    return series.labels.get(catalog.versions.get(series.labels.get("__name__", ""), ""), "")


def instances_by_version(catalog: Catalog, found: list[Series]) -> dict[str, list[str]]:
    """The most widespread first."""
    versions: dict[str, list[str]] = {}
    for (_, instance), its in sorted(telling_versions(catalog, found).items()):
        for version in dict.fromkeys(version_in(catalog, series) for series in its):
            versions.setdefault(version, []).append(instance)
    return dict(sorted(versions.items(), key=lambda pair: -len(pair[1])))


def scope_of(services: list[Service]) -> str:
    return services[0].scope if len(services) == 1 else ""
