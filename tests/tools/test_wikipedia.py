"""Against a stand-in that answers as MediaWiki's documentation says."""

import json

import pytest

from tests.support.model_server import Raw

NOVEL = "Kokoro is a 1914 novel by N. Sōseki. It ran in a newspaper. It has three parts."
PAGES = [
    {"index": 3, "title": "Kokoro (film)", "extract": "Kokoro is a 1955 film."},
    {"index": 1, "title": "Kokoro (word)", "extract": "It may mean:", "pageprops": {"disambiguation": ""}},
    {"index": 2, "title": "Kokoro", "extract": NOVEL},
]


@pytest.fixture
def wiki(web_api, configure):
    def wiki(reply, **settings):
        server = web_api(reply)
        configure(wikipedia={"url": f"{server.url}/w/api.php", **settings})
        return server

    return wiki


def test_the_best_article_leads(wiki, call):
    server = wiki({"query": {"pages": PAGES}}, contact="ops@example.com")
    assert call("wikipedia", query="Kokoro & 心 token=abc").observation == (
        "Kokoro: Kokoro is a 1914 novel by N. Sōseki. It ran in a newspaper.\n\n"
        "It has three parts.\nAlso found: Kokoro (film): Kokoro is a 1955 film."
    )
    (request,) = server.requests
    assert request.query["gsrsearch"] == "Kokoro & 心 token=***"
    assert request.headers["User-Agent"].endswith("(ops@example.com)")


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        ({"batchcomplete": True}, "empty", "no article"),
        ({"query": {"pages": PAGES[1:2]}}, "empty", "several meanings"),
        ({"error": {"info": "Search is too busy."}}, "error", "too busy"),
        (Raw(429, "Slow down."), "error", "wikipedia.contact"),
        ("<html>Sign in</html>", "error", "Check wikipedia.url"),
    ],
)
def test_no_article(wiki, call, reply, status, said):
    wiki(reply)
    step = call("wikipedia", query="Kokoro")
    assert step.status == status and said in step.observation


def test_a_long_query_never_leaves_the_machine(wiki, call):
    server = wiki({})
    assert (call("wikipedia", query="x" * 301).status, server.requests) == ("invalid", [])


def test_an_answer_from_memory_after_a_refusal_is_in_doubt(wiki, script, cli):
    wiki(Raw(403, "Forbidden"))
    script({"tool": "wikipedia", "params": "Kokoro"}, "It was published in 1914.")
    result = cli("ask", "--json", "When was Kokoro published?")
    run = json.loads(result.stdout)
    assert (result.returncode, run["unverified"]) == (3, ["1914"])
    assert "wikipedia(query=Kokoro) failed (error): HTTP 403" in run["warnings"][0]
