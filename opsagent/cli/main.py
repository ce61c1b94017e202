"""The entry point. It sets up a quick start before anything else is imported."""

import atexit
import gc
from contextlib import suppress

from opsagent.cli import precompiled
from opsagent.config import paths


def main() -> None:
    # Nearly all that a short run allocates lives to its end, so searching it for cycles is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with suppress(RuntimeError):  # an account with no home
        precompiled.use(paths.cache_home())
    from opsagent.cli import commands

    commands.run()
