"""Files that people meant to be read."""

import pytest

from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools

CHECK = "tool: level\ncritical: {above: 9}\n"


@pytest.mark.parametrize(
    "name", ["disk.yaml.txt", "disk", "disk.txt", "disk.ymal", "db/disk.YML ", "disk.conf"]
)
def test_a_check_under_another_name_is_named(gauge, write, checks, name):
    gauge(1)
    path = write(f"checks.d/{name}", CHECK)
    [warning] = checks().warnings
    assert warning.startswith(f"{path} was skipped")


def test_a_dead_link_is_named_by_the_command(gauge, home, cli):
    gauge(1)
    (home / "checks.d/db").symlink_to("moved")
    done = cli("check", "--quiet")
    assert (done.returncode, "checks.d/db was skipped: the link leads nowhere" in done.stderr) == (0, True)


def test_backups_notes_and_scripts_are_passed_over(gauge, write, checks):
    gauge(1)
    for folder in ("checks.d", "tools.d"):
        for name in ("a.yaml~", "a.yaml.bak", "a.yaml.disabled", ".a.yaml.swp", "README.md", "a.py"):
            write(f"{folder}/{name}", "name: a\n")
        write(f"{folder}/probe", "#!/bin/sh\ncat <<E\nname: x\nE\n")
        write(f"{folder}/hosts.txt", "db-1\n")
    assert checks().warnings == load_tools(load_config(), thorough=True).problems == []


def test_a_tool_under_another_name_is_named(write, home):
    path = write("tools.d/lag.yaml.txt", "")
    path.write_bytes("name: lag\n".encode("utf-16"))
    (home / "tools.d/more").symlink_to("moved")
    assert [text.split()[0] for text in load_tools(load_config()).problems] == [
        str(path),
        str(home / "tools.d/more"),
    ]
