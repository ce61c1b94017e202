"""The episode files, and what is made of them."""

import json
from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.agent import stating
from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.service import Service
from training import corpus, recording, samples
from training.syllabus import Syllabus

SITE = """SITE prometheus
NAMES host db-1
TOOL pager(team): Who holds the pager.
"""
LOOK_UP = """Q who do i page about db-1
! pager {"team": "db-1"}
< [error] no such team
> service_map {"subject": "db-1"}
< db-1 has 2 cores.
* {svc1} runs on db-1.
> pager {"team": "{svc1}"}
* {name1}
= answer
"""

CUT = LOOK_UP.replace("* {name1}\n= answer", "+ clock\n= cut")


@pytest.fixture
def read(tmp_path):
    def read(text):
        (file := tmp_path / "episodes.txt").write_text(text, encoding="utf-8")
        complaints = []
        return corpus.read(file, complaints), complaints

    return read


def said(site, seed=0):
    listing = samples.listing(site, site.episodes, {}, Random(seed))
    return listing, list(samples.messages(site.episodes[0], site, listing, Random(seed)))


def test_every_episode_fits_the_tools_as_they_are():
    complaints = []
    sites = [site for file in corpus.EPISODES.rglob("*.txt") for site in corpus.read(file, complaints)]
    assert complaints == []
    assert sum(len(site.episodes) for site in sites) > 4000


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('> pager {"team"', '> pager {"squad"', ":10: pager has no squad"),
        ("> service_map", "> pg_locks", ":7: pg_locks is not at this site"),
        ("* {name1}\n", "", ":11: a call has no result"),
        ("{name1}", "{person1}", ":11: {person1} is no placeholder"),
        ("= answer\n", "", ":12: the run before this has no"),
        ("= answer", "= done", ":12: a run ends with"),
    ],
)
def test_a_fault_is_named_with_its_line_and_costs_only_its_episode(read, old, new, complaint):
    [site], complaints = read(SITE + LOOK_UP.replace(old, new) + "Q a\n= unable\nQ b\n= unable\n")
    assert complaint in complaints[0]
    assert [episode[0].asks for episode in site.episodes] == [["a"], ["b"]]


def test_a_cut_episode_ends_by_teaching_its_last_calls(read):
    [site], complaints = read(SITE + CUT)
    _, messages = said(site)
    assert not complaints and [one.is_taught for one in messages[1::2]] == [False, True, True]
    assert [call["tool"] for call in json.loads(messages[-1].text)][1:] == ["clock"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Q a\n= cut", "`= cut` follows"),
        ("Q a\n! clock\n= cut", "`= cut` follows"),
        ("Q a\n> clock\n< noon\n+ clock\n= cut", "`= cut` follows"),
        ("Q a\n> clock\n> clock\n= cut", "a call has no result"),
    ],
)
def test_a_cut_anywhere_but_after_right_calls_with_no_result_is_a_fault(read, text, complaint):
    [site], complaints = read(SITE + text)
    assert complaint in complaints[0] and not site.episodes


def test_a_cut_has_no_follow_up(read):
    [site], complaints = read(SITE + CUT + "F and now?\n= unable\n")
    assert "nothing follows" in complaints[0] and [len(episode) for episode in site.episodes] == [1]


def test_an_episode_cut_at_its_first_call_is_studied_only_as_an_opening(read, monkeypatch, tmp_path):
    read(SITE + CUT + "Q time?\n> clock\n= cut\n")
    monkeypatch.setattr(corpus, "EPISODES", tmp_path)
    [lesson] = Syllabus(seen := Counter()).lessons(1)
    assert sorted(map(len, lesson.samples)) == [2, 6] and "whole time?" not in seen


STATED = (
    'SITE\nH lag of {queue1} over 5 min? => [{"above": "5 min", "healthy": "low", "subject": "{queue1}"}]\n'
)


def test_a_condition_is_taught_under_its_own_prompt_with_no_result(read):
    [site], complaints = read(STATED)
    listing, (asked, reply) = said(site)
    [call] = json.loads(reply.text)
    assert (complaints, listing.system, reply.is_taught) == ([], stating.SYSTEM, True)
    assert list(call["params"]) == ["subject", "healthy", "above"] and call["params"]["subject"] in asked.text


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"5 min"', '"6 min"', "not in the question"),
        (', "subject": "{queue1}"', "", "no condition has queue1"),
        ("[{", "[3, {", "array of objects"),
        ("SITE", "SITE\nQ a\n= unable", "a site of their own"),
    ],
)
def test_a_condition_that_the_product_would_refuse_is_a_fault(read, old, new, complaint):
    assert complaint in read(STATED.replace(old, new))[1][0]


def test_each_job_studies_only_its_own_episodes(read, monkeypatch, tmp_path):
    read(SITE + LOOK_UP + STATED)
    monkeypatch.setattr(corpus, "EPISODES", tmp_path)
    for job in ("answers", "conditions"):
        lessons = Syllabus(Counter(), job).lessons(8)
        assert {lesson.listing.system == stating.SYSTEM for lesson in lessons} == {job == "conditions"}


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read("\ufeff" + (SITE + LOOK_UP).replace("\n", " \r\n")) == read(SITE + LOOK_UP)


@given(
    st.lists(
        st.sampled_from([*(SITE + LOOK_UP + CUT).splitlines(), "F", "+ pager 3", "EX x", "NAMES", "TOOL t"])
    )
)
def test_lines_in_any_order_give_only_whole_episodes(tmp_path_factory, lines):
    (file := tmp_path_factory.getbasetemp() / "shuffled.txt").write_text("\n".join(lines), encoding="utf-8")
    for run in corpus.exchanges(corpus.read(file, [])):
        turns = run.turns[:-1] if run.end == "cut" else run.turns
        assert run.asks and run.end and all(made.lines for turn in turns for made in turn)


@pytest.mark.parametrize("seed", range(5))
def test_names_are_new_and_agree_and_a_slip_is_not_taught(read, seed):
    [site], _ = read(SITE + LOOK_UP)
    listing, messages = said(site, seed)
    replies = [(json.loads(one.text), one.is_taught) for one in messages if one.role == "assistant"]
    assert [is_taught for _, is_taught in replies] == [False, True, True, True]
    host, [call] = replies[1][0][0]["params"]["subject"], replies[2][0]
    assert host in messages[0].text and f"[3] {call['params']['team']} runs on {host}." in messages[4].text
    assert f"- {call['tool']}(team)" in listing.system and replies[3][0] == {"answer": [3, 4]}


def test_the_model_is_trained_on_the_very_text_that_the_product_sends(read, script, configure):
    configure(wikipedia={"url": "http://127.0.0.1:1/w/api.php"})
    server = script(
        [{"tool": "calculator", "params": {"expression": "6 * 7"}}], {"answer": [1]}, harness="guided"
    )
    service = Service(load_config())
    run = service.answer(Task("6 * 7 ?!"))
    [site], complaints = read("\n".join(["SITE", *recording.episode_of([run])]))
    listing, messages = said(site, seed=5)
    system, *sent = server.requests[-1]["messages"]
    assert not complaints and system["content"].startswith(listing.stem)
    assert [one.text for one in messages[1:]] == [one["content"] for one in sent[1:]] + ['{"answer": [1]}']


def test_recording_makes_the_calls_that_lack_a_result_and_no_change(write, tmp_path):
    write(
        "tools.d/wipe.yaml",
        {"name": "wipe", "description": "Wipes.", "mutates": True, "command": ["touch", str(tmp_path / "x")]},
    )
    text = 'Q sums\n> calculator {"expression": "2+2"}\n? = 4\n'
    text += '+ calculator {"expression": "3+3"}\n* 3+3 = 7\n+ wipe\n= answer'
    service = Service(load_config())
    first = recording.filled(text, service, again=False)
    assert "\n* 2+2 = 4\n" in first and "\n* 3+3 = 7\n" in first and "\n< [denied] " in first
    assert recording.filled(first, service, again=True) == first.replace("= 7", "= 6")
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("again", [False, True])
def test_recording_leaves_the_calls_of_a_cut_alone(again):
    first = 'Q sums\n> calculator {"expression": "2+2"}\n'
    last = '> calculator {"expression": "4+4"}\n+ clock\n\n= cut\n'
    assert recording.filled(first + last, Service(load_config()), again) == f"{first}< 2+2 = 4\n{last}"


def test_what_is_scored_is_never_studied(read, monkeypatch, tmp_path):
    read("SITE\n" + "".join(f"Q {n} !\n= unable\n" for n in range(400)))
    monkeypatch.setattr(corpus, "EPISODES", tmp_path)

    def asked(lessons):
        return {int(messages[0].text.split()[0]) for lesson in lessons for messages in lesson.samples}

    studied, scored = asked(Syllabus(Counter()).lessons(40)), asked(Syllabus(Counter()).test(400))
    assert scored and studied == set(range(400)) - scored
