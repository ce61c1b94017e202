"""What the name of a key, a label or a column tells: a kind of thing, a quantity and its unit, or neither."""

import re
from functools import cache, lru_cache

from opsagent.language import vocabulary
from opsagent.tools.readings.units import in_base, is_unit

_KINDS = {
    kind: kind
    for kind in """host service instance mount process pod namespace node alert metric queue team container unit
    database table index topic cluster domain device interface job user region zone deployment volume bucket path
    endpoint owner certificate""".split()
} | {
    "hostname": "host", "server": "host", "app": "service", "application": "service", "db": "database",
    "datname": "database", "mountpoint": "mount", "mount_point": "mount", "mounted_on": "mount",
    "filesystem": "device", "username": "user", "command": "process", "alertname": "alert",
}  # fmt: skip
NAMING = ("name", "names", "label", "title", "key")
DURATIONS = frozenset("age ago delay duration elapsed lag latency old time uptime".split())
"""With one of these, `5m` is five minutes."""
BELONGS_TO = ("team", "owner", "host", "node", "cluster", "namespace")
LIMITS = ("limit", "threshold")
# Numbers that name something and measure nothing.
_IDENTIFIERS = frozenset(
    """id ids uid gid pid ppid tid oid uuid port ports version revision serial extension phone code sha hash
    timestamp epoch year build""".split()
)


@cache
def said(section: str) -> frozenset[str]:
    return frozenset(vocabulary.words(f"outputs.{section}"))


def words_of(key: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])", " ", key[:200])
    return re.findall(r"%|[^\W_]+", spaced.lower())


@lru_cache(1024)
def kind_of(key: str) -> str | None:
    """`host`, `hostName` and `primary_host` all hold a host."""
    words = words_of(key)
    if words[1:] and words[-1] == "name":
        words.pop()
    return _KINDS.get("_".join(words)) or (_KINDS.get(words[-1]) if words else None)


def kind_of_many(key: str) -> str | None:
    """What a list called `queues` holds."""
    return kind_of(key.removesuffix("s")) or kind_of(key.removesuffix("es"))


def is_identifier(key: str) -> bool:
    words = words_of(key)
    return bool(words) and (words[-1] in _IDENTIFIERS or words[-1] == "at")


@lru_cache(1024)
def quantity_and_unit(key: str) -> tuple[str, str | None]:
    """`latency_ms` is a latency in ms, and `days_left` a time_left in days."""
    words = words_of(key)
    if words[-2:-1] == ["per"] and is_unit(f"/{words[-1]}"):
        sized = words[:-2] and is_unit(words[-3]) and in_base(1, words[-3])[1] == "bytes"
        return "_".join(words[: -3 if sized else -2]), f"{words[-3] if sized else ''}/{words[-1]}"
    for n in dict.fromkeys((len(words) - 1, 0)) if words else ():
        word = words[n]
        # A ratio may be no share, `min` is mostly a minimum, and `errors_last_hour` is no duration.
        vague = word in ("ratio", "min", "count", "second", "minute", "hour", "day", "week", "month", "year")
        if vague or (len(word) == 1 and word not in "%s") or not is_unit(word):
            continue
        base = in_base(1, word)[1]
        if base == "seconds" and n and (words[n - 1].isdecimal() or words[n - 1] in ("last", "past")):
            continue
        rest = words[:n] + words[n + 1 :]
        if rest and n == 0 and base == "seconds":
            rest.insert(0, "time")
        return "_".join(rest), word
    return "_".join(word for word in words if word != "%"), None


def is_state(text: str) -> bool:
    state = " ".join(words_of(text))
    return any(state in said(f"{kind}_states") for kind in ("bad", "good", "other"))


def is_bad_state(quantity: str, value: str) -> bool:
    words = quantity.split("_")
    if value in ("true", "false"):
        return words[-1] in said("bad_states" if value == "true" else "good_states")
    # What follows a state in brackets is its reason: failed (exit code 1).
    state = " ".join(words_of(value.partition("(")[0]))
    is_bad = state in said("bad_states") or (state == "red" and words[-1] in ("status", "health"))
    return is_bad and not said("settings").intersection(words)
