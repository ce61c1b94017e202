"""The process that holds the model. It reads requests and writes answers as lines of JSON."""

import json
import os
import queue
import sys
import threading
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Protocol

from opsagent.core.errors import ModelError
from opsagent.models.base import Prompt, Reply
from opsagent.models.embedded.catalog import GGUF_FILE, local_file, model_folder
from opsagent.models.embedded.cores import CoreWatch

# The KV cache of a longer context would take the default model far past 3 GB.
_DEFAULT_CONTEXT = 4096


class Engine(Protocol):
    def complete(self, prompt: Prompt, temperature: float) -> Reply: ...


class Jobs:
    def __init__(self) -> None:
        # Libraries write to standard output too, so the answers move to a descriptor of their own.
        self._answers = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
        self._engine: Engine | None = None

    def handle(self, request: dict[str, Any]) -> None:
        if request["job"] == "warm":
            # Nobody waits for this one. The next request meets the same error and reports it.
            with suppress(ModelError):
                self._load(**request["settings"])
            return
        try:
            self._say(result=self._run(request))
        except ModelError as error:
            self._say(error=type(error).__name__, message=str(error))

    def _run(self, request: dict[str, Any]) -> dict[str, Any] | None:
        if request["job"] == "complete":
            engine = self._load(**request["settings"])
            return asdict(engine.complete(Prompt(**request["prompt"]), request["temperature"]))
        from opsagent.models.embedded import install

        job = install.install_embedder if request["job"] == "pull_embedder" else install.install_model
        job(request["name"], lambda text: self._say(progress=text))
        return None

    def _load(self, name: str, context_tokens: int | None, threads: int | None) -> Engine:
        if self._engine is None:
            # The imports below take long enough to see how busy the machine is.
            cores = CoreWatch()
            context = context_tokens or _DEFAULT_CONTEXT
            gguf = local_file(name) or model_folder(name) / GGUF_FILE
            if gguf.is_file():
                from opsagent.models.embedded.gguf_engine import GgufEngine

                self._engine = GgufEngine(gguf, context, threads or cores.free())
            else:
                from opsagent.models.embedded.onnx_engine import OnnxEngine

                self._engine = OnnxEngine(model_folder(name), context, lambda: threads or cores.free())
        return self._engine

    def _say(self, **answer: Any) -> None:
        self._answers.write(json.dumps(answer) + "\n")
        self._answers.flush()


def main() -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with open(os.dup(sys.stdin.fileno()), "rb") as lines:
            for line in lines:
                requests.put(line)
        # The input closes when the parent dies, however it dies.
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    jobs = Jobs()
    while True:
        jobs.handle(json.loads(requests.get()))


if __name__ == "__main__":
    main()
