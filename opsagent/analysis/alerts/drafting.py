"""Turns what was asked into a silence that is no wider, or refuses it."""

import getpass
import os
import socket
from datetime import UTC, timedelta

from opsagent.analysis.alerts.evaluation import AlertingRules
from opsagent.analysis.alerts.firing import Alert, from_alertmanager, with_known_names
from opsagent.analysis.alerts.matchers import Matcher, parse_matchers
from opsagent.analysis.alerts.silences import Silence
from opsagent.clients.prometheus.addresses import Address
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.text import one_line
from opsagent.language.times import parse_duration


def current_alerts(config: Config, deadline: Deadline) -> list[Alert]:
    """All that Alertmanager holds, silenced or not."""
    found = from_alertmanager(config.settings.alertmanager, deadline).with_muted()
    return with_known_names(found, config, deadline).firing


def draft(
    config: Config,
    deadline: Deadline,
    name: str,
    duration: str,
    where: str = "",
    subject: str = "",
    comment: str = "",
) -> tuple[Silence, list[Alert]]:
    """The silence, and the alerts that it would cover now."""
    narrowing, alerts = _exact(where), current_alerts(config, deadline)
    name = _spelt(name.strip(), alerts, config, deadline)
    named = [one for one in alerts if one.labels.get("alertname") == name]
    for matcher in narrowing:
        _check_against(matcher, named)
    if subject.strip():
        narrowing += _naming(subject.strip(), name, named)
    now = config.now().replace(microsecond=0)
    silence = Silence(
        tuple(dict.fromkeys([Matcher("alertname", name), *narrowing])),
        now,
        # In UTC, since local clocks jump.
        now.astimezone(UTC) + timedelta(seconds=round(parse_duration(duration))),
        _author(),
        one_line(comment, 1000) or "Silenced with opsagent; no reason was given",
    )
    return silence, silence.matching(alerts)


def _exact(where: str) -> list[Matcher]:
    matchers = parse_matchers(where)
    if where and not matchers:
        raise InvalidCallError("`where` names no label. Give label=value, or leave it out.")
    for one in matchers:
        if one.operator != "=" or not one.value.strip():
            raise InvalidCallError(
                f"A silence takes only label=value, which can't match more than it shows. Not {one}."
            )
        if one.label == "alertname" or sum(other.label == one.label for other in matchers) > 1:
            raise InvalidCallError(f"{one.label} is given twice. Make a silence for each value.")
    return matchers


def _spelt(name: str, alerts: list[Alert], config: Config, deadline: Deadline) -> str:
    """As the alert or its rule has it. A silence for a misspelt name would look made, and quiet nothing."""
    known = {one.labels["alertname"] for one in alerts if "alertname" in one.labels}
    if not any(one.casefold() == name.casefold() for one in known) and config.settings.prometheus.url:
        from opsagent.clients.prometheus.client import Prometheus

        with Prometheus(config.settings.prometheus, deadline) as prometheus:
            known |= AlertingRules.read(prometheus).by_name.keys()
    fitting = [name] if name in known else [one for one in known if one.casefold() == name.casefold()]
    if len(fitting) != 1:
        raise InvalidCallError(f"No alert or rule is named {one_line(name, 100)!r}. {suggest(name, known)}")
    return fitting[0]


def _check_against(matcher: Matcher, named: list[Alert]) -> None:
    """Another value is allowed, as for a host that is about to be rebooted. A slip for one that fires is not."""
    if not named or any(matcher.matches(one.labels) for one in named):
        return
    if meant := [one for alert in named for one in _labels_naming(matcher.value, alert)]:
        raise InvalidCallError(f"No {named[0].name} alert has {matcher}. Did you mean {meant[0]}?")
    labels = {label for one in named for label in one.labels} - {"alertname"}
    if matcher.label not in labels:
        raise InvalidCallError(
            f"{named[0].name} has no label {matcher.label!r}. {suggest(matcher.label, labels)}"
        )


def _naming(subject: str, name: str, named: list[Alert]) -> list[Matcher]:
    """The one label by which the firing alerts name the subject."""
    options = {found[0] for alert in named if (found := _labels_naming(subject, alert))}
    if len(options) > 1:
        listed = " or ".join(sorted(map(str, options))[:5])
        raise InvalidCallError(f"{subject} could be {listed}. Give one of them as `where`.")
    if not options:
        known = {one.name for alert in named for one in alert.subjects()}
        raise InvalidCallError(
            f"{name} is not firing for {one_line(subject, 100)!r}. {suggest(subject, known)} "
            "To silence it in advance, give its labels as `where`."
        )
    return list(options)


def _labels_naming(subject: str, alert: Alert) -> list[Matcher]:
    labels = {key: text for key, text in sorted(alert.labels.items()) if key != "alertname"}
    exact = [Matcher(key, text) for key, text in labels.items() if text.casefold() == subject.casefold()]
    addresses = [labels.get("instance", ""), alert.known.get("nodename", "")]
    if (
        not exact
        and alert.instance
        and any(Address.parse(subject).means(Address.parse(one)) for one in addresses if one)
    ):
        return [Matcher("instance", labels["instance"])]
    return exact


def _author() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = f"uid {os.getuid()}"
    return f"{user}@{socket.gethostname()} (opsagent)"
