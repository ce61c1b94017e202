"""The faults and the quiet periods, which are data. README.md describes their keys."""

from functools import cache
from pathlib import Path

import yaml

HERE = Path(__file__).parent


@cache
def load(name):
    """`tuning`, `held-out` or `quiet`: its cases by id."""
    (cases,) = yaml.safe_load((HERE / f"{name}.yaml").read_text(encoding="utf-8")).values()
    return {case["id"]: case for case in cases}


def everything():
    return load("tuning") | load("held-out") | load("quiet")
