"""The redis pack's functions. Each returns plain data, and its YAML file declares the readings."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from opsagent.clients.databases.redis import Redis
from opsagent.core.errors import ToolError
from opsagent.core.readings import Json
from opsagent.language import amounts
from opsagent.tools.context import Context
from opsagent.tools.databases import largest_holders
from opsagent.tools.packs import settings_of
from opsagent.tools.refusals import reports_refusal

Info = dict[str, str]
_FULL_PERCENT = 95
_RECENT_SECONDS = 3600
_SAMPLE = 5000
_MOST_DATABASES = 4
# An entry's time, its microseconds, and the first of its words. The others hold the data, and are never read.
_SLOW_ENTRY = re.compile(r'(?m)^ +2\) \(integer\) (\d+)\n +3\) \(integer\) (\d+)\n +4\) +1\) "([\w.-]+)"')
_QUOTED = re.compile(r'(?m)^[ \d)]+ (".*")$')


@reports_refusal("redis", share_used="clients_used")
def health(context: Context) -> Json:
    server = _server(context)
    info = server.fields("INFO")
    hits, misses = int(info.get("keyspace_hits", 0)), int(info.get("keyspace_misses", 0))
    return {
        "states": [{"since": None} | state for state in list(_faults(server, info)) or [{"state": "up"}]],
        "memory_bytes": int(info["used_memory"]),
        **_memory(info),
        "clients": int(info["connected_clients"]),
        **_clients(server, info),
        "command_rate": int(info.get("instantaneous_ops_per_sec", 0)),
        "hit_ratio": _percent(hits, hits + misses),
        "evicted_keys": int(info.get("evicted_keys", 0)),
        "rejected_connections": int(info.get("rejected_connections", 0)),
        "eviction_policy": info.get("maxmemory_policy"),
        "uptime_seconds": int(info["uptime_in_seconds"]),
    }


@reports_refusal("redis")
def replication(context: Context) -> Json:
    server = _server(context)
    info = server.fields("INFO", "replication")
    links = [{"name": "redis", **fault} for fault in _too_few_replicas(server, info)]
    if info["role"] == "slave":
        name = f"redis replica of {info['master_host']}:{info['master_port']}"
        links.append({"name": name, **_broken_link(info), "state": info["master_link_status"]})
    for key in info:
        if re.fullmatch(r"slave\d+", key):
            replica = _pairs(info[key])
            links.append(
                {
                    "name": f"redis replica {replica['ip']}:{replica['port']}",
                    "state": replica["state"],
                    "lag_seconds": int(replica["lag"]),
                    "backlog_bytes": int(info["master_repl_offset"]) - int(replica["offset"]),
                }
            )
    links = [{"since": None} | link for link in links]
    return {"links": links} if links else {"note": "This server is a primary, and no replica is connected."}


@reports_refusal("redis")
def slowlog(context: Context) -> Json:
    entries = _SLOW_ENTRY.findall(_server(context).ask("SLOWLOG", "GET", "128"))
    groups = {"recent": defaultdict(list), "earlier": defaultdict(list)}
    for at, microseconds, command in entries:
        period = "recent" if time.time() - int(at) < _RECENT_SECONDS else "earlier"
        groups[period][command.upper()].append((int(microseconds) / 1000, int(at)))
    found: Json = {"entries": len(entries)}
    for period, commands in groups.items():
        slowest = sorted(commands.items(), key=lambda item: max(item[1]), reverse=True)[:3]
        found[period] = [
            {
                "command": command,
                "slowest_ms": max(calls)[0],
                "at": max(calls)[1],
                "first_at": min(at for _, at in calls),
                "times": len(calls),
            }
            for command, calls in slowest
        ]
    return found


@reports_refusal("redis")
def keys(context: Context) -> Json:
    server = _server(context)
    info = server.fields("INFO")
    counts = Counter({name: int(space["keys"]) for name, space in _keyspaces(info).items()})
    estimates: Counter[str] = Counter()
    sampled = 0
    for database, count in counts.most_common(_MOST_DATABASES):
        sample = _sample(server, database, _SAMPLE // min(len(counts), _MOST_DATABASES))
        sampled += len(sample)
        for prefix, size in _by_prefix(sample).items():
            name = prefix if database == "0" else f"{prefix} in database {database}"
            estimates[name] += round(size * count / len(sample))
    ranked = [{"name": name, "estimated_bytes": size} for name, size in estimates.most_common(12)]
    found = {"keys": counts.total(), "sampled": sampled, "largest": ranked[:3], "smaller": ranked[3:]}
    stored = int(info.get("used_memory_dataset", 0))
    if sampled < counts.total() and estimates.total() < stored / 2:
        found["unexplained_bytes"] = stored - estimates.total()
        found["note"] = (
            "The sample may have missed a few very large keys; redis-cli --memkeys reads them all."
        )
    return found


def _faults(server: Redis, info: Info) -> Iterator[Json]:
    if info.get("loading") == "1":
        yield {"state": "down (loading its data)", "cause": "not_ready"}
        return
    if info.get("cluster_enabled") == "1" and server.fields("CLUSTER", "INFO")["cluster_state"] != "ok":
        yield {
            "state": "down (CLUSTERDOWN: not all of the cluster's slots are served)",
            "cause": "cluster_down",
        }
    yield from _too_few_replicas(server, info)
    if info.get("rdb_last_bgsave_status") == "err":
        yield {
            "state": "degraded (the last snapshot failed, which by default stops writes)",
            "cause": "cannot_save",
        }
    if info.get("aof_last_write_status") == "err":
        yield {"state": "degraded (cannot write the append-only file)", "cause": "cannot_save"}
    if info.get("master_link_status") == "down":
        yield {"state": "degraded (a replica that has lost its primary)", **_broken_link(info)}


def _broken_link(info: Info) -> Json:
    if info["master_link_status"] == "up":
        return {}
    seconds = int(info.get("master_link_down_since_seconds", -1))
    return {"cause": "replication_broken", "since": round(time.time()) - seconds if seconds >= 0 else None}


def _too_few_replicas(server: Redis, info: Info) -> Iterator[Json]:
    # INFO has this only where min-replicas-to-write is set.
    if info.get("role") != "master" or "min_slaves_good_slaves" not in info:
        return
    good, needed = int(info["min_slaves_good_slaves"]), 1
    with suppress(ToolError, IndexError):  # CONFIG is often denied
        needed = int(_QUOTED.findall(server.ask("CONFIG", "GET", "min-replicas-to-write"))[1].strip('"'))
    if good < needed:
        why = (
            f"NOREPLICAS: it refuses writes, since {good} good replicas are fewer than min-replicas-to-write"
        )
        yield {"state": f"degraded ({why})", "cause": "too_few_replicas"}


def _memory(info: Info) -> Json:
    limit, policy = int(info.get("maxmemory", 0)), info.get("maxmemory_policy", "")
    used = int(info["used_memory"]) - int(info.get("mem_not_counted_for_evict", 0))
    share = _percent(used, limit)
    spaces = _keyspaces(info).values()
    expiring, stored = (sum(int(space[field]) for space in spaces) for field in ("expires", "keys"))
    # A cache is meant to be full. A volatile policy evicts only keys that expire, so it needs more than a few.
    if policy.startswith("allkeys") or (policy.startswith("volatile") and 100 * expiring > stored):
        return {"cache_filled_percent": share}
    if share is None or share <= _FULL_PERCENT:
        return {"memory_used_percent": share}
    # What a client's buffers take comes and goes, so a server that refuses may be just under its limit.
    is_refusing = used >= limit or "errorstat_OOM" in info
    effect = "refuses writes (OOM)" if is_refusing else "is about to refuse writes"
    sizes = {"memory": amounts.size(used), "limit": amounts.size(limit)}
    return {"full": {"used_percent": share, **sizes, "effect": effect, "room": f"{(used * 3 >> 21) + 1}mb"}}


def _clients(server: Redis, info: Info) -> Json:
    limit = int(info.get("maxclients", 0))
    share = _percent(int(info["connected_clients"]), limit)
    if share is None or share <= _FULL_PERCENT:
        return {"clients_used_percent": share}
    holders = "who holds them could not be read"
    with suppress(ToolError):
        clients = re.findall(r" addr=(\S+):\d+ .*? name=(\S*)", server.ask("CLIENT", "LIST"))
        holders = largest_holders(Counter(f"{name} from {host}" if name else host for host, name in clients))
    return {"crowded": {"used_percent": share, "limit": limit, "holders": holders, "room": 2 * limit}}


def _sample(server: Redis, database: str, most: int) -> dict[str, int]:
    """The bytes of each of some keys. SCAN goes by hash, so its first keys are as good as random ones."""
    names: list[str] = []
    cursor = "0"
    for _ in range(20):
        cursor, *found = _QUOTED.findall(server.ask("SCAN", cursor, "COUNT", "1000", database=database))
        cursor = cursor.strip('"')
        names += found
        if cursor == "0" or len(names) >= most:
            break
    names = names[:most]
    replies = server.ask_each([f"MEMORY USAGE {name}" for name in names], database) if names else []
    return {
        name[1:-1]: int(reply.split()[1])
        for name, reply in zip(names, replies, strict=True)
        if reply.startswith("(integer)")
    }


def _by_prefix(sample: dict[str, int]) -> Counter[str]:
    """A key's end often names a customer or a session, so a part is shown only where many keys share it."""
    parts = {name: re.findall(r"[^:/|_.-]*[:/|_.-]|.+", name)[:3] for name in sample}
    shared = Counter("".join(own[:n]) for own in parts.values() for n in range(2, len(own) + 1))
    sizes: Counter[str] = Counter()
    for name, own in parts.items():
        prefix = ""
        for n, part in enumerate(own):
            is_word = re.fullmatch(r"[A-Za-z{}]{1,24}\d?\W?_?", part)
            if not is_word or (n and shared[prefix + part] < 10):
                break
            prefix += part
        sizes[prefix if prefix == name else f"{prefix}*"] += sample[name]
    return sizes


def _keyspaces(info: Info) -> dict[str, Info]:
    return {key[2:]: _pairs(value) for key, value in info.items() if re.fullmatch(r"db\d+", key)}


def _pairs(text: str) -> Info:
    return dict(pair.split("=", 1) for pair in text.split(","))


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def _server(context: Context) -> Redis:
    return Redis(context.config, context.deadline, settings_of("redis", context.config))
