"""The shape of a Llama model or a near relative, read from its config.json."""

import json
from dataclasses import dataclass
from pathlib import Path

from opsagent.core.errors import ModelError

_FAMILIES = ("llama", "smollm3", "granite")
_UNSUPPORTED = ("rope_scaling", "attention_bias", "mlp_bias", "use_sliding_window")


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
    rotary_layers: list[bool]
    """Whether each layer encodes positions. Every fourth of SmolLM3's does not."""
    # Granite's multipliers.
    embedding_scale: float
    residual_scale: float
    attention_scale: float
    logit_scale: float

    @classmethod
    def read(cls, folder: Path) -> "LlamaConfig":
        raw = json.loads((folder / "config.json").read_bytes())
        variations = [key for key in _UNSUPPORTED if raw.get(key)]
        if raw.get("model_type") not in _FAMILIES or variations:
            kind = " with ".join([str(raw.get("model_type")), *variations[:1]])
            raise ModelError(
                f"Only plain Llama, SmolLM3 and Granite models run from safetensors, and this one is {kind}. "
                "Name a GGUF file of it instead, as owner/repo/file.gguf."
            )
        heads, ends = raw["num_attention_heads"], raw["eos_token_id"]
        layers, head_size = raw["num_hidden_layers"], raw.get("head_dim") or raw["hidden_size"] // heads
        return cls(
            layers=layers,
            hidden_size=raw["hidden_size"],
            heads=heads,
            kv_heads=raw.get("num_key_value_heads", heads),
            head_size=head_size,
            vocabulary=raw["vocab_size"],
            context_tokens=raw["max_position_embeddings"],
            norm_epsilon=raw["rms_norm_eps"],
            rope_theta=raw.get("rope_parameters", raw).get("rope_theta", 10000),
            tied_embeddings=raw.get("tie_word_embeddings", raw["model_type"] == "smollm3"),
            end_tokens=ends if isinstance(ends, list) else [ends],
            rotary_layers=[bool(flag) for flag in raw.get("no_rope_layers") or [1] * layers],
            embedding_scale=raw.get("embedding_multiplier", 1.0),
            residual_scale=raw.get("residual_multiplier", 1.0),
            attention_scale=raw.get("attention_multiplier", head_size**-0.5),
            logit_scale=1 / raw.get("logits_scaling", 1.0),
        )

    def rotary_frequencies(self) -> list[float]:
        return [self.rope_theta ** (-pair / self.head_size) for pair in range(0, self.head_size, 2)]
