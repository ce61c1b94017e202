"""The shape of a Llama model, read from its config.json."""

import json
from dataclasses import dataclass
from pathlib import Path

from opsagent.core.errors import ModelError


@dataclass(frozen=True)
class LlamaConfig:
    layers: int
    hidden_size: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    context_tokens: int
    norm_epsilon: float
    rope_theta: float
    tied_embeddings: bool
    end_tokens: list[int]

    @classmethod
    def read(cls, folder: Path) -> "LlamaConfig":
        raw = json.loads((folder / "config.json").read_bytes())
        variations = [key for key in ("rope_scaling", "attention_bias", "mlp_bias") if raw.get(key)]
        if raw.get("model_type") != "llama" or variations:
            kind = " with ".join([str(raw.get("model_type")), *variations[:1]])
            raise ModelError(
                f"Only plain Llama models run from safetensors, and this one is {kind}. "
                "Name a GGUF file of it instead, as owner/repo/file.gguf."
            )
        heads, ends = raw["num_attention_heads"], raw["eos_token_id"]
        return cls(
            layers=raw["num_hidden_layers"],
            hidden_size=raw["hidden_size"],
            heads=heads,
            kv_heads=raw.get("num_key_value_heads", heads),
            head_size=raw.get("head_dim") or raw["hidden_size"] // heads,
            vocabulary=raw["vocab_size"],
            context_tokens=raw["max_position_embeddings"],
            norm_epsilon=raw["rms_norm_eps"],
            rope_theta=raw.get("rope_parameters", raw).get("rope_theta", 10000),
            tied_embeddings=raw.get("tie_word_embeddings", False),
            end_tokens=ends if isinstance(ends, list) else [ends],
        )

    def rotary_frequencies(self) -> list[float]:
        return [self.rope_theta ** (-pair / self.head_size) for pair in range(0, self.head_size, 2)]
