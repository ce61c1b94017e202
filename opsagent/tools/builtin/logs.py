"""The search_logs tool."""

from dataclasses import replace
from datetime import datetime, timedelta
from importlib import import_module
from pathlib import Path

from opsagent.config.logs import LogSettings, LogSource
from opsagent.core.errors import DeniedError, InvalidCallError, suggest
from opsagent.core.records import Result
from opsagent.sources.logs.files import Files
from opsagent.sources.logs.report import report
from opsagent.sources.logs.search import Search
from opsagent.tools.context import Context

_READERS = {"journald": "journald", "elasticsearch": "elastic", "opensearch": "elastic", "loki": "loki"}
_SOURCE_WINDOW = timedelta(days=1)
_JOURNAL = Path("/var/log/journal")
"""Where logs.allow covers this, the journal may be read without a source of its own."""


def search_logs(
    context: Context, path: str = "", source: str = "", contains: str = "", since: str = ""
) -> Result:
    if path and source:
        raise InvalidCallError("Give either path or source, not both.")
    if "\n" in (contains := contains.strip("\r\n")):
        raise InvalidCallError("Parameter 'contains': must be text from a single line.")
    config, now = context.config, context.config.now()
    start = datetime.fromisoformat(since) if since else None
    if start and start > now:
        raise InvalidCallError(f"Parameter 'since': {start:%Y-%m-%d %H:%M} is in the future.")
    # Reading stops a little early, to leave time for the block in hand and for saying what was read.
    spare = min(1, context.deadline.remaining / 5)
    deadline = replace(context.deadline, at=context.deadline.at - spare)
    if not source:
        search = Search(config, deadline, contains, start)
        return report(search, _read_files(path, context, search))
    name, found = _source(source, config.settings.logs)
    search = Search(config, deadline, contains, start or now.replace(microsecond=0) - _SOURCE_WINDOW)
    import_module(f"opsagent.sources.logs.{_READERS[found.type]}").read(found, search.since, search)
    return report(search, name)


def _source(asked: str, settings: LogSettings) -> tuple[str, LogSource]:
    """By its name, or else by its type where only one has it: a model is not told the names."""
    sources = settings.sources
    configured = any(source.type == "journald" for source in sources.values())
    if not configured and any(map(_JOURNAL.is_relative_to, settings.allow)):
        sources = {"journald": LogSource(type="journald"), **sources}
    names = [name for name, source in sources.items() if asked.lower() in (name.lower(), source.type)]
    if asked not in sources and len(names) != 1:
        raise InvalidCallError(f"There is no log source {asked!r} in logs.sources. {suggest(asked, sources)}")
    name = asked if asked in sources else names[0]
    return name, sources[name]


def _read_files(path: str, context: Context, search: Search) -> str:
    allow = context.config.settings.logs.allow
    files = Files([*allow, *context.readable], search)
    places = [files.locate(path)] if path else allow
    if not places:
        raise DeniedError("No logs may be read. Add a folder to logs.allow in the config.")
    return files.read(places)
