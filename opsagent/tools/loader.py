"""Reads the bundled tools.d, then the user's."""

from dataclasses import dataclass, field

from opsagent.config import paths, yamlfile
from opsagent.config.loading import Config
from opsagent.core.errors import UsageError, suggest
from opsagent.core.masking import named_secrets
from opsagent.tools.declaration import Tool


@dataclass
class Catalogue:
    tools: dict[str, Tool] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """One for each broken file. The other tools still work."""
    offered: dict[str, Tool] = field(default_factory=dict)
    """What a model is shown: the tools whose server is configured."""


def load_tools(config: Config) -> Catalogue:
    catalogue = Catalogue()
    settings = config.settings.tools
    catalogue.problems += [
        f"tools.dirs: {folder} is not a folder" for folder in settings.dirs if not folder.is_dir()
    ]
    bundled = paths.BUNDLED / "tools.d"
    packs = ["kubernetes"] * config.settings.kubernetes.is_configured(config.env)
    folders = [bundled, *(bundled / pack for pack in packs), config.folder / "tools.d", *settings.dirs]
    for folder in dict.fromkeys(folder.resolve() for folder in folders):
        for path in yamlfile.files_in(folder):
            try:
                for tool in yamlfile.load_all(path, Tool, config.env):
                    tool.path = path
                    _add(catalogue, tool, config)
            except UsageError as error:
                catalogue.problems.append(str(error))
                # A broken replacement must not silently hand its calls to the tool that it replaces.
                replaced = catalogue.tools.get(path.stem)
                if replaced and replaced.path.parent != folder:
                    del catalogue.tools[path.stem]
    known = list(catalogue.tools)
    notify = catalogue.tools.get("notify")
    if notify and notify.path.parent == folders[0].resolve() and not config.settings.notify:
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


def _add(catalogue: Catalogue, tool: Tool, config: Config) -> None:
    other = catalogue.tools.get(tool.name)
    if other and other.path.parent == tool.path.parent:
        raise UsageError(f"{tool.path}: name: {tool.name} is also declared in {other.path}; rename one")
    if tool.http:
        config.redactor.add(named_secrets(tool.http.headers | tool.http.query))
    catalogue.tools[tool.name] = tool
