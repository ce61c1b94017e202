"""A tool's `command`: no parameter may choose the program, or become a shell's code."""

import re
from collections.abc import Mapping
from itertools import dropwhile

from opsagent.core.errors import FieldError
from opsagent.tools.parameters import Param
from opsagent.tools.placeholders import names_in


def check_command(command: list[str], params: Mapping[str, Param]) -> None:
    if names_in(command[0], params):
        raise FieldError("command", "a parameter may not choose the program; name it in the first item")
    if re.match(r"[\w.-]+ ", command[0]):
        items = ", ".join(command[0].split())
        raise FieldError("command", f"give each argument its own item, such as [{items}]")
    index = script_index(command)
    for name in names_in(command[index], params) if index else ():
        param = params[name]
        if (param.type == "string" and not param.enum) or not param.is_scalar:
            fix = f"""[sh, -c, 'echo "$1"', sh, "{{{{ {name} }}}}"]"""
            raise FieldError("command", f"the shell would run {name} as code; pass it as an argument: {fix}")


def script_index(command: list[str]) -> int | None:
    """Where the script of `sh -c` stands. The shell may come after sudo, timeout or docker exec."""
    from_shell = dropwhile(
        lambda pair: not re.fullmatch(r"(.*/)?(ba|da|z|k|a)?sh", pair[1]), enumerate(command[:-1])
    )
    return next((n + 1 for n, item in from_shell if re.fullmatch(r"-[a-z]*c[a-z]*", item)), None)
