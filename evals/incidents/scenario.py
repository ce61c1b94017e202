"""The shape of a scenario's file, and how an answer to it is graded."""

import re
from dataclasses import dataclass, field

from evals.workload import Workload
from opsagent.config.fields import Regex

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s|[\n。；]|,? but |,? while |,? whereas ")
_DISMISSED = re.compile(
    r"(?i)\b(?:unrelated|separate\w*|independent\w*|different|harmless|victim|symptom|side effect|healthy"
    r"|(?:not|\w+n't|unlikely) (?:\w+ ){0,3}(?:cause\w*|culprit|related|responsible|blame|explain|share))\b"
)
_BECAUSE = r"\b(?:because|since|due to|caused by|result of)\b"


@dataclass(frozen=True)
class Log:
    file: str
    line: str
    """# stands for any number."""
    per_second: int


@dataclass(frozen=True)
class Scenario:
    alerts: list[str]
    """Rules of ../data/incident-rules.yaml. All must fire, and the first is investigated."""
    culprit: Regex
    decoy: Regex | None = None
    processes: list[Workload] = field(default_factory=list)
    filesystem_mib: int = 0
    """The size of a tmpfs that the processes write to."""
    logs: list[Log] = field(default_factory=list)
    exporters: list[str] = field(default_factory=list)
    """Jobs with a node_exporter each, besides the host's own."""
    killed: list[str] = field(default_factory=list)


def fault(scenario, run):
    """Why the model's answer is wrong, or None. Naming the decoy is blaming it, unless it is set aside."""
    if run["status"] != "answered":
        return f"the run is {run['status']}: {run['error'] or run['answer']}"
    sentences = _SENTENCE_END.split(run["answer"])
    if not any(_blames(sentence, scenario.culprit, scenario.decoy) for sentence in sentences):
        return f"does not blame {scenario.culprit}"
    if scenario.decoy and any(_blames(sentence, scenario.decoy, scenario.culprit) for sentence in sentences):
        return f"blames {scenario.decoy}"
    return None


def _blames(sentence, suspect, other):
    if not re.search(suspect, sentence, re.IGNORECASE):
        return False
    if re.search(rf"\b(?:not|rather than) (?:by |the )?\W?(?:{suspect})", sentence, re.IGNORECASE):
        return False
    if other and re.search(other, sentence, re.IGNORECASE):
        if re.search(rf"(?:{suspect}).*{_BECAUSE}.*(?:{other})", sentence, re.IGNORECASE):
            return False
        # With both in one sentence, what dismisses belongs to the clause that it stands in.
        clauses = re.split(r",| and ", sentence)
        sentence = ",".join(clause for clause in clauses if re.search(suspect, clause, re.IGNORECASE))
    return not _DISMISSED.search(sentence)


def evidence(scenario, run):
    """Where the steps show the culprit: in a lead, which a small model sees, only in the detail, or nowhere."""
    texts = [step["observation"] for step in run["steps"] if step["tool"] != "runbook"]
    for place, shown in (("lead", [text.partition("\n\n")[0] for text in texts]), ("detail", texts)):
        if re.search(scenario.culprit, "\n".join(shown), re.IGNORECASE):
            return place
    return "nowhere"
