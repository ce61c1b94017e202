"""Finds runbooks: exactly by an alert's name or `runbook_url`, and loosely by a symptom."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import PurePath
from urllib.parse import unquote

from opsagent.clients.runbooks.claims import scopes_claimed
from opsagent.clients.runbooks.library import FOLDER_PAGES, Runbook, alert_named_by, humps
from opsagent.clients.runbooks.symptoms import Term, spaced, terms
from opsagent.core.errors import InvalidCallError
from opsagent.language import ranking

MAX_QUERY_CHARS = 2000
MAX_MATCHES = 5
SUBJECT_WEIGHT = 3
VAGUE_WEIGHT = 0.5
RARE_SHARE = 0.03
"""A word that so few runbooks have, such as conntrack, says enough by itself."""
NEAR_BEST = 0.65
"""A match with less than this share of the best score is dropped."""


@dataclass(frozen=True)
class Match:
    runbook: Runbook
    exact: bool = True
    """It was named. Otherwise it only shares words with the symptom."""
    heading: str | None = None
    """The alert's own section, in a file that covers several."""

    @property
    def title(self) -> str:
        return self.heading or self.runbook.title


def search(runbooks: Sequence[Runbook], query: str) -> list[Match]:
    """The best first. An alert's name that no runbook has gets no match, however like another it is."""
    if not query.strip() or len(query) > MAX_QUERY_CHARS:
        raise InvalidCallError(
            f"give an alert's name, a URL or a symptom, in 1 to {MAX_QUERY_CHARS:,} characters"
        )
    if by_file := [Match(runbook) for runbook in runbooks if runbook.file == query.strip()]:
        return by_file
    urls = re.findall(r"https?://[^\s<>\"')]+", query)
    text = re.sub(r"https?://\S+", " ", query)
    words = re.findall(r"\w+", text, re.ASCII)
    names = [word for word in words if len(humps(word)) > 1 and not word[-1].isdigit()]
    linked = [name for url in urls for name in _names_in(url)]
    if matches := _own(runbooks, [*linked, text, *names], names, text if text.split() != names else ""):
        if not matches[0].runbook.bundled or names or len(words) < 2:
            return matches
        # A symptom that happens to be a bundled runbook's title must not hide the user's own.
        own = _by_symptom([runbook for runbook in runbooks if not runbook.bundled], terms(text))
        return own[: MAX_MATCHES - 1] + matches[:1]
    # Two humps may be a product, as in MySQL. Searched as one word, an alert's name still finds no other.
    if any(len(humps(name)) > 2 for name in names):
        return []
    matches = _by_symptom(runbooks, terms(text))
    if names == [text.strip()]:
        return [match for match in matches if names[0].lower() in _subject(match.runbook).lower().split()]
    return matches


def for_alert(runbooks: Sequence[Runbook], labels: Mapping[str, str], url: str = "") -> list[Match]:
    """The alert's own runbooks: those that its `runbook_url` ends in, or else those for its name."""
    found = [_named(runbooks, _names_in(url) if "://" in url else [PurePath(url).stem])]
    # When a Grafana rule has no data or fails, the alert is named for that, and the rule is in a label.
    for name in filter(None, map(labels.get, ("rulename", "alertname"))):
        matches = _own(runbooks, [name], [name], " ".join(labels.values()))
        found.append([match for match in matches if match.exact] or matches)
    return min(
        filter(None, found),
        key=lambda matches: (not matches[0].exact, matches[0].runbook.bundled),
        default=[],
    )


def general_guide(runbooks: Sequence[Runbook], name: str) -> Match | None:
    """A bundled runbook on the alert's subject. Those belong to no rule, so they cannot pass for its own."""
    subjects = {term for term in terms(" ".join(humps(name)) or name[:MAX_QUERY_CHARS]) if not term.vague}
    return next((Match(page) for page in runbooks if page.bundled and subjects & {*terms(page.title)}), None)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _names_in(url: str) -> list[str]:
    address, _, fragment = url.partition("#")
    pages = [
        re.sub(r"\.(md|markdown|html?)$", "", unquote(part))
        for part in address.partition("?")[0].split("/")[3:]
    ]
    return [unquote(fragment), *[page for page in pages if _key(page) not in ("", *FOLDER_PAGES)][-1:]]


def _own(runbooks: Sequence[Runbook], names: list[str], alerts: list[str], labels: str = "") -> list[Match]:
    """Those that have one of the names, and the user's that say that they are for one of the alerts."""
    matches = _named(runbooks, names)
    taken = {match.runbook.path for match in matches}
    for runbook in runbooks:
        if runbook.bundled or runbook.path in taken:
            continue
        scopes = [scope for alert in alerts for scope in scopes_claimed(runbook.text, alert)]
        if scopes:
            # One "for DatabaseDown on redis" is at best close to that alert on postgres.
            fits = not labels or any(not scope or {*terms(scope)} & {*terms(labels)} for scope in scopes)
            matches.append(Match(runbook, exact=fits))
    return sorted(matches, key=lambda match: (not match.exact, match.runbook.bundled))[:MAX_MATCHES]


def _named(runbooks: Sequence[Runbook], names: list[str]) -> list[Match]:
    wanted = list(dict.fromkeys(filter(None, map(_key, names))))
    ranked = []
    for runbook in runbooks:
        called: list[tuple[str, str | None]] = [(name, None) for name in runbook.names]
        for heading in runbook.headings:
            if alert := alert_named_by(heading):
                called += [(alert, heading), (heading, heading)]
        ranks = [
            ((runbook.bundled, wanted.index(key), place), Match(runbook, heading=section))
            for place, (name, section) in enumerate(called)
            if (key := _key(name)) in wanted
        ]
        ranked += sorted(ranks, key=lambda item: item[0])[:1]
    return [match for _, match in sorted(ranked, key=lambda item: item[0])][:MAX_MATCHES]


@dataclass(frozen=True)
class _Hits:
    """The places in the list of the runbooks that have a term."""

    term: Term
    in_subject: set[int]
    anywhere: set[int]

    def weights(self) -> dict[int, float]:
        own = VAGUE_WEIGHT if self.term.vague else 1
        return {place: own * (SUBJECT_WEIGHT if place in self.in_subject else 1) for place in self.anywhere}


def _by_symptom(runbooks: Sequence[Runbook], wanted: list[Term]) -> list[Match]:
    hits = _look_up(runbooks, wanted)
    scored = ranking.scores((hit.weights() for hit in hits), len(runbooks))
    scores = {place: scored[place] for place in sorted(scored) if _fits(place, hits, len(runbooks))}
    least = NEAR_BEST * max(scores.values(), default=0)
    # Of two with the same score, the one with the shorter title is about less besides.
    ranked = sorted(scores, key=lambda n: (runbooks[n].bundled, -scores[n], len(runbooks[n].title)))
    return [Match(runbooks[place], exact=False) for place in ranked if scores[place] >= least][:MAX_MATCHES]


def _subject(runbook: Runbook) -> str:
    names = [*runbook.names, *filter(None, map(alert_named_by, runbook.headings))]
    return " ".join([*names, *(word for name in names for word in humps(name)), *runbook.keywords])


def _look_up(runbooks: Sequence[Runbook], wanted: list[Term]) -> list[_Hits]:
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE pages USING fts5(subject, body, content='', tokenize=porter)")
        # A file's name may hold bytes that are not text.
        rows = (
            (n, spaced(_subject(page)).encode(errors="replace"), spaced(page.text))
            for n, page in enumerate(runbooks)
        )
        index.executemany("INSERT INTO pages(rowid, subject, body) VALUES (?, ?, ?)", rows)

        def having(term: Term, column: str) -> set[int]:
            phrases = " OR ".join(f'"{spaced(phrase)}"' for phrase in term.phrases)
            return {
                row[0] for row in index.execute(f"SELECT rowid FROM pages WHERE {column} MATCH ?", [phrases])
            }

        return [_Hits(term, having(term, "subject"), having(term, "pages")) for term in wanted]


def _fits(place: int, hits: list[_Hits], total: int) -> bool:
    """Whether the runbook is about the symptom, and does not just share a word with it."""
    specific = [hit for hit in hits if not hit.term.vague]
    found = sum(place in hit.anywhere for hit in hits)
    if not any(place in hit.in_subject for hit in specific):
        return bool(specific) and found == len(hits)
    rare = [hit for hit in specific if place in hit.in_subject and len(hit.anywhere) <= RARE_SHARE * total]
    if 2 * len(rare) >= len(specific):
        return True
    return sum(place in hit.in_subject for hit in hits) > 1 or 2 * found > len(hits)
