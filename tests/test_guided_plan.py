"""What the shortlist and the plan make of a question, with the real embedder and no model."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.agent.guided.entities import entities_in
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.pieces import cut
from opsagent.agent.guided.plan import plan
from opsagent.agent.guided.routing import Router
from opsagent.agent.guided.shortlist import Shortlist
from opsagent.agent.guided.slots import Filler
from opsagent.config.loading import load_config
from opsagent.models.embedded import Embedder
from opsagent.tools.loader import load_tools

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)
HOSTS = ["db-1", "db-2", "gateway"]
OWN_TOOLS = """
name: open_tickets
description: Number of open support tickets for a team.
params: {team: {type: string}}
command: [echo, "{{ team }}"]
---
name: restart_unit
description: Restart a systemd service.
params: {unit: {type: string}}
command: [echo, "{{ unit }}"]
mutates: true
---
name: weather
description: Current weather in a city.
params: {city: {type: string}}
command: [echo, "{{ city }}"]
"""


@pytest.fixture
def planned(embedder_name):
    """planned(question) gives each call as its tool and the values on offer, and "-" for a part without one."""

    def planned(question):
        shortlist = Shortlist(load_tools(load_config()).tools, Embedder(embedder_name, print).embed)
        router, calls = Router(shortlist, HOSTS), []
        for part in plan(router, question):
            match = part.matches[0] if (part.matches and part.matches[0].score > 0) or part.follows else None
            if not match or (match.profile.is_local and part.is_elsewhere):
                calls.append("-")
                continue
            notes = ["db-2 is from 1999."] * part.follows
            for slots in Filler(router, part, match, router.phrase(question), notes, NOW).calls():
                offered = ["|".join(map(str, slot.values)) for slot in slots.values() if any(slot.values)]
                calls.append(" ".join([match.tool.name, *offered]))
        return calls

    return planned


@pytest.mark.parametrize(
    ("question", "calls"),
    [
        ("How much memory is free?", ["query_mem_usage"]),
        ("memroy usage pls", ["query_mem_usage"]),
        ("whats db1's cpu", ["query_cpu_usage db-1"]),
        ("cpu usage on zeus", ["query_cpu_usage zeus"]),
        ("cpu mem gateway", ["query_cpu_usage gateway", "query_mem_usage gateway"]),
        ("cpu on db-1 and memory on db-2", ["query_cpu_usage db-1", "query_mem_usage db-2"]),
        ("db-1 memory now vs yesterday", ["query_mem_usage db-1 2025-06-17", "query_mem_usage db-1"]),
        (
            "查询192.168.1.100服务器2024-10-01的CPU和内存使用率",
            ["query_cpu_usage 192.168.1.100 2024-10-01", "query_mem_usage 192.168.1.100 2024-10-01"],
        ),
        ("how much room on /tmp and /home", ["query_disk_usage /tmp", "query_disk_usage /home"]),
        ("which host has the least disk left?", ["query_disk_usage all"]),
        ("本机监听了哪些端口", ["host_info"]),
        ("memory on the host with the highest cpu", ["query_cpu_usage all", "query_mem_usage db-2"]),
        ("why is db-1 slow?", ["query_cpu_usage db-1", "query_disk_usage db-1", "query_mem_usage db-1"]),
        ("any nodes over 90% disk? which", ["query_disk_usage all"]),
        ("is my server okay", ["query_cpu_usage", "query_disk_usage", "query_mem_usage"]),
        ("is the disk ok on this server", ["query_disk_usage"]),
        ("Builds are slow. Is the CPU on db-2 pegged?", ["query_cpu_usage db-2"]),
        (
            'run sum(rate(x_total{a="b, and c"}[5m]))',
            ['prometheus_query sum(rate(x_total{a="b, and c"}[5m]))'],
        ),
        ("How many years ago was the novel Kokoro published?", ["wikipedia Kokoro", "calculator"]),
        ("8 servers with 64 GB of memory each, how much in total", ["calculator"]),
        ("top processes on db-1", ["-"]),
        ("what's the weather in Oslo", ["-"]),
        ("cpu on db-1, and who won the lottery?", ["query_cpu_usage db-1", "-"]),
    ],
)
def test_a_question_becomes_its_calls(planned, question, calls):
    assert sorted(planned(question)) == sorted(calls)


@pytest.mark.parametrize(
    ("question", "calls"),
    [
        ("open tickets for storage and billing", ["open_tickets storage", "open_tickets billing"]),
        ("network 团队还有多少工单", ["open_tickets network"]),
        ("what's the weather in Oslo", ["weather Oslo"]),
        ("restart cups", ["restart_unit cups"]),
        ("How much memory is free?", ["query_mem_usage"]),
    ],
)
def test_a_users_tool_needs_only_its_description(planned, write, question, calls):
    write("tools.d/own.yaml", OWN_TOOLS)
    assert planned(question) == calls


@pytest.mark.parametrize("question", ["is the nginx service running?", "when did nginx last restart?"])
def test_a_question_is_not_taken_for_an_order(planned, write, question):
    write("tools.d/own.yaml", OWN_TOOLS)
    assert not [call for call in planned(question) if call.startswith("restart_unit")]


def test_two_hundred_tools_do_not_hide_the_right_one(planned, write):
    filler = "name: gauge_{0}\ndescription: Reading of factory sensor {0}.\ncommand: [echo, '1']\n"
    write("tools.d/many.yaml", "---\n".join([OWN_TOOLS, *map(filler.format, range(200))]))
    assert planned("open tickets for storage") == ["open_tickets storage"]
    assert planned("how full is the disk on db-1") == ["query_disk_usage db-1"]


WORDS = [
    *"""cpu db-1 /var 3 days ago and , . ? ( ) { } " ' ` up == rate( x_y [5m] 和 内存 10.0.0.1""".split(),
    " ",
]


@given(st.one_of(st.text(max_size=80), st.lists(st.sampled_from(WORDS), max_size=30).map("".join)))
def test_entities_and_pieces_stay_inside_the_text_and_apart(text):
    for found in entities_in(text, HOSTS), cut(Phrase.of(text, HOSTS)):
        edges = [edge for one in found for edge in (one.start, one.end)]
        assert edges == sorted(edges)
        assert all(0 <= edge <= len(text) for edge in edges)
