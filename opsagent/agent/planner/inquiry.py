"""Hands a why-question to find_cause."""

from opsagent.agent.planner.answers import Voice
from opsagent.agent.planner.choosing import Moves
from opsagent.agent.planner.question import Question
from opsagent.agent.planner.workbench import Workbench
from opsagent.agent.replies.parse import Answer, Unable
from opsagent.core.records import Call
from opsagent.core.text import one_line
from opsagent.language.words import glossary_terms, is_state

_TOOL = "find_cause"


def asks_why(bench: Workbench, question: Question) -> bool:
    """About something that tools may know: "why is the sky blue?" is for whichever tool fits."""
    has_subject = any(asked.names for asked in (question, *bench.context)) or "here" in question.cues
    is_familiar = question.terms & glossary_terms() or bench.shortlist.known.issuperset(question.terms)
    # Of another host no process can be seen, so what uses it up has to be worked out.
    is_asked = "why" in question.cues or (
        "culprit" in question.cues and any("host" in name.kinds for name in question.names)
    )
    if not (is_asked and (has_subject or is_familiar)) or question.is_order or _TOOL not in bench.tools:
        return False
    # "Why did the backup fail?" is for the user's own tool on backups.
    subjects = {term for term in question.terms & bench.shortlist.subjects if not is_state(term)}
    best = [match.profile for match in bench.shortlist.rank(question)[:1]]
    return has_subject or not any(
        subjects & profile.title and not profile.tool.is_built_in for profile in best
    )


def investigate(bench: Workbench, question: Question, say: Voice) -> Moves[Answer | Unable]:
    profile = next(profile for profile in bench.shortlist.profiles if profile.tool.name == _TOOL)
    slots = bench.arguments(bench.shortlist.match(question, profile), question).slots
    params = {
        name: slots[name].values[0] for name in ("subject", "at") if name in slots and slots[name].values
    }
    if "here" in question.cues:
        params.setdefault("subject", "localhost")
    call = Call(_TOOL, params | {"symptom": one_line(question.text, 200)}, "from the symptom to its cause")
    [step] = yield from bench.make([call])
    if not step.report or step.status != "ok":
        return Unable(say("failed", one_line(step.lead, 400)))
    if question.times and "at" not in params and not (step.report["symptom"] or step.report["cause"]):
        # That all is well now says nothing of the time that was asked about.
        return Unable(say("left_out", question.times[0].text))
    if say.language == "en":
        return Answer(step.observation, composed=True)
    cause, symptom = step.report["cause"], step.report["symptom"]
    opening = (
        say("cause", cause["summary"])
        if cause
        else say("no_cause", symptom["summary"])
        if symptom
        else say("no_trouble")
    )
    rest = "\n".join(step.observation.splitlines()[1:]).strip()
    return Answer("\n".join([opening, *([say("quoted", rest)] if rest else [])]), composed=True)
