"""What was released goes on working: its outputs, its state files and its config folders.

These tests know the command line and HTTP only. record.py makes the fixtures.
"""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.released.installation import FIXTURES, RELEASES, Site, wait_for
from tests.released.scenarios import BUILT_IN, CAUSE, QUEUED, SCENARIOS, observe, steady

CHANGED = yaml.safe_load((FIXTURES / "changed.yaml").read_text(encoding="utf-8"))


def released(release, name):
    return json.loads((FIXTURES / release / f"{name}.json").read_text(encoding="utf-8"))


def differences(old, new, where=""):
    """Each released value that is gone or has changed. An added key, or a reading added last, is neither."""
    if where.endswith("/readings") and isinstance(old, list) and isinstance(new, list):
        new = new[: len(old)]
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            at = f"{where}/{key}"
            yield from differences(old[key], new[key], at) if key in new else [(at, "is gone")]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}/{n}")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield where, f"was {old!r}, and is {new!r}"


def assert_kept(old, new):
    intended = [place for places in CHANGED.values() for place in places]
    found = [
        f"{where} {how}"
        for where, how in differences(old, new)
        if not any(re.fullmatch(place, where) for place in intended)
    ]
    assert not found, "\n".join(found)


@pytest.fixture(scope="module")
def outputs(request, tmp_path_factory):
    """The selected scenarios run side by side, since most of their time goes on starting processes."""

    def run(scenario, root):
        with Site(root) as site:
            return observe(scenario, site)

    selected = [
        item.callspec.params.get("scenario") for item in request.session.items if hasattr(item, "callspec")
    ]
    with ThreadPoolExecutor(3) as pool:
        yield {
            one: pool.submit(run, one, tmp_path_factory.mktemp("site"))
            for one in SCENARIOS
            if one in selected
        }


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site") as site:
        yield site


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_outputs_keep_their_keys_values_and_exit_codes(outputs, scenario, release):
    assert_kept(released(release, f"outputs/{scenario.__name__}"), outputs[scenario].result())


def test_an_interrupted_run_resumes_and_the_rest_of_the_history_stays(site, release):
    site.restore(release)
    runs = released(release, "state/seen")["runs"]
    assert_kept({"exit": 0, "json": runs}, site.json("runs", "list"))

    (stopped,) = (run for run in runs if run["question"] == "Is it keeping up?")
    site.web.queues["mail"] = 50  # what a repeated call would see
    site.script("12 jobs wait.")
    resumed = {
        "id": stopped["id"],
        "status": "answered",
        "answer": "12 jobs wait.",
        "steps": stopped["steps"],
    }
    assert_kept({"exit": 0, "json": resumed}, site.json("ask", "--resume", stopped["id"]))
    # A run that ends prunes the history.
    assert_kept([resumed if run is stopped else run for run in runs], site.json("runs", "list")["json"])


def test_stored_runs_are_found_by_their_words(site, release):
    site.restore(release)
    found = site.json("runs", "list", "--search", "keeping")["json"]
    assert [run["question"] for run in found] == ["Is it keeping up?"]


def test_a_stored_follow_up_keeps_its_timeline(site, release):
    site.restore(release)
    (run,) = (run for run in released(release, "state/seen")["runs"] if run["follows"])
    timeline = site.cli("runs", "show", run["id"], "--markdown").stdout
    assert all(
        text in timeline for text in ("How many jobs wait?", "queue_depth", "Say it again?", "Still 12.")
    )


def test_failing_checks_send_what_was_pending_and_then_their_recovery(site, release):
    site.restore(release)
    assert site.cli("check").returncode == 0
    titles = [message["title"].partition(" (")[0] for message in site.web.messages]
    assert titles[0] == "WARNING: print" and sorted(titles[1:]) == ["OK: mail", "OK: print"]
    assert CAUSE in site.web.messages[0]["message"]


def test_the_server_shows_the_stored_state_and_finishes_the_queued_alerts(site, release):
    site.restore(release)
    seen = released(release, "state/seen")
    site.script("The printer is to blame.")
    with site.serve() as http:
        # Whether a check has stopped depends on how long ago the release was recorded.
        for check in seen["checks"]["checks"]:
            for key in ("state", "needs_attention"):
                check.pop(key, None)
        assert_kept(seen["checks"], http("/api/checks").json())
        wait_for(lambda: len(site.web.messages) == len(QUEUED))
        assert_kept(
            {"accepted": 0, "repeated": len(QUEUED)}, http("/api/alertmanager", {"alerts": QUEUED}).json()
        )
        for run in seen["runs"]:
            assert_kept(run, http(f"/api/runs/{run['id']}").json())
            assert http(f"/api/runs/{run['id']}/events").json()[0]["event"] == "start"
    # The first was investigated already, and only its report was left to send.
    causes = [CAUSE, "The printer is to blame.", "The printer is to blame."]
    for alert, cause, message in zip(QUEUED, causes, site.web.messages, strict=True):
        assert alert["labels"]["alertname"] in message["title"] and cause in message["message"]


def test_the_tools_in_a_released_config_folder_load_validate_and_run(site, release):
    site.adopt_init_folder(release)
    calls = BUILT_IN | {"folder_size": [f"folder={site.folder}"]}
    copied = {path.stem for path in (FIXTURES / release / "init/tools.d").iterdir()}
    assert set(calls) <= copied <= {tool["name"] for tool in site.json("tools", "list")["json"]}
    checked = site.cli("tools", "check")
    assert checked.returncode == 0, checked.stderr

    # One run makes every call, which saves a process for each.
    params = {name: dict(arg.split("=") for arg in args if "=" in arg) for name, args in calls.items()}
    asked = [{"tool": name, "params": params[name]} for name in calls]
    site.script(*(asked[n : n + 4] for n in range(0, len(asked), 4)), "Done.")
    run = site.json("ask", "Try each tool", "--allow", "notify")["json"]
    steps = {step["tool"]: step for step in steady(json.loads(site.scrub(json.dumps(run["steps"]))))}
    assert steps["folder_size"]["status"] == "ok"
    for name, output in released(release, "outputs/built_in_tools").items():
        assert_kept({name: output["json"]}, {name: steps[name] | {"turn": 0, "approval": None}})
