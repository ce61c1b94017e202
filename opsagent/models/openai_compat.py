"""A model on any server that speaks OpenAI's Chat Completions."""

import json
import math
import random
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from opsagent.clients import web
from opsagent.config.endpoint import Endpoint
from opsagent.config.model import ModelSettings
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ContextOverflowError, DeadlineError, ModelError
from opsagent.core.masking import MASK
from opsagent.core.text import one_line
from opsagent.models.base import NoNativeCallsError, Prompt, Reply, UnreadableCallError
from opsagent.models.chat_failure import Failure, error_within, read_failure
from opsagent.models.chat_reply import NoReplyError, ran_out_thinking, read_reply
from opsagent.models.chat_request import Dialect, adapt, adapt_tools, chat_body, chat_headers, chat_url
from opsagent.models.server_facts import Facts, read_facts, was_cut

RETRIES = 2
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
MAX_RESPONSE_BYTES = 8 << 20
_MAX_DEPTH = 32

Attempt = dict[str, Any]
"""One exchange as `Reply.wire` shows it."""


class _RefusedError(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class _RanOutThinkingError(Exception):
    pass


class OpenAICompatible:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._base_url = settings.base_url or settings.defaults.base_url
        self._origin = web.origin(self._base_url)
        self._dialects: dict[str | None, Dialect] = {}
        """By model name: the form of request that last worked."""
        self.facts: dict[str | None, Facts] = {}
        """By model name, once it has replied."""
        self.calls_natively = settings.tool_calls != "text"

    def complete(self, prompt: Prompt, deadline: Deadline) -> Reply:
        attempts: list[Attempt] = []
        limit = deadline.within(self._settings.timeout)
        try:
            try:
                reply = self._persist(prompt, limit, attempts)
            except DeadlineError:
                deadline.check()
                raise ModelError(
                    f"the model server at {self._origin} gave no reply in {limit.seconds:g} s. "
                    "Check the server, or raise model.timeout."
                ) from None
        except ModelError as error:
            error.wire = _wire(attempts)
            raise
        return replace(reply, wire=_wire(attempts))

    def _persist(self, prompt: Prompt, deadline: Deadline, attempts: list[Attempt]) -> Reply:
        model = prompt.model or self._settings.name
        dialect, retries = self._dialects.get(model, Dialect()), 0
        smaller_limit: dict[str, int] = {}
        while True:
            deadline.check()
            body = chat_body(prompt, self._settings, dialect) | smaller_limit
            wait = FIRST_WAIT_SECONDS * 2**retries * random.uniform(0.75, 1)
            try:
                reply = self._attempt(prompt, body, dialect, deadline, attempts)
            except _RanOutThinkingError:
                dialect = replace(dialect, thinks=True)
                continue
            except _RefusedError as refused:
                failure = refused.failure
                error = self._explain(failure, model)
                if failure.unparsed_call:
                    raise UnreadableCallError(str(error)) from None
                if prompt.tools and (adapted := adapt_tools(dialect, body, failure)) != dialect:
                    dialect = adapted
                    continue
                if prompt.tools and failure.refuses_tools:
                    raise self._no_tools(failure.message) from None
                if limit := failure.smaller_limit(body.get(dialect.limit_key)):
                    smaller_limit = {dialect.limit_key: limit}
                    continue
                if not failure.overflow and (adapted := adapt(dialect, body, failure)) != dialect:
                    dialect = adapted
                    continue
                if not failure.passing:
                    raise error from None
                wait = max(wait, failure.wait or 0)
                retries += not failure.loading
            except NoReplyError as empty:
                error, retries = empty, retries + 1
            except web.UnreachableError as broken:
                error = ModelError(f"{broken}. Check that the model server is running, and model.base_url.")
                retries += 1
            except web.WebError as unusable:
                raise ModelError(f"{unusable}. Check the model's settings.") from None
            else:
                self._dialects[model] = dialect
                return reply
            if retries > RETRIES or wait > min(deadline.remaining, LONGEST_WAIT_SECONDS):
                raise error
            deadline.sleep(wait)

    def _attempt(
        self,
        prompt: Prompt,
        body: dict[str, Any],
        dialect: Dialect,
        deadline: Deadline,
        attempts: list[Attempt],
    ) -> Reply:
        model = prompt.model or self._settings.name
        url, headers = chat_url(self._base_url, model), chat_headers(self._settings)
        attempt: Attempt = {
            "url": self._origin + urlsplit(url)._replace(scheme="", netloc="").geturl(),
            "headers": {name: headers[name] if name == "Content-Type" else MASK for name in headers},
            "request": body,
            "status": None,
            "response": None,
        }
        attempts.append(attempt)
        with web.Session(deadline, Endpoint(headers=headers), MAX_RESPONSE_BYTES) as session:
            response = session.post(url, json=body)
            status, received = response.status_code, _json_or_text(web.body_text(response))
            attempt.update(status=status, response=received)
            if status != 200 or error_within(received):
                failure = read_failure(status, response.headers, error_within(received) or received)
                if failure.met_limit and prompt.max_tokens and not dialect.thinks:
                    raise _RanOutThinkingError
                raise _RefusedError(failure)
            self._check_all_was_read(session, body, received)
        if prompt.max_tokens and not dialect.thinks and ran_out_thinking(received):
            raise _RanOutThinkingError
        return read_reply(received, prompt)

    def _check_all_was_read(self, session: web.Session, body: dict[str, Any], received: Any) -> None:
        # Asked each time, since a server can be restarted under a long-lived `opsagent serve`.
        facts = self.facts[body.get("model")] = read_facts(session, self._base_url, received)
        if facts.drops_tools and "tools" in body:
            raise self._no_tools("the model's chat template has no place for them")
        if was_cut(session, self._base_url, facts, body, received):
            raise ContextOverflowError(
                f"Ollama cut the prompt to its context of {facts.context_tokens} tokens. "
                "Raise OLLAMA_CONTEXT_LENGTH on the server, or set model.context_tokens."
            )

    def _no_tools(self, why: str) -> ModelError:
        said = f"the model server at {self._origin} takes no native tool calls: {one_line(why, 300).rstrip('.')}."
        if self._settings.tool_calls != "auto":
            return ModelError(f"{said} Set model.tool_calls to text or auto.")
        self.calls_natively = False
        return NoNativeCallsError(said)

    def _explain(self, failure: Failure, model: str | None) -> ModelError:
        said = one_line(failure.message.rstrip("."), 300)
        ending = f"{': ' * bool(said)}{said.removesuffix('.')}."
        wait = f" It asks to wait {math.ceil(failure.wait)} s." if failure.wait else ""
        advice = failure.advice(bool(self._settings.api_key), model)
        kind = ContextOverflowError if failure.overflow else ModelError
        return kind(f"HTTP {failure.status} from the model server at {self._origin}{ending}{wait} {advice}")


def _json_or_text(text: str) -> Any:
    try:
        received = json.loads(text)
        json.dumps(received, allow_nan=False)
    except (ValueError, RecursionError):
        return text
    # The exchange is masked and stored by code that recurses.
    level = [received]
    for _ in range(_MAX_DEPTH):
        groups = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        level = [item for group in groups for item in group]
    return text if level else received


def _wire(attempts: list[Attempt]) -> dict[str, Any]:
    *earlier, last = attempts
    return last | {"attempts": earlier} if earlier else last
