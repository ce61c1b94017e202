"""The shop of evals/shop, with its usual faults, for tests."""

import pytest

from opsagent.config.loading import load_config


@pytest.fixture(scope="module")
def shop_variables():
    """Not for the whole session: its faults age, and other modules move the clock that its counters run on."""
    from evals.shop.stage import running

    with running(days=1.1) as variables:
        yield variables


@pytest.fixture
def shop(shop_variables, monkeypatch):
    """Points the test at the shop's own config.yaml, with a state folder of the test's, and returns the Config."""
    for name, value in shop_variables.items():
        if name != "XDG_STATE_HOME":
            monkeypatch.setenv(name, value)
    return load_config()
