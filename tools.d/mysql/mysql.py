"""The mysql pack's functions. Each returns plain data, and its YAML file declares the readings."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from fnmatch import fnmatchcase

from opsagent.clients.databases.client import RefusedError, Row
from opsagent.clients.databases.mysql import MySQL
from opsagent.clients.databases.sql_text import without_values
from opsagent.core.errors import ToolError
from opsagent.core.readings import Json
from opsagent.tools.context import Context
from opsagent.tools.databases import Clients, aged, by_age, by_fullness, usage
from opsagent.tools.packs import settings_of
from opsagent.tools.refusals import reports_refusal

# Reading innodb_trx fails without the PROCESS privilege, where the process list would silently hide other users.
_SESSIONS = """SELECT p.id AS id, p.user AS user, p.host AS host, p.db AS db, p.command AS command, p.state AS state,
  p.time AS time, TIMESTAMPDIFF(SECOND, trx_started, NOW()) AS open,
  IF(trx_state = 'LOCK WAIT', TIMESTAMPDIFF(SECOND, trx_wait_started, NOW()), NULL) AS row_wait
FROM information_schema.processlist p LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = p.id
WHERE p.command <> 'Daemon' AND p.id <> CONNECTION_ID()"""
_BLOCKED = re.compile(r"Waiting for (.*lock|table flush|table|tables)|User lock")

# Each of these gives who waits, who holds, and what.
_ROW_WAITS = """SELECT waiter.trx_mysql_thread_id AS waiter, holder.trx_mysql_thread_id AS holder,
  CONCAT('rows of ', REPLACE(name, '`', '')) AS locked
FROM ({waits}) waits JOIN information_schema.innodb_trx waiter ON waiter.trx_id = waiting
JOIN information_schema.innodb_trx holder ON holder.trx_id = holding AND holder.trx_lock_structs > 0
WHERE holder.trx_state <> 'LOCK WAIT' LIMIT 5000"""
_MYSQL_8_WAITS = """SELECT requesting_engine_transaction_id AS waiting, blocking_engine_transaction_id AS holding,
  CONCAT(object_schema, '.', object_name) AS name
FROM performance_schema.data_lock_waits
JOIN performance_schema.data_locks ON engine_lock_id = requesting_engine_lock_id"""
_INNODB_WAITS = """SELECT requesting_trx_id AS waiting, blocking_trx_id AS holding, lock_table AS name
FROM information_schema.innodb_lock_waits JOIN information_schema.innodb_locks ON lock_id = requested_lock_id"""
# Plain readers and writers do not stand in each other's way, nor do two intention locks.
_METADATA_WAITS = """SELECT DISTINCT waiter.processlist_id AS waiter, holder.processlist_id AS holder,
  IF(held.object_type = 'TABLE', CONCAT(held.object_schema, '.', held.object_name),
    IF(held.object_type LIKE 'USER%', 'a name, by GET_LOCK', 'the whole server or schema')) AS locked
FROM performance_schema.metadata_locks wanted JOIN performance_schema.metadata_locks held
  ON held.object_type = wanted.object_type AND held.object_schema <=> wanted.object_schema
  AND held.object_name <=> wanted.object_name AND held.owner_thread_id <> wanted.owner_thread_id
JOIN performance_schema.threads waiter ON waiter.thread_id = wanted.owner_thread_id
JOIN performance_schema.threads holder ON holder.thread_id = held.owner_thread_id
WHERE wanted.lock_status = 'PENDING' AND held.lock_status = 'GRANTED'
  AND NOT (held.lock_type IN ('SHARED_READ', 'SHARED_WRITE', 'INTENTION_EXCLUSIVE')
    AND wanted.lock_type IN ('SHARED_READ', 'SHARED_WRITE', 'INTENTION_EXCLUSIVE')) LIMIT 5000"""
# For a server that does not record those: it says who holds the name that the waiting query quotes.
_NAMED_WAITS = """SELECT id AS waiter, 'a name, by GET_LOCK' AS locked,
  IS_USED_LOCK(LEFT(SUBSTRING_INDEX(SUBSTRING_INDEX(info, '''', 2), '''', -1), 64)) AS holder
FROM information_schema.processlist WHERE state = 'User lock'"""
_LAST_STATEMENTS = """SELECT processlist_id AS id, LEFT(sql_text, 4000) AS query
FROM performance_schema.events_statements_current JOIN performance_schema.threads USING (thread_id)"""

_OWN_TABLES = """FROM information_schema.tables
WHERE table_type <> 'VIEW' AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')"""
_MOST_TABLES = 2000


@reports_refusal("mysql", share_used="connections_used")
def connections(context: Context) -> Json:
    server = _server(context)
    sessions = [session for session in _sessions(server).values() if session["user"] != "system user"]
    [limits] = server.ask("SELECT @@max_connections AS server, @@global.max_user_connections AS user")
    most = int(limits["server"])
    own = Clients("opsagent", "here", is_idle=False, count=1)
    total = usage("mysql", "max_connections", most, [*_clients(sessions), own])
    accounts, note = [], {}
    try:
        accounts = server.ask(
            "SELECT user AS user, host AS host, max_user_connections AS most FROM mysql.user"
        )
    except ToolError:
        note = {"note": "The limits of single users could not be read; that takes SELECT on mysql.user."}
    by_account = defaultdict(list)
    for session in sessions:
        by_account[_account(session, accounts)].append(session)
    users = [
        usage(f"mysql user {user}", "max_user_connections", limit, _clients(held))
        for (user, _, own_limit), held in by_account.items()
        if (limit := own_limit or int(limits["user"])) > 0
    ]
    counts = Counter((session["user"], session["address"], session["command"]) for session in sessions)
    return {
        "connections": total["used"],
        "max_connections": most,
        "used_percent": total["used_percent"],
        **by_fullness(total, users),
        "clients": [
            {"user": user, "address": address, "command": command, "count": count}
            for (user, address, command), count in counts.most_common(10)
        ],
        **note,
    }


@reports_refusal("mysql")
def locks(context: Context) -> Json:
    server, now = _server(context), context.config.now()
    sessions = _sessions(server)
    blocked = {number: session for number, session in sessions.items() if session["wait"] is not None}
    if not blocked:
        return {"blocked": 0, "holders": []}
    longest = max(blocked.values(), key=lambda session: session["wait"])
    queues, claim = _queues(server, sessions, blocked), "holds"
    if not queues and (suspect := _only_suspect(sessions, longest)):
        queues, claim = {suspect: dict.fromkeys(blocked, "what they wait for")}, "probably holds"
    holders = []
    for number, queue in queues.items():
        first = max(queue, key=lambda waiter: blocked[waiter]["wait"])
        # Those that wait behind a waiter name no holder of their own.
        behind = len(blocked) if len(queues) == 1 else len(queue)
        waiting = {"blocking": behind, "blocking_seconds": blocked[first]["wait"], "locked": queue[first]}
        holders.append(_shown(context, sessions[number]) | waiting | {"claim": claim})
    holders = sorted(holders, key=lambda holder: (-holder["blocking_seconds"], -holder["age_seconds"]))[:3]
    waiter = {"id": longest["id"]}
    _add_queries(server, [*holders, waiter])
    for holder in holders if claim != "holds" else []:
        holder["locked"] = f"what `{waiter['query']}` needs"
    return {
        "blocked": len(blocked),
        "wait_seconds": longest["wait"],
        "waiting_since": aged(longest["wait"], now)["began"],
        "waiting_for": "a row lock" if longest["row_wait"] else longest["state"],
        "waiting_query": waiter["query"],
        "holders": holders,
    }


@reports_refusal("mysql")
def long_queries(context: Context, seconds: int) -> Json:
    server = _server(context)
    busy = [session for session in _sessions(server).values() if _is_busy(session)]
    old = [session for session in busy if session["age"] >= seconds and session["user"] != "system user"]
    old.sort(key=lambda session: -session["age"])
    found = by_age(
        len(old), [_shown(context, session) | {"is_blocked": session["wait"] is not None} for session in old]
    )
    _add_queries(server, [*found["oldest"], *found["waiting"], *found["others"]])
    return found


@reports_refusal("mysql")
def replication(context: Context) -> Json:
    server = _server(context)
    word = "REPLICA" if server.is_mysql_from(8, 0, 22) else "SLAVE"
    sources = []
    for given in server.ask("SHOW ALL SLAVES STATUS" if server.is_mariadb else f"SHOW {word} STATUS"):
        row = {key.replace("Master", "Source").replace("Slave", "Replica"): given[key] for key in given}
        # Only the error's number, since its text may quote the row or the query.
        state = "replicating"
        if row["Replica_IO_Running"] != "Yes":
            state = f"down (not receiving, error number {row['Last_IO_Errno']})"
        elif row["Replica_SQL_Running"] != "Yes":
            state = f"down (not applying, error number {row['Last_SQL_Errno']})"
        was_stopped = row["Last_IO_Errno"] == row["Last_SQL_Errno"] == "0" and not row.get("Connection_name")
        lag = row["Seconds_Behind_Source"]
        sources.append(
            {
                "source": f"{row['Source_Host']}:{row['Source_Port']}",
                "state": state,
                "lag_seconds": lag and int(lag),
                "stopped": word if was_stopped and state != "replicating" else None,
            }
        )
    return (
        {"sources": sources}
        if sources
        else {"note": "This server is no replica. Lag is measured on the replica."}
    )


@reports_refusal("mysql")
def sizes(context: Context) -> Json:
    server = _server(context)
    size = "COALESCE(data_length + index_length, 0)"
    # MySQL 8 otherwise answers from a cache that is up to a day old.
    fresh = "SET information_schema_stats_expiry = 0;\n" if server.is_mysql_from(8) else ""
    listing = f"""(SELECT table_schema AS db, table_name AS name, {size} AS size {_OWN_TABLES}
      ORDER BY size DESC LIMIT {_MOST_TABLES})
      UNION ALL SELECT table_schema, NULL, SUM({size}) {_OWN_TABLES} GROUP BY table_schema"""
    try:
        rows = server.ask(fresh + listing)
    except ToolError as error:
        if not fresh or isinstance(error, RefusedError):
            raise
        rows = server.ask(listing)  # fresh figures wait for a table that is locked
    databases = Counter({row["db"]: int(row["size"]) for row in rows if row["name"] is None})
    tables = Counter({(row["db"], row["name"]): int(row["size"]) for row in rows if row["name"]})
    for (database, name), on_disk in _file_sizes(server).items():
        if database in databases:
            databases[database] += on_disk - tables[database, name]
            tables[database, name] = on_disk
    ranked = [{"name": ".".join(name), "size_bytes": size} for name, size in tables.most_common(15)]
    return {
        "total_bytes": databases.total() if databases else None,
        "largest": ranked[:3],
        "smaller": ranked[3:],
        "databases": [{"name": name, "size_bytes": size} for name, size in databases.most_common(10)],
    }


def _file_sizes(server: MySQL) -> Counter[tuple[str, str]]:
    """InnoDB's estimates trail a table's growth, and its file does not. A small file is mostly empty room."""
    spaces = "innodb_tablespaces" if server.is_mysql_from(8) else "innodb_sys_tablespaces"
    found: Counter[tuple[str, str]] = Counter()
    for row in server.ask(
        f"""SELECT name AS name, file_size AS size FROM information_schema.{spaces}
        WHERE file_size > 1048576 AND name LIKE '%/%' ORDER BY size DESC LIMIT {_MOST_TABLES}"""
    ):
        # A partition's file is `shop/orders#p#p0`, and `-` is written `@002d`.
        name = re.sub(r"@([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), row["name"].partition("#")[0])
        database, _, table = name.partition("/")
        if table and "@" not in name:
            found[database, table] += int(row["size"])
    return found


def _sessions(server: MySQL) -> dict[int, Json]:
    """All but this one, by id. `wait` is None for one that is not blocked."""
    sessions = {}
    for row in server.ask(_SESSIONS):
        time = int(row["time"] or 0)
        wait = time if _BLOCKED.fullmatch(row["state"] or "") else None
        sessions[int(row["id"])] = row | {
            "id": int(row["id"]),
            "address": re.sub(r":\d+$", "", row["host"] or ""),
            "age": max(time, int(row["open"] or 0)),
            "wait": int(row["row_wait"]) if row["row_wait"] else wait,
        }
    return sessions


def _is_busy(session: Json) -> bool:
    return session["command"] in ("Query", "Execute") or session["open"] is not None


def _queues(server: MySQL, sessions: dict[int, Json], blocked: dict[int, Json]) -> dict[int, dict[int, str]]:
    """For each holder that waits for nobody, who waits for it and for what."""
    waits = server.ask(_ROW_WAITS.format(waits=_MYSQL_8_WAITS if server.is_mysql_from(8) else _INNODB_WAITS))
    for sql in (_METADATA_WAITS, _NAMED_WAITS):
        with suppress(ToolError):
            waits += server.ask(sql)
    queues: dict[int, dict[int, str]] = defaultdict(dict)
    for wait in waits:
        waiter, holder = int(wait["waiter"] or 0), int(wait["holder"] or 0)
        if waiter in blocked and holder in sessions and holder not in blocked:
            queues[holder][waiter] = wait["locked"]
    return queues


def _only_suspect(sessions: dict[int, Json], longest: Json) -> int | None:
    """Where the server names no holder: the one session that was at work before the wait began."""
    older = [
        session["id"]
        for session in sessions.values()
        if session["wait"] is None and _is_busy(session) and session["age"] >= longest["wait"]
    ]
    return older[0] if len(older) == 1 else None


def _shown(context: Context, session: Json) -> Json:
    is_idle = session["command"] == "Sleep" and session["open"] is not None
    return {
        "id": session["id"],
        "user": session["user"],
        "database": session["db"],
        "activity": "idle in transaction" if is_idle else session["command"],
        "age_seconds": session["age"],
        **aged(session["age"], context.config.now()),
    }


def _add_queries(server: MySQL, shown: list[Json]) -> None:
    if not shown:
        return
    numbers = ", ".join(str(session["id"]) for session in shown)
    rows = server.ask(
        f"SELECT id AS id, LEFT(info, 4000) AS query FROM information_schema.processlist WHERE id IN ({numbers})"
    )
    # The process list has no query for an idle session.
    with suppress(ToolError):
        rows[:0] = server.ask(f"{_LAST_STATEMENTS} WHERE processlist_id IN ({numbers})")
    queries = {int(row["id"]): without_values(row["query"], "mysql") for row in rows if row["query"]}
    for session in shown:
        session["query"] = queries.get(session["id"]) or "none"


def _clients(sessions: list[Json]) -> list[Clients]:
    return [
        Clients(session["user"], session["address"], session["command"] == "Sleep", 1) for session in sessions
    ]


def _account(session: Json, accounts: list[Row]) -> tuple[str, str, int]:
    """The user, host and own limit of the account that it most likely used. The process list does not say."""
    named = [account for account in accounts if account["user"] == session["user"]]
    fitting = [
        account for account in named if fnmatchcase(session["address"], account["host"].replace("%", "*"))
    ]
    best = min(
        fitting or named, key=lambda account: ("%" in account["host"], -len(account["host"])), default=None
    )
    return (session["user"], best["host"], int(best["most"])) if best else (session["user"], "", 0)


def _server(context: Context) -> MySQL:
    return MySQL(context.config, context.deadline, settings_of("mysql", context.config))
