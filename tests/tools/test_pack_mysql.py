"""What the mysql pack makes of real faults, on MySQL 8.4 and MariaDB."""

import pytest

from tests.support import databases, needs
from tests.support.databases import PASSWORD, until
from tests.support.pack_tools import causes, figures, finding

LIST = "SELECT id FROM information_schema.processlist WHERE"


@pytest.fixture(scope="module", params=["8.4", "mariadb"])
def started(request):
    if request.param == "mariadb":
        with databases.mariadb_pair() as pair:
            pair[1].ask("STOP SLAVE")
            yield pair[0]
    else:
        with databases.mysql_server(request.param) as server:
            yield server


@pytest.fixture
def server(started, configure):
    configure(packs={"mysql": {"url": started.url(), "sql": True}})
    return started


@pytest.fixture
def session(server):
    with server.sessions() as session:
        yield session


def test_at_rest(server, call):
    for name in ("connections", "locks", "long_queries", "sizes"):
        step = call(f"mysql_{name}")
        assert (bool(figures(step)), step.findings, step.partial) == (True, [], False)
    assert call("mysql_replication").status == "empty"


@pytest.mark.parametrize(
    ("held", "waits", "named"),
    [
        (
            "BEGIN; UPDATE shop.orders SET note = 'x'; DO",
            "UPDATE shop.orders SET note = 'jane'",
            "rows of shop.orders",
        ),
        ("BEGIN; SELECT * FROM shop.orders; DO", "ALTER TABLE shop.orders COMMENT 'jane'", "shop.orders"),
        ("SELECT id FROM shop.orders WHERE", "FLUSH TABLES shop.orders", "`FLUSH TABLES shop.orders` needs"),
        ("DO GET_LOCK('jane', 0); DO", "DO GET_LOCK('jane', 99)", "GET_LOCK"),
    ],
)
def test_each_kind_of_wait_has_its_holder(held, waits, named, server, session, call):
    session(f'{held} /* the customer\'s card */ SLEEP(99) + "jane"', "--comments")
    holder = until(lambda: server.ask(f"{LIST} state = 'User sleep'"))
    session(waits)
    found = finding(call, "mysql_locks", "lock_held")
    assert (found.role, found.remedy, bool(found.at)) == ("cause", f"KILL {holder};", True)
    assert named in found.summary
    shown = call("mysql_locks").observation + call("mysql_long_queries", seconds=0).observation
    assert "SLEEP(?) + ?" in shown
    assert not any(word in shown for word in ("jane", "customer"))


def test_a_user_at_its_own_limit(server, session, call):
    server.ask("ALTER USER plain WITH MAX_USER_CONNECTIONS 2")
    for _ in range(2):
        session("DO 1", "-uplain", f"-p{PASSWORD}")
    found = finding(call, "mysql_connections", "connections_exhausted")
    assert found.subject.name == "mysql user plain"
    assert server.ask(found.remedy).count("KILL") == 2
    server.ask("ALTER USER plain WITH MAX_USER_CONNECTIONS 0")


def test_a_full_server_that_keeps_us_out(server, session, call):
    for _ in range(10):
        session("DO 1", "-uplain", f"-p{PASSWORD}")
    until(lambda: len(server.ask(f"{LIST} user = 'plain'").split()) == 10)
    server.ask("SET GLOBAL max_connections = 11")
    assert "plain from" in finding(call, "mysql_connections", "connections_exhausted").summary
    until(lambda: server.ask("SET GLOBAL max_connections = 10; SELECT 1", check=False))
    step = call("mysql_connections")
    assert (causes(step), step.partial) == (["connections_exhausted"], True)
    assert "on this machine holds 1" in step.lead


def test_a_table_that_has_grown_has_its_present_size(server, call):
    server.ask(
        "SET GLOBAL max_connections = 100; CREATE TABLE shop.`big-one` (n longtext) STATS_AUTO_RECALC = 0"
    )
    server.ask("SELECT data_length FROM information_schema.tables WHERE table_schema = 'shop'")
    server.ask("INSERT INTO shop.`big-one` VALUES (REPEAT('x', 1000000));" * 8)
    step = call("mysql_sizes")
    assert figures(step, "mysql")["size"] >= figures(step, "shop.big-one")["size"] >= 8_000_000


def test_sql_reads_a_bounded_number_of_rows(server, call):
    step = call("mysql_query", sql="SELECT count(*) AS orders, 'a;\\t\\\\b' AS text FROM shop.orders;")
    assert figures(step)["orders"] == 1
    assert '"a;\\t\\\\b"' in step.observation
    assert call("mysql_query", sql="SELECT column_name FROM information_schema.columns").partial
    assert "orders" in call("mysql_query", sql="SHOW TABLES FROM shop").observation
    assert call("mysql_query", sql="SELECT 1 FROM shop.orders WHERE id = 0").status == "empty"


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("DELETE FROM shop.orders", "must begin with"),
        ("SELECT 1; DELETE FROM shop.orders", "SQL syntax"),
        ("SELECT 1 \\G", "SQL syntax"),
        ("SELECT shop.clear()", "READ ONLY"),
    ],
)
def test_all_but_one_read_is_refused(sql, said, server, call):
    server.ask(
        "SET sql_log_bin = 0; GRANT EXECUTE, DELETE ON shop.* TO monitor; DROP FUNCTION IF EXISTS shop.clear;\n"
        "DELIMITER //\nCREATE FUNCTION shop.clear() RETURNS int DETERMINISTIC BEGIN DELETE FROM orders; RETURN 1; END"
    )
    step = call("mysql_query", sql=sql)
    assert (step.succeeded, said in step.observation) == (False, True), step.observation
    assert server.ask("SELECT count(*) FROM shop.orders") == "1"


def test_a_query_that_outlives_its_time_is_ended_at_the_server(server, call, configure):
    configure(tools={"timeout": 1})
    assert call("mysql_query", sql="SELECT /*+ MAX_EXECUTION_TIME(999999) */ SLEEP(999)").status == "timeout"
    until(lambda: not server.ask(f"{LIST} state = 'User sleep'"), 20)


def test_sql_refuses_an_administrator(server, configure, call):
    configure(packs={"mysql": {"url": server.url("root", ""), "sql": True}})
    assert "can administer the server" in call("mysql_query", sql="SELECT 1").observation


def test_a_broken_replica_of_a_release_before_show_replica_status(configure, call):
    with databases.mysql_server("8.0.21") as old:
        address = f"MASTER_HOST = '127.0.0.1', MASTER_PORT = {needs.free_port()}, MASTER_USER = 'root'"
        old.ask(f"CHANGE MASTER TO {address}; START SLAVE")
        configure(packs={"mysql": {"url": old.url()}})
        assert causes(call("mysql_replication")) == ["replication_broken"]
