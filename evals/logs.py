"""Made-up log files, with the same lines each time, dated back from now."""

import random
from datetime import UTC, datetime, timedelta

_RECENT, _OLD = (0, 0.3), (30, 40)
# Each file's messages: how many, between how many hours ago, and the text, where # is any number.
LOGS = {
    "checkout.log": [
        (900, (0, 40), "INFO order # placed in # ms"),
        (137, _RECENT, "ERROR payment gateway timeout for order #"),
        (23, _OLD, "ERROR card declined for order #"),
        (41, _RECENT, "WARN retrying order #"),
    ],
    "postgres.log": [
        (400, (0, 40), "INFO checkpoint complete: wrote # buffers"),
        (19, _RECENT, "ERROR deadlock detected in transaction #"),
        (1, _RECENT, "FATAL could not write to WAL segment: No space left on device"),
    ],
    "auth.log": [
        (250, (0, 40), "INFO accepted publickey for deploy from 10.0.0.1 port #"),
        (64, _RECENT, "WARN failed login for admin from 203.0.113.9 port #"),
    ],
    "worker.log": [
        (600, (0, 40), "INFO job # finished in # ms"),
        (52, _RECENT, "ERROR connection refused by smtp-relay for job #"),
    ],
    "api.log": [(800, (0, 40), "INFO GET /v1/items/# served in # ms")],
    "scheduler.log": [(120, (0, 40), "INFO task # ran on time")],
}


def write(folder):
    now, chance = datetime.now(UTC), random.Random(0)
    for name, messages in LOGS.items():
        lines = [
            f"{now - timedelta(hours=chance.uniform(*hours)):%Y-%m-%dT%H:%M:%SZ} {numbered(text, chance)}\n"
            for count, hours, text in messages
            for _ in range(count)
        ]
        (folder / name).write_text("".join(sorted(lines)), encoding="utf-8")


def numbered(text, chance):
    return "".join(str(chance.randrange(2000, 9000)) if char == "#" else char for char in text)
