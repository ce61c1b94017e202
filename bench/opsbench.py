"""How often k8s_problems ranks the right object and cause first, on faults recorded by Cloud-OpsBench.

Usage: python -m bench.opsbench [tuning|other|all] [DATA]

DATA holds the recordings and their replay.py, and is ../shared/data/cloud-opsbench by default. A seed splits the
cases in two. The tool runs in this process, with the kubectl on PATH, against the replay on loopback.
"""

import importlib
import json
import random
import sys
import tempfile
from pathlib import Path

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.tools.builtin.kubernetes.problems import k8s_problems
from opsagent.tools.context import Context
from tests.support import needs

SEED, TUNING = 13, 56


def findings(replay, case):
    with replay.Replay(case) as cluster, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.yaml")
        file.write_text(json.dumps({"kubernetes": {"kubeconfig": str(cluster.kubeconfig)}}))
        config = load_config(file)
        config.env["KUBECACHEDIR"] = folder
        result = k8s_problems(Context(config, Deadline.after(60), None), case["namespace"])
    return [one.to_json() for one in result.findings]


def main(part="all", data=needs.ROOT.parent / "shared/data/cloud-opsbench"):
    sys.path.insert(0, str(data))
    sys.dont_write_bytecode = True
    replay = importlib.import_module("replay")
    ids = sorted(case["id"] for case in replay.load())
    random.Random(SEED).shuffle(ids)
    chosen = {"tuning": ids[:TUNING], "other": ids[TUNING:], "all": ids}[part]
    right = total = 0
    for case in (case for case in replay.load() if case["id"] in chosen):
        found = findings(replay, case)
        total += len(found)
        if found and all(replay.score(case, found[0])):
            right += 1
        else:
            print(f"{case['id']}: wanted {case['truth']}; got {found[0]['summary'] if found else 'nothing'}")
    print(f"top-1 on {part}: {right} of {len(chosen)} ({right / len(chosen):.0%}); findings in all: {total}")


if __name__ == "__main__":
    main(*sys.argv[1:])
