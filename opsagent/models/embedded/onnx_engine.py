"""Completes prompts with a Llama model that was converted to ONNX."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from llguidance import LLTokenizer

from opsagent.config import paths
from opsagent.core.errors import ContextOverflowError
from opsagent.models.base import Prompt, Reply
from opsagent.models.embedded.chat import ChatFormat
from opsagent.models.embedded.decode import generate, weigh
from opsagent.models.embedded.grammar import compile_reply
from opsagent.models.embedded.llama import Llama
from opsagent.models.embedded.prefix_store import PrefixStore
from opsagent.models.embedded.reuse import Reuse, common_length

# Raise this when the same graph gives other values, so that prefixes that were stored before are not used.
_ARITHMETIC = 2


class OnnxEngine:
    def __init__(self, folder: Path, context_tokens: int, threads: Callable[[], int]) -> None:
        self._llama = Llama(folder, threads())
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
        text = self._chat.render(prompt.messages, invite_reply=True)
        tokens = self._tokenizer.tokenize_str(text, parse_special=True)
        room = self._context - len(tokens)
        if room < 1:
            raise ContextOverflowError(
                f"The prompt has {len(tokens)} tokens, and the context holds {self._context}."
            )
        self._llama.use_threads(self._threads())
        # The last token is always computed, because the first choice needs its logits.
        cached = self._reuse.prepare(tokens[:-1], self._boundaries(prompt, tokens[:-1]))
        limit = min(room, prompt.max_tokens or room)
        reply = (
            self._choose(prompt, tokens)
            if prompt.choices
            else self._write(prompt, tokens, limit, temperature)
        )
        usage = {
            "prompt_tokens": len(tokens),
            "cached_tokens": cached,
            "completion_tokens": reply.completion_tokens,
        }
        request = {
            "messages": prompt.messages,
            "schema": prompt.schema,
            "opening": prompt.opening,
            "max_tokens": limit,
            "temperature": temperature,
            **({"choices": prompt.choices} if prompt.choices else {}),
        }
        response = {
            "text": reply.text,
            "cut_off": reply.cut_off,
            "usage": usage,
            "threads": self._llama.threads,
            "passes": self._llama.passes - passes,
            "seconds": round(time.monotonic() - started, 3),
            **({"odds": reply.odds} if prompt.choices else {}),
        }
        wire = {"request": request, "response": response}
        return replace(reply, prompt_tokens=len(tokens), cached_tokens=cached, wire=wire)

    def interrupt(self) -> None:
        self._llama.run_options.terminate = True

    def _choose(self, prompt: Prompt, tokens: list[int]) -> Reply:
        # Each is split as a whole, since the space that ends an opening belongs to the choice's first token.
        endings = {choice: self._tokenizer.tokenize_str(prompt.opening + choice) for choice in prompt.choices}
        odds = weigh(self._llama, {choice: tokens + ending for choice, ending in endings.items()})
        best = max(odds, key=odds.__getitem__)
        return Reply(prompt.opening + best, completion_tokens=len(endings[best]), odds=odds)

    def _write(self, prompt: Prompt, tokens: list[int], limit: int, temperature: float) -> Reply:
        matcher, warnings = compile_reply(prompt, self._tokenizer)
        written, cut_off = generate(self._llama, tokens, matcher, limit, temperature)
        visible = [token for token in written if token not in self._llama.config.end_tokens]
        # A cut can fall inside a character.
        text = self._tokenizer.decode_bytes(visible).decode(errors="ignore")
        return Reply(text, completion_tokens=len(written), cut_off=cut_off, warnings=warnings)

    def _boundaries(self, prompt: Prompt, tokens: list[int]) -> list[int]:
        """The ends of what may be stored: the system message, and the example turns."""
        system = [message for message in prompt.messages[:1] if message["role"] == "system"]
        fixed = prompt.messages[:-1] if prompt.fixed_turns else system
        texts = {self._chat.render(part, invite_reply=False) for part in (system, fixed) if part}
        return sorted(
            {common_length(self._tokenizer.tokenize_str(text, parse_special=True), tokens) for text in texts}
        )
