"""Completes prompts with a Llama model that was converted to ONNX."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from llguidance import LLTokenizer

from opsagent.config import paths
from opsagent.core.errors import ContextOverflowError
from opsagent.models.base import Job, Message, Prompt, Reply
from opsagent.models.embedded.chat import ChatFormat
from opsagent.models.embedded.decode import generate
from opsagent.models.embedded.grammar import compile_reply
from opsagent.models.embedded.llama import Llama
from opsagent.models.embedded.prefix_store import PrefixStore
from opsagent.models.embedded.reuse import Reuse, common_length

# Raise this when the same graph gives other values, so that prefixes that were stored before are not used.
_ARITHMETIC = 2
_SURE = 0.99


class OnnxEngine:
    def __init__(
        self,
        folder: Path,
        context_tokens: int,
        threads: Callable[[], int],
        adapters: dict[Job, Path] | None = None,
    ) -> None:
        adapters = adapters or {}
        self._llama = Llama(folder, threads(), list(adapters.values()))
        self._places: dict[Job | None, int] = {job: place for place, job in enumerate(adapters)}
        config = self._llama.config
        # Slices would speed up grammars by far less than they take to build.
        self._tokenizer = LLTokenizer(
            str(folder / "tokenizer.json"), config.vocabulary, config.end_tokens, slices=[]
        )
        self._chat = ChatFormat(folder)
        self._context = min(context_tokens, config.context_tokens)
        self._threads = threads
        # The time tells apart two conversions under one name, whose weights may differ.
        identity = f"{folder.name} {(folder / 'model.onnx').stat().st_mtime_ns} {_ARITHMETIC}"
        self._reuse = Reuse(self._llama, PrefixStore(paths.cache_home() / "prefixes", identity))

    def complete(self, prompt: Prompt, temperature: float) -> Reply:
        started, passes = time.monotonic(), self._llama.passes
        self._llama.run_options.terminate = False
        is_adapted = prompt.job in self._places
        tokens = self._tokens(prompt.messages, is_adapted, invite_reply=True)
        room = self._context - len(tokens)
        if room < 1:
            raise ContextOverflowError(
                f"The prompt has {len(tokens)} tokens, and the context holds {self._context}."
            )
        self._llama.use_threads(self._threads())
        system = [message for message in prompt.messages[:1] if message["role"] == "system"]
        fixed = common_length(self._tokens(system, is_adapted), tokens[:-1]) if system else 0
        # The adapter is off for the system message, as in training, so what is stored holds for any adapter.
        self._llama.adapted_from = fixed if is_adapted else None
        self._llama.adapter = self._places.get(prompt.job, 0)
        # The last token is always computed, because the first choice needs its logits.
        cached = self._reuse.prepare(tokens[:-1], fixed)
        limit = min(room, prompt.max_tokens or room)
        reply = self._write(prompt, tokens, limit, temperature)
        usage = {
            "prompt_tokens": len(tokens),
            "cached_tokens": cached,
            "completion_tokens": reply.completion_tokens,
        }
        request = {
            "messages": prompt.messages,
            "schema": prompt.schema,
            "max_tokens": limit,
            "temperature": temperature,
        }
        response = {
            "text": reply.text,
            "cut_off": reply.cut_off,
            "usage": usage,
            "chances": [[text, round(chance, 3)] for text, chance in reply.chances if chance < _SURE],
            "threads": self._llama.threads,
            "passes": self._llama.passes - passes,
            "seconds": round(time.monotonic() - started, 3),
        }
        wire = {"request": request, "response": response}
        return replace(reply, prompt_tokens=len(tokens), cached_tokens=cached, wire=wire)

    def interrupt(self) -> None:
        self._llama.run_options.terminate = True

    def _write(self, prompt: Prompt, tokens: list[int], limit: int, temperature: float) -> Reply:
        matcher, warnings = compile_reply(prompt, self._tokenizer)
        likely = [self._tokenizer.tokenize_str(text) for text in prompt.guesses]
        written, cut_off, chosen = generate(self._llama, tokens, matcher, limit, temperature, likely)
        chances = [(self._tokenizer.decode_str([token]), chance) for token, chance in chosen]
        visible = [token for token in written if token not in self._llama.config.end_tokens]
        # A cut can fall inside a character.
        text = self._tokenizer.decode_bytes(visible).decode(errors="ignore")
        return Reply(
            text, completion_tokens=len(written), cut_off=cut_off, warnings=warnings, chances=chances
        )

    def _tokens(self, messages: list[Message], is_adapted: bool, invite_reply: bool = False) -> list[int]:
        text = self._chat.render(messages, invite_reply=invite_reply, for_adapter=is_adapted)
        return self._tokenizer.tokenize_str(text, parse_special=True)
