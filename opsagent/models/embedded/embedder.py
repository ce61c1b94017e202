"""Turns sentences into vectors whose dot product says how alike they are in meaning."""

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from opsagent.config import paths
from opsagent.core.deadline import Deadline
from opsagent.models.embedded.catalog import model_folder
from opsagent.models.embedded.client import pull_embedder

if TYPE_CHECKING:
    from opsagent.models.embedded.weights import Floats

# The length that the sentence-transformers models were trained on.
_MOST_TOKENS = 128


class Embedder:
    def __init__(self, name: str, progress: Callable[[str], None]) -> None:
        self._name = name
        self._progress = progress

    def pull(self, deadline: Deadline | None = None) -> None:
        pull_embedder(self._name, self._progress, deadline)

    def embed(self, texts: list[str], keep: bool = False) -> "Floats":
        """One unit vector per text, as rows. The model must have been pulled.

        `keep` stores them for later processes. A vector gives its text away, so it is not for a user's words.
        """
        import numpy as np

        from opsagent.models.embedded.bert import Bert
        from opsagent.models.embedded.unigram import tokenize
        from opsagent.models.embedded.vector_store import VectorStore

        folder = model_folder(self._name)
        if not texts:
            return Bert(folder).embed([])
        store = VectorStore(paths.cache_home() / "vectors.db")
        keys = [hashlib.sha256(ascii((folder.name, text)).encode()).digest() for text in texts]
        vectors = store.load(keys)
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}:
            # The weights are mapped only for this call, so they don't stay resident beside the model's.
            rows = Bert(folder).embed(tokenize(folder, list(missing.values()), _MOST_TOKENS))
            computed = {key: row.tobytes() for key, row in zip(missing, rows, strict=True)}
            if keep:
                store.save(computed)
            vectors |= computed
        return np.stack([np.frombuffer(vectors[key], np.float32) for key in keys])
