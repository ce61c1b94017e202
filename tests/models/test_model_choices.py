"""A reply that is one of a few choices, with their odds, from each kind of backend."""

import math
from contextlib import closing

import pytest

from opsagent.core.deadline import Deadline
from opsagent.core.errors import ModelError
from opsagent.models import remote
from opsagent.models.base import Prompt, few_shot
from opsagent.models.embedded import EmbeddedModel
from tests.models.test_model_server import complete
from tests.support.embedded import own_cache
from tests.support.model_server import completion, refusal

LETTERS = ("A", "B", "C")


@pytest.fixture(scope="module", params=["small_model", "tiny_gguf"])
def choose(request, tmp_path_factory):
    name = str(request.getfixturevalue(request.param))
    with closing(EmbeddedModel(name, context_tokens=256, threads=1)) as model:
        with pytest.MonkeyPatch.context() as patch:
            own_cache(tmp_path_factory.mktemp("cache"), patch)
            model.warm()

        def choose(question, opening, *choices):
            prompt = Prompt(few_shot("Be brief.", [], question), opening=opening, choices=choices)
            return model.complete(prompt, Deadline.after(120))

        yield choose


def test_an_embedded_model_gives_the_likeliest_choice_and_the_odds(choose):
    reply = choose("What is the capital of France?", "The capital of France is ", "Rome", "Paris", "Berlin")
    assert reply.text == "The capital of France is Paris"
    assert list(reply.odds) == ["Rome", "Paris", "Berlin"]
    assert reply.odds["Paris"] > 0.9
    assert sum(reply.odds.values()) == pytest.approx(1)
    assert reply.wire["response"].get("passes", 1) <= 2


def test_choices_may_begin_alike(choose):
    reply = choose("Count: 7, 8, 9, and then?", "7, 8, 9, ", "1", "10", "17", "2")
    assert reply.text == "7, 8, 9, 10"


def test_a_servers_odds_are_read_at_the_token_of_the_choice(script):
    raw = completion('{"choice": "B"}')
    others = {"B": 0.3, " B": 0.3, "A": 0.2, "The": 0.2}
    places = [{"token": token, "top_logprobs": []} for token in ('{"', "choice", '":', ' "', "B", '"}')]
    places[4]["top_logprobs"] = [{"token": token, "logprob": math.log(p)} for token, p in others.items()]
    raw.body["choices"][0]["logprobs"] = {"content": places}
    server = script(raw)
    reply = complete(choices=LETTERS, opening="Answer: ")
    assert (reply.text, reply.odds) == ("Answer: B", pytest.approx({"A": 0.25, "B": 0.75, "C": 0}))
    schema = server.requests[0]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["choice"]["enum"] == list(LETTERS)


@pytest.mark.parametrize(
    "said",
    ["B", "b.", "**B**", "Answer: B", "B) not A", "<think>A?</think>B", "I would pick B.", '{"choice":"B"}'],
)
def test_a_server_without_schemas_or_odds_is_read_leniently(script, said):
    script(lambda body: refusal(400, "logprobs is not supported") if "top_logprobs" in body else said)
    reply = complete(choices=LETTERS, opening="Answer: ")
    assert (reply.text, reply.odds) == ("Answer: B", {})


@pytest.mark.parametrize("said", ["Either A or B", "None of them"])
def test_a_reply_that_makes_no_one_choice_is_an_error(script, said, monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0.001)
    script(said)
    with pytest.raises(ModelError, match="chose none of A, B, C"):
        complete(choices=LETTERS)
