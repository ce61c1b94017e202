"""Packs: folders of tools that one line of config switches on, each with settings for its files to read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from opsagent.config import paths, yamlfile
from opsagent.config.fields import parse_boolean
from opsagent.config.loading import Config
from opsagent.core.errors import UsageError, suggest
from opsagent.core.masking import named_secrets
from opsagent.tools.readings.spec import NextCall

MANIFEST = "pack.yaml"
BUNDLED = paths.BUNDLED / "tools.d"
AUTOMATIC = "kubernetes"
"""On wherever there are credentials for it."""


@dataclass(frozen=True)
class Setting:
    description: str = ""
    default: str | None = None
    """Without one, the setting is required."""
    secret: bool = False
    folder: str | None = None
    """A folder in the pack, whose tools are there only where the setting is true."""


@dataclass(frozen=True)
class Manifest:
    """A pack's optional pack.yaml."""

    description: str = ""
    settings: dict[str, Setting] | None = None
    programs: list[str] = field(default_factory=list)
    """What its tools run. A host that has them all is one that the pack fits."""
    signs: list[Path] = field(default_factory=list)
    """Files that show the service to be on this host. With any listed, the pack fits only where one exists."""
    probe: NextCall | None = None
    """A read-only call that shows whether the pack works."""


@dataclass(frozen=True)
class Pack:
    name: str
    folders: list[Path]
    """The bundled one first, so that the user's files replace its tools."""
    manifest: Manifest
    variables: dict[str, str]


def available(config: Config) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for root in dict.fromkeys(
        root.resolve() for root in (BUNDLED, config.folder / "tools.d", *config.settings.tools.dirs)
    ):
        for folder in sorted(root.glob("[!._]*/")):
            if folder.is_dir():
                found.setdefault(folder.name, []).append(folder)
    return found


def manifest_in(folders: list[Path], config: Config) -> Manifest:
    files = [folder / MANIFEST for folder in folders if (folder / MANIFEST).is_file()]
    return yamlfile.load(files[-1], Manifest, config.env) if files else Manifest()


def open_pack(name: str, given: dict[str, str], config: Config) -> Pack:
    """Raises UsageError. From here on, the pack's secrets are masked."""
    config.redactor.add(secrets_in(given, {}))
    known = available(config)
    if name not in known:
        raise UsageError(f"packs: there is no pack {name!r}. {suggest(name, known)}")
    manifest = manifest_in(known[name], config)
    settings = manifest.settings or {}
    config.redactor.add(secrets_in(given, settings))
    for key in given:
        if manifest.settings is not None and key not in settings:
            raise UsageError(f"packs.{name}.{key}: unknown key. {suggest(key, settings)}")
    values = dict(given)
    for key, setting in settings.items():
        if not values.get(key):
            if setting.default is None:
                wanted = f"packs: {{{name}: {{{key}: ...}}}}"
                raise UsageError(
                    f"packs.{name}.{key}: is missing; write {wanted}. {setting.description}".strip()
                )
            values[key] = setting.default
    try:
        parts = _parts(values["url"]) if "url" in values else {}
    except ValueError:
        raise UsageError(
            f"packs.{name}.url: is no URL; percent-encode any / ? # or @ in its password"
        ) from None
    folders = list(known[name])
    for key, setting in settings.items():
        try:
            if setting.folder and parse_boolean(values[key]):
                folders += [root / setting.folder for root in known[name] if (root / setting.folder).is_dir()]
        except ValueError as error:
            raise UsageError(f"packs.{name}.{key}: {error}") from None
    return Pack(name, folders, manifest, parts | values)


def settings_of(name: str, config: Config) -> dict[str, str]:
    """For a pack's functions: the variables that its files may read."""
    packs = config.settings.packs
    return open_pack(name, packs.get(name, {}) if isinstance(packs, dict) else {}, config).variables


def _parts(url: str) -> dict[str, str]:
    """For clients that take no URL. Of several hosts with commas between them, the first."""
    parts = urlsplit(re.sub(r"^(\w+://(?:[^/?#]*@)?+[^,/?#]*),[^/?#]*", r"\1", url))
    texts = {
        "scheme": parts.scheme,
        "host": parts.hostname,
        "port": str(parts.port or ""),
        "user": parts.username,
        "password": parts.password,
        "path": parts.path.removeprefix("/"),
    }
    query = {key.replace("-", "_"): value for key, value in parse_qsl(parts.query)}
    return {
        f"url_{key}": value
        for key, value in (query | {key: unquote(text or "") for key, text in texts.items()}).items()
    }


def secrets_in(given: dict[str, str], settings: dict[str, Setting]) -> Iterator[str]:
    yield from named_secrets(given)
    for key, value in given.items():
        if "://" in value or (key in settings and settings[key].secret):
            yield value
        if "://" in value:
            password = value.partition("://")[2].rpartition("@")[0].partition(":")[2]
            yield from (password, unquote(password), *named_secrets(dict(parse_qsl(value.partition("?")[2]))))
