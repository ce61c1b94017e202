"""How often the shortlist puts the right tool first, and the fit of its weights.

`python -m bench.shortlist [--fit] [-v]`. The figure is cross-validated: each set of user tools is scored with
weights that were fitted without it. `--fit` then fits on all, and rewrites the weights that ship.
"""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opsagent.agent import guided
from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.guided.shortlist import Shortlist
from opsagent.config import yamlfile
from opsagent.config.loading import load_config
from opsagent.models.embedded import Embedder
from opsagent.tools.declaration import Tool
from opsagent.tools.loader import load_tools
from tests.support.fleet import HOSTS

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "evals" / "routing"
WEIGHTS = Path(guided.__file__).with_name("weights.toml")
SHRINKAGE = 0.02


@dataclass
class Case:
    group: str
    question: str
    tools: list[str]
    """Those that were ranked, and last "-" for none."""
    signs: list[dict[str, float]]
    right: set[str]


def shortlists(embedder=True):
    config = load_config(ROOT / "config.yaml")
    embed = None
    if embedder:
        model = Embedder(config.settings.model.defaults.embedder, print)
        model.pull()
        embed = model.embed
    built_in = load_tools(config).tools
    sets = {path.stem[3:]: yamlfile.load_all(path, Tool, {}) for path in sorted(DATA.glob("set*.yaml"))}
    return {
        group: Shortlist(built_in | {tool.name: tool for tool in tools}, embed)
        for group, tools in {"0": [], **sets}.items()
    }


def labelled():
    lines = (DATA / "questions.txt").read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


def cases(lists):
    """The questions that ask for one thing. For a chain, either of its tools is right."""
    for group, question, calls in labelled():
        needs = [set(re.findall(r"(?:^\^?| / \^?)(\w+|-)", call)) for call in calls.split(" ; ")]
        if len({frozenset(need) for need in needs}) == 1 or "^" in calls:
            shortlist = lists[group]
            ranked = shortlist.rank(Phrase.of(shortlist.lexicon.respell(question), HOSTS))
            tools = [*(match.tool.name for match in ranked), "-"]
            yield Case(group, question, tools, [*(match.signs for match in ranked), {}], set().union(*needs))


def arrays(some, names):
    width = max(len(case.tools) for case in some)
    signs = np.zeros((len(some), width, len(names)))
    real, right = np.zeros((2, len(some), width), bool)
    for n, case in enumerate(some):
        signs[n, : len(case.tools)] = [[one.get(name, 0) for name in names] for one in case.signs]
        real[n, : len(case.tools)] = True
        right[n, : len(case.tools)] = [tool in case.right for tool in case.tools]
    return signs, real, right


def fit(some, names):
    """Softmax regression, by Newton's method."""
    signs, real, right = arrays(some, names)
    weights = np.zeros(len(names))
    for _ in range(25):
        scores = signs @ weights
        odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * real
        chosen, wanted = (part / part.sum(axis=1, keepdims=True) for part in (odds, odds * right))
        gradient = np.einsum("nt,nts->s", chosen - wanted, signs) + SHRINKAGE * weights
        centred = (signs - np.einsum("nt,nts->ns", chosen, signs)[:, None]).reshape(-1, len(names))
        curvature = centred.T @ (centred * chosen.reshape(-1, 1)) + SHRINKAGE * np.eye(len(names))
        weights -= 0.7 * np.linalg.solve(curvature, gradient)
    return weights


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.shortlist", description=__doc__)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("-v", action="store_true", help="list the misses")
    options = parser.parse_args()
    every = list(cases(shortlists()))
    names = list(every[0].signs[0])
    tally = {"right": 0, "declined, though a tool fits": 0, "a wrong tool": 0, "a tool, though none fits": 0}
    for group in sorted({case.group for case in every}):
        weights = fit([case for case in every if case.group != group], names)
        some = [case for case in every if case.group == group]
        signs, real, _ = arrays(some, names)
        for case, scores in zip(some, np.where(real, signs @ weights, -np.inf), strict=True):
            first = case.tools[scores.argmax()]
            kind = 0 if first in case.right else 1 if first == "-" else 3 if "-" in case.right else 2
            tally[list(tally)[kind]] += 1
            if kind and options.v:
                print(f"{group} {case.question} -> {first} ({scores.max():.1f}), not {sorted(case.right)}")
    for outcome, count in tally.items():
        print(f"{outcome}: {count} of {len(every)} ({count / len(every):.1%})")
    if options.fit:
        rows = [f"{name} = {weight:.2f}" for name, weight in zip(names, fit(every, names), strict=True)]
        heading = "# What each sign in shortlist.py counts for. Written by `python -m bench.shortlist --fit`."
        WEIGHTS.write_text("\n".join([heading, *rows, ""]))


if __name__ == "__main__":
    main()
