"""The process that holds the model. It reads requests and writes answers as lines of JSON."""

import json
import os
import queue
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Protocol

from opsagent.core.errors import ModelError
from opsagent.models.base import Prompt, Reply
from opsagent.models.embedded.catalog import GGUF_FILE, adapters_of, local_file, model_folder
from opsagent.models.embedded.cores import CoreWatch

# The KV cache of a longer context would take the default model past 4.5 GB.
_DEFAULT_CONTEXT = 6144


class Engine(Protocol):
    def complete(self, prompt: Prompt, temperature: float) -> Reply: ...

    def interrupt(self) -> None:
        """From another thread: make `complete` raise ModelError soon, if that can be done."""


class Jobs:
    def __init__(self, progress: Callable[[str], None] = lambda _: None) -> None:
        self._progress = progress
        self._engine: Engine | None = None
        # The imports that load a model take long enough to see how busy the machine is.
        self._cores = CoreWatch()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": self._run(request)}
        except ModelError as error:
            return {"error": type(error).__name__, "message": str(error)}

    def interrupt(self) -> None:
        if self._engine:
            self._engine.interrupt()

    def _run(self, request: dict[str, Any]) -> dict[str, Any] | None:
        if request["job"] in ("warm", "complete"):
            self._cores.work_for(request.get("client") or os.getppid())
            engine = self._load(**request["settings"])
            if request["job"] == "warm":
                return None
            return asdict(engine.complete(Prompt(**request["prompt"]), request["temperature"]))
        from opsagent.models.embedded import install

        install.install_model(request["name"], self._progress)
        return None

    def _load(self, name: str, context_tokens: int | None, threads: int | None) -> Engine:
        if self._engine is None:
            cores, context = self._cores, context_tokens or _DEFAULT_CONTEXT
            gguf = local_file(name) or model_folder(name) / GGUF_FILE
            if gguf.is_file():
                from opsagent.models.embedded.gguf_engine import GgufEngine

                self._engine = GgufEngine(gguf, context, threads or cores.free())
            else:
                from opsagent.models.embedded.onnx_engine import OnnxEngine

                self._engine = OnnxEngine(
                    model_folder(name), context, lambda: threads or cores.free(), adapters_of(name)
                )
        return self._engine


def main() -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with open(os.dup(sys.stdin.fileno()), "rb") as lines:
            for line in lines:
                requests.put(line)
        # The input closes when the parent dies, however it dies.
        os._exit(0)

    def say(answer: dict[str, Any]) -> None:
        answers.write(json.dumps(answer) + "\n")
        answers.flush()

    # Libraries write to standard output too, so the answers move to a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    threading.Thread(target=listen, daemon=True).start()
    jobs = Jobs(lambda text: say({"progress": text}))
    while True:
        request = json.loads(requests.get())
        answer = jobs.answer(request)
        # Nobody waits for a warm-up. The next request meets the same error and reports it.
        if request["job"] != "warm":
            say(answer)


if __name__ == "__main__":
    main()
