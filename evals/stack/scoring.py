"""What the scorers share: their options, and running the real command against a stack."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from evals.stack import recording


def options(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="ID", help="all by default")
    parser.add_argument("--held-out", action="store_true", help="score the held-out set, and show no details")
    parser.add_argument(
        "--opsagent", type=installed, help="another build's command, in place of this checkout's"
    )
    parser.add_argument(
        "--recordings", type=Path, default=recording.FOLDER, help="a folder of other recordings"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="show what opsagent said of each")
    return parser


def installed(command):
    if not (path := shutil.which(command)):
        raise argparse.ArgumentTypeError(f"{command} is no program")
    return os.path.abspath(path)


def chosen(parser, args, cases):
    if args.held_out and args.verbose:
        parser.error("--verbose would give the held-out set away")
    if unknown := set(args.only) - {case["id"] for case in cases}:
        parser.error(f"not in this set: {', '.join(sorted(unknown))}")
    return [case for case in cases if case["id"] in args.only or not args.only]


def opsagent(site, program, *words, variables=None):
    """Its JSON, with the key `exit` added. Where it printed none, `text` is what it complained of."""
    argv = [program] if program else [sys.executable, "-m", "opsagent"]
    own = {"KUBECONFIG": str(site.root / "no-kubeconfig")} | site.variables | (variables or {})
    done = subprocess.run(
        site.command(*argv, *words, "--json"),
        env=os.environ | own,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    try:
        return json.loads(done.stdout) | {"exit": done.returncode}
    except ValueError:
        return {"exit": done.returncode, "text": done.stderr.strip()[-300:]}


def names(entity):
    """What an entity is called, and what holds it."""
    return [entity["name"], *entity.get("aliases", []), *names(entity.get("within"))] if entity else []
