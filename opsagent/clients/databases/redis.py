"""Redis, through redis-cli."""

import re
from typing import ClassVar

from opsagent.clients.databases.client import Client
from opsagent.core.errors import ToolError

_FAILED = re.compile(r"(Warning: )?AUTH failed|\(error\)|NOAUTH|NOPERM|ERR|BUSY|LOADING|Could not connect")
_TLS_FILES = {"ca_file": "--cacert", "cert_file": "--cert", "key_file": "--key"}


class Redis(Client):
    pack = "redis"
    default_port = 6379
    refusals: ClassVar = {
        "connections_exhausted": "max number of clients",
        "busy_script": r"\bBUSY Redis is busy",
        "not_ready": r"\bLOADING ",
        "service_down": "Connection refused",
        "unreachable": "Connection timed out|No route to host",
    }

    def ask(self, *words: str, database: str = "0") -> str:
        """The reply as redis-cli shows it, with each string quoted on a line of its own."""
        return self._run(["-e", "-n", database, *words], "")

    def ask_each(self, commands: list[str], database: str = "0") -> list[str]:
        """For commands whose reply is one line. They take strings as a reply quotes them."""
        lines = self._run(["-n", database], "".join(f"{command}\n" for command in commands)).splitlines()
        # The client adds a line such as (0.51s) after a slow reply.
        return [line for line in lines if not re.fullmatch(r"\([\d.]+s\)", line)]

    def fields(self, *words: str) -> dict[str, str]:
        """Of a reply such as INFO's."""
        if not (found := dict(re.findall(r"(?m)^(\w+):(.*?)\r?$", self.ask(*words)))):
            raise ToolError(f"The reply is not that of {' '.join(words)}.")
        return found

    def _run(self, arguments: list[str], text: str) -> str:
        argv = ["redis-cli", "--no-raw", *self._options(), *arguments]
        finished = self.execute(argv, {"REDISCLI_AUTH": self.settings["url_password"]}, text)
        said = finished.stderr.text + finished.stdout.text
        # Given a wrong password, redis-cli complains and may still exit with 0.
        if finished.code or _FAILED.match(said):
            self.fail(said[:2000])
        return finished.stdout.text

    def _options(self) -> list[str]:
        settings = self.settings
        scheme, _, address = settings["url"].partition("://")
        if "?" in address:
            self.refuse_url("takes no options after ?")
        if scheme not in ("redis", "rediss"):
            self.refuse_url("must start with redis:// or rediss://")
        if "@" in address.partition("/")[2]:
            self.refuse_url("write / in a password as %2F")
        if "," in address.rpartition("@")[2]:
            self.refuse_url("takes one host")
        # Some clients read a lone word before the @ as the password, which must not become an argument.
        if settings["url_user"] and not settings["url_password"]:
            self.refuse_url("write redis://:PASSWORD@host or redis://user:PASSWORD@host")
        host = settings["url_host"] or "localhost"
        options = ["-h", host, "-p", settings["url_port"] or str(self.default_port)]
        if settings["url_user"]:
            options += ["--user", settings["url_user"]]
        if scheme == "rediss":
            options += ["--tls", "--sni", host]
            for key, flag in _TLS_FILES.items():
                if settings.get(key):
                    options += [flag, settings[key]]
        return options
