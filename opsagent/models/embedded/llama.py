"""Runs the converted graph, and holds the keys and values of the tokens that it has seen."""

import mmap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from opsagent.core.errors import ModelError
from opsagent.models.embedded import overflow
from opsagent.models.embedded.llama_config import LlamaConfig
from opsagent.models.embedded.weights import Floats, widen

# Larger batches are no faster, and need more memory.
_BATCH = 256
_GATE, _CHOICE = "adapted", "adapter"
_CAPACITY_STEP = 1024
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"


def _graph(folder: Path, adapters: Sequence[Path]) -> Path | bytes:
    file = folder / "model.onnx"
    would_overflow = not (folder / overflow.UNSIGNED_MARK).exists() and overflow.overflows()
    if not (adapters or would_overflow):
        return file
    from onnx import ModelProto

    from opsagent.models.embedded import adapter_file, adapting, halves

    model = ModelProto.FromString(file.read_bytes())
    if adapters:
        adapting.adapt(model.graph, list(map(adapter_file.read, adapters)), folder, _GATE, _CHOICE)
    if would_overflow:
        halves.halve(model.graph)
    return bytes(model.SerializeToString())


class Llama:
    def __init__(self, folder: Path, threads: int, adapters: Sequence[Path] = ()) -> None:
        self.config = LlamaConfig.read(folder)
        self.tokens: list[int] = []
        self.cache = self._allocate(_CAPACITY_STEP)
        """Keys and values by layer, indexed [2 * layer + is_value, head, position, channel]."""
        self.passes = 0
        self.run_options = onnxruntime.RunOptions()
        """Setting its `terminate` ends a pass, and leaves `tokens` and their cache as they were."""
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._folder = folder
        self._graph = _graph(folder, adapters)
        self._has_adapter = bool(adapters)
        self.adapter = 0
        """The place in `adapters` of the one that reads."""
        self.adapted_from: int | None = None
        """The position of the first token that the adapter reads. It is set only where there is one."""
        self.threads = 0
        self.use_threads(threads)

    def use_threads(self, threads: int) -> None:
        if threads == self.threads:
            return
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self.threads = threads
        options.enable_mem_pattern = False
        # Tools sample the CPU between calls.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if isinstance(self._graph, bytes):
            options.add_session_config_entry(_WEIGHTS_FOLDER, str(self._folder))
        self._session = onnxruntime.InferenceSession(self._graph, options, ["CPUExecutionProvider"])
        self._bind_cache()

    def feed(self, tokens: list[int], keep: int = 1) -> Floats:
        """Append `tokens`, and return the logits that follow each of the last `keep`."""
        self.reserve(len(self.tokens) + len(tokens))
        if 0 < (plain := (self.adapted_from or 0) - len(self.tokens)) < len(tokens):
            self.feed(tokens[:plain])
            tokens = tokens[plain:]
        while len(tokens) > _BATCH + keep:
            self._run(tokens[:_BATCH], 1)
            tokens = tokens[_BATCH:]
        return self._run(tokens, keep)

    def reserve(self, length: int) -> None:
        if length <= self.cache.shape[2]:
            return
        old, used = self.cache, len(self.tokens)
        self.cache = self._allocate(length + -length % _CAPACITY_STEP)
        self.cache[:, :, :used] = old[:, :, :used]
        self._bind_cache()

    def _bind_cache(self) -> None:
        self._binding = self._session.io_binding()
        for index, part in enumerate(self.cache):
            shared = onnxruntime.OrtValue.ortvalue_from_numpy(part[None])
            self._binding.bind_ortvalue_input(f"past{index}", shared)
            self._binding.bind_ortvalue_output(f"present{index}", shared)

    def _allocate(self, capacity: int) -> Floats:
        shape = (2 * self.config.layers, self.config.kv_heads, capacity, self.config.head_size)
        # NumPy would ask for huge pages, which make the unused positions of every head resident too.
        memory = mmap.mmap(-1, 4 * int(np.prod(shape)), mmap.MAP_PRIVATE)
        return np.ndarray(shape, np.float32, memory)

    def _run(self, tokens: list[int], keep: int) -> Floats:
        total = len(self.tokens) + len(tokens)
        inputs = {
            "hidden": widen(self._embeddings[tokens])[None] * np.float32(self.config.embedding_scale),
            "last": np.array([total - 1], np.int32),
            "total": np.array([total], np.int32),
            "first_kept": np.array([len(tokens) - keep], np.int32),
        }
        if self._has_adapter:
            is_on = self.adapted_from is not None and len(self.tokens) >= self.adapted_from
            inputs[_GATE] = np.array(is_on, np.float32)
            inputs[_CHOICE] = np.array(self.adapter, np.int32)
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        logits = np.empty((keep, self.config.vocabulary), np.float32)
        self._binding.bind_ortvalue_output("logits", onnxruntime.OrtValue.ortvalue_from_numpy(logits[None]))
        try:
            self._session.run_with_iobinding(self._binding, self.run_options)
        except RuntimeError as error:
            if self.run_options.terminate:
                raise ModelError("The model was interrupted.") from error
            raise
        self.tokens += tokens
        self.passes += 1
        return logits
