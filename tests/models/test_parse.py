import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.records import Call, to_json
from opsagent.models.protocol.parse import MAX_REPLY_CHARS, Answer, Calls, Malformed, Unable, parse
from opsagent.models.reasoning import without_reasoning
from tests.support.needs import outside_data

TOOLS = ["clock", "query_cpu_usage", "prometheus_query", "search_logs", "alerts", "svc"]
CPU = '{"tool": "query_cpu_usage", "params": {"host": "db-1"}}'
CLOCK = '{"tool": "clock"}'
HOST = '{"host": "db-1"}'


def calls(text, tools=TOOLS):
    parsed = parse(text, tools)
    assert isinstance(parsed, Calls), parsed
    return [(call.tool, call.params) for call in parsed.calls]


def test_a_call_keeps_its_reason_and_the_thought_before_it():
    reply = 'Let me look.\n```json\n{"reason": "time", "tool": "clock", "params": {}}\n```'
    assert parse(reply) == Calls([Call("clock", {}, "time")], "Let me look.")
    assert parse("Thought: I need it\nAction: clock\nPAUSE") == Calls([Call("clock")], "I need it")


@pytest.mark.parametrize("tools", [TOOLS, ()])
@pytest.mark.parametrize(
    "reply",
    [
        CPU,
        f"\ufeff```json\r\n{CPU}\r\n```",
        f"```{CPU}```",
        f'I\'ll use up{{job="node"}} and {{braces}}: `{CPU}`, then "see".',
        f"{CPU}}}",
        f"[{CPU},]",
        f"{CPU}\nAgain: {CPU}",
        f"<think>maybe {CLOCK}</think>{CPU}",
        f"maybe {CLOCK}\n</think>\n{CPU}",
        f"{CPU}<think>or {CLOCK}",
        *(f"<{tag}>{CLOCK}</{tag}>{CPU}" for tag in ("reasoning", "thought", "seed:think", "scratchpad")),
        f"◁think▷{CLOCK}◁/think▷{CPU}",
        f"<|begin_of_thought|>{CLOCK}<|end_of_thought|>{CPU}",
        f"<|START_THINKING|>{CLOCK}<|END_THINKING|>{CPU}",
        f"<|channel>thought\n{CLOCK}<channel|>{CPU}",
        f"<|channel|>analysis<|message|>{CLOCK}<|end|><|start|>assistant<|channel|>final<|message|>{CPU}",
        f'<tool_call>\n{{"name": "query_cpu_usage", "arguments": {HOST}}}\n</tool_call>',
        f'Checking. {{"name": "query_cpu_usage", "parameters": {HOST}}}',
        f'[TOOL_CALLS] [{{"name": "query_cpu_usage", "arguments": {HOST}, "id": "a1"}}]',
        f"[TOOL_CALLS]query_cpu_usage[ARGS]{HOST}",
        f"<function=query_cpu_usage>{HOST}</function>",
        f'Action:\n```json\n{{"action": "query_cpu_usage", "action_input": {HOST}}}\n```',
        json.dumps({"name": "functions.query_cpu_usage", "arguments": HOST}),
        json.dumps(
            {"tool_calls": [{"type": "function", "function": {"name": "query_cpu_usage", "arguments": HOST}}]}
        ),
        "{'tool': 'query_cpu_usage', 'params': {'host': 'db-1',}, 'answer': None,}",
        '{tool: "query_cpu_usage", // why not\n params: {host: "db-1"}}',
        '{"tool": "query_cpu_usage", "host": "db-1"}',
        '{"tool": "query_cpu_usage", "params": {}, "host": "db-1"}',
        f"Action: query_cpu_usage: {HOST}",
        f"Action: query_cpu_usage({HOST})",
        f"Action: query_cpu_usage\n```json\n{HOST}\n```",
        f"Action: query_cpu_usage\nParams: {HOST}",
        f"**Action:** `query_cpu_usage`\r\n**Action Input:** {HOST}\r\nI will wait.",
        f"Thought：查询\nAction：query_cpu_usage\nAction Input：\n```json\n{HOST}\n```\nPAUSE",
        f"{CPU}\nObservation: 12% used\n{CLOCK}\nAnswer: 12%",
        f'{CPU}\n{{"used_percent": 12}}\n{CLOCK}',
        f'{CPU}\n{{"answer": "12%"}}',
        f'{CPU}<tool_response>12%</tool_response>{{"tool": "clo',
        f"Action: query_cpu_usage: {HOST}\nObservation: 12%\nAction: clock\nFinal Answer: 12%",
    ],
)
def test_spellings_of_one_call(reply, tools):
    assert calls(reply, tools) == [("query_cpu_usage", {"host": "db-1"})]


@pytest.mark.parametrize(
    "reply",
    [
        f"[{CLOCK}, {CPU}]",
        f"{CLOCK}\n{CPU}",
        f"<tool_call>{CLOCK}</tool_call>\n<tool_call>{CPU}</tool_call>",
        f"Action: clock\nAction: query_cpu_usage: {HOST}\nPAUSE",
    ],
)
def test_several_calls(reply):
    assert calls(reply) == [("clock", {}), ("query_cpu_usage", {"host": "db-1"})]


@pytest.mark.parametrize(
    ("reply", "params"),
    [
        (CLOCK, {}),
        ('{"name": "clock"}', {}),
        ('{"tool": "clock", "params": null}', {}),
        ("Action: clock()", {}),
        ("Action: clock PAUSE", {}),
        ('{"tool": "clock", "params": "UTC"}', "UTC"),
        ('{"tool": "clock", "params": {"n": "5", "b": true}}', {"n": "5", "b": True}),
        ("Action: clock: UTC PAUSE", "UTC"),
        ("Action：clock：Asia/Shanghai\nI will wait for it.", "Asia/Shanghai"),
        ('Action: clock\nAction Input: "UTC"', "UTC"),
        ('Action: clock: "a, b", "c"', '"a, b", "c"'),
        ('Action: clock: {job="a:b"}', '{job="a:b"}'),
        ("Action: clock: sum(\n  up\n)\n == 0\nPAUSE", "sum(\n  up\n)\n == 0"),
    ],
)
def test_inputs_are_left_for_the_toolbox_to_bind(reply, params):
    assert calls(reply) == [("clock", params)]


@pytest.mark.parametrize(
    "reply",
    [
        '{"tool": "weather", "city": "Oslo"}',
        'I will try {"name": "weather", "arguments": {"city": "Oslo"}}',
        "Action: weather: Oslo",
        "Thought: hm\nAction: weather\nAction Input: Oslo",
    ],
)
def test_an_unknown_tool_is_still_a_call(reply):
    assert calls(reply)[0][0] == "weather"


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('{"answer": "Fine.", "verdict": "OK", "reason": "low"}', Answer("Fine.", "ok", "low")),
        ('{"answer": "Fine.", "verdict": "splendid"}', Answer("Fine.")),
        ('Done.\n```json\n{"answer": "a\nAction: clock"}\n```', Answer("a\nAction: clock", None, "Done.")),
        ('{"tool": null, "params": {}, "answer": 0}', Answer("0")),
        ('{"answer": ["a", "b"]}', Answer("a\nb")),
        (json.dumps({"answer": f"Write {CLOCK} for it."}), Answer(f"Write {CLOCK} for it.")),
        (
            '{"tool": "final_answer", "params": {"text": "Full.", "verdict": "critical"}}',
            Answer("Full.", "critical"),
        ),
        ('{"tool": "final_answer", "params": "Full.", "verdict": "critical"}', Answer("Full.", "critical")),
        ('{"action": "Final Answer", "action_input": "Fine."}', Answer("Fine.")),
        ("Action: Final Answer\nAction Input: a\n\nb", Answer("a\n\nb")),
        ("Thought: done\nAction: None\nFinal Answer: Fine.\nPAUSE", Answer("Fine.", None, "done")),
        ("Thought: done\nAnswer: Full.\nAction: restart", Answer("Full.\nAction: restart", None, "done")),
        ('Answer: {"answer": "Fine.", "verdict": "ok"}', Answer("Fine.", "ok")),
        ("Answer：内存正常", Answer("内存正常")),
        ("Full.\nVerdict: critical", Answer("Full.", "critical")),
        (f"<think>{CLOCK}</think> Fine.", Answer("Fine.")),
        ('{"unable": "No tool reads mail."}', Unable("No tool reads mail.")),
        ('{"unable": true, "reason": "No tool."}', Unable("No tool.")),
        ('{"tool": "unable", "params": {"why": "No tool."}}', Unable("No tool.")),
    ],
)
def test_endings(reply, expected):
    assert parse(reply, TOOLS) == expected


def test_a_users_tool_may_be_named_like_an_ending():
    assert calls('{"tool": "finish", "params": "job-1"}', ["finish"]) == [("finish", "job-1")]


@pytest.mark.parametrize(
    "reply",
    [
        "42",
        "✅",
        '{job="node"} matches nothing; try rate(x{mode!="idle"}[5m]).',
        "Use docker ps --format '{{.Names}}' and awk '{print $1}'.",
        '{"status": "ok"} is what it returned.',
        'Set this:\n```json\n{"name": "nginx", "args": ["-g"]}\n```',
        'The pod has {"reason": "OOMKilled", ...} in its status.',
        'The state is {"tool": "terraform", "version": "1.9"}.',
        'The job is {"name": "alerts", "port": 9093}.',
        'DNS gave {"answer": "10.0.0.1", "ttl": 30}.',
        "```bash\nsystemctl restart nginx\n```",
        "```yaml\naction: drop\nregex: go_.*\n```",
        "Action: restart the service",
        "The disk is full.\nAction: restart\nResult: it should recover.",
        "Noisy.\nAction: alerts should be silenced.",
        "Summary\nObservation: the disk is filling.\nInput: 5 MB/s",
        "The log has a `<think>` and a `<tool_call>` tag.",
        "[error] in [/var/log], see [1].",
    ],
)
def test_a_plain_answer_stays_as_written(reply):
    assert parse(reply, TOOLS) == Answer(reply)


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        ('{"tool":"svc","params":{"unit":"api-can', "ends before"),
        (f'[{CLOCK}, {{"tool": "svc"', "ends before"),
        ('Let me see. {"reason": "I nee', "ends before"),
        ('{"tool": "cpu", "params": }}', "not valid"),
        ('{"tool": "prometheus_query", "params": {"query": "up{job="node"}"}}', '\\"'),
        ('{"tool": "search_logs", "params": {"contains": "\\d+"}}', "backslash"),
        ('Sure: {"name": "clock", "arguments": {timezone=UTC}}', "not valid"),
        ("{“tool”: “clock”}", "not valid"),
        ('{"tool": "svc"}, "params": {"unit": "a"}}', "closing brace"),
        ('{"tool": "clock", "tool": "svc"}', "twice"),
        ('{"tool": "svc", "params": "{\\"unit\\": 1, \\"unit\\": 2}"}', "twice"),
        ('{"tool": "svc", "params": {"unit": "a"}, "unit": "b"}', "once"),
        ('{"tool": "svc", "params": {}, "arguments": {"unit": "a"}}', "both"),
        ('{"tool": "svc", "params": ["a"]}', "must be an object"),
        ('{"tool": "svc", "params": "{\\"unit\\": \\"api-can"}', "ends before"),
        ('{"tool": "svc", "params": {"n": NaN}}', "finite"),
        ('Action: svc: {"n": -1e999}', "finite"),
        ('{"tool": "svc", "params": {"unit": "\\ud800"}}', "surrogate"),
        ('Action: svc\nAction Input: {"unit": "api-can', "ends before"),
        ('Action: svc(unit="a")', "Action line"),
        ("Action: query_cpu_usage\ndb-1", "Action line"),
        ("Thought: hm\nAction: look at the CPU\nPAUSE", "Action line"),
        ("Action: svc\nThought: hm\nAction Input: a", "straight after"),
        (f"[{CLOCK}, 5]", "Each item"),
        ('{"answer": {"cpu": 12}}', "must be text"),
        ('So: {"answer": ""}', "no answer"),
        ('So: {"reason": "x", "params": {}}', "names no tool"),
        (json.dumps({"answer": CLOCK}), "words for the user"),
        ("x" * (MAX_REPLY_CHARS + 1), "limit"),
        *[
            (reply, "neither")
            for reply in [
                "",
                "{}",
                "[]",
                "Answer:",
                "PAUSE",
                '{"cpu": 12}',
                f"<think>{CLOCK}",
                "Thought: I should check",
                "Observation: 12% used",
                'query_cpu_usage(host="db-1")',
                "tool: clock\nparams: {}",
                '"tool": "clock", "params": {}}',
                "<tool_call>\n<function=svc>\n<parameter=unit>a</parameter>\n</function>",
            ]
        ],
    ],
    ids=lambda value: value[:50],
)
def test_malformed_replies_get_a_hint(reply, hint):
    parsed = parse(reply, TOOLS)
    assert isinstance(parsed, Malformed), parsed
    assert hint in parsed.hint or (hint == "neither" and "Action line" in parsed.hint)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>a</think> b <THINKING>c</THINKING> d ", "b  d"),
        ('it\'s "odd: "x</think>b', "b"),
        ("a <think>never closed", "a"),
        ("[THINK]a[/THINK]b", "b"),
        ('<think>{"a": "</think>"}</think>{"b": "<think>"}', '{"b": "<think>"}'),
    ],
)
def test_reasoning_is_dropped(text, expected):
    assert without_reasoning(text) == expected


@pytest.mark.parametrize(
    "piece",
    [
        "{",
        "[",
        "[{",
        '{"a":',
        '{"',
        "{'\\'",
        "{//",
        "{a",
        "{} ",
        ',"',
        " ",
        "\n",
        "*",
        "<think>",
        "```",
        "Action: a\n",
    ],
)
@pytest.mark.parametrize("opening", ["", "Action: clock: "])
def test_the_longest_hostile_reply_is_read_without_recursion_or_rescanning(opening, piece):
    reply = (opening + piece * MAX_REPLY_CHARS)[:MAX_REPLY_CHARS]
    parsed = parse(reply, TOOLS)
    assert not isinstance(parsed, Calls) or opening


PIECES = [
    *"{}[]\"':,\\\n `",
    "```",
    "<think>",
    "</think>",
    "<tool_call>",
    "\nAction: ",
    "\nAnswer: ",
    "\nPAUSE\n",
]
PIECES += [
    "\nObservation: ",
    "\nAction Input: ",
    '"tool"',
    '"params"',
    '"answer"',
    "clock",
    "NaN",
    CLOCK,
    "é",
]
awkward = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
scalars = awkward | st.text() | st.integers() | st.booleans() | st.none() | st.floats(-1e300, 1e300)
params = st.dictionaries(awkward, st.recursive(scalars, st.lists, max_leaves=3), max_size=3)
WRAPPINGS = [
    "%s",
    "```json\n%s\n```",
    "I'll check {it}.\n%s\nObservation: 12",
    "<think>{</think><tool_call>%s",
]


@given(params, st.sampled_from(WRAPPINGS), st.sampled_from([None, 2]))
def test_any_parameters_come_through_unchanged(params, wrapping, indent):
    assert calls(wrapping % to_json({"tool": "svc", "params": params}, indent)) == [("svc", params)]


@given(st.dictionaries(awkward, awkward | st.booleans() | st.none(), max_size=3))
def test_python_literals_come_through_unchanged(params):
    assert calls(repr({"tool": "svc", "params": params})) == [("svc", params)]


@given(params, st.data())
def test_no_part_of_a_call_runs_or_is_an_answer(params, data):
    reply = to_json([{"reason": "r", "tool": "clock"}, {"tool": "svc", "params": params}])
    assert isinstance(parse(reply[: data.draw(st.integers(0, len(reply) - 1))], TOOLS), Malformed)


@given(awkward)
def test_any_reply_gives_strict_json_or_words(reply):
    match parse(reply, TOOLS):
        case Calls(found):
            assert all(call.tool and to_json(call.params) for call in found)
        case Answer(text) | Unable(text) | Malformed(text):
            assert text.strip()


@pytest.fixture(scope="module")
def queries():
    files = [yaml.safe_load(path.read_text()) for path in outside_data("alert-rules").glob("*.yaml")]
    return [
        rule["expr"].strip() for file in files for group in file["spec"]["groups"] for rule in group["rules"]
    ]


def test_real_promql_comes_through_unchanged(queries):
    assert len(queries) > 50
    for query in queries:
        call = {"tool": "prometheus_query", "params": {"query": query}}
        nested = {"name": "prometheus_query", "arguments": json.dumps({"query": query})}
        for reply in (json.dumps(call), repr(call), json.dumps(nested)):
            assert calls(reply) == [("prometheus_query", {"query": query})]
        line = " ".join(query.split())
        assert calls(f"Action: prometheus_query: {line}\nPAUSE") == [("prometheus_query", line)]
        assert parse(f"Try this:\n```\n{query}\n```", TOOLS) == Answer(f"Try this:\n```\n{query}\n```")


def test_real_promql_over_several_lines_is_whole_or_refused(queries):
    for query in queries:
        for form in ("Action: prometheus_query: %s\nPAUSE", "Action: prometheus_query\nAction Input: %s"):
            parsed = parse(form % query, TOOLS)
            assert isinstance(parsed, Malformed) or parsed.calls == [Call("prometheus_query", query)]


def test_real_promql_with_unescaped_quotes_never_runs(queries):
    for query in (query for query in queries if '"' in query):
        parsed = parse('{"tool": "prometheus_query", "params": {"query": "' + query + '"}}', TOOLS)
        assert '\\"' in parsed.hint
