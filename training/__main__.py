"""Makes the embedded model's adapter. README.md says how to use each command."""

import argparse
import json
import math
import sys
from collections import Counter
from pathlib import Path
from typing import get_args

from opsagent.config.loading import load_config
from opsagent.core.errors import OpsagentError
from opsagent.core.records import Run
from opsagent.models.base import Job
from opsagent.models.embedded.catalog import adapter_path
from opsagent.service import Service
from training import corpus, recording


def check(given: argparse.Namespace) -> int:
    complaints: list[str] = []
    files = given.files or sorted(corpus.EPISODES.rglob("*.txt"))
    sites = [site for file in files for site in corpus.read(file, complaints)]
    runs = list(corpus.exchanges(sites))
    tools = Counter(made.tool for run in runs for turn in run.turns for made in turn)
    print(*complaints, sep="\n", end="\n" * bool(complaints), file=sys.stderr)
    print(
        f"{sum(len(site.episodes) for site in sites)} episodes of {len(runs)} runs: "
        f"{sum(len(run.turns) > 1 for run in runs)} of several turns, "
        f"{sum(run.end == 'unable' for run in runs)} unable, "
        f"{sum(run.end == 'cut' for run in runs)} cut"
    )
    print(", ".join(f"{name} {count}" for name, count in tools.most_common() if name in corpus.bundled()))
    return 1 if complaints else 0


def record(given: argparse.Namespace) -> int:
    service = Service(load_config())
    for file in given.files:
        file.write_text(recording.filled(file.read_text("utf-8-sig"), service, given.again), "utf-8")
    return check(given)


def episode(given: argparse.Namespace) -> int:
    for name in given.runs:
        if Path(name).is_file():
            runs = [Run.from_json(json.loads(Path(name).read_bytes()))]
        else:
            runs = Service(load_config()).earlier(name)
        if not runs:
            raise OpsagentError(f"{name} is neither a file nor the id of a stored run.")
        print(*recording.episode_of(runs), "", sep="\n")
    return 0


def train(given: argparse.Namespace) -> int:
    from training.trainer import Trainer

    if given.start and not given.start.is_file():
        raise OpsagentError(f"--start: there is no file {given.start}")
    trainer = Trainer(given.base, given.job, given.folder, given.start)
    if given.minutes and given.steps:
        trainer.train(60 * given.minutes, given.steps, given.rate)
    if given.scored:
        print(f"Set aside: {trainer.score(given.scored)}")
    if given.ship:
        trainer.write(adapter_path(given.base, given.job))
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    commands = parser.add_subparsers(required=True)

    one = commands.add_parser("check", help="find faults in episodes, and count them")
    one.add_argument("files", nargs="*", type=Path)
    one.set_defaults(run=check)

    one = commands.add_parser("record", help="fill in the results of calls, by making them")
    one.add_argument("files", nargs="+", type=Path)
    one.add_argument("--again", action="store_true", help="also where a call has a result")
    one.set_defaults(run=record)

    one = commands.add_parser("episode", help="print runs as episodes")
    one.add_argument("runs", nargs="+", metavar="RUN", help="a stored run's id, or a file of `ask --json`")
    one.set_defaults(run=episode)

    one = commands.add_parser(
        "train", help="train, or go on training, and score on episodes that are set aside"
    )
    one.add_argument("folder", type=Path, help="where the work is kept")
    one.add_argument("--minutes", type=float, default=60, help="0 only scores")
    one.add_argument("--steps", type=int, default=math.inf, help="end after so many, if that is sooner")
    one.add_argument("--base", default="HuggingFaceTB/SmolLM3-3B", help="a model on the hub")
    one.add_argument("--job", choices=get_args(Job), default="answers", help="which of its adapters")
    one.add_argument("--start", type=Path, help="an adapter to begin from; by default the one that ships")
    one.add_argument("--rate", type=float, default=1e-4)
    one.add_argument("--scored", type=int, default=60, help="how many of those episodes")
    one.add_argument("--ship", action="store_true", help="put the result in the package")
    one.set_defaults(run=train)

    given = parser.parse_args()
    try:
        return int(given.run(given))
    except (OpsagentError, OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
