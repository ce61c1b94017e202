"""Goes through a question's parts, with a turn for each one's calls."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from opsagent.agent.guided import follow_up
from opsagent.agent.guided.calling import call_prompt
from opsagent.agent.guided.choosing import NONE, choice_prompt
from opsagent.agent.guided.combining import may_mean_each
from opsagent.agent.guided.notes import note
from opsagent.agent.guided.parts import Part
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.routing import MARGIN, Router
from opsagent.agent.guided.shortlist import Match
from opsagent.agent.guided.slots import Filler, Slot, Slots
from opsagent.agent.state import State
from opsagent.core.records import Step
from opsagent.core.text import one_line
from opsagent.models.base import Prompt
from opsagent.tools.declaration import Tool


@dataclass(frozen=True)
class Move:
    prompt: Prompt
    choosing: int | None = None
    """The part whose tool the model is to pick. Otherwise it is to write calls."""


@dataclass
class Findings:
    """What is known once all the parts have been gone through."""

    steps: list[Step] = field(default_factory=list)
    """Without those that failed and were tried again in another way."""
    feeding: list[Step] = field(default_factory=list)
    """Those that only gave a later call its values."""
    pointing: list[Step] = field(default_factory=list)
    """Those of them that were not asked for, and only found the host that was meant."""
    unanswered: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    """Tools that were called though they hardly fit."""


class Walk:
    """It finds its place from the run's steps, so a resumed run goes on where it stopped."""

    def __init__(self, tools: Mapping[str, Tool], router: Router, state: State) -> None:
        self._tools = tools
        self._router = router
        self._state = state
        self._parts = follow_up.parts(router, state)
        self.chosen: dict[int, str] = {}

    def place(self) -> Move | Findings:
        steps = [step for step in self._state.run.steps if step.turn]
        turns = [list(group) for _, group in groupby(steps, lambda step: step.turn)]
        moves = self._moves()
        try:
            move = next(moves)
            for turn in turns:
                while move.choosing is not None:
                    # A choice made before the run was interrupted shows in the calls that followed it.
                    self.chosen[move.choosing] = turn[0].tool
                    move = moves.send([])
                move = moves.send(turn)
        except StopIteration as end:
            findings: Findings = end.value
            return findings
        return move

    def _moves(self) -> Generator[Move, list[Step], Findings]:
        state, before = self._state, follow_up.latest(self._state)
        given = [step for step in state.run.steps if not step.turn]
        found, made = Findings(), []
        asked: dict[str, Phrase] = {}
        for n, part in enumerate(self._parts):
            sources = [step for step in found.steps or before if step.status == "ok"] if part.follows else []
            notes = self._notes(part, sources, asked)
            options = rivals = self._options(part, notes) if sources or not part.follows else []
            may_decline = bool(options) and options[0][0].score < MARGIN and not (part.follows or part.feeds)
            if len(options) > 1 or may_decline:
                if n not in self.chosen:
                    yield Move(
                        choice_prompt(part.phrase.text, [one.tool for one, _ in options], may_decline), n
                    )
                picked = [option for option in options if option[0].tool.name == self.chosen[n]]
                options = picked or ([] if may_decline or self.chosen[n] == NONE else options)
            if not options:
                # What waits for a call that failed, or has nothing to calculate with, needs no word of its own.
                is_spare = part.feeds and any(other.phrase == part.phrase for other in self._parts[:n])
                is_idle = part.follows and (not sources or part.matches[0].profile.computes)
                if not (found.steps and (is_idle or (is_spare and self._parts[-1].follows))):
                    found.unanswered.append(part.phrase.text)
                continue
            match, calls = options[0]
            if (match.tool.name, calls) in made:
                continue
            made.append((match.tool.name, calls))
            steps = yield from self._call(part, match, calls, notes)
            others = [
                one for one in rivals if one[0] is not match and one[0].score > 0 and not one[0].tool.mutates
            ]
            if others and not match.tool.mutates and not any(step.status == "ok" for step in steps):
                # It was a close choice, and what came back speaks for the other tool.
                second = yield from self._call(part, *others[0], notes)
                steps = second if any(step.status == "ok" for step in second) else steps
            asked |= {step.label: part.phrase for step in steps}
            if all(step.status == "ok" for step in steps) and not (
                sources[1:] and may_mean_each(part.phrase)
            ):
                found.feeding += sources
                found.pointing += (
                    sources if n and self._parts[n - 1].feeds and not match.profile.computes else []
                )
            found.doubtful += [match.tool.name] * may_decline
            found.steps += steps
        found.steps = [*given, *found.steps] or ([] if self._parts else before)
        return found

    def _notes(self, part: Part, sources: Sequence[Step], asked: Mapping[str, Phrase]) -> list[str]:
        # A ranking is read for the end that its own part asked for.
        phrases = [
            part.phrase if part.matches[0].profile.computes else asked.get(one.label, part.phrase)
            for one in sources
        ]
        return [note(one, self._tools.get(one.tool), its) for one, its in zip(sources, phrases, strict=True)]

    def _options(self, part: Part, notes: Sequence[str]) -> list[tuple[Match, list[Slots]]]:
        """The tools whose parameters can be filled, each with the calls that the part would need."""
        router, state = self._router, self._state
        question = router.phrase(state.run.question)
        return [
            (match, calls)
            for match in part.matches
            if not (match.profile.is_local and part.is_elsewhere)
            and (calls := Filler(router, part, match, question, notes, state.now).calls())
        ]

    def _call(
        self, part: Part, match: Match, calls: list[Slots], notes: Sequence[str]
    ) -> Generator[Move, list[Step], list[Step]]:
        now, tool = self._state.now, match.tool
        facts = "\n".join(notes)
        if notes and "<age>" in part.phrase.terms:
            facts += f" The year is {now.year}."
        steps = yield Move(call_prompt(part.phrase.text, facts, tool, calls, now))
        if len(calls) == len(steps) == 1 and not tool.mutates and (slots := _mended(calls[0], steps[0])):
            failure = f"Not {steps[0].label}: {one_line(steps[0].observation, 200)}"
            steps = yield Move(call_prompt(f"{part.phrase.text}\n{failure}", facts, tool, [slots], now))
        return steps


def _mended(slots: Slots, step: Step) -> Slots | None:
    """For a second try at a call that failed: another formula, or none of the values that were only guessed."""
    if step.status not in ("invalid", "error"):
        return None
    guessed = {name: Slot() for name, slot in slots.items() if None in slot.values and name in step.params}
    is_written = step.status == "invalid" and any(slot.figures is not None for slot in slots.values())
    return slots | guessed if guessed or is_written else None
