import json

import pytest
import yaml
from jsonschema import Draft7Validator

from schemas.generate import FOLDER, documents
from tests.support.needs import ROOT

SHIPPED = {
    "config": ["config.yaml", "examples/**/config.yaml"],
    "tool": ["tools.d/*.yaml", "examples/**/tools.d/*.yaml"],
    "check": ["opsagent/checks/bundled/*.yaml"],
}


class Loader(yaml.SafeLoader):
    """Reads a date as text, as editors do."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_yaml_str)


def faults(kind, text):
    shape = json.loads(documents()[f"{kind}.json"])
    Draft7Validator.check_schema(shape)
    found = (Draft7Validator(shape).iter_errors(document) for document in yaml.load_all(text, Loader))
    return [error.message for errors in found for error in errors]


def test_the_schemas_are_current():
    stale = [name for name, text in documents().items() if (FOLDER / name).read_text("utf-8") != text]
    assert not stale, "run: python -m schemas.generate"


@pytest.mark.parametrize("kind", SHIPPED)
def test_they_accept_the_shipped_files(kind):
    paths = [path for pattern in SHIPPED[kind] for path in ROOT.glob(pattern)]
    assert paths
    assert [(path.name, fault) for path in paths for fault in faults(kind, path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("kind", "text", "count"),
    [
        ("config", "max_steps: ${STEPS}\ntimeout: 5m\nmodel:\nserver: {token: 0755}", 0),
        ("config", "max_step: 3\nmodel: {provider: ollama, threads: many}", 3),
        ("tool", "name: a\ncommand: df -h", 2),
        ("check", "promql: up\ncritical: {over: 1}", 1),
    ],
)
def test_they_mark_what_the_loader_refuses(kind, text, count):
    assert len(faults(kind, text)) == count
