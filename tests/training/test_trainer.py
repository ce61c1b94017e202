"""Training for real, on the default model's smallest sibling."""

import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from opsagent.models.base import Prompt, few_shot
from opsagent.models.embedded.catalog import model_folder
from tests.support.embedded import SMALL_MODEL
from tests.support.needs import ROOT, missing

EPISODES = "SITE\n" + "".join(f"Q say the word, number {n}\n= unable\n" for n in range(200))
TRAIN = """
import pathlib, sys, training.__main__, training.corpus
training.corpus.EPISODES = pathlib.Path(sys.argv.pop(1))
sys.exit(training.__main__.main())
"""


@pytest.fixture
def train(small_model, tmp_path):
    if not find_spec("torch"):
        missing("the training extra is not installed")
    (tmp_path / "episodes.txt").write_text(EPISODES, encoding="utf-8")

    def train(steps):
        words = ["train", tmp_path / "work", "--base", SMALL_MODEL, "--steps", steps, "--rate", "0.002"]
        argv = [sys.executable, "-c", TRAIN, tmp_path, *words]
        done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stderr
        return float(re.search(r"Set aside: .* loss ([\d.]+)", done.stdout)[1])

    return train


def test_what_it_learns_is_kept_and_the_engine_knows_it(train, tmp_path):
    from opsagent.agent.guided import wording
    from opsagent.models.embedded.onnx_engine import OnnxEngine
    from training.corpus import bundled

    learnt = train("16")
    assert learnt < 0.3
    assert train("0") == pytest.approx(learnt, abs=0.02)

    tools = [tool.description for tool in bundled().values() if tool.pack == "base"]
    messages = few_shot(wording.system(tools, 2030), [], "say the word, number 999")
    engine = OnnxEngine(
        model_folder(SMALL_MODEL), 2048, lambda: 1, {"answers": tmp_path / "work" / "adapter.npz"}
    )
    tuned, plain = (
        engine.complete(Prompt(messages, max_tokens=8, job=job), 0).text for job in ("answers", "conditions")
    )
    assert tuned.startswith('{"unable": []') and not plain.startswith('{"unable": []')
