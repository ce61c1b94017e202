"""Scores masking: python -m evals.secrets tuning|unseen|second|third|fourth [--show]"""

import argparse

from evals.secrets import cases, leaks, unmarked
from opsagent.core.masking import Redactor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("part", choices=["tuning", "unseen", "second", "third", "fourth"])
parser.add_argument("--show", action="store_true", help="print each failure")
options = parser.parse_args()

mask = Redactor().text
if options.part not in ("tuning", "unseen"):
    forms, harmless = cases(f"{options.part}-forms"), cases(f"{options.part}-harmless")
else:
    forms, harmless = cases("forms", options.part), cases("harmless", options.part)
leaked = [case for case in forms if leaks(case, mask(unmarked(case)))]
changed = [case for case in harmless if mask(case) != case]
for label, failures, total in (("leak", leaked, len(forms)), ("over-masked", changed, len(harmless))):
    print(f"{label}: {len(failures)} of {total} ({len(failures) / total:.1%})")
    for case in failures if options.show else []:
        print(f"  {case!r}\n    {mask(unmarked(case))!r}")
