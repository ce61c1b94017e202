"""The postgres pack's functions. Each runs the SQL file of its name, and its YAML file declares the readings."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from opsagent.clients.databases.postgres import Postgres
from opsagent.clients.databases.sql_text import without_values
from opsagent.core.errors import ToolError
from opsagent.core.readings import Json
from opsagent.language import amounts
from opsagent.tools.context import Context
from opsagent.tools.databases import Clients, aged, by_age, by_fullness, usage
from opsagent.tools.packs import settings_of
from opsagent.tools.refusals import reports_refusal

_LONG_OPEN_SECONDS = 5
# The server starts a failed worker again every 5 s, so one that is older than this works.
_SETTLED_SECONDS = 3


@reports_refusal("postgres", share_used="connections_used")
def connections(context: Context) -> Json:
    found = _ask(context, "connections")
    rows, most = found["clients"], found["max_connections"]
    # This session counts towards the server's limit, but must not make its own role look full.
    others = [row for row in rows if not row["is_own"]]
    server = usage("postgres", "max_connections", most, _clients(rows))
    if server["used"] >= most - found["reserved"]:
        setting = f"max_connections is {most}, of which {found['reserved']} are reserved"
        server = usage("postgres", setting, most - found["reserved"], _clients(rows))
    limits = [
        usage(f"postgres {kind} {name}", "its CONNECTION LIMIT", limit, _clients(own))
        for kind, column in (("role", "user"), ("database", "database"))
        for name, limit in found[f"{kind}s"].items()
        if (own := [row for row in others if row[column] == name])
    ]
    in_transaction = [row for row in rows if (row["state"] or "").startswith("idle in transaction")]
    return {
        "connections": server["used"],
        "max_connections": most,
        "used_percent": server["used_percent"],
        "idle_in_transaction": sum(row["connections"] for row in in_transaction),
        **by_fullness(server, limits),
        "clients": [{key: row[key] for key in row if key != "is_own"} for row in others[:10]],
    }


@reports_refusal("postgres")
def locks(context: Context) -> Json:
    found = _ask(context, "locks")
    for holder in found["holders"]:
        open_seconds = holder.pop("open_seconds") or 0
        holder |= aged(open_seconds, context.config.now())
        holder["locked"] = _locked(context, holder.pop("lock"))
        holder["query"] = without_values(holder["query"] or "", "postgres") or "none"
        holder["session"] = holder["pid"] or None
        if open_seconds > _LONG_OPEN_SECONDS and (holder["blocking_seconds"] or 0) <= 1:
            holder["state"] = "degraded (long open, and others wait for it)"
    return found


@reports_refusal("postgres")
def long_queries(context: Context, seconds: int) -> Json:
    found = _ask(context, "long_queries", seconds=seconds)
    for session in found["sessions"]:
        session |= aged(session["age_seconds"], context.config.now())
        session["query"] = without_values(session["query"] or "", "postgres") or "none"
    return by_age(found["count"], found["sessions"])


@reports_refusal("postgres")
def replication(context: Context) -> Json:
    found = _ask(context, "replication")
    for slot in found["slots"]:
        slot["kept"] = amounts.size(slot["kept_bytes"] or 0)
    for subscription in found["subscriptions"]:
        subscription["state"] = _subscription_state(context, subscription)
    return found


@reports_refusal("postgres")
def sizes(context: Context) -> Json:
    found = _ask(context, "sizes")
    # With no size, so that the largest of the others cannot pass for the largest of all.
    found["largest"] += [{"name": name, "size_bytes": None} for name in found["locked"]]
    return found | {"locked": ", ".join(found["locked"]) or None}


def _clients(rows: list[Json]) -> list[Clients]:
    return [
        Clients(row["user"], row["address"], (row["state"] or "").startswith("idle"), row["connections"])
        for row in rows
    ]


def _locked(context: Context, lock: Json) -> str:
    if not lock["relation"]:
        return {"advisory": "an advisory key", "virtualxid": "its transaction"}.get(
            lock["type"], lock["type"]
        )
    name = f"the relation {lock['relation']}"
    # Only a table's own database knows its name, and this role may not be let in there.
    with suppress(ToolError):
        name = _server(context).ask(
            f"SELECT to_jsonb({lock['relation']:d}::regclass::text)", lock["database"]
        )
    return f"{'' if lock['type'] == 'relation' else 'rows of '}{name} in {lock['database']}"


def _subscription_state(context: Context, subscription: Json) -> str:
    errors, running = subscription["apply_errors"], subscription["running_seconds"]
    if not subscription["is_enabled"]:
        return f"down (disabled, after {errors} errors)" if errors else "down (disabled)"
    if running is None or (errors and running < _SETTLED_SECONDS):
        return f"down (its worker does not stay up, with {errors} errors so far; the server's log says why)"
    if subscription["sync_errors"]:
        uncopied = _server(context).ask(
            "SELECT count(*) FROM pg_subscription_rel"
            f" WHERE srsubid = {subscription['id']:d} AND srsubstate IN ('i', 'd')",
            subscription["database"],
        )
        if uncopied:
            return f"degraded (the first copy of {uncopied} of its tables fails; the server's log says why)"
    return "streaming"


def _ask(context: Context, name: str, **numbers: int) -> Any:
    variables = "".join(f"\\set {key} {value:d}\n" for key, value in numbers.items())
    return _server(context).ask(variables + Path(__file__).with_name(f"{name}.sql").read_text("utf-8"))


def _server(context: Context) -> Postgres:
    return Postgres(context.config, context.deadline, settings_of("postgres", context.config))
