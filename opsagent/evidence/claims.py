"""Traces each claim of an answer to the question or to a step."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache

from opsagent.core.records import Step
from opsagent.evidence.attribution import Witness
from opsagent.evidence.clauses import About, Reader, sentences
from opsagent.evidence.directory import Directory
from opsagent.evidence.mentions import Mention, mentions_in, supports
from opsagent.evidence.observed import (
    LIST_ITEM,
    asked_in,
    calculates,
    counts,
    is_constant,
    results_of,
    sizes_in,
)
from opsagent.evidence.ungrounded import bare_judgements, unearned_all_clears, unknown_names
from opsagent.language import times, vocabulary
from opsagent.language.figures import implied_by
from opsagent.language.spellings import spellings
from opsagent.language.units import meanings

_SHORTEST_QUOTE = 12
# How many steps back a call's figures are looked for, so that time grows only as the steps do.
_RECENT_STEPS = 100


@dataclass
class _Source:
    """What the question, or one step, gives."""

    facts: list[Mention] = field(default_factory=list)
    settings: list[Mention] = field(default_factory=list)
    """What a call that worked was asked for: a window, a day, a limit. Never a measurement."""
    counted: list[Mention] = field(default_factory=list)
    """Those of its facts that a reader could count, such as its rows."""
    calculated: bool = False
    assumed: list[str] = field(default_factory=list)
    """A calculation's inputs that came from the model alone."""

    def measures(self, claim: Mention) -> bool:
        return any(supports(fact, claim) for fact in self.facts)

    def backs(self, claim: Mention) -> bool:
        if self.measures(claim):
            return True
        dimensions = {meaning.dimension for meaning in meanings(claim.figure.unit)}
        may_be_setting = claim.limit or not dimensions <= {"percent", "bytes"}
        return may_be_setting and any(supports(setting, claim) for setting in self.settings)


def unverified(answer: str, question: str, steps: Sequence[Step], today: date) -> list[str]:
    """The figures, names and judgements in the answer that nothing supports, as written and once each."""
    # Reading the question's dates takes longer than all the rest, and most answers pass without them.
    if not any(map(calculates, steps)) and not _flagged(
        answer, question, steps, _Source(mentions_in(question))
    ):
        return []
    return _flagged(answer, question, steps, _given(question, today))


def _flagged(answer: str, question: str, steps: Sequence[Step], given: _Source) -> list[str]:
    sources = _sources(given, steps)
    sources.append(_Source(counts([len(items)] if (items := LIST_ITEM.findall(answer)) else [])))

    @cache
    def backed(claim: Mention) -> bool:
        return any(source.backs(claim) for source in sources)

    def unsupported(text: str) -> list[range]:
        claims = mentions_in(text)
        return [range(*claim.figure.span) for claim in claims if not backed(_unplaced(claim))]

    spans, *others = map(unsupported, spellings(answer))
    for other in others:
        places = {place for span in other for place in span}
        spans = [span for span in spans if places.intersection(span)]
    text, directory = spellings(answer)[0], Directory(steps)
    spans += _misplaced(text, steps, sources, directory)
    spans += [*unknown_names(text, question, steps, directory), *bare_judgements(text, steps)]
    spans += unearned_all_clears(text, steps)
    quotes = _quoted(answer, steps)
    spans = sorted((span for span in spans if span.start not in quotes), key=lambda span: span.start)
    return list(dict.fromkeys(answer[span.start : span.stop] for span in spans))


def _claims(text: str, directory: Directory) -> list[tuple[Mention, About]]:
    found = mentions_in(text)
    abouts = Reader(text, [one.figure for one in found], directory).abouts
    return [(one, abouts.get(one.figure.span, About(limit=True, earlier=True))) for one in found]


def _misplaced(text: str, steps: Sequence[Step], sources: list[_Source], directory: Directory) -> list[range]:
    """True figures, told of another subject, quantity or time than their own."""
    given, *of_steps, counted = sources
    pairs = list(zip(steps, of_steps, strict=True))
    witnesses = [Witness(step, directory) for step, _ in pairs if step.succeeded and not calculates(step)]
    # What is asked, counted or worked out has no subject to hold it to.
    free = _Source(
        [
            *counted.facts,
            *(
                fact
                for step, source in pairs
                for fact in source.facts
                if source.calculated or not step.succeeded
            ),
        ],
        [setting for source in of_steps for setting in source.settings],
    )
    free.facts += [fact for source in of_steps for fact in source.counted]

    @cache
    def is_misplaced(claim: Mention, about: About) -> bool:
        asked = [fact for fact in given.facts if supports(fact, claim)]
        if free.backs(claim) or any(
            about.limit or not (one.limit and one.figure.unit == "%") for one in asked
        ):
            return False
        heard = {witness.bears_out(claim, about) for witness in witnesses}
        return True not in heard and (False in heard or bool(asked))

    return [
        range(*claim.figure.span)
        for claim, about in _claims(text, directory)
        if is_misplaced(_unplaced(claim), about)
    ]


def _quoted(answer: str, steps: Sequence[Step]) -> set[int]:
    """The places of the sentences that are a tool's own, also after the label of its call."""

    def plain(sentence: str) -> str:
        return " ".join(sentence.rpartition("): ")[2].split()).strip("-*> ")

    texts = [step.observation for step in steps if step.succeeded and not calculates(step)]
    said = {plain(text[start:end]) for text in texts for start, end in sentences(text)}
    return {
        place
        for start, end in sentences(answer)
        if (sentence := plain(answer[start:end])) in said and len(sentence) > _SHORTEST_QUOTE
        for place in range(start, end)
    }


def sources_of(answer: str, steps: Sequence[Step]) -> list[tuple[int, int, int, int | None]]:
    """For each figure that a step bears out: its start and end, the step's index, and its reading's if it has one."""
    directory, found = Directory(steps), []
    witnesses = [(index, Witness(step, directory)) for index, step in enumerate(steps) if step.succeeded]
    for claim, about in _claims(spellings(answer)[0], directory):
        for index, witness in witnesses:
            if witness.bears_out(claim, about):
                found.append((*claim.figure.span, index, witness.source_of(claim, about)))
                break
    return found


def assumptions(question: str, steps: Sequence[Step], today: date) -> list[str]:
    """A warning for each calculation on figures that the model made up."""
    if not any(map(calculates, steps)):
        return []
    return [
        f"{step.label} uses {', '.join(source.assumed)}, which no tool gave and the question does not hold."
        for step, source in zip(steps, _sources(_given(question, today), steps)[1:], strict=True)
        if source.assumed
    ]


def _sources(given: _Source, steps: Sequence[Step]) -> list[_Source]:
    sources = [given]
    for step in steps:
        sources.append(_from_step(step, [sources[0], *sources[-_RECENT_STEPS:]]))
    return sources


def _unplaced(mention: Mention) -> Mention:
    """Equal to the same words anywhere else in the text."""
    return replace(mention, figure=replace(mention.figure, span=(0, 0)))


def supporting(answer: str, steps: Sequence[Step]) -> list[int]:
    """The indexes of the steps that the answer's figures rest on, directly or through a calculation."""
    claims, found = mentions_in(spellings(answer)[0]), []
    for index, step in reversed(list(enumerate(steps))):
        source = _Source(results_of(step, asked_in(step)))
        if any(source.measures(claim) for claim in claims):
            found.append(index)
            claims += asked_in(step) if calculates(step) else []
    return sorted(found)


def _given(question: str, today: date) -> _Source:
    days = [today]
    for match in times.find_dates(question):
        with suppress(ValueError):
            days.append(times.parse_date(match[0], today))
    spans = []
    for match in times.find_durations(question):
        with suppress(ValueError):
            spans.append(f"{times.parse_duration(match[0])} seconds")
    text = "; ".join([question, *implied_by(question), *spans, *map(str, days)])
    return _Source(mentions_in(text, every_word=True))


def _from_step(step: Step, earlier: list[_Source]) -> _Source:
    asked = asked_in(step)
    invented = [mention for mention in asked if not any(source.measures(mention) for source in earlier)]
    results = results_of(step, invented)
    if not step.succeeded:
        return _Source(results)
    if calculates(step):
        assumed = [mention.figure.text for mention in invented if not is_constant(mention.figure, step)]
        real = any(source.measures(one) for source in earlier if not source.calculated for one in asked)
        # Plain arithmetic is true whoever chose the numbers. Mixed with a real figure, it passes for a finding.
        if not results or (assumed and real):
            return _Source(assumed=assumed)
        return _Source(results, invented, calculated=True, assumed=assumed)
    has_load = "load" in f"{step.label} {step.observation} {list(step.values)}".lower()
    windows = mentions_in(vocabulary.phrase("claims.load_windows") * has_load)
    counted = counts(sizes_in(step, results))
    return _Source(results + counted, asked + windows, counted)
