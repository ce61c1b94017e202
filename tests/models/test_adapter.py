"""An adapter in the graph of a tiny random model, against the same model with the adapter merged in."""

import pytest

from tests.models.test_model_families import FAMILIES, SHAPE, np, random_weights, reference, save  # noqa: F401

pytestmark = pytest.mark.usefixtures("np")

TOKENS = list(range(5, 250, 7))
KEPT = 12


def distance(seen, expected):
    return float(((seen - expected) ** 2).sum() / (expected**2).sum()) ** 0.5


@pytest.fixture
def weights(np):  # noqa: F811
    return random_weights(np)


@pytest.fixture
def pairs(np, weights):  # noqa: F811
    random = np.random.default_rng(3)
    return {
        name: tuple(random.normal(0, 0.1, (4, size)).astype(np.float32) for size in matrix.shape[::-1])
        for name, matrix in weights.items()
        if name.endswith("_proj")
    }


@pytest.fixture
def load(weights, tmp_path, monkeypatch):
    """load(family, pairs) is the converted model with that adapter. Its weights are signed, on any CPU."""
    from opsagent.models.embedded import adapter_file, install, overflow
    from opsagent.models.embedded.llama import Llama

    overflows, folder = overflow.overflows(), tmp_path / "converted"

    def load(family, pairs=None, in_halves=False, second=None):
        if not folder.exists():
            folder.mkdir()
            save(tmp_path, config_of(family), weights)
            monkeypatch.setattr(overflow, "overflows", lambda: False)
            install.convert_llama(tmp_path, folder, lambda _: None)
        monkeypatch.setattr(overflow, "overflows", lambda: in_halves or overflows)
        files = {tmp_path / f"{n}.npz": one for n, one in enumerate([pairs, second]) if one}
        for file, one in files.items():
            adapter_file.write(file, one)
        return Llama(folder, 1, list(files))

    return load


def config_of(family):
    return {**SHAPE, "model_type": family, **FAMILIES[family]}


def logits(llama, adapted_from=None):
    llama.tokens, llama.adapted_from = [], adapted_from
    return llama.feed(TOKENS, keep=KEPT)


def test_a_file_holds_each_pair_to_half_a_level_in_a_quarter_of_the_bytes(np, pairs, tmp_path):  # noqa: F811
    from opsagent.models.embedded import adapter_file

    pairs["untrained"] = (np.ones((4, 50_000), np.float32), np.zeros((4, 50_000), np.float32))
    adapter_file.write(tmp_path / "adapter", pairs)
    read = adapter_file.read(tmp_path / "adapter")
    assert list(read) == list(pairs)
    for name, pair in pairs.items():
        for matrix, back in zip(pair, read[name], strict=True):
            assert (back.dtype, back.shape) == (np.float32, matrix.shape)
            assert (abs(back - matrix) <= abs(matrix).max(axis=1, keepdims=True) / 250).all()
    whole = sum(matrix.nbytes for pair in pairs.values() for matrix in pair)
    assert (tmp_path / "adapter").stat().st_size < whole / 3


@pytest.mark.parametrize("in_halves", [False, True])
def test_with_the_gate_off_the_logits_are_the_base_models(load, pairs, in_halves):
    base, adapted = (load("smollm3", given, in_halves) for given in (None, pairs))
    assert (logits(adapted) == logits(base)).all()


@pytest.mark.parametrize("in_halves", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("layers", ["0123", "23"])
def test_with_it_on_they_are_those_of_merged_weights(load, weights, pairs, family, layers, in_halves):
    import numpy

    pairs = {name: pair for name, pair in pairs.items() if name.split(".")[2] in layers}
    merged = weights | {name: weights[name] + up.T @ down for name, (down, up) in pairs.items()}
    expected, base = (reference(numpy, config_of(family), its, TOKENS)[-KEPT:] for its in (merged, weights))
    error = distance(logits(load(family, pairs, in_halves), 0), expected)
    assert error < 0.06 and error < distance(base, expected) / 4


def test_of_two_adapters_only_the_chosen_one_reads(load, pairs):
    other = {name: (down[:2], -up[:2]) for name, (down, up) in pairs.items()}
    alone = [logits(load("smollm3", one), 0) for one in (pairs, other)]
    both = load("smollm3", pairs, second=other)
    for place, expected in enumerate(alone):
        both.adapter = place
        assert distance(logits(both, 0), expected) < distance(*alone) / 5


def test_tokens_before_the_adapter_begins_are_read_as_by_the_base_model(load, pairs):
    base, adapted = load("smollm3"), load("smollm3", pairs)
    base.feed(TOKENS[:10])
    assert distance(logits(adapted, 10), logits(load("smollm3"))) > 0.15
    assert (adapted.cache[:, :, :10] == base.cache[:, :, :10]).all()
