"""What exact products cost where the CPU's would overflow: python -m bench.overflow

One model, converted both ways, reads a text and then takes single tokens, on one thread. On a CPU that overflows,
the first row is the fast and wrong way. Elsewhere it is the way that is used.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
from llguidance import LLTokenizer

from opsagent.models.embedded import overflow
from opsagent.models.embedded.install import convert_llama
from opsagent.models.embedded.llama import Llama
from tests.support.gguf_model import download

WAYS = {
    "signed weights, as they are": ("signed", False),
    "signed weights, in halves": ("signed", True),
    "unsigned weights": ("unsigned", True),
}


def measure(llama, tokens):
    """The perplexity of the text, and the least CPU seconds to read 64 tokens and to take 8 single ones."""
    logits = llama.feed(tokens[:-1], keep=len(tokens) - 1).astype(np.float64)
    losses = np.logaddexp.reduce(logits, axis=1) - logits[np.arange(len(logits)), tokens[1:]]
    reading, writing = [], []
    for _ in range(5):
        llama.tokens, began = [], time.process_time()
        llama.feed(tokens[:64])
        reading.append(time.process_time() - began)
        for token in tokens[64:72]:
            llama.feed([token])
        writing.append(time.process_time() - began - reading[-1])
    return np.exp(losses.mean()), min(reading), min(writing)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    name = parser.parse_args().model
    text = (Path(__file__).parents[1] / "LICENSE").read_text()
    print(f"This CPU's products {'overflow' if overflow.overflows() else 'are exact'}.")
    with tempfile.TemporaryDirectory() as scratch:
        source = download(name)
        for kind in ("signed", "unsigned"):
            Path(scratch, kind).mkdir()
            with patch.object(overflow, "overflows", return_value=kind == "unsigned"):
                convert_llama(source, Path(scratch, kind), lambda _: None)
        tokens = LLTokenizer(str(source / "tokenizer.json")).tokenize_str(text)
        first = None
        for way, (kind, overflows) in WAYS.items():
            with patch.object(overflow, "overflows", return_value=overflows):
                perplexity, *times = measure(Llama(Path(scratch, kind), threads=1), tokens)
            first = first or times
            reading, writing = (now / then for now, then in zip(times, first, strict=True))
            print(f"{way}: perplexity {perplexity:.3f}, reading {reading:.2f}x, writing {writing:.2f}x")


if __name__ == "__main__":
    main()
