"""The find_cause tool."""

from opsagent.analysis.health.wording import parse_moment
from opsagent.core.records import Result
from opsagent.map.names import means_all
from opsagent.tools.builtin.cause.case import Case
from opsagent.tools.builtin.cause.report import result
from opsagent.tools.builtin.cause.search import Search
from opsagent.tools.context import Context


def find_cause(context: Context, subject: str = "", symptom: str = "", at: str = "") -> Result:
    now = context.config.now()
    named = "" if means_all(subject) else subject.strip()
    search = Search(Case(context, named, symptom, parse_moment(at, now), now))
    return result(search, search.run())
