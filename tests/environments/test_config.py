import subprocess
import sys

import pytest

from opsagent.config.loading import load_config
from opsagent.core.errors import UsageError
from opsagent.tools.environments.naming import named_in
from opsagent.tools.loader import load_tools

TOKEN = "wordsnobodywouldguess"


def test_each_is_laid_over_the_rest(configure):
    config = configure(
        prometheus={"token": TOKEN, "headers": {"X-Team": "a"}, "catalog": {"max_age": "1m"}},
        packs=["network"],
        environments={
            "eu": {"prometheus": {"url": "http://eu.test", "headers": {"X-Scope-OrgID": "eu"}}},
            "us": {"packs": {"postgres": {"url": "postgresql://us.test/shop"}}},
            "bare": None,
        },
    )
    eu = config.within("eu").settings
    assert (eu.prometheus.url, eu.prometheus.token, eu.prometheus.catalog.max_age) == (
        "http://eu.test",
        TOKEN,
        60,
    )
    assert eu.prometheus.headers == {"X-Team": "a", "X-Scope-OrgID": "eu"}
    assert list(config.within("us").settings.packs) == ["network", "postgres"]
    assert config.within("bare").settings.packs == eu.packs == ["network"]


@pytest.mark.parametrize(
    "credential",
    [
        {"token": TOKEN},
        {"username": "me", "password": TOKEN},
        {"headers": {"X-Key": TOKEN}},
        {"token_command": ["echo", TOKEN]},
        {"cert_file": TOKEN},
    ],
)
def test_credentials_stay_with_their_server(configure, credential):
    own, other = {"url": "https://eu.test/a"} | credential, {"url": "https://us.test/a"}
    config = configure(
        prometheus=own,
        alertmanager=own,
        logs={"sources": {"loki": own | {"type": "loki", "query": "{}"}}},
        packs={"mine": {"url": "https://eu.test", "ticket": TOKEN, "sql": True}},
        mcp={"servers": {"wiki": {"url": "https://eu.test", "headers": {"X-Key": TOKEN}}}},
        model={"base_url": "https://eu.test", "api_key": TOKEN, "name": "m"},
        environments={
            "tenant": {"prometheus": {"url": "https://eu.test/b"}},
            "plain": {"prometheus": {"url": "http://eu.test/a"}},
            "us": {
                **dict.fromkeys(("prometheus", "alertmanager"), other),
                "logs": {"sources": {"loki": other}},
                "packs": {"mine": other},
                "mcp": {"servers": {"wiki": other}},
                "model": {"base_url": "https://us.test"},
            },
        },
    )
    us = config.within("us").settings
    assert TOKEN not in repr(us) and us.model.api_key != TOKEN
    assert us.packs["mine"]["sql"] == "true" and us.logs.sources["loki"].query == "{}"
    assert TOKEN not in repr(config.within("plain").settings.prometheus)
    assert TOKEN in repr(config.within("tenant").settings.prometheus)


def test_a_token_for_the_variables_server_stays_with_it(configure, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_URL", "http://eu.test")
    config = configure(
        prometheus={"token": TOKEN}, environments={"us": {"prometheus": {"url": "http://us.test"}}}
    )
    assert config.within("us").settings.prometheus.token is None


def test_an_own_way_of_signing_in_replaces_the_shared_one(configure):
    config = configure(
        prometheus={"username": "me", "password": "shared"},
        environments={"eu": {"prometheus": {"token": TOKEN}}, "us": {"prometheus": {"password": "own"}}},
    )
    eu, us = (own.settings.prometheus for own in config.environments.values())
    assert (eu.token, eu.username, us.username, us.password) == (TOKEN, None, "me", "own")


def test_the_secrets_of_all_are_masked_in_each(configure):
    postgres = {"url": "postgresql://me:plainwordsagain@us.test/shop"}
    configure(
        environments={"eu": {}, "us": {"prometheus": {"token": TOKEN}, "packs": {"postgres": postgres}}}
    )
    config = load_config(environment="eu")
    load_tools(config)
    masked = config.redactor.text(f"saw {TOKEN} and plainwordsagain")
    assert TOKEN not in masked and "plainwords" not in masked


def test_one_that_names_no_cluster_does_not_get_the_current_one(configure, write, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(write("kubeconfig", "")))
    config = configure(environments={"eu": {"kubernetes": {"context": "prod-eu"}}, "us": {}})
    assert list(load_tools(config).tools["k8s_restart"].variants) == ["eu"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("environments:\n  eu:\n    promethus: {}", "config.yaml:3: environments.eu.promethus: unknown key"),
        (
            "environments:\n  eu:\n    prometheus: {url: nope}",
            ":3: environments.eu.prometheus.url: must be a URL",
        ),
        ("environments:\n  eu:\n    state_dir: x", ":3: environments.eu.state_dir: is one for all"),
        ("environments:\n  eu: http://eu.test", ":2: environments.eu: must be a mapping"),
        ("environments: [eu, us]", ":1: environments: must be a mapping"),
        ("environments: {all: {}}", "not the word all"),
        ("environments: {'a:b': {}}", "use up to 63 letters"),
        ("environments: {" + ", ".join(f"e{n}: {{}}" for n in range(101)) + "}", "over the limit of 100"),
    ],
)
def test_errors_name_the_line_and_the_key(write, text, said):
    write("config.yaml", text)
    with pytest.raises(UsageError) as error:
        load_config()
    assert said in str(error.value)


def test_the_flag_beats_the_variable(configure, monkeypatch):
    configure(environments={"eu": {}, "us": {}})
    monkeypatch.setenv("OPSAGENT_ENV", "eu")
    assert [load_config(environment=flag).environment for flag in (None, "us", "all")] == ["eu", "us", None]
    assert load_config(environment="us").child_env["OPSAGENT_ENV"] == "us"
    monkeypatch.setenv("OPSAGENT_ENV", "uss")
    with pytest.raises(UsageError, match=r"OPSAGENT_ENV: There is no environment 'uss'\. Did you mean us"):
        load_config()


def test_a_config_without_any_imports_nothing_for_them():
    argv = [sys.executable, "-X", "importtime", "-m", "opsagent", "tools", "run", "clock"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert "opsagent.tools.toolbox" in done.stderr
    assert "environments" not in done.stderr and "fanout" not in done.stderr


@pytest.mark.parametrize(
    ("question", "before", "picked"),
    [
        ("Is EU healthy?", None, "eu"),
        ("what is firing in us", None, "us"),
        ("restart checkout in the dev cluster", None, "dev"),
        ("eu的内存怎么样", None, "eu"),
        ("errors in eu-west.", None, "eu-west"),
        ("and the disks?", "eu", "eu"),
        ("and in us?", "eu", "us"),
        ("Tell us what is firing", None, None),
        ("What does that mean for us?", "eu", None),
        ("how full is /dev/shm", None, None),
        ("cpu on eu-web-1 and db.eu.example.com", None, None),
        ("pods in the dev namespace", None, None),
        ("Is eu slower than us?", None, None),
        ("anything firing outside eu?", None, None),
        ("Is it only in eu?", None, None),
        ("And in the other environments?", "eu", None),
    ],
)
def test_a_question_picks_one_only_where_it_is_plain(question, before, picked):
    assert named_in(question, ["eu", "us", "dev", "eu-west"], before) == picked
