"""An answer while the model is still writing it: the part that is safe to show, as `delta` events.

Unusual words wait for 200 more characters, so that a secret is masked whole; with `redact.patterns`, all do.
"""

import re
from collections.abc import Collection, Generator, Iterator
from dataclasses import replace
from queue import SimpleQueue

from opsagent.core.deadline import Deadline, in_background
from opsagent.core.masking import Redactor
from opsagent.core.records import Event
from opsagent.models.base import Model, Prompt, Reply
from opsagent.models.protocol.sections import first_label
from opsagent.models.reasoning import without_reasoning

# Where a call may begin: JSON, but not the braces of PromQL; a template's tag; a fence that may hold either.
_CALL_OPENS = r"""(?mx)
      (?: ```\w*+\s*+ )? (?: \[\s*+ )? \{ \s*+ (?: ["'“] | \w++\s*+: | \w*+\Z )
    | (?: ```\w*+\s*+ | \[\s*+ )++ \Z | <[|｜]?[A-Za-z]
    | ^["']?(?i:tool|reason|answer|verdict)["']?\s*+:
"""
_SHORTEST_LINE = 8
"""A shorter one may be the first word of a label, such as `Final Answer:`."""


class Draft:
    """One for each run. A draft ends by being finished or withdrawn."""

    def __init__(self, redactor: Redactor, tools: Collection[str]) -> None:
        self._redactor = redactor
        self._tools = tools
        self._turn = 0
        self._shown = ""
        self._is_streamed = False

    def follow(
        self, turn: int, model: Model, prompt: Prompt, deadline: Deadline
    ) -> Generator[Event, None, Reply]:
        """The model's reply, and until it is whole, its words."""
        self._turn, self._is_streamed = turn, False
        pieces: list[str] = []
        news: SimpleQueue[object] = SimpleQueue()

        def on_text(piece: str) -> None:
            self._is_streamed = True
            pieces.append(piece)
            news.put(piece)

        def on_restart() -> None:
            pieces.clear()
            news.put(None)

        streamed = replace(prompt, on_text=on_text, on_restart=on_restart)
        reply = in_background(lambda: model.complete(streamed, deadline))
        reply.add_done_callback(news.put)
        read = unread = 0
        while (item := news.get()) is not reply:
            unread += len(item) if isinstance(item, str) else read
            # Each look reads all of the text, so a long one is looked at less often.
            if unread * 100 >= read and (news.empty() or reply.done()):
                text = "".join(pieces)
                read, unread = len(text), 0
                yield from self._show(self._redactor.settled(self._prose(text)))
        return reply.result()

    def finish(self, answer: str) -> Iterator[Event]:
        """`answer` is masked, and has passed the evidence check."""
        if self._is_streamed:
            yield from self._show(answer, is_whole=True)
        self._shown = ""

    def withdraw(self, why: str = "") -> Iterator[Event]:
        if self._shown:
            self._shown = ""
            yield Event("delta", {"turn": self._turn, "text": "", "withdrawn": why})

    def _show(self, text: str, is_whole: bool = False) -> Iterator[Event]:
        if text and not is_whole and self._shown.startswith(text):
            return
        if not text.startswith(self._shown):
            yield from self.withdraw()
        if more := text.removeprefix(self._shown):
            self._shown = text
            yield Event("delta", {"turn": self._turn, "text": more})

    def _prose(self, reply: str) -> str:
        """The words of an unfinished reply that are neither thinking nor, as far as can be told, a call."""
        # The space at the end is kept, since it says that the last word is whole.
        text = without_reasoning(reply.removeprefix("\ufeff")) + " " * reply[-1:].isspace()
        label = first_label(text)
        if label and label["answer"] and not label.start():
            text = text[label.end() :].lstrip()
            label = first_label(text)
        if label:
            text = text[: label.start()]
        if call := re.search(_CALL_OPENS, text):
            text = text[: call.start()]
        if (name := re.match(r"\[?([\w.-]++)\s*+(?:[(:{]|\Z)", text)) and name[1] in self._tools:
            return ""
        lines, _, last = text.rpartition("\n")
        whole_words = last if reply[-1:].isspace() or not last.isascii() else last.rpartition(" ")[0]
        return text if len(whole_words.strip()) >= _SHORTEST_LINE else f"{lines} "
