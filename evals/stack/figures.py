"""Scores the tool calls that on-call questions come down to, against truths that opsagent has no part in."""

import re
import sys
from collections import Counter
from pathlib import Path

import yaml

from evals.stack import live, scoring
from evals.stack.replay import replayed

# A question about now does not say over how long, so a rate over any of these is right.
WINDOWS = ("1m", "2m", "5m")
NOT_THE_PRESENT = {"limit", "before", "usual", "forecast"}
TOLERANCE = 0.05
SAME_UNITS = {None: "count", "seconds_per_second": "cores"}


def load(name):
    text = (Path(__file__).parent / f"figures-{name}.yaml").read_text(encoding="utf-8")
    return yaml.safe_load(text)["questions"]


def only_series(site, promql):
    found = site.query(promql)
    if len(found) != 1:
        raise live.StackError(f"a truth has {len(found)} series: {promql}")
    return found[0]


def numbers(site, promql):
    queries = {promql.replace("$window", window) for window in WINDOWS}
    return [float(only_series(site, query)["value"][1]) for query in sorted(queries)]


def truths(question, site):
    """The right values by unit. `text`, `up` and `count` stand for readings that have none."""
    if "label" in question:
        promql, label = question["label"]
        return {"text": [only_series(site, promql)["metric"][label]]}
    if "lines" in question:
        path, pattern = question["lines"]
        lines = [line for file in site.logs.glob(path) for line in file.read_text().splitlines()]
        return {"count": [sum(bool(re.search(pattern, line)) for line in lines)]}
    return {unit: numbers(site, promql) for unit, promql in question.get("truth", {}).items()}


def chosen_reading(question, readings):
    """The first, or the first of the subject, quantity and statistic that the question names."""
    for reading in readings:
        names = scoring.names(reading["entity"])
        if (
            reading["statistic"] not in NOT_THE_PRESENT
            and reading["statistic"] == question.get("statistic", reading["statistic"])
            and re.search(question.get("quantity", ""), reading["quantity"])
            and ("of" not in question or any(re.search(question["of"], name) for name in names))
        ):
            return reading
    return None


def is_right(question, reading, before, after):
    """A truth is taken before the call and after it, and anything between the two is right."""
    value, unit = reading["value"], SAME_UNITS.get(reading["unit"], reading["unit"])
    if "text" in before:
        return str(value) in before["text"]
    if "up" in before:
        state = {"up": True, "down": False}.get(value) if isinstance(value, str) else value and value > 0
        return state is not None and bool(state) == bool(before["up"][0])
    if unit not in before or not isinstance(value, int | float):
        return False
    for ends in zip(before[unit], after[unit], strict=True):
        margin = question.get("within", 0 if "lines" in question else TOLERANCE * max(map(abs, ends)))
        if min(ends) - margin <= value <= max(ends) + margin:
            return True
    return False


def judge(question, reply, before, after):
    """right, wrong (with exit 0 and a whole result), or no answer; and what was given."""
    if "finds" in question:
        said = [
            " ".join([found["summary"], *scoring.names(found["entity"])])
            for found in reply.get("findings", [])
        ]
        pattern = question["finds"]
        whole = reply["exit"] == 0 and not reply["partial"]
        right = any(re.search(pattern, text, re.I) for text in said) if pattern else whole and not said
        given = "; ".join(said) or "no finding"
    else:
        reading = chosen_reading(question, reply.get("readings", []))
        right = bool(reading) and is_right(question, reading, before, after)
        given = "{subject} {quantity} {value} {unit}".format(**reading) if reading else "no such reading"
    if right:
        return "right", given
    looks_whole = reply["exit"] == 0 and reply.get("status") == "ok" and not reply.get("partial")
    return "wrong" if looks_whole else "no answer", given


def judge_answer(question, run, before, after):
    """Another tool than the expected one may answer, so any reading of a step that the answer quotes can be right."""
    steps, answer = run.get("steps", []), run.get("answer") or ""
    quoted = [step for step in steps if step["observation"].partition("\n")[0][:40] in answer]
    # Any figure but zero would pass for "up".
    about = question | {"quantity": "(^|_)up$|^state"} if "up" in before else question
    parts = [
        step | {"exit": run["exit"], "readings": readings}
        for step in quoted
        for readings in ([], *([reading] for reading in step["readings"]))
    ]
    is_right = any(judge(about, part, before, after)[0] == "right" for part in parts)
    calls = "; ".join(f"{step['tool']}{step['params']}" for step in steps)
    is_unwarned = run["exit"] == 0 and not run.get("warnings")
    return "right" if is_right else "wrong" if is_unwarned else "no answer", calls


def score(question, args):
    with replayed(question.get("during", "quiet"), args.recordings) as site:
        params = [f"{name}={value}" for name, value in question.get("params", {}).items()]
        before = truths(question, site)
        words = ["ask", question["ask"]] if args.ask else ["tools", "run", question["tool"], *params]
        reply = scoring.opsagent(site, args.opsagent, *words)
        grade, given = (judge_answer if args.ask else judge)(question, reply, before, truths(question, site))
    if not args.held_out:
        print(f"{question['id']:26} {grade}", flush=True)
    if args.verbose or (grade != "right" and not args.held_out):
        print(f"    {question['ask']}   {question['tool']} {' '.join(params)}")
        print(f"    truth: {before or question['finds']}   given: {given[:200]}")
        said = reply.get("observation") or reply.get("answer") or reply.get("text", "")
        print(f"    {said.partition(chr(10))[0][:200]}")
    return grade


def main():
    parser = scoring.options(__doc__)
    parser.add_argument("--ask", action="store_true", help="put the question to your model, and not the call")
    args = parser.parse_args()
    questions = scoring.chosen(parser, args, load("held-out" if args.held_out else "tuning"))
    grades = Counter(score(question, args) for question in questions)
    print(
        f"Of {len(questions)}: right {grades['right']}, wrong with no warning {grades['wrong']}, "
        f"no answer {grades['no answer']}."
    )


if __name__ == "__main__":
    try:
        main()
    except live.StackError as error:
        sys.exit(str(error))
