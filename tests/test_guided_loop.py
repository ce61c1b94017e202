"""The guided harness through the real command, with a scripted model and no embedder."""

import json

import pytest

from tests.support.asking import prompt_text

BACKUP = """
name: backup_status
description: The result of a database's last backup.
params: {database: {type: string}}
command: [echo, "{{ database }}: %s"]
"""
QUEUE = """
name: queue_depth
description: Messages waiting in the queue.
command: [echo, "1742"]
"""


def first_allowed(schema):
    if "prefixItems" in schema:
        return list(map(first_allowed, schema["prefixItems"]))
    if "properties" in schema:
        return {name: first_allowed(schema["properties"][name]) for name in schema["required"]}
    return schema.get("const") or schema["enum"][0]


@pytest.fixture
def guided(script):
    """guided(answer, ...) is a model that takes the first that each schema allows, and then says these."""

    def guided(*answers, verdict=None):
        remaining = list(answers)

        def reply(request):
            text = prompt_text(request)
            schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
            if schema and "verdict" in schema.get("properties", {}):
                return {"verdict": verdict}
            if schema or "Reply with the call" in text:
                return first_allowed(schema)
            return remaining.pop(0) if remaining[1:] else remaining[0]

        return script(reply, harness="guided", defaults={"embedder": None})

    return guided


def test_the_model_sees_one_tool_and_then_only_the_facts(guided, write, ask_json):
    write("tools.d/queue.yaml", QUEUE)
    server = guided("1742 messages are waiting.")
    code, run = ask_json("how many messages are waiting in the queue?")
    assert (code, run["answer"], run["warnings"]) == (0, "1742 messages are waiting.", [])
    calling, answering = map(prompt_text, server.requests)
    assert "queue_depth" in calling
    assert "calculator" not in calling
    assert "Messages waiting in the queue: 1742" in answering


def test_an_invented_figure_gets_one_more_turn_and_is_then_marked(guided, write, ask_json):
    write("tools.d/queue.yaml", QUEUE)
    server = guided("1742 are waiting, 58 more than before.")
    code, run = ask_json("how many messages are waiting in the queue?")
    assert (code, run["unverified"], len(server.requests)) == (3, ["58"], 3)


@pytest.mark.parametrize(
    "draft",
    [
        "db-1 is using 33.2% of its CPU, and db-2 is using 87.5%.",
        "db-1 has 87.5% of its CPU free, and db-2 is using 33.2%.",
        "db-1 is using 87.5% of its CPU.",
    ],
)
def test_a_draft_that_bends_true_figures_gives_way_to_the_tools_words(
    guided, configure, fleet_url, ask_json, draft
):
    guided(draft)
    configure(prometheus={"url": fleet_url})
    code, run = ask_json("cpu usage on db-1 and db-2")
    assert code == 0
    assert run["answer"].splitlines() == [step["observation"].partition("\n")[0] for step in run["steps"]]
    assert [step["params"] for step in run["steps"]] == [{"host": "db-1"}, {"host": "db-2"}]


def test_another_host_is_never_answered_from_this_machine(guided, ask_json):
    guided("It is fine.")
    code, run = ask_json("cpu usage on db-1")
    assert (code, run["status"]) == (1, "incomplete")
    assert "none is configured" in run["answer"]
    code, run = ask_json("top processes by cpu on db-1")
    assert (code, run["steps"]) == (1, [])


def test_a_follow_up_keeps_the_tool_or_the_host(guided, configure, fleet_url, ask_json):
    guided("Hm.")
    configure(prometheus={"url": fleet_url})
    ask_json("cpu usage on db-1")
    calls = [
        ask_json("--continue", question)[1]["steps"] for question in ("and db-2?", "what about its memory?")
    ]
    assert [(step["tool"], step["params"]) for (step,) in calls] == [
        ("query_cpu_usage", {"host": "db-2"}),
        ("query_mem_usage", {"host": "db-2"}),
    ]


def test_piped_text_is_answered_from_and_this_machine_is_not_asked(guided, ask_json):
    server = guided("/data is 97% full.")
    code, run = ask_json("which disk is fullest?", input="Mounted Use%\n/ 12%\n/data 97%\n")
    assert (code, [step["tool"] for step in run["steps"]]) == (0, ["input"])
    assert "/data 97%" in prompt_text(server.requests[0])


def test_a_resumed_run_makes_only_the_call_that_was_left(guided, ask_json):
    guided("Hm.")
    code, run = ask_json("--max-steps", "1", "memory usage and disk usage")
    assert (code, [step["tool"] for step in run["steps"]]) == (1, ["query_mem_usage"])
    code, run = ask_json("--resume", run["id"])
    assert (code, [step["tool"] for step in run["steps"]]) == (0, ["query_mem_usage", "query_disk_usage"])


def test_a_runbooks_commands_are_quoted_and_not_reworded(guided, write, ask_json):
    write("runbooks/QueueStuck.md", "# QueueStuck\n\n## Steps\n\n1. Run `brokerctl kick --all`.\n")
    guided("Kick the broker.")
    code, run = ask_json("Is there a runbook for QueueStuck?")
    assert code == 0
    assert "`brokerctl kick --all`" in run["answer"]


def test_a_secret_in_the_question_or_the_output_reaches_no_prompt(guided, write, ask_json):
    write("tools.d/backup.yaml", BACKUP % "ok password=canary-in-output")
    server = guided("It is ok.")
    _, run = ask_json("result of the last orders backup (token=canary-in-question)")
    assert run["steps"]
    assert "canary" not in json.dumps([server.requests, run])


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Is the CPU usage on db-1 under 80%?", 2),
        ("Is the CPU usage on db-1 above 90%?", 0),
        ("Does gateway have at least 5 GB of disk space free?", 2),
        ("Does db-1 have at least 20% of its memory free?", 0),
        ("Is the memory usage on cache-01 fine?", 1),
        ("Is the memory usage on gateway fine?", 0),
        ("Is the memory usage on db-9 fine?", 3),
    ],
)
def test_limits_decide_a_verdict_whatever_the_model_says(guided, configure, fleet_url, cli, question, code):
    guided("All is well.", verdict="ok")
    configure(prometheus={"url": fleet_url})
    assert cli("check", "--ask", question).returncode == code


@pytest.mark.parametrize(("result", "code"), [("FAILED", 2), ("succeeded, 0 errors", 0), ("17", 3)])
def test_a_report_is_ok_only_where_its_words_say_so(guided, write, cli, result, code):
    write("tools.d/backup.yaml", BACKUP % result)
    guided("", verdict="ok")
    assert cli("check", "--ask", "Is the last orders backup fine?").returncode == code
