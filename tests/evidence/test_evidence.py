"""Answers beside the observations that they claim to rest on. The pairs are model-labelled."""

import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.records import Step
from opsagent.evidence.claims import assumptions, supporting, unverified
from opsagent.language import amounts
from opsagent.language.figures import figures_in
from opsagent.language.spellings import spellings

TODAY = date(2025, 3, 14)
GIB = 1 << 30


def step(observation, values=None, tool="tool", status="ok", **params):
    return Step("", tool, params, status, observation, values or {})


def calculation(expression, result, value):
    return step(f"{expression} = {result}", {"value": value}, "calculator", expression=expression)


MEMORY = step(
    "This machine is using 41.2% of its memory: 9.4 GiB of 16 GiB is available.\n\nSwap: 512 MiB of 2 GiB used.",
    {"used_percent": 41.23, "available_bytes": 10096345088, "total_bytes": 16 * GIB},
)
DAY = step(
    "192.168.1.100 used 54.6% of its CPU on average on 2024-10-01, and 81.9% at the peak (14:35).",
    {"used_percent": 54.62, "peak_percent": 81.87},
    host="192.168.1.100",
    date="2024-10-01",
)
FLEET = step(
    "db-2 has the fullest disk of 9 hosts: /var/lib/postgresql is 94.2% full, with 58 GiB free.\n\n"
    "db-2  /var/lib/postgresql  94.2%  58 GiB free\ngateway  /  83%  1.7 GiB free\nweb-1  /var/log  66%  17 GiB free",
    {"used_percent": 94.2, "free_bytes": 58 * GIB},
    host="all",
)
HOST = step(
    "web-1 has been up for 12.6 days, with a load of 1.84 on 4 cores.\n\n"
    "Load: 1.84, 1.52, 0.97. Ubuntu 22.04.4 LTS, Linux 5.15.0-105-generic.\nListening: 22 sshd, 443 nginx, 9100 node",
    {"uptime_seconds": 1091520, "load1": 1.84, "cores": 4},
)
PROCESSES = step(
    "postgres (pid 48213) uses the most CPU, 187.5%.\n\nPID  CPU  MEMORY  NAME\n48213  187.5%  2.31 GiB  postgres\n"
    "1177  12%  845 MiB  java\n902  0.4%  38.2 MiB  nginx",
    limit=3,
)
DF = step(
    "Filesystem      Size  Used Avail Use% Mounted on\n/dev/nvme0n1p2  468G  391G   54G  88% /\n"
    "/dev/sda1       1.8T  412G  1.3T  24% /data"
)
FREE = step("        total   used   free  available\nMem:    15934   6120   1204       9455")
API = step(
    '{"queue": "emails", "depth": 1742386, "latency_ms": 1250, "error_ratio": 0.0347, "consumers": 6}',
    {"depth": 1742386, "latency_ms": 1250, "error_ratio": 0.0347, "consumers": 6},
)
RATIO = step(
    "The value is 0.167.", {"value": 0.166667, "series": 1}, query="rate(errors[5m]) / rate(all[5m])"
)
BYTES = step(
    "The value is 8589934592.", {"value": 8589934592, "series": 1}, query="node_memory_MemTotal_bytes"
)
LOG = step(
    "37 of 12,408 lines match.\n\nMar 14 03:12:45 db-1 kernel: Out of memory: Killed process 2291 (java)\n"
    '10.0.3.17 - - [14/Mar/2025:03:13:02 +0000] "GET /v2/orders HTTP/1.1" 502 157\n'
    "2025-03-14T03:15:09.123Z connect to 10.0.0.10:5432 timed out after 30s",
    {"lines": 37},
    since="1h",
)
PODS = step(
    "NAME  READY  STATUS\napi-7d9f8b6c5-x2k4q  1/1  Running\napi-7d9f8b6c5-m8n2p  0/1  CrashLoopBackOff"
)
CLOCK = step(
    "It is Friday, 2025-03-14, 15:42:07 in Asia/Tokyo (UTC+09:00).", {"year": 2025, "epoch": 1741934527}
)
KOKORO = step(
    "Kokoro: Kokoro is a 1914 Japanese novel by Natsume Sōseki (9 February 1867 – 9 December 1916)."
)
TREND = step("queue_depth rose from 120 to 1742 over the last 6 hours; the change is -35.5 since 09:10.")
NO_DATA = step("No series matched in the last 5 minutes.", status="empty", query='up{job="api"} == 0')
FAILED = step("HTTP 503 from http://127.0.0.1:9090: unavailable", status="error", query="cpu > 85")
COPY = calculation("2 TB / (150 MB/s) to hours", "3.7037 hours", 3.7037037)

# «...» marks each figure that must be flagged. Every other one must pass.
CASES = [
    ("How much memory is free?", [MEMORY], [
        "9.4 GiB of 16 GiB is available (41.2% used).",
        "About 9 GB is free, and usage is 41%.",
        "Memory use is 41.23 percent.",
        "Roughly 40% is in use.",
        "10.1 GB is available, or 9,629 MiB.",
        "10,096,345,088 bytes are available.",
        "10 096 345 088 bytes are available.",
        "9.4G free out of 16G",
        "58.8% is free.",
        "6.6 GiB is in use.",
        "Swap use is 0.5 GiB of 2 GiB.",
        "**Used:** 41.2 %\n**Free:** `9.4` GiB",
        "| Used | Free |\n|---|---|\n| 41.2% | 9.4 GiB |",
        "Forty-one percent is used.",
        "内存使用率为41.2%，可用9.4GB，共16GB。",
        "内存使用率约为百分之四十一，还剩 58.8%。",
        "内存使用率为４１．２％。",
        "Es sind 9,4 GiB frei, und 41,2 % sind belegt.",
        "1. Memory is 41.2% used.\n2. 9.4 GiB is free.\n3. No action is needed.",
        "1、使用率41.2%；2、可用9.4 GiB；3、无需处理。",
        "Two things: (1) usage is 41.2%, and (2) swap is in use.",
        "Memory is «43%» used.",
        "Memory is «41.3%» used.",
        "Memory is «58.8%» used.",
        "«9.4 MiB» is available.",
        "«9.4 TB» is available.",
        "«41.2 GB» is available.",
        "«16%» is used.",
        "«8 GB» is free.",
        "«94 GiB» is free.",
        "«1 GB» is free.",
        "«0%» is used.",
        "«100%» is used.",
        "About «12 GB» is free.",
        "Memory is 41.2% used, and the CPU is at «12%».",
        "«Seventy percent» is used.",
        "内存使用率为«45%»。",
        "内存使用率为«百分之六十»。",
        "可用内存«八GB»。",
        "Es sind «9,7 GiB» frei.",
        "1. Memory is «3%» used.",
        "«42».",
    ]),
    ("查询192.168.1.100服务器2024-10-01的CPU使用率", [DAY], [
        "192.168.1.100服务器在2024年10月1日的CPU使用率平均为54.6%，峰值81.9%。",
        "10月1日下午2点35分达到峰值，CPU81.9%。",
        "On October 1, 2024, 192.168.1.100 averaged 54.6% and peaked at 82% at 2:35 PM.",
        "On 1 Oct the peak came at 14:35.",
        "On 10/01/2024 it ranged over 54.6-81.9%.",
        "On 10/1 it was between 54.6 and 81.9 percent.",
        "The peak was around 14:30.",
        "It was 45.4% idle on average.",
        "«192.168.1.101» averaged «54.6%».",
        "On «2024-10-02» it averaged 54.6%.",
        "«2024年10月2日»的使用率为54.6%。",
        "The peak came at «16:35».",
        "The peak came at «2:35 AM».",
        "CPU使用率为«100%»。",
        "It averaged «10%».",
        "It averaged «35%».",
        "CPU«75%»，内存«60%»。",
        "It ranged over «50»-81.9%.",
    ]),
    ("Which host has the fullest disk?", [FLEET], [
        "db-2, at 94.2%, with 58 GiB left. Next are gateway (83%) and web-1 (66%).",
        "Of 9 hosts, db-2 is fullest: only 5.8% is free.",
        "The top 3 are db-2, gateway and web-1.",
        "The 2nd is gateway.",
        "db-2 is over 90% full.",
        "Two hosts are above «80%».",
        "共9台主机，db-2最满，第2名是gateway。",
        "Of «12» hosts, db-2 is fullest.",
        "db-2 will be full in «3 days».",
        "db-2 will be full in «two days».",
        "db-2 预计«三天»后写满。",
        "db-2 is «2%» full.",
        "db-2 is over «99%» full.",
        "db-2 has «9 GB» free.",
    ]),
    ("uptime and load?", [HOST], [
        "Up 12.6 days; load 1.84, 1.52, 0.97 (1, 5 and 15 minutes) on 4 cores.",
        "Up for 12 days and 15 hours.",
        "Up for 12 days, 15 hours, 12 minutes.",
        "Up for about 303 hours, or almost 2 weeks.",
        "The 1-minute load is 1.8, on a 4-core machine.",
        "The 1/5/15 min load is 1.84/1.52/0.97.",
        "It runs Ubuntu 22.04 with kernel 5.15.",
        "It runs Ubuntu 22.04.4 with kernel 5.15.0-105-generic.",
        "Ports 22, 443 and 9100 are open on this x86_64 box, over IPv4.",
        "Ports 22,443,9100 are open.",
        "已运行12天15小时，4核，负载1.84。",
        "Up for «14 days».",
        "Up for «12 days and 3 hours».",
        "The load is «2.5» on «8» cores.",
        "It has «eight» cores.",
        "这台机器有«八»核。",
        "It runs Ubuntu «24.04».",
        "It runs kernel «6.1.0».",
        "It runs kernel v«6.1.0».",
        "Port «8080» is open.",
        "The CPU is at «4%».",
        "It has «22 GB» of memory, «2%» of it used.",
        "See https://wiki.example.com/pages/8812?v=45.",
    ]),
    ("what's eating the cpu", [PROCESSES], [
        "postgres (PID 48213) at 187.5% CPU and 2.3 GB, then java at 12%.",
        "Run `kill -9 48213` if it hangs, or look with `top -n 1 | head -20`.",
        "Try:\n```sh\nrenice -n 10 -p 48213\n```",
        "postgres (PID «48231») is the busiest.",
        "postgres (PID «48000») is the busiest.",
        "Run `kill -9 «4821»`.",
        "java is at «3%».",
        "java is at `«17%»`.",
        "The output:\n```\njava  «17%»\n```",
    ]),
    ("disk?", [DF], [
        "/ (/dev/nvme0n1p2) is 88% full: 391 GB of 468 GB, with 54 GB left. /data has 1.3 TB free.",
        "The root disk has 12% free.",
        "/ is «89%» full.",
        "/data has «1.5 TB» free.",
    ]),
    ("free -m", [FREE], [
        "9455 MB is available, about 9.2 GB of 15.6 GB.",
        "«7.5 GB» is available.",
    ]),
    ("How is the emails queue?", [API], [
        "1,742,386 messages, 6 consumers, 1.25 s latency and 3.47% errors.",
        "About 1.7 million messages (1.74M), and a 3.5% error rate.",
        "1742k messages, with six consumers.",
        "1.742.386 Nachrichten warten.",
        "Around 1,740,000 messages.",
        "积压约174万条，延迟1250毫秒。",
        "积压一百七十四万条。",
        "96.5% succeed.",
        "«1,742,368» messages.",
        "«2.7 million» messages.",
        "积压«274万»条。",
        "Latency is «1250 seconds».",
        "Errors are at «34.7%».",
        "Errors are at «0.0347%».",
    ]),
    ("error rate?", [RATIO], [
        "16.7% over the last 5 minutes, as 5xx responses.",
        "The p99 is unknown, as is the 95th percentile. The ratio is 0.17.",
        "«5%» of requests fail.",
        "16.7% over the last «30 minutes».",
    ]),
    ("total memory?", [BYTES], ["8 GiB.", "8.59 GB, or 8.59e9 bytes.", "8192 MB.", "«16 GB»."]),
    ("any errors?", [LOG], [
        "37 lines in the last hour. At 03:12:45 the kernel killed java (2291); then 10.0.3.17 got a 502 at 03:13.",
        "At 3:15 AM on March 14, 10.0.0.10:5432 timed out after 30 seconds.",
        "A 502 came at 03:13:02 on /v2/orders.",
        "过去1小时有37条，凌晨3点12分发生OOM。",
        "«38» lines match.",
        "It returned «504».",
        "«10.0.0.1»:«5432» timed out.",
        "10.0.0.10:«6379» timed out.",
        "The kill was at «04:12».",
    ]),
    ("pods ok?", [PODS], [
        "1 of 2 pods is running; api-7d9f8b6c5-m8n2p is in CrashLoopBackOff (0/1).",
        "One of the two k8s pods is down.",
        "It restarted «14 times».",
        "It restarted «five times».",
        "它重启了«五»次。",
    ]),
    ("time in Tokyo?", [CLOCK], [
        "It is 3:42 PM on Friday, March 14th, 2025 (UTC+9).",
        "现在是2025年3月14日星期五下午3点42分。",
        "It is «4:42 PM».",
        "It is «March 15, 2025».",
        "The year is «2023».",
    ]),
    ("How many years ago was Kokoro published?", [KOKORO, calculation("2025 - 1914", "111", 111)], [
        "Kokoro was published in 1914, 111 years ago.",
        "《心》出版于1914年，距今111年。",
        "Its author died in 1916.",
        "It was published «110 years» ago.",
        "It was published in «1915».",
    ]),
    ("How many years ago was Kokoro published?", [KOKORO], ["In 1914, «111 years» ago."]),
    ("How many years ago was Kokoro published?", [calculation("2025 - 1920", "105", 105)], [
        "«105 years» ago, in «1920».",
    ]),
    ("queue trend?", [TREND], [
        "It rose from 120 to 1,742 in 6h, and is down 35.5 since 09:10.",
        "It rose by «1,622», or «14.5x».",
    ]),
    ("Is anything down?", [NO_DATA], [
        "No series matched in the last 5 minutes: 0 targets are down.",
        "Uptime is «100%».",
        "CPU use is «0%».",
        "«3» targets are down.",
    ]),
    ("Is the CPU high?", [FAILED], ["Prometheus answered 503, so I cannot tell.", "The CPU is at «85%»."]),
    ("How long to copy 2 TB at 150 MB/s?", [COPY], [
        "3.7 hours for 2 TB at 150 MB/s.",
        "About 3 hours and 42 minutes, or 222 minutes.",
        "Just under 4 hours.",
        "大约3小时42分钟。",
        "«3 hours and 7 minutes».",
        "«3.7 minutes».",
    ]),
    ("Is db-1 above 80% CPU?", [step("db-1 is using 87.5% of its CPU.", {"used_percent": 87.5})], [
        "Yes: 87.5%, above the 80% limit.",
        "Yes, 88%.",
        "One moment: no one is on call, and it runs 24/7 on EC2 with S3 and HTTP/2.",
        "是的，十分繁忙，建议进一步排查，万一持续请第一时间扩容。",
        "请看一下，有一些进程一直占用，这一点需要注意，千万不要重启。",
        "Yes, «7.5» percentage points above.",
    ]),
    ("uptime", [step(" 15:42:07 up 12 days,  3:45,  2 users,  load average: 0.08, 0.03, 0.01")], [
        "Up 12 days, 3 hours and 45 minutes (12 days, 3:45), with 2 users and a load of 0.08.",
        "Up for 12 days.",
        "Up for «12 days and 9 hours».",
    ]),
    ("queues?", [step('{"queues": ["a", "b", "c", "d"]}')], ["There are 4.", "There are «5»."]),
    ("services?", [step("nginx, redis, cron")], ["3 services run."]),
    ("2的100次方", [calculation("2**100", 2**100, 2**100)], [f"{2**100:,}，约1.27×10^30", "«1.37e30»"]),
    ("versions?", [step("kubelet v1.28.3, nginx/1.24.0, go1.21.5 on ip-10-0-3-17.ec2.internal (fe80::1:2)")], [
        "Kubernetes 1.28.3 (so 1.28), nginx 1.24.0 and Go v1.21.5, on ip-10-0-3-17 at fe80::1:2.",
        "Kubernetes «1.29.0», at «fe80::1:3».",
    ]),
    ("slow?", [step("took=2.5s size=1.2Gi cpu=250m temp=71°C cost=$1,204.50 rate=1.5e-3 rx=940Mbps lag=00:02:15")], [
        "It took 2500 ms and 1.2 GiB, with 250 millicores, at 71 °C, for $1204.5.",
        "The rate is 0.0015, and the link carries 940 Mbit/s, or 117.5 MB/s.",
        "The lag is 2 minutes 15 seconds, or 135 s.",
        "It is at «75»°C, and the link carries «940 MB»/s.",
    ]),
    ("磁盘还剩多少？", [step("磁盘 /data 已用 71.5%，剩余 142.5 GiB，共 500 GiB。")], [
        "/data 还剩约一百四十GB，已用七成左右。",
        "剩余142.5个G，可用28.5%，不到三分之一。",
        "**结论**：\n1. 已用 71.5%\n2. 剩余 142.5 GiB\n\n### 3. 建议\n暂无。",
        "剩余«一百二十GB»。",
    ]),
    ("How much memory is free?", [], ["You have «8 GB» free.", "I cannot tell.", "Today is 2025-03-14."]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("question", "steps", "marked"),
    [pytest.param(question, steps, one, id=one) for question, steps, answers in CASES for one in answers],
)
def test_just_the_invented_figures_are_flagged(question, steps, marked):
    answer = re.sub("[«»]", "", marked)
    assert unverified(answer, question, steps, TODAY) == re.findall("«(.*?)»", marked)


def test_a_figure_cannot_be_made_true_by_passing_it_through_a_tool():
    echo = calculation("73.4", "73.4", 73.4)
    assert unverified("The CPU is at 73.4%.", "cpu?", [echo], TODAY) == ["73.4%"]
    constant = step("The value is 73.4.", {"value": 73.4, "series": 1}, query="vector(73.4)")
    assert unverified("The CPU is at 73.4%.", "cpu?", [constant], TODAY) == ["73.4%"]


def test_a_calculation_on_observed_figures_counts():
    steps = [DAY, calculation("81.9 - 54.6", "27.3", 27.3)]
    assert unverified("The peak is 27.3 points above the mean.", "?", steps, TODAY) == []


def test_arithmetic_on_the_models_own_numbers_stands_with_a_warning():
    steps = [calculation("16*8*24", "3072", 3072)]
    assert unverified("3072.", "Work it out.", steps, TODAY) == []
    (warning,) = assumptions("Work it out.", steps, TODAY)
    assert warning.startswith("calculator(expression=16*8*24) uses 16, which no tool gave")
    assert assumptions("What is 16 times 8 times 24?", steps, TODAY) == []


def test_the_steps_that_an_answer_rests_on():
    steps = [MEMORY, KOKORO, CLOCK, calculation("2025 - 1914", "111", 111)]
    assert supporting("It was 111 years ago.", steps) == [1, 2, 3]
    assert supporting("41.2% is used.", steps) == [0]


PIECES = [
    *"0 1 7 12 59 2024 1e999 999999999999999999999 . , : - / % ( ) ` GB k m h days PM Oct May".split(),
    *"ago last one twenty hundred point about free 年 月 日 点 分 十 万 两 百分之 ٣ ² ５ K ſ".split(),
    *(" ", " ", "\n", "```", "9" * 400),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30)


@given(texts, texts, texts)
def test_whatever_is_flagged_is_written_in_the_answer(answer, question, observation):
    flagged = unverified(answer, question, [step(observation, query=question)], TODAY)
    assert all(figure and figure in answer for figure in flagged)
    assert all(len(spelling) == len(answer) for spelling in spellings(answer))


@given(texts)
def test_figures_come_in_order_and_never_overlap(text):
    places = [place for figure in figures_in(text, every_word=True) for place in figure.span]
    assert places == sorted(places)


@given(st.floats(0.1, 100), st.integers(1, 1 << 50), st.integers(0, 2))
def test_a_value_supports_itself_however_it_is_rounded(percent, size, places):
    seen = [step("See the values.", {"used_percent": percent, "free_bytes": size})]
    answer = f"{percent:.{places}f}% is used; {amounts.size(size)} ({size:,} bytes) is free."
    assert unverified(answer, "?", seen, TODAY) == []


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_another_percentage_is_never_supported(seen, claimed):
    observation = step(f"db-1 is using {seen / 10}% of its CPU.", {"used_percent": seen / 10})
    flagged = unverified(f"db-1 is using {claimed / 10}%.", "cpu on db-1?", [observation], TODAY)
    assert bool(flagged) == (seen != claimed)
