"""Compares the embedded model's two engines: 8-bit ONNX, and Q4_0 on llama.cpp.

python bench/engines.py gguf FILE             write the model as a Q4_0 GGUF
python bench/engines.py speed [FILE]          time whole questions, each in a new process
python bench/engines.py fidelity              compare next-token distributions with float32
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from opsagent.deadline import Deadline
from opsagent.models.base import Message, Prompt
from opsagent.models.embedded import DEFAULT_MODEL, EmbeddedModel, Embedder, pull
from opsagent.models.embedded.catalog import model_folder

TOOLS = {
    "query_cpu_usage": "How busy the processors of a host are, in percent, now or on a past day.",
    "query_mem_usage": "How much memory a host uses and has free, now or on a past day.",
    "query_disk_usage": "How full each filesystem of a host is, now or on a past day.",
}
PARAMS = {
    "host": {"type": "string", "pattern": "^[a-z0-9.-]+$", "maxLength": 40},
    "date": {"type": "string", "pattern": r"^\d{4}-\d\d-\d\d$"},
}


def record(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def chat(system: str, *turns: str) -> list[Message]:
    return [
        {"role": "system", "content": system},
        *(
            {"role": "assistant" if index % 2 else "user", "content": text}
            for index, text in enumerate(turns)
        ),
    ]


def question(host: str) -> list[Prompt]:
    """Two calls held to a schema, then an answer in free text."""
    schema = {"anyOf": [record({"tool": {"const": name}, "params": record(PARAMS)}) for name in TOOLS]}
    listing = "\n".join(f"{name}(host, date): {text}" for name, text in TOOLS.items())
    example = (
        "Question: How full was the disk of db-3 on 2023-05-17?",
        json.dumps({"tool": "query_disk_usage", "params": {"host": "db-3", "date": "2023-05-17"}}),
    )
    parts = f"How busy was the CPU of {host} on 2024-10-01?", f"Memory use of {host} on 2024-10-01?"
    calls = [
        Prompt(chat("Choose the tool that answers the question. Reply in JSON.", *example, text), schema)
        for text in (f"{part}\nTools:\n{listing}\nQuestion: {part}" for part in parts)
    ]
    facts = (
        f"Facts: On 2024-10-01 the CPU of {host} was 41.7% busy and its memory was 63.2% used.\n"
        f"Question: What were the CPU and memory use of {host} that day?"
    )
    return [*calls, Prompt(chat("Answer in one sentence, from the facts alone.", facts), max_tokens=50)]


def ask(name: str, host: str) -> None:
    model = EmbeddedModel(name)
    model.warm()
    Embedder().embed([f"CPU and memory of {host} at {time.time()}"])
    replies = [model.complete(prompt, Deadline.after(300)) for prompt in question(host)]
    processes = [psutil.Process(), *psutil.Process().children()]
    figures = {
        "resident_mb": sum(process.memory_info().rss for process in processes) // 10**6,
        "new_prompt_tokens": sum(reply.prompt_tokens - reply.cached_tokens for reply in replies),
        "generated_tokens": sum(reply.completion_tokens for reply in replies),
        "replies": [reply.text for reply in replies],
    }
    print(json.dumps(figures))


def speed(name: str, runs: int) -> None:
    seconds = []
    for run in range(runs):
        started = time.monotonic()
        subprocess.run([sys.executable, __file__, "ask", name, f"web-{run + 11}"], check=True)
        seconds.append(round(time.monotonic() - started, 1))
    print(f"median {statistics.median(seconds)} s of {seconds}")


def source_folder(repo: str) -> Path:
    from huggingface_hub import hf_hub_download

    files = "config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"
    (folder,) = {Path(hf_hub_download(repo, file)).parent for file in files}
    return folder


def write_gguf(source: Path, target: Path) -> None:
    """Write a SmolLM2 model as llama.cpp's converter and quantiser would."""
    import gguf

    from opsagent.models.embedded.llama_config import LlamaConfig
    from opsagent.models.embedded.weights import map_tensors, widen

    config = LlamaConfig.read(source)
    tensors = map_tensors(source.glob("*.safetensors"))
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config.layers)
    writer.add_context_length(config.context_tokens)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(len(tensors["model.layers.0.mlp.up_proj.weight"]))
    writer.add_head_count(config.heads)
    writer.add_head_count_kv(config.kv_heads)
    writer.add_rope_freq_base(config.rope_theta)
    writer.add_layer_norm_rms_eps(config.norm_epsilon)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in range(len(vocabulary))])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_eos_token_id(config.end_tokens[0])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.layers)
    for name, stored in tensors.items():
        values, renamed = widen(stored), names.get_name(name, [".weight"])
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates neighbouring channels, where the original rotates a head's two halves.
            halves = values.reshape(-1, 2, config.head_size // 2, config.hidden_size)
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 1:
            writer.add_tensor(renamed, values)
        else:
            kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else "Q4_0"]
            writer.add_tensor(renamed, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def reference_logits(source: Path, texts: list[list[int]], alter: Callable[[str, Any], Any]) -> list[Any]:
    """A plain float32 forward pass, with each matrix passed through `alter`."""
    import numpy as np

    from opsagent.models.embedded.llama_config import LlamaConfig
    from opsagent.models.embedded.weights import map_tensors, widen

    config = LlamaConfig.read(source)
    tensors = map_tensors(source.glob("*.safetensors"))
    owner = np.concatenate([np.full(len(text), index) for index, text in enumerate(texts)])
    position = np.concatenate([np.arange(len(text)) for text in texts])
    hidden = (owner[:, None] != owner) | (position[:, None] < position)
    angles = np.tile(np.outer(position, config.rotary_frequencies()), 2).astype(np.float32)

    def matrix(name: str) -> Any:
        return alter(name, widen(tensors[f"model.{name}.weight"]))

    def norm(x: Any, name: str) -> Any:
        spread = np.sqrt((x * x).mean(-1, keepdims=True) + config.norm_epsilon)
        return x / spread * widen(tensors[f"model.{name}.weight"])

    def heads(x: Any) -> Any:
        split = x.reshape(len(x), -1, config.head_size).swapaxes(0, 1)
        return split.repeat(config.heads // len(split), axis=0)

    def rotate(x: Any) -> Any:
        first, second = np.split(x, 2, axis=-1)
        return x * np.cos(angles) + np.concatenate([-second, first], axis=-1) * np.sin(angles)

    embeddings = matrix("embed_tokens")
    x = embeddings[np.concatenate(texts)]
    for layer in (f"layers.{index}" for index in range(config.layers)):
        y = norm(x, f"{layer}.input_layernorm")
        query, key, value = (heads(y @ matrix(f"{layer}.self_attn.{part}_proj").T) for part in "qkv")
        scores = np.where(
            hidden, -np.inf, rotate(query) @ rotate(key).swapaxes(1, 2) * config.head_size**-0.5
        )
        attended = (np.exp(log_softmax(scores)) @ value).swapaxes(0, 1).reshape(len(x), -1)
        x = x + attended @ matrix(f"{layer}.self_attn.o_proj").T
        y = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (y @ matrix(f"{layer}.mlp.{part}_proj").T for part in ("gate", "up"))
        x = x + (gate * (0.5 + 0.5 * np.tanh(gate / 2)) * up) @ matrix(f"{layer}.mlp.down_proj").T
    logits = norm(x, "norm") @ embeddings.T
    return [logits[owner == index] for index in range(len(texts))]


def log_softmax(x: Any) -> Any:
    import numpy as np

    x = x - x.max(-1, keepdims=True)
    return x - np.log(np.exp(x).sum(-1, keepdims=True))


def fidelity(repo: str) -> None:
    """Scores every position after a prompt's fixed beginning, the only ones whose logits are ever used."""
    import gguf
    import numpy as np
    from llguidance import LLTokenizer

    from opsagent.models.embedded.chat import ChatFormat
    from opsagent.models.embedded.llama import Llama
    from opsagent.models.embedded.prefix_store import PrefixStore

    pull(repo, print)
    folder, source = model_folder(repo), source_folder(repo)
    llama, layout = Llama(folder, 2), ChatFormat(folder)
    tokenizer = LLTokenizer(str(folder / "tokenizer.json"), eos_token=llama.config.end_tokens)
    call, _, answer = question("web-11")
    replies = (
        json.dumps({"tool": "query_cpu_usage", "params": {"host": "web-11", "date": "2024-10-01"}}),
        "On 2024-10-01 the CPU of web-11 was 41.7% busy, and 63.2% of its memory was used.",
        "192.168.1.100的内存使用率是63.2%。",
    )
    chinese = chat(
        "Answer from the facts.", "Facts: 192.168.1.100 uses 63.2% of its memory.\n内存使用率是多少？"
    )
    texts, starts = [], []
    for messages, reply in zip((call.messages, answer.messages, chinese), replies, strict=True):
        whole = layout.render([*messages, {"role": "assistant", "content": reply}], invite_reply=False)
        texts.append(tokenizer.tokenize_str(whole, parse_special=True))
        starts.append(
            len(tokenizer.tokenize_str(layout.render(messages[:-1], invite_reply=False), parse_special=True))
        )

    def in_float(alter: Callable[[str, Any], Any]) -> Any:
        rows = reference_logits(source, texts, alter)
        return log_softmax(np.concatenate([part[start:] for part, start in zip(rows, starts, strict=True)]))

    def as_q4(name: str, values: Any) -> Any:
        kind = gguf.GGMLQuantizationType["Q8_0" if "embed" in name else "Q4_0"]
        return gguf.dequantize(gguf.quantize(values, kind), kind)

    def in_onnx(stored: bool) -> Any:
        rows = []
        for text, start in zip(texts, starts, strict=True):
            llama.tokens = []
            llama.feed(text[:start])
            if stored:
                with tempfile.TemporaryDirectory() as scratch:
                    PrefixStore(Path(scratch), repo).save(text[:start], llama.cache[:, :, :start])
            rows.append(llama.feed(text[start:], keep=len(text) - start))
        return log_softmax(np.concatenate(rows))

    truth = in_float(lambda _, values: values)
    results = {"onnx": in_onnx(False), "onnx, stored prefix": in_onnx(True), "q4_0 weights": in_float(as_q4)}
    for label, result in results.items():
        divergence = (np.exp(truth) * (truth - result)).sum(-1).mean()
        agreement = (truth.argmax(-1) == result.argmax(-1)).mean()
        print(
            json.dumps({"engine": label, "positions": len(truth), "kl": float(divergence), "top1": agreement})
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["gguf", "speed", "fidelity", "ask"])
    parser.add_argument("values", nargs="*")
    parser.add_argument("--repo", default=DEFAULT_MODEL)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    if args.job == "gguf":
        write_gguf(source_folder(args.repo), Path(*args.values))
    elif args.job == "speed":
        speed(next(iter(args.values), args.repo), args.runs)
    elif args.job == "fidelity":
        fidelity(args.repo)
    else:
        ask(*args.values)


if __name__ == "__main__":
    main()
