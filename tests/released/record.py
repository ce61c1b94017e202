"""Records a release's fixtures, from a checkout of its commit. In the repository's root:

    .venv/bin/python -m tests.released.record CHECKOUT

Then add it to RELEASES. Never record again to make a test pass: users have what was released.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.released.installation import DATABASES, FIXTURES, Site
from tests.released.scenarios import SCENARIOS, leave_state, observe


@contextmanager
def installed(checkout):
    with tempfile.TemporaryDirectory() as root, Site(Path(root), checkout) as site:
        argv = [sys.executable, "-c", "import opsagent; print(opsagent.__file__)"]
        imported = subprocess.check_output(argv, cwd=root, env=site.env, text=True)
        assert Path(imported.strip()).is_relative_to(checkout), imported
        yield site


def save(path, outputs):
    """One output a line."""
    lines = [f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in outputs.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main(checkout):
    release = subprocess.check_output(["git", "-C", checkout, "rev-parse", "HEAD"], text=True)[:7]
    folder = FIXTURES / release
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("outputs", "state", "init"):
        (folder / name).mkdir(parents=True)

    for scenario in SCENARIOS:
        with installed(checkout) as site:
            save(folder / f"outputs/{scenario.__name__}.json", observe(scenario, site))

    with installed(checkout) as site:
        leave_state(site)
        for name in DATABASES:
            (folder / f"state/{name}.sql").write_text(site.dump(name), encoding="utf-8")
        runs = json.loads(site.scrub(site.cli("runs", "list", "--json").stdout))
        with installed(checkout) as later:
            later.restore(release)
            later.script(None)
            with later.serve() as http:
                save(folder / "state/seen.json", {"runs": runs, "checks": http("/api/checks").json()})

    # `init` copies no tools. Users copy built-in ones to change them, and their `python:` paths with them.
    with installed(checkout) as site:
        shutil.rmtree(site.folder)
        site.cli("init").check_returncode()
        site.cli("tools", "new", "folder_size").check_returncode()
        for path in (checkout / "tools.d").rglob("*.yaml"):
            if "python: opsagent." in path.read_text(encoding="utf-8"):
                shutil.copy(path, site.folder / "tools.d")
        shutil.copytree(site.folder, folder / "init", dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
