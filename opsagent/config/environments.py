"""Lays each of a file's `environments` over the rest of it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from opsagent.config.endpoint import Endpoint
from opsagent.config.settings import Settings
from opsagent.config.yamlfile import Reader
from opsagent.config.yamlnodes import documents, is_null

ALL = "all"
MAX_ENVIRONMENTS = 100
_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}"
_OF_THE_INSTALL = ("environments", "server", "slack", "history", "state_dir", "redact")
_ADDRESSES = ("url", "base_url", "provider", "command")
_CONNECTION = {field.name for field in fields(Endpoint)} | {"api_key", "env", *_ADDRESSES}
_SIGN_IN = {"password", "token", "token_file", "token_command", "sigv4", "api_key"}

Pairs = dict[str, tuple[yaml.Node, yaml.Node]]


def read_each(path: Path, env: Mapping[str, str], defaults: Settings) -> Iterator[tuple[str, Settings]]:
    """The name and the settings of each environment in a file that has been read once, and is sound."""
    reader = Reader(path, env)
    rest = reader.pairs(documents(path)[0], "")
    declared = rest.pop("environments")[1]
    layers = reader.pairs(declared, "environments")
    if len(layers) > MAX_ENVIRONMENTS:
        reader.fail(declared, "environments", f"over the limit of {MAX_ENVIRONMENTS}")
    with_cluster = [
        name
        for name, (_, layer) in layers.items()
        if "kubernetes" in reader.pairs(layer, f"environments.{name}")
    ]
    for name, (name_node, layer) in layers.items():
        key, overlay = f"environments.{name}", _Overlay(path, env)
        if not re.fullmatch(_NAME, name) or name.lower() == ALL:
            overlay.fail(name_node, key, f"use up to 63 letters, digits, _ and -, and not the word {ALL}")
        own = overlay.pairs(layer, key)
        for section in own.keys() & _OF_THE_INSTALL:
            overlay.fail(
                own[section][0], f"{key}.{section}", "is one for all environments; move it to the top"
            )
        settings = overlay.read(overlay.merged(rest, own, layer, key), Settings, key, defaults)
        # The kubeconfig's current context is likely one of the others, and a change would be made there.
        if with_cluster and name not in with_cluster and "kubernetes" not in rest:
            settings = settings.without_cluster()
        yield name, settings


class _Overlay(Reader):
    """Mappings are merged key by key. A list or a single value takes the place of the one beneath it."""

    def merged(self, beneath: Pairs, own: Pairs, place: yaml.Node, key: str) -> yaml.Node:
        pairs = self._inherited(beneath, own, key)
        for name, (name_node, node) in own.items():
            inner = f"{key}.{name}"
            under = pairs[name][1] if name in pairs else None
            if inner.split(".")[2:] == ["packs"] and under:
                node, under = _as_mapping(node), _as_mapping(under)
            if isinstance(under, yaml.MappingNode) and (isinstance(node, yaml.MappingNode) or is_null(node)):
                node = self.merged(self.pairs(under, inner), self.pairs(node, inner), node, inner)
            pairs[name] = (name_node, node)
        return yaml.MappingNode("", list(pairs.values()), place.start_mark, place.end_mark)

    def _inherited(self, beneath: Pairs, own: Pairs, key: str) -> Pairs:
        """Credentials stay with the server that they were written beside."""
        section = key.split(".")[2:]
        theirs = self._servers(beneath, key)
        if section == ["prometheus"] and self.env.get("PROMETHEUS_URL"):
            theirs.setdefault("url", _origin(self.env["PROMETHEUS_URL"]))
        if section == ["model"]:  # which has a server even where it names none
            theirs.setdefault("provider", "auto")
        if theirs and not self._servers(own, key).items() <= theirs.items():
            if section[:1] == ["packs"]:
                # A pack names its own settings, so any that is no switch may be a credential.
                return {name: pair for name, pair in beneath.items() if pair[1].tag.endswith(":bool")}
            return {name: pair for name, pair in beneath.items() if name not in _CONNECTION}
        if own.keys() & _SIGN_IN and section[:1] != ["packs"]:
            replaced = _SIGN_IN if "password" in own else {"username", *_SIGN_IN}
            return {name: pair for name, pair in beneath.items() if name not in replaced}
        return dict(beneath)

    def _servers(self, pairs: Pairs, key: str) -> dict[str, str]:
        return {
            name: _origin(str(self.read(node, list[str] if name == "command" else str, f"{key}.{name}")))
            for name, (_, node) in pairs.items()
            if name in _ADDRESSES and not is_null(node)
        }


def _origin(address: str) -> str:
    """A path does not count, since one gateway with one sign-in often has a path for each tenant."""
    try:
        parts = urlsplit(address.strip())
    except ValueError:
        return address
    return f"{parts.scheme}://{parts.netloc}".lower() if parts.scheme in ("http", "https") else address


def _as_mapping(packs: yaml.Node) -> yaml.Node:
    if not isinstance(packs, yaml.SequenceNode):
        return packs
    pairs = [(name, yaml.MappingNode("", [], name.start_mark, name.end_mark)) for name in packs.value]
    return yaml.MappingNode("", pairs, packs.start_mark, packs.end_mark)
