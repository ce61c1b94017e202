"""Scores masking: python -m evals.secrets SET [--half tuning|unseen] [--show]"""

import argparse

from evals.secrets import cases, leaks, unmarked
from opsagent.core.masking import Redactor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("set", choices=["first", "second", "third", "fourth", "review"])
parser.add_argument("--half", choices=["tuning", "unseen"])
parser.add_argument("--show", action="store_true", help="print each failure")
options = parser.parse_args()

mask = Redactor().text
prefix = "" if options.set == "first" else f"{options.set}-"
forms, harmless = cases(f"{prefix}forms", options.half), cases(f"{prefix}harmless", options.half)
leaked = [case for case in forms if leaks(case, mask(unmarked(case)))]
changed = [case for case in harmless if mask(case) != case]
for label, failures, total in (("leak", leaked, len(forms)), ("over-masked", changed, len(harmless))):
    print(f"{label}: {len(failures)} of {total} ({len(failures) / total:.1%})")
    for case in failures if options.show else []:
        print(f"  {case!r}\n    {mask(unmarked(case))!r}")
