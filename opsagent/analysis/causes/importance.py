"""Orders changes as causes are ranked, so that one that brought trouble comes before five that brought none."""

from opsagent.analysis.causes.clues import of_change
from opsagent.analysis.causes.ranking import Graph, suspects
from opsagent.analysis.health.events import Change, Scope
from opsagent.map.records import Link

_APART_SECONDS = 1800
"""A thing's changes with so long a pause between them are separate stories."""


def by_importance(changes: list[Change], scope: Scope, calls: list[Link]) -> list[Change]:
    """Story by story, the weightiest first. Within one, the events come before the moves that they may explain."""
    graph = Graph.of(scope.system, calls)
    stories: list[list[Change]] = []
    latest: dict[object, list[Change]] = {}
    for change in sorted(changes, key=lambda change: change.at):
        story = latest.get(change.thing or change.subject)
        if not story or change.at - story[-1].at > _APART_SECONDS:
            stories.append(story := [])
            latest[change.thing or change.subject] = story
        story.append(change)
    clues = {id(change): of_change(change, scope.now) for change in changes}

    def rank(story: list[Change]) -> tuple[float, float]:
        """Beside what began about then in the things that it calls. Of equals, the newest."""
        thing, below = clues[id(story[0])].thing, graph.below(clues[id(story[0])].thing)
        near = [
            other
            for callee in below
            for other in latest.get(callee, [])
            if abs(other.at - story[0].at) < _APART_SECONDS
        ]
        ranked = suspects([clues[id(change)] for change in (*story, *near)], graph, None)
        score = next((suspect.score for suspect in ranked if suspect.thing is thing), 0)
        return -round(score, 1), -story[0].at

    # A series' onset is known only to a step or two, so an event that close to it is taken to have come first.
    doubt = max(120, scope.seconds / 60)
    return [
        change
        for story in sorted(stories, key=rank)
        for change in sorted(
            story, key=lambda change: (-change.weight, change.at + doubt * isinstance(change.after, float))
        )
    ]
