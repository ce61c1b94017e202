"""The embedded model's two engines, 8-bit ONNX and Q4_0 on llama.cpp: python -m bench.engines

They take turns at the three prompts of one question, each time in a new worker, as a command would.
"""

import argparse
import json
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.models.base import Prompt
from opsagent.models.embedded import EmbeddedModel, pull
from tests.support.gguf_model import convert, download

TOOLS = {
    "query_cpu_usage": "How busy the processors of a host are, in percent, now or on a past day.",
    "query_mem_usage": "How much memory a host uses and has free, now or on a past day.",
    "query_disk_usage": "How full each filesystem of a host is, now or on a past day.",
}
PARAMS = {
    "host": {"type": "string", "pattern": "^[a-z0-9.-]+$", "maxLength": 40},
    "date": {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d$"},
}


def record(properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def chat(system, *turns):
    return [
        {"role": "system", "content": system},
        *(
            {"role": "assistant" if index % 2 else "user", "content": text}
            for index, text in enumerate(turns)
        ),
    ]


def question(host):
    """Two calls held to a schema, then an answer in free text."""
    schema = {"anyOf": [record({"tool": {"const": name}, "params": record(PARAMS)}) for name in TOOLS]}
    listing = "\n".join(f"{name}(host, date): {text}" for name, text in TOOLS.items())
    example = (
        "Question: How full was the disk of db-3 on 2023-05-17?",
        json.dumps({"tool": "query_disk_usage", "params": {"host": "db-3", "date": "2023-05-17"}}),
    )
    parts = f"How busy was the CPU of {host} on 2024-10-01?", f"Memory use of {host} on 2024-10-01?"
    calls = [
        Prompt(chat("Choose the tool that answers the question. Reply in JSON.", *example, text), schema)
        for text in (f"{part}\nTools:\n{listing}\nQuestion: {part}" for part in parts)
    ]
    facts = (
        f"Facts: On 2024-10-01 the CPU of {host} was 41.7% busy and its memory was 63.2% used.\n"
        f"Question: What were the CPU and memory use of {host} that day?"
    )
    return [*calls, Prompt(chat("Answer in one sentence, from the facts alone.", facts), max_tokens=50)]


def ask(name, host, threads):
    """Seconds with loading, the worker's resident MB, uncached prompt tokens and generated tokens."""
    started = time.monotonic()
    with closing(EmbeddedModel(name, threads=threads)) as model:
        replies = [model.complete(prompt, Deadline.after(600)) for prompt in question(host)]
        return (
            time.monotonic() - started,
            sum(worker.memory_info().rss for worker in psutil.Process().children()) / 1e6,
            sum(reply.prompt_tokens - reply.cached_tokens for reply in replies),
            sum(reply.completion_tokens for reply in replies),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=load_config().settings.model.defaults.smaller, help="a SmolLM2")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int, help="by default, the cores that are free")
    args = parser.parse_args()
    pull(args.model, print)
    with tempfile.TemporaryDirectory() as scratch:
        gguf = Path(scratch) / "q4_0.gguf"
        convert(download(args.model), gguf, "Q4_0")
        engines = {"ONNX int8": args.model, "llama.cpp Q4_0": str(gguf)}
        # The first round fills the page cache and stores the prompts' fixed beginnings.
        _, *rounds = (
            [ask(name, f"web-{run + 11}", args.threads) for name in engines.values()]
            for run in range(args.runs + 1)
        )
    medians = [[*map(median, zip(*its, strict=True))] for its in zip(*rounds, strict=True)]
    print(f"Medians of {args.runs}    seconds  resident MB  uncached tokens  generated")
    for label, (seconds, resident, uncached, generated) in zip(engines, medians, strict=True):
        print(f"{label:15} {seconds:7.1f} {resident:12.0f} {uncached:16.0f} {generated:10.0f}")
    print(f"llama.cpp takes {medians[1][0] / medians[0][0]:.2f} times as long.")


if __name__ == "__main__":
    main()
