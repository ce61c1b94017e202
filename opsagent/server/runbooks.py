"""A runbook as a tree of plain elements, which the page builds node by node. No HTML is ever sent."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from opsagent.clients.runbooks.blocks import command_in, parse, section
from opsagent.clients.runbooks.library import FOLDER_PAGES, Runbook
from opsagent.core.readings import Json


def find(runbooks: Sequence[Runbook], path: str, title: str) -> Runbook | None:
    """Only among the library's, so that no other file can be read. A step of an earlier release has no path."""
    if path:
        return next((one for one in runbooks if path in (str(one.path), one.file)), None)
    return next((one for one in runbooks if title in (one.title, *one.headings)), None)


def rendered(runbook: Runbook, text: str, heading: str, runbooks: Sequence[Runbook]) -> Json:
    """`text` is the runbook's, masked. Where `heading` is one of its own, only that section."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    if heading != runbook.title and heading in runbook.headings:
        text = "".join(block.source for block in section(parse(text), heading))
    blocks = SyntaxTreeNode(parser.parse(text)).children
    paths = {os.path.normpath(one.path): one.path for one in runbooks}
    nodes = [node for block in blocks for node in _nodes(block, runbook.path, paths)]
    return {"title": runbook.title, "path": str(runbook.path), "nodes": nodes}


def _nodes(node: SyntaxTreeNode, path: Path, paths: dict[str, Path]) -> list[Json | str]:
    children = [one for child in node.children for one in _nodes(child, path, paths)]
    match node.type:
        case "text":
            return [node.content]
        case "softbreak":
            return [" "]
        case "inline":
            return children
        case "code_inline":
            return [{"tag": "code", "children": [node.content]}]
        case "fence" | "code_block":
            code = node.content.strip("\n")
            return [{"tag": "pre", "command": command_in(node.info, code), "children": [code]}]
        case "link" | "image":  # an image is not fetched, since that would tell its host who is reading
            target = str(node.attrs.get("href") or node.attrs.get("src") or "")
            if href := _href(target, path, paths):
                return [{"tag": "a", "href": href, "children": children or [target]}]
            return [*children, " (", {"tag": "code", "children": [unquote(target)]}, ")"]
        case "heading":
            anchor = re.sub(r"[^\w\- ]", "", node.children[0].content.lower()).replace(" ", "-")
            return [{"tag": node.tag, "anchor": anchor, "children": children}]
    start = {"start": node.attrs["start"]} if "start" in node.attrs else {}
    return children if node.hidden else [{"tag": node.tag, **start, "children": children}]


def _href(target: str, path: Path, paths: dict[str, Path]) -> str | None:
    """A web address as it is, another runbook as its screen in the page, and else None."""
    try:
        url = urlsplit(target)
    except ValueError:
        return None
    if url.scheme or url.netloc:
        return target if url.scheme in ("http", "https", "mailto") else None
    named = os.path.normpath(path.parent / unquote(url.path) if url.path else path).casefold()
    choices = [
        named,
        f"{named}.md",
        *(f"{named}/{mark}{page}.md" for page in FOLDER_PAGES for mark in ("", "_")),
    ]
    found = next((one for name, one in paths.items() if name.casefold() in choices), None)
    anchor = quote(unquote(url.fragment), safe="")
    return f"#/runbooks/{quote(str(found), safe='')}/{anchor}" if found else None
