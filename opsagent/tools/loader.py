"""Reads the bundled tools.d, the packs that are on, the user's folders, and the lists of MCP servers."""

from dataclasses import dataclass, field
from pathlib import Path

from opsagent.config import yamlfile
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError, suggest
from opsagent.core.masking import header_secrets, named_secrets
from opsagent.tools.declaration import Tool
from opsagent.tools.packs import AUTOMATIC, BUNDLED, MANIFEST, Pack, open_pack


@dataclass
class Catalogue:
    tools: dict[str, Tool] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """One for each broken file. The other tools still work."""
    offered: dict[str, Tool] = field(default_factory=dict)
    """What a model is shown: the tools whose server is configured."""
    packs: dict[str, Pack] = field(default_factory=dict)
    """Those that are on."""


Files = dict[tuple[Path, str], list[Tool]]
"""The tools of each file that was read, by its path and its pack's variables."""


def load_tools(config: Config, thorough: bool = False, deadline: Deadline | None = None) -> Catalogue:
    """Unless `thorough`, the bundled files and the stored lists of MCP servers are trusted, for a quick start.

    A server that has never been listed is waited for until half of `deadline` at most.
    """
    if not (config.environments or config.whole):
        return load_own(config, thorough, deadline, {})
    from opsagent.tools.environments.catalogue import joined, load_each, mask_others

    if config.whole:
        mask_others(config.whole)
        return load_own(config, thorough, deadline, {})
    return joined(config, load_each(config, thorough, deadline))


def load_own(config: Config, thorough: bool, deadline: Deadline | None, files: Files) -> Catalogue:
    """By the config's own settings, whatever environments it has."""
    catalogue = Catalogue()
    settings = config.settings.tools
    catalogue.problems += [
        f"tools.dirs: {folder} is not a folder" for folder in settings.dirs if not folder.is_dir()
    ]
    bundled = BUNDLED.resolve()
    folders: dict[Path, Pack | None] = {bundled: None, **_pack_folders(catalogue, config)}
    folders |= {folder.resolve(): None for folder in (config.folder / "tools.d", *settings.dirs)}
    for folder, pack in folders.items():
        _read(catalogue, folder, pack, config, files, trusted=not thorough and folder.is_relative_to(bundled))
    if config.settings.mcp.servers:
        _add_remote(catalogue, config, thorough, deadline)
    known = list(catalogue.tools)
    notify = catalogue.tools.get("notify")
    if notify and notify.path.parent == bundled and not config.settings.notify:
        del catalogue.tools["notify"]  # with nowhere to send, it would only tempt the model
    for name in settings.disabled:
        catalogue.tools.pop(name, None)
        if name not in known:
            catalogue.problems.append(f"tools.disabled: there is no tool {name!r}. {suggest(name, known)}")
    catalogue.offered = {
        name: tool
        for name, tool in catalogue.tools.items()
        if not tool.needs or getattr(config.settings, tool.needs).url
    }
    return catalogue


def _pack_folders(catalogue: Catalogue, config: Config) -> dict[Path, Pack]:
    packs = config.settings.packs
    wanted = {name: {} for name in packs} if isinstance(packs, list) else packs
    if config.settings.kubernetes.is_configured(config.env) and (BUNDLED / AUTOMATIC).is_dir():
        wanted = {AUTOMATIC: {}} | wanted
    for name, given in wanted.items():
        try:
            catalogue.packs[name] = open_pack(name, given, config)
        except UsageError as error:
            catalogue.problems.append(str(error))
    return {folder: pack for pack in catalogue.packs.values() for folder in pack.folders}


def _read(
    catalogue: Catalogue, folder: Path, pack: Pack | None, config: Config, files: Files, trusted: bool
) -> None:
    variables = pack.variables if pack else {}
    if not trusted:
        catalogue.problems += yamlfile.skipped_in(folder, Tool)
    for path in yamlfile.files_in(folder):
        if pack and path.name == MANIFEST:
            continue
        try:
            if (key := (path, repr(variables))) not in files:
                files[key] = yamlfile.load_all(path, Tool, config.env | variables, trusted)
            for tool in files[key]:
                tool.path, tool.pack = path, pack.name if pack else ""
                _add(catalogue, tool, config)
        except UsageError as error:
            catalogue.problems.append(str(error))
            # A broken replacement must not silently hand its calls to the tool that it replaces.
            replaced = catalogue.tools.get(path.stem)
            if replaced and replaced.path.parent != folder:
                del catalogue.tools[path.stem]


def _add_remote(catalogue: Catalogue, config: Config, refresh: bool, deadline: Deadline | None) -> None:
    from opsagent.tools import mcp_tools

    for tool in mcp_tools.load(config, catalogue.problems, refresh, deadline):
        if (other := catalogue.tools.setdefault(tool.name, tool)) is not tool:
            catalogue.problems.append(
                f"Two tools are named {tool.name}: {other.origin} and {tool.origin}. The second is left out; "
                "rename the server, or choose its `tools`."
            )


def _add(catalogue: Catalogue, tool: Tool, config: Config) -> None:
    other = catalogue.tools.get(tool.name)
    if other and other.path.parent == tool.path.parent:
        raise UsageError(f"{tool.path}: name: {tool.name} is also declared in {other.path}; rename one")
    if tool.http:
        config.redactor.add([*header_secrets(tool.http.headers), *named_secrets(tool.http.query)])
    if tool.env:
        config.redactor.add(named_secrets(tool.env))
    catalogue.tools[tool.name] = tool
