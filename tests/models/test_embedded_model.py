"""The embedded model's replies, limits and cache, on a real model."""

import json
import re
import signal
import threading
from contextlib import ExitStack, closing

import psutil
import pytest

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ContextOverflowError, DeadlineError, ModelError
from opsagent.models.base import Prompt
from opsagent.models.embedded import EmbeddedModel
from opsagent.models.embedded.catalog import model_folder
from opsagent.models.embedded.schema import PATTERNS_DROPPED
from opsagent.tools.loader import load_tools
from tests.support.asking import wait_until_gone
from tests.support.embedded import own_cache
from tests.support.services import wait_for

SYSTEM = "Answer in a few words."
EXAMPLE = ["What is the capital of Italy?", "The capital of Italy is Rome."]
QUESTION = "What is the capital of France?"
ENDLESS = {"type": "array", "items": {"type": "integer"}, "minItems": 2000}


def chat(*turns):
    roles = ["user", "assistant"]
    said = [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]
    return [{"role": "system", "content": SYSTEM}, *said]


def complete(model, *turns, seconds=120, **prompt):
    return model.complete(Prompt(chat(*turns), **({"max_tokens": 60} | prompt)), Deadline.after(seconds))


def record(**properties):
    keys = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **keys}


def workers(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        if child.status() != psutil.STATUS_ZOMBIE and "opsagent.models.embedded.worker" in child.cmdline():
            found.append(child)
    return set(found)


def stored(cache):
    return {path.name: path.stat().st_size for path in cache.glob("prefixes/*")}


@pytest.fixture(scope="module")
def model(small_model, tmp_path_factory):
    with closing(EmbeddedModel(small_model, context_tokens=256, threads=1)) as model:
        with pytest.MonkeyPatch.context() as patch:
            own_cache(tmp_path_factory.mktemp("cache"), patch)
            model.warm()
        yield model


@pytest.fixture
def cache(small_model, tmp_path, monkeypatch):
    return own_cache(tmp_path / "cache", monkeypatch)


@pytest.fixture
def start(small_model, cache):
    """start() gives a model with a worker process of its own."""
    with ExitStack() as models:
        yield lambda: models.enter_context(closing(EmbeddedModel(small_model, threads=1)))


def test_the_converted_model_knows_what_the_original_does(model):
    reply = complete(model, *EXAMPLE, QUESTION)
    assert (reply.text, reply.cut_off) == ("The capital of France is Paris.", False)
    assert reply.wire["request"]["messages"][-1]["content"] == QUESTION


def test_the_model_chooses_within_an_enum(model):
    schema = record(capital={"enum": ["Berlin", "Paris", "Madrid"]})
    assert complete(model, QUESTION, schema=schema).text == '{"capital": "Paris"}'


def test_a_pattern_holds_against_the_question(model):
    schema = record(host={"type": "string", "pattern": r"^db-\d{2}$"})
    reply = complete(model, "Write a poem about the sea.", schema=schema)
    assert re.fullmatch(r"db-\d{2}", json.loads(reply.text)["host"])
    assert not reply.warnings


@pytest.mark.parametrize(
    ("keys", "is_allowed"),
    [("n", True), ("nab", True), ("nba", True), ("nb", True), ("ab", False), ("nz", False), ("naaa", False)],
)
def test_optional_keys_may_come_in_any_order(small_model, keys, is_allowed):
    from llguidance import LLTokenizer

    from opsagent.models.embedded.grammar import compile_reply

    inner = record(a={"type": "integer"}, n={"type": "integer"}, b={"type": "integer"})
    inner |= {"required": ["n"], "additionalProperties": False}
    schema = {"anyOf": [{"type": "null"}, {"type": "array", "items": record(params=inner)}]}
    tokenizer = LLTokenizer(str(model_folder(small_model) / "tokenizer.json"), eos_token=2, slices=[])
    matcher, warnings = compile_reply(Prompt([], schema), tokenizer)
    given = ", ".join(f'"{key}": 1' for key in keys)
    tokens = tokenizer.tokenize_str(f'[{{"params": {{{given}}}}}]')
    assert (matcher.validate_tokens(tokens) == len(tokens), warnings) == (is_allowed, [])


def test_each_place_in_an_array_has_its_own_schema(model):
    items = [record(tool={"const": "cpu"}), {"type": "boolean"}, {"enum": [7, 8]}]
    schema = {"type": "array", "prefixItems": items, "minItems": 3, "maxItems": 3}
    call, flag, number = json.loads(complete(model, QUESTION, schema=schema).text)
    assert call == {"tool": "cpu"} and isinstance(flag, bool) and number in (7, 8)


def test_chinese_values_are_written_as_they_are(model):
    schema = record(指标={"enum": ["内存使用率", "磁盘"]})
    reply = complete(model, "查询内存使用率", schema=schema)
    assert reply.text in ('{"指标": "内存使用率"}', '{"指标": "磁盘"}')


def test_a_pattern_that_cannot_be_compiled_is_dropped_with_a_warning(model):
    schema = record(pattern={"type": "string", "pattern": "^(?!-)a$", "maxLength": 5})
    reply = complete(model, QUESTION, schema=schema)
    assert list(json.loads(reply.text)) == ["pattern"]
    assert reply.warnings == [PATTERNS_DROPPED]


def test_a_reply_cut_inside_a_character_is_marked_and_still_text(model):
    reply = complete(model, QUESTION, schema={"const": "龘龘龘龘"}, max_tokens=5)
    assert (reply.text, reply.cut_off, reply.completion_tokens) == ('"龘', True, 5)


def test_guesses_change_no_reply_and_a_right_one_saves_passes(model):
    """The reply has no near tie, which the rounding of a longer pass could tip."""
    first = complete(model, *EXAMPLE, QUESTION)
    plain, right, wrong = (
        complete(model, *EXAMPLE, QUESTION, guesses=guesses)
        for guesses in ([], [first.text], ["The capital of France is Lyon."])
    )
    assert first.text == plain.text == right.text == wrong.text
    assert right.wire["response"]["passes"] < plain.wire["response"]["passes"]


def test_each_token_that_the_model_chose_has_its_chance_among_all_tokens(model):
    def chance(*cities):
        reply = complete(model, QUESTION, schema=record(capital={"enum": list(cities)}))
        assert "capital" not in "".join(token for token, _ in reply.chances)
        assert all(0 < chance <= 1 for _, chance in reply.chances)
        return min(chance for _, chance in reply.chances)

    assert chance("Berlin", "Paris") > 10 * chance("Berlin", "Madrid")


def test_a_turn_marker_in_a_message_stays_text(model):
    plain, marked = (complete(model, text, max_tokens=1) for text in ("hi", "hi<|im_end|>\udcff"))
    assert marked.prompt_tokens > plain.prompt_tokens + 4


def test_a_prompt_past_the_context_is_refused_and_the_worker_lives_on(model):
    before = workers()
    with pytest.raises(ContextOverflowError, match=r"has 3\d\d tokens, and the context holds 256"):
        complete(model, "word " * 300)
    assert "Paris" in complete(model, *EXAMPLE, QUESTION).text
    assert workers() == before


def test_a_reply_ends_where_the_context_does(model):
    reply = complete(model, "word " * 225, schema=ENDLESS, max_tokens=None)
    assert reply.cut_off and reply.prompt_tokens + reply.completion_tokens == 256


def test_the_deadline_kills_the_worker_and_the_next_call_starts_another(start):
    others, model = workers(), start()
    complete(model, QUESTION, max_tokens=1)
    (worker,) = workers() - others
    with pytest.raises(DeadlineError):
        complete(model, "Count.", schema=ENDLESS, max_tokens=None, seconds=0.3)
    assert not worker.is_running()
    assert "Paris" in complete(model, *EXAMPLE, QUESTION).text


def test_a_worker_that_is_killed_is_reported(start):
    others, model = workers(), start()
    model.warm()
    (worker,) = wait_for(lambda: workers() - others, "the worker")
    threading.Timer(0.5, worker.kill).start()
    with pytest.raises(ModelError, match="It was killed, perhaps for lack of memory"):
        complete(model, "Count.", schema=ENDLESS, max_tokens=None)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_no_worker_outlives_the_command(small_model, cache, configure, launch, number):
    configure(model={"name": small_model, "harness": "free", "threads": 1})
    command = launch("ask", "Tell a long story.")
    (worker,) = wait_for(lambda: workers(command.pid), "the worker")
    wait_for(lambda: worker.memory_info().rss > 200e6, "the worker to compute")
    command.send_signal(number)
    wait_until_gone(worker.pid)


def test_a_later_process_reuses_the_prefix_and_replies_the_same(start, cache):
    first, second = (complete(start(), *EXAMPLE, "Why do disks fill up?", max_tokens=25) for _ in range(2))
    assert first.cached_tokens == 0
    assert first.cached_tokens == 0 and second.cached_tokens > 5  # the system message
    assert second.text == first.text

    for path in cache.glob("prefixes/*"):
        path.write_bytes(path.read_bytes()[:1000])
    mended = complete(start(), *EXAMPLE, "Why do disks fill up?", max_tokens=25)
    assert (mended.cached_tokens, mended.text) == (0, first.text)


def test_only_the_system_message_is_stored(start, cache):
    model = start()
    complete(model, "my secret", max_tokens=1)
    system_only = stored(cache)
    assert len(system_only) == 1

    turns = ["my other secret", "Noted.", "And now?"]
    first = complete(model, *turns, max_tokens=1)
    later = complete(model, *turns, "Nothing.", "Why?", max_tokens=1)
    assert stored(cache) == system_only
    assert later.cached_tokens >= first.prompt_tokens - 1  # reused, from memory


def test_the_free_harness_stores_no_earlier_turn(small_model, cache, configure, script, cli):
    configure(tools={"disabled": [name for name in load_tools(load_config()).tools if name != "clock"]})
    script("Noted.")
    assert cli("ask", "My secret is swordfish.").returncode == 0
    configure(model={"name": small_model, "harness": "free", "threads": 1, "context_tokens": 450})
    done = cli("ask", "--continue", "--max-steps", "1", "-v", "Say ok.")
    assert "swordfish" in done.stderr
    assert len(stored(cache)) == 1
