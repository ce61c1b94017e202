"""What a tool's declaration teaches: the words that call for it, and where its parameters come from."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from opsagent.agent.guided.entities import Entity, Kind, entities_in
from opsagent.agent.guided.phrases import Phrase
from opsagent.language.words import located_terms, terms
from opsagent.tools.declaration import Example, Tool
from opsagent.tools.parameters import Param

_KINDS_BY_TYPE: dict[str, set[Kind]] = {
    "date": {"date"},
    "time": {"date", "duration", "clock"},
    "duration": {"duration"},
    "integer": {"number", "duration"},
    "number": {"number", "duration"},
}
_KINDS_BY_NAME: dict[str, set[Kind]] = {
    r"(?:host|server|node|machine)_?(?:name)?|instance|ip": {"host"},
    r"(?:\w+_)?(?:path|file|dir|directory|folder|mount|mountpoint)": {"path"},
    r"url": {"url"},
}
GENERIC = set(
    terms("query usage status info search list lookup top host calculate run last up most least time")
)
"""Words that tell no subject."""
SENTENCES = frozenset("message text summary title body comment note reason".split())
_NAME_WEIGHT, _DESCRIPTION_WEIGHT = 4.0, 2.0


@dataclass
class Habit:
    """How one parameter gets its value."""

    kinds: set[Kind] = field(default_factory=set)
    """Entities that are copied into it."""
    words: bool = False
    """It takes a run of the question's own words."""
    composed: bool = False
    """The model writes it, as with a formula."""
    constants: set[str] = field(default_factory=set)
    """Values that examples use without naming them, such as `all`."""


@dataclass
class Profile:
    tool: Tool

    @cached_property
    def habits(self) -> dict[str, Habit]:
        return {name: _habit(name, param, self.tool.examples) for name, param in self.tool.params.items()}

    @cached_property
    def phrases(self) -> list[Phrase]:
        """One for each example."""
        return [Phrase.of(example.ask, self._hosts_in(example)) for example in self.tool.examples]

    @cached_property
    def heading(self) -> str:
        return f"{re.sub('[_-]', ' ', self.tool.name)}: {self.tool.description}"

    @cached_property
    def masked(self) -> list[str]:
        """The examples that pass on some of their own words, with X in their place."""
        return [
            phrase.gist.replace(value, "X")
            for example, phrase in zip(self.tool.examples, self.phrases, strict=True)
            for name, value in example.params.items()
            if self.habits[name].words and value in phrase.gist
        ]

    @cached_property
    def keywords(self) -> list[str]:
        """The heading's words, as they are written."""
        located = located_terms(self.heading)
        return [self.heading[start:end].lower() for term, start, end in located if term not in GENERIC][:12]

    @property
    def references(self) -> list[str]:
        """All that a question is compared with."""
        return [self.heading, *(phrase.gist for phrase in self.phrases), *self.masked, *self.keywords]

    @cached_property
    def title(self) -> set[str]:
        """The terms of its name that tell a subject."""
        return set(terms(re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", self.tool.name))) - GENERIC

    @cached_property
    def vocabulary(self) -> dict[str, float]:
        """How strongly each term belongs to the tool, below 1. An example's own values are left out."""
        counts: dict[str, float] = defaultdict(float)
        # The values in a user's enum are names, such as a service's, which other tools take too.
        enums = (param.enum or [] for param in self.tool.params.values() if self.tool.is_built_in)
        notes = [*self.tool.params, *(value for enum in enums for value in enum)]
        notes.append(self.tool.name.replace("_", " "))
        for text, weight in ((self.tool.description, _DESCRIPTION_WEIGHT), (" ".join(notes), 1.0)):
            for term in set(terms(text)):
                counts[term] += weight
        for term in self.title:
            counts[term] += _NAME_WEIGHT
        for example, phrase in zip(self.tool.examples, self.phrases, strict=True):
            values = [value for name, value in example.params.items() if self._is_name(name)]
            for term in phrase.terms.difference(terms(" ".join(values))):
                counts[term] += 1
        return {term: count / (count + 1) for term, count in counts.items()}

    @cached_property
    def is_worded(self) -> bool:
        """It needs some of the question's own words, whatever they are."""
        return any(habit.words and self.tool.params[name].is_required for name, habit in self.habits.items())

    @cached_property
    def choices(self) -> dict[str, set[str]]:
        """The terms of each enum's values, in a user's tool: a team, a region, a service."""
        params = self.tool.params.items()
        return {
            name: set(terms(" ".join(one.enum)))
            for name, one in params
            if one.enum and not self.tool.is_built_in
        }

    @cached_property
    def takes_sentences(self) -> bool:
        """As a tool that sends a message does."""
        return any(len(text.split()) >= 5 for text in self._passed_on) or not SENTENCES.isdisjoint(
            self.tool.params
        )

    @cached_property
    def shapes(self) -> set[str]:
        """Of the values in a user's examples and parameter descriptions, such as a ticket's OPS-12."""
        notes = " ".join(param.description for param in self.tool.params.values())
        named = [one for phrase in (*self.phrases, Phrase.of(notes)) for one in phrase.named("name", "host")]
        return set() if self.tool.is_built_in else set(map(shape, named))

    @cached_property
    def takes(self) -> set[Kind]:
        return {kind for habit in self.habits.values() for kind in habit.kinds}

    @cached_property
    def computes(self) -> bool:
        """It works on figures that it is given: in a formula, or as two numbers or more."""
        required = [habit for name, habit in self.habits.items() if self.tool.params[name].is_required]
        numeric = [habit for habit in required if "number" in habit.kinds]
        return len(numeric) > 1 or any(habit.composed for habit in numeric)

    @cached_property
    def sample_words(self) -> set[str]:
        """The terms that its examples pass on as values."""
        return set(terms(" ".join(self._passed_on)))

    @property
    def _passed_on(self) -> list[str]:
        """The examples' values for the parameters that take a question's own words."""
        return [
            text for one in self.tool.examples for name, text in one.params.items() if self.habits[name].words
        ]

    @property
    def is_local(self) -> bool:
        """It looks at this machine and can look at no other."""
        says_so = re.search(r"(?i)\bthis (?:machine|host|server|box)|\blocal\b|本机", self.tool.description)
        return bool(says_so) and "host" not in self.takes

    def _is_name(self, param: str) -> bool:
        return self.habits[param].words or param in self.choices

    def is_filler(self, term: str) -> bool:
        """Whether a word only says which tool is meant, and so is no value for it."""
        return term in self.vocabulary

    def moments(self, name: str, phrase: Phrase) -> list[str]:
        """Which of a phrase's times go to this parameter: as in an example that has times of the same kinds."""

        def times_in(one: Phrase) -> list[Entity]:
            return [entity for entity in one.entities if entity.kind in self.habits[name].kinds]

        asked = times_in(phrase)
        rivals = [other for other, habit in self.habits.items() if habit.kinds == self.habits[name].kinds]
        if len(rivals) == 1:
            return [entity.text for entity in asked]
        examples = [(one, times_in(its)) for one, its in zip(self.tool.examples, self.phrases, strict=True)]
        examples = [(one, its) for one, its in examples if len(its) == len(asked)]
        examples.sort(key=lambda pair: [one.kind for one in pair[1]] != [one.kind for one in asked])
        used = [other for other in rivals if not examples or other in examples[0][0].params]
        return [entity.text for other, entity in zip(used, asked, strict=False) if other == name]

    def _hosts_in(self, example: Example) -> list[str]:
        habits = self.habits
        return [
            value
            for name, value in example.params.items()
            if "host" in habits[name].kinds and not habits[name].words and value not in habits[name].constants
        ]


def shape(name: str) -> str:
    for letters, stand_in in (
        ("[a-z]+", "a"),
        ("[A-Z]+", "A"),
        (r"\d+", "9"),
        (r"(?:\.a)+", ".a"),
        ("(?:_a)+", "_a"),
    ):
        name = re.sub(letters, stand_in, name)
    return name


def _habit(name: str, param: Param, examples: list[Example]) -> Habit:
    if param.enum or param.type == "boolean":
        return Habit()
    shown = [(example, example.params[name]) for example in examples if name in example.params]
    if param.type != "string":
        unnamed = {
            value for example, value in shown if not entities_in(f"{example.ask} {example.given or ''}")
        }
        return Habit(set(_KINDS_BY_TYPE[param.type]), constants=unnamed)
    by_name = [kinds for pattern, kinds in _KINDS_BY_NAME.items() if re.fullmatch(pattern, name.lower())]
    habit = Habit(set().union(*by_name))
    written = 0
    for example, value in shown:
        source = f"{example.ask}\n{example.given or ''}"
        entities = entities_in(source)
        if kinds := {entity.kind for entity in entities if entity.text == value}:
            habit.kinds |= kinds
        elif re.search(r"[(\[{*/+^]|\d - \d|\d.* to |_", value) and not by_name:
            written += 1
            habit.kinds |= {entity.kind for entity in entities_in(value) if entity.kind == "number"}
        elif set(terms(value) or [value]) <= {*terms(source), *source.split()} or " " in value:
            habit.words = not by_name
        else:
            habit.constants.add(value)
    habit.composed = written * 4 > len(shown)
    if not habit.composed:
        habit.kinds.discard("number")
    elif "query" in habit.kinds:
        habit.kinds -= {"number"}
    habit.words = not habit.composed and not by_name and (habit.words or param.is_required or not shown)
    return habit
