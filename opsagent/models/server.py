"""A model server apart from its replies: signing in to it, its list of models, and which of them to ask."""

import json
import math
import time
from contextlib import suppress
from typing import Any

import requests

from opsagent.clients import web
from opsagent.config.endpoint import Endpoint
from opsagent.config.model import ModelSettings
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ModelError, OpsagentError, UsageError
from opsagent.models import address, listing
from opsagent.models.failure import RefusedError, read_failure
from opsagent.models.listing import Choice, Offer
from opsagent.models.server_facts import read_facts, software_by_owner

MAX_RESPONSE_BYTES = 8 << 20
# OpenAI's, Gemini's, Azure's and Bedrock's lists give no size. Their current models all have this much.
HOSTED_CONTEXT_TOKENS = 128_000
_MAX_DEPTH = 32


class Server:
    def __init__(self, settings: ModelSettings) -> None:
        if not settings.base_url:
            variable = "AZURE_OPENAI_ENDPOINT" if settings.provider == "azure" else "AWS_REGION"
            raise UsageError(
                f"The provider {settings.provider} needs an address: set {variable} or model.base_url."
            )
        # Azure's list has the models that could be deployed, and a request must name a deployment.
        self._lists = not address.is_azure(settings)
        if settings.provider == "azure" and not settings.name and "/deployments/" not in settings.base_url:
            raise UsageError(
                "Azure needs the name of a deployment: set model.name or AZURE_OPENAI_DEPLOYMENT."
            )
        self._settings = settings
        self.base_url = settings.base_url
        self.origin = web.origin(self.base_url)
        self._choice: Choice | None = None
        self.news: list[str] = []
        """What the user should hear once."""

    def session(self, deadline: Deadline) -> web.Session:
        endpoint = Endpoint(headers=address.headers(self._settings))
        return web.Session(deadline, endpoint, MAX_RESPONSE_BYTES, expiring=self._settings)

    @property
    def model_name(self) -> str | None:
        """As far as it is known without asking."""
        return self._settings.name or (self._choice and self._choice.offer.name) or None

    @property
    def is_large(self) -> bool:
        """The model is a provider's, reached directly or through a gateway."""
        return self._settings.is_hosted or listing.is_large(self.model_name)

    def settle_name(self, deadline: Deadline) -> str | None:
        """None leaves it to the server. Raises as a request does, where a provider's list is needed and fails."""
        if self._settings.name or self._choice or not self._lists:
            return self.model_name
        if self._settings.is_hosted:
            self._choose(deadline)
        else:
            self._choose_if_quick(deadline)
        return self.model_name

    def context_tokens(self, deadline: Deadline) -> int | None:
        settings = self._settings
        if self._lists and not (settings.name and settings.context_tokens):
            self._choose_if_quick(deadline)
        offer = self._choice.offer if self._choice else Offer("")
        if told := settings.context_tokens:
            return told
        if software := software_by_owner(offer.owner):
            with suppress(OpsagentError), self.session(_briefly(deadline)) as session:
                return read_facts(session, self.base_url, software, offer.name).context_tokens or None
            return None
        return offer.context_tokens or (HOSTED_CONTEXT_TOKENS if self.is_large else None)

    def replace_model(self, gone: str | None, deadline: Deadline) -> tuple[bool, list[Offer]]:
        """Whether another model now takes the place of one that the server does not know, and what it lists."""
        offers: list[Offer] = []
        with suppress(OpsagentError):
            if self._lists:
                offers = [offer for offer in self._offers(_briefly(deadline)) if offer.name != gone]
        if self._settings.name or gone != self.model_name:
            return False, offers
        if not listing.choose(offers, self._settings.is_hosted, None):
            return False, offers
        self._adopt(offers, gone)
        return True, offers

    def _choose_if_quick(self, deadline: Deadline) -> None:
        with suppress(OpsagentError):
            self._choose(_briefly(deadline))

    def _choose(self, deadline: Deadline) -> None:
        before = listing.recall(self._settings) or self._choice
        if before and before.is_fresh and self._lasts(before.offer.name):
            self._choice = before
            return
        try:
            offers = self._offers(deadline)
        except OpsagentError as error:
            # Many servers have no list, and a key may be barred from it.
            barred = isinstance(error, RefusedError) and error.failure.status in (403, 404, 405, 501)
            if barred and (self._settings.name or not self._settings.is_hosted):
                offers = []
            elif before:
                self._choice = before
                return
            else:
                raise
        self._adopt(offers, before.offer.name if before else None)

    def _lasts(self, name: str) -> bool:
        """A server of the user's own may be restarted at any time with another model or context."""
        return self._settings.is_hosted or listing.is_large(name)

    def _adopt(self, offers: list[Offer], before: str | None) -> None:
        settings = self._settings
        name = settings.name or listing.choose(offers, settings.is_hosted, before) or ""
        if not name and settings.is_hosted:
            raise ModelError(f"{self.origin} lists no model to choose from.", "Set model.name.")
        offer = listing.find(offers, name)
        self._choice = Choice(offer, time.time())
        if not self._lasts(name):
            return
        listing.remember(settings, self._choice)
        if offer.ends:
            self.news.append(f"{name} is to be shut down on {offer.ends}.{listing.on_offer(offers, name)}")
        if not settings.name and name != before:
            self.news.append(
                f"model.name is not set, so questions go to {name}, from the list at {self.origin}."
            )

    def _offers(self, deadline: Deadline) -> list[Offer]:
        page = {"limit": 1000} if self._settings.provider == "anthropic" else {}
        with self.session(deadline) as session:
            response = session.get(address.route_url(self._settings, "models"), params=page)
        body = json_or_text(response)
        if response.status_code != 200:
            raise RefusedError(read_failure(response.status_code, response.headers, body))
        return listing.read_offers(body)


def _briefly(deadline: Deadline) -> Deadline:
    """For what a run can do without."""
    return deadline.within(min(3, deadline.remaining / 3))


def json_or_text(response: requests.Response) -> Any:
    text = web.body_text(response)
    with suppress(ValueError, RecursionError):
        received = json.loads(text)
        return received if is_storable(received) else text
    return text


def is_storable(received: Any) -> bool:
    """The exchange is masked and stored as strict JSON, by code that recurses."""
    level = [received]
    for _ in range(_MAX_DEPTH):
        if any(isinstance(item, float) and not math.isfinite(item) for item in level):
            return False
        groups = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        level = [item for group in groups for item in group]
    return not level
