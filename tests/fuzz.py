"""Coverage-guided fuzzing of our parsers. After `pip install atheris`:

    python -m tests.fuzz replies|placeholders|times|calculator|figures|secrets -max_total_time=30

Any exception but the parser's own refusal is a finding, and so is an input that takes two seconds.
"""

import json
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import atheris

with atheris.instrument_imports(include=["opsagent"]):
    from opsagent.core.errors import ToolError
    from opsagent.core.masking import Redactor
    from opsagent.core.records import Step, to_json
    from opsagent.evidence.claims import unverified
    from opsagent.language import times
    from opsagent.models.protocol.parse import Calls, parse
    from opsagent.tools.builtin.calculator import calculate
    from opsagent.tools.placeholders import fill, names_in

NOW = datetime(2025, 3, 14, 12, tzinfo=UTC)


def replies(text):
    if isinstance(decision := parse(text, ["clock"]), Calls):
        assert all(to_json(call.params) for call in decision.calls)


def placeholders(text):
    assert fill(text, ["a"], {"a": "\0"}).count("\0") == text.count("\0") + len(names_in(text, ["a"]))


def moments(text):
    times.find_dates(text), times.find_durations(text)
    for read, *context in ((times.parse_duration,), (times.parse_date, NOW.date()), (times.parse_time, NOW)):
        with suppress(ValueError):
            read(text, *context)


def calculator(text):
    with suppress(ToolError):
        json.dumps(
            calculate(SimpleNamespace(config=SimpleNamespace(now=lambda: NOW)), text).values, allow_nan=False
        )


def figures(text):
    answer, _, seen = text.partition("|")
    steps = [Step("", "tool", {"query": seen[:20]}, "ok", seen, {"used_percent": 41.2})]
    assert all(figure in answer for figure in unverified(answer, seen[-20:], steps, NOW.date()))


# Regular expressions give the fuzzer no coverage to follow, so each target starts from inputs that match.
TARGETS = {
    "replies": (
        replies,
        [
            '```json\n[{"tool": "clock", "params": {"a": [1.5, null]}}]```',
            "<think>a</think>Action: clock: 1\nPAUSE",
            "{'answer': 'a'}",
        ],
    ),
    "placeholders": (placeholders, ["a {{ a }} {{.B}} {{{a}}}"]),
    "times": (
        moments,
        [
            "now-1h30m",
            "Feb 29, 2024 at 3:15pm",
            "2024-10-01T12:00+02:00",
            "上周五",
            "9 days ago",
            "1727740800",
        ],
    ),
    "calculator": (
        calculator,
        [
            "2 TB / (150 MB/s) to hours",
            "round(max(1e3, 5!)^2 % 7, 2) + 15%",
            "2024-10-01 + 3 months - now",
            "9 C * 2 km^2 // 3 F",
            "mean(1 s, 2 min) ** 0.5",
        ],
    ),
    "figures": (
        figures,
        [
            "about 1,742.5 GB, 3 days 4h, v1.2.3, 2:35 PM|41% on Oct 1, 2024, 1e9",
            "百分之四十一点五，10月1日|up 2 days, 3:45 fe80::1 a_ms=5",
        ],
    ),
    "secrets": (Redactor().text, ['password="a b" --token c db://u:p@h Authorization: Bearer a1 mysql -pa']),
}

if __name__ == "__main__":
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(tempfile.mkdtemp(prefix="opsagent-fuzz-"))
    for n, seed in enumerate(seeds):
        (corpus / str(n)).write_text(seed, encoding="utf-8")
        target(seed)  # so that no import counts against the time limit
    flags = ["-timeout=2", "-max_len=300", f"-artifact_prefix={corpus}/", *sys.argv[2:], str(corpus)]
    atheris.Setup([sys.argv[0], *flags], lambda data: target(data.decode(errors="replace")))
    atheris.Fuzz()
