"""Tests a pack, and finds those that fit this host."""

import os
import shutil
from typing import Literal

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call
from opsagent.core.text import one_line
from opsagent.service import Service
from opsagent.tools import packs


def probe(name: str, service: Service, deadline: Deadline) -> tuple[Literal["ok", "warning", "failed"], str]:
    """What the probe finds wrong with the service is no fault of the set-up, so it leaves the pack ok."""
    if name not in service.catalogue.packs:
        return "failed", "it was not loaded; see `tools`"
    manifest = service.catalogue.packs[name].manifest
    if absent := _absent(manifest, service.config):
        return "failed", f"not installed: {', '.join(absent)}"
    if not manifest.probe or manifest.probe.tool not in service.catalogue.tools:
        return "ok", "loaded; it has no call to test it by"
    step = service.toolbox.run(Call(manifest.probe.tool, dict(manifest.probe.params)), deadline)
    if not step.succeeded:
        return "failed", one_line(step.observation, 400)
    return ("warning", " ".join(step.warnings)) if step.warnings else ("ok", one_line(step.lead, 120))


def fitting(config: Config) -> list[str]:
    """The packs that are off, and whose programs are all installed."""
    off = {
        name: folders
        for name, folders in packs.available(config).items()
        if name not in (*config.settings.packs, packs.AUTOMATIC)
    }
    manifests = {name: packs.manifest_in(folders, config) for name, folders in off.items()}
    return [
        name
        for name, manifest in manifests.items()
        if manifest.description and not _absent(manifest, config)
        if not manifest.signs or any(map(os.path.exists, manifest.signs))
    ]


def _absent(manifest: packs.Manifest, config: Config) -> list[str]:
    return [
        program for program in manifest.programs if not shutil.which(program, path=config.env.get("PATH"))
    ]
