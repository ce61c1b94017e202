import pytest

from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools

URL = "db://reader:s3cr%40t-word@db-1:5433/shop"


@pytest.fixture(autouse=True)
def pack(write):
    write(
        "tools.d/shop/pack.yaml",
        {"settings": {"url": {"description": "The address."}, "rows": {"default": "10"}}},
    )
    command = [
        "sh",
        "-c",
        'echo "$*" "$WORD" "$ALL"',
        "sh",
        "${url_user}",
        "${url_host}",
        "${url_port}",
        "${url_path}",
        "${rows}",
    ]
    env = {"WORD": "${url_password}", "ALL": "${url}"}
    write(
        "tools.d/shop/sales.yaml", {"name": "sales", "description": "Sales.", "command": command, "env": env}
    )


def test_a_pack_is_off_until_it_is_named():
    assert "sales" not in load_tools(load_config()).tools


def test_its_settings_are_variables_and_its_secrets_are_masked(configure, call):
    configure(packs={"shop": {"url": URL}})
    assert call("sales").observation == "reader db-1 5433 shop 10 *** ***"


def test_a_list_names_packs_without_settings(configure, write):
    write("tools.d/plain/hello.yaml", {"name": "hello", "description": "Hello.", "command": ["true"]})
    assert "hello" in load_tools(configure(packs=["plain"])).offered
    assert "hello" in load_tools(configure(packs={"plain": None})).offered


@pytest.mark.parametrize(
    ("packs", "said"),
    [
        (["shpo"], "there is no pack 'shpo'. Did you mean shop?"),
        (["../checks.d"], "there is no pack"),
        (["shop"], "packs.shop.url: is missing"),
        ({"shop": {"url": URL, "row": "1"}}, "packs.shop.row: unknown key. Did you mean rows?"),
        ({"shop": {"url": "db://reader:a/b@db-1"}}, "packs.shop.url: is no URL"),
    ],
)
def test_a_wrong_pack_is_one_problem_and_the_other_tools_stay(configure, packs, said):
    catalogue = load_tools(configure(packs=packs))
    [problem] = catalogue.problems
    assert said in problem
    assert "calculator" in catalogue.tools


def test_the_bundled_files_pass_the_checks_that_start_up_skips():
    assert load_tools(load_config(), thorough=True).problems == []
