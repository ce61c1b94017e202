"""A BERT encoder in NumPy, over memory-mapped weights.

The embedder is published as safetensors. The `transformers` package needs PyTorch to run those, which costs
seconds and 700 MB in every run. This embeds a question in 50 ms, and gives the memory back.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from opsagent.core.errors import ModelError
from opsagent.models.embedded.weights import Floats, map_tensors, widen

_BATCH_TOKENS = 512


def read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "bert":
        raise ModelError(f"An embedder must be a BERT model, and this one is {config.get('model_type')}.")
    return config


class Bert:
    def __init__(self, folder: Path) -> None:
        self._config = read_config(folder)
        self._tensors = map_tensors(folder.glob("model*.safetensors"))

    def embed(self, texts: list[list[int]]) -> Floats:
        """A mean-pooled unit vector for each list of tokens."""
        # Texts of one length go together, so that nothing is padded or masked.
        by_length = defaultdict(list)
        for row, tokens in enumerate(texts):
            by_length[len(tokens)].append(row)
        vectors = np.empty((len(texts), self._config["hidden_size"]), np.float32)
        for length, rows in by_length.items():
            size = max(1, _BATCH_TOKENS // length)
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                vectors[batch] = self._encode([texts[row] for row in batch]).mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def _encode(self, tokens: list[list[int]]) -> Floats:
        x = widen(self._tensors["embeddings.word_embeddings.weight"][np.array(tokens)])
        x += widen(self._tensors["embeddings.position_embeddings.weight"][: x.shape[1]])
        x += widen(self._tensors["embeddings.token_type_embeddings.weight"][0])
        x = self._norm("embeddings", x)
        for layer in range(self._config["num_hidden_layers"]):
            name = f"encoder.layer.{layer}"
            attended = self._linear(
                f"{name}.attention.output.dense", self._attend(f"{name}.attention.self", x)
            )
            x = self._norm(f"{name}.attention.output", x + attended)
            inner = self._linear(f"{name}.intermediate.dense", x)
            # GELU by way of tanh, as NumPy has no erf.
            inner *= 0.5 + 0.5 * np.tanh(inner * (0.7978846 + 0.0356774 * inner * inner))
            x = self._norm(f"{name}.output", x + self._linear(f"{name}.output.dense", inner))
        return x

    def _attend(self, name: str, x: Floats) -> Floats:
        by_head = (*x.shape[:2], self._config["num_attention_heads"], -1)
        query, key, value = (
            self._linear(f"{name}.{part}", x).reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return widen((shares @ value).swapaxes(1, 2).reshape(x.shape))

    def _linear(self, name: str, x: Floats) -> Floats:
        weight, bias = self._parameters(name)
        return (x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:2], -1)

    def _norm(self, name: str, x: Floats) -> Floats:
        gain, bias = self._parameters(f"{name}.LayerNorm")
        spread = np.sqrt(x.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        return widen((x - x.mean(axis=-1, keepdims=True)) / spread * gain + bias)

    def _parameters(self, name: str) -> tuple[Floats, Floats]:
        return widen(self._tensors[f"{name}.weight"]), widen(self._tensors[f"{name}.bias"])
