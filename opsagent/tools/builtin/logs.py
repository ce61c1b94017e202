"""The search_logs tool."""

from datetime import datetime

from opsagent.errors import DeniedError, InvalidCallError
from opsagent.records import Observation
from opsagent.sources.logs.files import Files
from opsagent.sources.logs.report import report
from opsagent.sources.logs.search import Search
from opsagent.tools.context import Context


def search_logs(
    context: Context, path: str = "", source: str = "", contains: str = "", since: str = ""
) -> Observation:
    if path and source:
        raise InvalidCallError("Give either path or source, not both.")
    if "\n" in contains.strip("\n"):
        raise InvalidCallError("Parameter 'contains': must be text from a single line.")
    start = datetime.fromisoformat(since) if since else None
    search = Search(context.config, context.deadline, contains.strip("\n"), start)
    if source:
        raise InvalidCallError("There are no log sources.")
    return report(search, _read_files(path, context, search))


def _read_files(path: str, context: Context, search: Search) -> str:
    allow = context.config.settings.logs.allow
    files = Files([*allow, *context.readable], search)
    places = [files.locate(path)] if path else list(context.readable or allow)
    if not places:
        raise DeniedError("No logs may be read. Add a folder to logs.allow in the config.")
    files.read(places)
    return ", ".join(map(str, places))
