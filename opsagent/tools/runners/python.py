"""Calls a function from an installed module, or from a .py file beside the YAML."""

import importlib.util
import inspect
import math
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from opsagent.core.errors import ToolError
from opsagent.core.readings import Reading
from opsagent.core.records import Result
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Value

_importing = threading.RLock()


def run(tool: Tool, arguments: dict[str, Value], context: Context) -> Result:
    try:
        function = resolve(tool)
        result = function(*[context] * _takes_context(function), **arguments)
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
    except SystemExit as error:
        raise ToolError(f"{tool.python} tried to exit, with {error.code!r}") from None
    if isinstance(result, Result):
        # The dispatcher drops a NaN from `values`, and a check must still see it.
        if not result.readings and not all(
            isinstance(one, int) or math.isfinite(one) for one in result.values.values()
        ):
            return replace(
                result, readings=[Reading(None, *pair, inferred=True) for pair in result.values.items()]
            )
        return result
    if isinstance(result, Iterator):
        result = list(result)
    if result is None or (isinstance(result, dict | list | str) and not result):
        return Result("The function returned nothing.", status="empty")
    # Here, since the built-in tools bring readings of their own and start faster without it.
    from opsagent.tools.readings.interpret import interpret

    return interpret(tool, arguments, context, result)


def resolve(tool: Tool) -> Callable[..., object]:
    name, _, attribute = (tool.python or "").partition(":")
    file = tool.path.parent / f"{name.removesuffix('.py')}.py"
    try:
        module = _import_file(file) if file.is_file() else importlib.import_module(name)
    except ImportError as error:
        raise ToolError(
            f"cannot import {name}: {error}. Install it, or put {file.name} beside the YAML."
        ) from None
    function: Callable[..., object] | None = getattr(module, attribute, None)
    if not callable(function):
        raise ToolError(f"{name} has no function {attribute}")
    return function


def check_signature(tool: Tool) -> None:
    """Raises ToolError unless the function takes both the fewest and the most arguments that a call can give."""
    function = resolve(tool)
    if not inspect.isfunction(function):
        return
    signature = inspect.signature(function)
    always = [name for name, param in tool.params.items() if param.is_required or param.default is not None]
    try:
        for names in (always, tool.params):
            signature.bind(*[None] * _takes_context(function), **dict.fromkeys(names))
    except TypeError as error:
        takes = ", ".join(signature.parameters)
        raise ToolError(f"the params do not fit {function.__name__}({takes}): {error}") from None


def _takes_context(function: Callable[..., object]) -> bool:
    parameters = inspect.signature(function).parameters.values() if inspect.isfunction(function) else []
    return any(parameter.annotation is Context for parameter in parameters)


def _import_file(file: Path) -> ModuleType:
    # Under a name of its own, so that a user's json.py shadows nothing.
    name = f"opsagent_tool_{file.stem}_{abs(hash(file))}"
    with _importing:
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, file)
            assert spec and spec.loader
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            try:
                spec.loader.exec_module(module)
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]
