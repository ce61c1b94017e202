"""Which of the two default models a host gets."""

import pytest

from opsagent.clients.machine import cgroup
from opsagent.models.embedded import default
from opsagent.models.embedded.catalog import model_folder

LARGE, SMALL = "HuggingFaceTB/SmolLM3-3B", "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@pytest.mark.parametrize(
    ("limit", "installed", "named", "used", "pulled", "told"),
    [
        (4.5e9, [], None, LARGE, LARGE, ""),
        (4.5e9, [SMALL, LARGE], None, LARGE, LARGE, ""),
        (4.5e9, [SMALL], None, SMALL, LARGE, "fetches the stronger"),
        (4 * 2**30, [], None, SMALL, SMALL, "needs 4.5 GB of memory, and there is 4.2 GB"),
        (3e9, [SMALL, LARGE], None, SMALL, SMALL, "so the smaller"),
        (3e9, [LARGE], None, LARGE, SMALL, "fetches the smaller"),
        (3e9, [SMALL], LARGE, LARGE, LARGE, ""),
    ],
)
def test_memory_decides_but_what_is_installed_or_named_is_kept(
    configure, monkeypatch, tmp_path, limit, installed, named, used, pulled, told
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(cgroup, "memory_limit", lambda _: cgroup.MemoryLimit(int(limit), 0))
    for name in installed:
        model_folder(name).mkdir(parents=True)
    config = configure(model={"name": named, "defaults": {"embedded": LARGE, "smaller": SMALL}})
    selection = default.select(config.settings.model)
    assert (selection.name, selection.best, bool(selection.note)) == (used, pulled, bool(told))
    assert told in selection.note
