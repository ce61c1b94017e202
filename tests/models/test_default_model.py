"""A few questions to the default embedded model, through the real command."""

from datetime import date

import psutil
import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.service import Service
from tests.support import fleet as truth
from tests.support.embedded import pulled


@pytest.fixture(autouse=True)
def default_model():
    return pulled(load_config().settings.model.defaults.embedded)


def test_free_memory_is_this_machines_true_figure(ask_json):
    code, run = ask_json("How much memory is free?", timeout=300)
    (step,) = run["steps"]
    assert (code, step["values"]["total_bytes"]) == (0, psutil.virtual_memory().total)
    free = step["observation"].partition(" free")[0].rpartition("with ")[2]
    assert free in run["answer"]


def test_two_figures_of_a_past_day_are_asked_in_chinese(configure, fleet_url, ask_json):
    configure(prometheus={"url": fleet_url}, timezone="UTC")
    code, run = ask_json("查询192.168.1.100服务器2024-10-01的CPU和内存使用率", timeout=300)
    host, day = truth.HOSTS["192.168.1.100"], date(2024, 10, 1)
    assert code == 0
    for step, figure in zip(run["steps"], (host.cpu, host.memory), strict=True):
        assert step["values"]["used_percent"] == pytest.approx(truth.on_day(figure, day)[0], abs=0.2)
        assert step["observation"].split()[2] in run["answer"]


def test_a_new_yaml_file_is_a_tool_that_it_uses(write, ask_json):
    write(
        "tools.d/rack_temperature.yaml",
        """
        name: rack_temperature
        description: Temperature of a rack, in degrees Celsius.
        params: {rack: {type: string}}
        command: [sh, -c, 'test "$1" = B7 && echo 27.5', sh, "{{ rack }}"]
        """,
    )
    code, run = ask_json("How hot is rack B7?", timeout=300)
    assert (code, run["steps"][0]["params"]) == (0, {"rack": "B7"})
    assert "27.5" in run["answer"]


def test_it_calculates_with_a_tool(ask_json):
    code, run = ask_json("How many hours does it take to copy 3 TB at 200 MB/s?", timeout=300)
    assert (code, run["steps"][-1]["values"]["value"]) == (0, pytest.approx(4.1667, abs=0.001))


def test_it_chains_a_users_tools_and_declines_what_none_can_tell(shop):
    service = Service(shop)
    run = service.answer(Task("who is on call for checkout?"))
    assert [step.tool for step in run.steps][-2:] == ["service_owner", "on_call"]
    assert run.exit_code == 0 and "oncall-birch" in run.answer
    assert service.answer(Task("how many jira tickets are open")).status == "incomplete"


def test_it_states_the_healthy_side_whichever_is_asked(shell_tool):
    shell_tool("scrap_rate", "echo 'scrap rate: 7%'", description="The share of parts that the press spoils.")
    service = Service(load_config())
    runs = [service.answer(Task(f"is the scrap rate {how}?", "check")) for how in ("over 3%", "under 9%")]
    assert [(run.verdict, run.condition["limit"]) for run in runs] == [("critical", 3), ("ok", 9)]
