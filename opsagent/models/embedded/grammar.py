"""Compiles what a prompt demands of its reply into a matcher of tokens."""

import json
from typing import Any

from llguidance import LLMatcher, LLTokenizer

from opsagent.core.errors import ModelError
from opsagent.models.base import Prompt
from opsagent.models.embedded.schema import PATTERNS_DROPPED, in_any_order, without_patterns


def compile_reply(prompt: Prompt, tokenizer: LLTokenizer) -> tuple[LLMatcher, list[str]]:
    """The matcher, and warnings about what it does not enforce."""
    if prompt.schema is None:
        return LLMatcher(tokenizer, LLMatcher.grammar_from_regex("(?s:.*)"), log_level=0), []
    matcher = _json_matcher(in_any_order(prompt.schema), tokenizer)
    if not matcher.is_error():
        return matcher, []
    matcher = _json_matcher(without_patterns(prompt.schema), tokenizer)
    if matcher.is_error():
        raise ModelError(f"The reply's schema can't be compiled: {matcher.get_error()[:300]}")
    return matcher, [PATTERNS_DROPPED]


def _json_matcher(schema: dict[str, Any], tokenizer: LLTokenizer) -> LLMatcher:
    grammar = LLMatcher.grammar_from_json_schema(
        json.dumps(schema, ensure_ascii=False).encode(errors="replace").decode(),
        overrides={
            "item_separator": ", ",
            "key_separator": ": ",
            "whitespace_flexible": False,
            "coerce_one_of": True,
            "lenient": True,
        },
    )
    return LLMatcher(tokenizer, grammar, log_level=0)
