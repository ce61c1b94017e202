"""Marks as `server` each test that starts a server, a browser or another installed program, and runs those first.

`make test ARGS='-m "not server"'` leaves them out. Nobody writes the mark: a test has it where its own code or a
fixture's leads to `needs.program`, by which every such program is found.
"""

import inspect
from collections import Counter
from functools import cache
from importlib import import_module
from types import CodeType

import pytest

from tests.support.needs import program

_OURS = ("tests.", "evals.")


def pytest_configure(config):
    config.addinivalue_line("markers", "server: starts a server, a browser or another installed program")
    # xdist would hand out the files with the most tests first, and those are the quick ones.
    config.option.loadscopereorder = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        fixtures = [found[-1].func for found in item._fixtureinfo.name2fixturedefs.values()]
        params = item.callspec.params.values() if hasattr(item, "callspec") else []
        if any(map(starts_a_program, [item.function, *fixtures, *filter(inspect.isfunction, params)])):
            item.add_marker("server")


@pytest.hookimpl(trylast=True, specname="pytest_collection_modifyitems")
def pytest_put_slow_files_first(config, items):
    """So that no worker begins a long file while the others run out of work."""
    if hasattr(config, "workerinput"):
        with_servers = {item.path for item in items if item.get_closest_marker("server")}
        commands = Counter(item.path for item in items if "cli" in item.fixturenames)
        items.sort(key=lambda item: (item.path not in with_servers, -commands[item.path]))


@cache
def starts_a_program(function):
    seen, waiting = set(), [function]
    while waiting:
        function = inspect.unwrap(waiting.pop())
        if function is program:
            return True
        if function not in seen:
            seen.add(function)
            waiting += _named_in(function)
    return False


@cache
def _named_in(function):
    """The functions and classes of the tests and the evaluations that this one's code names."""
    if inspect.isclass(function):
        return list(filter(inspect.isfunction, vars(function).values()))
    if not inspect.isfunction(function):
        return []
    names = set(_names(function.__code__))
    found = [function.__globals__.get(name) for name in names]
    found += [import_module(name) for name in names if name.startswith(_OURS)]
    for module in list(filter(inspect.ismodule, found)):
        if module.__name__.startswith(_OURS):
            found += [vars(module).get(name) for name in names]
    return [
        value
        for value in found
        if (inspect.isfunction(value) or inspect.isclass(value)) and value.__module__.startswith(_OURS)
    ]


def _names(code):
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
