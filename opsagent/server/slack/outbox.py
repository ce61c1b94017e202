"""Shows each stored message once, within Slack's rate limits."""

import logging
import time

from opsagent.clients.slack import Slack, SlackError
from opsagent.server.slack.store import Post, Store

PACE_SECONDS = 1.0
"""Slack takes one message a second in a channel."""
_LONGEST_WAIT_SECONDS = 300
_GIVE_UP_SECONDS = 24 * 3600
_CLOCK_SKEW_SECONDS = 300
_AS_TEXT = {"parse": "none", "link_names": False}

log = logging.getLogger(__name__)


class Outbox:
    def __init__(self, slack: Slack, store: Store, channels: list[str]) -> None:
        self._slack = slack
        self._store = store
        self._free_at = dict.fromkeys(channels, 0.0)

    def send_next(self) -> float | None:
        """The seconds until there may be more to do. None where nothing waits."""
        waits: dict[tuple[str, str], float] = {}
        now, uptime = time.time(), time.monotonic()
        for post in self._store.unshown():
            place = (post.channel, post.thread or post.key)
            if post.channel not in self._free_at:  # it was listed before a restart
                self._store.shown(post, post.ts)
            elif place not in waits:  # a thread's messages keep their order
                wait = max(post.due - now if post.failures else 0, self._free_at[post.channel] - uptime)
                if wait <= 0:
                    self._send(post)
                    return 0
                # An edit that keeps failing, as of a message that was deleted, holds nothing up.
                waits[(post.channel, post.key) if post.ts else place] = wait
        return min(waits.values(), default=None)

    def _send(self, post: Post) -> None:
        try:
            self._show(post)
        except SlackError as error:
            if error.wait:  # the limit is on the method, in every channel
                self._free_at = dict.fromkeys(self._free_at, time.monotonic() + error.wait)
            elif time.time() - post.made > _GIVE_UP_SECONDS and post.failures > 2:
                log.error("Gave up a message to %s. %s", post.channel, error)
                self._store.shown(post, post.ts)
                return
            else:
                log.warning("A message to %s will be tried again. %s", post.channel, error)
            back_off = (
                0 if error.wait else min(PACE_SECONDS * 2 ** min(post.failures, 20), _LONGEST_WAIT_SECONDS)
            )
            self._store.postpone(post, back_off, error.is_unsure or bool(post.tried))
        self._free_at[post.channel] = max(self._free_at[post.channel], time.monotonic() + PACE_SECONDS)

    def _show(self, post: Post) -> None:
        first, *rest = post.body["blocks"]
        body = (
            post.body
            | {"blocks": [first | {"block_id": post.key}, *rest], "channel": post.channel}
            | _AS_TEXT
        )
        if ts := post.ts or (post.tried and self._find(post, post.tried)):
            self._slack.call("chat.update", ts=ts, **body)
        else:
            self._store.sending(post)
            unfurl = {"unfurl_links": False, "unfurl_media": False}
            ts = self._slack.call("chat.postMessage", thread_ts=post.thread, mrkdwn=False, **unfurl, **body)[
                "ts"
            ]
        self._store.shown(post, str(ts))

    def _find(self, post: Post, tried: float) -> str | None:
        """The message, if an earlier try arrived though its reply did not."""
        method = "conversations.replies" if post.thread else "conversations.history"
        where = {"channel": post.channel, "oldest": f"{tried - _CLOCK_SKEW_SECONDS:.6f}", "limit": 200}
        cursor = None
        while True:
            try:
                page = self._slack.call(
                    method, **where, **({"ts": post.thread} if post.thread else {}), cursor=cursor
                )
            except SlackError as error:
                if error.is_unsure or error.wait:
                    raise
                return None  # twice is better than never
            for message in page.get("messages", []):
                if any(block.get("block_id") == post.key for block in message.get("blocks", [])):
                    return str(message["ts"])
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return None
