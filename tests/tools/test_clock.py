import time

import pytest


@pytest.mark.parametrize(
    ("typed", "zone"),
    {
        "": "Asia/Shanghai (UTC+08:00)",
        "UTC": "UTC",
        "tokyo": "Asia/Tokyo (UTC+09:00)",
        "Mumbai, India": "Asia/Kolkata (UTC+05:30)",
        "首尔时间": "Asia/Seoul (UTC+09:00)",
        "GMT-3:30": "UTC-03:30",
    }.items(),
)
def test_the_time_in_a_zone(configure, call, typed, zone):
    configure(timezone="Asia/Shanghai")
    before = int(time.time())
    step = call("clock", timezone=typed)
    assert step.observation.endswith(f" in {zone}.")
    assert before <= step.values["epoch"] <= time.time()


def test_an_unknown_zone_is_refused(call):
    step = call("clock", timezone="Tokio")
    assert step.status == "invalid" and step.observation.endswith("Did you mean Asia/Tokyo?")
