"""PostgreSQL, through psql. Every session is one read-only transaction with time limits, and is rolled back."""

import csv
import io
import json
import re
from typing import Any, ClassVar
from urllib.parse import quote

from opsagent.clients.databases.client import Client, Table
from opsagent.core.errors import ToolError

# The limits are local to the transaction, so that a pooler hands them to nobody else.
_BEGIN = """BEGIN READ ONLY;
SET LOCAL statement_timeout = '5s';
SET LOCAL lock_timeout = '2s';
SET LOCAL standard_conforming_strings = on;
"""
# Without the role, the server hides other users' sessions and reports no error.
_AS_MONITOR = """SET LOCAL search_path = pg_catalog;
DO $$ BEGIN IF NOT pg_has_role('pg_read_all_stats', 'USAGE') THEN
  RAISE 'this user cannot see other sessions; run GRANT pg_monitor TO %', quote_ident(current_user);
END IF; END $$;
"""
# The statement travels as a value, so psql reads no command of its own in it. The server opens a cursor only on one
# statement that gives rows. A read-only transaction does not keep these roles from ending sessions or writing files.
_AS_CURSOR = """DO $$ DECLARE answer refcursor := 'answer'; BEGIN
  IF EXISTS (SELECT FROM pg_catalog.pg_roles WHERE pg_catalog.pg_has_role(session_user, oid, 'MEMBER')
    AND (rolsuper OR rolreplication OR rolname IN
      ('pg_signal_backend', 'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))) THEN
    RAISE 'the role % can administer the server, even in a read-only transaction; put a role that can only read in packs.postgres.url', session_user;
  END IF;
  OPEN answer NO SCROLL FOR EXECUTE pg_catalog.convert_from(pg_catalog.decode('{hex}', 'hex'), 'UTF8');
END $$;
FETCH {rows} FROM answer"""  # noqa: E501


class Postgres(Client):
    pack = "postgres"
    default_port = 5432
    refusals: ClassVar = {
        "connections_exhausted": "too many clients already|connection slots are reserved|max_client_conn",
        "own_connection_limit": "too many connections for (role|database)",
        "not_ready": "FATAL: the database system is",
        "service_down": "(failed|connect to server): (Connection refused|No such file or directory)",
        "unreachable": "timeout expired|No route to host",
    }

    def ask(self, sql: str, database: str = "") -> Any:
        """The JSON that our own SQL gives, in the URL's database or in another of the same server."""
        return json.loads(self._run(_AS_MONITOR + sql, database, "--no-align", "--tuples-only"))

    def query(self, sql: str, most_rows: int) -> Table:
        """For SQL that is not ours."""
        script = _AS_CURSOR.format(hex=sql.encode().hex(), rows=most_rows)
        printed = self._run(script, "", "--csv", "--pset=null=NULL")
        try:
            names, *rows = csv.reader(io.StringIO(printed, newline=""))
        except csv.Error:
            raise ToolError("A value is over 128 KiB. Ask for a part of it.") from None
        return names, [[None if value == "NULL" else value for value in row or [""]] for row in rows]

    def _run(self, sql: str, database: str, *form: str) -> str:
        quiet = ["--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
        env = {
            "PGUSER": self.settings["url_user"],
            "PGPASSWORD": self.settings["url_password"],
            "PGCONNECT_TIMEOUT": "5",
            "PGAPPNAME": "opsagent",
            "PGCLIENTENCODING": "UTF8",
        }
        argv = ["psql", *quiet, *form, f"--dbname={self._address(database)}"]
        finished = self.execute(argv, env, f"{_BEGIN}{sql};\nROLLBACK;\n")
        if finished.code:
            self.fail(finished.stderr.text)
        return finished.stdout.text

    def _address(self, database: str) -> str:
        """The URL without its user and password."""
        scheme, _, address = self.settings["url"].partition("://")
        if re.search(r"[?&]\w*password=", address):
            self.refuse_url("write the password before the host, as in postgresql://user:PASSWORD@host/db")
        if scheme not in ("postgres", "postgresql"):
            self.refuse_url("must start with postgresql://")
        if "@" in address.partition("/")[2]:
            self.refuse_url("write / in a password as %2F, and @ after the host as %40")
        url = f"postgresql://{address.rpartition('@')[2]}"
        return f"{url}{'&' if '?' in url else '?'}dbname={quote(database, safe='')}" if database else url
