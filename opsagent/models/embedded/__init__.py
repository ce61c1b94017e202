"""Models that run on this machine. Importing this package loads none of their libraries."""

from opsagent.models.embedded.catalog import DEFAULT_EMBEDDER, DEFAULT_MODEL, is_pulled, require_extra
from opsagent.models.embedded.client import EmbeddedModel, pull, pull_embedder
from opsagent.models.embedded.embedder import Embedder

__all__ = [
    "DEFAULT_EMBEDDER",
    "DEFAULT_MODEL",
    "EmbeddedModel",
    "Embedder",
    "is_pulled",
    "pull",
    "pull_embedder",
    "require_extra",
]
