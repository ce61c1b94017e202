"""MySQL and MariaDB, through the mysql client. Every session is read-only, with time limits."""

import re
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from opsagent.clients.databases.client import Client, Row, Table
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, InvalidCallError, ToolError

# Only MariaDB runs /*M! ... */, and only MySQL runs /*!50708 ... */. InnoDB's times are in the machine's zone.
_BEGIN = """SET SESSION /*M! max_statement_time = 5, */ /*!50708 max_execution_time = 5000, */
  lock_wait_timeout = 2, sql_mode = '', time_zone = 'SYSTEM';
SET SESSION TRANSACTION READ ONLY;
"""
# The statement travels as a value, so the client reads no command of its own in it, and the server prepares only one.
_PREPARED = """SET SESSION sql_select_limit = {rows}, @text = CONVERT(x'{hex}' USING utf8mb4);
PREPARE answer FROM @text;
DO GET_LOCK('{mark}', 0);
START TRANSACTION READ ONLY;
EXECUTE answer"""
_QUERY = re.compile(r"[\s(]*(SELECT|WITH|TABLE|VALUES|SHOW|EXPLAIN|DESC|DESCRIBE)\b", re.IGNORECASE)
_ADMINISTERS = re.compile(r"GRANT .*\b(ALL PRIVILEGES|SUPER|FILE|SYSTEM_VARIABLES_ADMIN)\b.* ON \*\.\* TO ")
_ESCAPES = {"n": "\n", "t": "\t", "0": "\0"}
_LONGEST_SECONDS = 7


class MySQL(Client):
    pack = "mysql"
    default_port = 3306
    refusals: ClassVar = {
        "connections_exhausted": r"ERROR 1040\b|\b1040 - Too many connections",
        "own_connection_limit": r"ERROR (1203|1226)\b",
        "unreachable": r"ERROR 200[23]\b.*\((110|113)\)",
        "service_down": r"ERROR 200[23]\b.*\((2|61|111|115)\)",
    }

    @cached_property
    def version(self) -> str:
        return self.ask("SELECT VERSION() AS version")[0]["version"] or ""

    @property
    def is_mariadb(self) -> bool:
        return "mariadb" in self.version.lower()

    def is_mysql_from(self, *release: int) -> bool:
        return not self.is_mariadb and tuple(map(int, re.findall(r"\d+", self.version)[:3])) >= release

    def ask(self, sql: str) -> list[Row]:
        """The rows that our own SQL gives. Only its last statement may give any."""
        names, rows = self._run(sql)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def query(self, sql: str, most_rows: int) -> Table:
        """For SQL that is not ours."""
        # The transaction is what stops a write. It does not stop KILL or SET, nor an administrator's INTO OUTFILE.
        if not _QUERY.match(sql):
            raise InvalidCallError(
                "Parameter 'sql': must begin with SELECT, WITH, SHOW, EXPLAIN or DESCRIBE."
            )
        if any(_ADMINISTERS.match(grant or "") for [grant] in self._run("SHOW GRANTS")[1]):
            raise ToolError(
                "This account can administer the server, even in a read-only transaction. "
                "Put an account that can only read in packs.mysql.url."
            )
        mark = f"opsagent-{secrets.token_hex(8)}"
        script = _PREPARED.format(rows=most_rows, hex=sql.encode().hex(), mark=mark)
        try:
            return replace(self, deadline=self.deadline.within(_LONGEST_SECONDS))._run(script)
        except DeadlineError:
            # A hint can lift the server's time limit, and a query runs on after its client has gone.
            with suppress(ToolError, DeadlineError):
                replace(self, deadline=Deadline.after(2))._run(f"SET @id = IS_USED_LOCK('{mark}'); KILL @id")
            raise

    def _run(self, sql: str) -> Table:
        # Without --comments, MySQL's client drops those that MariaDB is to run.
        form = ["--batch", "--skip-raw", "--column-names", "--comments", "--quick", "--skip-force"]
        argv = ["mysql", *self._options(), *form, "--connect-timeout=5", "--default-character-set=utf8mb4"]
        finished = self.execute(argv, {"MYSQL_PWD": self.settings["url_password"]}, f"{_BEGIN}{sql};\n")
        if finished.code:
            # MariaDB's client repeats a failed statement between two rules, which would bury the error.
            self.fail(re.sub(r"(?ms)^-{14}$.*?^-{14}$", "", finished.stderr.text))
        names, *rows = (line.split("\t") for line in finished.stdout.text.removesuffix("\n").split("\n"))
        return names, [list(map(_value, row)) for row in rows]

    def _options(self) -> list[str]:
        scheme, _, address = self.settings["url"].partition("://")
        if "?" in address:
            self.refuse_url("takes no options after ?; put them in packs.mysql.options_file")
        if scheme not in ("mysql", "mariadb"):
            self.refuse_url("must start with mysql://")
        if "@" in address.partition("/")[2]:
            self.refuse_url("write / in a password as %2F")
        if "," in address.rpartition("@")[2]:
            self.refuse_url("takes one host")
        options = []
        if self.settings["options_file"]:
            options.append(f"--defaults-file={self.settings['options_file']}")
        elif self.settings["url_password"]:
            options.append("--no-defaults")  # a password in ~/.my.cnf would win over this one
        if self.settings["url_port"]:
            options.append("--protocol=tcp")  # with `localhost`, the client would take its socket
        parts = {"host": "url_host", "port": "url_port", "user": "url_user"}
        return options + [
            f"--{flag}={self.settings[key]}" for flag, key in parts.items() if self.settings[key]
        ]


def _value(text: str) -> str | None:
    return None if text == "NULL" else re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
