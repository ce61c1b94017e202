"""What PostgreSQL and MySQL have in common: limits on connections, and sessions that are old."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from opsagent.core.readings import Json
from opsagent.language import amounts

_USED_UP = 0.95


@dataclass(frozen=True)
class Clients:
    """Connections that are alike."""

    user: str
    address: str
    is_idle: bool
    count: int


def largest_holders(counts: Counter[str]) -> str:
    """`app from 10.0.0.7 holds 80, batch from 10.0.0.9 holds 12`."""
    return ", ".join(f"{name} holds {count}" for name, count in counts.most_common(3))


def usage(name: str, setting: str, limit: int, clients: list[Clients]) -> Json:
    """Of the server's limit, or of a role's or a database's."""
    held: Counter[str] = Counter()
    idle: Counter[str] = Counter()
    for group in clients:
        held[f"{group.user} from {group.address}"] += group.count
        idle[group.user] += group.count if group.is_idle else 0
    used = held.total()
    user, idle_count = idle.most_common(1)[0] if idle else ("", 0)
    return {
        "name": name,
        "setting": setting,
        "used": used,
        "limit": limit,
        "used_percent": round(100 * used / limit, 1),
        "holders": largest_holders(held),
        # Ending idle sessions is a remedy only where they are what fills it.
        "idle_user": user if 3 * idle_count >= used else None,
    }


def by_fullness(server: Json, others: list[Json]) -> Json:
    """The limits that are used up, and the rest: the server's, and those of the fullest roles."""
    limits = [server, *sorted(others, key=lambda limit: -limit["used_percent"])[:3]]
    used_up = [limit for limit in limits if limit["used"] > _USED_UP * limit["limit"]]
    return {"used_up": used_up, "limits": [limit for limit in limits if limit not in used_up]}


def aged(seconds: float, now: datetime) -> Json:
    return {
        "age": amounts.span(round(seconds)),
        "began": (now - timedelta(seconds=seconds)).isoformat("T", "seconds"),
    }


def by_age(count: int, sessions: list[Json]) -> Json:
    """`sessions` come oldest first, and say whether they wait for a lock."""
    running = [session for session in sessions if not session["is_blocked"]]
    waiting = [session for session in sessions if session["is_blocked"]]
    return {"count": count, "oldest": running[:3], "waiting": waiting[:1], "others": running[3:6]}
