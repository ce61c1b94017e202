"""The engine gives the same logits on an x86 CPU without VNNI, which QEMU presents on any x86 machine."""

import json
import platform
import subprocess
import sys

import pytest

from tests.models.test_model_families import SHAPE, np, random_weights, reference, save  # noqa: F401
from tests.support.needs import program

TOKENS = list(range(5, 250, 11))
ON_THAT_CPU = f"""
import json, sys
from pathlib import Path
from opsagent.models.embedded import overflow
from opsagent.models.embedded.llama import Llama

def logits(name):
    llama = Llama(Path(sys.argv[1], name), threads=1)
    return llama.feed({TOKENS[:-1]}, keep=7).tolist() + llama.feed({TOKENS[-1:]}).tolist()

seen = {{"overflows": overflow.overflows(), "signed": logits("signed"), "unsigned": logits("unsigned")}}
overflow.overflows = lambda: False
print(json.dumps(seen | {{"uncorrected": logits("signed")}}))
"""


def test_products_that_would_overflow_are_exact(np, tmp_path, monkeypatch):  # noqa: F811
    from opsagent.models.embedded import install, overflow

    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("this is about x86, and QEMU runs only Linux programs")
    qemu = program("qemu-x86_64")
    config, weights = {**SHAPE, "model_type": "llama"}, random_weights(np)
    save(tmp_path, config, weights)
    for name in ("signed", "unsigned"):
        (tmp_path / name).mkdir()
        monkeypatch.setattr(overflow, "overflows", lambda name=name: name == "unsigned")
        install.convert_llama(tmp_path, tmp_path / name, lambda _: None)
    assert len({(tmp_path / name / "weights.bin").read_bytes() for name in ("signed", "unsigned")}) == 2

    argv = [qemu, "-cpu", "Haswell", sys.executable, "-c", ON_THAT_CPU, tmp_path]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "onnxruntime" not in done.stderr, done.stderr
    seen, expected = json.loads(done.stdout), reference(np, config, weights, TOKENS)[-8:]

    def error(name):
        return np.linalg.norm(seen[name] - expected) / np.linalg.norm(expected)

    assert seen["overflows"] and error("uncorrected") > 0.15
    assert error("signed") < 0.06 and error("unsigned") < 0.06
