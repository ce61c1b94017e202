"""The postgres, mysql and redis packs, on real servers."""

import shutil
import time

import pytest

from opsagent.clients.databases.mysql import MySQL
from opsagent.clients.databases.postgres import Postgres
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError
from opsagent.tools.packs import settings_of
from tests.support import databases, needs
from tests.support.databases import IN_URL, PASSWORD, until
from tests.support.pack_tools import figures, troubled

PROBES = {"postgres": "pg_connections", "mysql": "mysql_connections", "redis": "redis_health"}


@pytest.fixture(scope="module")
def postgres():
    with databases.postgres_pair() as pair:
        yield pair


@pytest.fixture(scope="module")
def mysql():
    with databases.mariadb_pair() as pair:
        yield pair


@pytest.fixture(scope="module")
def redis():
    with databases.redis_pair() as pair:
        yield pair


@pytest.fixture
def use(configure):
    def use(server, **parts):
        pack = server.scheme.replace("postgresql", "postgres")
        defaults = {"postgres": {"path": "/postgres"}, "redis": {"user": ""}}.get(pack, {})
        configure(packs={pack: {"url": server.url(**defaults | parts)}})

    return use


def test_postgres_at_rest(postgres, use, call):
    use(postgres[0])
    steps = {name: call(f"pg_{name}") for name in ("connections", "locks", "long_queries", "sizes")}
    assert not any(step.findings or step.partial for step in steps.values())
    assert figures(steps["connections"])["connections_used"] == 5
    assert figures(steps["locks"]) == {"blocked_sessions": 0}
    assert figures(steps["long_queries"]) == {"long_queries": 0}
    size = int(postgres[0].ask("SELECT pg_total_relation_size('orders')"))
    assert figures(steps["sizes"], "public.orders") == {"size": size}


def test_postgres_lag_from_both_ends_and_a_slot_that_nobody_reads(postgres, use, call):
    primary, standby = postgres
    use(standby)
    until(lambda: figures(call("pg_replication"))["replication_lag"] == 0)
    standby.ask("SELECT pg_wal_replay_pause()")
    primary.ask("INSERT INTO tiny SELECT generate_series(1, 1000)")
    until(lambda: figures(call("pg_replication"))["replication_backlog"] > 10_000)
    primary.ask("SELECT pg_create_physical_replication_slot('forgotten', true)")
    use(primary)
    step = call("pg_replication")
    assert figures(step)["replication_backlog"] > 10_000
    assert troubled(step) == ["forgotten"]
    standby.ask("ALTER SYSTEM SET primary_conninfo = ''")
    standby.ask("SELECT pg_reload_conf(), pg_wal_replay_resume()")
    use(standby)
    until(lambda: "this standby" in troubled(call("pg_replication")))


def test_postgres_names_the_head_of_a_queue_and_hides_quoted_values(postgres, use, call):
    primary = postgres[0]
    use(primary)
    primary.session(r"BEGIN; UPDATE orders SET note = 'priv''ate' || E'a\'hidden' || $$unseen$$ WHERE id = 1")
    holder = until(
        lambda: primary.ask(
            "SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xid IS NOT NULL"
        )
    )
    for _ in range(2):
        primary.session("UPDATE orders SET note = 'private' WHERE id = 1")
    until(lambda: primary.ask("SELECT count(*) FROM pg_locks WHERE NOT granted") == "2")
    time.sleep(1.1)
    locks, long = call("pg_locks"), call("pg_long_queries", seconds=1)
    assert troubled(locks) == [f"postgres session {holder}"]
    assert figures(locks)["sessions_behind_it"] == figures(locks)["blocked_sessions"] == 2
    assert figures(locks)["last_query"].startswith("UPDATE orders SET note = ?")
    assert locks.next_calls[0].tool == "pg_long_queries"
    assert figures(long)["long_queries"] == 3
    assert figures(long)["activity"] == "idle in transaction"
    assert not any(word in locks.observation + long.observation for word in ("priv", "hidden", "unseen"))


def test_postgres_keeps_the_options_of_its_url(postgres, use, call):
    use(postgres[0], path="/postgres?sslmode=require")
    assert "SSL was required" in call("pg_connections").observation


def test_mysql_at_rest(mysql, use, call):
    use(mysql[0])
    steps = {name: call(f"mysql_{name}") for name in ("connections", "locks", "long_queries", "sizes")}
    assert not any(step.findings or step.partial for step in steps.values())
    assert figures(steps["connections"])["connections"] == 2
    assert figures(steps["locks"]) == {"blocked_sessions": 0}
    assert figures(steps["long_queries"]) == {"long_queries": 0}
    assert figures(steps["sizes"], "shop.orders") == {"size": 16384}
    assert call("mysql_replication").status == "empty"


def test_mysql_lag_and_a_stopped_replica(mysql, use, call):
    primary, replica = mysql
    use(replica)
    assert figures(call("mysql_replication")) == {"replication_lag": 0, "state": "replicating"}
    replica.ask("STOP SLAVE; CHANGE MASTER TO MASTER_DELAY = 600; START SLAVE")
    primary.ask("UPDATE shop.orders SET note = 'late'")
    until(lambda: figures(call("mysql_replication")).get("replication_lag", 0) >= 1)
    replica.ask("STOP SLAVE IO_THREAD")
    step = call("mysql_replication")
    assert figures(step)["state"].startswith("down (not receiving")
    assert "replication_broken" in [one.cause for one in step.findings]


def test_mysql_names_the_holder_and_hides_quoted_values(mysql, use, call):
    primary = mysql[0]
    use(primary)
    primary.session(r"""BEGIN; UPDATE shop.orders SET note = 'x'; SELECT SLEEP(99), 'a\'hidden', "unseen" """)
    holder = until(
        lambda: primary.ask("SELECT id FROM information_schema.processlist WHERE state = 'User sleep'")
    )
    primary.session("UPDATE shop.orders SET note = 'private'")
    time.sleep(2)
    locks = until(lambda: (step := call("mysql_locks")).findings and step)
    long = call("mysql_long_queries", seconds=1)
    assert troubled(locks)[0] == f"mysql session {holder}"
    assert figures(locks)["blocked_sessions"] == 1
    assert figures(locks)["query"] == "SELECT SLEEP(?), ?, ?"
    assert figures(long)["long_queries"] == 2
    assert not any(word in locks.observation + long.observation for word in ("priv", "hidden", "unseen"))


@pytest.mark.parametrize(
    ("pack", "limit", "shown"),
    [
        ("postgres", "SELECT to_jsonb(current_setting('statement_timeout'))", "5s"),
        ("mysql", "SELECT @@max_statement_time", "5.0"),
    ],
)
def test_a_session_is_read_only_and_limited_even_for_the_administrator(pack, limit, shown, request, use):
    server = request.getfixturevalue(pack)[0]
    use(server, user="admin" if pack == "postgres" else "root", password="")
    config = load_config()
    client = {"postgres": Postgres, "mysql": MySQL}[pack](
        config, Deadline.after(30), settings_of(pack, config)
    )
    assert shown in str(client.ask(limit))
    with pytest.raises(ToolError, match=r"(?i)read.only transaction"):
        client.ask(f"DELETE FROM {'public.tiny' if pack == 'postgres' else 'shop.orders'}")


@pytest.mark.parametrize(("pack", "said"), [("postgres", "GRANT pg_monitor TO plain"), ("mysql", "PROCESS")])
def test_a_user_who_cannot_see_other_sessions_gets_an_error(pack, said, request, use, call):
    use(request.getfixturevalue(pack)[0], user="plain")
    for tool in ("connections", "locks", "long_queries"):
        step = call(PROBES[pack].replace("connections", tool))
        assert step.status == "error"
        assert said in step.lead


def test_redis_memory_is_trouble_only_where_it_cannot_evict(redis, use, call):
    primary = redis[0]
    use(primary)
    step = call("redis_health")
    assert (figures(step)["state"], step.findings) == ("up", [])
    primary.ask("CONFIG", "SET", "maxmemory", int(figures(step)["memory"] * 0.8))
    assert [one.cause for one in call("redis_health").findings] == ["memory_full"]
    primary.ask("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    assert not call("redis_health").findings
    primary.ask("CONFIG", "SET", "maxmemory", "0")


def test_redis_slowlog_gives_commands_without_their_arguments(redis, use, call):
    primary = redis[0]
    use(primary)
    primary.ask("SLOWLOG", "RESET")
    assert figures(call("redis_slowlog"))["slow_commands"] == 0
    spin = "local function t() local n = redis.call('TIME') return n[1] * 1e6 + n[2] end"
    primary.ask("EVAL", f"{spin} local stop = t() + 150000 while t() < stop do end", "0", "private")
    step = call("redis_slowlog")
    assert troubled(step) == ["redis EVAL"]
    assert figures(step)["duration"] >= 0.15
    assert "private" not in step.observation


def test_redis_replication_from_both_ends(redis, use, call):
    primary, replica = redis
    use(primary)
    until(lambda: figures(call("redis_replication"))["state"] == "online")
    use(replica)
    assert figures(call("redis_replication")) == {"state": "up"}
    replica.ask("CONFIG", "SET", "masterauth", "another")
    primary.ask("CLIENT", "KILL", "TYPE", "replica")
    until(lambda: call("redis_replication").findings)


@pytest.mark.parametrize("pack", PROBES)
def test_a_refusal_and_a_server_that_is_down_are_errors(pack, request, use, call, monkeypatch):
    server = request.getfixturevalue(pack)[0]
    use(server, password="wrong-word")
    refused = call(PROBES[pack])
    monkeypatch.setattr(server, "port", needs.free_port())
    use(server)
    down = call(PROBES[pack])
    assert (refused.findings, [found.cause for found in down.findings]) == ([], ["service_down"])
    for step in (refused, down):
        assert (step.status, step.readings) == ("error", [])
        assert "wrong-word" not in step.observation


@pytest.mark.parametrize(
    ("pack", "client"), [("postgres", "psql"), ("mysql", "mysql"), ("redis", "redis-cli")]
)
def test_the_password_is_in_no_argument(pack, client, request, use, call, stand_in, tmp_path):
    use(request.getfixturevalue(pack)[0])
    stand_in(client, f'echo "$@" > {tmp_path}/argv; exec {shutil.which(client)} "$@"')
    step = call(PROBES[pack])
    assert step.status == "ok"
    seen = (tmp_path / "argv").read_text() + step.observation
    assert "127.0.0.1" in seen
    assert not any(secret in seen for secret in (PASSWORD, IN_URL, PASSWORD[:4]))


@pytest.mark.parametrize(
    ("pack", "url"),
    [
        ("postgres", "postgresql://127.0.0.1:{port}/shop?password=unseen-word"),
        ("postgres", "postgresql://127.0.0.1:{port}/unseen-word@127.0.0.1:{port}"),
        ("postgres", "host=127.0.0.1 port={port} password=unseen-word"),
        ("mysql", "mysql://127.0.0.1:{port}?ssl-mode=REQUIRED"),
        ("redis", "127.0.0.1:{port}"),
        ("redis", "redis://unseen-word@127.0.0.1:{port}"),
    ],
)
def test_a_url_that_would_be_misread_is_refused(pack, url, configure, call):
    configure(packs={pack: {"url": url.format(port=needs.free_port())}})
    step = call(PROBES[pack])
    assert step.status == "error"
    assert f"packs.{pack}.url: " in step.observation
    assert "unseen-word" not in step.observation
