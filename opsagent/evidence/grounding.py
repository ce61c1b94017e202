"""The names in a question, and whether a name in a call has a source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from opsagent.core.readings import Entity
from opsagent.core.records import Call, Step, by_name
from opsagent.language.words import stem
from opsagent.tools.declaration import Tool

_TOLD_KINDS = ("host", "service", "metric", "deployment", "statefulset", "namespace")
# A parameter names a thing where its `entity` says so, or where it is called as one of these.
_THINGS = set("host service subject job team namespace pod container unit queue domain node alert id".split())
_NO_THINGS = {"quantity", "metric"}
_FOR_ANY = {"all", "localhost"}
# A dot before a letter ends a token, so that web-1.example.com names web-1, and 10.0.0.1 does not name 10.0.0.
_TOKEN = re.compile(r"[A-Za-z\d]++(?:(?:[-_]|\.(?=\d))[A-Za-z\d]++)*+", re.ASCII)
_MOST_TOKENS = 6
_SHORTEST_SLIP = 6
# Such as enc-12 or api.example.com, which no everyday word is like.
_IDENTIFIER = re.compile(
    r"(?<![\w./-])[A-Za-z]\w*+(?:(?:-[A-Za-z]++)*-[A-Za-z]*+\d\w*+|(?:\.[A-Za-z][\w-]++){2,})", re.A
)


class Names:
    def __init__(self, known: Iterable[Entity]) -> None:
        self._known: dict[str, Entity] = {}
        for entity in known:
            for name in (entity.name, *entity.aliases) if entity.kind in _TOLD_KINDS else ():
                # A metric such as `up` is an everyday word.
                if name.isascii() and (entity.kind != "metric" or "_" in name):
                    self._known.setdefault(_key(name), entity)

    def within(self, text: str) -> dict[str, Entity]:
        """The known things that it names, by how it spells them. The longest name wins."""
        found, taken = {}, 0
        for start, end in _stretches(text):
            is_in_a_path = text[start - 1 : start] == "/"
            if start >= taken and not is_in_a_path and (entity := self._known.get(_key(text[start:end]))):
                found[text[start:end]], taken = entity, end
        return found

    def unfounded(
        self, call: Call, tool: Tool, questions: str, steps: Sequence[Step]
    ) -> tuple[str, str] | None:
        """The first parameter, with its name, that is neither asked about nor in a sound result.

        An error is no source, since what it suggests is a neighbour of what was asked. Nor is a result
        that repeats what its own call was given.
        """
        is_a_retry = any(step.tool == call.tool and not step.succeeded for step in steps)
        for key, name in names_in(call, tool, is_a_retry):
            sound = (step for step in steps if step.succeeded and not self.is_told(step.label, name))
            if not (
                self.is_asked(questions, name) or any(self.is_told(one.observation, name) for one in sound)
            ):
                return key, name
        return None

    def mended(self, step: Step, tool: Tool | None) -> Call | None:
        """A reading that was refused, with the one known name from which its own is a slip of the finger."""
        if not tool or tool.mutates or step.status != "invalid":
            return None
        for key, name in names_in(step, tool):
            meant = {one.name for known, one in self._known.items() if _is_a_slip(_key(name), known)}
            if len(meant) == 1 and _key(name) not in self._known and by_name(step.params)[key] == name:
                return Call(step.tool, by_name(step.params) | {key: meant.pop()})
        return None

    def is_asked(self, text: str, name: str) -> bool:
        """As a whole name, in any spelling or by another of its names: cart-api is not cart."""
        if not (name.isascii() and 0 < len(_TOKEN.findall(name)) <= _MOST_TOKENS):
            return name in text
        wanted = {_key(one, is_stemmed=True) for one in self._spellings(name)}
        return any(_key(text[start:end], is_stemmed=True) in wanted for start, end in _stretches(text))

    def is_told(self, text: str, name: str) -> bool:
        """Also as a part of a name, since a result that has a pod tells of its workload."""
        if not name.isascii():
            return name in text
        said = f" {_key(text)} "
        return any(f" {_key(one)} " in said for one in self._spellings(name))

    def absent(self, question: str, said: Sequence[str | Step]) -> list[str]:
        """The question's identifiers, if none of them is said. One among several may be an aside."""
        texts = (f"{one.label}\n{one.observation}" if isinstance(one, Step) else one for one in said)
        asked = identifiers(question)
        return [] if any(self.is_told(text, name) for text in texts for name in asked) else asked

    def _spellings(self, name: str) -> list[str]:
        entity = self._known.get(_key(name))
        return [name, *([entity.name, *entity.aliases] if entity else [])]


def names_in(call: Call | Step, tool: Tool, with_options: bool = False) -> Iterator[tuple[str, str]]:
    """The parameters that name things. A choice from a list is the model's to make, unless `with_options`."""
    for key, value in by_name(call.params).items():
        param = tool.params.get(key)
        if not param or not isinstance(value, str) or value.lower() in _FOR_ANY or value == param.default:
            continue
        kinds = set(re.findall(r"[a-z]+", param.entity or re.sub(r"(?i)_?name$", "", key).lower()))
        if with_options if param.enum else kinds & _THINGS or (param.entity and not kinds & _NO_THINGS):
            yield from ((key, name) for name in map(str.strip, value.split(",")) if name)


def identifiers(text: str) -> list[str]:
    """What is shaped like a name, whether or not anything is known by it."""
    return _IDENTIFIER.findall(text)


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """Where a name could stand: from each token, the longest first."""
    tokens = list(_TOKEN.finditer(text))
    for place, first in enumerate(tokens):
        yield from ((first.start(), last.end()) for last in reversed(tokens[place : place + _MOST_TOKENS]))


def _is_a_slip(typed: str, known: str) -> bool:
    """A letter is missing, extra or swapped with the next, in a long word. So db-2 is no slip for db-1."""
    words = [pair for pair in zip_longest(typed.split(), known.split(), fillvalue="") if pair[0] != pair[1]]
    if len(words) != 1:
        return False
    short, long = sorted(words[0], key=len)
    if not (long.isalpha() and _SHORTEST_SLIP <= len(long) <= len(short) + 1):
        return False
    dropped = (long[:n] + long[n + 1 :] for n in range(len(long)))
    swapped = (long[:n] + long[n + 1] + long[n] + long[n + 2 :] for n in range(len(long) - 1))
    return short in chain(dropped, swapped)


def _key(text: str, is_stemmed: bool = False) -> str:
    """The same for `db-1`, `DB1` and `db 1`."""
    words = re.findall(r"[a-z]+|[0-9]+", text.lower())
    return " ".join(map(stem, words) if is_stemmed else words)
