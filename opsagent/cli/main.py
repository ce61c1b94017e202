"""The entry point. It sets up a quick start before anything else is imported."""

import atexit
import gc


def main() -> None:
    # Nearly all that a short run allocates lives to its end, so searching it for cycles is wasted time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from opsagent.cli import commands

    commands.run()
