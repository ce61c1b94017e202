"""Turns the signals that end a command into KeyboardInterrupt, whatever the main thread is waiting for."""

import os
import signal
import threading
import time
from types import FrameType

_PROD = signal.SIGURG
"""It does nothing by default, and nothing else here uses it."""
_PROD_SECONDS = 0.05


def interrupt_on_signals() -> list[int]:
    """Returns a list that will hold those received, other than Ctrl-C."""
    received: list[int] = []

    def interrupt(number: int, _frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    _wake_for_handlers()
    return received


def _wake_for_handlers() -> None:
    """Python runs handlers on the main thread, and not while it waits.

    A signal breaks a wait only if it lands on that thread after the wait began. On a busy host it often comes just
    before. So after each one the main thread is prodded, until it has run its handlers.
    """
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    main, heard = threading.get_ident(), list[int]()

    def prod() -> None:
        while numbers := os.read(reader, 256):
            if set(numbers) != {_PROD}:
                heard.clear()
                while not heard:
                    signal.pthread_kill(main, _PROD)
                    time.sleep(_PROD_SECONDS)

    signal.signal(_PROD, lambda number, _: heard.append(number))
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    threading.Thread(target=prod, daemon=True).start()
