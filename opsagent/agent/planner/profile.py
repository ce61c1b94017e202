"""What a tool's declaration teaches: the words that call for it, and what each parameter takes."""

import re
from dataclasses import dataclass
from functools import cached_property

from opsagent.agent.planner.question import Question, Reader
from opsagent.core.readings import Entity
from opsagent.language import vocabulary
from opsagent.language.spans import shape_of
from opsagent.language.words import located_terms, terms, vague_terms
from opsagent.tools.declaration import Example, Tool


@dataclass(frozen=True)
class Sample:
    """An example, in which each name that its call copied from its question is a mention."""

    example: Example
    question: Question
    constants: dict[str, str]
    """The values that the question only implies, such as `all` for "which host?"."""


@dataclass(frozen=True)
class Takes:
    """What can stand for a parameter of type string."""

    kinds: frozenset[str]
    """Of entity: host, team. With `is_text`, what the words are to find."""
    shapes: frozenset[str]
    is_text: bool
    """The question's own words, as a search does."""
    is_formula: bool


class Profile:
    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        self.heading = f"{tool.name.replace('_', ' ')}: {tool.description}"
        self.name_terms = frozenset(terms(tool.name))
        self.title = frozenset(terms(self.heading))
        self.takes = {name: self._takes(name) for name, one in tool.params.items() if one.type == "string"}
        self.samples = [self._sample(example) for example in tool.examples if not example.given]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        choices = [choice for param in self.tool.params.values() for choice in param.enum or []]
        manners = Reader().read(self.heading).manners.union(*(one.question.manners for one in self.samples))
        return self.title.union(
            manners, terms(" ".join(choices)), *(one.question.terms for one in self.samples)
        )

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for takes in self.takes.values() for kind in takes.kinds if not takes.is_text)

    @cached_property
    def keywords(self) -> list[str]:
        """The words of its name and description."""
        return list(
            dict.fromkeys(self.heading[one.start : one.end].lower() for one in located_terms(self.heading))
        )[:24]

    @cached_property
    def reads_quantities(self) -> bool:
        return any(takes.is_text and "quantity" in takes.kinds for takes in self.takes.values())

    @property
    def computes(self) -> bool:
        return any(takes.is_formula for takes in self.takes.values())

    @property
    def takes_any_words(self) -> bool:
        """It needs the question's words, and they need not name anything that is known here."""
        needed = (takes for name, takes in self.takes.items() if self.tool.params[name].is_required)
        return not self.tool.mutates and any(takes.is_text and not takes.kinds for takes in needed)

    @cached_property
    def searches_the_world(self) -> bool:
        """As an encyclopedia does, whose examples look up proper names."""
        values = [str(value) for one in self.samples for value in one.example.params.values()]
        return self.takes_any_words and 2 * sum(value.istitle() for value in values) > len(values)

    def gives(self, kind: str) -> bool:
        """Whether it is a look-up that leads to that kind of thing from another, as from a service to its team."""
        opening = [term for term in terms(self.tool.description) if term not in vague_terms()][:2]
        said = set(opening) if kind in self.kinds else self.name_terms.union(opening)
        return self.kinds != {kind} and not said.isdisjoint(terms(kind))

    def _takes(self, name: str) -> Takes:
        param = self.tool.params[name]
        given = [(one.params[name], one.ask) for one in self.tool.examples if name in one.params]
        shapes = {shape for value, _ in given if (shape := shape_of(str(value)))} - {"number"}
        worked_out = [
            value for value, ask in given if re.search(r"\d.*[-+*/]", str(value)) and value not in ask
        ]
        is_formula = "promql" not in shapes and len(worked_out) > len(given) / 2
        is_text = name in vocabulary.words("questions.text_parameters") or any(
            " " in value for value, _ in given if param.is_required
        )
        kinds = set(re.findall(r"\w+", (param.entity or re.sub(r"_(name|id)$", "", name)).lower()))
        if is_formula or "promql" in shapes:
            return Takes(frozenset(), frozenset(shapes), False, is_formula)
        if is_text:
            # A search among metrics shows by the names in its examples.
            searched = kinds if param.entity else {"metric"} if "snake" in shapes else set()
            return Takes(frozenset(searched), frozenset(shapes), True, False)
        shapes |= kinds & {"path", "url"}
        return Takes(frozenset(kinds), frozenset(shapes), False, False)

    def _sample(self, example: Example) -> Sample:
        text, constants = example.ask, {}
        for name, given in example.params.items():
            param, value = self.tool.params[name], str(given)
            copied = re.search(rf"(?i)(?<![\w-]){re.escape(value)}(?![\w-])", text, re.ASCII)
            if param.enum and copied and param.is_required:
                continue  # the question says it, so its other words imply nothing
            if param.enum or param.type == "boolean" or (param.type == "string" and not copied):
                constants[name] = value
            elif copied and param.type == "string" and not shape_of(value):
                text = f"{text[: copied.start()]}x-1{text[copied.end() :]}"
        queries = [
            str(value)
            for name, value in example.params.items()
            if name in self.takes and "promql" in self.takes[name].shapes
        ]
        metrics = [Entity("metric", word) for query in queries for word in re.findall(r"\w+_\w+", query)]
        return Sample(example, Reader(metrics).read(text), constants)
