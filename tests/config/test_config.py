import os

import pytest

from opsagent.config import loading as config_module
from opsagent.config.loading import load_config
from opsagent.core.errors import UsageError

LOCAL = "http://127.0.0.1:11434/v1"
OPENAI = "https://api.openai.com/v1"


def test_the_first_file_found_wins(home, write, tmp_path, monkeypatch):
    monkeypatch.setattr(config_module, "SYSTEM_CONFIG", write("etc/config.yaml", "max_steps: 1"))
    write("config.yaml", "max_steps: 2")
    monkeypatch.setenv("OPSAGENT_CONFIG", str(write("variable.yaml", "max_steps: 3")))
    assert load_config(write("flag.yaml", "max_steps: 4")).settings.max_steps == 4
    assert load_config().settings.max_steps == 3
    monkeypatch.delenv("OPSAGENT_CONFIG")
    assert load_config().settings.max_steps == 2
    (home / "config.yaml").unlink()
    assert (load_config().settings.max_steps, load_config().folder) == (1, home / "etc")
    (home / "etc/config.yaml").unlink()
    assert (load_config().settings.max_steps, load_config().folder) == (None, home)


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(UsageError, match=r"nope\.yaml: No such file"):
        load_config(tmp_path / "nope.yaml")


def test_the_flag_counts_before_and_after_the_command(cli, write):
    path = write("other/config.yaml", "timezone: Asia/Tokyo")
    for args in (["--config", path, "tools", "run", "clock"], ["tools", "run", "clock", "--config", path]):
        assert "Asia/Tokyo" in cli(*args).stdout


def test_nothing_is_loaded_from_the_working_directory(cli, write, home):
    write("here/config.yaml", "not: valid")
    write("here/.env", "PROMETHEUS_URL=not-valid")
    write("here/tools.d/bad.yaml", "not: valid")
    assert cli("tools", "check", cwd=home / "here").returncode == 0


@pytest.mark.parametrize(
    ("model", "env", "expected"),
    [
        ({}, {}, ("embedded", None, "HuggingFaceTB/SmolLM3-3B", None)),
        ({}, {"OPENAI_API_KEY": ""}, ("embedded", None, "HuggingFaceTB/SmolLM3-3B", None)),
        ({}, {"OPENAI_API_KEY": "env\n"}, ("openai", OPENAI, None, "env")),
        ({}, {"OPEN_API_KEY": "env", "OPENAI_MODEL": "m"}, ("openai", OPENAI, "m", "env")),
        ({}, {"OPENAI_API_KEY": "env", "OPENAI_BASE_URL": LOCAL}, ("openai", LOCAL, None, "env")),
        ({"api_key": "k", "name": "f"}, {"OPENAI_API_KEY": "env", "OPENAI_MODEL": "m"}, ("openai", OPENAI, "f", "k")),
        ({"base_url": LOCAL}, {"OPENAI_API_KEY": "env", "OPENAI_BASE_URL": OPENAI}, ("openai", LOCAL, None, None)),
        ({"base_url": LOCAL, "api_key": "${OPENAI_API_KEY}"}, {"OPENAI_API_KEY": "e"}, ("openai", LOCAL, None, "e")),
        ({"provider": "embedded", "name": "a/b"}, {"OPENAI_API_KEY": "env"}, ("embedded", None, "a/b", None)),
    ],
)  # fmt: skip
def test_which_model_answers_and_with_which_key(configure, monkeypatch, model, env, expected):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    found = configure(model=model).settings.model
    assert (found.provider, found.base_url, found.name, found.api_key) == expected


def test_the_environments_key_is_not_sent_to_a_server_that_the_file_names(cli, script):
    server = script("Hello.")
    assert cli("ask", "Hello?", env=os.environ | {"OPENAI_API_KEY": "for-openai-only"}).returncode == 0
    assert "Authorization" not in server.headers[0]


def test_the_environment_lies_over_dotenv_and_fills_only_what_the_file_leaves(write, configure, monkeypatch):
    write(".env", "\ufeffexport PROMETHEUS_URL='http://dotenv'\r\n# a note\r\nWHO=张三 # on call\r\n")
    settings = configure(wikipedia={"contact": "${WHO} $${WHO}"}).settings
    assert (settings.prometheus.url, settings.wikipedia.contact) == ("http://dotenv", "张三 ${WHO}")
    monkeypatch.setenv("PROMETHEUS_URL", "http://variable")
    assert load_config().settings.prometheus.url == "http://variable"
    assert configure(prometheus={"url": "http://file"}).settings.prometheus.url == "http://file"


def test_a_bad_line_in_dotenv_is_named_but_not_shown(write):
    write(".env", 'A=1\n\n\nKEY="canary\n')
    with pytest.raises(UsageError, match=r"\.env:4: write NAME=value, and close any quotes$"):
        load_config()


def test_relative_paths_start_at_the_file(configure, home):
    settings = configure(state_dir="state", runbooks_dirs=["../books"]).settings
    assert (settings.state_dir, settings.runbooks_dirs) == (home / "state", [home / "../books"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(home, encoding):
    (home / "config.yaml").unlink()
    text = "---\n# 配置\nmodel:\n  # name: x\nprometheus:\n  username: no\n  password: 0755\n"
    text += "  headers: {At: 12:30, On: on}\n...\n"
    (home / "config.yml").write_text(text, encoding, newline="\r\n")
    settings = load_config().settings
    found = settings.prometheus
    assert (found.username, found.password, found.headers) == ("no", "0755", {"At": "12:30", "On": "on"})
    assert settings.model.timeout == 120


def _laughs(leaf, levels):
    lines = [f"    a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(levels)]
    return "\n".join(["model:", "  extra:", f"    a0: &a0 {leaf}", *lines])


BROKEN = {
    "max_step: 3": ":1: max_step: unknown key. Did you mean max_steps?",
    "model:\n  nmae: x": ":2: model.nmae: unknown key. Did you mean name?",
    "max_steps: 3\ntimeout: 5\nmax_steps: 4": ":3: max_steps: repeats the key on line 1",
    "model:\n\tname: x": ":2: a tab is used to indent",
    "model:\n  name: x\n   timeout: 5": ":3: not valid YAML",
    "model:\n  name:\u00a0x\n  timeout: 5": ":2: a no-break or full-width space",
    "timeout：5\nmax_steps: 3": ":1: a full-width colon",
    "```yaml\nmax_steps: 3\n```": ":1: a Markdown fence",
    "max_steps: many": ":1: max_steps: must be a whole number, not 'many'",
    "max_steps: 0": ":1: max_steps: must be more than 0",
    "timeout: soon": ":1: timeout: 'soon' is not a duration",
    "timezone: Mars": ":1: timezone: 'Mars' is not a time zone",
    "model: gpt-5": ":1: model: must be a mapping",
    "model: {provider: ollama}": ":1: model.provider: must be one of auto, embedded, openai",
    "prometheus: {url: localhost:9090}": ":1: prometheus.url: must be a URL that starts with http://",
    "prometheus:\n  password: x": ":2: prometheus.password: needs a username",
    "notify: json://x": ":1: notify: must be a list",
    "server:\n  token: ${NOT_SET_ANYWHERE}": ":2: server.token: ${NOT_SET_ANYWHERE} is not set",
    "server:\n  token: !abc": ":2: server.token: !abc is read as a YAML tag",
    "redact: {patterns: ['(']}": ":1: redact.patterns[0]: is not a regular expression",
    "- max_steps": ":1: must be a mapping",
    "max_steps: 3\n---\nmax_steps: 4": ":3: a second document starts here",
    "# a\n# \udce9\n": ":2: ",
    "#" * (1 << 20) + "\n": ": larger than the limit of 1 MiB",
    "a: " + "[" * 200 + "]" * 200: ":1: nested deeper than the limit of 32",
    "model: {extra: &a {b: *a}}": ":1: over the limit of 100,000 values or 32 levels",
    "model: &a {<<: *a}": ":1: over the limit of 100,000 values or 32 levels",
    _laughs("x", 9): "over the limit of 100,000 values",
    _laughs("x" * 500_000, 4): "over the limit of 100,000 values",
}


@pytest.mark.parametrize(("text", "message"), BROKEN.items(), ids=lambda text: ascii(text[:24]))
def test_a_broken_file_is_refused_with_its_line(home, text, message):
    (home / "config.yaml").write_text(text, "utf-8", "surrogateescape")
    with pytest.raises(UsageError) as raised:
        load_config()
    assert str(raised.value).startswith(str(home / "config.yaml")) and message in str(raised.value)
