import email
import email.policy
import json
import socketserver
import threading
from urllib.parse import parse_qs, urlsplit

import pytest
from apprise.plugins import dingtalk, pagerduty, slack, wecombot

from opsagent.clients.notify import Message, NotifyError, RefusedError, deliver, send
from opsagent.core.deadline import Deadline
from opsagent.tools.loader import load_tools
from opsagent.tools.toolbox import Grants
from tests.support.needs import free_port
from tests.support.receiver import Receiver

KEY = "0a1b2c3d4e5f60718293a4b5c6d7e8f9"
PINGS = "<!channel> <!here> <@U123> @everyone @all 请看@张三 <at user_id='all'></at> <users/all>"


@pytest.fixture
def via(receiver, configure, monkeypatch):
    """via(url, text) sends through Apprise's real plugin, whose fixed address is moved to loopback."""
    monkeypatch.setattr(wecombot.NotifyWeComBot, "notify_url", receiver.address + "/send?key={key}")
    monkeypatch.setattr(
        dingtalk.NotifyDingTalk, "notify_url", receiver.address + "/send?access_token={token}"
    )
    monkeypatch.setattr(slack.NotifySlack, "webhook_url", receiver.address)
    monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", receiver.address)

    def via(url, text="body"):
        return send(configure(notify=[url]), Message("Title", text), Deadline.after(30))

    return via


@pytest.mark.parametrize("scheme", ["wecombot", "dingtalk"])
@pytest.mark.parametrize(
    "reply", ['{"errcode":93000,"errmsg":"invalid webhook url"}', '{"errcode":45009}', "<html>a proxy", "[]"]
)
def test_a_refusal_inside_http_200_is_a_failure(via, receiver, scheme, reply):
    receiver.reply = reply
    [failure] = via(f"{scheme}://{KEY}")
    assert reply in failure
    assert KEY not in failure


@pytest.mark.parametrize(("code", "is_for_good"), [(40058, True), (45009, False), (93000, False)])
def test_wecom_refuses_for_good_only_what_it_blames_on_the_message(
    via, receiver, configure, code, is_for_good
):
    receiver.reply, url = json.dumps({"errcode": code}), f"wecombot://{KEY}"
    with pytest.raises(NotifyError) as raised:
        deliver(configure(notify=[url]), url, Message("Title", "body"), Deadline.after(30))
    assert isinstance(raised.value, RefusedError) == is_for_good


def test_wecom_gets_at_most_2048_bytes_of_whole_characters(via, receiver):
    receiver.reply = '{"errcode":0,"errmsg":"ok"}'
    assert via(f"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key={KEY}", "磁盘快满了" * 300) == []
    [body] = receiver.taken
    content = body["text"]["content"]
    assert 2000 < len(content.encode()) <= 2048
    assert content.startswith("Title\n磁盘") and content.endswith(" ...")
    assert body == {"msgtype": "text", "text": {"content": content}}
    assert receiver.paths == [f"/send?key={KEY}"]


def test_dingtalk_is_signed_and_calls_only_the_configured_people(via, receiver):
    receiver.reply = '{"errcode":0}'
    assert via(f"dingtalk://SEC{KEY}@{KEY}/13800000000") == []
    assert parse_qs(urlsplit(receiver.paths[0]).query).keys() == {"access_token", "timestamp", "sign"}
    assert receiver.taken[0]["at"] == {"atMobiles": ["13800000000"], "isAtAll": False}


@pytest.mark.parametrize(
    "url", ["wecombot://" + KEY, "slack://T1/B2/c3", "slack://T1/B2/c3?blocks=yes", None]
)
def test_text_cannot_ping_anyone(via, receiver, url):
    receiver.reply = '{"errcode":0}' if "wecom" in str(url) else "ok"
    assert via(url or receiver.url, f"{PINGS} \x1b[31m ops@example.com") == []
    sent = json.dumps(receiver.taken, ensure_ascii=False)
    for ping in ("<!", "<@", "@everyone", "@all", "@张三", "<at", "<users/", "\\u001b"):
        assert ping not in sent
    assert "channel" in sent and "ops@example.com" in sent


def test_slack_gets_links_as_text_and_a_short_message(via, receiver):
    assert via("slack://T1/B2/c3", "<https://example.com|a & b> " + "word " * 2000) == []
    text = receiver.taken[0]["attachments"][0]["text"]
    assert text.startswith("&lt;https://example.com|a &amp; b&gt;")
    assert len(text) < 4000


@pytest.mark.parametrize("status", [404, 429, 500])
def test_a_refusal_by_slack_is_reported(via, receiver, status):
    receiver.status, receiver.reply = status, "no_service"
    [failure] = via(f"slack://T1/B2/{KEY}")
    assert str(status) in failure and KEY not in failure


def test_pagerduty_resolves_the_incident_of_each_check(via, receiver, configure, gauge, checks):
    configure(notify=[f"pagerduty://{KEY}@{KEY}"])
    for level in (85, 95, 10):
        for n in range(6):
            gauge(level, name=f"level-{n}")
        assert checks().warnings == []
    incidents = {}
    for event in receiver.taken:
        incidents.setdefault(event["dedup_key"], []).append(event["event_action"])
    assert list(incidents.values()) == [["trigger", "trigger", "resolve"]] * 6


def test_mail_arrives_as_text(configure):
    mails = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.upper().startswith(b"DATA"):
                    self.wfile.write(b"354 go on\r\n")
                    text = b"".join(iter(self.rfile.readline, b".\r\n"))
                    mails.append(email.message_from_bytes(text, policy=email.policy.default))
                self.wfile.write(b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"mailto://127.0.0.1:{server.server_address[1]}?from=ops@example.com&to=team@example.com"
        message = Message("磁盘\r\nBcc: other@example.com", "<b>full</b>")
        assert send(configure(notify=[url]), message, Deadline.after(30)) == []
    [mail] = mails
    assert (mail["Subject"], mail["Bcc"]) == ("磁盘 Bcc: other@example.com", None)
    assert "<b>" not in "".join(
        part.get_content() for part in mail.walk() if part.get_content_type() == "text/html"
    )
    assert "<b>full</b>" in mail.get_body(["plain"]).get_content()


def test_bad_destinations_are_named_without_secrets_and_hold_up_no_other(receiver, configure):
    with Receiver() as hung:
        hung.delay = 60
        urls = [f"json://127.0.0.1:{free_port()}/{KEY}", f"slak://{KEY}", hung.url, receiver.url]
        failures = send(configure(notify=urls), Message("Title", "password=hunter2222"), Deadline.after(3))
    assert [failure.partition(":")[0] for failure in failures] == [
        "notify[0] (json)",
        "notify[1] (slak)",
        "notify[2] (json)",
    ]
    assert KEY not in "".join(failures)
    assert [body["message"] for body in receiver.taken] == ["password=***"]


def test_the_tool_is_offered_only_where_there_is_a_destination(configure):
    assert "notify" not in load_tools(configure()).tools
    assert not load_tools(configure(tools={"disabled": ["notify"]})).problems


def test_the_tool_needs_approval_and_tells_the_truth(receiver, call):
    assert call("notify", message="hello").status == "denied"
    assert receiver.paths == []
    yes = Grants(lambda call: True)
    assert call("notify", yes, message="hello").status == "ok"
    assert [body["message"] for body in receiver.taken] == ["hello"]
    receiver.status = 500
    step = call("notify", yes, message="hello")
    assert (step.status, step.lead) == ("error", "The message reached 0 of 1 destinations.")
