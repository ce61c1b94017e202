"""What the postgres pack makes of real faults, on PostgreSQL 18."""

import pytest

from tests.support import databases, needs
from tests.support.databases import IN_URL, PASSWORD, until
from tests.support.pack_tools import causes, figures, finding


@pytest.fixture(scope="module")
def pair():
    with databases.postgres_pair(18) as pair:
        pair[0].ask("CREATE DATABASE shop")
        pair[0].ask("CREATE TABLE items (id int PRIMARY KEY); INSERT INTO items VALUES (1)", "-dshop")
        pair[0].ask(
            "GRANT SELECT, DELETE ON orders, tiny TO plain; CREATE SEQUENCE ids; GRANT ALL ON ids TO plain"
        )
        yield pair


@pytest.fixture
def use(configure):
    def use(server, user="monitor", **settings):
        configure(packs={"postgres": {"url": server.url(user, path="/postgres"), **settings}})

    return use


@pytest.fixture
def primary(pair, use):
    use(pair[0])
    return pair[0]


@pytest.fixture
def session(primary):
    with primary.sessions() as session:
        yield session


def idle_holder(server):
    return until(lambda: server.ask("SELECT pid FROM pg_stat_activity WHERE state = 'idle in transaction'"))


@pytest.mark.parametrize(
    ("held", "locked"),
    [
        ("ALTER TABLE items ADD note text", "on public.items in shop"),
        ("UPDATE items SET id = 1", "on rows of public.items in shop"),
    ],
)
def test_a_holder_in_another_database_with_its_table_and_the_way_to_end_it(
    held, locked, primary, session, call
):
    session(f"BEGIN; /* the customer's card */ {held} /* 4111 */", "-dshop")
    pid = idle_holder(primary)
    session("UPDATE items SET id = 1 WHERE 'jane@example.com' <> ''", "-dshop")
    found = finding(call, "pg_locks", "lock_held")
    assert (found.role, found.subject.name, bool(found.at)) == ("cause", f"postgres session {pid}", True)
    assert all(words in found.summary for words in (locked, "open for", held[:12]))
    shown = call("pg_long_queries", seconds=0).observation
    assert held[:12] in shown
    assert not any(word in shown for word in ("jane", "customer"))
    primary.ask(found.remedy)
    until(lambda: figures(call("pg_locks")) == {"blocked_sessions": 0})


def test_sizes_go_round_a_locked_table(primary, session, call):
    session("BEGIN; LOCK orders")
    idle_holder(primary)
    step = call("pg_sizes")
    assert figures(step, "public.tiny") == {"size": 0}
    assert figures(step)["tables_locked_and_not_measured"] == "public.orders"


def test_a_role_at_its_own_limit(primary, session, call):
    primary.ask("ALTER ROLE plain CONNECTION LIMIT 2; ALTER ROLE monitor CONNECTION LIMIT 1")
    assert not call("pg_connections").findings
    for _ in range(2):
        session("SELECT 1", primary.url("plain", path="/postgres").replace("postgresql", "-dpostgresql"))
    found = finding(call, "pg_connections", "connections_exhausted")
    assert found.subject.name == "postgres role plain"
    primary.ask("ALTER ROLE plain CONNECTION LIMIT -1; ALTER ROLE monitor CONNECTION LIMIT -1")
    primary.ask(found.remedy)
    until(lambda: primary.ask("SELECT count(*) FROM pg_stat_activity WHERE usename = 'plain'") == "0")


def test_used_up_connections_are_a_finding_even_when_they_keep_us_out(primary, session, call):
    url = primary.url("plain", path="/postgres")
    mark = primary.processes.folder / "connected"

    def connect():
        """The client says when it is in, since a look from outside would take a slot."""
        mark.unlink(missing_ok=True)
        client = session(f"SELECT 1 \\g {mark}\nSELECT 1", f"-d{url}")
        until(lambda: mark.exists() or client.poll() is not None)
        return mark.exists()

    for _ in range(16):
        until(connect)
    assert "plain from 127.0.0.1 holds 16" in finding(call, "pg_connections", "connections_exhausted").summary
    until(connect)
    step, other = call("pg_connections"), call("pg_locks")
    assert (figures(step), step.partial, other.status) == ({"connections_used": 100}, True, "error")
    assert causes(step) == causes(other) == ["connections_exhausted"]
    assert "max_connections" in step.findings[0].summary
    assert "plain from psql on this machine holds 17" in step.findings[0].summary


def test_a_url_with_several_hosts(primary, configure, call):
    hosts = f"127.0.0.1:{needs.free_port()},[::1]:{needs.free_port()},127.0.0.1:{primary.port}"
    configure(
        packs={
            "postgres": {"url": f"postgresql://monitor:{IN_URL}@{hosts}/postgres?target_session_attrs=any"}
        }
    )
    assert figures(call("pg_connections"))["connections"] >= 1


def test_a_receiver_that_never_replays_is_healthy(primary, call):
    (primary.processes.folder / "wal").mkdir(mode=0o777)
    (primary.processes.folder / "wal").chmod(0o777)
    source = ["-h127.0.0.1", f"-p{primary.port}", "-Uadmin", "-Dwal", "-s1"]
    receiver = primary.processes.start(primary.programs / "pg_receivewal", *source)
    until(
        lambda: primary.ask(
            "SELECT 1 FROM pg_stat_replication WHERE write_lsn IS NOT NULL AND replay_lsn IS NULL"
        )
    )
    step = call("pg_replication")
    receiver.kill()
    own = figures(step, "pg_receivewal at 127.0.0.1")
    assert own["replication_lag"] < 30
    assert own["replication_backlog"] >= 0
    assert not step.findings


def test_a_paused_standby(pair, use, call):
    use(standby := pair[1])
    standby.ask("SELECT pg_wal_replay_pause()")
    standby.ask(finding(call, "pg_replication", "replay_paused").remedy)
    assert not call("pg_replication").findings


def test_commits_that_wait_for_a_standby(primary, call):
    for names, expected in (
        ("'ANY 2 (walreceiver, gone)'", ["no_synchronous_standby"]),
        ("'*'", []),
        ("''", []),
    ):
        primary.ask(f"ALTER SYSTEM SET synchronous_standby_names = {names}", "-cSELECT pg_reload_conf()")
        until(lambda expected=expected: causes(call("pg_replication")) == expected, 20)


def test_a_subscription_that_works_and_then_fails(primary, call):
    primary.ask("CREATE TABLE items (id int); CREATE PUBLICATION feed FOR TABLE items")
    primary.ask("SELECT pg_create_logical_replication_slot('feed', 'pgoutput')")
    source = f"host=127.0.0.1 port={primary.port} user=admin dbname=postgres"
    primary.ask(
        f"CREATE SUBSCRIPTION feed CONNECTION '{source}' PUBLICATION feed"
        " WITH (create_slot = false, copy_data = false)",
        "-dshop",
    )
    until(lambda: figures(call("pg_replication"), "feed") == {"state": "streaming"})
    primary.ask("INSERT INTO items VALUES (1)")
    assert "feed in shop" in finding(call, "pg_replication", "subscription_failing").summary
    primary.ask("DROP SUBSCRIPTION feed", "-dshop")


def test_a_synced_failover_slot_is_healthy(pair, use, call):
    primary, standby = pair
    primary.ask("SELECT pg_create_physical_replication_slot('standby')")
    source = f"host=127.0.0.1 port={primary.port} user=admin dbname=postgres"
    for setting in (
        f"primary_conninfo = '{source}'",
        "primary_slot_name = standby",
        "hot_standby_feedback = on",
    ):
        standby.ask(f"ALTER SYSTEM SET {setting}")
    standby.ask("SELECT pg_reload_conf()")
    until(lambda: primary.ask("SELECT 1 FROM pg_replication_slots WHERE active AND xmin IS NOT NULL"))
    primary.ask("SELECT pg_create_logical_replication_slot('kept', 'pgoutput', failover => true)")
    sync = [
        "SELECT FROM pg_sync_replication_slots()",
        "-cSELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary",
    ]
    until(lambda: standby.ask(*sync, check=False))
    use(standby)
    assert (call("pg_replication").status, call("pg_replication").findings) == ("ok", [])
    use(primary)
    assert causes(call("pg_replication")) == ["slot_unread"]


def test_sql_is_off_until_it_is_asked_for(primary, call):
    assert "There is no tool" in call("pg_query", sql="SELECT 1").observation


def test_sql_reads_a_bounded_number_of_rows(primary, use, call):
    use(primary, "plain", sql=True)
    step = call(
        "pg_query", sql="SELECT count(*) AS orders, 'a;''\\b :x' AS text, NULL AS text FROM orders; -- all"
    )
    assert figures(step)["orders"] == 5000
    assert """"text": "a;'\\\\b :x", "text_3": null""" in step.observation
    endless = call("pg_query", sql="SELECT generate_series(1, 1e12) AS n")
    assert (endless.partial, '"100"' in endless.observation, '"101"' in endless.observation) == (
        True,
        True,
        False,
    )
    assert "Seq Scan" in call("pg_query", sql="EXPLAIN SELECT * FROM orders").observation
    assert call("pg_query", sql="SELECT 1 WHERE false").status == "empty"
    assert (
        "jane"
        not in call("pg_query", sql="SELECT query FROM pg_stat_activity WHERE 'jane' <> ''").observation
    )


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DELETE FROM orders", "cannot open"),
        ("WITH gone AS (DELETE FROM orders RETURNING id) SELECT count(*) FROM gone", "read-only"),
        ("SELECT nextval('ids')", "read-only"),
        ("SELECT 1; COMMIT; DELETE FROM orders", "multi-query"),
        ("SELECT set_config('transaction_read_only', 'off', true)", "read-write mode"),
        ("SELECT 1 \\echo hello", "syntax error"),
        ("SELECT set_config('statement_timeout', '0', true), pg_sleep(60)", "statement timeout"),
    ],
)
def test_the_server_refuses_all_but_one_short_read(sql, said, primary, use, call):
    use(primary, "plain", sql=True)
    step = call("pg_query", sql=sql)
    assert (step.status, said in step.observation) == ("error", True), step.observation
    assert primary.ask("SELECT count(*) FROM orders") == "5000"


def test_sql_refuses_a_role_that_could_administer(primary, use, call):
    primary.ask(f"CREATE USER ender PASSWORD $p${PASSWORD}$p$ IN ROLE pg_signal_backend")
    for user in ("admin", "ender"):
        use(primary, user, sql=True)
        assert "can administer the server" in call("pg_query", sql="SELECT 1").observation
