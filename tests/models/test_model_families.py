"""Tiny random models of each family, converted and run, against the same arithmetic in plain NumPy."""

import json

import pytest

from opsagent.models.embedded import missing_libraries
from tests.support.needs import missing

SHAPE = {
    "num_hidden_layers": 4,
    "hidden_size": 128,
    "intermediate_size": 384,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "vocab_size": 256,
    "max_position_embeddings": 512,
    "rms_norm_eps": 1e-6,
    "rope_theta": 500.0,
    "eos_token_id": 0,
    "tie_word_embeddings": True,
}
FAMILIES = {
    "llama": {},
    "smollm3": {"no_rope_layers": [1, 0, 1, 0]},
    "granite": {
        "embedding_multiplier": 3.0,
        "residual_multiplier": 0.5,
        "attention_multiplier": 0.05,
        "logits_scaling": 4.0,
    },
}
TEMPLATE = (
    "{{ strftime_now('%Y') }}|{% for m in messages %}{%- generation %}{{ m.content }}{% endgeneration -%}"
    "{% endfor %}{{ '|think' if enable_thinking is not defined or enable_thinking }}"
)


@pytest.fixture
def np():
    if missing_libraries():
        missing("the local extra is not installed")
    import numpy

    return numpy


def random_weights(np):
    random = np.random.default_rng(7)
    shapes = {"model.embed_tokens": (256, 128), "model.norm": (128,)}
    parts = {"input_layernorm": (128,), "post_attention_layernorm": (128,), "mlp.down_proj": (128, 384)}
    parts |= {f"self_attn.{name}_proj": (128 if name in "qo" else 64, 128) for name in "qkvo"}
    parts |= {f"mlp.{name}_proj": (384, 128) for name in ("gate", "up")}
    shapes |= {f"model.layers.{n}.{part}": shape for n in range(4) for part, shape in parts.items()}
    return {
        name: random.normal(0, shape[1] ** -0.5, shape) if shape[1:] else random.uniform(0.5, 1.5, shape)
        for name, shape in shapes.items()
    }


def save(folder, config, weights):
    header, body = {}, b""
    for name, values in weights.items():
        data = values.astype("<f4").tobytes()
        span = [len(body), len(body) + len(data)]
        header[f"{name}.weight"] = {"dtype": "F32", "shape": values.shape, "data_offsets": span}
        body += data
    head = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(head).to_bytes(8, "little") + head + body)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text('{"added_tokens": []}')
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": TEMPLATE}))


def reference(np, config, weights, tokens):
    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-6) * weights[name]

    def rotate(x):
        angles = np.outer(np.arange(len(tokens)), 500.0 ** (-np.arange(16) / 16))
        a, b, cos, sin = x[..., :16], x[..., 16:], np.cos(angles), np.sin(angles)
        return np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)

    x = weights["model.embed_tokens"][tokens] * config.get("embedding_multiplier", 1)
    residual = config.get("residual_multiplier", 1)
    for n, turns in enumerate(config.get("no_rope_layers", [1] * 4)):
        at = f"model.layers.{n}"
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = (
            (h @ weights[f"{at}.self_attn.{name}_proj"].T).reshape(len(tokens), -1, 32).swapaxes(0, 1)
            for name in "qkv"
        )
        q, k = (rotate(q), rotate(k)) if turns else (q, k)
        shares = np.tril(
            np.exp(q @ k.repeat(2, 0).swapaxes(1, 2) * config.get("attention_multiplier", 32**-0.5))
        )
        heard = (shares / shares.sum(-1, keepdims=True) @ v.repeat(2, 0)).swapaxes(0, 1).reshape(x.shape)
        x = x + heard @ weights[f"{at}.self_attn.o_proj"].T * residual
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = (h @ weights[f"{at}.mlp.{name}_proj"].T for name in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ weights[f"{at}.mlp.down_proj"].T * residual
    return norm(x, "model.norm") @ weights["model.embed_tokens"].T / config.get("logits_scaling", 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_logits_match_the_reference_and_each_of_the_familys_keys_counts(np, family, tmp_path):
    from opsagent.models.embedded.chat import ChatFormat
    from opsagent.models.embedded.install import convert_llama
    from opsagent.models.embedded.llama import Llama

    config, weights = {**SHAPE, "model_type": family, **FAMILIES[family]}, random_weights(np)
    save(tmp_path, config, weights)
    (converted := tmp_path / "converted").mkdir()
    convert_llama(tmp_path, converted, lambda _: None)
    tokens = np.random.default_rng(1).integers(256, size=300).tolist()
    llama = Llama(converted, threads=1)
    logits = np.concatenate([llama.feed(tokens[:-1], keep=19), llama.feed(tokens[-1:])])

    def error(config):
        expected = reference(np, config, weights, tokens)[-20:]
        return np.linalg.norm(logits - expected) / np.linalg.norm(expected)

    assert error(config) < 0.06
    for key in FAMILIES[family]:
        assert error({name: value for name, value in config.items() if name != key}) > 0.15, key
    said = ChatFormat(converted).render([{"role": "user", "content": "hi"}], invite_reply=True)
    assert said == "not given|hi"
