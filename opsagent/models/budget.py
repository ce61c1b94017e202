"""How much a run may use. It follows the model's context, and a small or unknown one keeps the prompt small."""

from dataclasses import dataclass

from opsagent.config.settings import SMALL_PAGE_CHARS

# Figures and Chinese take more tokens than English prose, which has about four bytes to each.
_BYTES_PER_TOKEN = 2.8
_AMPLE_BYTES = 64_000
"""What a context of 32,000 tokens leaves beside the longest reply."""
_SMALL_TOOL_BYTES = 2250
"""With the instructions, this keeps a first prompt near 1,000 tokens."""
_LARGEST_PAGE_CHARS = 60_000
_KEPT_CHARS = 250_000


@dataclass(frozen=True)
class Budget:
    room: int | None = None
    """Bytes that the prompt may take, where that is known."""

    @classmethod
    def of(cls, context_tokens: int | None, reply_tokens: int | None) -> "Budget":
        if not context_tokens:
            return cls()
        reply = min(reply_tokens or max(512, context_tokens // 8), context_tokens // 4)
        return cls(int((context_tokens - reply) * _BYTES_PER_TOKEN))

    @property
    def is_ample(self) -> bool:
        return (self.room or 0) >= _AMPLE_BYTES

    @property
    def steps(self) -> int:
        return 30 if self.is_ample else 8

    @property
    def page_chars(self) -> int:
        if not self.room or not self.is_ample:
            return SMALL_PAGE_CHARS
        return min(self.room // 10, _LARGEST_PAGE_CHARS)

    @property
    def pages(self) -> int:
        """How many of one result are kept."""
        return _KEPT_CHARS // self.page_chars if self.is_ample else 1

    @property
    def tool_bytes(self) -> int:
        if self.room and self.is_ample:
            return min(self.room // 2, 100_000)
        return min(_SMALL_TOOL_BYTES, self.room // 3) if self.room else _SMALL_TOOL_BYTES

    @property
    def map_bytes(self) -> int:
        return 3000 if self.is_ample else min(300, self.tool_bytes // 7)

    @property
    def earlier_chars(self) -> int:
        """Of each result of an earlier run."""
        return 3000 if self.is_ample else 600
