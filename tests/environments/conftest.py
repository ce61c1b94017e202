import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.environments.regions import region
from tests.support.needs import free_port
from tests.support.services import prometheus

HIGH_MEMORY = {
    "alert": "HighMemory",
    "expr": "node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes < 0.05",
    "labels": {"severity": "critical"},
}


@pytest.fixture(scope="package")
def servers():
    """Both have a web-1. Only us has db-9, and it is nearly out of memory. `blind` scrapes nothing."""
    rules = {"groups": [{"name": "hosts", "rules": [HIGH_MEMORY]}]}
    histories = {
        "eu": region({"web-1": 20, "web-2": 30}, {"mail": 3}),
        "us": region({"web-1": 40, "db-9": 99}, {"mail": 900, "video": 7}),
        "blind": None,
    }
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        urls = pool.map(
            lambda history: stack.enter_context(prometheus(history, rules=rules)), histories.values()
        )
        yield dict(zip(histories, urls, strict=True))


@pytest.fixture
def regions(servers, configure):
    """regions(ap=URL) configures eu and us, and any more."""

    def regions(**more):
        urls = {"eu": servers["eu"], "us": servers["us"]} | more
        environments = {name: {"prometheus": {"url": url}} for name, url in urls.items()}
        return configure(environments=environments, logs={"allow": []})

    regions()
    return regions


@pytest.fixture
def down():
    return f"http://127.0.0.1:{free_port()}"


@pytest.fixture
def hung(monkeypatch):
    """A server that takes connections and never answers."""
    monkeypatch.setattr("opsagent.core.fanout.PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr("opsagent.core.fanout._SHARE", 0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
