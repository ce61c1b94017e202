"""Puts the times that a question names into the parameters that can take them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from opsagent.agent.planner.question import TIMES, Mention, Question
from opsagent.language import times, vocabulary
from opsagent.tools.declaration import Tool

Timing = dict[str, str]
"""The time parameters of one call."""
# How far back to look for a trend, where the question does not say.
_TREND = "1d"


@dataclass(frozen=True)
class Moment:
    start: datetime
    kind: str
    """`day`, `point`, or `stretch`, which lasts until now."""


def timings(tool: Tool, question: Question, now: datetime) -> list[Timing]:
    """One for each call that is needed, such as two for "now and yesterday". None, if the tool takes no time."""
    moments = _moments(question, now)
    length = _typed(tool, "duration")
    if not moments and "trend" in question.cues and length and tool.params[length].default is None:
        return [] if tool.mutates else [{length: _TREND}]
    comparing = _named(tool, "compare")
    if comparing and "compare" in question.cues and moments:
        *others, earlier = moments
        back = (
            timedelta((now.date() - earlier.start.date()).days)
            if earlier.kind == "day"
            else now - earlier.start
        )
        return [{comparing: _duration(back), **(_timing(tool, others[0], now) or {} if others else {})}]
    if len(moments) == 2 and (pair := _together(tool, moments, now)):
        return [pair]
    found = [timing for one in moments if (timing := _timing(tool, one, now)) is not None]
    has_present = "now" in question.cues and (
        "compare" in question.cues or any(one.kind == "day" for one in moments)
    )
    has_present |= "compare" in question.cues and len(moments) == 1 and moments[0].kind != "stretch"
    return [*[{}] * has_present, *found] if found else []


def _moments(question: Question, now: datetime) -> list[Moment]:
    mentions, found = question.shaped(*TIMES), []
    clock = next((one for one in mentions if one.shape == "clock"), None)
    dates = question.shaped("date")
    for one in mentions:
        with suppress(ValueError):
            if one.shape == "date" and clock:
                continue
            if one.shape == "clock" and dates:
                found.append(
                    Moment(
                        times.parse_time(f"{dates[0].text} {one.text}", now), _kind(question, one, "point")
                    )
                )
            else:
                found.append(_moment(question, one, now))
    return found


def _moment(question: Question, mention: Mention, now: datetime) -> Moment:
    if begins := vocabulary.meanings("questions.periods").get(mention.text.lower()):
        return Moment(min(now - timedelta(minutes=1), times.parse_time(begins, now)), "stretch")
    if mention.shape == "date":
        day = times.parse_date(mention.text, now.date())
        return Moment(datetime.combine(day, time(), now.tzinfo), _kind(question, mention, "day"))
    is_past = question.text[mention.end :].lstrip().startswith(vocabulary.words("questions.ago"))
    plain = "point" if mention.shape == "clock" or is_past else "stretch"
    return Moment(times.parse_time(mention.text, now), _kind(question, mention, plain))


def _kind(question: Question, mention: Mention, plain: str) -> str:
    after = question.text[mention.end :].lstrip()
    opens = question.follows("questions.cues.since", mention.start)
    closes = not after.isascii() and after.startswith(vocabulary.words("questions.cues.since"))
    return "stretch" if opens or closes else plain


def _timing(tool: Tool, moment: Moment, now: datetime) -> Timing | None:
    date, point, since = _typed(tool, "date"), _typed(tool, "time"), _named(tool, "since")
    length = _typed(tool, "duration")
    start = moment.start.isoformat(timespec="seconds")
    if moment.kind == "day":
        is_today = moment.start.date() == now.date()
        if date:
            # Of a tool that also knows the present, "today" asks for that.
            return {} if is_today and not tool.params[date].is_required else {date: str(moment.start.date())}
        if point and length and not is_today:
            return {point: (moment.start + timedelta(1)).isoformat(timespec="seconds"), length: "1d"}
    if moment.kind == "point" and point:
        return {point: start}
    if since:
        return {
            since: start
            if tool.params[since].type == "time" and moment.kind == "day"
            else _duration(now - moment.start)
        }
    if length:
        return {length: _duration(now - moment.start)}
    return {point: start} if point else None


def _together(tool: Tool, moments: list[Moment], now: datetime) -> Timing | None:
    """A stretch and a point may be one request, as in "the 10 minutes around 14:00"."""
    first, second = (_timing(tool, one, now) or {} for one in moments)
    return first | second if first and second and first.keys().isdisjoint(second) else None


def _duration(length: timedelta) -> str:
    seconds = length.total_seconds()
    return times.format_duration(round(seconds / 60) * 60 if seconds > 600 else seconds)


def _typed(tool: Tool, kind: str) -> str | None:
    """The first parameter of that type whose name gives it no other role."""
    special = (_named(tool, "since"), _named(tool, "compare"))
    return next((name for name, one in tool.params.items() if one.type == kind and name not in special), None)


def _named(tool: Tool, cue: str) -> str | None:
    words = vocabulary.words(f"questions.cues.{cue}")
    return next(
        (name for name, one in tool.params.items() if name in words and one.type in ("time", "duration")),
        None,
    )
