"""A loopback stand-in for Wikipedia's search, and for the internal API that tools.d reads."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

DATA = Path(__file__).parent / "data"
_FILLER = {"the", "a", "of", "is", "was", "in", "by", "and", "it"}


def _words(text):
    return set(re.findall(r"[a-z0-9]+", text.lower())) - _FILLER


def _search(articles, query):
    """An article needs a word of its title, or else all of the query in its text."""
    asked = _words(query)

    def score(article):
        aliases = sum(name in query.lower() for name in article.get("also", []))
        named = len(asked & _words(article["title"])) + aliases
        return named, bool(asked) and asked <= _words(article["text"])

    found = sorted((article for article in articles if any(score(article))), key=score, reverse=True)
    pages = [{"index": n, "title": a["title"], "extract": a["text"]} for n, a in enumerate(found[:3], 1)]
    return {"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {})


@contextmanager
def running():
    articles, replies = (
        yaml.safe_load((DATA / name).read_bytes()) for name in ("articles.yaml", "site.yaml")
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = parse_qs(url.query).get("gsrsearch", [""])[0]
            reply = _search(articles, query) if url.path == "/w/api.php" else replies.get(url.path.lower())
            self.send_response(200 if reply else 404)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply or {"error": "not found"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
