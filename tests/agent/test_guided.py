"""The guided harness in the real loop, with a scripted model and real tools."""

import json
from dataclasses import replace

import jsonschema
import pytest

from opsagent.agent.guided.doubts import SURE_FROM, WORTH_A_CALL
from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.models.backend import Backend
from opsagent.models.remote import RemoteModel
from opsagent.service import Service
from opsagent.tools.toolbox import Grants
from tests.support.asking import healthy_if, prompt_text
from tests.support.model_server import refusal

UNABLE = {"unable": []}
TOO_LONG = refusal(400, "This model's maximum context length is exceeded.", code="context_length_exceeded")


@pytest.fixture
def guided(script, configure):
    """guided(reply, ...) is a model that gives these replies in turn."""
    configure(wikipedia={"url": "http://127.0.0.1:1/w/api.php"})
    return lambda *replies: script(*replies, harness="guided")


@pytest.fixture
def tool(write):
    def tool(name, prints, *params, **keys):
        declared = {
            "name": name,
            "description": f"The {name.replace('_', ' ')}.",
            "command": ["echo", prints],
        }
        write(f"tools.d/{name}.yaml", declared | {"params": {param: {} for param in params}} | keys)

    return tool


@pytest.fixture
def fleet(configure, fleet_url):
    configure(prometheus={"url": fleet_url}, timezone="UTC")


@pytest.fixture
def on_call(tool):
    tool("owner", "{{ service }} belongs to shopfloor", "service")
    tool("on_call", "{{ team }}: heron", "team")


def to(tool, /, **params):
    return [{"tool": tool, "params": params}]


def point(*words, ending="answer"):
    """A reply that points at the first line that has each of these."""

    def reply(request):
        said = (message["content"] for message in request["messages"] if message["role"] == "user")
        lines = [line for text in said for line in text.splitlines() if line.startswith("[")]
        return {
            ending: [int(next(one for one in lines if word in one)[1:].partition("]")[0]) for word in words]
        }

    return reply


def ask(question, **task):
    return Service(load_config()).answer(Task(question, **task))


def calls(run):
    return [step.label for step in run.steps]


def latest(request):
    return request["messages"][-1]["content"]


def allows(request, reply):
    return jsonschema.Draft202012Validator(request["response_format"]["json_schema"]["schema"]).is_valid(
        reply
    )


def test_the_model_calls_and_then_points_at_the_lines_that_answer(guided, fleet):
    both = to("query_cpu_usage", host="db-1") + to("query_cpu_usage", host="db-2")
    server = guided(both, point("87.5%", "33.2%"))
    run = ask("cpu on db1 and db-2")
    assert calls(run) == ["query_cpu_usage(host=db-1)", "query_cpu_usage(host=db-2)"]
    assert (run.exit_code, run.unverified) == (0, [])
    for line, step in zip(run.answer.splitlines(), run.steps, strict=True):
        assert step.observation.startswith(line)
    assert latest(server.requests[0]) == "Known: db1 (host), db-2 (host)\ncpu on db1 and db-2"


def test_the_schema_allows_only_tools_and_lines_that_there_are(guided, on_call):
    server = guided(to("owner", service="tills"), {"answer": [1]})
    ask("who owns tills")
    first, second = server.requests
    assert allows(first, UNABLE) and allows(first, to("owner", service="any"))
    assert not any(allows(first, reply) for reply in ({"answer": [1]}, to("owner"), to("invented")))
    assert allows(second, {"answer": [1]}) and not allows(second, {"answer": [2]})
    assert second["messages"][:2] == first["messages"]


def test_a_bare_figure_is_told_with_what_the_tool_says_it_is(guided, tool):
    tool("rack_power", "3.4\nsensor ok", "rack")
    guided(to("rack_power", rack="r-12"), {"answer": [1]})
    assert ask("power of r-12").answer == "The rack power (rack r-12): 3.4"


@pytest.mark.parametrize("reply", [UNABLE, {"answer": []}, {"answer": [7]}, {"unable": "no"}])
def test_a_model_that_points_at_nothing_has_not_answered(guided, reply):
    guided(reply)
    run = ask("how many signed up?")
    assert (run.exit_code, run.steps) == (1, [])
    assert run.answer == "None of the tools can answer this: how many signed up?"


def test_a_result_that_does_not_fit_is_given_as_the_nearest(guided, tool):
    tool("rack_power", "3 kW")
    guided(to("rack_power"), {"unable": [1]})
    run = ask("humidity of the rack")
    assert run.exit_code == 1 and run.answer.startswith("I could not find what was asked")
    assert "3 kW" in run.answer


@pytest.mark.parametrize("script_text", ["true", "echo broken >&2; exit 1"])
def test_pointing_at_no_output_or_at_a_failure_is_no_answer(guided, shell_tool, script_text):
    shell_tool("probe", script_text)
    guided(to("probe"), {"answer": [1]})
    assert ask("what does the probe say").status == "incomplete"


def test_a_name_with_no_source_goes_back_to_the_model_which_looks_it_up(guided, on_call):
    wanted = to("on_call", team="shopfloor")
    server = guided(to("on_call", team="web"), to("owner", service="tills"), wanted, point("heron"))
    run = ask("who is on call for tills")
    assert latest(server.requests[1]).startswith("[1] [invalid] 'web' is not in the question or in a result")
    assert calls(run) == ["owner(service=tills)", "on_call(team=shopfloor)"]
    assert run.exit_code == 0 and run.answer.endswith("shopfloor: heron")


def test_a_guess_that_is_refused_is_made_once_the_look_up_bears_it_out(guided, on_call):
    wanted = to("on_call", team="shopfloor")
    guided(wanted, to("owner", service="tills"), wanted, {"answer": [3]})
    run = ask("who is on call for tills")
    assert (calls(run), run.exit_code) == (["owner(service=tills)", "on_call(team=shopfloor)"], 0)


def test_where_the_name_cannot_be_found_the_user_is_asked(guided, on_call):
    guided(to("on_call", team="web"), {"answer": [1]})
    run = ask("who is on call")
    assert (run.exit_code, run.steps) == (1, []) and "which team" in run.answer


def test_the_neighbour_that_an_error_suggests_is_not_called(guided, fleet):
    server = guided(to("query_cpu_usage", host="db-3"), to("query_cpu_usage", host="db-1"), UNABLE)
    run = ask("cpu on db-3")
    assert "db-1" in latest(server.requests[1])
    assert (calls(run), run.exit_code) == (["query_cpu_usage(host=db-3)"], 1) and "db-3" in run.answer


def test_an_option_is_the_models_to_choose_but_not_in_place_of_one_that_failed(guided, tool):
    tool("pager", "{{ team }}: 555", params={"team": {"enum": ["data", "web"]}})
    guided(to("pager", team="data"), {"answer": [1]})
    assert ask("pager of the database people").exit_code == 0
    guided(to("pager", team="legal"), to("pager", team="data"), {"answer": [2]})
    run = ask("pager of legal")
    assert ([step.status for step in run.steps], run.exit_code) == (
        ["invalid"],
        1,
    ) and "555" not in run.answer


def test_a_repeated_call_is_not_made_and_the_model_must_then_end(guided, shell_tool):
    runs = shell_tool("probe", "echo 7")
    server = guided(to("probe"), to("probe"), {"answer": [1]})
    assert (ask("what does the probe say").exit_code, runs()) == (0, 1)
    assert [allows(request, to("probe")) for request in server.requests] == [True, True, False]


def test_a_server_that_ignores_the_schema_and_repeats_itself_ends_with_the_turns(guided, shell_tool):
    runs = shell_tool("probe", "echo 7")
    server = guided(to("probe"))
    run = ask("what does the probe say", max_steps=5)
    assert (run.status, runs()) == ("incomplete", 1) and len(server.requests) <= 5


def test_a_change_needs_approval_and_a_denial_ends_the_run(guided, shell_tool):
    runs = shell_tool("restart_unit", "echo restarted", params={"unit": {}}, mutates=True)
    server = guided(to("restart_unit", unit="nginx"), {"answer": [1]})
    run = ask("restart nginx")
    assert (run.exit_code, runs(), len(server.requests)) == (1, 0, 1)
    assert run.answer.startswith("Nothing was changed")
    guided(to("restart_unit", unit="nginx"), {"answer": [1]})
    run = ask("restart nginx", grants=Grants(allowed=frozenset(["restart_unit"])))
    assert (run.exit_code, runs()) == (0, 1) and run.answer.endswith("restarted")


def test_a_final_tools_whole_result_is_the_answer_with_no_second_turn(guided, write):
    write("runbooks/QueueStuck.md", "# QueueStuck\n\n## Steps\n\n1. Run `brokerctl kick --all`.\n")
    server = guided(to("runbook", query="QueueStuck"))
    run = ask("Is there a runbook for QueueStuck?")
    assert (run.exit_code, len(server.requests), run.answer) == (0, 1, run.steps[0].observation.strip())
    assert "`brokerctl kick --all`" in run.answer


def test_a_final_tool_that_fails_goes_back_to_the_model(guided, shell_tool):
    shell_tool("report", "echo broken >&2; exit 1", final=True)
    server = guided(to("report"), UNABLE)
    assert ask("the report please").exit_code == 1 and "broken" in latest(server.requests[1])


def test_a_follow_up_sees_the_earlier_run_and_may_use_its_names_and_lines(guided, on_call):
    guided(to("owner", service="tills"), {"answer": [1]})
    first = ask("who owns tills")
    server = guided(to("on_call", team="shopfloor"), {"answer": [1, 2]})
    run = ask("and who is on call there?", follows=first.id)
    assert [message["content"] for message in server.requests[0]["messages"][1:]] == [
        "who owns tills",
        json.dumps(to("owner", service="tills")),
        "[1] tills belongs to shopfloor",
        '{"answer": [1]}',
        "and who is on call there?",
    ]
    assert (calls(run), run.exit_code) == (["on_call(team=shopfloor)"], 0)
    assert run.answer.startswith(first.answer) and run.answer.endswith("heron")


def test_a_resumed_run_is_shown_its_results_and_goes_on_from_them(guided, on_call, ask_json):
    guided(to("owner", service="tills"))
    code, run = ask_json("--max-steps", "1", "who is on call for tills")
    assert (code, len(run["steps"])) == (1, 1)
    server = guided(to("on_call", team="shopfloor"), point("heron"))
    code, run = ask_json("--resume", run["id"])
    assert (code, [step["tool"] for step in run["steps"]]) == (0, ["owner", "on_call"])
    assert latest(server.requests[0]) == "[1] tills belongs to shopfloor"


def test_piped_input_is_a_result_to_point_at(guided, ask_json):
    guided(point("/data"))
    code, run = ask_json("which disk is fullest?", input="Mounted Use%\n/ 12%\n/data 97%\n")
    assert (code, run["answer"], len(run["steps"])) == (0, "Mounted Use%\n/data 97%", 1)


def test_a_question_in_chinese_is_answered_in_chinese(guided, fleet):
    guided(to("query_mem_usage", host="web-1"), {"answer": [1]})
    run = ask("web-1的内存使用率是多少")
    said = run.answer.partition("查询结果")[0]
    assert run.exit_code == 0 and all(part in said for part in ("web-1", "内存", "39.6%"))
    guided(UNABLE)
    assert ask("今天天气怎么样").answer.startswith("没有工具")


@pytest.mark.parametrize(
    ("is_tuned", "call", "ending", "sure"),
    [
        (True, 0.25, 1, 0.5),
        (True, 0.36, 1, 0.6),
        (True, 1, 0.7, 0.49),
        (True, 0.64, 0.9, 0.648),
        (False, 0.1, 0.1, None),
    ],
)
def test_a_tuned_models_odds_mark_the_answer(guided, on_call, monkeypatch, is_tuned, call, ending, sure):
    chances = iter([[("owner", 1.0), ("tills", call)], [("answer", ending), ("1", ending)]])
    complete, code = RemoteModel.complete, 3 if sure and sure < SURE_FROM else 0
    monkeypatch.setattr(
        RemoteModel, "complete", lambda *args: replace(complete(*args), chances=next(chances))
    )
    monkeypatch.setattr(Backend, "has_adapter", is_tuned)
    server = guided(to("owner", service="tills"), {"answer": [1]})
    run = ask("who owns tills")
    assert (run.exit_code, run.answer.startswith("I am not sure")) == (code, code == 3)
    assert run.confidence == sure
    assert ("Examples" in prompt_text(server.requests[0])) != is_tuned


def test_a_named_thing_that_was_left_out_is_said_to_be(guided, fleet):
    guided(to("query_cpu_usage", host="db-1"), {"answer": [1]})
    run = ask("cpu on db-1 and web-1")
    assert (run.exit_code, run.answer.splitlines()[0]) == (3, "I could not find anything about web-1.")
    assert "87.5%" in run.answer


def test_a_name_that_a_call_failed_on_does_not_give_way_to_the_whole_fleet(guided, fleet):
    guided(to("query_cpu_usage", host="athena"), to("query_cpu_usage", host="all"), point("87.5%"))
    run = ask("cpu on athena")
    assert (run.exit_code, run.answer.splitlines()[0]) == (3, "I could not find anything about athena.")


def test_of_many_tools_those_that_fit_come_with_the_question(guided, tool):
    for n in range(150):
        tool(
            f"meter_{n}", "1", description=f"The reading of meter number {n}, which is down in the basement."
        )
    tool("wine_cellar", "11 degrees", description="How cold the wine is.")
    server = guided(to("wine_cellar"), {"answer": [1]}, UNABLE)
    assert ask("is the wine cold").answer.endswith("11 degrees")
    ask("anything odd in the basement")
    wine, _, basement = server.requests
    assert wine["messages"][0] == basement["messages"][0] and "wine" not in prompt_text(basement)
    assert "wine_cellar" in latest(wine) and allows(wine, to("wine_cellar"))
    assert latest(basement).count("meter_") == 5


def test_a_prompt_that_overflows_loses_the_earlier_runs_and_keeps_its_own_results(guided, on_call):
    guided(to("owner", service="tills"), {"answer": [1]})
    first = ask("who owns tills")
    server = guided(to("on_call", team="shopfloor"), TOO_LONG, point("heron"))
    run = ask("and who is on call there?", follows=first.id)
    refused, shorter = map(prompt_text, server.requests[1:])
    assert len(shorter) < len(refused) and "who owns tills" in refused and "who owns tills" not in shorter
    assert (run.exit_code, len(run.steps)) == (0, 1) and run.answer.endswith("heron")
    assert any("did not fit" in warning for warning in run.warnings)


def test_a_prompt_that_never_fits_is_an_error(guided):
    guided(TOO_LONG)
    run = ask("what time is it")
    assert run.status == "error" and "context" in run.error


@pytest.mark.parametrize(
    ("question", "condition", "name", "host", "verdict"),
    [
        ("Is the CPU usage on db-1 under 80%?", {"quantity": "cpu usage", "below": "80%"}, "cpu", "db-1", "critical"),
        ("Does gateway have at least 5 GB of disk space free?",
         {"quantity": "disk free", "at_least": "5 GB"}, "disk", "gateway", "critical"),
        ("Does db-1 have at least 20% of its memory free?",
         {"quantity": "free memory", "at_least": "20%"}, "mem", "db-1", "ok"),
        ("Is the memory usage on cache-01 fine?", {"quantity": "memory usage"}, "mem", "cache-01", "warning"),
        ("Is the memory usage on db-9 fine?", {"quantity": "memory usage"}, "mem", "db-9", "unknown"),
        ("Is the memory usage on db-1 under 90%?",
         {"quantity": "memory usage", "below": "90%"}, "cpu", "db-1", "unknown"),
    ],
)  # fmt: skip
def test_code_gives_a_checks_verdict_whatever_the_model_says(
    guided, fleet, question, condition, name, host, verdict
):
    tool = f"query_{name}_usage"
    guided(healthy_if({"subject": host} | condition), to(tool, host=host), {"answer": [1], "verdict": "ok"})
    run = ask(question, kind="check")
    assert (run.verdict or "unknown", run.steps[0].tool) == (verdict, tool), run.answer


@pytest.mark.parametrize("frame", ["Sure! {} Hope that helps.", "```json\n{}\n```", "<think>[2]?</think>{}"])
def test_json_that_a_server_wraps_in_words_is_read(guided, on_call, frame):
    guided(*(frame.format(json.dumps(reply)) for reply in (to("owner", service="tills"), {"answer": [1]})))
    run = ask("who owns tills")
    assert (run.exit_code, run.answer) == (0, "The owner (service tills): tills belongs to shopfloor")


def test_the_models_own_prose_is_sent_back_and_never_shown(guided, on_call):
    server = guided(to("owner", service="tills"), "The night crew owns it.", {"answer": [1]})
    run = ask("who owns tills")
    assert run.exit_code == 0 and "night crew" not in run.answer
    assert latest(server.requests[2]).startswith("Reply with calls")


def test_a_secret_in_the_question_or_the_output_reaches_no_prompt(guided, tool):
    tool("backup", "done, password=canary-in-output")
    server = guided(to("backup"), {"answer": [1]})
    run = ask("result of the last backup (token=canary-in-question)")
    assert run.exit_code == 0 and "canary" not in json.dumps([server.requests, run.to_json()])


def test_a_config_that_names_an_embedder_still_loads(configure):
    configure(model={"defaults": {"embedder": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}})
    assert load_config().settings.model.harness == "guided"


def test_a_further_call_that_the_model_hardly_believes_in_is_not_made(guided, on_call, monkeypatch):
    chances, complete = iter([0.9, WORTH_A_CALL / 2, 0.8]), RemoteModel.complete
    monkeypatch.setattr(
        RemoteModel, "complete", lambda *args: replace(complete(*args), chances=[("x", next(chances))])
    )
    monkeypatch.setattr(Backend, "has_adapter", True)
    guided(to("owner", service="tills"), to("clock"), {"answer": [1]})
    run = ask("who owns tills")
    assert (calls(run), run.confidence, run.exit_code) == (["owner(service=tills)"], 0.759, 0)


@pytest.mark.parametrize(("row", "code"), [("kiln", 0), ("oven", 3)])
def test_another_row_than_the_one_asked_about_is_marked(guided, tool, row, code):
    tool("heat", "NAME DEGREES\nkiln 900\noven 200")
    guided(to("heat"), point(row))
    run = ask("degrees of the kiln")
    assert (run.exit_code, "anything about kiln" in run.answer) == (code, code == 3)


def test_a_result_that_repeats_its_call_is_no_source_for_a_name(guided, tool, on_call):
    tool("search", "Nothing matches {{ text }}", "text")
    guided(to("search", text="shopfloor"), to("on_call", team="shopfloor"), UNABLE)
    assert calls(ask("who is on call")) == ["search(text=shopfloor)"]


@pytest.mark.parametrize("ending", [{"answer": [1]}, {"unable": [1]}, UNABLE])
def test_a_change_is_told_whatever_the_model_points_at(guided, tool, on_call, ending):
    tool("reset", "{{ service }} was reset", "service", mutates=True)
    guided(to("owner", service="tills"), to("reset", service="tills"), ending)
    run = Service(load_config()).answer(Task("reset tills", grants=Grants(allowed=frozenset(["reset"]))))
    assert "tills was reset" in run.answer


@pytest.mark.parametrize(
    ("sure", "last", "made", "status"),
    [(0.6, {"answer": [2]}, 2, "answered"), (0.6, UNABLE, 2, "incomplete"), (0.99, UNABLE, 1, "incomplete")],
)
def test_a_close_second_choice_is_tried_once_and_changes_nothing(
    guided, tool, on_call, monkeypatch, sure, last, made, status
):
    complete = RemoteModel.complete
    monkeypatch.setattr(
        RemoteModel, "complete", lambda *args: replace(complete(*args), chances=[("{", sure)])
    )
    monkeypatch.setattr(Backend, "has_adapter", True)
    tool("reset", "done", mutates=True)
    server = guided(to("clock"), UNABLE, to("owner", service="tills"), last)
    run = ask("who owns tills")
    assert (len(run.steps), run.status) == (made, status)
    if made == 2:
        shape = json.dumps(server.requests[2]["response_format"])
        assert (
            run.confidence < SURE_FROM and "owner" in shape and "reset" not in shape and "unable" not in shape
        )


def test_no_second_choice_is_tried_after_a_failure(guided, fleet, monkeypatch):
    complete = RemoteModel.complete
    monkeypatch.setattr(RemoteModel, "complete", lambda *args: replace(complete(*args), chances=[("{", 0.6)]))
    monkeypatch.setattr(Backend, "has_adapter", True)
    server = guided(to("metric", name="open tickets"), UNABLE, to("metric", name="cpu"), {"answer": [2]})
    assert (ask("how many tickets are open").exit_code, len(server.requests)) == (1, 2)


def test_a_line_that_lacks_its_subject_comes_with_the_one_that_has_it(guided, fleet):
    guided(to("query_mem_usage", host="web-1"), point("In use"))
    first, second = ask("ram used on web-1").answer.splitlines()
    assert first.startswith("web-1 is using") and second.startswith("In use")


@pytest.mark.parametrize(
    "table", ["NAME DEGREES\nkiln 900\noven 200", "Today\n=====\nNAME | DEGREES\n--+--\noven | 200"]
)
def test_a_row_comes_with_its_tables_heading(guided, tool, table):
    tool("heat", table)
    guided(to("heat"), point("oven"))
    _, heading, row = ask("degrees of the oven").answer.splitlines()
    assert heading.startswith("NAME") and row.startswith("oven")


@pytest.mark.parametrize(
    ("then", "code", "said"), [("kiln-7", 0, "900"), ("oven-1", 3, "anything about kiln-7")]
)
def test_a_thing_that_no_result_mentions_is_looked_for_in_the_users_listings(guided, tool, then, code, said):
    tool("doors", "door=front state=open")
    tool("lamps", "lamp=porch watts=40")
    tool("heat", f"name={then} degrees=900")
    tool("owner", "shopfloor", "service")
    tool("reset", "done", mutates=True)
    server = guided(to("doors"), to("lamps"), to("heat"), point("front" if code else "degrees"))
    run = ask("how hot is kiln-7")
    assert run.exit_code == code and said in run.answer
    offers = [*map(to, ("doors", "lamps", "heat", "reset", "clock")), to("owner", service="kiln-7"), UNABLE]
    allowed = [[one for one in offers if allows(request, one)] for request in server.requests[1:3]]
    assert allowed == [[to("lamps"), to("heat")], [to("heat")]]
    assert "porch" not in prompt_text(server.requests[3])


def test_a_search_ends_after_three_listings(guided, tool):
    for name in "abcde":
        tool(name, f"{name} is fine")
    server = guided(*map(to, "abcd"), UNABLE)
    run = ask("how hot is kiln-7")
    assert (calls(run), run.exit_code) == (["a()", "b()", "c()", "d()"], 1)
    assert latest(server.requests[-1]) == "[1] a is fine"


@pytest.mark.parametrize("typed", ["gatway", "gatewya", "gateeway"])
def test_a_slip_in_a_known_name_is_mended_and_the_answer_says_so(guided, fleet, typed):
    guided(to("query_cpu_usage", host=typed), {"answer": [1]})
    run = ask(f"cpu on {typed}")
    assert calls(run) == [f"query_cpu_usage(host={typed})", "query_cpu_usage(host=gateway)"]
    warning, told = run.answer.splitlines()
    assert (run.exit_code, warning) == (3, f"I could not find anything about {typed}.")
    assert told.startswith("gateway is using")


@pytest.mark.parametrize("typed", ["getaway", "gateway-2", "cache-02", "cach-01", "wb-1"])
def test_what_may_be_another_name_is_not_mended(guided, fleet, typed):
    guided(to("query_cpu_usage", host=typed), {"unable": [1]})
    run = ask(f"cpu on {typed}")
    assert (calls(run), run.exit_code) == ([f"query_cpu_usage(host={typed})"], 1)


def test_the_name_in_a_change_is_never_mended(guided, fleet, tool):
    tool("halt", "done", params={"host": {"pattern": "gateway"}}, mutates=True)
    guided(to("halt", host="gatway"), UNABLE)
    run = ask("halt gatway", grants=Grants(allowed=frozenset(["halt"])))
    assert [step.status for step in run.steps] == ["invalid"]


def test_another_item_than_the_one_asked_about_is_marked(guided, tool):
    tool("heat", '{"all": [{"name": "kiln-7", "degrees": 900}, {"name": "kiln-8", "degrees": 20}]}')
    guided(to("heat"), point("kiln-8"))
    run = ask("how hot is kiln-7")
    assert run.exit_code == 3 and "900" not in run.answer
