"""Trains an adapter for so long, keeping its work so that it can go on later."""

import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from random import Random

import torch
from huggingface_hub import snapshot_download
from llguidance import LLTokenizer
from torch import Tensor
from torch.nn import functional

from opsagent.models.base import Job
from opsagent.models.embedded import adapter_file
from opsagent.models.embedded.catalog import adapter_path
from opsagent.models.embedded.llama_config import LlamaConfig
from opsagent.models.embedded.reuse import common_length
from training.network import DEVICE, TYPE, Adapter, Cache, Network
from training.samples import Listing, Said
from training.syllabus import Lesson, Syllabus

_RANK, _SCALE = 8, 4.0
_SHARE_UNADAPTED = 2 / 9
"""Of the layers, from the bottom."""
_STEP_TOKENS = 420
_WARMING_STEPS = 10
_LESSONS_MIXED = 4
_REPORT_SECONDS = 120
_MOST_WORKERS = 2


@dataclass
class Sample:
    cache: Cache
    tokens: list[int] = field(default_factory=list)
    replies: list[range] = field(default_factory=list)
    """Where in `tokens` the taught ones are."""


class Trainer:
    def __init__(self, base: str, job: Job, folder: Path, start: Path | None) -> None:
        source = Path(snapshot_download(base, allow_patterns=["model*.safetensors", "*.json"]))
        config = LlamaConfig.read(source)
        self._tokenizer = LLTokenizer(
            str(source / "tokenizer.json"), config.vocabulary, config.end_tokens, slices=[]
        )
        self._network = Network(source, round(config.layers * _SHARE_UNADAPTED))
        self._stems: dict[str, tuple[list[int], Cache]] = {}
        self._job = job
        self._kept = folder / "state.pt"
        self._lock = threading.Lock()
        self._marks = Counter[str]()
        self._seen = Counter[str]()
        self._weights = self._first_weights(start or adapter_path(base, job))
        self._mean = {name: weight.clone() for name, weight in self._weights.items()}
        """Of the checkpoints, which is what is scored and written. Steps this small leave any one of them noisy."""
        self._checkpoints = 0
        self._optimiser = torch.optim.AdamW(
            self._weights.values(), 0, (0.9, 0.98), weight_decay=0.01, fused=True
        )
        if self._kept.exists():
            kept = torch.load(self._kept, DEVICE)
            for name, weight in self._weights.items():
                weight.copy_(kept["weights"][name])
            self._mean, self._checkpoints = kept["mean"], kept["checkpoints"]
            self._optimiser.load_state_dict(kept["optimiser"])
            self._seen.update(kept["seen"])

    def train(self, seconds: float, steps: float, rate: float) -> None:
        """Each worker has one core and steps by itself, so a busy core holds up only its own. Ctrl-C ends it early."""
        began, stop, taken = time.monotonic(), threading.Event(), count()
        signal.signal(signal.SIGINT, lambda *_: stop.set())
        cores = os.cpu_count() or 1
        workers = min(cores, _MOST_WORKERS) if DEVICE.type == "cpu" else 1
        syllabus, choosing = Syllabus(self._seen, self._job), threading.Lock()

        def work() -> None:
            torch.set_num_threads(cores // workers)
            while True:
                with choosing:
                    lessons = syllabus.lessons(_LESSONS_MIXED)
                for batch in self._batches(lessons):
                    step = next(taken)
                    done = max((time.monotonic() - began) / seconds, step / steps)
                    if done >= 1 or stop.is_set():
                        return
                    self._step(batch, rate * min((step + 1) / _WARMING_STEPS, 1, (1.03 - done) / 0.6))

        with ThreadPoolExecutor(workers) as pool:
            running = [pool.submit(work) for _ in range(workers)]
            for one in running:
                one.add_done_callback(lambda _: stop.set())
            while not stop.wait(_REPORT_SECONDS):
                with choosing:
                    self._keep()
                print(f"{(time.monotonic() - began) / 60:.0f} min: {self._report()}", flush=True)
        self._keep()
        for one in running:
            one.result()

    @torch.no_grad()
    def score(self, episodes: int) -> str:
        self._marks.clear()
        for lesson in Syllabus(Counter(), self._job).test(episodes):
            for batch in self._batches([lesson]):
                self._loss(batch, self._working_copy(self._mean))
        return self._report()

    def write(self, path: Path) -> None:
        weights = {key: weight.cpu().numpy() for key, weight in self._mean.items()}
        pairs = {
            name: (weights[f"{name}.down"], weights[f"{name}.up"] * _SCALE) for name in self._network.shapes
        }
        adapter_file.write(path, pairs)

    def _first_weights(self, start: Path) -> dict[str, Tensor]:
        torch.manual_seed(0)
        old, weights = adapter_file.read(start) if start.exists() else {}, {}
        for name, (outputs, inputs) in self._network.shapes.items():
            new = torch.randn(_RANK, inputs) / inputs**0.5, torch.zeros(_RANK, outputs)
            down, up = map(torch.tensor, old[name]) if name in old else new
            weights |= {f"{name}.down": down.to(DEVICE), f"{name}.up": up.to(DEVICE) / _SCALE}
        return weights

    def _working_copy(self, weights: dict[str, Tensor]) -> Adapter:
        with self._lock:
            return {
                name: (
                    weights[f"{name}.down"].to(TYPE, copy=True).requires_grad_(),
                    (weights[f"{name}.up"] * _SCALE).to(TYPE).requires_grad_(),
                )
                for name in self._network.shapes
            }

    def _step(self, batch: list[Sample], rate: float) -> None:
        adapter = self._working_copy(self._weights)
        self._loss(batch, adapter).backward()
        with self._lock:
            for name, (down, up) in adapter.items():
                self._weights[f"{name}.down"].grad = down.grad.float()
                self._weights[f"{name}.up"].grad = up.grad.float() * _SCALE
            torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.step()

    def _loss(self, batch: list[Sample], adapter: Adapter) -> Tensor:
        places, taught, start = [], [], 0
        for sample in batch:
            places += [start + at - 1 for reply in sample.replies for at in reply]
            taught += [sample.tokens[at] for reply in sample.replies for at in reply]
            start += len(sample.tokens)
        logits = self._network.logits([(one.cache, one.tokens) for one in batch], adapter, places)
        right = torch.tensor(taught, device=DEVICE)
        loss = functional.cross_entropy(logits, right, reduction="sum")
        hits = iter(
            (logits.argmax(-1) == right).split([len(reply) for one in batch for reply in one.replies])
        )
        with self._lock:
            self._marks.update(tokens=start, taught=len(taught), loss=round(1000 * loss.item()))
            for kind in ("later" if n else "first" for one in batch for n in range(len(one.replies))):
                self._marks.update({kind: 1, f"{kind} exact": int(next(hits).all())})
        return loss / 100

    def _report(self) -> str:
        with self._lock:
            marks, self._marks = self._marks, Counter()
        exact = (f"{marks[f'{kind} exact']} of {marks[kind]} {kind}" for kind in ("first", "later"))
        loss = marks["loss"] / 1000 / (marks["taught"] or 1)
        return f"{marks['tokens']:,} tokens, loss {loss:.3f}, replies exact: {', '.join(exact)}"

    def _keep(self) -> None:
        self._kept.parent.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._checkpoints += 1
            for name, weight in self._weights.items():
                self._mean[name].lerp_(weight, 1 / self._checkpoints)
            state = {
                "weights": self._weights,
                "mean": self._mean,
                "checkpoints": self._checkpoints,
                "optimiser": self._optimiser.state_dict(),
                "seen": dict(self._seen),
            }
            torch.save(state, partial := self._kept.with_suffix(".partial"))
            partial.replace(self._kept)
            self.write(self._kept.with_name("adapter.npz"))

    def _batches(self, lessons: list[Lesson]) -> Iterator[list[Sample]]:
        samples = []
        for lesson in lessons:
            cache = self._read(lesson.listing)
            samples += [self._sample(cache, said) for said in lesson.samples]
        Random(len(self._seen)).shuffle(samples)
        while samples:
            batch = [samples.pop()]
            for sample in list(samples):
                if sum(len(one.tokens) for one in (*batch, sample)) <= _STEP_TOKENS:
                    batch.append(sample)
            samples = [one for one in samples if not any(one is taken for taken in batch)]
            yield batch

    def _read(self, listing: Listing) -> Cache:
        tokens = self._encode(adapter_file.TURN.format(role="system", content=listing.system))
        if listing.stem not in self._stems:
            stem = self._encode(adapter_file.TURN.format(role="system", content=listing.stem))
            stem = stem[: common_length(stem, tokens) - 1]
            self._stems[listing.stem] = stem, self._network.read(stem)
        stem, cache = self._stems[listing.stem]
        return self._network.read(tokens[len(stem) :], cache)

    def _sample(self, cache: Cache, messages: list[Said]) -> Sample:
        sample, invitation = Sample(cache), len(self._encode(adapter_file.INVITATION))
        for role, text, is_taught in messages:
            start = len(sample.tokens)
            sample.tokens += self._encode(adapter_file.TURN.format(role=role, content=text))
            # The grammar ends a reply, so the two tokens that close its turn are not taught.
            sample.replies += [range(start + invitation, len(sample.tokens) - 2)] * is_taught
        del sample.tokens[-2:]
        return sample

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.tokenize_str(text, parse_special=True)
