"""Joins the environments' tools into one set, in which each tool that reads a source takes `environment`."""

from copy import copy
from functools import partial

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.masking import header_secrets, named_secrets
from opsagent.tools.declaration import Tool
from opsagent.tools.environments.sources import source_of
from opsagent.tools.loader import Catalogue, Files, load_own
from opsagent.tools.packs import secrets_in
from opsagent.tools.parameters import Param


def load_each(config: Config, thorough: bool, deadline: Deadline | None) -> dict[str, Catalogue]:
    """A file is read once for all the environments that give it the same variables."""
    files: Files = {}
    loads = {
        name: partial(load_own, own, thorough, deadline, files) for name, own in config.environments.items()
    }
    # Those that wait for an MCP server do so side by side.
    remote = {
        name: in_background(load)
        for name, load in loads.items()
        if config.environments[name].settings.mcp.servers
    }
    return {name: remote[name].result() if name in remote else load() for name, load in loads.items()}


def joined(config: Config, catalogues: dict[str, Catalogue]) -> Catalogue:
    whole = Catalogue()
    for name, catalogue in catalogues.items():
        whole.packs = catalogue.packs | whole.packs
        for problem in catalogue.problems:
            is_common = all(problem in other.problems for other in catalogues.values())
            whole.problems.append(problem if is_common else f"environments.{name}: {problem}")
    whole.problems = list(dict.fromkeys(whole.problems))
    for name in dict.fromkeys(name for catalogue in catalogues.values() for name in catalogue.tools):
        having = {place: own.tools[name] for place, own in catalogues.items() if name in own.tools}
        offering = {place: tool for place, tool in having.items() if name in catalogues[place].offered}
        whole.tools[name] = _over(offering or having, config)
        if offering:
            whole.offered[name] = whole.tools[name]
    return whole


def _over(variants: dict[str, Tool], config: Config) -> Tool:
    first = next(iter(variants.values()))
    sources = [source_of(tool, config.environments[name].settings) for name, tool in variants.items()]
    is_alike = variants.keys() == config.environments.keys() and all(
        tool == first and source == sources[0]
        for tool, source in zip(variants.values(), sources, strict=True)
    )
    # A list is of folders or of destinations, which make a choice only where they differ.
    if is_alike and (sources[0] is None or isinstance(sources[0], list)):
        return first
    tool = copy(first)
    tool.variants = variants
    tool.mutates = any(variant.mutates for variant in variants.values())
    description = "Where to make the change" if tool.mutates else "Omit for all"
    choice = Param(description=description, enum=list(variants), required=tool.mutates, entity="environment")
    tool.params = {**first.params, first.environment_key: choice}
    return tool


def mask_others(config: Config) -> None:
    """The secrets that loading an environment's tools would bring to light, for those that are not loaded."""
    for other in config.environments.values():
        packs = other.settings.packs
        for given in packs.values() if isinstance(packs, dict) else []:
            config.redactor.add(secrets_in(given, {}))
        for server in other.settings.mcp.servers.values():
            urls = secrets_in({"url": server.url or ""}, {})
            in_url = (secret for secret in urls if secret != server.url)
            config.redactor.add([*in_url, *named_secrets(server.env), *header_secrets(server.headers)])
