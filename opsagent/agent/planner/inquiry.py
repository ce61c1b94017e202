"""Follows the evidence from a symptom towards its cause, by the calls that each result suggests."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from opsagent.agent.planner.answers import Voice
from opsagent.agent.planner.arguments import Arguments
from opsagent.agent.planner.choosing import Moves
from opsagent.agent.planner.profile import Profile
from opsagent.agent.planner.question import Question
from opsagent.agent.planner.workbench import Workbench
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Call, Step, as_text, by_name, call_label
from opsagent.core.text import one_line
from opsagent.evidence.causes import Conclusion, conclude
from opsagent.language.words import glossary_terms, is_state, terms, vague_terms

_ROUNDS = 4
_CALLS_PER_ROUND = 8
_LISTED = 4


def asks_why(bench: Workbench, question: Question) -> bool:
    """About something that tools may know: "why is the sky blue?" is for whichever tool fits."""
    has_subject = any(one.names for one in (question, *bench.context)) or "here" in question.cues
    is_familiar = question.terms & glossary_terms() or bench.shortlist.known.issuperset(question.terms)
    # Of another host no process can be seen, so what uses it up has to be worked out.
    is_asked = "why" in question.cues or (
        "culprit" in question.cues and any("host" in one.kinds for one in question.names)
    )
    return is_asked and bool(has_subject or is_familiar) and not question.is_order


def investigate(bench: Workbench, question: Question, say: Voice) -> Moves[Answer | Unable]:
    state = bench.state
    if state.run.kind != "investigate":
        first = yield from bench.make(list(_openings(bench, question)))
        blind = [step for step in first if step.status != "ok"]
        if 2 * len(blind) >= len(first) and not any(step.findings for step in first):
            # Too little was measured to say that all is well, as when no tool knows the name.
            told = [say("failed", one_line(step.lead, 400)) for step in blind]
            return Unable("\n".join(dict.fromkeys(told)) or say("beyond", question.text))
    asked = " ".join(
        [question.text, *(name.text for one in (question, *_names(bench, question)) for name in one.names)]
    )
    for _ in range(_ROUNDS):
        calls = _onward(bench, conclude(asked, state.run.steps))
        if not calls or state.turn >= state.last_turn:
            break
        yield from bench.make(calls)
    conclusion = conclude(asked, state.run.steps)
    state.run.report = conclusion.to_json()
    return _told(conclusion, state.run.steps, say, in_full=state.run.kind != "investigate")


def _names(bench: Workbench, question: Question) -> list[Question]:
    return [] if question.names else bench.context[:1]


def _openings(bench: Workbench, question: Question) -> Iterator[Call]:
    """The tools whose examples ask why, and any that the question's own words call for."""
    ranked = bench.shortlist.rank(question)
    wanted = [bench.shortlist.match(question, one) for one in _starters(bench)]
    subjects = {term for term in question.terms & bench.shortlist.subjects if not is_state(term)}
    wanted += [one for one in ranked[:2] if subjects & one.profile.title and not one.profile.tool.mutates]
    tried = [(match.profile, bench.arguments(match, question)) for match in wanted]
    aimed = [one for one in tried if _is_aimed(*one)]
    if "here" in question.cues:
        tried = [
            (profile, one)
            for profile, one in tried
            if any("here" in its.question.cues for its in profile.samples)
        ]
    elif aimed or question.names or _names(bench, question):
        tried = aimed
    for profile, arguments in tried:
        for name in arguments.missing:
            arguments.slots[name].values = arguments.slots[name].guesses[:1]
        if not (arguments.missing or profile.computes):
            yield from arguments.calls("where the trouble shows")


def _is_aimed(profile: Profile, arguments: Arguments) -> bool:
    """Whether the call is about a thing that the question names. A value that only examples teach is not."""
    taught = {value for sample in profile.samples for value in sample.constants.values()}
    named = [name for name, takes in profile.takes.items() if takes.kinds and not takes.is_text]
    return any(value and value not in taught for name in named for value in arguments.slots[name].values)


def _starters(bench: Workbench) -> list[Profile]:
    return [
        one
        for one in bench.shortlist.profiles
        if not one.tool.mutates and any("why" in its.question.cues for its in one.samples)
    ]


def _onward(bench: Workbench, conclusion: Conclusion) -> list[Call]:
    """What the results on the trail suggest, the best of each first, and the user's own tools for where it ends."""
    told = {conclusion.symptom, conclusion.cause, *conclusion.evidence}
    places = {
        name
        for one in told
        if one
        for part in one.subject.lineage
        for name in (part.name, *part.aliases, *one.affected)
    }
    places |= {one.name for one in conclusion.suspects}
    offers = []
    for step in reversed(bench.state.run.steps):
        is_aimed = (
            not places.isdisjoint(map(as_text, step.params.values()))
            or len({one.subject for one in step.findings}) == 1
        )
        if told.intersection(step.findings) and is_aimed:
            offers.append(step.next_calls)
        elif step.findings:
            offers.append(
                [
                    call
                    for call in step.next_calls
                    if not places.isdisjoint(map(as_text, by_name(call.params).values()))
                ]
            )
    suggested = filter(None, chain.from_iterable(zip_longest(*offers)))
    own = [call for one in bench.shortlist.profiles for call in _own_calls(one, conclusion, bench)]
    # Where the suggestions lead to no cause, the suspects get the first look that a question about them would.
    tried = {step.tool for step in bench.state.run.steps if step.params}
    anew = [
        Call(one.tool.name, params, "a first look at the suspect")
        for one in _starters(bench)
        if not conclusion.cause and one.tool.name not in tried and (params := _aimed(one, conclusion))
    ]
    seen, calls = {_aim(bench, step) for step in bench.state.run.steps}, []
    for call in (*suggested, *own, *anew):
        if call.tool in bench.tools and _aim(bench, call) not in seen:
            seen.add(_aim(bench, call))
            calls.append(call)
    return calls[:_CALLS_PER_ROUND]


def _aim(bench: Workbench, call: Call | Step) -> str:
    """The same place a few minutes earlier or later would show nothing new."""
    params = bench.tools[call.tool].params if call.tool in bench.tools else {}
    given = sorted(by_name(call.params).items())
    return call_label(
        call.tool, {name: value for name, value in given if name in params and params[name].type != "time"}
    )


def _aimed(profile: Profile, conclusion: Conclusion) -> dict[str, str]:
    """The parameters that the suspects' names can fill."""
    named = {kind: one.name for one in reversed(conclusion.suspects) for kind in [one.kind.lower()]}
    return {
        name: named[min(found)]
        for name, takes in profile.takes.items()
        if (found := takes.kinds & named.keys())
    }


def _own_calls(profile: Profile, conclusion: Conclusion, bench: Workbench) -> Iterator[Call]:
    """A user's read-only tool is tried if all that it needs is a suspect's name, or it needs none and speaks of one."""
    tool = profile.tool
    if (
        tool.is_built_in
        or tool.mutates
        or tool.runner == "prompt"
        or not (conclusion.symptom or conclusion.suspects)
    ):
        return
    needed = [name for name, param in tool.params.items() if param.is_required]
    params = _aimed(profile, conclusion)
    words = (
        set(terms(f"{bench.state.run.question} {conclusion.symptom.summary if conclusion.symptom else ''}"))
        - vague_terms()
    )
    few = sum(not one.tool.is_built_in for one in bench.shortlist.profiles) <= 2 * _CALLS_PER_ROUND
    if params.keys() >= set(needed) and (params or few or words & profile.name_terms):
        yield Call(tool.name, dict(params), "what the site's own tools know")


def _told(conclusion: Conclusion, steps: Sequence[Step], say: Voice, in_full: bool) -> Answer | Unable:
    """`in_full` where no report follows that would list the rest."""

    def section(heading: str, lines: Sequence[str]) -> list[str]:
        return [say(heading), *(f"- {say('line', line)}" for line in lines[:_LISTED])] if lines else []

    evidence = conclusion.evidence
    if conclusion.cause:
        opening = say("suspect" if conclusion.cause.role == "symptom" else "cause", conclusion.cause.summary)
    else:
        opening, evidence = (
            (say("no_cause", evidence[0].summary), evidence[1:]) if evidence else (say("no_trouble"), [])
        )
    lines = [opening, *section("evidence", [one.summary for one in evidence])]
    if in_full:
        lines += section("ruled_out", conclusion.ruled_out * (not conclusion.cause))
        lines += section("unchecked", conclusion.unchecked)
    is_seen = any(step.status == "ok" for step in steps)
    return Answer("\n".join(lines)) if is_seen else Unable("\n".join(lines))
