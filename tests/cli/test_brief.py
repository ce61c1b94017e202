import json

from opsagent.service import Service
from opsagent.shift.brief import gather
from tests.support.needs import free_port
from tests.support.receiver import Receiver


def test_the_shops_brief_has_the_night_the_present_and_the_risks(shop):
    brief = gather(Service(shop)).to_json()
    about = {one["name"]: [item["subject"] for item in one["items"]] for one in brief["sections"]}
    assert brief["status"] == "attention"
    assert about["firing"][0] == "checkout" and "app-2" in about["firing"]
    assert "payments" in about["incidents"]
    assert any("checkout" in one for one in about["changes"])
    assert about["risks"][:3] == ["db-1:/var/lib/postgresql", "app-1", "shop.example.com"]
    assert {"source": "risks", "reason": "Could not check app-2: the scrape is down."} in brief["unread"]


def test_sources_that_are_down_are_named_sent_and_fail_the_command(configure, write, cli):
    write("checks.d/a.yaml", {"name": "lag", "promql": "lag", "critical": {"above": 1}})
    with Receiver() as receiver:
        configure(prometheus={"url": f"http://127.0.0.1:{free_port()}"}, notify=[receiver.url])
        done = cli("brief", "--notify", "--json")
    brief = json.loads(done.stdout)
    assert done.returncode == 1
    assert [one["source"] for one in brief["unread"]] == [
        "firing",
        "incidents",
        "silences",
        "changes",
        "risks",
    ]
    [sent] = receiver.taken
    assert "cannot reach" in sent["message"] and "lag has never run" in sent["message"]


def test_nothing_configured_is_not_all_clear(configure):
    brief = gather(Service(configure()))
    assert (brief.status, brief.failed) == ("unknown", True) and brief.headline.startswith("Could not check")


def test_bad_usage_is_refused(cli):
    for flags, told in ((["--since", "soonish"], "since"), (["--notify"], "nowhere to send")):
        done = cli("brief", *flags)
        assert done.returncode == 2 and told in done.stderr
