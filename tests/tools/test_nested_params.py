import json
from datetime import UTC, datetime

import jsonschema
import pytest

from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools
from opsagent.tools.parameters import Param
from tests.tools.test_runners import PRINT_ARGUMENTS

PARAMS = {
    "tags": {"type": "list", "items": {"pattern": "-?[a-z ]+"}, "maximum": 3, "default": ["x"]},
    "range": {
        "type": "object",
        "required": False,
        "fields": {
            "step": {"type": "duration", "default": "1m"},
            "ports": {"type": "list", "items": {"type": "integer"}},
        },
    },
}


@pytest.fixture(autouse=True)
def tool(write):
    command = [*PRINT_ARGUMENTS, "{{ tags }}", "--all={{ tags }}", "{{ range }}"]
    examples = [{"ask": "Which?", "params": {"tags": ["a"], "range": {"ports": [1]}}}]
    write(
        "tools.d/mine.yaml",
        {"name": "mine", "description": "Mine.", "params": PARAMS, "examples": examples, "command": command},
    )
    return load_tools(load_config()).tools["mine"]


@pytest.mark.parametrize("tags", [["a b", "c"], '["a b", "c"]', "a b, c"])
def test_a_list_is_an_argument_for_each_item(call, tags):
    assert json.loads(call("mine", tags=tags).observation) == ["a b", "c", "--all=a b,c"]


def test_an_object_is_converted_field_by_field(call):
    *tags, given = json.loads(call("mine", range={"ports": ["80", 443]}).observation)
    assert (tags, json.loads(given)) == (["x", "--all=x"], {"step": "1m", "ports": [80, 443]})


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"tags": ["a", "B"]}, "'tags': item 2: must match"),
        ({"tags": ["-rf"]}, "must not start with '-'"),
        ({"tags": [*"abcd"]}, "from 0 to 3 items"),
        ({"tags": [["a"]]}, "item 1: must be a single string"),
        ({"tags": "['a']"}, "is not valid JSON"),
        ({"tags": "[" * 15000}, "nested too deeply"),
        ({"range": "80"}, "must be a JSON object: {step?: duration, ports: list of integer}"),
        ({"range": {}}, "Field 'ports' is missing"),
        ({"range": {"ports": [1], "stpe": 1}}, "Did you mean step?"),
    ],
)
def test_a_wrong_value_is_refused_with_its_place(call, params, said):
    step = call("mine", **params)
    assert step.status == "invalid"
    assert said in step.observation


def test_the_schema_takes_what_the_tool_takes(tool):
    validator = jsonschema.Draft202012Validator(tool.json_schema())
    validator.check_schema(tool.json_schema())
    assert validator.is_valid({"tags": ["a"], "range": {"ports": [1]}})
    assert not any(map(validator.is_valid, [{"tags": ["A"]}, {"range": {"ports": ["x"]}}, {"other": 1}]))
    assert (
        json.loads(json.dumps(tool.summary()))["params"]["range"]["fields"]["ports"]["items"]["type"]
        == "integer"
    )


def test_an_object_without_fields_holds_anything():
    assert Param("object").read('{"a": [1, null]}', datetime.now(UTC)) == {"a": [1, None]}


def test_a_list_is_refused_inside_a_shell_script(write):
    write(
        "tools.d/mine.yaml",
        {
            "name": "mine",
            "description": "Mine.",
            "params": PARAMS,
            "command": ["sh", "-c", "echo {{ tags }}"],
        },
    )
    assert "would run tags as code" in load_tools(load_config()).problems[0]
