"""The word files, and what reads them."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from opsagent.language import vocabulary


@pytest.mark.parametrize("language", vocabulary.languages())
def test_a_section_read_alone_is_as_in_the_whole_file(language):
    text = (vocabulary.FOLDER / f"{language}.yaml").read_text(encoding="utf-8")
    whole = yaml.load(text, yaml.BaseLoader)
    assert re.findall(r"^(\w+):", text, re.MULTILINE) == list(whole)
    assert {top: vocabulary._parsed(language, top) for top in whole} == whole


def test_languages_are_merged_or_taken_alone():
    assert vocabulary.words("times.now")[:2] == ("now", "现在")
    assert vocabulary.words("times.now", "zh") == ("现在",)
    assert vocabulary.words("clock.here", "zh") == ()
    assert {"today", "昨天"} <= set(vocabulary.listed("times.days_back"))
    assert {"no", "on", "off"} <= set(vocabulary.words("runbooks.filler"))
    assert [vocabulary.language_of(text) for text in ("db-1 慢吗", "café", "")] == ["zh", "en", "en"]


def test_a_misspelt_section_is_an_error():
    with pytest.raises(LookupError, match=r"times\.nwo"):
        vocabulary.words("times.nwo")


def test_a_third_language_is_one_more_file(tmp_path):
    folder = shutil.copytree(vocabulary.FOLDER, tmp_path / "data")
    (folder / "de.yaml").write_text("units: {seconds 3600: stunden}\ntimes:\n  days_back: {1: gestern}\n")
    script = f"""
import datetime, pathlib
from opsagent.language import vocabulary
vocabulary.FOLDER = pathlib.Path({str(folder)!r})
from opsagent.language import times
print(times.parse_duration("2 Stunden"), times.parse_date("gestern", datetime.date(2025, 3, 1)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "7200.0 2025-02-28\n"
