"""One container's log, through the reader that search_logs uses."""

from dataclasses import replace
from io import BytesIO

from opsagent.core import process
from opsagent.core.errors import ToolError
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.tools.context import Context
from opsagent.tools.logs.digest import digest

_MAX_LINES = 2000


def read(context: Context, container: str, since: str = "") -> Result:
    flags = ["--timestamps", f"--tail={_MAX_LINES}", *[f"--since={since}"] * bool(since)]
    # docker repeats the container's two streams on its own. The shell joins them in their order.
    argv = ["sh", "-c", 'exec docker logs "$@" 2>&1', "sh", *flags, container]
    finished = process.run(argv, context.config.child_env, context.deadline)
    if finished.code is None:
        raise context.deadline.error()
    text = finished.stdout.text
    if finished.code:
        raise ToolError(f"docker logs failed: {one_line(text, 300)}")
    result = digest(BytesIO(text.encode()), f"The log of {container}", context.config, context.deadline)
    is_cut = text.count("\n") >= _MAX_LINES or finished.stdout.skipped > 0
    subject = Entity("container", container)
    return replace(
        result,
        warnings=result.warnings + [f"At most the last {_MAX_LINES:,} lines and 1 MiB were read."] * is_cut,
        partial=result.partial or is_cut,
        readings=[replace(one, subject=subject) for one in result.readings],
        entities=[subject],
        findings=[replace(one, subject=subject) for one in result.findings],
    )
