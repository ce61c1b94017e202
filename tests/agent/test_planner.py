"""The guided harness in the real loop, with a scripted model and no embedder."""

import json
from datetime import date

import pytest

from evals import site
from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.records import Step
from opsagent.service import Service
from opsagent.tools.toolbox import Grants
from tests.support.asking import prompt_text


@pytest.fixture
def guided(script):
    """guided(choice, ...) is a model that picks the first of these that it is offered, or else the first option."""

    def guided(*preferred, says="Hm."):
        def reply(request):
            schema = request.get("response_format", {}).get("json_schema", {}).get("schema")
            options = schema["properties"]["choice"]["enum"] if schema else [says]
            return next((one for one in preferred if one in options), options[0])

        return script(reply, harness="guided", defaults={"embedder": None})

    return guided


@pytest.fixture
def tool(write):
    def tool(name, description, prints, **params):
        declared = {"name": name, "description": description, "command": ["echo", prints]}
        mutates = {"mutates": params.pop("mutates", False)}
        write(f"tools.d/{name}.yaml", declared | mutates | {"params": params})

    return tool


@pytest.fixture
def fleet(guided, configure, fleet_url):
    server = guided()
    configure(prometheus={"url": fleet_url}, timezone="UTC")
    return server


def ask(question, **task):
    return Service(load_config()).answer(Task(question, **task))


def calls(run):
    return [step.label for step in run.steps]


@pytest.mark.parametrize(
    ("question", "made"),
    [
        ("cpu usage on db-1 and db2", ["query_cpu_usage(host=db-1)", "query_cpu_usage(host=db-2)"]),
        ("db-1 cpu, and memroy on web-1", ["query_cpu_usage(host=db-1)", "query_mem_usage(host=web-1)"]),
        ("web-1 在2024年10月1日的内存", ["query_mem_usage(host=web-1, date=2024-10-01)"]),
        ("cpu on db-1 over the last 3 hours", ["query_cpu_usage(host=db-1, window=3h)"]),
        (
            "memory of the host with the highest cpu",
            ["query_cpu_usage(host=all)", "query_mem_usage(host=db-1)"],
        ),
        ("which host uses the most memory?", ["query_mem_usage(host=all)"]),
        ("run max(node_load1)", ["prometheus_query(query=max(node_load1))"]),
    ],
)
def test_values_come_from_the_question_or_from_a_result(fleet, question, made):
    assert calls(ask(question)) == made


def test_a_services_quantity_is_read_of_the_service_and_not_of_its_host(guided, replay):
    guided("query_mem_usage", "query_cpu_usage", "metric")
    replay("quiet")
    for question, name, subject in [
        ("how much RAM does payments use?", "memory", "payments"),
        ("what is the postgres cache hit rate?", "hit ratio", "postgres"),
        ("is redis up?", "up", "redis"),
    ]:
        assert [step.params for step in ask(question).steps] == [{"name": name, "subject": subject}]


def test_a_name_that_nothing_knows_goes_to_the_tool_and_is_no_answer(fleet, guided):
    guided("query_disk_usage", "none")
    run = ask("disk usage on athena")
    assert (calls(run), run.status) == (["query_disk_usage(host=athena)"], "incomplete")


def test_the_answer_is_the_tools_own_lead(fleet):
    run = ask("cpu usage on db-1 and db-2")
    assert (run.exit_code, run.answer.splitlines()) == (0, [step.lead for step in run.steps])


def test_the_far_end_of_a_ranking_is_taken_from_its_readings(fleet):
    run = ask("which host has the lowest cpu usage")
    lowest = min(
        (one for one in run.steps[0].readings if one.quantity == "cpu_used"), key=lambda one: one.value
    )
    assert run.answer.startswith(lowest.subject.name) and not run.unverified


def test_the_model_places_the_words_of_a_tool_that_has_no_examples(script, tool):
    placed = {"source": "UTC", "time": "12:00", "target": "Asia/Tokyo"}

    def reply(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        if "choice" not in fields:
            return json.dumps(placed)
        return next((one for one in fields["choice"]["enum"] if one == "convert_zone"), "Yes")

    script(reply, harness="guided", defaults={"embedder": None})
    tool(
        "convert_zone",
        "Convert a time between zones.",
        "21:00",
        **{name: {"type": "string"} for name in placed},
    )
    assert ask("convert 12:00 from zone UTC to Asia/Tokyo").steps[0].params == placed


def test_a_difference_is_worked_out_by_a_tool(fleet):
    run = ask("cpu difference between db-1 and db-2")
    first, second = (step.values["used_percent"] for step in run.steps[:2])
    assert run.steps[2].values["value"] == pytest.approx(abs(first - second), abs=0.1)


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("we do 1250 req/s, how many requests is that per hour", 4_500_000),
        ("how many hours to copy 3 TB at 200 MB/s", 4.1667),
        ("每分钟 40 个，每天多少个", 57_600),
        ("how many 500 MB workers fit in 8 GB", 16),
        ("with 8 GB how many 500 MB workers fit", 16),
        ("how many 5 minute slots in 2 hours", 24),
    ],
)
def test_units_are_converted_by_code(guided, question, value):
    guided("calculator")
    assert ask(question).steps[-1].values["value"] == pytest.approx(value, rel=1e-4)


@pytest.fixture
def world(guided, configure):
    """world(look_ups) is a model that asks for those, beside a stand-in for Wikipedia."""
    with site.running() as url:

        def world(look_ups):
            guided("wikipedia", "backup", "Yes", says=look_ups)
            configure(wikipedia={"url": f"{url}/w/api.php"})

        yield world


@pytest.mark.parametrize(
    ("question", "look_ups", "formula"),
    [
        ("how many years between unix and git", "When was Unix born? When was Git born?", "2005 - 1969"),
        ("eiffel tower height in km", "How tall is the Eiffel Tower?", "330 metres to km"),
        ("Git 发布多少年了", "When was Git born? How many years ago is that?", f"{date.today().year} - 2005"),
    ],
)
def test_what_a_calculation_needs_is_looked_up_first(world, question, look_ups, formula):
    world(look_ups)
    run = ask(question)
    assert run.exit_code == 0 and run.steps[-1].params == {"expression": formula}


def test_a_look_up_that_the_question_does_not_call_for_is_dropped(world):
    world("When was Unix born?")
    assert "Unix" not in str(calls(ask("how old is the Eiffel Tower")))


def test_no_figure_is_worked_out_from_half_of_the_operands(world):
    world("When was Unix born? When was Zork born?")
    run = ask("how many years between unix and zork")
    assert "calculator" not in [step.tool for step in run.steps] and run.exit_code != 0


@pytest.mark.parametrize(
    ("question", "formulas"),
    [
        ("size of the backup in MB", ["212 GiB to MB"]),
        ("how long does the backup take to copy at 200 MB/s", ["212 GiB / (200 MB/second)"]),
        ("how many minutes ago was the backup", ["18000 seconds to minutes"]),
        ("how many hours ago was the backup", []),
        ("how many 4 GiB parts does the backup take", ["212 GiB / 4 GiB"]),
    ],
)
def test_the_figures_in_a_tool_s_own_words_are_converted(guided, tool, question, formulas):
    guided("backup", "Yes")
    tool("backup", "The age and size of the last backup.", "It succeeded 5 hours ago and holds 212 GiB")
    first, *others = ask(question).steps
    assert first.tool == "backup" and [step.params["expression"] for step in others] == formulas


def test_a_value_that_an_example_spells_out_is_no_default(guided, write):
    guided("on_call")
    declared = {
        "name": "on_call",
        "description": "Who is on call for a team.",
        "params": {"team": {"enum": ["data", "web", "edge", "mail", "shop"]}},
        "examples": [{"ask": "Who is on call for the web team?", "params": {"team": "web"}}],
        "command": ["echo", "heron"],
    }
    write("tools.d/on_call.yaml", declared)
    run = ask("who is on call")
    assert not run.steps and run.exit_code == 1 and "data, web" in run.answer


def test_a_handover_is_the_brief(fleet):
    assert calls(ask("handover brief please")) == ["brief()"]


def test_users_tools_with_no_examples_chain(guided, tool):
    guided("on_call")
    tool("failing", "The service that is failing now.", '{"service": "tills"}')
    tool("owner", "The team that owns a service.", "{{ service }} belongs to team shopfloor", service={})
    tool("on_call", "Who is on call for a team.", "{{ team }}: heron", team={})
    run = ask("who is on call for whatever is failing?")
    assert calls(run) == ["failing()", "owner(service=tills)", "on_call(team=shopfloor)"]
    assert run.exit_code == 0 and "heron" in run.answer.splitlines()[0]


@pytest.mark.parametrize("question", ["logs of the pod that is crashing", "logs of the crashing pod"])
def test_a_description_is_looked_up_and_never_passed_as_a_name(guided, tool, question):
    guided("crashing_pods", "pod_logs")
    tool("pod_logs", "The logs of a pod.", "log of {{ pod }}", pod={})
    assert not any("crashing" in step.params.values() for step in ask(question).steps)
    tool("crashing_pods", "Which pod is crashing.", '[{"pod": "api-7d9f", "restarts": 14}]')
    assert calls(ask(question)) == ["crashing_pods()", "pod_logs(pod=api-7d9f)"]


def test_it_asks_which_was_meant(guided, tool):
    guided()
    tool("pager", "The pager number of a team.", "{{ team }}", team={"enum": ["a1", "b1", "c1", "d1", "e1"]})
    run = ask("what is the pager number?")
    assert (run.status, run.steps) == ("incomplete", [])
    assert "which team" in run.answer and "a1, b1" in run.answer


def test_where_no_tool_fits_none_is_called(guided):
    guided("none")
    run = ask("how many customers signed up?")
    assert (run.status, run.steps, run.exit_code) == ("incomplete", [], 1)


def test_a_result_that_does_not_fit_is_not_passed_off_as_the_answer(guided, tool):
    guided("rack_power", "No")
    tool("rack_power", "The power draw of a rack.", "{{ rack }}: 3 kW", rack={})
    run = ask("humidity of rack r-12")
    assert run.status == "incomplete" or any("may not be what was asked" in text for text in run.warnings)


def test_another_host_or_day_is_never_answered_from_here_and_now(guided):
    guided("top_processes", "query_cpu_usage")
    assert "none is configured" in ask("cpu usage on db-1").answer
    for question, missed in [("top processes on db-1", "db-1"), ("top processes yesterday", "yesterday")]:
        run = ask(question)
        assert run.status == "incomplete" and missed in run.answer.splitlines()[0]


def test_a_tool_that_prints_nothing_has_not_answered(guided, tool):
    guided()
    tool("on_call", "Who is on call for a team.", "", team={})
    assert ask("who is on call for team legal").status == "incomplete"


def test_a_change_that_no_tool_makes_is_said_to_be_undone(guided):
    guided()
    run = ask("restart nginx")
    assert (run.status, run.steps) == ("incomplete", []) and run.answer.startswith("Nothing was changed")


def test_only_an_order_reaches_a_tool_that_changes_things(guided, tool):
    guided("restart_unit")
    tool("restart_unit", "Restart a unit.", "done", unit={}, mutates=True)
    allowed = Grants(allowed=frozenset(["restart_unit"]))
    assert "restart_unit" not in [step.tool for step in ask("did nginx restart?", grants=allowed).steps]
    assert calls(ask("please restart nginx", grants=allowed)) == ["restart_unit(unit=nginx)"]
    assert ask("please restart nginx").exit_code == 1


def test_a_new_tool_leaves_unrelated_questions_as_they_were(fleet, tool):
    questions = [
        "cpu on db-1",
        "how much memory is free",
        "which host has the fullest disk",
        "what time is it",
    ]
    before = [calls(ask(question)) for question in questions]
    for noun in "owner deploys backups flags tickets invoices certificates queues racks budgets".split():
        tool(f"service_{noun}", f"The {noun} of a service on a host.", "{{ service }}", service={})
    assert [calls(ask(question)) for question in questions] == before


def test_the_model_is_shown_a_few_tools_however_many_there_are(guided, tool):
    server = guided()
    for n in range(60):
        tool(f"meter_{n}", f"The reading of meter number {n} in the basement.", "1")
    ask("anything odd in the basement")
    assert prompt_text(server.requests[0]).count("meter_") <= 5


def test_a_follow_up_keeps_the_tool_or_the_host(fleet):
    run, made = ask("cpu usage on db-1"), []
    for question in ("and db-2?", "what about its memory?"):
        run = ask(question, follows=run.id)
        made += calls(run)
    assert made == ["query_cpu_usage(host=db-2)", "query_mem_usage(host=db-2)"]


@pytest.mark.parametrize(
    ("says", "answer"), [("/data is 97% full.", "/data is 97% full."), ("It is 55% full.", "/data 97%")]
)
def test_piped_text_is_answered_from_and_an_invented_figure_gives_way_to_it(guided, says, answer):
    guided(says=says)
    piped = Step("", "input", {}, "ok", "Mounted Use%\n/ 12%\n/data 97%")
    run = ask("which disk is fullest?", evidence=[piped])
    assert (run.exit_code, len(run.steps)) == (0, 1) and answer in run.answer


def test_a_resumed_run_makes_only_the_call_that_was_left(guided, ask_json):
    guided()
    code, run = ask_json("--max-steps", "1", "memory usage and disk usage")
    assert (code, [step["tool"] for step in run["steps"]]) == (1, ["query_mem_usage"])
    code, run = ask_json("--resume", run["id"])
    assert (code, [step["tool"] for step in run["steps"]]) == (0, ["query_mem_usage", "query_disk_usage"])


def test_a_runbooks_commands_are_quoted(guided, write):
    write("runbooks/QueueStuck.md", "# QueueStuck\n\n## Steps\n\n1. Run `brokerctl kick --all`.\n")
    guided()
    assert "`brokerctl kick --all`" in ask("Is there a runbook for QueueStuck?").answer


def test_a_secret_in_the_question_or_the_output_reaches_no_prompt(guided, tool):
    tool(
        "backup_status",
        "The result of a database's last backup.",
        "ok password=canary-out {{ database }}",
        database={},
    )
    server = guided()
    run = ask("result of the last orders backup (token=canary-in-question)")
    assert run.steps and "canary" not in json.dumps([server.requests, run.to_json()])


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("Is the CPU usage on db-1 under 80%?", "critical"),
        ("Does gateway have at least 5 GB of disk space free?", "critical"),
        ("Does db-1 have at least 20% of its memory free?", "ok"),
        ("Is the memory usage on cache-01 fine?", "warning"),
        ("Is the memory usage on db-9 fine?", "unknown"),
    ],
)
def test_limits_decide_a_verdict(fleet, question, verdict):
    assert (ask(question, kind="check").verdict or "unknown") == verdict
