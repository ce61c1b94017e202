"""The wikipedia tool: one search that brings the articles' openings with it."""

import re
from dataclasses import dataclass

from opsagent import __version__
from opsagent.clients import web
from opsagent.config.endpoint import Endpoint
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.readings import Entity
from opsagent.core.records import Result
from opsagent.language.vocabulary import any_of, words
from opsagent.tools.context import Context

# The site's own limit. It also bounds what one call can carry out of this machine.
_MAX_QUERY_CHARS = 300
_MAX_BYTES = 1 << 20
_LEAD_CHARS = 300
_SEARCH = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "generator": "search",
    "gsrlimit": "3",
    "prop": "extracts|pageprops",
    "exintro": "1",
    "explaintext": "1",
    "ppprop": "disambiguation",
    "redirects": "1",
}


@dataclass(frozen=True)
class _Article:
    title: str
    opening: str
    ambiguous: bool


def look_up(context: Context, query: str) -> Result:
    if not query.strip() or len(query) > _MAX_QUERY_CHARS:
        raise InvalidCallError(f"Give a title or a few words, of at most {_MAX_QUERY_CHARS} characters.")
    found = _search(context, query)
    articles = [article for article in found if article.opening and not article.ambiguous]
    if not articles:
        ambiguous = any(article.ambiguous for article in found)
        reason = "has several meanings for {!r}; say which" if ambiguous else "has no article on {!r}"
        return Result(f"Wikipedia {reason.format(query)}.", status="empty", subject=query)
    best, *others = articles
    lead, rest = _split(best.opening)
    detail = [rest[:1200], *(f"Also found: {other.title}: {_split(other.opening)[0]}" for other in others)]
    text = f"{best.title}: {lead}\n\n" + "\n".join(filter(None, detail))
    # Prose has no readings: the figures in it are checked against its text.
    entities = [Entity("article", article.title) for article in articles]
    return Result(text.strip(), subject=best.title, entities=entities)


def _search(context: Context, query: str) -> list[_Article]:
    settings = context.config.settings.wikipedia
    agent = f"opsagent/{__version__}" + (f" ({settings.contact})" if settings.contact else "")
    with web.Session(context.deadline, Endpoint(headers={"User-Agent": agent}), _MAX_BYTES) as session:
        response = session.get(
            settings.url, params=_SEARCH | {"gsrsearch": context.config.redactor.text(query)}
        )
    if not response.ok:
        refused = response.status_code in (403, 429) and not settings.contact
        raise ToolError(web.failure(response) + (" Setting wikipedia.contact may help." if refused else ""))
    try:
        reply = response.json()
        if "error" in reply:
            raise ToolError(f"Wikipedia refused the search: {reply['error']['info']}")
        pages = sorted(reply.get("query", {}).get("pages", []), key=lambda page: page.get("index", 0))
        return [
            _Article(
                page["title"],
                " ".join(page.get("extract", "").split()),
                "disambiguation" in page.get("pageprops", {}),
            )
            for page in pages
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ToolError(
            f"{web.origin(settings.url)} did not answer as MediaWiki does. Check wikipedia.url."
        ) from None


def _split(opening: str) -> tuple[str, str]:
    """The first sentence, with the second where both are short, and the rest."""
    # A full stop after an initial or a short title, as in "J. Smith" and "St. Louis", ends no sentence.
    end_of_sentence = rf"(?:[a-z]{{3}}|\d|[A-Z]{{2}}|\W)[.!?](?= [A-Z]|$)|{any_of(words('full_stops'))}"
    ends = [match.end() for match in re.finditer(end_of_sentence, opening)]
    first, second, *_ = [*ends, len(opening), len(opening)]
    end = second if second <= _LEAD_CHARS else first
    return opening[:end], opening[end:].strip()
