import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.clients.databases.sql_text import without_values

PRIVATE = {
    "postgres": [
        *(
            "'zzz'",
            "'zzz''zzz'",
            r"E'zzz\'zzz'",
            r"'zzz\'",
            "$$zzz'zzz$$",
            "$a$ zzz $$ zzz $a$",
            r"U&'zzz\0061'",
        ),
        *(
            "/* zzz's */",
            "/* zzz /* zzz */ zzz's */",
            "-- zzz's\n",
            "/*+ zzz */",
            "'zzz -- zzz'",
            "'/* zzz'",
            "777",
        ),
    ],
    "mysql": [
        *(
            "'zzz'",
            "'zzz''zzz'",
            r"'zzz\'zzz'",
            r"'zzz\\'",
            '"zzz\'zzz"',
            r'"zzz\"zzz"',
            "_utf8'zzz'",
            "0x777",
        ),
        *("/* zzz's */", "/* zzz /* zzz */", "-- zzz's\n", "# zzz's\n", "/*! 'zzz' */", "'zzz # zzz'", "777"),
    ],
}


@pytest.mark.parametrize(
    ("dialect", "query", "shown"),
    [
        (
            "postgres",
            "/* the customer's card */ UPDATE t SET a = 'jane 4111' WHERE id = $1",
            "UPDATE t SET a = ? WHERE id = $1",
        ),
        (
            "postgres",
            'SELECT "it\'s", a$b$c FROM t1 WHERE n = 4111',
            'SELECT "it\'s", a$b$c FROM t1 WHERE n = ?',
        ),
        ("postgres", r"SELECT 'C:\', a, 'D:\' FROM t", "SELECT ?, a, ? FROM t"),
        ("postgres", "CALL pay('jane')", "CALL pay(?)"),
        ("postgres", "SELECT $tag$ cut off in the mid", "SELECT ?"),
        ("postgres", "SELECT a # b FROM t", "SELECT a # b FROM t"),
        ("mysql", "SELECT `it's`, \"jane\" FROM t # jane's", "SELECT `it's`, ? FROM t"),
        ("mysql", r"SELECT 'O\'Hara', a, 'D\'Arcy' FROM t", "SELECT ?, a, ? FROM t"),
        ("mysql", "SELECT a--b, 'jane'", "SELECT a--b, ?"),
        ("mysql", "INSERT INTO t VALUES ('cut off in the mid", "INSERT INTO t VALUES (?"),
        # Sessions with NO_BACKSLASH_ESCAPES, and with standard_conforming_strings off.
        ("mysql", r"SELECT 'C:\', 'jane', 'D:\', ' doe'", "SELECT ?"),
        ("postgres", r"SELECT 'O\'Hara', 'D\'Arcy'", "SELECT ?"),
    ],
)
def test_the_sql_stays_and_the_values_go(dialect, query, shown):
    assert without_values(query, dialect) == shown


@pytest.mark.parametrize("dialect", PRIVATE)
@given(data=st.data())
def test_no_value_is_shown_wherever_the_query_is_cut(dialect, data):
    parts = data.draw(st.lists(st.sampled_from(PRIVATE[dialect]), min_size=1, max_size=5))
    query = f"SELECT {' , a = '.join(parts)} FROM orders"
    assert without_values(query, dialect).endswith("FROM orders")
    for length in range(len(query)):
        assert not set(without_values(query[:length], dialect)) & set("z7")


@pytest.mark.parametrize("dialect", PRIVATE)
@given(text=st.text("'\"`$\\/*-#{}\n\r aeE1.xu&"))
def test_any_text_is_read(dialect, text):
    assert len(without_values(text, dialect)) <= 2 * len(text)


SIDE_BY_SIDE = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from opsagent.clients.databases.sql_text import without_values

def first_use(n):
    time.sleep(n / 200)
    return without_values("SELECT 'private'", ("postgres", "mysql")[n % 2])

sys.setswitchinterval(1e-5)
print(set(ThreadPoolExecutor(16).map(first_use, range(16))))
"""


def test_tools_that_run_side_by_side_may_all_be_the_first_to_need_the_tokenizer():
    done = subprocess.run([sys.executable, "-c", SIDE_BY_SIDE], capture_output=True, text=True)
    assert done.stdout == "{'SELECT ?'}\n", done.stderr
