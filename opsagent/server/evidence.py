"""Which steps an answer rests on. Those of a follow-up may belong to the runs before it."""

from collections.abc import Sequence

from opsagent.core.readings import Json
from opsagent.core.records import Run
from opsagent.evidence.claims import sources_of, supporting


def rests_on(run: Run, earlier: Sequence[Run]) -> Json:
    """`earlier` is oldest first. A figure that several runs bear out is credited to the newest."""
    answer = run.answer or ""
    places = [(source, index) for source in (run, *earlier[::-1]) for index in range(len(source.steps))]
    steps = [source.steps[index] for source, index in places]
    own: list[Json] = []
    borrowed: list[Json] = []
    for start, end, place, reading in sources_of(answer, steps):
        source, index = places[place]
        figure = {"start": start, "end": end, "step": index, "reading": reading}
        if source is run:
            own.append(figure)
        else:
            step = steps[place]
            borrowed.append({**figure, "run": source.id, "tool": step.tool, "subject": step.subject})
    # Where every figure came from before, a step here with a like number is no support.
    cited = supporting(answer, run.steps) if own or not borrowed else []
    return {"steps": cited, "figures": own, "earlier": borrowed}
