"""`values` is derived from the readings that a tool names."""

from dataclasses import replace

from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Result

HOST = Entity("host", "db-1")
USED = Reading(HOST, "memory_used", 41.256, "percent")
VERSION = Reading(HOST, "version", "6.1")


def test_values_are_the_named_readings_that_are_numbers():
    result = Result("", named={"used_percent": USED, "value": USED, "version": VERSION, "swap": None})
    assert result.values == {"used_percent": 41.256, "value": 41.256}
    assert result.readings == [USED, VERSION]


def test_the_order_of_the_readings_stays():
    assert Result("", readings=[VERSION, USED], named={"used_percent": USED}).readings == [VERSION, USED]


def test_a_copy_keeps_its_values_and_gains_no_readings():
    copy = replace(Result("", named={"used_percent": USED}), readings=[VERSION])
    assert (copy.values, copy.readings) == ({"used_percent": 41.256}, [VERSION])


def test_a_tool_may_still_give_values_alone():
    assert Result("", {"depth": 3}).values == {"depth": 3}
