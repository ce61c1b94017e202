"""Walks a question's parts: a turn for each part's calls, and a last one for the answer."""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from opsagent.agent.guided import answering, calling, diagnosis, follow_up, verdict
from opsagent.agent.guided.calling import Option
from opsagent.agent.guided.notes import note, speaks_for_itself
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.plan import Part, Planner
from opsagent.agent.guided.slots import Filler, Slot
from opsagent.agent.parse import Answer, Calls, Malformed, Unable, parse
from opsagent.agent.state import Decision, State
from opsagent.amounts import one_line
from opsagent.models.base import Prompt
from opsagent.records import Step, as_text
from opsagent.tools.spec import Tool

_SAYS = {
    "beyond": ("None of the tools can answer this: {}", "没有工具能回答这个问题：{}"),
    "failed": ("I could not find out. {}", "无法查到结果。{}"),
    "quoted": ("{}", "查询结果如下：\n{}"),
}


@dataclass
class _Walk:
    """What is known once a question's parts have been gone through."""

    unanswered: list[str] = field(default_factory=list)
    replaced: list[Step] = field(default_factory=list)
    """Steps that failed and were tried again in another way."""
    feeding: list[Step] = field(default_factory=list)
    """Steps that only gave a later call its values."""


class GuidedHarness:
    """One for each run. It keeps the plan, but finds its place in it from the run's steps alone."""

    def __init__(self, tools: Mapping[str, Tool], planner: Callable[[], Planner]) -> None:
        """`planner` is slow and may fail, so it is called inside the loop."""
        self._tools = tools
        self._make_planner = planner
        self._parts: list[Part] | None = None

    @cached_property
    def _planner(self) -> Planner:
        return self._make_planner()

    def system(self, state: State) -> str:
        return calling.SYSTEM

    def prompt(self, state: State) -> Prompt | Answer | Unable:
        if state.run.kind == "investigate":
            return diagnosis.prompt(state, self._tools, self._planner)
        walk = self._place(state)
        if isinstance(walk, Prompt):
            return walk
        steps = self._results(state, walk)
        question = self._planner.phrase(state.run.question)
        found = [step for step in steps if step.status == "ok"]
        if not any(step.succeeded for step in steps):
            reasons = [one_line(step.observation, 300) for step in steps]
            return Unable(
                self._say(state, *(("failed", " ".join(reasons)) if steps else ("beyond", question.text)))
            )
        if state.run.kind == "check":
            return verdict.prompt(question, steps, self._tools, bool(walk.unanswered))
        if not found or any(self._is_for_quoting(step) for step in found):
            return Answer(self._quoted(state, walk, steps))
        hint = state.correction.hint if state.correction else ""
        return answering.answer_prompt(
            question.text, self._notes(found, question), hint and "Copy the figures."
        )

    def read(self, reply: str, state: State) -> Decision:
        if state.run.kind == "investigate":
            return diagnosis.read(reply, state)
        walk = self._place(state)
        if isinstance(walk, Prompt):
            decision = parse(reply, self._tools)
            return decision if isinstance(decision, Calls | Malformed) else Malformed("Reply with a call.")
        steps = self._results(state, walk)
        question = self._planner.phrase(state.run.question)
        self._warn(state, walk, steps, question)
        if state.run.kind == "check":
            return verdict.read(reply, question, steps, self._tools, bool(walk.unanswered))
        found = [step for step in steps if step.status == "ok"]
        notes, text = self._notes(found, question), answering.tidied(reply)
        dropped = [
            one
            for step, one in zip(found, notes, strict=True)
            if step not in walk.feeding and answering.leaves_out(text, one, question.text)
        ]
        # The tools' own sentences are better than a draft that bends them.
        is_reworded = bool(dropped) and not answering.is_chinese(question.text)
        if not text or is_reworded or not answering.is_faithful(text, notes, self._planner.hosts):
            return Answer(self._quoted(state, walk, steps))
        return Answer("\n".join([text, *dropped, *self._gaps(state, walk, steps)]))

    def _place(self, state: State) -> Prompt | _Walk:
        """The next prompt for calls or, where none is left, the finished walk."""
        steps = [step for step in state.run.steps if step.turn]
        turns = [list(group) for _, group in groupby(steps, lambda step: step.turn)]
        moves = self._moves(state)
        try:
            prompt = next(moves)
            for turn in turns:
                prompt = moves.send(turn)
        except StopIteration as end:
            walk: _Walk = end.value
            return walk
        return prompt

    def _moves(self, state: State) -> Generator[Prompt, list[Step], _Walk]:
        if self._parts is None:
            self._parts = follow_up.parts(self._planner, state)
        walk, before = _Walk(), follow_up.latest(state)
        made: list[Sequence[Sequence[Option]]] = []
        done: list[Step] = []
        for part in self._parts:
            sources = [step for step in (done or before) if step.status == "ok"] if part.follows else []
            calls = self._calls(part, sources, state) if sources or not part.follows else []
            if not calls:
                if not (part.follows and done and (not sources or part.matches[0].profile.computes)):
                    walk.unanswered.append(part.phrase.text)
                continue
            if calls in made:
                continue
            made.append(calls)
            facts = "\n".join(self._notes(sources, part.phrase))
            if sources and part.matches[0].profile.computes:
                facts += f"\nThe year is {state.now.year}."
            steps = yield calling.call_prompt(part.phrase.text, facts, calls, state.now)
            if retry := _another_way(calls, steps):
                walk.replaced += steps
                told = f"{facts}\n{steps[0].label} failed: {one_line(steps[0].observation, 200)}"
                steps = yield calling.call_prompt(
                    part.phrase.text, facts if retry != calls else told, retry, state.now
                )
            walk.feeding += sources if all(step.status == "ok" for step in steps) else []
            done += steps
        return walk

    def _calls(self, part: Part, sources: list[Step], state: State) -> list[list[Option]]:
        """For each call that the part needs, the tools that could make it."""
        planner = self._planner
        seen = planner.phrase("\n".join(self._notes(sources, part.phrase)))
        question = planner.phrase(state.run.question)
        filled = {
            match.tool.name: Filler(
                planner.shortlist, part, match, question, seen, state.now, planner.hosts
            ).calls()
            for match in part.matches
            if not (match.profile.is_local and planner.is_elsewhere(part))
        }
        count = next(filter(None, map(len, filled.values())), 0)
        alike = {name: slots for name, slots in filled.items() if len(slots) == count}
        return [[Option(self._tools[name], slots[n]) for name, slots in alike.items()] for n in range(count)]

    def _results(self, state: State, walk: _Walk) -> list[Step]:
        steps = [step for step in state.run.steps if step not in walk.replaced]
        return steps or (follow_up.latest(state) if not self._parts else [])

    def _notes(self, steps: Sequence[Step], question: Phrase) -> list[str]:
        return [note(step, self._tools.get(step.tool), question) for step in steps]

    def _is_for_quoting(self, step: Step) -> bool:
        """Commands must reach the reader exactly, and a small model would reword them."""
        return step.turn > 0 and ("```" in step.observation or "`" in step.lead)

    def _quoted(self, state: State, walk: _Walk, steps: list[Step]) -> str:
        question = self._planner.phrase(state.run.question)
        self._warn(state, walk, steps, question)
        texts = [
            step.observation.strip() if self._is_for_quoting(step) else self._notes([step], question)[0]
            for step in steps
            if step.status == "ok"
        ]
        return self._say(state, "quoted", "\n".join([*texts, *self._gaps(state, walk, steps)]))

    def _gaps(self, state: State, walk: _Walk, steps: list[Step]) -> list[str]:
        """What gave no data, what failed and what was not tried, in the program's own words."""
        gaps = []
        for step in steps:
            if step.status == "empty":
                own = speaks_for_itself(step, self._tools.get(step.tool))
                gaps.append(step.lead if own else f"{step.label}: {step.lead}")
            elif not step.succeeded:
                gaps.append(self._say(state, "failed", f"{step.label}: {one_line(step.observation, 300)}"))
        return gaps + [self._say(state, "beyond", text) for text in walk.unanswered]

    def _warn(self, state: State, walk: _Walk, steps: list[Step], question: Phrase) -> None:
        state.run.warnings += [f"No tool could answer this part: {text}" for text in walk.unanswered]
        looked_at = " ".join(f"{step.label} {step.subject} {step.observation}" for step in steps).lower()
        dated = any(
            self._planner.phrase(as_text(value)).entities for step in steps for value in step.params.values()
        )
        for entity in question.entities:
            missed = entity.kind == "host" and entity.text.lower() not in looked_at
            if missed or (
                entity.kind == "date" and not dated and entity.text.lower() not in ("today", "今天")
            ):
                state.run.warnings.append(f"The question names {entity.text}, but no call was about it.")

    def _say(self, state: State, what: str, text: str) -> str:
        return _SAYS[what][answering.is_chinese(state.run.question)].format(text)


def _another_way(calls: list[list[Option]], steps: list[Step]) -> list[list[Option]]:
    """After a lone call that failed: the same tool with another formula or fewer parameters, or the next tool."""
    if len(calls) > 1 or len(steps) > 1 or steps[0].status not in ("invalid", "error"):
        return []
    step, (options,) = steps[0], calls
    if any(option.tool.mutates for option in options):
        return []
    tried = next((option for option in options if option.tool.name == step.tool), options[0])
    if any(slot.figures is not None for slot in tried.slots.values()):
        return [[tried]]
    if guessed := {
        name: Slot() for name, slot in tried.slots.items() if None in slot.values and name in step.params
    }:
        return [[Option(tried.tool, tried.slots | guessed)]]
    others = [option for option in options if option is not tried]
    return [others] if others else []
