"""One unit's journal, through the reader that search_logs uses."""

from dataclasses import replace
from datetime import datetime

from opsagent.clients.logs import journald
from opsagent.clients.logs.origins import Origin, Scope
from opsagent.clients.logs.search import Search
from opsagent.config.logs import LogSource
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.tools.context import Context
from opsagent.tools.logs.report import report


def of_unit(context: Context, unit: str, since: str) -> Result:
    start = datetime.fromisoformat(since)
    if start > context.config.now():
        raise InvalidCallError(f"Parameter 'since': {start:%Y-%m-%d %H:%M} is in the future.")
    # Reading stops a second early, to leave time for saying what was read.
    search = Search(context.config, replace(context.deadline, at=context.deadline.at - 1), "", start)
    subject = Entity("unit", unit)
    journald.read(LogSource(type="journald", units=[unit]), start, Scope(), Origin(unit, subject), search)
    return report(search, unit, subject)
