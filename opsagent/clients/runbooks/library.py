"""Reads the folders of Markdown runbooks, and works out which alerts each one is for."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline

BUNDLED = Path(__file__).resolve().with_name("bundled")
MAX_BYTES = 1 << 20
_ENDINGS = (".md", ".markdown")
FOLDER_PAGES = ("readme", "index")
"""A page of this name stands for its folder."""

# Bounded, since libyaml recurses in C on nested values.
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n((?:.{0,4000}?\n)?)---[ \t]*(?:\n|\Z)", re.DOTALL)
# Code is matched only so that the comments in it are passed over. A full parse of every file costs far more.
_HEADING = re.compile(
    r"^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)|^ {0,3}(?P<marks>#{1,6})[ \t]+(?P<text>.+)"
    r"|\A\s*^(?P<underlined>.+)\n=+$",
    re.MULTILINE,
)
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z][a-z\d]*|\d+")
_NAMING = re.compile(
    r"\W*(?:(?:alert(?: name)?|runbook(?: for)?|for)\W+)?(\w+)(?:\W+(?:alert|runbook))?\W*", re.I
)
_LABEL = re.compile(r"^\W*(?:alert|runbook|playbook)(?: for)?\W+|\W(?:alert|runbook|playbook)\W*$", re.I)


@dataclass(frozen=True)
class Runbook:
    title: str
    path: Path
    text: str
    """Markdown, without the front matter."""
    names: list[str]
    """What it is called, the surest first: the alerts that it lists, its file, its title."""
    keywords: list[str]
    headings: list[str]

    @property
    def bundled(self) -> bool:
        return self.path.parent == BUNDLED

    @property
    def file(self) -> str:
        """The name to show for its file. A search for this finds it."""
        return f"bundled/{self.path.name}" if self.bundled else str(self.path)


@dataclass
class Library:
    runbooks: list[Runbook] = field(default_factory=list)
    """The user's own first."""
    warnings: list[str] = field(default_factory=list)
    """What could not be read. One bad file must not hide the rest from someone who was paged."""


def humps(name: str) -> list[str]:
    """The words of `NodeCPUHigh` or `node_cpu_high`."""
    return _HUMP.findall(name) if re.fullmatch(r"\w+", name, re.ASCII) else []


def alert_named_by(heading: str) -> str | None:
    """The name in a heading such as `DiskFull` or `Alert: "DiskFull"`."""
    match = _NAMING.fullmatch(heading[:200])
    return match[1] if match and len(humps(match[1])) > 1 else None


def load_library(config: Config, deadline: Deadline) -> Library:
    library, seen = Library(), set[str]()
    beside = [config.folder / "runbooks"] if os.path.lexists(config.folder / "runbooks") else []
    for folder in (*beside, *config.settings.runbooks_dirs, BUNDLED):
        for path in _markdown_files(folder, seen, library.warnings):
            deadline.check()
            runbook = _read(path, library.warnings)
            if runbook and runbook.text.strip():
                library.runbooks.append(runbook)
    return library


def _markdown_files(folder: Path, seen: set[str], warnings: list[str]) -> Iterator[Path]:
    def warn(error: OSError) -> None:
        warnings.append(f"runbook folder {error.filename} was not read: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=warn, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if name.lower().endswith(_ENDINGS) and name[0] not in ".#~":
                yield Path(parent, name)


def _read(path: Path, warnings: list[str]) -> Runbook | None:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            problem = f"it must be a regular file of at most {MAX_BYTES >> 20} MiB"
        elif path.is_symlink() and not os.path.realpath(path).lower().endswith(_ENDINGS):
            # Or whoever can commit to the runbooks could have any file on this machine read out.
            problem = "it links to a file that is not Markdown"
        elif (text := path.read_text(encoding="utf-8-sig")).strip():
            return _parse(path, text, warnings)
        else:
            problem = "it is empty"
    except OSError as error:
        problem = str(error.strerror)
    except UnicodeDecodeError:
        problem = "save it as UTF-8"
    warnings.append(f"runbook {path} was not read: {problem}")
    return None


def _parse(path: Path, text: str, warnings: list[str]) -> Runbook:
    front: dict[str, list[str]] = {}
    if match := _FRONT_MATTER.match(text):
        text = text[match.end() :]
        try:
            front = _front_matter(match[1])
        except (yaml.YAMLError, RecursionError):
            warnings.append(f"runbook {path}: the front matter is not valid YAML, and was ignored")
    found = [match for match in _HEADING.finditer(text) if not match["fence"]]
    headings = [(match["text"] or match["underlined"]).rstrip("# \t") for match in found]
    file = path.parent.name if path.stem.lower().lstrip("_") in FOLDER_PAGES else path.stem
    titles = front.get("title", []) + (headings[:1] if found and found[0]["marks"] in ("#", None) else [])
    in_titles = [
        word for title in titles for word in re.findall(r"\w+", title, re.ASCII) if len(humps(word)) > 2
    ]
    alerts = [
        name for listed in front.get("alerts", []) + front.get("alert", []) for name in listed.split(",")
    ]
    return Runbook(
        title=" ".join([*titles, file][0].split())[:200],
        path=path,
        text=text.strip("\n"),
        names=[
            *alerts,
            file,
            *titles,
            *(_LABEL.sub("", title[:200]) for title in titles),
            *filter(None, map(alert_named_by, titles)),
            *in_titles,
        ],
        keywords=front.get("keywords", []) + front.get("tags", []),
        headings=headings,
    )


def _front_matter(text: str) -> dict[str, list[str]]:
    """Each key's texts. Other programs keep their own keys here, so nothing is refused."""
    data = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return {
        key.lower(): [
            item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)
        ]
        for key, value in (data.items() if isinstance(data, dict) else ())
    }
