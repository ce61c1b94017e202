"""True figures told of the wrong subject, quantity or time, and names and judgements that nothing stands behind."""

import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.claims import cases, flagged_now
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Step
from opsagent.evidence.claims import sources_of, unverified

TODAY = date(2026, 3, 1)


def step(text, *readings):
    return Step("", "tool", {}, "ok", text, readings=list(readings))


def cpu(host, value):
    return Reading(Entity("host", host), "cpu_used", value, "percent")


READ = step("The CPU is busiest on app-1.", cpu("app-1", 91), cpu("app-2", 12))
TEXT = step("app-1 CPU 91%, app-2 CPU 12%")
LATENCY = step("It is slow.", Reading(None, "latency", 0.25, "seconds"))
RULE = step(
    "HighErrorRate is firing.", Reading(Entity("alert", "HighErrorRate"), "threshold", 3, "percent", "limit")
)
CHANGES = step("- 09:00 checkout: deployed 2.4.1\n- 14:00 checkout: the pool size was lowered")
USUAL = step(
    "app-1 is as ever.",
    cpu("app-1", 91),
    Reading(Entity("host", "app-1"), "cpu_used", 89, "percent", "usual"),
)

# «...» marks what must be flagged. All else must pass.
CASES = [
    *((one, [
        "app-1 is at 91%, app-2 at 12%.",
        "app-2 is at «91%», app-1 at «12%».",
        "app-2 的 CPU 为 «91%»，app-1 为 «12%»。",
        "The CPU is at «91%» on app-2.",
        "app-2 and app-1 are at 12% and 91%.",
        "app-1 and app-2 are at «12%» and «91%».",
        "## app-2\n- CPU: «91%»",
        "app-1 uses «91%» of its memory.",
        "app-1's disk is «91%» full.",
        "app-1 has 9% of its CPU free.",
        "app-1 is at 91%, and «app-7» is fine.",
        "app-1 is at 91%, so move some work to `«batch-3»`.",
        "app-1 is at 91%, which is «normal for it».",
        "app-1 is at 91%; check it with `top -n 1`, in UTF-8, on x86_64 EC2.",
    ]) for one in (READ, TEXT)),
    (LATENCY, ["250 ms", "«250 s»"]),
    (RULE, ["«3%» of requests fail.", "More than 3% of requests fail.", "Its threshold is 3%."]),
    (step("ALERT: the error ratio is above 3%"), ["«3%» of requests fail.", "Over 3% of requests fail."]),
    (CHANGES, [
        "checkout was deployed at 09:00, and its pool was lowered at 14:00.",
        "checkout was deployed at «14:00».",
        "At «9 AM», the pool size was lowered.",
        "The last change to checkout was at 14:00.",
    ]),
    (USUAL, ["app-1 is at 91%, which is normal for it.", "app-1 is usually at 89%.", "app-1 is at «89%»."]),
    (None, ["That is «normal for it».", "It «looks fine».", "I can't say whether that is normal.", "Is it fine now?"]),
]  # fmt: skip


@pytest.mark.parametrize(("evidence", "answers"), CASES)
def test_just_the_wrong_claims_are_flagged(evidence, answers):
    steps = [evidence] if evidence else []
    found = {one: unverified(re.sub("[«»]", "", one), "How is it?", steps, TODAY) for one in answers}
    assert found == {one: re.findall("«(.*?)»", one) for one in answers}


def test_a_name_from_the_question_needs_a_tool_too():
    assert unverified("app-7 is fine.", "Is app-7 ok?", [READ], TODAY) == ["app-7"]
    assert unverified("There is no data for app-7.", "Is app-7 ok?", [READ], TODAY) == []


def test_a_limit_in_the_question_is_no_measurement():
    assert unverified("app-1 is at 80%.", "Is app-1 above 80%?", [READ], TODAY) == ["80%"]


def test_what_tools_said_is_never_flagged():
    recorded = {one["observation"]: one for *_, steps in cases() for one in steps if one["status"] == "ok"}
    steps = list(recorded.values())
    leads = [Step.from_json(one).lead for one in steps]
    assert flagged_now("\n".join(f"- {lead}" for lead in leads), "How is it?", steps) == []
    for text, one in recorded.items():
        assert flagged_now("; ".join(text.replace(". ", "; ").splitlines()), "How is it?", [one]) == [], text


def test_each_figure_leads_to_its_reading():
    assert sources_of("app-2 is at 12%, not 50%.", [LATENCY, READ]) == [(12, 15, 1, 1)]


@given(st.lists(st.integers(1, 49), min_size=2, max_size=4, unique=True), st.booleans(), st.data())
def test_a_figure_passes_only_for_its_own_host(values, is_typed, data):
    rows = [(f"db-{n}", value) for n, value in enumerate(values)]
    text = "\n".join(f"{host}: CPU {value}%" for host, value in rows)
    evidence = step(text, *(cpu(*row) for row in rows if is_typed))
    (host, own), (_, value) = data.draw(st.sampled_from(rows)), data.draw(st.sampled_from(rows))
    shape = data.draw(
        st.sampled_from(["{} is at {}%.", "CPU use on {} is {}%", "{1}% ({0})", "{}的使用率是{}%"])
    )
    assert bool(unverified(shape.format(host, value), "CPU?", [evidence], TODAY)) == (value != own)
