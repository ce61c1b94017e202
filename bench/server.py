"""The server's memory over many runs, with a scripted model: python -m bench.server [--runs N]"""

import argparse
import os
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from tests.support.model_server import ModelServer
from tests.support.serving import events_in, serving, until

CLIENTS = 10
ROUNDS = 10


def reply(body):
    n = int(body["messages"][1]["content"].split()[-1])
    call = {"tool": "calculator", "params": {"expression": f"2*{n}"}}
    return f"It is {2 * n}." if len(body["messages"]) > 2 else call


def ask(server, n):
    """Every tenth client leaves early, since that is where streams tend to leak."""
    with server.open(f"Double {n}") as response:
        events = events_in(response)
        if n % 10 == 0:
            until(events, "start")
            return "left"
        return "right" if until(events, "final")["answer"] == f"It is {2 * n}." else "wrong"


def measure(server, runs):
    process, outcomes, sizes = psutil.Process(server.process.pid), Counter(), []
    print("runs  RSS MiB  threads  open files")
    for n in range(ROUNDS):
        numbers = range(runs * n // ROUNDS, runs * (n + 1) // ROUNDS)
        with ThreadPoolExecutor(CLIENTS) as pool:
            outcomes.update(pool.map(lambda number: ask(server, number), numbers))
        server.wait_for_active(0)
        sizes.append(process.memory_info().rss / 2**20)
        print(f"{numbers.stop:4}  {sizes[-1]:7.1f}  {process.num_threads():7}  {process.num_fds():10}")
    print(f"Outcomes: {dict(outcomes)}")
    print(f"Memory after the last run, to that after the first tenth: {sizes[-1] / sizes[0]:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, ModelServer(reply) as model:
        os.environ["OPSAGENT_CONFIG"] = config = f"{folder}/config.yaml"
        with open(config, "w", encoding="utf-8") as file:
            file.write(f"model: {{base_url: '{model.url}', name: scripted}}\nstate_dir: state\n")
        with serving() as server:
            measure(server, runs)


if __name__ == "__main__":
    main()
