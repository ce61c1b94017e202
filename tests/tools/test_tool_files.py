import pytest

from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools

HEAD = "name: mine\ndescription: Mine.\n"
ECHO = "command: [echo]\n"
UNIT = "params: {unit: {}}\n"
BROKEN = {
    "": ":1: name: is missing",
    "name: mine\n" + ECHO: ":1: description: is missing",
    "name: my tool\ndescription: Mine.\n" + ECHO: ":1: name: use up to 64 letters",
    HEAD: ":1: no runner; add one of command, http, promql, prompt, python",
    HEAD + ECHO + "promql: up": ":4: promql: a tool has one runner",
    HEAD + "comand: [echo]": ":3: comand: unknown key. Did you mean command?",
    HEAD + ECHO + ECHO: ":4: command: repeats the key on line 3",
    HEAD + "command:\n\t- echo": ":4: a tab is used to indent",
    HEAD + "command: df -h | head": ":3: command: must be a list",
    HEAD + "command: [df -h]": ":3: command: give each argument its own item, such as [df, -h]",
    HEAD + "command: []": ":3: command: is empty",
    HEAD + UNIT + "command: [echo, {{ unit }}]": ":4: command[1]: must be a single value; put quotes",
    HEAD + UNIT + "command: [echo, '{{ unti }}']": ":4: command: {{ unti }} is not a declared parameter. Did you",
    HEAD + UNIT + "command: ['{{ unit }}']": ":4: command: a parameter may not choose the program",
    HEAD + UNIT + "command: [sh, -c, 'echo {{ unit }}']": ":4: command: the shell would run unit as code",
    HEAD + UNIT + "command: [sudo, bash, -ec, 'echo {{ unit }}']": ":4: command: the shell would run unit as code",
    HEAD + UNIT + "http: {url: 'http://{{ unit }}/'}": ":4: http.url: a parameter may not choose the host",
    HEAD + UNIT + "http: {url: 'http://a', headers: {Host: '{{ unit }}'}}": ":4: http.headers.Host: a parameter",
    HEAD + "http: {url: 'file:///a'}": ":3: http.url: must start with http://",
    HEAD + "http: {url: 'http://a', method: POST}": "mutates: a POST request must state it",
    HEAD + "python: tool.py": ":3: python: write it as module:function",
    HEAD + ECHO + "model: small": ":4: model: applies only to a `prompt` tool",
    HEAD + ECHO + "mutates: maybe": ":4: mutates: must be true or false",
    HEAD + ECHO + "timeout: 0": ":4: timeout: must be more than 0",
    HEAD + ECHO + "params:\n  n: {type: int}": ":5: params.n.type: must be one of string, integer",
    HEAD + ECHO + "params:\n  n: {type: integer, maximum: 5, default: 9}": ":5: params.n.default: must be at most 5",
    HEAD + ECHO + "params:\n  n: {minimum: 1}": ":5: params.n.minimum: does not apply to the type string",
    HEAD + ECHO + "params:\n  n: {pattern: '['}": ":5: params.n.pattern: is not a regular expression",
    HEAD + ECHO + "examples:\n- {ask: a}\n- {ask: b, params: {n: 1}}": ":6: examples[1].params: Unknown parameter 'n'",
}  # fmt: skip


@pytest.mark.parametrize(("text", "message"), BROKEN.items(), ids=[*BROKEN.values()])
def test_a_broken_file_is_named_and_the_others_still_load(write, text, message):
    path = write("tools.d/mine.yaml", text)
    write("tools.d/other.yaml", "name: other\ndescription: Other.\n" + ECHO)
    catalogue = load_tools(load_config())
    (problem,) = catalogue.problems
    assert problem.startswith(str(path)) and message in problem
    assert {"other", "clock"} <= set(catalogue.tools) and "mine" not in catalogue.tools


def test_a_file_as_people_save_it_with_backups_beside_it(write, call):
    text = """\
        \ufeff---
        name: mine
        description: 权限
        params:
          state: {enum: [on, off, no], default: on}
          mode: {default: 0755}
        command: [echo, "{{ state }}", "{{ mode }}", 12:30, no, 1.10, null, 2024-10-01, "{{end}}"]
        ...
    """
    path = write("tools.d/mine.yml", text)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    for name in ("mine.yml~", "mine.yml.bak", ".mine.yml.swp", "#mine.yml#", ".#mine.yml", "._mine.yml"):
        write(f"tools.d/{name}", "not: a tool")
    assert call("mine").observation == "on 0755 12:30 no 1.10 null 2024-10-01 {{end}}"
    assert call("mine", state="no").status == "ok"


def test_a_users_tool_replaces_a_built_in_one_even_when_broken(write, call):
    write("tools.d/clock.yaml", "name: clock\ndescription: Mine.\ncommand: [echo, noon]")
    assert call("clock").observation == "noon"
    write("tools.d/clock.yaml", "name: clock")
    assert "clock" not in load_tools(load_config()).tools


def test_one_name_in_two_files_is_reported(write):
    first, second = (write(f"tools.d/{name}.yaml", HEAD + ECHO) for name in "ab")
    assert load_tools(load_config()).problems == [
        f"{second}: name: mine is also declared in {first}; rename one"
    ]


def test_a_tool_can_be_switched_off(configure):
    catalogue = load_tools(configure(tools={"disabled": ["wikipedia", "clok"]}))
    assert "wikipedia" not in catalogue.tools
    assert catalogue.problems == ["tools.disabled: there is no tool 'clok'. Did you mean clock?"]
