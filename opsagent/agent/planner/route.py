"""Takes a question from step to step, until what was found answers it or no step is left."""

from dataclasses import dataclass, field

from opsagent.agent.planner import answers, formulas, inquiry
from opsagent.agent.planner.choosing import Choice, Moves, choose
from opsagent.agent.planner.fit import Review, left_out
from opsagent.agent.planner.lookups import Lookup, UnnamedError
from opsagent.agent.planner.moments import timings
from opsagent.agent.planner.notes import has_result, is_blank, only_lists
from opsagent.agent.planner.operands import is_an_operation, operands
from opsagent.agent.planner.question import Question
from opsagent.agent.planner.requests import MOST, Request, requests_in
from opsagent.agent.planner.shortlist import Match
from opsagent.agent.planner.workbench import Served, Workbench
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Call, Step
from opsagent.language.words import glossary_terms, terms, vague_terms

_STEPS_PER_REQUEST = 3


@dataclass
class Route:
    bench: Workbench
    gaps: list[str] = field(default_factory=list)
    """What was asked and not found or not done, in sentences."""

    def __post_init__(self) -> None:
        self.run = self.bench.state.run
        self.question = self.bench.reader.read(self.run.question)
        self.say = answers.Voice(self.question.text)

    def moves(self) -> Moves[Answer | Unable]:
        bench, question = self.bench, self.question
        given = [step for step in self.run.steps if not step.turn]
        if given and not any(one.kinds or one.shape == "promql" for one in question.mentions):
            # "Which disk is fullest?" with `df` piped in is about that text.
            return (yield from answers.written(bench, question, given, self.say))
        earlier = self._follow_on()
        if self.run.kind == "ask" and inquiry.asks_why(bench, question):
            return (yield from inquiry.investigate(bench, question, self.say))
        parts = (yield from operands(bench, question)) if self.run.kind == "ask" and not earlier else []
        requests = [
            one for part in parts or [question] for one in requests_in(part, bench.reader, bench.shortlist)
        ]
        self.gaps += [self.say("beyond", one.question.text) for one in requests[MOST:]]
        borrowed, clauses = bench.context, [one.question for one in requests]
        for n, request in enumerate(requests[:MOST]):
            # "It" is what an earlier request found, unless that request named it.
            bench.context = [*reversed(clauses[:n]), *clauses[n + 1 :], *borrowed]
            if request.described:
                bench.context = []
                yield from self._identify(request.described)
            yield from self._serve(request, earlier)
        steps = [step for step in bench.steps if step in self.run.steps]
        if not steps and earlier and not question.is_order and not question.mentions:
            return (yield from answers.written(bench, question, earlier, self.say))
        results = [step for one in bench.served if not one.is_a_means for step in one.steps]
        yield from self._work_on(results, len(parts))
        return self._ending(steps)

    def _follow_on(self) -> list[Step]:
        """The steps of the run before, whose names and results a follow-up may use."""
        bench, question = self.bench, self.question
        before = next((run for run in reversed(bench.state.earlier) if run.steps), None)
        if not before:
            return []
        is_short = len(question.words) < 3
        if is_short or question.cues & {"pronoun", "continued"}:
            bench.context = [bench.reader.read(run.question) for run in reversed(bench.state.earlier)]
            known = [step for step in before.steps if step.tool in bench.tools]
            bench.served.append(Served(bench.context[0], known, is_a_means=True))
        return before.steps

    def _identify(self, described: Question) -> Moves[None]:
        shortlist = self.bench.shortlist
        ranked, kinds = shortlist.rank(described), described.terms & shortlist.kinds
        knowing = [
            one for one in ranked if kinds & one.profile.vocabulary.union(*map(terms, one.profile.kinds))
        ]
        options = knowing or ranked
        for _ in range(2):
            best = yield from choose(described, options)
            if not best.match:
                return
            # Where none of these tells, the call that needs the name asks for it.
            steps = yield from self._try(best.match, described)
            if steps and not only_lists(steps[0], described):
                self.bench.served[-1].is_a_means = True
                return
            if steps:
                self.bench.served.pop()
            options = [one for one in options if one is not best.match]

    def _serve(self, asked: Request, earlier: list[Step]) -> Moves[None]:
        bench, request = self.bench, asked.question
        again = dict.fromkeys(
            step.tool for step in earlier if step.tool in bench.tools and not bench.tools[step.tool].mutates
        )
        if again and request.mentions and not request.terms - vague_terms():
            # "And db-2?" asks the same tools again.
            for name in again:
                yield from self._call(bench.shortlist.match(request, bench.shortlist.profile(name)), request)
            return
        ranked = [
            one
            for one in bench.shortlist.rank(request)
            if self.run.kind != "check" or not one.profile.computes
        ]
        if asked.described:
            ranked = [
                one for one in ranked if bench.shortlist.reaches(one.profile, asked.described)
            ] or ranked
        best = yield from choose(request, ranked)
        if not best.match:
            self.gaps.append(self.say("unchanged" if request.is_order else "beyond", request.text))
            return
        steps: list[Step] = []
        beside: list[Served] = []
        for match in self._with_its_like(best.match, request):
            made = yield from self._call(match, request, bool(asked.described))
            # Tools that stand side by side must not narrow one another to what the first found.
            beside += [bench.served.pop()] if made else []
            steps += made
        bench.served += beside
        # An overview leaves out nothing, unless the request has a subject that the example lacks.
        is_an_overview = beside[1:] and glossary_terms().isdisjoint(
            request.terms - best.match.samples[0].question.terms
        )
        if steps and not (request.is_order or (is_an_overview and all(map(has_result, steps)))):
            yield from self._review(request, steps, best)

    def _with_its_like(self, match: Match, request: Question) -> list[Match]:
        """The same example in several tools means that such a question needs them all."""
        shortlist = self.bench.shortlist
        if not match.samples or (request.terms - match.samples[0].question.terms) & shortlist.subjects:
            return [match]
        sharing = shortlist.sharing(match.samples[0])
        return [one for one in shortlist.rank(request) if one.profile in sharing]

    def _call(
        self, option: Match | list[Call], request: Question, is_described: bool = False
    ) -> Moves[list[Step]]:
        bench = self.bench
        try:
            if isinstance(option, list):
                steps = yield from bench.make(option)
            elif option.profile.computes and bench.steps:
                return []  # it works on what the other requests find, once they are served
            elif option.profile.computes:
                steps = yield from formulas.calculate(bench, option.profile, request)
            else:
                steps = yield from Lookup(bench, option, request, is_described).call()
        except UnnamedError as error:
            choices = f": {', '.join(error.choices)}" * bool(error.choices)
            self.gaps.append(self.say("which", error.kind, choices))
            return []
        bench.served.append(Served(request, steps))
        return steps

    def _try(self, option: Match | list[Call], request: Question) -> Moves[list[Step]]:
        """A call that may not be needed, so a name that it lacks is no gap in the answer."""
        gaps = list(self.gaps)
        steps = yield from self._call(option, request)
        self.gaps = gaps
        return steps

    def _review(self, request: Question, steps: list[Step], choice: Choice) -> Moves[None]:
        for _ in range(_STEPS_PER_REQUEST):
            outcome = yield from Review(self.bench, request, steps, choice.chance).next_step()
            if outcome == "doubtful":
                self.run.warnings.append(f"{steps[0].label} may not be what was asked: {request.text}")
            elif outcome == "unfit":
                self.gaps.append(self.say("unfit"))
            if isinstance(outcome, str):
                return
            more = yield from self._try(outcome, request)
            if any(has_result(step) for step in more):
                # A call that went wrong was a way to this, and is no part of the answer.
                for served in self.bench.served:
                    is_spent = all(not one.succeeded or is_blank(one) for one in served.steps)
                    served.is_a_means |= served.request == request and is_spent
            elif not more:
                self.run.warnings.append(f"{steps[0].label} may not be what was asked: {request.text}")
                return
            steps = [*steps, *more]

    def _work_on(self, steps: list[Step], needed: int) -> Moves[None]:
        """A sum, a difference or another unit of what was looked up. `needed` counts the operands, where known."""
        bench, question = self.bench, self.question
        found = [step for step in steps if has_result(step)]
        computing = [one for one in bench.shortlist.profiles if one.computes]
        if (
            self.run.kind == "check"
            or not (found and computing)
            or any(bench.shortlist.profile(one.tool).computes for one in steps)
            or any(is_an_operation(bench, one.tool) for one in found)
        ):
            return
        if len(found) < needed:
            self.gaps.append(self.say("unfit"))
        elif (
            "arithmetic" in question.cues
            or formulas.worked_out(question, found, bench.state.now.year)
            or (found[1:] and "difference" in question.cues)
            or needed > 1
            or (needed and question.shaped("number"))
        ):
            made = yield from formulas.calculate(bench, computing[0], question, found)
            bench.served.append(Served(question, made))
            self.gaps += [self.say("beyond", question.text)] * (not any(map(has_result, made)))

    def _ending(self, steps: list[Step]) -> Answer | Unable:
        bench, question = self.bench, self.question
        if not steps:
            return Unable("\n".join(self.gaps or [self.say("beyond", question.text)]))
        for request in {one.request for one in bench.served if not one.is_a_means} - {question} or [question]:
            its = [
                step
                for one in bench.served
                if one.request in (request, question) or one.is_a_means
                for step in one.steps
            ]
            self.gaps += [self.say("left_out", one.text) for one in left_out(request, its)]
        tools = [bench.shortlist.profile(step.tool) for step in steps]
        if self.run.kind == "ask" and not any(
            one.computes or timings(one.tool, question, bench.state.now) for one in tools
        ):
            # A length of time may be a limit, as in "within 30 days", so it only casts doubt.
            lengths = question.shaped("duration")
            self.run.warnings += [
                f"The question names {one.text}, but no call was about that time." for one in lengths
            ]
            passed = [value for step in steps for value in step.params.values()]
            moments = [one for one in question.times if one not in lengths and one.text not in passed]
            self.gaps += [self.say("left_out", one.text) for one in moments]
        return answers.ending(bench, self.gaps, self.say)
